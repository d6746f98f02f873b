/*
 * From samples to a profile. Each sample is added to sums as it comes and then forgotten, so memory
 * follows the code that ran, and not how long it ran. Names are looked up only at the end.
 */
#pragma once

#include "profile/table.h"

/* Past this many, a new stack is kept without its callers. */
#define MAX_STACKS (1 << 18)

struct collector *collector_new(struct arena *arena);
struct sample_sink collector_sink(struct collector *collector);
/* Call when the events are open, to learn of the tasks that were there before. */
void collector_start(struct collector *collector, struct machine *machine,
		     const struct target *target, bool reads_ahead);
/* Names the functions. The profile is borrowed from the collector, and has no lines yet. */
struct profile *collector_finish(struct collector *collector, const struct sampler *sampler,
				 struct notes *notes);
/* Lines cost far more than names, so they are looked up only when they are wanted. */
void collector_add_all_lines(struct collector *collector);
/* Those of one function's samples, with their text. */
void collector_add_source(struct collector *collector, size_t function);
/* Those of all places, and the text of what a page shows of the functions of `table`. */
void collector_add_listings(struct collector *collector, const struct profile_table *table);
