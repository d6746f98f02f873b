/* Readings to numbers: scaled, summed into buckets, and put through the formulas. */
#pragma once

#include "plan/plan.h"

/* Times are read one after another, so a count that ran throughout may fall just short of 1. */
#define FULL_COVERAGE 0.9995

/* From the coarsest to the finest. */
enum aggregation {
	BY_MACHINE,
	BY_NODE,
	BY_SOCKET,
	BY_DIE,
	BY_CACHE,
	BY_CLUSTER,
	BY_CORE,
	BY_CPU,
	BY_THREAD,
};

struct result_options {
	enum aggregation aggregation;
	int cache_level; /* 0 for the highest */
	bool no_scale;
	bool time_scaling; /* ignore the groups' clocks */
};

struct bucket {
	const char *label;  /* such as "S0-D0-C1", "CPU3" or "ls-412"; NULL for the whole machine */
	const char *cgroup; /* may be NULL */
	int id[4];
};

typedef VEC(struct bucket) bucket_list;

enum count_state {
	COUNT_ELSEWHERE, /* the bucket has no reading of it */
	COUNT_GOOD,
	COUNT_IDLE, /* nothing that it counts ran */
	COUNT_NOT_COUNTED,
	COUNT_NOT_SUPPORTED,
};

struct count {
	enum count_state state;
	unsigned readings;
	unsigned rivals; /* groups that take turns with its own, that one included */
	double value;	 /* before the tally's scale */
	const char *reason, *named_reason; /* unless it is good; the second starts with its name */
	uint64_t enabled, running;
	double time_share; /* of a task's time, on this core type */
	double spread;	   /* over repeats: the standard error as a share of the mean */
};

enum threshold {
	THRESHOLD_UNKNOWN,
	THRESHOLD_GOOD,
	THRESHOLD_BAD
};

struct metric_value {
	bool present;  /* the bucket has some reading of its inputs */
	bool together; /* its inputs were counted over the same moments */
	enum threshold threshold;
	double value;	    /* scaled */
	const char *reason; /* NULL if it has a value */
	double coverage;    /* the least share of the time for which an input was counted */
	double spread;
};

/* Seconds. */
struct run_times {
	double elapsed, user, system;
	bool has_usage;
};

struct results {
	const struct graph *graph;
	enum aggregation aggregation;
	bucket_list buckets;
	struct count *counts;	     /* by bucket, then tally */
	struct metric_value *values; /* by bucket, then output */
	bool is_interval;
	uint64_t time; /* nanoseconds from the start to the end of an interval */
	unsigned runs;
	struct run_times times; /* the mean */
	double elapsed_error;	/* the standard error of the mean */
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

static inline double count_coverage(const struct count *count)
{
	return count->enabled ? (double)count->running / (double)count->enabled : 1;
}

struct sample {
	const uint64_t *cells;
	uint64_t time; /* nanoseconds since the run started */
	bool ends_run;
	struct run_times times; /* if it ends the run */
};

struct digest_request {
	const struct graph *graph;
	const struct plan *plan;
	const struct target *target;
	struct machine *machine;
	struct result_options options;
	bool counts_whole_workload; /* with its children, from its start to its end */
	strings *notes;		    /* what the numbers show about the measurement is added here */
};

/* Takes a measurement's samples in order, in constant memory. */
struct digest *digest_new(struct arena *arena, const struct digest_request *request,
			  struct error *error);
void digest_add(struct digest *digest, const struct sample *sample);
/* Forget the samples so far, and take `cells`, which may be NULL, as zero. */
void digest_restart(struct digest *digest, const uint64_t *cells);
/* Since the sample before the last. Results are borrowed until the next call on the digest. */
const struct results *digest_interval(struct digest *digest);
/* The mean of the runs that have ended, or the run so far if none has. */
const struct results *digest_total(struct digest *digest);

/* Work out a graph's outputs from one count for each tally. `nodes` has room for its metrics. */
void evaluate_outputs(const struct graph *graph, const struct count *counts, struct value *nodes,
		      struct metric_value *values);
