#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/display.h"
#include "cli/profile_view.h"
#include "profile/recorded.h"
#include "render/html.h"

struct report {
	struct request_options asked;
	struct display display;
	struct profile_view view;
	const char *input, *html;
	bool total;
	bool follows_stat; /* it was called as `stat report` */
	struct inputs inputs;
};

static char **parse(struct program *program, int argc, char **argv, struct report *o, int *status)
{
	struct command_line line = {
		.usage =
			"report [OPTIONS] [FILE]\n\nPrints a recording that stat or profile made with --save, on any machine."
	};
	const struct option_spec specs[] = {
		{ "input", 'i', OPTION_TEXT, &o->input, "FILE",
		  "the recording, or - for standard input; " DEFAULT_RECORDING " unless given" },
		{ "metrics", 'M', OPTION_NAMES, &o->asked.request.selection.metrics, "LIST",
		  "these metrics or 'NAME = FORMULA' instead, from the recorded events" },
		EVENTS_PATH_OPTION(&o->asked.paths),
		{ "total", 0, OPTION_FLAG, &o->total, NULL, "only the total, not each interval" },
		{ "html", 0, OPTION_TEXT, &o->html, "PAGE", "write one self-contained page" },
	};

	OPTIONS_ADD(program->arena, &line.options, specs);
	request_options_add_buckets(&o->asked, &line.options);
	PUSH(program->arena, line.options, PERCORE_OPTION(&o->display));
	ranking_add_options(&o->display.ranking, program->arena, &line.options);
	profile_view_add_options(&o->view, program->arena, &line.options);
	display_add_options(&o->display, program, &line.options);
	return options_parse(program, &line, argc, argv, status);
}

struct replay *start_replay(struct program *program, struct recording *recording,
			    const struct request_options *asked, struct error *error)
{
	struct replay_request request = { .metrics = asked->request.selection.metrics,
					  .events_path =
						  events_path_of(program->arena, asked->paths),
					  .result = asked->request.result,
					  .as_perf = asked->as_perf,
					  .keeps_events = asked->request.selection.events.count > 0,
					  .perf_layout = asked->request.selection.perf_layout,
					  .bucket_kind_given = asked->bucket_kind_given,
					  .hybrid_merge = asked->request.selection.hybrid_merge };
	struct replay *replay;

	request.result.time_scaling = asked->request.plan.time_scaling;
	replay = replay_new(program->arena, recording, &request, error);
	if (replay)
		program_warn_all(program, &replay->warnings);
	return replay;
}

static bool fail_for_no_reading(const struct report *o, struct error *error)
{
	return FAIL(error, ERROR_FAILED,
		    "%s: the recording is cut off before its first whole reading", o->input);
}

static bool write_page(struct program *program, struct report *o, struct replay *replay,
		       struct error *error)
{
	struct timeline *timeline = NULL;
	struct destination page;
	struct snapshot snapshot;
	bool any = false;

	if (!open_result_file(&page, &o->inputs, o->html, false, error))
		return false;
	while (replay_next(replay, &snapshot)) {
		const struct results *interval;

		any = true;
		if (!o->display.render.has_intervals)
			continue;
		interval = aggregator_interval(replay->aggregator);
		if (!timeline)
			timeline = timeline_new(program->arena, interval);
		timeline_add(timeline, interval);
	}
	if (!any)
		return fail_for_no_reading(o, error);
	render_html(renderer_new(program->arena, page.out, &o->display.render, replay->graph),
		    replay->catalog->machine, aggregator_total(replay->aggregator), timeline);
	return destination_flush(&page, error);
}

static bool print(struct report *o, struct replay *replay, struct error *error)
{
	const struct header *header = &replay->recording->header;
	struct display *display = &o->display;
	int fd = display->render.as_perf && o->follows_stat ? STDERR_FILENO : STDOUT_FILENO;
	struct snapshot snapshot;
	bool any = false;

	display->render.has_intervals &= !o->total;
	if (!ranking_start(&display->ranking, display->program->arena, replay->graph, error) ||
	    !display_open(display, fd, &o->inputs, error))
		return false;
	display_start(display, replay->graph);
	while (replay_next(replay, &snapshot)) {
		any = true;
		if (display->render.has_intervals &&
		    !display_show(display, aggregator_interval(replay->aggregator), error))
			return false;
	}
	if (!any)
		return fail_for_no_reading(o, error);
	if (!display->render.has_intervals || display->summary || header->has_summary)
		return display_show(display, aggregator_total(replay->aggregator), error);
	return true;
}

static bool show_profile(struct report *o, struct replay *replay, struct error *error)
{
	struct destination page;
	struct profiled_run run;
	struct snapshot snapshot;

	if (!profile_replay(replay, &run, &snapshot, error))
		return false;
	if (!o->view.by)
		o->view.kind = replay->recording->profile->kind;
	if ((o->view.folded || o->html) && !run.profile->sampling.call_chains)
		NOTE(run.request.notes, REASON_NO_CALL_CHAINS);
	if (!profile_view_suits(&o->display, replay->graph, error))
		return false;
	if (o->html)
		return open_result_file(&page, &o->inputs, o->html, false, error) &&
		       profile_view_write_page(&o->view, &o->display, &run, NULL, &page, error);
	return display_open(&o->display, STDOUT_FILENO, &o->inputs, error) &&
	       profile_view_show(&o->view, &o->display, &run, NULL, error);
}

static bool show(struct program *program, struct report *o, struct replay *replay,
		 struct error *error)
{
	if (o->display.render.as_perf && (replay_is_profile(replay) || o->html))
		return FAIL(error, ERROR_INVALID,
			    "perf's layout has no place for a profile or a page");
	if (o->display.render.is_ranked && replay_is_profile(replay))
		return FAIL(error, ERROR_INVALID,
			    "a profile is ranked by its first event or its time; use --limit");
	if (o->display.render.is_ranked && o->html)
		return FAIL(error, ERROR_INVALID,
			    "--html shows every bucket, and takes no --sort, --reverse or --top");
	if (replay_is_profile(replay))
		return show_profile(o, replay, error);
	if (o->view.by || o->view.limit || o->view.folded)
		return FAIL(
			error, ERROR_INVALID,
			"--by, --limit and --format=folded are for a profile, and %s has only counts",
			o->input);
	return o->html ? write_page(program, o, replay, error) : print(o, replay, error);
}

static bool choose_input(struct program *program, struct report *o, char **words,
			 struct error *error)
{
	if (*words && (o->input || words[1]))
		return FAIL(error, ERROR_USAGE, "report takes one recording");
	o->input = or_else(o->input, *words);
	/* 'report --html FILE' makes FILE.html. */
	if (!o->input && o->html && holds_recording(o->html)) {
		o->input = o->html;
		o->html = arena_printf(program->arena, "%s.html", o->input);
		program_say(program, "writing ", o->html);
	}
	o->input = or_else(o->input, DEFAULT_RECORDING);
	return true;
}

static bool report(struct program *program, struct report *o, char **words, struct error *error)
{
	struct render_options *render = &o->display.render;
	const struct header *header;
	struct recording *recording;
	struct replay *replay;
	bool good, is_piped;

	o->display.has_perf_layout = !program->as_perf || !o->html;
	if (!choose_input(program, o, words, error) ||
	    !profile_view_check(&o->view, &o->display, error))
		return false;
	o->asked.as_perf = is_perf_format(render->format);
	o->asked.request.selection.perf_layout.is_wanted = render->as_perf;
	is_piped = same(o->input, "-");
	if (is_piped)
		o->input = "/dev/stdin";
	recording = recording_open(program->arena, o->input, error);
	if (!recording)
		return false;
	replay = start_replay(program, recording, &o->asked, error);
	if (!replay)
		return false;
	inputs_add(&o->inputs, "the recording", o->input);
	inputs_add_tables(&o->inputs, replay->catalog,
			  events_path_of(program->arena, o->asked.paths));
	header = &replay->recording->header;
	o->display.machine = header->catalog->machine;
	render->title = is_piped && o->follows_stat ? "'pipe'" : header->title;
	render->no_usage = o->follows_stat;
	render->cpuid = header->catalog->machine->cpuid;
	render->has_intervals = header->has_intervals;
	render->has_repeats = header->has_repeats;
	render->hide_idle = header->target.every_task;
	render->has_cgroups = header->target.cgroups.count;
	good = show(program, o, replay, error);
	if (good && !replay->recording->complete)
		program_say(program,
			    "warning: ", reason_text(program->arena, replay_damage(replay)));
	return good;
}

static int parse_and_report(struct program *program, int argc, char **argv, bool follows_stat)
{
	struct report options = { .asked.arena = program->arena,
				  .follows_stat = follows_stat,
				  .inputs.arena = program->arena };
	struct error error;
	int status;
	char **words = parse(program, argc, argv, &options, &status);

	if (words && !report(program, &options, words, &error))
		return program_fail(program, &error);
	return status;
}

int command_report(struct program *program, int argc, char **argv)
{
	return parse_and_report(program, argc, argv, false);
}

int command_stat_report(struct program *program, int argc, char **argv)
{
	return parse_and_report(program, argc, argv, true);
}
