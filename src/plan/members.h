/* Lists of events, and the events that the planner adds to them. */
#pragma once

#include "plan/plan.h"

typedef VEC(members) member_lists;

/* A list that borrows the variable `event`. */
#define ONLY(event) ((members){ .at = &(event), .count = 1 })
#define NO_MEMBERS ((members){ 0 })

members members_join(struct arena *arena, members a, members b);
members members_without(struct arena *arena, members list, const struct event *event);
bool members_have(members list, const struct event *event);
/* The events with slots at their head, which is added if a topdown event lacks it. */
members members_led_by_slots(struct arena *arena, members events);
/* The events, and after them a member for the variance of each. */
members members_with_variances(struct arena *arena, members events);
/* An event of this quantity with the modes of `like`: one of `events`, or a new one. */
const struct event *helper_event(struct arena *arena, members events, const struct event *like,
				 enum quantity quantity);

static inline bool same_modes(const struct event *a, const struct event *b)
{
	return !((a->encoding.flags ^ b->encoding.flags) & EXCLUDES);
}

/* The bit of the fixed counter that can hold an event, or 0. */
static inline uint32_t fixed_counter_bit(const struct event *event)
{
	int fixed = event->constraints.rule.fixed;

	return fixed == NO_FIXED ? 0 : 1U << fixed;
}
