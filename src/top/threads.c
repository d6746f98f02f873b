#include "top/threads.h"

#include <stdlib.h>
#include <time.h>

#include "base/text.h"
#include "count/system.h"
#include "machine/tasks.h"

/* The name stands in brackets, and may hold brackets itself. */
bool task_stat_with_name(const char *text, struct task_stat *stat, char name[TASK_NAME_ROOM])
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

void threads_drop_all(struct process_table *table, struct top_process *process)
{
	EACH(thread, process->threads)
		drop_thread(table, *thread);
	process->threads.count = 0;
}

void threads_drop_past(struct process_table *table, struct top_process *process)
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
		task->is_gone = !task_stat_with_name(text, &stat, thread->name);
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

uint64_t clock_read(clockid_t clock, bool *is_read)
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
	process->most_dead = excess(clock_read(process->clock, &is_read), living);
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
		       thread->gain > process->gain + excess(clock_read(process->clock, &is_read),
							     process->on_cpu);
	}
	return false;
}

void threads_scan(struct process_table *table, struct top_process *process, bool is_zero,
		  bool is_renamed)
{
	bool was_known = process->threads.count;

	scan_threads(table, process, is_zero);
	find_unseen(table, process);
	if (!was_known || !first_was_replaced(table, process, is_renamed))
		return;
	/* Nothing is known of its threads since the last scan. */
	threads_drop_all(table, process);
	scan_threads(table, process, true);
	find_unseen(table, process);
	process->unseen = process->gain;
}
