/* The groups of one family: the events that share a PMU's counters, and have the same sites. */
#pragma once

#include "plan/members.h"

struct family_plan {
	struct arena *arena;
	const struct plan_request *request;
	const struct event *first; /* stands for the family's PMU and sites */
	enum source source;
	members events;

	VEC(struct group) groups; /* with no sites yet */
	unsigned passes;	  /* under --passes, how many it needs if that is more than one */
	members left_out;
};

/* Make the groups from the events. */
void family_plan_groups(struct family_plan *family);
/* Whether a task is on the family's CPUs only part of the time. */
bool family_is_part_time(const struct family_plan *family);
