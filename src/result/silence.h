/*
 * Counters that run and count nothing. Some hypervisors offer a PMU whose events all read 0, and
 * some Arm guests one whose slot events do. Such zeros must not be taken for measurements.
 */
#pragma once

#include "result/bucket_table.h"

/* Set `silent`, by event, from the run so far. */
void silence_find(const struct result_request *request, row_list rows, bool *silent);
