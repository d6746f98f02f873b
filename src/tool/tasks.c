#include "tool/tasks.h"

#include <unistd.h>

#include "base/text.h"
#include "machine/tasks.h"

/* A thread that has just been woken shows it only in its state, until it gets a CPU. */
#define UPDATES_UNTIL_DORMANT 16
/* Of more threads than this, one is dormant as soon as it is still. */
#define CROWD 64

/* What one update has found out. It lives in the scratch arena. */
struct search {
	struct map known;    /* thread ids; filled when first needed */
	struct map listed;   /* processes whose threads have been listed */
	bool after_turnover; /* a thread ended at the last update, and its successor may be unknown
			      */
};

static const char *key_of(struct arena *arena, pid_t id)
{
	return arena_printf(arena, "%d", id);
}

/* Records are used again, so that memory follows the most threads at once, and not their sum. */
static void add_task(struct tasks *tasks, struct task model)
{
	struct arena *arena = tasks->group->arena;
	struct task *task;

	if (tasks->spare.count) {
		task = tasks->spare.at[--tasks->spare.count];
		model.memo = memset(task->memo, 0, tasks->memo_size);
	} else {
		task = NEW(arena, struct task);
		model.memo = arena_alloc(arena, 1, tasks->memo_size);
	}
	*task = model;
	PUSH(arena, tasks->all, task);
}

/* Whether each of a group's threads is shown by itself, and so stands only for itself. */
static bool tasks_are_apart(const struct tool_group *group)
{
	return group->per_thread && group->sites.count > 1;
}

struct tasks *tasks_new(const struct tool_group *group, size_t memo_size)
{
	struct tasks *tasks = NEW(group->arena, struct tasks);
	const struct target *target = group->target;

	tasks->group = group;
	tasks->memo_size = memo_size;
	tasks->follows_descendants = target->inherit && !tasks_are_apart(group);
	for (size_t site = 0; site < group->sites.count; site++) {
		const struct thread *thread = group->sites.at[site].thread;

		add_task(tasks, (struct task){ .pid = thread->pid,
					       .tid = thread->tid ? thread->tid : gettid(),
					       .site = site,
					       .is_own = true,
					       .with_process = thread->with_process ||
							       target->kind == TARGET_WORKLOAD });
	}
	return tasks;
}

void tasks_keep_descendants_apart(struct tasks *tasks)
{
	const struct target *target = tasks->group->target;

	tasks->follows_descendants = target->inherit && !target->every_task;
	tasks->keeps_apart = true;
}

static bool is_new(const struct tasks *tasks, struct search *search, pid_t tid)
{
	struct arena *scratch = tasks->group->proc.arena;

	if (!search->known.count) {
		EACH(task, tasks->all)
			map_add(scratch, &search->known, key_of(scratch, (*task)->tid));
		EACH(pid, tasks->left_out)
			map_add(scratch, &search->known, key_of(scratch, *pid));
	}
	return map_add(scratch, &search->known, key_of(scratch, tid));
}

static void find_siblings(struct tasks *tasks, struct search *search, const struct task *task)
{
	struct proc proc = tasks->group->proc;
	pid_list tids;

	if (!task->with_process ||
	    !map_add(proc.arena, &search->listed, key_of(proc.arena, task->pid)))
		return;
	tids = process_threads(proc.arena, proc.root, task->pid);
	tasks->files_read += 1 + tids.count / 8;
	EACH(tid, tids)
		if (is_new(tasks, search, *tid))
			add_task(tasks, (struct task){ .pid = task->pid,
						       .tid = *tid,
						       .site = task->site,
						       .with_process = true });
}

/* The children that a target has already are left out, as they are by perf events. */
static void find_children(struct tasks *tasks, struct search *search, struct task *task)
{
	struct proc proc = tasks->group->proc;
	const struct target *target = tasks->group->target;
	bool left_out =
		!tasks->is_started && target->kind == TARGET_THREADS && !target->with_children;
	pid_list children = { 0 };

	tasks->files_read +=
		thread_children(proc.arena, proc.root,
				&(struct thread){ .pid = task->pid, .tid = task->tid }, &children);
	task->has_children = children.count && !left_out;
	EACH(child, children) {
		if (!is_new(tasks, search, *child))
			continue;
		if (left_out)
			PUSH(tasks->group->arena, tasks->left_out, *child);
		else
			add_task(tasks, (struct task){ .pid = *child,
						       .tid = *child,
						       .site = task->site,
						       .with_process = true });
	}
}

bool task_reread_schedule(struct proc proc, struct task *task)
{
	struct schedule before = task->schedule;
	uint64_t columns[3];

	if (!scan_columns(proc_read_thread(proc, task->pid, task->tid, "schedstat"), columns,
			  LENGTH(columns)))
		return false;
	task->schedule = (struct schedule){ .on_cpu = columns[0],
					    .queued = columns[1],
					    .turns = columns[2] };
	return task->schedule.turns && task->schedule.turns == before.turns &&
	       task->schedule.on_cpu == before.on_cpu;
}

/* Returns whether the thread is still there. Its id may have gone to another. */
static bool reread_stat(struct tasks *tasks, struct task *task)
{
	struct task_stat now;

	tasks->files_read++;
	if (!proc_task_stat(tasks->group->proc, task->pid, task->tid, &now))
		return false;
	if (task->seen && now.born != task->stat.born)
		return false;
	task->stat = now;
	return true;
}

/* A thread may have had no turn yet, but we have, if this kernel counts them. */
bool kernel_lacks_schedule(struct proc proc)
{
	uint64_t columns[3];

	return !scan_columns(proc_read(proc, "self/schedstat"), columns, LENGTH(columns)) ||
	       !columns[2];
}

static void check_for_schedule(struct tasks *tasks)
{
	tasks->lacks_schedule = kernel_lacks_schedule(tasks->group->proc);
	tasks->knows_of_schedule = true;
}

static void reread(struct tasks *tasks, struct search *search, struct task *task)
{
	struct task before = *task;
	bool is_same = task_reread_schedule(tasks->group->proc, task);
	bool is_still = is_same && !task_is_runnable(task) && task->seen;

	tasks->files_read++;
	task->still_for = is_still ? task->still_for + 1 : 0;
	task->may_have_run = !is_still;
	if (task->still_for > (tasks->all.count > CROWD ? 0 : UPDATES_UNTIL_DORMANT))
		return;
	if (!reread_stat(tasks, task)) {
		task->schedule = before.schedule;
		task->is_gone = true;
		/* Another thread may have taken its place, which leaves their number the same. */
		if (tasks->follows_descendants && task->tid != task->pid) {
			find_siblings(tasks, search, task);
			tasks->has_turnover = true;
		}
		return;
	}
	task->seen++;
	task->may_have_run |= task_is_runnable(task);
	if (!task->schedule.turns && !tasks->knows_of_schedule)
		check_for_schedule(tasks);
	if (!tasks->follows_descendants || !task->may_have_run || task_has_ended(task))
		return;
	if (task->stat.threads != MAX(before.stat.threads, 1) ||
	    (search->after_turnover && task->stat.threads > 1))
		find_siblings(tasks, search, task);
	find_children(tasks, search, task);
}

static void drop_gone(struct tasks *tasks)
{
	task_list *list = &tasks->all;
	size_t kept = 0;

	EACH(task, *list) {
		if ((*task)->is_gone)
			PUSH(tasks->group->arena, tasks->spare, *task);
		else
			list->at[kept++] = *task;
	}
	list->count = kept;
}

void tasks_update(struct tasks *tasks)
{
	struct search search = { .after_turnover = tasks->has_turnover };

	tasks->has_turnover = false;
	tasks->files_read = 0;
	drop_gone(tasks);
	/* The list grows as it is walked, so the newcomers' descendants are found too. */
	for (size_t i = 0; i < tasks->all.count; i++)
		reread(tasks, &search, tasks->all.at[i]);
	tasks->is_started = true;
}
