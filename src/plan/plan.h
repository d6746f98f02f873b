/* Events to groups and passes. Planning is pure: it asks what fits through a judge. */
#pragma once

#include "machine/target.h"
#include "resolve/graph.h"

#define MAX_GROUP_SIZE 64

enum source {
	SOURCE_PERF,
	SOURCE_TOOL,
	SOURCE_LATENCY,
	SOURCE_BPF_PROGRAM,
	SOURCE_BPF_SHARED,
	SOURCE_COUNT
};

/* Where a group is counted. Each is -1 for any; the last two index the target's lists. */
struct site {
	int cpu, thread, cgroup;
};

typedef VEC(struct site) site_list;
typedef VEC(const struct event *) members;

struct group {
	members members; /* the leader first */
	enum source source;
	site_list sites;
	unsigned pass;
	/* Groups of a family have the same PMU and sites, and stand together in the plan. */
	size_t family;
	unsigned rivals; /* groups that take turns on the counters, this one included */
	size_t clock;	 /* the member that the others are scaled by, or NO_INDEX */
	bool pinned, written;
	bool has_variances; /* the second half of its members holds those of the first */
	bool part_time; /* a task is on its CPUs only part of the time, which is no multiplexing */
	bool is_inherited;	 /* its counts take in those of the tasks that its own starts */
	size_t tool_descriptors; /* those that its provider keeps open */
	size_t offset;		 /* of its readings among the cells */
};

/* Its members, without any that hold variances. */
static inline members group_counted(const struct group *group)
{
	return (members){ .at = group->members.at,
			  .count = group->members.count / (group->has_variances ? 2 : 1) };
}

struct plan {
	VEC(struct group) groups;
	unsigned passes;
	size_t cells;	  /* that its readings take; see reading.h */
	members left_out; /* needed by thresholds only, and there was no room */
};

struct judge {
	/* Whether the events, led by the first, open as one group and run. NULL trusts the tables.
	 */
	bool (*runs)(void *context, const struct event *const *events, size_t count);
	void *context;
	bool tries_later; /* a core's groups are tried once open, and planned again if one fails */
};

struct plan_options {
	bool passes;	     /* run again rather than multiplex */
	bool no_group;	     /* every event alone */
	bool time_scaling;   /* no clock in the groups */
	bool each_once;	     /* no clock and no copies, so that unscaled counts are of like times */
	bool by_thread;	     /* each thread will have its own readings */
	bool all_thresholds; /* count what thresholds need even if that multiplexes */
};

struct plan_request {
	const struct graph *graph;
	struct machine *machine;
	const struct target *target;
	struct plan_options options;
	struct judge judge;
};

struct plan *plan_make(struct arena *arena, const struct plan_request *request);
/* The groups of `plan` at the sites of more threads or cgroups, but for what is counted once. */
struct plan *plan_for_more(struct arena *arena, const struct plan *plan, const struct target *more);
/* Whether it is counted by hardware, and so may have to take turns. */
bool group_needs_counters(const struct group *group);
/*
 * Whether a group's time enabled must be kept by a software event beside it. Its own stops while it
 * is pinned and evicted, and on some kernels while its task is on another core type. On some, a
 * child that ends takes with it the time since the group's last turn there. For those two, the
 * first group's timer serves its family.
 */
bool group_needs_timer(const struct plan *plan, const struct group *group);
/* The most descriptors that any pass needs. */
size_t plan_descriptors(const struct plan *plan);
/* How many general counters of the event's PMU run at once, found by trial. */
unsigned plan_probe_counters(const struct judge *judge, const struct event *event, unsigned guess);
