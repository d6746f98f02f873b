#include "top/board.h"

#include <unistd.h>

#include "base/text.h"
#include "top/choice.h"
#include "top/merge.h"

struct board {
	struct arena *sheet_arena;
	struct board_request request;
	struct measurement *m;
	struct measurement *machine; /* may be NULL */

	const struct scanner *scanner; /* NULL for CPUs, which all have counters */
	struct scan_request scan;
	void *scan_state;

	uint64_t read_at; /* by the results' time */
	struct top_sheet sheet;
};

/* A copy whose lists can be added to. */
static struct measure_request own_request(struct arena *arena, const struct measure_request *asked)
{
	struct measure_request request = *asked;

	request.selection.metrics = (strings){ 0 };
	EACH(name, asked->selection.metrics)
		PUSH(arena, request.selection.metrics, *name);
	return request;
}

static const struct scanner *scanner_for(const struct board_request *request)
{
	if (request->by_cgroup)
		return &cgroup_scanner;
	if (bucket_kind_of(request->measure.result.bucket_kind)->basis == BUCKETS_OF_THREADS)
		return &task_scanner;
	return NULL;
}

/* The plan is made for one thread or cgroup that is sure to be there, as the pattern of all. */
static struct measure_request request_of_rows(struct arena *arena, const struct board *board)
{
	struct measure_request request = own_request(arena, &board->request.measure);

	if (board->scanner == &task_scanner) {
		request.target.pids = arena_printf(arena, "%d", getpid());
		request.target.no_inherit = true;
	} else {
		request.target.all_cpus = true;
	}
	if (board->scanner == &cgroup_scanner) {
		request.result.bucket_kind = BY_MACHINE;
		PUSH(arena, request.target.cgroups, "/");
		request.target.cgroups_are_patterns = true;
	}
	if (board->scanner) {
		request.is_supplied = scan_supplies;
		request.result.forgets = true;
	}
	choose_for_rows(arena, &request);
	return request;
}

static bool divides_time(const struct graph *graph)
{
	EACH(event, graph->events)
		if ((*event)->pmu->kind == PMU_TOOL &&
		    provider_of((*event)->encoding.config[0]) == &wall_time_provider)
			return true;
	return false;
}

static void start_scanning(struct arena *arena, struct board *board)
{
	struct setup setup = measure_setup(board->m);

	measure_remove(board->m, measure_first_part(board->m));
	board->scan = (struct scan_request){
		.machine = setup.machine,
		.seats = seats_new(arena, board->m, board->request.seats),
		.notes = measure_notes(board->m),
		.kind = bucket_kind_of(setup.request->result.bucket_kind),
		.only = board->request.only,
		.divides_time = divides_time(setup.graph),
		.interval = board->request.interval,
	};
	board->scan_state = board->scanner->open(arena, &board->scan);
	board->scanner->scan(board->scan_state, board->sheet_arena);
	seats_give(board->scan.seats);
}

/* The rows are worth having without it. */
static struct measurement *open_machine(struct arena *arena, const struct board_request *asked)
{
	struct measure_request request = { .events_path = asked->measure.events_path,
					   .target.all_cpus = true };
	struct measurement *m;
	struct error ignored;

	choose_for_machine(arena, &request);
	m = measure_new(arena, &request, &ignored);
	if (!m || !measure_open(m, &ignored))
		return NULL;
	measure_enable(m, true);
	return m;
}

struct board *board_open(struct arena *arena, const struct board_request *request,
			 struct error *error)
{
	struct board *board = NEW(arena, struct board);
	struct measure_request rows;

	*board = (struct board){ .sheet_arena = arena_child(arena),
				 .request = *request,
				 .scanner = scanner_for(request) };
	rows = request_of_rows(arena, board);
	board->m = measure_new(arena, &rows, error);
	if (!board->m)
		return NULL;
	if (request->with_machine)
		board->machine = open_machine(arena, request);
	if (!measure_open(board->m, error))
		return NULL;
	if (board->scanner)
		start_scanning(arena, board);
	measure_enable(board->m, true);
	return board;
}

struct setup board_setup(const struct board *board)
{
	return measure_setup(board->m);
}

bool board_wait(struct board *board, uint64_t deadline, struct pollfd *fds, size_t count,
		struct error *error)
{
	if (board->scanner && board->scanner->look) {
		uint64_t next_look = board->scanner->look(board->scan_state);

		deadline = MIN(deadline, next_look);
	}
	return measure_wait(board->m, deadline, fds, count, error);
}

static top_rows rows_of_buckets(struct arena *arena, const struct results *results)
{
	top_rows rows = { 0 };

	EACH(bucket, results->buckets)
		PUSH(arena, rows, { .bucket = *bucket, .name = or_else(bucket->label, "") });
	return rows;
}

/*
 * New counters are opened before the old ones are read, so that all cover the next stretch alike.
 * What they have by that reading is not used.
 */
const struct top_sheet *board_refresh(struct board *board)
{
	struct setup setup = measure_setup(board->m);
	struct merge_request merge = { .target = setup.target, .machine = setup.machine };
	struct top_sheet *sheet = &board->sheet;

	arena_reset(board->sheet_arena);
	if (board->scanner) {
		merge.rows = board->scanner->scan(board->scan_state, board->sheet_arena);
		seats_give(board->scan.seats);
	}
	measure_read(board->m);
	merge.counted = measure_interval(board->m);
	merge.stretch = merge.counted->time - board->read_at;
	board->read_at = merge.counted->time;
	*sheet = (struct top_sheet){ .results = merge.counted,
				     .rows = merge.rows,
				     .stretch = merge.stretch,
				     .cpus = machine_online(setup.machine).count };
	if (board->scanner) {
		sheet->results = rows_merge(board->sheet_arena, &merge);
		seats_clear(board->scan.seats);
	} else {
		sheet->rows = rows_of_buckets(board->sheet_arena, merge.counted);
	}
	sheet->has_all_tasks = board->scanner == &task_scanner && !board->request.only.count &&
			       !reasons_have_code(*setup.notes, reason_of(REASON_OWN_PROCESSES));
	if (board->machine) {
		measure_read(board->machine);
		sheet->machine = measure_interval(board->machine);
	}
	return sheet;
}

static const char *cpus_of_row(struct arena *arena, const struct board *board,
			       const struct top_row *row)
{
	struct setup setup = measure_setup(board->m);
	const struct bucket_kind *kind = board->sheet.results->kind;
	struct bucket_request request = { .arena = arena,
					  .machine = setup.machine,
					  .target = setup.target,
					  .cache_level = setup.request->result.cache_level };
	cpuset cpus = { 0 };

	EACH(cpu, setup.target->cpus) {
		struct site site = { .cpu = *cpu, .thread = -1, .cgroup = -1 };

		if (same(bucket_of_site(kind, &request, site).label, row->bucket.label))
			PUSH(arena, cpus, *cpu);
	}
	return cpuset_format(arena, cpus);
}

struct measure_request board_request_for(struct arena *arena, const struct board *board,
					 const struct top_row *row)
{
	struct measure_request request = own_request(arena, &board->request.measure);
	struct target_request *target = &request.target;

	request.result.bucket_kind = BY_MACHINE;
	request.warnings = NULL;
	if (row->bucket.cgroup) {
		PUSH(arena, target->cgroups, text_copy(arena, row->bucket.cgroup));
		target->cgroups_are_patterns = true;
		target->all_cpus = true;
	} else if (!row->id) {
		target->cpus = cpus_of_row(arena, board, row);
	} else if (board->sheet.results->kind->is_process) {
		target->pids = arena_printf(arena, "%d", row->id);
	} else {
		target->tids = arena_printf(arena, "%d", row->id);
		target->no_inherit = true;
	}
	return request;
}
