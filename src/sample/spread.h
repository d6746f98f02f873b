/*
 * The kernel takes the samples of an inherited event only if that is bound to a CPU. So what the
 * plan has once for a thread is opened on every CPU, and its readings are added up again. No later
 * stage sees the difference.
 */
#pragma once

#include "count/source.h"
#include "sample/sampler.h"

/* Also has the sampler track the request's target. NULL on failure. */
struct spread *spread_open(struct counters *counters, struct open_failure *failure);
/* The request's plan, with a CPU in every site, and the cells to read that into. */
const struct plan *spread_plan(const struct spread *spread);
uint64_t *spread_cells(const struct spread *spread);
/* Fill the cells of the request's plan from those. */
void spread_gather(const struct spread *spread, uint64_t *cells);
