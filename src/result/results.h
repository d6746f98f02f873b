/* Readings to numbers: scaled, summed into buckets, and put through the formulas. */
#pragma once

#include "result/bucket.h"
#include "result/replicates.h"

/* Times are read one after another, so a count that ran throughout may fall just short of 1. */
#define FULL_COVERAGE 0.9995

struct result_options {
	int bucket_kind; /* its id */
	int cache_level; /* 0 for the highest */
	bool no_scale;
	bool time_scaling; /* ignore the groups' clocks */
	bool forgets;	   /* the buckets of a target that is removed are dropped */
};

enum count_state {
	COUNT_ELSEWHERE, /* the bucket has no reading of it */
	COUNT_GOOD,
	COUNT_IDLE, /* nothing that it counts ran */
	COUNT_NOT_COUNTED,
	COUNT_NOT_SUPPORTED,
};

/* A 95% interval. An exact value has none. */
struct bounds {
	bool known;
	double low, high;
};

/* How wrong a count may be, before the tally's scale. */
struct count_error {
	bool is_estimate; /* it was multiplexed or sampled */
	double turns;	  /* for which it was on the counters; 0 if that was all the time */
	double least;	  /* what was really seen */
	double variance;  /* the part that is its own */
	const struct replicates *shared; /* the part that others may share; may be NULL */
};

struct count {
	enum count_state state;
	unsigned readings;
	unsigned rivals; /* groups that take turns with its own, that one included */
	double value;	 /* before the tally's scale */
	const struct reason *reason,
		*named_reason;	    /* unless it is good; the second starts with its name */
	const struct reason *doubt; /* why a good count may yet be wrong; may be NULL */
	uint64_t enabled, running;
	double time_share; /* of a task's time, on this core type */
	double spread;	   /* over repeats: the standard error as a share of the mean */
	struct count_error error;
	struct bounds bounds; /* before the tally's scale */
};

enum threshold {
	THRESHOLD_UNKNOWN,
	THRESHOLD_GOOD,
	THRESHOLD_BAD
};

struct metric_value {
	bool present;	/* the bucket has some reading of its inputs */
	bool together;	/* its inputs were counted over the same moments */
	bool undecided; /* its threshold is unknown only because the interval spans it */
	enum threshold threshold;
	struct bounds bounds;	     /* scaled */
	double value;		     /* scaled */
	const struct reason *reason; /* NULL if it has a value */
	const struct reason *doubt;  /* why its value may be wrong; may be NULL */
	double coverage; /* the least share of the time for which an input was counted */
	double spread;
};

/* Seconds. */
struct run_times {
	double elapsed, user, system;
	bool has_usage;
};

struct results {
	const struct graph *graph;
	const reason_list *notes; /* all so far: a consumer shows each once */
	const struct bucket_kind *kind;
	bucket_list buckets;
	struct count *counts;	     /* by bucket, then tally */
	struct metric_value *values; /* by bucket, then output */
	bool is_interval;
	uint64_t time; /* nanoseconds from the start to the end of an interval */
	unsigned runs;
	bool usage_is_not_targets; /* user and system seconds are of other tasks than the counts */
	struct run_times times;	   /* the mean */
	double elapsed_error;	   /* the standard error of the mean */
	VEC(double) elapsed_by_run;
};

static inline const struct count *results_count(const struct results *results, size_t bucket,
						const struct tally *tally)
{
	return &results->counts[bucket * results->graph->tallies.count + tally->index];
}

static inline const struct metric_value *results_value(const struct results *results, size_t bucket,
						       const struct output *output)
{
	return &results->values[bucket * results->graph->outputs.count +
				(size_t)(output - results->graph->outputs.at)];
}

/* The one reason that a row carries: why it has no value, or else why that is in doubt. */
static inline const struct reason *count_caveat(const struct count *count)
{
	return count->reason ? count->reason : count->doubt;
}

static inline const struct reason *value_caveat(const struct metric_value *value)
{
	return value->reason ? value->reason : value->doubt;
}

/* The farther end's distance from the value. */
static inline double bounds_margin(struct bounds bounds, double value)
{
	return bounds.known ? MAX(bounds.high - value, value - bounds.low) : 0;
}

static inline double count_coverage(const struct count *count)
{
	return count->enabled ? (double)count->running / (double)count->enabled : 1;
}

struct result_request {
	const struct graph *graph;
	const struct plan *plan;
	const struct target *target;
	struct machine *machine;
	struct result_options options;
	struct notes *notes; /* what the numbers show about the measurement is added here */
};

/* Work out a graph's outputs from one count for each tally. `nodes` has room for its metrics. */
void evaluate_outputs(const struct graph *graph, const struct count *counts, struct value *nodes,
		      struct metric_value *values);
/* The value of a leaf of a folded formula. */
struct value evaluate_leaf(const struct graph *graph, const struct count *counts,
			   const struct value *nodes, const struct expr *leaf);
