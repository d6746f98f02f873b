/* Getting events onto every task of a target exactly once, while the target makes more tasks. */
#pragma once

#include "count/stock.h"
#include "machine/tasks.h"

/*
 * Fill the stock for some threads, such that every other has inherited from one of them. `threads`
 * gets both kinds. All is in `arena`. Fails if the kernel refuses, or the deadline comes first.
 */
bool holds_take(struct arena *arena, struct task_finder *finder, cpuset cpus, struct stock *stock,
		uint64_t deadline, thread_list *threads);
/*
 * A fork copies its parent's events some time before the child shows in /proc. This waits until no
 * fork can be left that these threads began before now. `meanwhile` may be NULL.
 */
void await_forks(struct arena *arena, const char *procfs, pid_list tids,
		 bool (*meanwhile)(void *context), void *context);
