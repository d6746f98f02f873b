/* What the slices of a run show of the errors of its estimates, and what is presumed until they do.
 */
#pragma once

#include "result/estimate.h"

/* Of one event in one bucket. All zeros says that no slice has been seen. */
struct variation {
	struct replicates errors;
	double squares; /* the variance that the replicates stand for */
	double slices;
};

void variation_extend(struct variation *sum, const struct variation *later);

/* An estimate and its variation, which may be NULL. */
struct observation {
	const struct estimate *estimate;
	const struct variation *variation;
};

/*
 * Add an event's error to its count's. `run` is the whole run if `own` is its last stretch, and
 * otherwise all zeros. Replicates are allocated in `arena`.
 */
void variation_add_error(struct arena *arena, struct observation own, struct observation run,
			 struct count_error *error);
