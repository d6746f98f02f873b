/*
 * From the readings of a stretch of time to an estimate of each event in each bucket.
 *
 * Every reading is scaled by its own share (scaling.h) before anything is summed, since CPUs differ
 * in how busy they are. Say that CPU 0 counted 100 in all of a second, and CPU 1 counted 1000 in a
 * tenth of it. The estimate is 100 + 1000 / 0.1 = 10100; scaling the sum would give 2000.
 *
 * An event can have several copies, one in each group or pass. They are pooled: the sum of their
 * counts over the sum of their shares.
 */
#pragma once

#include "plan/reading.h"
#include "result/scaling.h"

/* Why a reading falls short, beyond what its state says. */
enum {
	CAUSE_NEVER_RAN = READING_STATE_COUNT,
	CAUSE_STRAY_PASS,
	/* Of a profile's bucket. */
	CAUSE_FEW_SAMPLES,
	CAUSE_NO_SAMPLES,
	CAUSE_MISSED_TURNS,
};

struct estimate {
	double value;
	double seen;	    /* the count before it was scaled */
	double pooled;	    /* the sum of its copies' counts, even if they ran at the same time */
	double variance;    /* of an error that no other event shares, such as that of sampling */
	double turns;	    /* of the readings that saw only a part */
	double guess;	    /* the variance from taking turns, if nothing more were known */
	double proven;	    /* the variance that shows in the groups' disagreement */
	unsigned witnesses; /* the groups that show it */
	uint64_t enabled, running;
	uint64_t covered; /* the part of `enabled` whose readings ran at all */
	uint64_t gaps;	  /* the part of `enabled` in long waits for a turn */
	/* What was seen of threads too brief to be sure of a turn. It stands in for those missed.
	 */
	double brief_count;
	uint64_t brief_running;
	uint64_t whole;	   /* a task's time on all core types */
	uint64_t unplaced; /* the part of that for which it is not known on which */
	unsigned readings;
	bool is_uneven; /* the turns of some were; see scaling.h */
	int cause, cpu; /* of the worst shortfall; READING_GOOD if there is none */
	int doubt;	/* a state that leaves the value in doubt, or READING_GOOD */
};

/* One place where an event is counted. */
struct copy {
	size_t group, member;
};

typedef VEC(struct copy) copy_list;

/* By event. */
copy_list *copies_in_plan(struct arena *arena, const struct graph *graph, const struct plan *plan);

/*
 * What a variance is multiplied by when a share of the whole was seen. The textbook's is 1 - share.
 * But what one group misses another sees, so their errors are opposed, and that can double the
 * variance of a difference.
 */
static inline double unseen_weight(double share)
{
	return MAX(MIN(2 * (1 - share), 1), 0);
}

struct estimator {
	const struct result_request *request;
	copy_list *copies;
	struct scaler *scaler;
};

/* Where a site's estimates go: an array by event. */
typedef struct estimate *estimates_fn(void *context, size_t group, size_t site);

struct estimator estimator_new(struct arena *arena, const struct result_request *request);
/* Add the estimates from what the readings grew by, and from `now` for levels. */
void estimator_add(const struct estimator *estimator, const uint64_t *growth, const uint64_t *now,
		   estimates_fn *estimates_at, void *context);
/* What the readings that never ran would have counted. Some must have run. */
double estimate_of_missed(const struct estimate *estimate);
/* Add a later stretch of time. */
void estimate_extend(struct estimate *sum, const struct estimate *later, bool is_level);
/* Whether a cause makes the whole estimate unfit to use. */
bool cause_spoils(int cause);
