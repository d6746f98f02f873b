/*
 * Names in the order in which perf prints the events of a metric.
 *
 * That order is neither the formula's nor the alphabet's. It is that of a hash table, and this one
 * was fitted to perf's output: scripts/check-perf-layout shows how well.
 */
#pragma once

#include "base/arena.h"

/* All zeros is an empty one. */
struct name_set {
	strings names; /* in order */
	unsigned bits; /* the table has 2^bits slots */
};

/* `name` is borrowed. */
void name_set_add(struct arena *arena, struct name_set *set, const char *name);
void name_set_remove(struct name_set *set, const char *name);
/* The larger with the names of the other added. Both are used up. */
struct name_set name_set_join(struct arena *arena, struct name_set a, struct name_set b);
