/* What a core PMU can count, and by which codes: the architecture's rules, and what sysfs adds. */
#pragma once

#include "machine/pmu.h"

/* The raw code that counts a quantity on this PMU, or 0. */
uint64_t core_code_for(struct pmu *core, enum quantity quantity);
/* The rule for an event on this PMU, which may be a legacy one. */
struct counter_rule core_rule(struct pmu *core, uint32_t type, uint64_t config);
/* The raw code that has to stand in for a PERF_COUNT_HW_* event on this PMU, or 0 if none has to.
 */
uint64_t core_code_for_legacy(struct pmu *core, uint64_t legacy);
/* A table's code as the machine's kernel knows it. */
uint64_t core_code_for_kernel(const struct pmu *core, uint64_t config);
/* The operations that the core can issue in a cycle, or 0 if that is not known. */
unsigned core_slots(const struct pmu *core);
/* The file that stops the counters during an SMI, as a path below the root of sysfs. */
const char *core_freeze_on_smi_file(struct machine *machine);
