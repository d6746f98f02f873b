/* Events with the term `percore`, which by CPU are summed over the threads of each core. */
#pragma once

#include "result/results.h"

/*
 * Those counts move to further buckets, one for each core; or with `on_each_thread`, each CPU gets
 * its core's sum. Returns `results` itself if there is no such count.
 */
const struct results *results_per_core(struct arena *arena, const struct results *results,
				       struct machine *machine, bool on_each_thread);
