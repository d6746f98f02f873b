/* Shared by the files of this folder. */
#pragma once

#include "base/wording.h"
#include "grammar/events.h"
#include "resolve/resolve.h"

struct resolver {
	struct arena *arena;
	struct catalog *catalog;
	struct machine *machine;
	const struct target *target;
	const struct selection *selection;
	const struct refusals *refusals;
	struct graph *graph;
	pmu_list cores; /* those that --cputype and -C leave */
	struct map events, tallies, leaves, metrics, outputs, shown, claimed;
	struct map first_alike;		 /* the first event of each event_likeness() */
	VEC(const struct entry *) chain; /* the metrics being resolved, outermost first */
	entries definitions;
	unsigned chain_nesting, scopes, items;
	bool in_threshold;
	VEC(unsigned) visits; /* by metric */
	unsigned visit;
};

/* Where a name stands, which decides what it means. */
struct context {
	struct pmu *core;      /* the one core PMU to look on; NULL for all */
	const char *modifiers; /* of the group or the metric; may be NULL */
	const char *filter;
	const char *asked_as; /* the metric or group that was named; may be NULL */
	unsigned scope;
	int cgroup, parameter;
	bool written;
	bool is_member; /* the user wrote it there, and it is no input of a member's ratio */
};

/* An event's modifiers, decoded. */
struct modifiers {
	unsigned flags;
	bool weak, names_levels, names_guest;
};

/* What a name means on one PMU. */
struct definition {
	const char *terms, *unit;
	double scale;
	bool per_pkg, is_level;
	const struct entry *entry;
};

/* lookup.c: the PMUs that a name or a pmu/ prefix stands for, and what a name means on each. */
bool lookup_on(struct resolver *r, struct pmu *pmu, const char *name, struct definition *found);
pmu_list lookup_bare(struct resolver *r, const struct context *context, const char *name);
pmu_list lookup_prefix(struct resolver *r, const char *prefix);
/* Why a name that the tables know is on no PMU; NULL if they do not know it. */
const struct reason *lookup_why_absent(struct resolver *r, const char *name);
const char *lookup_suggestions(struct resolver *r, const char *name);
/* A line to follow the message on an unknown name, if fuller tables may have it; else "". */
const char *lookup_catalog_hint(struct resolver *r, const char *name);
bool is_core_unit(const char *unit);
/* Whether one of them is a generic hardware or cache event of the kernel's. */
bool entries_have_legacy(entries all);

/* outputs.c */
void need_tally(const struct tally *tally, enum need need);
/* Have all that a folded formula reads counted. Returns its inputs. */
tally_list mark_needed(struct resolver *r, const struct expr *expr, enum need need);
/* False if the metric is for a core type that is not measured while another is. */
bool choose_core(struct resolver *r, const struct entry *entry, struct context *context);

/* Of a metric or group that was asked for by that name. Either may be NULL. */
struct context context_of_name(const char *name, const char *modifiers);
/* Add the outputs of an entry of the tables, or of definitions.c's, unless they are there. */
bool add_metric_entry(struct resolver *r, const struct entry *entry, struct context context,
		      bool by_default, struct error *error);
bool add_defined_metric(struct resolver *r, const struct entry *entry, struct error *error);

/* metric_names.c */
entries metrics_of_group(struct resolver *r, const char *group);
entries metrics_of_overview(struct resolver *r);
/* `text` is an item of -M: a metric or a group, perhaps with modifiers. */
bool add_named_metrics(struct resolver *r, const char *text, struct error *error);

/* default_sets.c */
bool add_default_sets(struct resolver *r, struct error *error);

/* alike.c: have `event`, which has its key, counted by another code for the same thing. */
void take_code_of_like(struct resolver *r, struct event *event);
/* Let later events take the code of this one, which is in the graph. */
void offer_code(struct resolver *r, const struct event *event);

/* share.c */
bool keep_share(struct resolver *r, enum selection_share share, struct error *error);

/* definitions.c: the metrics of -M 'NAME = FORMULA'. */
bool definitions_read(struct resolver *r, struct error *error);
bool is_definition(const struct entry *entry);
/* These two give NULL if there is none. `text` is an item of -M: a name, or a definition. */
const struct entry *definition_named(const struct resolver *r, const char *name);
const struct entry *definition_of(const struct resolver *r, const char *text);

/* event_options.c */
bool add_event_options(struct resolver *r, struct error *error);

/* sampled.c: what differs for a profile. */
/* NULL if the event can say where it happens. */
const struct reason *why_not_sampled(const struct event *event);
/* `modifiers` and `entry` may be NULL. */
unsigned sampled_precision(const struct resolver *r, const struct event *event,
			   const struct entry *entry, const char *modifiers);
/* Call after the -e options. */
bool add_time(struct resolver *r, struct error *error);

/* perf_rows.c */
/* False too for a threshold that perf lacks, if the rows are perf's. */
bool has_threshold(const struct resolver *r, const struct entry *entry);
/* Call once the outputs are settled. */
void add_perf_rows(struct resolver *r);

/* pipeline.c */
/* Set `of_pipeline` in the events of a finished graph. */
void mark_pipeline_events(struct arena *arena, const struct graph *graph);

/* encode.c */
bool modifiers_parse(const char *text, struct modifiers *modifiers);
/* Fill an event's encoding, and its name if a term gives one, from the terms of `spec`. */
bool encode_terms(struct resolver *r, const struct event_spec *spec, struct event *event,
		  struct definition *definition, struct error *error);
bool encode_breakpoint(const struct event_spec *spec, struct event *event, struct error *error);
void encode_constraints(struct resolver *r, const struct entry *entry, struct event *event);

/* refusal.c: each gives NULL if all is well. */
const struct reason *event_refusal(const struct resolver *r, const struct event *event);
const struct reason *event_doubt(const struct resolver *r, const struct event *event);
/* An error, as the reason why one definition has no value. */
const struct reason *reason_from_error(struct arena *arena, const struct error *error);

/* tally.c */
bool tallies_of_spec(struct resolver *r, const struct context *context, struct event_spec spec,
		     tally_list *tallies, struct error *error);
struct tally *tally_of_text(struct resolver *r, const struct context *context, const char *text,
			    struct error *error);
/* A tally as it is shown: one for each core type, and under -A for each uncore instance. */
tally_list tally_parts(struct resolver *r, struct tally *tally);

/* common.c */
/* An entry that catalog/common.h made. */
struct metric *common_resolve(struct resolver *r, const struct context *context,
			      const struct entry *entry, struct error *error);
/* Say so if this CPU counts a common name otherwise than the rest. */
void common_add_note(struct resolver *r, struct metric *metric);
/* The common name that a metric measures, or NULL. */
const char *common_name_of(struct resolver *r, const struct context *context,
			   const struct metric *metric);
/* Call last. A common name gives way to a table's metric of that name: no two rows have one name.
 */
void common_settle(struct resolver *r);

/* metric.c */
struct metric *metric_choose_formula(struct resolver *r, const struct context *context,
				     const struct entry *entry, struct error *error);
struct metric *metric_resolve(struct resolver *r, const struct context *context,
			      const struct entry *entry, struct error *error);
/* The ratio that an event's own entry defines; `self` is what the event's name means in it. */
struct metric *metric_of_event(struct resolver *r, const struct context *context,
			       const struct tally *self, struct error *error);
const struct expr *metric_threshold(struct resolver *r, const struct context *context,
				    const struct metric *metric, struct error *error);
struct metric *metric_absent(struct resolver *r, const struct entry *entry, const char *name,
			     const struct reason *reason);
