/* What `perf list` shows, in its order. */
#pragma once

#include "inspect/listing.h"

/* An event on one PMU, a way to write one, or a metric in one of its groups. */
struct perf_item {
	const char *name;
	const char *heading;	       /* an event's topic, or a metric's group; may be NULL */
	const struct entry *entry;     /* NULL for a way to write an event */
	const char *brief, *at_length; /* each may be NULL */

	/* Of an event; each may be NULL. */
	const char *type, *pmu, *alias, *encoding;
	bool is_core;

	/* Of a metric, which has no `type`. */
	const char *group_description; /* may be NULL */
	bool shows_group, shows_name;
};

typedef VEC(struct perf_item) perf_items;

struct perf_listing_request {
	char **words;	  /* selectors and patterns, each of which is listed in turn */
	const char *unit; /* may be NULL */
	bool deprecated, only_measurable;
	bool each_instance;	/* of an uncore PMU, rather than their family */
	bool reads_tracepoints; /* for their formats and encodings */
};

perf_items perf_listing_make(struct inspector *inspector,
			     const struct perf_listing_request *request);
/* perf_descriptors.c: raw codes, the terms of each PMU, and breakpoints. */
void perf_listing_add_descriptors(struct inspector *inspector, bool each_instance,
				  perf_items *items);
/* Such as "uncore_imc" for uncore_imc_2. */
const char *perf_family_name(struct arena *arena, const struct pmu *pmu);
