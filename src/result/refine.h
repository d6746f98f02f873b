/* Mends the estimates of a stretch by what its slices show, and gives them their variation. */
#pragma once

#include "result/slicer.h"
#include "result/variation.h"

/* Where a site's figures go: arrays by event. */
struct site_sums {
	struct estimate *estimates;
	struct variation *variations;
};

typedef struct site_sums sums_fn(void *context, size_t group, size_t site);

/* After estimator_add() with the same `growth`, and slicer_end_stretch(). */
void refine_estimates(const struct estimator *estimator, const struct slicer *slicer,
		      const uint64_t *growth, sums_fn *sums_at, void *context);
