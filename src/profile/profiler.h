/* A measurement that is sampled, from its request to its finished profile. */
#pragma once

#include "measure/run.h"
#include "profile/collector.h"
#include "profile/table.h"

struct profiler {
	struct arena *arena;
	struct measurement *m;
	struct collector *collector;
	const struct run_hooks *hooks; /* the caller's */

	/* Once it has run. */
	bool has_profile; /* false if a signal came before the start */
	struct snapshot snapshot;
	struct profiled_run run;
};

/*
 * With nothing selected, the request gets what a profile measures by default, and
 * `more_metrics`, which must otherwise be empty.
 */
struct profiler *profiler_new(struct arena *arena, const struct measure_request *request,
			      strings more_metrics, struct error *error);
/* Of the optional hooks, only `before_exec` and `start` are called. */
bool profiler_run(struct profiler *profiler, const struct run_hooks *hooks, struct error *error);
