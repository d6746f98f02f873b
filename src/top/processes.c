#include "top/processes.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "count/system.h"
#include "machine/tasks.h"

/* Older headers lack it. */
#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

static bool may_count_others(struct proc proc)
{
	const uint64_t enough = 1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN;
	const char *status = proc_read(proc, "self/status");
	const char *line = status ? strstr(status, "\nCapEff:") : NULL;

	if (!geteuid())
		return true;
	return line && strtoull(line + strlen("\nCapEff:"), NULL, 16) & enough;
}

struct process_table *process_table_new(struct arena *arena, const struct scan_request *request,
					void (*forget)(struct ledger *ledger))
{
	struct process_table *table = NEW(arena, struct process_table);

	*table = (struct process_table){
		.arena = arena,
		.proc = { .arena = arena_child(arena), .root = request->machine->procfs },
		.request = request,
		.forget = forget,
		.own_id = gettid(),
	};
	table->lacks_schedule = kernel_lacks_schedule(table->proc);
	table->sees_all = may_count_others(table->proc) || request->only.count;
	if (!table->sees_all)
		NOTE(request->notes, REASON_OWN_PROCESSES);
	return table;
}

/* The name stands in brackets, and may hold brackets itself. */
static bool parse_stat(const char *text, struct task_stat *stat, char name[TASK_NAME_ROOM])
{
	const char *start, *end;
	size_t length;

	if (!task_stat_parse(text, stat))
		return false;
	start = strchr(text, '(');
	end = strrchr(text, ')');
	if (!start || start > end)
		return false;
	length = MIN((size_t)(end - start) - 1, TASK_NAME_ROOM - 1);
	memcpy(name, start + 1, length);
	name[length] = '\0';
	return true;
}

/* Records are used again, so that memory follows the most threads at once, and not their sum. */
static struct top_thread *new_thread(struct process_table *table, pid_t pid, pid_t tid)
{
	struct top_thread *thread;

	if (table->spare.count)
		thread = table->spare.at[--table->spare.count];
	else
		thread = NEW(table->arena, struct top_thread);
	*thread = (struct top_thread){
		.task = { .pid = pid, .tid = tid, .memo = &thread->time },
	};
	return thread;
}

static void drop_thread(struct process_table *table, struct top_thread *thread)
{
	seats_leave(table->request->seats, &thread->seat);
	table->forget(thread->ledger);
	PUSH(table->arena, table->spare, thread);
}

static void drop_process(struct process_table *table, struct top_process *process)
{
	EACH(thread, process->threads)
		drop_thread(table, *thread);
	arena_free(process->arena);
}

static void drop_gone_threads(struct process_table *table, struct top_process *process)
{
	size_t kept = 0;

	EACH(thread, process->threads) {
		if ((*thread)->is_past)
			drop_thread(table, *thread);
		else
			process->threads.at[kept++] = *thread;
	}
	process->threads.count = kept;
}

static int by_tid(const void *a, const void *b)
{
	const struct top_thread *const *x = a, *const *y = b;

	return COMPARE((*x)->task.tid, (*y)->task.tid);
}

static void add_new_threads(struct process_table *table, struct top_process *process)
{
	struct proc proc = table->proc;
	size_t known = process->threads.count;
	pid_list tids = { .at = &process->pid, .count = 1 };

	if (process->stat.threads > 1)
		tids = process_threads(proc.arena, proc.root, process->pid);
	EACH(tid, tids) {
		struct top_thread wanted = { .task.tid = *tid }, *key = &wanted;

		if (!known || !bsearch(&key, process->threads.at, known, sizeof(key), by_tid))
			PUSH(process->arena, process->threads,
			     new_thread(table, process->pid, *tid));
	}
	if (process->threads.count > known)
		SORT(proc.arena, process->threads, by_tid);
}

/* `only` is its process if that has just been read, and has had no other thread. */
static void reread(struct process_table *table, struct top_thread *thread,
		   const struct top_process *only)
{
	struct task *task = &thread->task;
	struct schedule schedule = task->schedule;
	struct task_stat stat;
	bool is_same = task_reread_schedule(table->proc, task);

	table->files_read++;
	task->may_have_run = !is_same || task_is_runnable(task);
	if (is_same && !thread_is_pending(thread))
		return;
	if (only) {
		stat = only->stat;
		memcpy(thread->name, only->name, sizeof(thread->name));
	} else {
		const char *text = proc_read(table->proc, "%d/task/%d/stat", task->pid, task->tid);

		table->files_read++;
		task->is_gone = !parse_stat(text, &stat, thread->name);
	}
	if (task->is_gone || (task->stat.state && stat.born != task->stat.born)) {
		task->is_gone = true;
		task->schedule = schedule;
		return;
	}
	task->stat = stat;
	if (task->tid == table->own_id) /* which always finds itself running */
		task->stat.state = 'S';
	task->may_have_run |= task_is_runnable(task);
}

void process_table_look_at(struct process_table *table, struct top_thread *thread)
{
	reread(table, thread, NULL);
	arena_reset(table->proc.arena);
}

static uint64_t time_on_cpu(const struct process_table *table, const struct top_thread *thread)
{
	if (table->lacks_schedule)
		return cpu_total(thread->task.stat.own.times);
	return thread->task.schedule.on_cpu;
}

static uint64_t nanoseconds(clockid_t clock, bool *is_read)
{
	struct timespec time = { 0 };

	*is_read = !clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* What it has had so far is no gain. It may have been held up for long, as in a deadlock. */
static void take_as_zero(struct process_table *table, struct top_thread *thread)
{
	thread->scanned_on_cpu = time_on_cpu(table, thread);
	thread->gain = 0;
	thread->task.is_own = true;
	thread->task.seen++;
	thread_take_figures(&thread->task, 0, table->lacks_schedule);
	if (table->request->divides_time && !task_is_runnable(&thread->task))
		thread_find_cause(table->proc, &thread->task);
}

/* What was born since the last scan has gained all that it has. */
static void scan_threads(struct process_table *table, struct top_process *process, bool is_zero)
{
	add_new_threads(table, process);
	EACH(each, process->threads) {
		struct top_thread *thread = *each;
		bool is_only = process->threads.count == 1 && process->stat.threads <= 1;

		if (!thread->task.is_gone)
			reread(table, thread, is_only ? process : NULL);
		thread->gain = excess(time_on_cpu(table, thread), thread->scanned_on_cpu);
		thread->scanned_on_cpu += thread->gain;
		thread->is_past = thread->task.is_gone;
		if (is_zero)
			take_as_zero(table, thread);
		arena_reset(table->proc.arena);
	}
}

/*
 * The process's clock has its former threads too. It was read before the living ones and is read
 * again now, which bounds what the former ones have had, however busy the living are.
 */
static void find_unseen(const struct process_table *table, struct top_process *process)
{
	uint64_t living = 0, just_gone = 0, slack = 0;
	bool is_read;

	EACH(thread, process->threads) {
		if ((*thread)->task.is_gone)
			just_gone += (*thread)->scanned_on_cpu;
		else
			living += (*thread)->scanned_on_cpu;
		if (table->lacks_schedule)
			slack += 2 * from_ticks(1);
	}
	process->unseen = excess(process->on_cpu, living + just_gone + slack + process->most_dead);
	process->unseen = MIN(process->unseen, process->gain);
	process->most_dead = excess(nanoseconds(process->clock, &is_read), living);
}

/* An exec in any other thread ends the first, and gives its id to that thread and its figures. */
static bool first_was_replaced(const struct process_table *table, const struct top_process *process,
			       bool is_renamed)
{
	bool is_read;

	if (process->stat.threads > 1)
		return false;
	if (is_renamed && (process->threads.count > 1 || process->unseen))
		return true;
	EACH(each, process->threads) {
		const struct top_thread *thread = *each;

		if (thread->task.tid != process->pid || table->lacks_schedule)
			continue;
		if (thread->task.schedule.on_cpu < thread->scanned_on_cpu)
			return true;
		return process->threads.count > 1 &&
		       thread->gain > process->gain + excess(nanoseconds(process->clock, &is_read),
							     process->on_cpu);
	}
	return false;
}

/* Nothing is known of its threads since the last scan. */
static void start_anew(struct process_table *table, struct top_process *process)
{
	EACH(thread, process->threads)
		drop_thread(table, *thread);
	process->threads.count = 0;
	scan_threads(table, process, true);
	find_unseen(table, process);
	process->unseen = process->gain;
}

static bool has_pending_thread(const struct top_process *process)
{
	EACH(thread, process->threads)
		if (thread_is_pending(*thread))
			return true;
	return false;
}

uint64_t task_age(const struct task_stat *stat)
{
	bool is_read;

	return excess(nanoseconds(CLOCK_BOOTTIME, &is_read), from_ticks(stat->born));
}

/* One that is older may be new to us because it has become the user's. */
static bool was_born_in(const struct top_process *process, uint64_t span)
{
	return task_age(&process->stat) <= span + 2 * from_ticks(1);
}

/* False if it is gone, or another has its id. */
static bool scan_process(struct process_table *table, struct top_process *process)
{
	uint64_t now = system_now(), born = process->stat.born, name = text_hash(process->name);
	bool is_new = !process->stat.state, is_there, is_zero;
	uint64_t on_cpu = nanoseconds(process->clock, &is_there);

	drop_gone_threads(table, process);
	process->span = process->scanned_at ? now - process->scanned_at : 0;
	process->scanned_at = now;
	process->gain = excess(on_cpu, process->on_cpu);
	process->has_news = is_new || on_cpu != process->on_cpu || has_pending_thread(process);
	process->on_cpu = on_cpu;
	if (!is_there || !process->has_news)
		return is_there;
	if (!parse_stat(proc_read(table->proc, "%d/stat", process->pid), &process->stat,
			process->name))
		return false;
	if (!is_new && process->stat.born != born)
		return false;
	is_zero = is_new && (!process->span || !was_born_in(process, process->span));
	if (is_zero)
		process->span = process->gain = 0;
	scan_threads(table, process, is_zero);
	find_unseen(table, process);
	if (!is_new && first_was_replaced(table, process, text_hash(process->name) != name))
		start_anew(table, process);
	return true;
}

static bool is_shown(const struct process_table *table, pid_t pid)
{
	struct stat status;

	if (table->sees_all)
		return true;
	return !stat(arena_printf(table->proc.arena, "%s/%d", table->proc.root, pid), &status) &&
	       status.st_uid == geteuid();
}

/* NULL if it is gone already, or is not to be shown. */
static struct top_process *welcome(struct process_table *table, pid_t pid)
{
	struct top_process *process;
	struct arena *arena;
	clockid_t clock;

	if (!is_shown(table, pid) || clock_getcpuclockid(pid, &clock))
		return NULL;
	arena = arena_child(table->arena);
	process = NEW(arena, struct top_process);
	*process = (struct top_process){
		.arena = arena, .pid = pid, .clock = clock, .scanned_at = table->scanned_at
	};
	if (scan_process(table, process))
		return process;
	drop_process(table, process);
	return NULL;
}

static int by_pid(const void *a, const void *b)
{
	const struct top_process *const *x = a, *const *y = b;

	return COMPARE((*x)->pid, (*y)->pid);
}

static void scan_known(struct process_table *table)
{
	size_t kept = 0;

	EACH(process, table->all) {
		if (scan_process(table, *process))
			table->all.at[kept++] = *process;
		else
			drop_process(table, *process);
	}
	table->all.count = kept;
}

static void scan_newcomers(struct process_table *table, struct arena *scratch)
{
	size_t known = table->all.count;
	pid_list pids = table->request->only;

	if (!pids.count)
		pids = processes_all(scratch, table->proc.root);
	else if (table->scanned_at) /* whatever has one of those ids now is another process */
		return;
	EACH(pid, pids) {
		struct top_process wanted = { .pid = *pid }, *process = &wanted;

		if (known && bsearch(&process, table->all.at, known, sizeof(process), by_pid))
			continue;
		process = welcome(table, *pid);
		if (process)
			PUSH(table->arena, table->all, process);
	}
	if (table->all.count > known)
		SORT(scratch, table->all, by_pid);
}

void process_table_scan(struct process_table *table)
{
	struct arena *scratch = arena_child(table->arena);
	uint64_t start = system_now();

	scan_known(table);
	scan_newcomers(table, scratch);
	table->scanned_at = start;
	arena_reset(table->proc.arena);
	arena_free(scratch);
}
