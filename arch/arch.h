/*
 * What differs by architecture. Everything but host.c compiles and works on every host, so that
 * any machine can plan for, or report on, any other.
 */
#pragma once

#include "base/arena.h"

/* What an encoding on a core PMU counts, where the planner must know. */
enum quantity {
	QUANTITY_NONE,
	QUANTITY_CYCLES,
	QUANTITY_REFERENCE_CYCLES,
	QUANTITY_INSTRUCTIONS,
	QUANTITY_SLOTS,
	QUANTITY_TOPDOWN, /* a share of the slots, valid only in a group that slots leads */
	QUANTITY_CORE_REFERENCE_CYCLES, /* while either thread of the core works */
	QUANTITY_COUNT
};

#define NO_FIXED (-1)

struct counter_rule {
	enum quantity quantity;
	int fixed; /* the fixed counter that can hold it, or NO_FIXED */
	bool fixed_only;
	bool whole_core;      /* it counts the sibling thread too */
	bool is_other_clock;  /* a clock of the core that is none of the quantities */
	bool counts_branches; /* just as the kernel's generic event does */
	bool counts_slots; /* one of the top-down events of which some grow whenever the core works
			    */
};

struct arch {
	const char *name; /* its folder in a tree of tables */
	bool (*owns)(const char *cpuid);
	bool (*matches)(const char *pattern, const char *cpuid);
	/* The rule for a raw code. May be NULL. */
	struct counter_rule (*rule)(const char *cpuid, uint64_t config);
	/* The raw code that counts a quantity, or 0. May be NULL. */
	uint64_t (*code_for)(const char *cpuid, enum quantity quantity);
	/* A fixed counter that only some core types have for a raw code, or NO_FIXED. May be NULL.
	 */
	int (*fixed_on_core_type)(const char *cpuid, const char *pmu, uint64_t config);
	/* The width of a known core's pipeline, or 0. May be NULL. */
	unsigned (*slots_per_cycle)(const char *cpuid);
	/* The bits of config1 that an uncore driver drops without a word. May be NULL. */
	uint64_t (*dropped_filter)(const char *cpuid, const char *pmu_family, uint64_t config);
	/* The core PMU of a machine that is not here: its name, and "term=config:bits" lines. */
	const char *core_pmu, *core_format;
	unsigned general_counters;
	bool has_dies;
};

extern const struct arch arch_x86, arch_arm64, arch_powerpc, arch_riscv, arch_s390;

/* The architecture that an id belongs to, going by its shape. */
const struct arch *arch_of_cpuid(const char *cpuid);
const struct arch *arch_named(const char *name);
/* The rule for a core event, which may be a legacy one. */
struct counter_rule arch_rule(const struct arch *arch, const char *cpuid, uint32_t type,
			      uint64_t config);
/* Whether a POSIX extended expression matches the whole of `text`, in either case. */
bool pattern_matches(const char *pattern, const char *text);
bool pattern_is_valid(const char *pattern);
/* Text that a CPU id pattern is likely to match; each `variant` gives another. */
const char *pattern_example(struct arena *arena, const char *pattern, unsigned variant);

/* The id of a CPU of the host, or NULL. `read` gives a file such as "proc/cpuinfo", or NULL. */
const char *host_cpuid(struct arena *arena, int cpu, const char *(*read)(void *, const char *),
		       void *reader);
/* The rate of the time-stamp counter in Hz, or 0 if the processor does not say. */
uint64_t host_tsc_frequency(void);
bool host_is_guest(void);

/* Counter reads from user space: valid only when the event's mapped page allows them. */
extern const bool host_reads_counters;
uint64_t host_read_counter(uint32_t index);
uint64_t host_read_clock(void);
