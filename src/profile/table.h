/* A profile's samples, summed into buckets and made ordinary results. */
#pragma once

#include "profile/profile.h"
#include "result/aggregator.h"

/* A bucket's counts need this many samples of some event, */
#define LEAST_SAMPLES 5
/* and a ratio needs this many of what it is divided by. */
#define LEAST_DIVISOR_SAMPLES 20

/* A profile, with the measurement that took it. All is borrowed. */
struct profiled_run {
	const struct profile *profile;
	struct result_request request;
	struct aggregator *counted; /* what the same events counted, in all or by cgroup */
};

/* What turns samples into estimates, worked out once. */
struct weights *weights_new(struct arena *arena, const struct profiled_run *run);
/* Add the notes on samples that were lost or throttled, and on work that no sample saw. */
void weights_explain(const struct weights *weights);
/* The part of a tally that a count stands for; 0 if it is of another. */
double weights_apply(const struct weights *weights, const struct tally *tally,
		     const struct profile_count *count);

/* Buckets of the caller's own making, such as the frames of a flame graph. They may overlap. */
struct tabulator *tabulator_new(struct arena *arena, const struct weights *weights);
/* Give counts even to buckets that have too few samples, or none. */
void tabulator_keep_thin_counts(struct tabulator *tabulator);
/* Buckets are numbered from 0, in the order in which they are added. */
size_t tabulator_add_bucket(struct tabulator *tabulator, const char *label, int cgroup);
void tabulator_add(struct tabulator *tabulator, size_t bucket, const struct profile_count *count);
const struct results *tabulator_results(struct tabulator *tabulator,
					const struct bucket_kind *kind);

struct profile_row {
	const struct profile_function *function; /* of its first sample; NULL for a thread's */
	int cgroup;				 /* among the target's, or -1 */
	double share;				 /* of the table's lead */
	double time_share;
};

struct profile_table {
	const struct profile *profile;
	const struct weights *weights;
	const struct tally *lead;      /* the first event that was asked for, or else the time */
	const struct results *results; /* those with the most of the lead first */
	struct profile_row *rows;      /* by bucket */
	const struct results *whole;   /* all the samples together, in one bucket for each cgroup */
	/* The same buckets with what was counted, wherever that means the same as the samples. */
	const struct results *totals;
	size_t left_out; /* buckets past the most that were asked for */

	/* For the caller to set. */
	const char *focus; /* only this top-down node's slots count as lost; may be NULL */
	bool shows_all;	   /* even rows with a tiny share */
};

/* With `most` 0, there is no limit. */
struct profile_table profile_tabulate(struct arena *arena, const struct profiled_run *run,
				      const struct bucket_kind *kind, size_t most);
/* Whether a row has some of the lead, and there are enough samples of that to give it a share. */
bool row_has_share(const struct profile_table *table, size_t row);
