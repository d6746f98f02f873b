/*
 * The threads that a target of tasks stands for, one by one: its own, and those that they start
 * from now on. They are found in /proc, so one that starts and ends between two updates is missed.
 *
 * An update is cheap enough to be made many times a second. A thread cannot start another, or begin
 * to wait for something else, without running; so for one that has long been still, a single small
 * file says that there is no news.
 */
#pragma once

#include "tool/proc.h"

/* A thread's schedstat, from its birth. The kernel brings it up to date at a tick or a switch. */
struct schedule {
	uint64_t on_cpu, queued; /* nanoseconds */
	uint64_t turns;		 /* how often it was put on a CPU */
};

struct task {
	pid_t pid, tid;
	size_t site;	   /* of the thread that it is, or descends from */
	bool is_own;	   /* it is one of the target's, and no descendant */
	unsigned seen;	   /* by so many updates */
	bool may_have_run; /* since the update before */
	bool is_gone;	   /* the last update did not find it, and the next one drops it */
	bool has_children;
	struct schedule schedule;
	struct task_stat stat;
	void *memo; /* zeroed room for the caller */

	/* Private. */
	bool with_process;
	unsigned still_for; /* updates */
};

typedef VEC(struct task *) task_list;

struct tasks {
	task_list all;
	size_t files_read;   /* by the last update */
	bool lacks_schedule; /* this kernel keeps no schedstat */

	/* Private. */
	const struct tool_group *group;
	size_t memo_size;
	bool follows_descendants, keeps_apart, is_started, knows_of_schedule, has_turnover;
	pid_list left_out;
	task_list spare;
};

/* Nothing is read yet. The group's sites are threads. */
struct tasks *tasks_new(const struct tool_group *group, size_t memo_size);
/* Before the first update: find the descendants, but let each thread stand only for itself. */
void tasks_keep_descendants_apart(struct tasks *tasks);
void tasks_update(struct tasks *tasks);

/* Returns whether it is known to be as it was. */
bool task_reread_schedule(struct proc proc, struct task *task);
bool kernel_lacks_schedule(struct proc proc);

/* Whether all the threads of its process are followed, and their children. */
static inline bool task_stands_with_process(const struct tasks *tasks, const struct task *task)
{
	return tasks->follows_descendants && !tasks->keeps_apart && task->with_process;
}

static inline bool tasks_leave_out_children(const struct tasks *tasks)
{
	return tasks->left_out.count > 0;
}

static inline bool task_is_runnable(const struct task *task)
{
	return !task->is_gone && task->stat.state == 'R';
}

static inline bool task_has_ended(const struct task *task)
{
	return task->is_gone || task->stat.state == 'Z' || task->stat.state == 'X';
}
