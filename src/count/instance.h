/* One group of perf events at one site: a descriptor for each member, and one read for them all. */
#pragma once

#include "count/source.h"
#include "plan/reading.h"

typedef VEC(struct instance) instance_list;

struct instance {
	const struct group *group;
	size_t site;   /* among the group's */
	int cgroup_fd; /* of the site's cgroup, if it has one */
	int cpu;       /* the site's, unless this is a copy */
	/* A thread's group can be opened once for each CPU. It then has these, and no descriptors.
	 */
	instance_list copies;
	int *fds;
	size_t opened;
	int timer;		  /* a software event that keeps the time enabled for it, or -1 */
	struct user_pages *pages; /* NULL unless it can be read in user space */

	/* An inherited group's time can fall short, so it has its family's. May be NULL. */
	const struct instance *timed_sibling;
	/* While it is paused, its time enabled stands still, and another's is taken in its place.
	 */
	const struct instance *timekeeper; /* may be NULL */
	uint64_t paused;		   /* the time lost to pauses before that */

	enum reading_state state;
	bool missed_turns;	/* between its last two readings */
	struct reading *last;	/* the kernel's latest reading */
	struct reading *zero;	/* the one that counting starts from */
	struct reading *buffer; /* shared by all, and large enough for any */
	uint64_t reported_time; /* enabled, when it was last reported */
};

/* Those of the perf source, whose state may be NULL. */
instance_list perf_instances(void *state);

/* It is closed. `buffer` must be large enough for the group. */
struct instance instance_new(struct arena *arena, const struct group *group, size_t site,
			     struct reading *buffer);

static inline struct site instance_site(const struct instance *instance)
{
	return instance->group->sites.at[instance->site];
}

static inline bool instance_is_open(const struct instance *instance)
{
	return instance->opened || instance->copies.count;
}

/* Whether it needs no counter, and so never has to take turns. */
bool group_is_free(const struct group *group);

/* On failure it is left closed. */
bool instance_open(struct instance *instance, const struct counters *counters,
		   struct open_failure *failure);
void instance_close(struct instance *instance);
void instance_switch(const struct instance *instance, bool on);
/* Keep a group that is on off the counters, or let it back. Its timer runs on. */
void instance_pause(const struct instance *instance, bool is_paused);
/* Bring `last` and `state` up to date, with a system call. `on` says whether it should be. */
void instance_read(struct instance *instance, bool on);
/* Have a pinned group back on the counters, wherever it has been evicted. */
void instance_revive(struct instance *instance);
/* Since counting started, with its pauses. Its timekeeper must have been read with it. */
uint64_t instance_time_enabled(const struct instance *instance);
/* Take over the time that its timekeeper has kept, and let that go. */
void instance_settle_time(struct instance *instance);
