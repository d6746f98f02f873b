/* What the vendors' tables call each thing that is checked. */
#pragma once

#include "selftest/probe.h"

enum indicator {
	/* Events. */
	INSTRUCTIONS,
	BRANCHES,
	CYCLES,
	REFERENCE_CYCLES,

	FIRST_METRIC,
	IPC = FIRST_METRIC,
	RETIRING,
	BAD_SPECULATION,
	FRONTEND_BOUND,
	BACKEND_BOUND,
	SMT_CONTENTION,
	LIGHT_OPERATIONS,
	BRANCH_MISPREDICTS,
	FETCH_LATENCY,
	MEMORY_BOUND,
	CORE_BOUND,
	BRANCH_MISS_RATIO,
	L1_MISSES, /* these five are per thousand instructions */
	L2_MISSES,
	LLC_MISSES,
	DTLB_MISSES,
	ITLB_MISSES,
	MEMORY_BANDWIDTH,
	INDICATOR_COUNT
};

/* Those of its names that the tables define for a core type, which may be NULL. */
strings names_of(struct arena *arena, const struct tables *tables, enum indicator indicator,
		 const struct pmu *core);
/* Why a check is skipped if there are none. */
const char *names_missing(struct arena *arena, enum indicator indicator);
/* Whether an event, or the one that a metric divides by, may leave out branches not taken. */
bool name_may_omit_untaken(const struct tables *tables, const char *name);
