/* The PMUs outside the cores: which CPUs each stands for, and which driver provides it. */
#pragma once

#include "machine/pmu.h"

/*
 * The CPUs on which to open an uncore PMU's events, in order to count for the `chosen` ones: one
 * for each socket or other domain that they are in. Empty if the PMU belongs to other CPUs only.
 */
cpuset uncore_cpus(struct arena *arena, const struct pmu *pmu, cpuset chosen);
/* The online CPUs, less those that a PMU says it does not serve. */
cpuset uncore_served(struct arena *arena, const struct pmu *pmu);
/* The CPU of a PMU's mask on which the domain that holds `cpu` is read, or -1. */
int uncore_reader(const struct pmu *pmu, int cpu);
/* Whether this is an uncore PMU that counts for none of the `chosen` CPUs. */
bool uncore_is_elsewhere(struct arena *arena, const struct pmu *pmu, cpuset chosen);
/* The kernel module that would provide a PMU, if it has provided none at all; else NULL. */
const char *uncore_missing_module(struct arena *arena, struct machine *machine,
				  const char *pmu_name);
/* All such modules that every machine with this CPU has a use for. */
strings uncore_missing_modules(struct arena *arena, struct machine *machine);
