/* The feeds of threads that a target did not have at first. They come and go with the snapshots. */
#pragma once

#include "result/aggregator.h"

/* `plan` and `target` are the measurement's first, and are borrowed. */
struct newcomer_feeds *newcomer_feeds_new(struct arena *arena, struct aggregator *aggregator,
					  const struct plan *plan, const struct target *target);
/* As aggregator_take(). A newcomer that a snapshot no longer has is gone for good. */
void newcomer_feeds_take(struct newcomer_feeds *feeds, newcomer_list newcomers);
/* As feed_zero(). */
void newcomer_feeds_zero(struct newcomer_feeds *feeds, newcomer_list newcomers);
