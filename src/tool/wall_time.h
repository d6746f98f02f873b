/* The two ways in which wall_time.c has elapsed time divided. */
#pragma once

#include "tool/time_split.h"

struct time_source {
	void *(*open)(struct tool_group *group);
	void (*enable)(void *state, bool on);
	void (*look)(void *state); /* NULL if it asks for none */
	void (*update)(void *state);
	/* Fill a value for each enum time_part. */
	struct tool_outcome (*read)(void *state, size_t site, uint64_t *parts);
};

extern const struct time_source time_of_tasks, time_of_cpus;
/* The most clocks that time_of_tasks keeps for so many threads. */
size_t time_of_tasks_clocks(size_t threads);
