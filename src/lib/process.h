/*
 * A forked child has copies of its parent's descriptors, which control the parent's counters; but
 * none of their mappings, and perhaps a lock that no thread of its own will release.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define IN_FORKED_CHILD "this was opened by the parent process; after fork, open your own"

/* A byte that the kernel clears in a child, so that to ask takes no system call. */
struct process_mark {
	const volatile char *byte; /* NULL until it is set */
};

/* Mark the calling process as the owner, until the arena is freed. */
bool process_mark_set(struct arena *arena, struct process_mark *mark, struct error *error);

static inline bool is_forked_child(struct process_mark mark)
{
	return mark.byte && !*mark.byte;
}
