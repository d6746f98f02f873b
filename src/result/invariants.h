/*
 * What must hold between the numbers of one bucket. A number that breaks a rule keeps its value
 * and gets a doubt, which every consumer shows. docs/doubts.md lists the rules.
 */
#pragma once

#include "result/results.h"

/* The time that a set of counts stands for, in nanoseconds. */
struct span {
	uint64_t length; /* 0 if no clock timed it, as for a region */
	uint64_t lag;	 /* by how much the counts' ends may be off, as reading takes time */
};

struct invariants;

/* The request is borrowed. With only its graph set, only values can be checked. */
struct invariants *invariants_new(struct arena *arena, const struct result_request *request);
/* One bucket's counts, before they are evaluated, so that metrics inherit their doubts. */
void invariants_check_counts(const struct invariants *invariants, struct span span,
			     struct count *counts);
/* One bucket's values. `counts` may be NULL if nothing was counted. */
void invariants_check_values(const struct invariants *invariants, const struct count *counts,
			     struct metric_value *values);
bool is_out_of_range(const struct graph *graph, const struct metric_value *percent);
