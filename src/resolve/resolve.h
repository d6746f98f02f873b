/* Names to encodings, and metrics to a graph over events. */
#pragma once

#include "catalog/catalog.h"
#include "machine/target.h"
#include "resolve/graph.h"

#define MAX_REFERENCE_DEPTH 500
/* The group of the whole tree of elapsed time, which stands above the pipeline's. */
#define TIME_GROUP "TopdownL0"

/* One -e option, with the --filter and -G options that follow it. */
struct event_option {
	const char *list, *filter, *cgroups;
};

/* Intel's cores give top-down twice: as fractions of the slots counter, and as ordinary events. */
enum topdown_way {
	TOPDOWN_AUTO, /* the fractions only where they can be relied on */
	TOPDOWN_SLOTS,
	TOPDOWN_GENERAL,
};

/* The options that decide which rows perf prints. */
struct perf_layout {
	bool is_wanted;
	bool no_group, of_topdown_option;
};

struct selection {
	VEC(struct event_option) events;
	strings metrics; /* metrics and groups, each perhaps with ":modifiers"; NAME = FORMULA */
	strings recorded_metrics; /* a recording's, whose definitions `metrics` may use */
	strings default_groups;	  /* of which what can be measured is, and the rest is dropped */
	const char *core_type;	  /* "core", "atom" or a PMU's name; may be NULL */
	const char *modifiers;	  /* for events that name no levels; may be NULL */
	enum latency_mode latency_mode;
	enum topdown_way topdown;
	struct perf_layout perf_layout;
	bool sample_latency, share_counters;
	bool no_threshold, no_merge, hybrid_merge, split_instances;
	bool sampled;	      /* for a profile */
	bool keep_references; /* to explain formulas */
};

/* What the kernel, or a recording, has refused so far. */
struct refusals {
	struct map refused;	     /* an event's key or identity to the reason */
	struct map imprecise;	     /* the keys of events that could not be sampled precisely */
	const struct reason *denied; /* why no event of the kernel's can be opened at all */
	bool user_only, exclude_guest, no_sharing;
	const struct map *given; /* if set, names in lower case to values, and nothing is counted */
	const struct map *recorded; /* if set, the only keys that can be had */
	/* Set for metrics that are chosen after the run: what was counted, by event_likeness(). */
	const struct map *alike;
};

/* Two measurements can share one selection, so that one may pause while the other does not. */
enum selection_share {
	SHARE_ALL,
	SHARE_TOOLS, /* tool events, and the metrics that need nothing else */
	SHARE_REST,
};

struct resolve_request {
	struct catalog *catalog;
	const struct target *target;
	const struct selection *selection;
	const struct refusals *refusals;
	enum selection_share share;
};

struct graph *resolve(struct arena *arena, const struct resolve_request *request,
		      struct error *error);

/* For those who look at definitions one at a time: each call adds to the one graph. */
struct resolver *resolver_new(struct arena *arena, const struct resolve_request *request,
			      struct error *error);
struct graph *resolver_graph(struct resolver *resolver);
/* Add an entry as an output, unless it is for a core type that is left out. */
bool resolve_metric(struct resolver *resolver, const struct entry *entry, struct error *error);
/* Why an entry has no value here, or NULL. It is not added as an output. */
const struct reason *resolve_why_unmeasurable(struct resolver *resolver, const struct entry *entry);
/* The tally of one event, which is not added to what is shown. */
struct tally *resolve_event(struct resolver *resolver, const char *text, struct error *error);
/* Why there is no PMU for a Unit, which may be NULL for the cores. */
const struct reason *resolve_why_no_pmu(struct resolver *resolver, const char *unit);
/* Whether an event's entry encodes on a PMU that it is for. */
bool resolve_check_event(struct resolver *resolver, const struct entry *entry, struct error *error);
/* The names in any branch of an entry's formula that mean nothing here, but for those it tests for.
 */
strings resolve_unknown_names(struct resolver *resolver, const struct entry *entry,
			      const struct expr *formula);
/* The tree of a formula, which is parsed once for each catalog. */
const struct expr *resolve_parse(struct resolver *resolver, const char *formula,
				 struct error *error);
/* A formula with the events that are written as for -e escaped, as the grammar has them. */
const char *resolve_table_spelling(struct resolver *resolver, const char *formula);
/* The other way, for people: it has the same value, in -M and in a table. */
const char *resolve_usual_spelling(struct resolver *resolver, const char *formula);
/* The metric that an entry's groups name as its parent in the top-down tree, or NULL. */
const char *resolve_parent(struct catalog *catalog, const struct entry *entry);
/* The names from the top of the tree down to the entry. */
strings resolve_path(struct catalog *catalog, const struct entry *entry);
void resolve_mark_lacking_siblings(struct catalog *catalog, struct graph *graph);
/* Whether an entry is in the tree of elapsed time, or stands beside it. */
bool resolve_is_of_time(const struct entry *entry);
/* Each node of the top, followed by its children; then the rest. */
entries resolve_in_tree_order(struct arena *arena, struct catalog *catalog, entries all);
/* In its own tree, from 1; 0 if it is in none. */
int resolve_level(struct catalog *catalog, const struct entry *entry);
/* Whether perf's default set has this member of ours, or this node of the second level. */
bool is_in_perf_default(struct resolver *resolver, const struct entry *entry);
/* The canonical name of a legacy cache event, such as LLC-load-misses for l2-read-miss; or NULL. */
const char *cache_event_name(struct arena *arena, const char *name);
/* The metrics that say more about a node than the tree does: its NextSteps, with groups unfolded.
 */
strings resolve_next_steps(struct catalog *catalog, const struct entry *entry);
