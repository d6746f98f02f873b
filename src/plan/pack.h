/*
 * Packs the events of one PMU into as few groups as its counters allow, since each further group
 * takes time from all the others.
 *
 * It is bin packing, by first fit with the choosiest events first. The tables say what should fit
 * (fit.h), and the judge has the last word. Besides its own events, each bin holds the *base*: a
 * clock to scale by, and events that have a fixed counter to themselves (base.c).
 *
 * Say there are four general counters, and fixed ones for cycles and instructions. The request is
 * a / instructions, b / f and c + d + e, where e works on counter 0 only:
 *
 *     1. All at once do not run, so they must take turns.
 *     2. The base is cycles, as the clock, and instructions. Neither takes a general counter.
 *     3. First fit, with e first, gives {e, a, b, f} and {c, d}.
 *     4. gather.c moves e to its fellow inputs, which is free: {a, b, f} and {c, d, e}.
 *     5. Events that only a threshold needs get the places that are left.
 *     6. If there is still room, twice.c counts the most needed events in a second bin too.
 *     7. Each bin is tried with the base. What does not run is placed again, by trial.
 */
#pragma once

#include "plan/fit.h"

/* Events are not copied for the sake of accuracy beyond this, as opening them is most of the cost.
 */
#define MOST_DESCRIPTORS_OF_A_CPU 48

struct packer {
	struct arena *arena;
	const struct plan_request *request;
	struct limits limits;
	members resident; /* pinned, and so on the counters beside whichever bin has its turn */
	members base;	  /* in every bin */
	const struct event *clock; /* one of the base, or NULL */
	member_lists bins;	   /* each without the base */
	members left_out;
};

/* Put `events` into bins. */
void pack(struct packer *packer, members events);
/* Whether the events run as one group beside the resident ones. */
bool pack_runs(const struct packer *packer, members events);
/* By the tables alone: whether a bin can hold these with the base and the resident events. */
bool pack_allows(const struct packer *packer, members events, members more);
/* By the tables alone: how many bins the events that must be counted would take. */
size_t pack_bins_needed(struct packer packer, members events);
/* How many general counters could hold an event. */
int pack_freedom(const struct packer *packer, const struct event *event);
/* What is placed as one: an event, or slots with its topdown events, but for what has a place. */
members pack_unit_of(const struct packer *packer, members events, const struct event *event);

/* base.c: find how many general counters really run, and then choose the base. */
void probe_limits(struct packer *packer, members events);
void choose_base(struct packer *packer, members events);

/* inputs.c: by event, its bin; NO_INDEX for one that is in none. */
size_t *bins_by_event(const struct packer *packer);
/* For each result, which is a metric or an event that was asked for, its inputs in the bins. */
member_lists placed_inputs(const struct packer *packer);
/* The same for all of top-down's first level as one. */
members placed_inputs_of_first_level(const struct packer *packer);
/* Whether an event keeps nearly in step with what it is scaled by, whatever the kind of work. */
bool follows_clock(const struct packer *packer, const struct event *event);

/* gather.c: move events between bins so that a metric's inputs share one, where that is free. */
void gather_inputs(struct packer *packer);

/* twice.c: other bins, in which what matters most has two turns; none if that gains nothing. */
member_lists bins_with_second_turns(const struct packer *packer);
