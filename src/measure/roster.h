/*
 * The threads that a measurement's target did not have when it was found: those that were there by
 * the time of an attach, and with --per-thread those that were born while it was counted. The plan
 * has no sites for them, so each has readings of its own, which outlast the counters of one pass.
 */
#pragma once

#include "measure/measurement.h"

struct roster *roster_new(struct measurement *m);
/* Counters have been opened for a pass. */
void roster_start_pass(struct roster *roster, unsigned pass);
/* As counters_read(), for the counters of the first part. */
void roster_read(struct roster *roster, struct counters *counters, uint64_t *cells);
/* As counters_read_slice(). It leaves out the threads that are on the roster. */
void roster_read_slice(struct roster *roster, struct counters *counters, uint64_t *cells);
/* Give the results what was read. The list is borrowed until the next call. */
newcomer_list roster_report(struct roster *roster, const uint64_t *cells);
/* Take what was read as zero. */
void roster_zero(struct roster *roster, const uint64_t *cells);
