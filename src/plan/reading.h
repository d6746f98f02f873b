/*
 * Where the readings of a plan lie. They are one array of 64-bit cells, which recordings store as
 * it is: for each group, and for each of its sites, a struct reading. Only this file and reading.c
 * know that.
 */
#pragma once

#include <assert.h>

#include "plan/plan.h"

/* Recordings store these values. */
enum reading_state {
	READING_GOOD,
	READING_STARVED,    /* a pinned group never had its counters */
	READING_OFFLINE,    /* the CPU is gone */
	READING_REMOVED,    /* the cgroup is gone */
	READING_PRIVILEGED, /* a set-uid program ended the counting */
	READING_UNREADABLE,
	READING_NO_SAMPLES, /* of a latency that the table does not give either */
	READING_SKIPPED,    /* its pass was not reached */
	READING_NONE,	    /* the group is not counted for this thread */
	/* Of one thread among those that inherit. It can only go down this list. */
	READING_NOT_APART, /* its own count is not known */
	READING_LATE,	   /* a new thread's first moments are missing, or in its root's */
	READING_CAUGHT_UP, /* it has ended, and what was missing has been added */
	READING_SHARED,	   /* it may include its descendants' */
	READING_STATE_COUNT,
};

/* One group at one site. Times and counts run on from the start of counting. */
struct reading {
	uint64_t state;
	uint64_t enabled, running; /* nanoseconds */
	uint64_t values[];	   /* by member */
};

static inline size_t reading_cells(const struct group *group)
{
	return sizeof(struct reading) / sizeof(uint64_t) + group->members.count;
}

static inline struct reading *reading_of(const uint64_t *cells, const struct group *group,
					 size_t site)
{
	assert(site < group->sites.count);
	return (struct reading *)(cells + group->offset + site * reading_cells(group));
}

static inline size_t reading_bytes(const struct group *group)
{
	return reading_cells(group) * sizeof(uint64_t);
}

/* Room for one reading, which is also how the kernel gives a group with both its times. */
struct reading *reading_new(struct arena *arena, const struct group *group);
void reading_add(const struct group *group, struct reading *sum, const struct reading *more);

/* Set each group's offset, and the plan's number of cells. */
void readings_lay_out(struct plan *plan);
/* Put a group's readings after all the others. It need not be one of the plan's. */
void readings_make_room(struct plan *plan, struct group *group);
uint64_t *readings_new(struct arena *arena, const struct plan *plan);
/* `from` may be NULL for zeros. */
void readings_copy(const struct plan *plan, uint64_t *to, const uint64_t *from);
/* Set `growth` to what `now` has gained on `before`, and bring `before` up to date. */
void readings_advance(const struct plan *plan, uint64_t *before, const uint64_t *now,
		      uint64_t *growth);
/* By cell: whether its latest value counts, rather than what it grew by. */
const bool *readings_level_mask(struct arena *arena, const struct plan *plan);
void readings_mark(uint64_t *cells, const struct group *group, enum reading_state state);
bool readings_have_state(const struct plan *plan, const uint64_t *cells, enum reading_state state);
bool readings_are_valid(const struct plan *plan, const uint64_t *cells);
