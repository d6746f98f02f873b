/* Shared by the files that put a graph in perf's rows. */
#pragma once

#include "resolve/name_set.h"
#include "resolve/resolver.h"

/* A metric as perf sees it: one for all the core types that its entry is for. */
struct perf_metric {
	indexes outputs;
	struct context context;
	struct name_set events; /* spelled as in perf's tables */
	struct map tallies;	/* by those names */
	size_t counted;		/* its events that are no tool events */
	strings references;	/* the metrics that its formula takes in, and its own name */
};

/* perf_inputs.c: fill in all that comes after `context`. */
void perf_metric_find_events(struct resolver *r, struct perf_metric *metric);
/* What is left of an output's threshold with no other metrics than those references. */
const struct expr *perf_metric_threshold(struct resolver *r, const struct perf_metric *metric,
					 const struct output *output);

/* A row, while it is being placed. */
struct draft_row {
	struct perf_row row;
	const char *event;  /* its name in `events` above; NULL for one of -e */
	const char *leader; /* the name of the first row of its group, or else its own */
};

typedef VEC(struct draft_row) draft_rows;

/* perf_order.c: each puts rows in the order that perf prints them in. */
/* Those of one group, or of one event. */
void order_by_core_type(struct resolver *r, draft_rows *rows);
/* Top-down events get slots to lead them: the whole group, or else those events alone. */
void order_behind_slots(struct resolver *r, draft_rows *rows, bool is_group);
void order_default_set(struct resolver *r, draft_rows *rows);

static inline bool tally_is_of(const struct tally *tally, enum pmu_kind kind)
{
	return tally && tally->events.count && tally->events.at[0]->pmu->kind == kind;
}
