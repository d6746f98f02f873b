/* hwmetric top: its options, and what its two forms share. */
#include "cli/top.h"

#include "base/text.h"
#include "machine/tasks.h"

enum {
	USUAL_INTERVAL_MS = 1000,
	LEAST_INTERVAL_MS = 10
};

/* As they are typed. */
struct top_words {
	unsigned interval, seats;
	strings pids;
};

bool top_view_open(struct top_view *view, struct arena *parent, const struct top_options *options,
		   struct error *error)
{
	const struct selection *selection = &options->board.measure.selection;
	const struct ranking *ranking = &options->display.ranking;
	struct arena *arena = arena_child(parent);
	struct board *board = board_open(arena, &options->board, error);
	struct top_table table;

	if (board)
		table = top_table_new(arena, board_setup(board),
				      selection->metrics.count || selection->events.count);
	if (!board || (ranking->sort && !top_table_sort_by(arena, &table, board_setup(board).graph,
							   ranking->sort, error))) {
		arena_free(arena);
		return false;
	}
	table.reverse = ranking->reverse;
	table.match = options->match;
	table.hides_idle = options->hides_idle;
	*view = (struct top_view){ .arena = arena, .board = board, .table = table };
	return true;
}

uint64_t top_next_refresh(uint64_t deadline, uint64_t interval)
{
	uint64_t now = system_now();

	return deadline + interval > now + interval / 2 ? deadline + interval : now + interval;
}

/* top has only rows and intervals. */
static option_list without_totals(struct arena *arena, option_list all)
{
	option_list kept = { 0 };

	EACH(spec, all)
		if (!spec->name ||
		    !list_has_name("per-machine;summary;no-csv-summary;table", spec->name))
			PUSH(arena, kept, *spec);
	return kept;
}

static option_list options_of(struct program *program, struct top_options *o,
			      struct top_words *words)
{
	const struct option_spec rows[] = {
		{ "per-cgroup", 0, OPTION_FLAG, &o->board.by_cgroup, NULL, "by cgroup" },
		{ .kind = OPTION_HEADING, .help = "Which rows" },
		{ "pid", 'p', OPTION_NAMES, &words->pids, "LIST", "only these processes" },
		{ "match", 0, OPTION_TEXT, &o->match, "TEXT", "only rows with TEXT in their name" },
		{ "hide-idle", 0, OPTION_FLAG, &o->hides_idle, NULL, "only rows that ran" },
		{ "counted", 0, OPTION_NUMBER, &words->seats, "N",
		  "give counters to the N busiest threads or cgroups (256)" },
	};
	const struct option_spec timing[] = {
		{ .kind = OPTION_HEADING, .help = "When" },
		{ "interval-print", 'I', OPTION_MILLISECONDS, &words->interval, "MS",
		  "refresh every MS milliseconds (1000)" },
		{ "interval-count", 0, OPTION_NUMBER, &o->asked.request.timing.interval_count, "N",
		  "stop after N intervals" },
		{ "batch", 'b', OPTION_FLAG, &o->batch, NULL,
		  "print to standard output, with no full screen" },
	};
	option_list options = { 0 };

	request_options_add_events(&o->asked, &options);
	request_options_add_buckets(&o->asked, &options);
	OPTIONS_ADD(program->arena, &options, rows);
	ranking_add_options(&o->display.ranking, program->arena, &options);
	OPTIONS_ADD(program->arena, &options, timing);
	display_add_options(&o->display, program, &options);
	return without_totals(program->arena, options);
}

static bool find_processes(struct arena *arena, strings ids, pid_list *pids, struct error *error)
{
	struct target_request request = { .pids = text_join(arena, ids, ","), .no_inherit = true };
	struct id_map seen = { 0 };
	struct target target;

	if (!target_find(arena, machine_of_host(arena), &request, &target, error))
		return false;
	EACH(thread, target.threads) {
		if (id_map_get(&seen, (uint64_t)thread->pid))
			continue;
		id_map_put(arena, &seen, (uint64_t)thread->pid, thread);
		PUSH(arena, *pids, thread->pid);
	}
	return true;
}

static const char *conflict_in(const struct top_options *o, const struct top_words *words)
{
	const struct bucket_kind *kind = bucket_kind_of(o->asked.request.result.bucket_kind);

	if (o->board.by_cgroup && o->asked.bucket_kind_given)
		return "--per-cgroup cannot be used with another kind of row";
	if (words->pids.count && (o->board.by_cgroup || kind->basis == BUCKETS_OF_CPUS))
		return "-p needs rows of processes or threads";
	if (words->interval < LEAST_INTERVAL_MS)
		return "-I takes 10 milliseconds or more";
	return NULL;
}

static bool complete(struct top_options *o, const struct top_words *words, struct error *error)
{
	struct measure_request *request = &o->asked.request;
	struct display *display = &o->display;
	const char *conflict = conflict_in(o, words);

	if (conflict)
		return FAIL(error, ERROR_INVALID, "%s", conflict);
	if (!display_check(display, error) || !request_options_finish(&o->asked, error))
		return false;
	if (words->pids.count &&
	    !find_processes(o->asked.arena, words->pids, &o->board.only, error))
		return false;
	if (!o->asked.bucket_kind_given)
		request->result.bucket_kind = BY_PROCESS;
	request->timing.interval = words->interval * MILLISECOND;
	o->batch |= display->render.format != FORMAT_TEXT || display->format || display->path ||
		    display->log_fd != NOT_GIVEN;
	o->board.measure = *request;
	o->board.seats = words->seats;
	o->board.interval = request->timing.interval;
	o->board.with_machine = display->render.format == FORMAT_TEXT;
	return true;
}

int command_top(struct program *program, int argc, char **argv)
{
	strings warnings = { 0 };
	struct top_words words = { .interval = USUAL_INTERVAL_MS, .seats = USUAL_SEATS };
	struct top_options o = { .asked = { .arena = program->arena,
					    .request = { .timing.repeats = 1 } } };
	struct command_line line = {
		.usage =
			"top [OPTIONS]\n"
			"Show who is using the machine, and what holds each up. The rows are processes "
			"unless\nan option says otherwise. On the screen, h lists the keys.",
		.options = options_of(program, &o, &words),
	};
	struct run_hooks hooks = { 0 };
	struct error error;
	int status;
	char **rest = options_parse(program, &line, argc, argv, &status);
	bool good;

	if (!rest)
		return status;
	if (*rest) {
		error_set(&error, ERROR_USAGE,
			  "top runs no command, and '%s' is no option; 'hwmetric stat' runs one",
			  *rest);
		return program_fail(program, &error);
	}
	o.asked.request.warnings = &warnings;
	good = complete(&o, &words, &error) && prepare_to_run(program, &hooks, &error);
	if (good && o.batch)
		good = top_batch(program, &o, &hooks, &error);
	else if (good)
		good = top_screen(program, &o, &hooks, &error);
	return good ? status_or_signal(0) : program_fail(program, &error);
}
