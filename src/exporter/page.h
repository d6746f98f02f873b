/* A window's results in Prometheus's text format. */
#pragma once

#include "base/error.h"
#include "base/out.h"
#include "result/results.h"

/* The counters' running totals. A series that a window does not have is forgotten. */
struct totals {
	struct arena *arena[2]; /* that of `by_series`, and the one for the next window */
	struct map by_series;
};

struct window {
	/* Each stands for the whole window, and is NULL if nothing was counted. */
	const struct results *of_tools, *of_rest;
	const char *cpuid;
	double seconds;
	uint64_t number;
	bool is_by_cgroup;
	size_t cgroups, cgroups_left_out;
};

/* Whether each event of the graph would have a series of its own. */
bool page_check_names(const struct graph *graph, struct error *error);
struct totals totals_new(struct arena *arena);
void page_write(struct arena *scratch, struct out *out, const struct window *window,
		struct totals *totals);
