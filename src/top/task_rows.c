/* A row for each process or thread. */
#include "base/chance.h"
#include "base/text.h"
#include "count/system.h"
#include "tool/cpu_time.h"
#include "tool/quota.h"
#include "top/ledger.h"

#define SHORTEST_LOOK (20 * MILLISECOND)
enum {
	LOOKS_IN_INTERVAL = 10,
	COST_RATIO = 200,      /* looks take at most this small a share of the time */
	THREADS_FOR_FILE = 50, /* that cost as much to pass over as one file does to read */
	LIVELY_PARTS = 100,    /* a thread that ran for one part in so many of the time is lively */
};

struct task_rows {
	const struct scan_request *request;
	struct process_table *table;
	struct bookkeeping books;
	struct machine_times machine;
	uint64_t look_at, looks;
};

static void *open_rows(struct arena *arena, const struct scan_request *request)
{
	struct task_rows *t = NEW(arena, struct task_rows);

	t->request = request;
	t->table = process_table_new(arena, request, ledger_free);
	t->books = (struct bookkeeping){
		.proc = { .arena = arena_child(arena), .root = request->machine->procfs },
		.lacks_schedule = t->table->lacks_schedule,
	};
	if (t->table->lacks_schedule && request->divides_time)
		NOTE(request->notes, REASON_NO_SCHEDSTAT);
	return t;
}

static top_threads alone(struct top_thread **thread)
{
	return (top_threads){ .at = thread, .count = 1 };
}

static struct ledger *ledger_at(struct ledger **ledger, const struct top_process *process)
{
	if (!*ledger)
		*ledger = ledger_new(process->arena);
	return *ledger;
}

/* Returns whether it has a lively thread. */
static bool look_at_process(struct task_rows *t, struct top_process *process)
{
	bool is_lively = false;

	EACH(thread, process->threads) {
		(*thread)->task.may_have_run = false;
		if (!(*thread)->is_lively || (*thread)->task.is_gone)
			continue;
		is_lively = true;
		process_table_look_at(t->table, *thread);
		if (!t->request->kind->is_process)
			ledger_look(ledger_at(&(*thread)->ledger, process), &t->books,
				    alone(thread), process->scanned_at, system_now());
	}
	if (is_lively && t->request->kind->is_process)
		ledger_look(ledger_at(&process->ledger, process), &t->books, process->threads,
			    process->scanned_at, system_now());
	return is_lively;
}

/* Anywhere from half the period to one and a half, so as not to keep step with a program. */
static void plan_look(struct task_rows *t, size_t files)
{
	uint64_t period = MAX(t->request->interval / LOOKS_IN_INTERVAL, SHORTEST_LOOK);

	period = MAX(period, files * COST_OF_FILE * COST_RATIO);
	t->look_at = files ? system_now() + period / 2 + chance_of(t->looks++) % period : NEVER;
}

static uint64_t look(void *state)
{
	struct task_rows *t = state;
	size_t threads = 0;

	if (system_now() < t->look_at)
		return t->look_at;
	t->table->files_read = t->books.files_read = 0;
	EACH(process, t->table->all)
		if ((*process)->has_news && look_at_process(t, *process))
			threads += (*process)->threads.count;
	plan_look(t, t->table->files_read + t->books.files_read + threads / THREADS_FOR_FILE);
	return t->look_at;
}

static struct cpu_times extend(struct cpu_times *split, struct cpu_times evidence, uint64_t gain)
{
	struct cpu_times before = *split;

	cpu_times_extend(split, evidence, gain);
	return (struct cpu_times){ .user = split->user - before.user,
				   .system = split->system - before.system };
}

static struct top_row row_of(struct arena *arena, const struct top_process *process,
			     const char *name, pid_t id)
{
	return (struct top_row){ .bucket = bucket_of_task(arena, name, id),
				 .name = text_copy(arena, name),
				 .id = id,
				 .pid = process->pid,
				 .span = process->span,
				 .knows_cpu_time = true };
}

static const struct time_parts *divide_time(struct task_rows *t, struct arena *arena,
					    const struct top_process *process,
					    struct ledger *ledger, top_threads threads,
					    struct ledger_totals totals)
{
	struct time_parts parts;

	ledger_look(ledger, &t->books, threads, process->scanned_at - process->span,
		    process->scanned_at);
	parts = ledger_take(ledger, &t->books, totals);
	return CLONE(arena, &parts);
}

static void add_seat(struct top_row *row, const struct top_thread *thread, uint64_t gain)
{
	row->has_seat |= thread->seat.part != NULL;
	row->was_refused |= thread->seat.refused_for > 0;
	if (!thread->seat.part)
		row->unseated += gain;
}

/* A thread that has ended with its counters may have had any of what no thread accounts for. */
static uint64_t unseen_and_unseated(const struct top_process *process)
{
	uint64_t rest = process->unseen;

	EACH(thread, process->threads)
		if ((*thread)->task.is_gone && (*thread)->seat.part)
			rest = excess(rest, process->span);
	return rest;
}

static struct top_row process_row(struct task_rows *t, struct arena *arena,
				  struct top_process *process)
{
	struct top_row row = row_of(arena, process, process->name, process->pid);
	struct ledger_totals totals = { .pid = process->pid, .on_cpus = process->gain };

	row.is_idle = !process->has_news;
	EACH(thread, process->threads)
		add_seat(&row, *thread, row.is_idle ? 0 : (*thread)->gain);
	if (row.is_idle)
		return row;
	row.unseen = process->unseen;
	row.unseated += unseen_and_unseated(process);
	row.cpu_time = extend(&process->split, process->stat.own.times, process->gain);
	totals.modes = process->split;
	if (t->request->divides_time)
		row.time = divide_time(t, arena, process, ledger_at(&process->ledger, process),
				       process->threads, totals);
	return row;
}

static struct top_row thread_row(struct task_rows *t, struct arena *arena,
				 const struct top_process *process, struct top_thread *thread)
{
	struct top_row row = row_of(arena, process, thread->name, thread->task.tid);
	struct ledger_totals totals = { .pid = process->pid, .on_cpus = thread->gain };

	row.is_idle = !process->has_news ||
		      (!thread->gain && !thread->is_lively && !thread_is_pending(thread));
	add_seat(&row, thread, row.is_idle ? 0 : thread->gain);
	if (row.is_idle)
		return row;
	row.cpu_time = extend(&thread->split, thread->task.stat.own.times, thread->gain);
	totals.modes = thread->split;
	if (t->request->divides_time)
		row.time = divide_time(t, arena, process, ledger_at(&thread->ledger, process),
				       alone(&thread), totals);
	return row;
}

static void add_rows(struct task_rows *t, struct arena *arena, struct top_process *process,
		     top_rows *rows)
{
	if (t->request->kind->is_process) {
		PUSH(arena, *rows, process_row(t, arena, process));
		return;
	}
	EACH(thread, process->threads)
		if (!(*thread)->task.is_gone)
			PUSH(arena, *rows, thread_row(t, arena, process, *thread));
}

/* Returns how many of its threads are lively. */
static size_t prepare_next(struct task_rows *t, struct top_process *process)
{
	size_t lively = 0;

	EACH(each, process->threads) {
		struct top_thread *thread = *each;
		uint64_t gain = process->has_news ? thread->gain : 0;
		struct applicant applicant = { .seat = &thread->seat,
					       .thread = { .tid = thread->task.tid,
							   .pid = process->pid,
							   .name = thread->name } };

		thread->is_lively =
			gain > process->span / LIVELY_PARTS || thread_is_pending(thread);
		thread->is_lively &= t->request->divides_time;
		lively += thread->is_lively;
		if (task_has_ended(&thread->task))
			seats_leave(t->request->seats, &thread->seat);
		else
			seats_apply(t->request->seats, applicant, gain);
	}
	return lively;
}

static top_rows scan(void *state, struct arena *arena)
{
	struct task_rows *t = state;
	struct machine_times before = t->machine;
	top_rows rows = { 0 };
	size_t lively = 0;

	if (t->request->divides_time && machine_times_read(t->books.proc, &t->machine))
		t->books.stolen_share = stolen_share(before, t->machine);
	arena_reset(t->books.proc.arena);
	process_table_scan(t->table);
	EACH(process, t->table->all) {
		if ((*process)->span)
			add_rows(t, arena, *process, &rows);
		lively += prepare_next(t, *process);
	}
	plan_look(t, 3 * lively); /* schedstat, stat and syscall */
	return rows;
}

const struct scanner task_scanner = { .open = open_rows, .scan = scan, .look = look };
