/* top --batch: each refresh to a stream. */
#include <unistd.h>

#include "base/text.h"
#include "cli/top.h"

struct batch {
	struct program *program;
	struct display *display;
	struct top_view view;
	struct arena *scratch;
	int stop_fd;
	bool has_pids;
	uint64_t time;	  /* since the first interval began */
	size_t most_rows; /* 0 for all */
	size_t notes_said;
	struct map caveats_said;
};

/* True also if a signal came. */
static bool wait_until(struct batch *b, uint64_t deadline, struct error *error)
{
	struct pollfd stop = { .fd = b->stop_fd, .events = POLLIN };

	while (system_now() < deadline && !process_signal())
		if (!board_wait(b->view.board, deadline, &stop, 1, error))
			return false;
	return true;
}

static void write_note(struct batch *b, const char *text)
{
	out_paragraph(b->display->output.out, "# note: ", 3, text);
}

/* Each is said once. */
static void write_notes(struct batch *b, const struct top_sheet *sheet, indexes rows)
{
	reason_list notes = *sheet->results->notes;
	reason_list caveats = top_caveats(b->scratch, &b->view.table, sheet, rows);
	const char *remainder = top_remainder(b->scratch, sheet);

	for (; b->notes_said < notes.count; b->notes_said++)
		write_note(b, reason_text(b->scratch, notes.at[b->notes_said]));
	EACH(caveat, caveats)
		if (map_add(b->program->arena, &b->caveats_said, reason_code_name(*caveat)))
			write_note(b, reason_text(b->scratch, *caveat));
	if (remainder)
		write_note(b, remainder);
}

static bool write_text(struct batch *b, const struct top_sheet *sheet, indexes rows,
		       struct error *error)
{
	struct arena *scratch = b->scratch;
	struct top_table *table = &b->view.table;
	struct out *out = b->display->output.out;
	const char *machine = top_machine_line(scratch, sheet);

	out_printf(out, "At %s s: ", fixed_text(scratch, (double)b->time * 1e-9, 3, false));
	out_lines(out, top_title(scratch, table, sheet, rows.count));
	if (*machine)
		out_lines(out, machine);
	write_notes(b, sheet, rows);
	lines_write(out, top_table_lines(scratch, table, sheet, rows, 0));
	out_char(out, '\n');
	return destination_flush(&b->display->output, error);
}

static bool write_sheet(struct batch *b, const struct top_sheet *sheet, struct error *error)
{
	struct display *display = b->display;
	indexes rows = top_table_order(b->scratch, &b->view.table, sheet);
	struct results results;

	if (b->most_rows)
		rows.count = MIN(rows.count, b->most_rows);
	if (display->render.format == FORMAT_TEXT)
		return display->quiet || write_text(b, sheet, rows, error);
	if (!rows.count)
		return true;
	results = *results_of_buckets(b->scratch, sheet->results, rows);
	results.time = b->time;
	return display_show(display, &results, error);
}

static bool open_display(struct batch *b, const struct top_options *options, struct error *error)
{
	struct setup setup = board_setup(b->view.board);
	struct inputs inputs = { .arena = b->program->arena };
	struct display *display = b->display;

	if (display->path)
		inputs_add_tables(&inputs, setup.catalog, setup.request->events_path);
	if (!display_open(display, STDOUT_FILENO, &inputs, error))
		return false;
	b->most_rows = display->ranking.top;
	display->ranking = (struct ranking){ 0 }; /* the table does that */
	display->render.title = "top";
	display->render.cpuid = setup.machine->cpuid;
	display->render.has_intervals = true;
	display->render.has_cgroups = options->board.by_cgroup;
	display_start(display, setup.graph);
	return true;
}

static bool run(struct batch *b, const struct timing *timing, struct error *error)
{
	uint64_t deadline = system_now() + MIN(GLANCE, timing->interval);

	if (!wait_until(b, deadline, error))
		return false;
	board_refresh(b->view.board);
	deadline = system_now();
	for (unsigned done = 0; !timing->interval_count || done < timing->interval_count; done++) {
		const struct top_sheet *sheet;

		deadline = top_next_refresh(deadline, timing->interval);
		if (!wait_until(b, deadline, error))
			return false;
		if (process_signal())
			break;
		sheet = board_refresh(b->view.board);
		if (b->has_pids && !sheet->rows.count) {
			program_say(b->program, "", "the processes of -p have ended");
			break;
		}
		b->time += sheet->stretch;
		if (!write_sheet(b, sheet, error))
			return false;
		arena_reset(b->scratch);
	}
	return true;
}

bool top_batch(struct program *program, struct top_options *options, const struct run_hooks *hooks,
	       struct error *error)
{
	struct batch b = { .program = program,
			   .display = &options->display,
			   .scratch = arena_child(program->arena),
			   .stop_fd = hooks->stop_fd,
			   .has_pids = options->board.only.count };

	if (!top_view_open(&b.view, program->arena, options, error))
		return false;
	program_warn_all(program, options->board.measure.warnings);
	return open_display(&b, options, error) && run(&b, &options->board.measure.timing, error);
}
