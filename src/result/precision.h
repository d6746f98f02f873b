/* How certain the least certain of the shown values is. */
#pragma once

#include "result/results.h"

struct precision {
	/* Half of a 95% interval: as a share of the value, or of 100 for a percentage. */
	double margin;
	const char *name; /* borrowed from the graph; NULL if all are exact */
	size_t values;	  /* that were considered */
};

/*
 * Of the metrics and the events that were asked for. An estimate has its interval, and a mean of
 * exact values that of Student's t. A value that only lacks its turns has an infinite margin.
 * With no value at all, the margin is that of the runs' time, or else infinite.
 */
struct precision precision_of(const struct results *results);
