/* Packs the events of one PMU into as few groups as its counters allow. */
#pragma once

#include "plan/fit.h"

typedef VEC(members) bins;

struct packer {
	struct arena *arena;
	const struct plan_request *request;
	struct limits limits;
	members resident; /* on the counters all the time, beside whichever bin has its turn */
	members base;	  /* in every bin */
	const struct event *clock; /* one of the base, or NULL */
	bins bins;		   /* each without the base */
	members left_out;
};

/* Put `events` into bins. */
void pack(struct packer *packer, members events);
/* Whether the events run as one group beside the resident ones. */
bool pack_runs(const struct packer *packer, members events);
/* The events with slots at their head, which is added if a topdown event lacks it. */
members pack_with_leader(const struct packer *packer, members events);
/* An event of this quantity with the levels of `like`: one of `events`, or a new one. */
const struct event *pack_helper(const struct packer *packer, members events,
				const struct event *like, enum quantity quantity);
members members_join(struct arena *arena, members a, members b);
bool members_have(members list, const struct event *event);

/* gather.c: move events between bins so that a metric's inputs share one, where that is free. */
void gather_inputs(struct packer *packer);
/* By the tables alone: whether a bin can hold `events` with the base and the resident ones. */
bool pack_allows(const struct packer *packer, members events, members more);
