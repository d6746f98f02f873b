#include "cli/display.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "result/per_core.h"

enum {
	USUAL_WIDTH = 80
};

static bool set_big_numbers(const struct option_spec *spec, const char *argument,
			    struct error *error)
{
	struct display *display = spec->value;

	(void)argument, (void)error;
	display->big_numbers = spec->data;
	display->big_numbers_given = true;
	return true;
}

void display_add_options(struct display *d, struct program *program, option_list *options)
{
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "Output" },
		{ "field-separator", 'x', OPTION_TEXT, &d->render.separator, "SEP",
		  "perf's CSV format" },
		{ "json-output", 'j', OPTION_FLAG, &d->json, NULL, "perf's JSON format" },
		{ "format", 0, OPTION_TEXT, &d->format, "FORMAT",
		  d->has_perf_layout ? "text, json or csv; or perf, for exactly perf's layout"
				     : "text, or hwmetric's own json or csv" },
		{ "metric-only", 0, OPTION_FLAG, &d->render.metric_only, NULL,
		  "a column for each metric, and no counts" },
		{ "summary", 0, OPTION_FLAG, &d->summary, NULL,
		  "after the intervals, their total" },
		{ "no-csv-summary", 0, OPTION_FLAG, &d->render.bare_summary, NULL,
		  "leave out the word \"summary\" under -x" },
		{ "output", 'o', OPTION_TEXT, &d->path, "FILE", "write to FILE" },
		{ "append", 0, OPTION_FLAG, &d->append, NULL, "add to the end of that file" },
		{ "log-fd", 0, OPTION_NUMBER, &d->log_fd, "FD", "write to this descriptor" },
		{ "big-num", 'B', OPTION_CALL, d, NULL, "group digits in threes, as on a terminal",
		  .call = set_big_numbers, .data = true },
		{ "no-big-num", 0, OPTION_CALL, d, NULL, NULL, .call = set_big_numbers,
		  .data = false },
		{ "hide-zero-events", 0, OPTION_FLAG, &d->render.hide_zero, NULL,
		  "leave out counts of zero" },
		{ "table", 0, OPTION_FLAG, &d->render.table, NULL, "list the time of each repeat" },
		{ "verbose", 'v', OPTION_COUNT, &d->verbosity, NULL,
		  "show the counts behind metrics, and why one is absent" },
		{ "quiet", 0, OPTION_FLAG, &d->quiet, NULL, "print no results" },
	};

	d->program = program;
	d->log_fd = NOT_GIVEN;
	OPTIONS_ADD(program->arena, options, specs);
}

static enum output_format chosen_format(const struct display *d)
{
	if (d->render.separator)
		return FORMAT_PERF_CSV;
	if (d->json)
		return FORMAT_PERF_JSON;
	if (d->render.as_perf)
		return FORMAT_PERF_TEXT;
	if (same_name(d->format, "json"))
		return FORMAT_JSON;
	return same_name(d->format, "csv") ? FORMAT_CSV : FORMAT_TEXT;
}

bool display_check(struct display *d, struct error *error)
{
	struct render_options *render = &d->render;

	if (d->has_perf_layout &&
	    (d->format ? same_name(d->format, "perf") : d->program->as_perf)) {
		render->as_perf = true;
		d->format = NULL;
	}
	if (!!render->separator + d->json + !!d->format > 1)
		return FAIL(error, ERROR_INVALID, "choose one of -x, -j and --format");
	if (d->path && d->log_fd != NOT_GIVEN)
		return FAIL(error, ERROR_INVALID, "-o and --log-fd cannot be used together");
	if (d->format && !list_has_name("text;json;csv", d->format))
		return FAIL(error, ERROR_USAGE, "--format takes text, %sjson or csv, not '%s'",
			    d->has_perf_layout ? "perf, " : "", d->format);
	if (d->log_fd != NOT_GIVEN && fcntl((int)d->log_fd, F_GETFD) < 0)
		return FAIL(error, ERROR_FAILED, "--log-fd %u: %m", d->log_fd);
	if (same(render->separator, "\\t"))
		render->separator = "\t";
	render->format = chosen_format(d);
	render->verbose = d->verbosity;
	render->is_ranked = ranking_is_asked(&d->ranking);
	return true;
}

static bool is_text(enum output_format format)
{
	return format == FORMAT_TEXT || format == FORMAT_PERF_TEXT;
}

static void write_start_time(struct out *out)
{
	time_t now = time(NULL);
	char text[32];

	out_printf(out, "# started on %s\n", or_else(ctime_r(&now, text), "\n"));
}

static bool open_file(struct display *d, const struct inputs *inputs, struct error *error)
{
	enum output_format format = d->render.format;

	if (!open_result_file(&d->output, inputs, d->path, d->append, error))
		return false;
	if (!d->quiet && (is_text(format) || format == FORMAT_PERF_CSV))
		write_start_time(d->output.out);
	return true;
}

static size_t terminal_width(int fd)
{
	struct winsize size = { 0 };

	ioctl(fd, TIOCGWINSZ, &size);
	return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static void open_stream(struct display *d, int fd)
{
	struct render_options *render = &d->render;
	struct out *out;

	if (d->log_fd != NOT_GIVEN)
		fd = (int)d->log_fd;
	if (fd == STDOUT_FILENO && d->log_fd == NOT_GIVEN)
		out = d->program->out;
	else if (fd == STDERR_FILENO)
		out = d->program->messages;
	else
		out = output_to_fd(d->program->arena, fd, true);
	d->output = destination_of(out, fd, "the output");
	render->terminal = is_text(render->format) && isatty(fd);
	render->width = render->terminal ? terminal_width(fd) : 0;
	render->inline_notes = fd == STDERR_FILENO;
}

bool display_open(struct display *d, int fd, const struct inputs *inputs, struct error *error)
{
	struct render_options *render = &d->render;

	if (!d->path || same(d->path, "-"))
		open_stream(d, fd);
	else if (!open_file(d, inputs, error))
		return false;
	render->colour = render->terminal && !colour_is_unwanted() && !same(getenv("TERM"), "dumb");
	render->grouped_digits =
		d->big_numbers_given ? d->big_numbers : render->terminal || render->as_perf;
	return true;
}

void display_start(struct display *d, const struct graph *graph)
{
	d->renderer = renderer_new(d->program->arena, d->output.out, &d->render, graph);
}

static void comment_to(struct out *out, const char *text)
{
	out_raw(out, "# ");
	out_text(out, text);
	out_char(out, '\n');
}

static void comment(struct display *d, const char *text)
{
	comment_to(d->program->messages, text);
}

/* Such a file starts with a comment, so its readers pass over them, and it is read on its own. */
static bool file_takes_doubts(const struct display *d)
{
	return d->render.format == FORMAT_PERF_CSV && !d->render.as_perf && d->path &&
	       !same(d->path, "-");
}

static void write_doubts(struct display *d, const struct results *results, struct out *out)
{
	strings lines = renderer_doubt_lines(d->renderer, results);

	EACH(line, lines)
		comment_to(out, *line);
}

/* perf's CSV has no field for a reason. */
static void comment_on_absences(struct display *d, const struct results *results)
{
	struct arena *arena = d->program->arena;

	EACH(shown, results->graph->shown)
		if (shown->tally->refusal)
			comment(d,
				reason_text(arena,
					    results_count(results, 0, shown->tally)->named_reason));
	EACH(output, results->graph->outputs)
		if (results_value(results, 0, output)->reason)
			comment(d, arena_printf(
					   arena, "%s: %s", output->metric->name,
					   reason_text(arena,
						       results_value(results, 0, output)->reason)));
}

/* JSON that shares the stream of the messages has them on a row, as it has the notes. */
static void comment_on_doubts(struct display *d, const struct results *results)
{
	if (d->render.format == FORMAT_PERF_JSON && d->render.inline_notes && !d->render.as_perf)
		return;
	if (!file_takes_doubts(d))
		write_doubts(d, results, d->program->messages);
}

/* What parses perf's layout must find nothing else in its stream, unless -v asks for more. */
static bool has_room_for_notes(const struct display *d)
{
	struct stat output, messages;

	if (!d->render.as_perf || d->verbosity)
		return true;
	return !fstat(d->output.fd, &output) && !fstat(STDERR_FILENO, &messages) &&
	       !is_same_file(&output, &messages);
}

static const struct results *with_core_sums(struct display *d, const struct results *results)
{
	if (!results->kind->is_one_cpu || !d->machine)
		return results;
	if (d->scratch)
		arena_reset(d->scratch);
	else
		d->scratch = arena_child(d->program->arena);
	return results_per_core(d->scratch, results, d->machine, d->percore_on_threads);
}

bool display_show(struct display *d, const struct results *results, struct error *error)
{
	reason_list notes;

	if (d->quiet)
		return destination_flush(&d->output, error);
	results = ranking_apply(&d->ranking, d->renderer, with_core_sums(d, results));
	render(d->renderer, results);
	if (file_takes_doubts(d))
		write_doubts(d, results, d->output.out);
	if (!destination_flush(&d->output, error))
		return false;
	if (!has_room_for_notes(d))
		return true;
	notes = renderer_take_notes(d->renderer);
	EACH(note, notes)
		comment(d, reason_text(d->program->arena, *note));
	comment_on_doubts(d, results);
	if (d->verbosity && (d->render.format == FORMAT_PERF_CSV || d->render.as_perf) &&
	    d->renderer->blocks == 1)
		comment_on_absences(d, results);
	out_flush(d->program->messages);
	return true;
}

void display_announce(struct display *d, const struct measure_request *request)
{
	const struct timing *timing = &request->timing;

	if (request->command || timing->timeout || timing->interval || timing->precision > 0)
		return;
	if (d->is_announced || d->quiet || d->render.as_perf || !isatty(STDERR_FILENO))
		return;
	d->is_announced = true;
	program_say(d->program, "", "measuring; Ctrl-C stops and gives the result");
}

void display_progress(struct program *program, const char *what, unsigned done, unsigned total)
{
	if (!isatty(STDERR_FILENO))
		return;
	out_printf(program->messages, "\033[K%s %u", what, done + 1);
	if (total)
		out_printf(program->messages, " of %u", total);
	out_char(program->messages, '\r');
	out_flush(program->messages);
}

void display_precision(struct program *program, unsigned runs, struct precision precision)
{
	struct out *out = program->messages;

	if (!isatty(STDERR_FILENO) || !precision.name || !isfinite(precision.margin))
		return;
	out_raw(out, "\033[K");
	if (runs)
		out_printf(out, "after run %u, ", runs);
	out_printf(out, "±%.2g%% in ", 100 * precision.margin);
	out_text(out, precision.name);
	out_char(out, '\r');
	out_flush(out);
}

void display_end_progress(struct program *program)
{
	if (isatty(STDERR_FILENO))
		out_raw(program->messages, "\033[K");
	out_flush(program->messages);
}
