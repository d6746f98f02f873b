/*
 * Marks tell which thread's events a task has inherited, and whether all of them.
 *
 * A mark is an inherited event that does nothing but write a record when its task gets a CPU. One
 * is opened on a thread before its events, and one after. A task that shows the second has all the
 * events; one that shows only the first may have some; one that has run and shows neither has none.
 * The kernel's fork records would not do: it writes them well after it has copied the events.
 */
#pragma once

#include "base/cpuset.h"
#include "machine/target.h"

struct mark {
	struct hold *hold; /* the caller's */
	bool is_after;
};

typedef VEC(const struct mark *) mark_list;

/* NULL if the kernel refuses. */
struct marks *marks_open(struct arena *arena, cpuset cpus);
/* Mark a thread until `arena` is freed. False leaves errno. */
bool marks_put(struct marks *marks, struct arena *arena, pid_t tid, struct mark mark);
/* Take in the records so far. Returns false if any has ever been lost. */
bool marks_update(struct marks *marks);
/* Those that a task has ever shown. */
mark_list marks_shown(const struct marks *marks, pid_t tid);
