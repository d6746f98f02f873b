/* The tasks that a target of running threads stands for at this moment. */
#pragma once

#include "machine/target.h"

struct listed_task {
	pid_t tid, pid;
	bool is_wanted; /* else it is a child process, and the target does not take those */
};

typedef VEC(struct listed_task) task_listing;

struct task_finder {
	struct arena *arena;
	const char *procfs;
	const struct target *target;
	pid_list processes; /* that are taken whole; one stays when it is orphaned */
	struct id_map is_taken;
};

struct task_finder task_finder_new(struct arena *arena, const char *procfs,
				   const struct target *target);
/* The list is in `scratch`. The kernel may skip a thread if another ends just as it is listed. */
task_listing tasks_find(struct task_finder *finder, struct arena *scratch);
/* With its name, which is empty if it has ended. */
struct thread task_describe(struct arena *arena, const char *procfs, struct listed_task task);
/* Nanoseconds on a CPU, as of the last tick or switch. False if the task is gone. */
bool task_run_time(struct arena *scratch, const char *procfs, pid_t tid, uint64_t *time);
/* The letter that ps shows, or 'X' if the task is gone. */
char task_state(struct arena *scratch, const char *procfs, pid_t tid);
/* Whether all of its threads have ended, and it only waits to be reaped. */
bool process_is_zombie(struct arena *scratch, const char *procfs, pid_t pid);
