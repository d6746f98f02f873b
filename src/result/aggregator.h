/*
 * Snapshots in, results out, in constant memory. A *feed* is the readings of one plan for one
 * target; feeds can be added and removed during a run. Between two snapshots lies a *stretch*: each
 * feed is given its latest readings, and then the stretch is ended.
 */
#pragma once

#include "result/estimate.h"
#include "result/results.h"

/* A thread that the target did not have at first, with readings by plan_for_one_thread(). */
struct newcomer {
	uint64_t number; /* the same in each snapshot that has it */
	struct thread thread;
	const uint64_t *cells;
};

typedef VEC(struct newcomer) newcomer_list;

/* The moment at which all the feeds were read. */
struct snapshot {
	const uint64_t *cells;	 /* of the measurement's first target */
	newcomer_list newcomers; /* to that target, in the order of their numbers */
	uint64_t time;		 /* nanoseconds since the run started */
	uint64_t lag; /* by how much reading, starting and stopping may have blurred that */
	bool ends_run;
	struct run_times times; /* if it ends the run */
	int status;		/* of a workload that ended by itself; the first that was not 0 */
};

struct aggregator;
struct feed;

/* The request's plan says how each event is counted. It has no feed yet. */
struct aggregator *aggregator_new(struct arena *arena, const struct result_request *request,
				  struct error *error);
/* `plan` has the request's groups at the sites of `target`. Both are borrowed, as `arena` is. */
struct feed *aggregator_add_feed(struct aggregator *aggregator, struct arena *arena,
				 const struct plan *plan, const struct target *target);
/* What it gave stays, unless the options say to forget it. Its arena may then be freed. */
void aggregator_remove_feed(struct aggregator *aggregator, struct feed *feed);
/* A thread of the feed's target has a new name. */
void aggregator_relabel(struct aggregator *aggregator, const struct feed *feed);

/* A look at the groups that take turns, during a stretch. It changes no result until that ends. */
void feed_slice(struct feed *feed, const uint64_t *cells);
/* Whether the last slices look alike. */
bool feed_looks_steady(const struct feed *feed);
/* `cells` is borrowed until the stretch ends. */
void aggregator_take(struct aggregator *aggregator, struct feed *feed, const uint64_t *cells);
void aggregator_end_stretch(struct aggregator *aggregator, const struct snapshot *snapshot);

/* Forget the run so far. */
void aggregator_restart(struct aggregator *aggregator);
/* Take `cells` as a feed's zero. */
void feed_zero(struct feed *feed, const uint64_t *cells);
/* Add to a bucket's total a piece of work that is no stretch of the run, such as a region. */
void aggregator_add_work(struct aggregator *aggregator, const struct feed *feed,
			 struct bucket bucket, const uint64_t *growth);

/* By event: what was counted in a cgroup, or with -1 in none. NULL if nothing was. */
const struct estimate *aggregator_counted(struct aggregator *aggregator, int cgroup);
/* For a profile's bucket, in an aggregator with no feeds: estimates by event, to be filled in. */
struct estimate *aggregator_estimates(struct aggregator *aggregator, struct bucket bucket);

/* Of the last stretch. Results are borrowed until the next call on the aggregator. */
const struct results *aggregator_interval(struct aggregator *aggregator);
/* The mean of the runs that have ended, or the run so far if none has. */
const struct results *aggregator_total(struct aggregator *aggregator);
