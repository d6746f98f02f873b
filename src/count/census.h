/* A reading for each thread of a target whose events are inherited, as --per-thread needs. */
#pragma once

#include "count/source.h"

static inline bool needs_census(const struct count_request *request)
{
	const struct target *target = request->target;

	return request->per_thread && target->inherit && !target->every_task &&
	       !target_has_cpus(target);
}

/* Whether the kernel gives the counts of threads that end, and at a price that can be paid. */
bool exits_can_be_heard(struct arena *arena, const struct count_request *request);

/* Without those counts, a total could not be shared out, and would only take up counters. */
static inline bool events_are_inherited(const struct count_request *request)
{
	return request->target->inherit && (!needs_census(request) || request->hears_exits);
}

/* After the sources are open. NULL, which the other functions accept, if none is needed. */
struct census *census_open(struct counters *counters);
/* At a poll, and before the sources are switched or read. */
void census_poll(struct census *census);
/* As counters_next_look() and counters_look(). */
uint64_t census_next_look(const struct census *census);
void census_look(struct census *census, uint64_t due);
/* Just after the sources start, or before they stop; counters->on has not changed. */
void census_switch(struct census *census, bool on);
/* As a source's insist(). */
void census_insist(struct census *census, bool on);
/* After the sources are read: leave in `cells` only what the target's threads did themselves. */
void census_read(struct census *census, uint64_t *cells);
born_list census_born(const struct census *census);
