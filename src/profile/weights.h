/* Shared by weights.c and table.c. */
#pragma once

#include "profile/table.h"

/* Of one event in one cgroup. */
struct event_weight {
	const struct estimate *whole; /* as it was counted; NULL if it was not */
	double counted;		      /* before any scaling */
	struct sample_sum sampled;
	double scale;	/* what makes up for multiplexing, and for lost samples */
	size_t threads; /* that have samples of it */
	bool takes_all; /* every time that it happens is a sample */
};

struct weights {
	struct profiled_run run;
	copy_list *copies;	       /* by event */
	size_t *first_slot;	       /* by group: members are numbered through the plan */
	size_t slots, events;	       /* in one cgroup */
	struct sample_sum *sampled;    /* by cgroup, from -1, then slot */
	struct event_weight *of_event; /* by cgroup, from -1, then event */
};

static inline size_t slot_of_member(const struct weights *weights, size_t group, size_t member)
{
	return weights->first_slot[group] + member;
}

static inline struct event_weight *weight_of(const struct weights *weights, int cgroup,
					     const struct event *event)
{
	return &weights->of_event[(size_t)(cgroup + 1) * weights->events + event->index];
}

void sample_sum_add(struct sample_sum *sum, struct sample_sum more);
/* The samples of all an event's copies. `slots` has a sum for each member of the plan. */
struct sample_sum samples_of_event(const struct weights *weights, const struct event *event,
				   const struct sample_sum *slots);
/* Of the time on a CPU: that in which the kernel had stopped some event. */
double weights_throttled_share(const struct weights *weights);
/* The part of an event's count that should be in the samples, and is not. */
double weights_unseen_share(const struct weights *weights, const struct event *event);
/* Whether an event's count has more than its samples can stand for. */
bool counts_more_than_it_samples(const struct event *event);
/* An event's estimate in a bucket, with its variance. */
struct estimate estimate_from_samples(const struct weights *weights, int cgroup,
				      const struct event *event, const struct sample_sum *slots);
/* What to add to that variance in a bucket of code, which many threads may have run alike. */
double variance_of_repeats(const struct weights *weights, int cgroup, const struct event *event);
