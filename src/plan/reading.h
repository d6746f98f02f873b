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
