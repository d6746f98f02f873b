/* The same metrics and counts over the runs of two commands. */
#pragma once

#include "result/results.h"
#include "result/statistics.h"

struct compared {
	const char *name, *unit;
	struct series side[2];
	const struct reason *reason; /* why the last run that gave no value did not */
};

struct comparison {
	struct arena *arena;
	VEC(struct compared *) rows;
	struct map by_name;
	unsigned runs[2];
	struct notes notes; /* of both sides */
};

/* The change of B from A, as shares of A. */
struct change {
	const struct reason *reason; /* why there is none, or NULL */
	double share, low, high;
	bool has_interval, significant;
};

/* Add one run, summed over the whole machine, to side 0 or 1. */
void comparison_add(struct comparison *comparison, int side, const struct results *run,
		    double elapsed);
struct change comparison_change(const struct compared *row);
