/* A reading for each thread of a target whose events are inherited, as --per-thread needs. */
#pragma once

#include "count/source.h"

static inline bool needs_census(const struct count_request *request)
{
	const struct target *target = request->target;

	return request->per_thread && target->inherit && !target->every_task &&
	       !target_has_cpus(target);
}

/* Whether to have the counts of threads that end, which takes each event once for each CPU. */
bool exits_are_affordable(const struct count_request *request);

/* After the sources are open. NULL, which the other functions accept, if none is needed. */
struct census *census_open(struct counters *counters);
/* At a poll, and before the sources are switched or read. */
void census_poll(struct census *census);
/* Just after the sources start, or before they stop; counters->on has not changed. */
void census_switch(struct census *census, bool on);
/* After the sources are read: leave in `cells` only what the target's threads did themselves. */
void census_read(struct census *census, uint64_t *cells);
born_list census_born(const struct census *census);
