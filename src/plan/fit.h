/* A first guess, from the tables, at what a PMU's counters can hold at once. */
#pragma once

#include "plan/members.h"

struct limits {
	unsigned general;     /* general counters that we can have */
	uint64_t any_counter; /* a table's mask that means no limit */
	uint32_t fixed_taken; /* fixed counters that others hold, or that are not there */
};

/* For the PMU of `events`, of which there is at least one. */
struct limits limits_guess(members events);
/* The general counters that can hold an event. */
uint64_t limits_mask(const struct limits *limits, const struct event *event);
bool limits_allow(const struct limits *limits, members events);
/* Whether some events of the plan take turns that would all fit without the NMI watchdog. */
bool watchdog_forces_turns(struct arena *arena, const struct plan *plan);
