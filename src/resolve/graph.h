/* What a request comes to on one machine: events to count, and what to work out from them. */
#pragma once

#include "catalog/table.h"
#include "expr/expr.h"
#include "machine/pmu.h"

/* These values are part of an event's key, which recordings store. */
enum event_flag {
	EXCLUDE_USER = 1 << 0,
	EXCLUDE_KERNEL = 1 << 1,
	EXCLUDE_HYPERVISOR = 1 << 2,
	EXCLUDE_GUEST = 1 << 3,
	EXCLUDE_HOST = 1 << 4,
	EXCLUDE_IDLE = 1 << 5,
	EVENT_PINNED = 1 << 6,
	EVENT_EXCLUSIVE = 1 << 7,
	EVENT_SHARED = 1 << 8,	/* counted through BPF, on counters that runs share */
	EVENT_LATENCY = 1 << 9, /* the retirement latency, not the count */
	EXCLUDES = (1 << 6) - 1,
};

enum need {
	NEED_NONE,
	NEED_THRESHOLD,
	NEED_VALUE
};

/* Which of the target's cgroups an event is counted for, if not one by its index. */
enum {
	EACH_CGROUP = -1,
	NO_CGROUP = -2
};

/* A latency is read in thousandths of a cycle. */
#define LATENCY_UNIT 1000

enum latency_mode {
	LATENCY_MEAN,
	LATENCY_MIN,
	LATENCY_MAX
};

/* What the kernel is asked to count. */
struct encoding {
	uint32_t type;
	uint64_t config[CONFIG_WORDS];
	unsigned flags, breakpoint_access;
	const char *filter;
};

/* Which counters and registers can hold an event. Only the planner needs all of this. */
struct constraints {
	struct counter_rule rule;
	uint64_t counters;	  /* the general counters that can hold it; 0 if unknown */
	unsigned general;	  /* how many its PMU has; 0 if unknown */
	uint64_t shared_register; /* 0 if it needs none */
	unsigned shared_capacity;
};

/* Where, with what and how far the request wants an event counted. */
struct use {
	cpuset cpus; /* from a cpu= term; empty for any */
	int cgroup;
	bool per_pkg, per_core;

	unsigned scope;	    /* events of different scopes are counted apart; 0 is the common one */
	unsigned copy;	    /* of one event that a written group names more than once */
	bool written, weak; /* the scope is a group that the user wrote; it may be split */

	bool is_level;	    /* its latest value counts, not what it grew by */
	bool sampled;	    /* it interrupts, to say where it happens */
	bool of_pipeline;   /* a top-down takes it as a share of the cycles or the slots */
	unsigned precision; /* the precise_ip of its samples */
	double latency;	    /* the table's, or negative */
	enum need need;
	const struct reason *refusal; /* why it cannot be counted */
};

/* One encoding on one PMU. */
struct event {
	const char *name;
	const char *key;      /* the same for the same thing counted */
	const char *identity; /* the key, the scope and the cgroup */
	size_t index;	      /* in the graph; NO_INDEX for one that the planner adds */
	struct pmu *pmu;
	struct encoding encoding;
	struct constraints constraints;
	struct use use;
};

typedef VEC(struct event *) event_list;

static inline bool event_counts(const struct event *event, enum quantity quantity)
{
	return event->constraints.rule.quantity == quantity;
}

/* A count as the user knows it: the sum of its events, such as the instances of an uncore PMU. */
struct tally {
	const char *name;
	size_t index;
	event_list events;
	double scale; /* for display only */
	const char *unit;
	const char
		*base_unit; /* what the scaled count is in, if `unit` does not say; may be NULL */
	double formula_scale;
	bool global;   /* one value, which holds in every bucket */
	bool per_core; /* by CPU, it is shown as the sum of a core's threads */
	const struct reason *refusal;
	const struct reason
		*doubt; /* why it may mislead here, though it can be counted; may be NULL */
	const struct entry *entry;	   /* may be NULL */
	const char *bare_name, *modifiers; /* to name it for one of its PMUs */
};

typedef VEC(struct tally *) tally_list;

/* A name in a formula, and what it came to. */
struct reference {
	const char *name;
	const struct metric *metric; /* NULL for an event */
};

typedef VEC(struct reference) reference_list;

struct metric {
	const char *name, *modifiers;
	size_t index; /* above that of any metric it refers to */
	const struct entry *entry;
	const char *formula;
	const char *pmu;	 /* may be NULL */
	const struct expr *expr; /* folded; OP_COUNT and OP_READINGS index tallies */
	double scale;
	const char *unit;
	const struct reason *note; /* that a fallback is in use, here or in a reference */
	bool for_thresholds;	   /* a value of it would be resolved anew, with more events */
	reference_list references; /* those of the branches in use, if the selection keeps them */
};

/* A metric that was asked for. */
struct output {
	struct metric *metric;
	const struct expr *threshold; /* may be NULL */
	tally_list inputs;
	const struct tally *of_event; /* the event whose entry defines it; may be NULL */
	const struct pmu *core;	      /* the one core type that it is for; may be NULL */
	bool by_default;	      /* it comes from a default set */
	const char *parent;	      /* in the top-down tree; may be NULL */
	const char *common_name;      /* may be NULL */
	bool redefines_common; /* a layer has given it a common name's spelling and another meaning
				*/
	bool of_time;	       /* its tree divides the elapsed time, and not the pipeline's slots */
	bool lacks_siblings;   /* it is of level 1, and not all of that level was asked for */
	int level;	       /* in that tree; 0 if it is no node of it */
	const struct context *context; /* the resolver's own; may be NULL */
};

struct shown {
	struct tally *tally;
	bool asked;    /* by name or by the default set, rather than as a metric's input */
	unsigned item; /* the same for the rows of one event or group of -e; 0 for others */
};

/* A count as perf prints it, with the metrics that stand beside it. */
struct perf_row {
	struct tally *tally; /* NULL for a metric that has no event */
	const char *name;
	indexes outputs;
	const char
		*heading; /* of its part of the default set, where no count is printed; or NULL */
	bool is_optional; /* it is left out if it is not supported */
};

struct graph {
	event_list events;
	tally_list tallies;
	VEC(struct metric *) metrics;
	VEC(struct output) outputs;
	VEC(struct shown) shown;
	VEC(struct perf_row) perf_rows; /* in place of those, if the selection asks for them */
	VEC(struct metric *) dropped;	/* members of a default set that cannot be measured */
	const struct tally *duration;	/* for how long counting was on; only a share has it */
	reason_list undefined; /* groups that were asked for, and that only other CPUs have */

	/* Of a profile; else NULL. */
	const struct tally *time; /* on a CPU, which is always sampled */
	const struct tally
		*lead;	      /* what buckets are ranked by: the first event named, or the time */
	bool time_is_implied; /* it was not asked for */
};

struct key_parts {
	uint32_t type;
	uint64_t code;
	const char *rest; /* NULL if the key is damaged */
};

struct key_parts event_key_parts(const struct event *event);
/* Set the key and the identity from the other members. */
void event_identify(struct arena *arena, struct event *event);
/* For one of a recording too, which has its key and no more. */
struct counter_rule event_rule_by_key(const struct event *event);
/* The same for every code of the cycles, of the instructions and of the branches; else NULL. */
const char *event_likeness(struct arena *arena, const struct event *event);
/* The attribute as PMU and terms, such as "cpu/config=0x3c/u". */
const char *event_encoding(struct arena *arena, const struct event *event);
/* Whether it is cpu-clock or task-clock. */
bool event_is_clock(const struct event *event);
/* Whether it is a software event that never happens in user mode, such as a context switch. */
bool event_is_kernel_only(const struct event *event);
/* Its name with its modifiers. */
const char *metric_title(struct arena *arena, const struct metric *metric);
/* With its core type too, on a hybrid CPU. */
const char *metric_full_name(struct arena *arena, const struct metric *metric);
/* Without the "tma_" that Intel's all start with, for where there is little room. */
const char *metric_short_name(const char *name);
/* The notes of what was asked for, one for each cause. */
reason_list graph_notes(struct arena *arena, const struct graph *graph);
/* Why a metric has no value whatever is counted, or NULL. */
static inline const struct reason *metric_refusal(const struct metric *metric)
{
	return metric->expr->op == OP_ABSENT ? metric->expr->reason : NULL;
}
