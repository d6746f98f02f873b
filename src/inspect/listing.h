/* What `list` shows. */
#pragma once

#include "inspect/inspector.h"

enum section {
	SECTION_HARDWARE = 1 << 0,
	SECTION_CACHE = 1 << 1,
	SECTION_SOFTWARE = 1 << 2,
	SECTION_TOOL = 1 << 3,
	SECTION_PMU = 1 << 4,
	SECTION_TRACEPOINT = 1 << 5,
	SECTION_METRIC = 1 << 6,
	SECTION_GROUP = 1 << 7,
	SECTION_ALL = (1 << 8) - 1,
};

struct listing_request {
	unsigned sections; /* shown whole */
	strings patterns;  /* globs or words, looked for in every section */
	const char *unit;  /* only this PMU; may be NULL */
	bool deprecated, names_only;
};

struct item {
	enum section section;
	const char *name, *topic;
	const struct entry *entry; /* with at least a name; never NULL */
	pmu_list pmus;		   /* of an event */
	const char *unavailable;   /* why this machine cannot measure it, or NULL */
};

typedef VEC(struct item) item_list;

/* By section, then topic, then name. */
item_list listing_make(struct inspector *inspector, const struct listing_request *request);
