/* 95% intervals: from the errors of the counts, through the formulas, to metrics and thresholds. */
#pragma once

#include "result/results.h"

/* Student's t for 95%, with as many degrees of freedom as there are replicates. */
#define DEVIATIONS 2.04

/*
 * For one bucket whose outputs have been evaluated, with `nodes` as that left them. Sets the bounds
 * of counts and values, and takes back each threshold that they do not decide. Resets `scratch`.
 */
void bounds_find(struct arena *scratch, const struct graph *graph, struct count *counts,
		 const struct value *nodes, struct metric_value *values);
