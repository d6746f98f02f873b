/* A measurement that goes on for months, while CPUs and cgroups come and go. */
#pragma once

#include "measure/measure.h"

struct watched_cgroup {
	const char *key; /* its name and inode, since one that is made again keeps its name */
	struct cgroup cgroup;
	struct arena *arena;
	struct part *part;
};

struct watch {
	struct arena *arena; /* of the present measurement */
	struct measure_request request;
	unsigned spare_descriptors; /* that no cgroup may take from the caller */
	strings warnings;
	struct measurement *m; /* NULL until there has been something to count */
	const char *cpus;      /* that it was made for */
	VEC(struct watched_cgroup) cgroups;
	size_t left_out; /* cgroups whose counters would not open at the last try */
};

struct watch watch_new(struct arena *arena, const struct measure_request *request);
/*
 * Open counters for the cgroups that are new, and close those of the gone. The others are not
 * disturbed, even by a failure. All is made anew, and off, only if the CPUs have changed.
 */
bool watch_follow(struct watch *watch, struct arena *scratch, struct error *error);
/* Only close those of the gone. */
void watch_drop_gone(struct watch *watch, struct arena *scratch);
void watch_enable(struct watch *watch, bool on);
/* Follow, and start counting. */
bool watch_resume(struct watch *watch, struct arena *scratch, struct error *error);
/* What was counted since the last call, or NULL. With `pause`, others get the counters. */
const struct results *watch_take(struct watch *watch, bool pause);
