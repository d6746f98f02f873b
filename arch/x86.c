#include <assert.h>

#include "arch/arch.h"
#include "base/text.h"

enum {
	EVENT_SELECT = 0xff,
	INTEL_INSTRUCTIONS = 0xc0,
	INTEL_BRANCHES = 0xc4,
	INTEL_CYCLES = 0x3c,
	INTEL_ANY_THREAD = 1 << 21,
	INTEL_CRYSTAL_CYCLES = 0x13c,
	INTEL_CRYSTAL_CYCLES_ALONE = 0x23c,
	INTEL_REFERENCE_CYCLES = 0x300,
	INTEL_SLOTS = 0x400,
	INTEL_GENERAL_SLOTS = 0x1a4,
	INTEL_LAST_FIXED = 0x700,
	INTEL_FIRST_TOPDOWN = 0x8000,
	INTEL_LAST_TOPDOWN = 0x8700,
	AMD_INSTRUCTIONS = 0xc0,
	AMD_BRANCHES = 0xc2,
	AMD_CYCLES = 0x76,
};

/* The hyphens that part an id's fields; those in a [set] do not. */
static int count_hyphens(const char *text)
{
	bool in_set = false;
	int count = 0;

	for (; *text; text++) {
		if (*text == '[')
			in_set = true;
		else if (*text == ']')
			in_set = false;
		else if (*text == '-' && !in_set)
			count++;
	}
	return count;
}

/* An id is vendor-family-model-stepping. The stepping counts only if the pattern has one. */
static bool id_matches(const char *pattern, const char *cpuid)
{
	char model[128];
	size_t length;

	if (count_hyphens(pattern) == 3 || count_hyphens(cpuid) != 3)
		return pattern_matches(pattern, cpuid);
	length = MIN((size_t)(strrchr(cpuid, '-') - cpuid), sizeof(model) - 1);
	memcpy(model, cpuid, length);
	model[length] = '\0';
	return pattern_matches(pattern, model);
}

/*
 * The kernel's mapfile gives these models to the row that takes what is left of their family,
 * which is a later generation's. Each also goes by a model that an earlier row lists rightly.
 */
static const struct misplaced {
	const char *start;	 /* of the id, up to the model's last digit */
	const char *last_digits; /* that the model may have */
	const char *listed_as;
} misplaced_models[] = {
	{ "AuthenticAMD-23-5", "0123456789abcdef", "AuthenticAMD-23-1" }, /* Zen 1 */
	{ "AuthenticAMD-25-3", "0123456789abcdef", "AuthenticAMD-25-1" }, /* Zen 3 */
	{ "AuthenticAMD-26-D", "01234567", "AuthenticAMD-26-2" },	  /* Zen 5 */
};

static const char *listed_as(const char *cpuid)
{
	for (size_t i = 0; i < LENGTH(misplaced_models); i++) {
		const struct misplaced *models = &misplaced_models[i];
		const char *rest;

		if (!name_starts_with(cpuid, models->start))
			continue;
		rest = cpuid + strlen(models->start);
		if (strcspn(rest, "-") == 1 && strchr(models->last_digits, lower(*rest)))
			return models->listed_as;
	}
	return NULL;
}

static bool matches(const char *pattern, const char *cpuid)
{
	const char *other_id;

	if (id_matches(pattern, cpuid))
		return true;
	if (!name_starts_with(pattern, "AuthenticAMD"))
		return false;
	other_id = listed_as(cpuid);
	return other_id && id_matches(pattern, other_id);
}

static bool is_intel(const char *cpuid)
{
	return name_starts_with(cpuid, "GenuineIntel");
}

static bool is_amd(const char *cpuid)
{
	return name_starts_with(cpuid, "AuthenticAMD") || name_starts_with(cpuid, "HygonGenuine");
}

/* Event 0 with unit mask N is the pseudo-code of fixed counter N - 1. */
static struct counter_rule pseudo_code_rule(uint64_t config)
{
	static const enum quantity quantities[INTEL_LAST_FIXED >> 8] = {
		QUANTITY_INSTRUCTIONS, QUANTITY_CYCLES, QUANTITY_REFERENCE_CYCLES, QUANTITY_SLOTS
	};
	int fixed = (int)(config >> 8) - 1;

	assert(fixed >= 0 && fixed < (int)LENGTH(quantities));
	return (struct counter_rule){ .quantity = quantities[fixed],
				      .fixed = fixed,
				      .fixed_only = true };
}

static struct counter_rule intel_rule(uint64_t config)
{
	bool is_pseudo_code = config && !(config & EVENT_SELECT);

	if (config == INTEL_INSTRUCTIONS)
		return (struct counter_rule){ .quantity = QUANTITY_INSTRUCTIONS, .fixed = 0 };
	if (config == INTEL_BRANCHES)
		return (struct counter_rule){ .fixed = NO_FIXED, .counts_branches = true };
	if (config == INTEL_GENERAL_SLOTS)
		return (struct counter_rule){ .fixed = NO_FIXED, .counts_slots = true };
	if (config == INTEL_CYCLES)
		return (struct counter_rule){ .quantity = QUANTITY_CYCLES, .fixed = 1 };
	if (config == (INTEL_CYCLES | INTEL_ANY_THREAD))
		return (struct counter_rule){ .fixed = 1,
					      .whole_core = true,
					      .is_other_clock = true };
	if (config == (INTEL_REFERENCE_CYCLES | INTEL_ANY_THREAD))
		return (struct counter_rule){ .quantity = QUANTITY_CORE_REFERENCE_CYCLES,
					      .fixed = 2,
					      .fixed_only = true,
					      .whole_core = true };
	if (config == INTEL_CRYSTAL_CYCLES || config == INTEL_CRYSTAL_CYCLES_ALONE)
		return (struct counter_rule){ .fixed = NO_FIXED, .is_other_clock = true };
	if (is_pseudo_code && config <= INTEL_LAST_FIXED)
		return pseudo_code_rule(config);
	if (is_pseudo_code && config >= INTEL_FIRST_TOPDOWN && config <= INTEL_LAST_TOPDOWN)
		return (struct counter_rule){ .quantity = QUANTITY_TOPDOWN,
					      .fixed = NO_FIXED,
					      .fixed_only = true };
	return (struct counter_rule){ .fixed = NO_FIXED, .whole_core = config & INTEL_ANY_THREAD };
}

static struct counter_rule rule(const char *cpuid, uint64_t config)
{
	if (is_intel(cpuid))
		return intel_rule(config);
	if (is_amd(cpuid) && config == AMD_CYCLES)
		return (struct counter_rule){ .quantity = QUANTITY_CYCLES, .fixed = NO_FIXED };
	if (is_amd(cpuid) && config == AMD_INSTRUCTIONS)
		return (struct counter_rule){ .quantity = QUANTITY_INSTRUCTIONS,
					      .fixed = NO_FIXED };
	return (struct counter_rule){ .fixed = NO_FIXED,
				      .counts_branches = is_amd(cpuid) && config == AMD_BRANCHES };
}

/* Skymont and the E-cores after it: in the hybrids from Lunar Lake on, and in Clearwater Forest. */
static bool has_fixed_topdown(const char *cpuid, const char *pmu)
{
	if (same(pmu, "cpu_atom"))
		return id_matches("GenuineIntel-(6-BD|6-C[56C]|6-[DE]5|18-[13])", cpuid);
	return id_matches("GenuineIntel-6-DD", cpuid);
}

static int fixed_on_core_type(const char *cpuid, const char *pmu, uint64_t config)
{
	static const uint64_t by_counter[] = {
		[4] = 0x073, /* TOPDOWN_BAD_SPECULATION.ALL */
		[5] = 0x19c, /* TOPDOWN_FE_BOUND.ALL */
		[6] = 0x2c2, /* TOPDOWN_RETIRING.ALL */
	};

	for (int counter = 4; counter < (int)LENGTH(by_counter); counter++)
		if (config == by_counter[counter] && has_fixed_topdown(cpuid, pmu))
			return counter;
	return NO_FIXED;
}

/*
 * A CHA of Skylake-X or Cascade Lake has two filter registers, the lower and the upper half of
 * config1. For the TOR events the driver keeps the upper, and the thread id if tid_en is set.
 */
static uint64_t dropped_filter(const char *cpuid, const char *pmu_family, uint64_t config)
{
	enum {
		TOR_INSERTS = 0x35,
		TOR_OCCUPANCY = 0x36,
		TID_ENABLE = 1 << 19,
		TID_FILTER = 0x1ff,
	};
	uint64_t event = config & EVENT_SELECT;

	if (!same(pmu_family, "cha") || (event != TOR_INSERTS && event != TOR_OCCUPANCY) ||
	    !id_matches("GenuineIntel-6-55", cpuid))
		return 0;
	return config & TID_ENABLE ? UINT32_MAX ^ TID_FILTER : UINT32_MAX;
}

static uint64_t code_for(const char *cpuid, enum quantity quantity)
{
	static const uint64_t intel[QUANTITY_COUNT] = {
		[QUANTITY_CYCLES] = INTEL_CYCLES,
		[QUANTITY_REFERENCE_CYCLES] = INTEL_REFERENCE_CYCLES,
		[QUANTITY_INSTRUCTIONS] = INTEL_INSTRUCTIONS,
		[QUANTITY_SLOTS] = INTEL_SLOTS,
		[QUANTITY_CORE_REFERENCE_CYCLES] = INTEL_REFERENCE_CYCLES | INTEL_ANY_THREAD,
	};
	static const uint64_t amd[QUANTITY_COUNT] = {
		[QUANTITY_CYCLES] = AMD_CYCLES,
		[QUANTITY_INSTRUCTIONS] = AMD_INSTRUCTIONS,
	};

	assert(quantity < LENGTH(intel));
	if (is_intel(cpuid))
		return intel[quantity];
	if (is_amd(cpuid))
		return amd[quantity];
	return 0;
}

const struct arch arch_x86 = {
	.name = "x86",
	.matches = matches,
	.rule = rule,
	.code_for = code_for,
	.fixed_on_core_type = fixed_on_core_type,
	.dropped_filter = dropped_filter,
	.core_pmu = "cpu",
	.core_format = "event=config:0-7,32-35\numask=config:8-15,40-47\nedge=config:18\n"
		       "pc=config:19\nany=config:21\ninv=config:23\ncmask=config:24-31\n"
		       "in_tx=config:32\nin_tx_cp=config:33\neq=config:36\n"
		       "offcore_rsp=config1:0-63\nldlat=config1:0-15\nfrontend=config1:0-23\n"
		       "snoop_rsp=config1:0-63",
	.general_counters = 4,
	.has_dies = true,
};
