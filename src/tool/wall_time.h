/* The two ways in which wall_time.c has elapsed time divided. */
#pragma once

#include "tool/time_split.h"

enum {
	FIRST_WALL_CODE = 0x900 /* plus the enum time_part */
};

extern const struct provider wall_time_provider;

/* By enum time_part. */
struct time_parts {
	uint64_t times[TIME_PARTS];
	double variances[TIME_PARTS];
};

struct time_source {
	void *(*open)(struct tool_group *group);
	void (*enable)(void *state, bool on);
	void (*look)(void *state); /* NULL if it asks for none */
	void (*update)(void *state);
	struct tool_outcome (*read)(void *state, size_t site, struct time_parts *parts);
	/* NULL for CPUs. */
	struct tool_outcome (*read_newcomer)(void *state, const struct thread *thread,
					     struct time_parts *parts);
};

extern const struct time_source time_of_tasks, time_of_cpus;
/* The most clocks that time_of_tasks keeps for so many threads. */
size_t time_of_tasks_clocks(size_t threads);
