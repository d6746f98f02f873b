#include "arch/arch.h"

#include <linux/perf_event.h>

#include "base/text.h"

static bool is_pvr(const char *cpuid)
{
	if (strchr(cpuid, '-'))
		return false;
	return name_starts_with(cpuid, "0x") || starts_with(cpuid, "00");
}

/* Older tables write the version register without its 0x. */
static bool matches_pvr(const char *pattern, const char *cpuid)
{
	if (pattern_matches(pattern, cpuid))
		return true;
	return name_starts_with(cpuid, "0x") && pattern_matches(pattern, cpuid + strlen("0x"));
}

static bool is_riscv_id(const char *cpuid)
{
	return name_starts_with(cpuid, "0x") && strchr(cpuid, '-');
}

static bool is_s390_id(const char *cpuid)
{
	return strchr(cpuid, ',');
}

const struct arch arch_powerpc = {
	.name = "powerpc",
	.owns = is_pvr,
	.matches = matches_pvr,
	.core_pmu = "cpu",
	.core_format = "event=config:0-63",
	.general_counters = 4,
};

const struct arch arch_riscv = {
	.name = "riscv",
	.owns = is_riscv_id,
	.matches = pattern_matches,
	.core_pmu = "cpu",
	.core_format = "event=config:0-61\nfirmware=config:62-63",
	.general_counters = 2,
};

const struct arch arch_s390 = {
	.name = "s390",
	.owns = is_s390_id,
	.matches = pattern_matches,
	.core_pmu = "cpum_cf",
	.core_format = "event=config:0-63",
	.general_counters = 32,
	.has_dies = true,
};

static const struct arch *const archs[] = { &arch_arm64, &arch_powerpc, &arch_riscv, &arch_s390,
					    &arch_x86 };

const struct arch *arch_of_cpuid(const char *cpuid)
{
	for (size_t i = 0; i < LENGTH(archs); i++)
		if (archs[i]->owns && archs[i]->owns(cpuid))
			return archs[i];
	return &arch_x86; /* its ids start with any vendor's name */
}

const struct arch *arch_named(const char *name)
{
	for (size_t i = 0; i < LENGTH(archs); i++)
		if (same(archs[i]->name, name))
			return archs[i];
	return NULL;
}

static enum quantity legacy_quantity(uint64_t config)
{
	switch ((uint32_t)config) {
	case PERF_COUNT_HW_CPU_CYCLES:
		return QUANTITY_CYCLES;
	case PERF_COUNT_HW_REF_CPU_CYCLES:
		return QUANTITY_REFERENCE_CYCLES;
	case PERF_COUNT_HW_INSTRUCTIONS:
		return QUANTITY_INSTRUCTIONS;
	default:
		return QUANTITY_NONE;
	}
}

struct counter_rule arch_rule(const struct arch *arch, const char *cpuid, uint32_t type,
			      uint64_t config)
{
	struct counter_rule plain = { .fixed = NO_FIXED };
	uint64_t code = config;

	if (type == PERF_TYPE_HW_CACHE)
		return plain;
	if (type == PERF_TYPE_HARDWARE) {
		plain.quantity = legacy_quantity(config);
		plain.counts_branches = (uint32_t)config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
		if (plain.quantity == QUANTITY_NONE || !arch->code_for)
			return plain;
		code = arch->code_for(cpuid, plain.quantity);
	}
	if (!code || !arch->rule)
		return plain;
	return arch->rule(cpuid, code);
}
