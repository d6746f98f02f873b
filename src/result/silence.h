/*
 * Counters that run and count nothing. Some hypervisors offer a PMU whose events all read 0, and
 * some Arm guests one whose slot events do. Such zeros must not be taken for measurements.
 */
#pragma once

#include "result/estimate.h"

/* Set `silent`, by event, from estimates that are by bucket, then event. */
void silence_find(const struct digest_request *request, const struct estimate *estimates,
		  size_t buckets, bool *silent);
