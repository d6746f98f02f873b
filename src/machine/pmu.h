/* The machine's PMUs, as sysfs describes them. */
#pragma once

#include "machine/machine.h"

#define PMU_FOLDER "sys/bus/event_source/devices"
#define CONFIG_WORDS 5

enum pmu_kind {
	PMU_CORE,
	PMU_UNCORE,   /* counts for a socket or the like, on the CPUs of its mask */
	PMU_OTHER,    /* such as msr */
	PMU_SOFTWARE, /* software events, tracepoints and breakpoints: no counters to share */
	PMU_TOOL,     /* counted by hwmetric itself */
};

struct pmu {
	struct machine *machine;
	const char *name;
	enum pmu_kind kind;
	uint32_t type;
	cpuset cpus; /* online ones only; empty if it works on any */
	strings event_files;
	struct map formats; /* those that have been asked for */
	uint64_t turn;	    /* 0 until pmu_turn() has read it */
	/* The resolver keeps here the number of general counters that the tables give. */
	unsigned general;
	bool general_known;
	bool loaded, listed; /* whether `kind` to `cpus`, and `event_files`, have been read */
};

typedef VEC(struct pmu *) pmu_list;

/* Where a term's value goes, lowest bit first. */
struct format {
	unsigned word;
	uint64_t bits;
};

/* An event that sysfs names. Each member but `terms` may be absent. */
struct alias {
	const char *name, *terms, *scale, *unit;
	bool per_pkg, snapshot;
};

/* PMUs are borrowed from the machine. */
struct pmu *pmu_named(struct machine *machine, const char *name);
/* In the order of their first CPUs. */
pmu_list pmus_core(struct machine *machine);
/* The PMUs that a Unit, a family name such as "imc", or a glob stands for. */
pmu_list pmus_matching(struct machine *machine, const char *pattern);
bool pmu_name_matches(const char *pattern, const char *name);
/* The name without "uncore_" and without the number of the instance. */
const char *pmu_family(struct arena *arena, const char *name);

bool pmu_format(struct pmu *pmu, const char *term, struct format *format);
bool pmu_alias(struct pmu *pmu, const char *name, struct alias *alias);
strings pmu_alias_names(struct arena *arena, struct pmu *pmu);
strings pmu_format_names(const struct pmu *pmu);
/* Nanoseconds for which the kernel leaves a group on the counters, when groups take turns. */
uint64_t pmu_turn(struct pmu *pmu);
const char *pmu_identifier(const struct pmu *pmu);
/* Whether some PMU's identifier, or that of `pmu` if it is given, matches a Compat key. */
bool pmu_is_compatible(struct machine *machine, const struct pmu *pmu, const char *compat);
/* Read all of a PMU's files, so that a saved machine can encode any event on it. */
void pmu_read_all(struct pmu *pmu);
/* The folder of tracefs's events, as a path for machine_read(), or NULL if it cannot be read. */
const char *tracepoint_folder(struct machine *machine);
