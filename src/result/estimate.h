/*
 * From the readings of a stretch of time to an estimate of each event in each bucket. Every
 * reading is scaled by itself, before anything is summed. docs/accuracy.md gives the method.
 */
#pragma once

#include "result/buckets.h"
#include "result/scaling.h"

/* Why a reading falls short, beyond what its state says. */
enum {
	CAUSE_NEVER_RAN = READING_STATE_COUNT,
	CAUSE_STRAY_PASS,
};

struct estimate {
	double value;
	uint64_t enabled, running;
	uint64_t covered; /* the part of `enabled` whose readings ran at all */
	uint64_t whole;	  /* a task's time on all core types */
	unsigned readings;
	int cause, cpu; /* of the worst shortfall; READING_GOOD if there is none */
};

/* One place where an event is counted. */
struct copy {
	size_t group, member;
};

typedef VEC(struct copy) copy_list;

struct estimator {
	const struct digest_request *request;
	const struct bucket_map *map;
	struct arena *arena;
	struct map *named_reasons; /* by tally: a reason to the same with the tally's name */
	copy_list *copies;	   /* by event */
	struct scaler *scaler;
	bool *silent; /* by event: it runs, but counts nothing */
};

struct estimator estimator_new(struct arena *arena, const struct digest_request *request,
			       const struct bucket_map *map);
/* `delta` holds differences, and `cells` levels. `estimates` is by bucket, then event. */
void estimate_all(const struct estimator *estimator, const uint64_t *delta, const uint64_t *cells,
		  struct estimate *estimates);
/* Add a later stretch of time. */
void estimate_extend(struct estimate *sum, const struct estimate *later, bool is_level);
/* Whether a cause makes the whole estimate unfit to use. */
bool cause_spoils(int cause);
