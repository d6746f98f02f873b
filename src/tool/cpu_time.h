/* What is needed to split other clocks as cpu_time.c does. */
#pragma once

#include "tool/proc.h"

extern const struct provider cpu_time_provider;

/* Add `time` to a split, so that it comes as near to the evidence's as it can without going back.
 */
void cpu_times_extend(struct cpu_times *split, struct cpu_times evidence, uint64_t time);
