/* Running tasks as /proc lists them, and those that a target stands for at this moment. */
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
/* These are true both of what is gone and of a zombie, which only waits to be reaped. */
bool thread_has_ended(struct arena *scratch, const char *procfs, pid_t tid);
bool process_has_ended(struct arena *scratch, const char *procfs, pid_t pid);

struct task_load {
	uint64_t runnable;
	uint64_t last_id; /* that a task was given */
};

/* Zeros if the kernel does not say. */
struct task_load task_load(struct arena *arena, const char *procfs);

pid_list processes_all(struct arena *arena, const char *procfs);
/* Empty if the process is gone. */
pid_list process_threads(struct arena *arena, const char *procfs, pid_t pid);
/* Add the children of a thread, or of all of a process's. These return how many files they read. */
size_t thread_children(struct arena *arena, const char *procfs, const struct thread *thread,
		       pid_list *children);
size_t process_children(struct arena *arena, const char *procfs, pid_t pid, pid_list *children);
