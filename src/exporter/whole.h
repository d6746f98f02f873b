/* From what was counted for a part of a window, to estimates for all of it. */
#pragma once

#include "result/results.h"

/*
 * A copy in which each bucket is scaled by the time for which its own counters were on. Ratios stay
 * as they were, amounts grow, and coverage takes in the pauses. Without `had_pauses` nothing is
 * scaled. Either way, an idle cgroup's rates are 0. The graph must have a duration.
 */
const struct results *results_for_whole(struct arena *arena, const struct results *part,
					double seconds, bool had_pauses);
