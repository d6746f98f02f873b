#include "arch/arch.h"
#include "base/text.h"

/* The architected event numbers. */
enum {
	CPU_CYCLES = 0x11,
	INST_RETIRED = 0x08,
	OP_RETIRED = 0x3a,
	OP_SPEC = 0x3b,
	STALL_SLOT_BACKEND = 0x3d,
	STALL_SLOT = 0x3f,
};

/* Values of MIDR_EL1, the CPU id. */
enum {
	VARIANT_AND_REVISION = 0xf0000f,
	NEOVERSE_N2 = 0x410fd490,
	NEOVERSE_N3 = 0x410fd8e0,
	NEOVERSE_V1 = 0x410fd400,
	NEOVERSE_V2 = 0x410fd4f0,
	NEOVERSE_V3 = 0x410fd840,
	NEOVERSE_V3AE = 0x410fd830,
	COBALT_100 = 0x6d0fd490,
};

/* A MIDR has its implementer in bits 24 to 31, where a PowerPC version register has zeros. */
static bool owns(const char *cpuid)
{
	uint64_t midr;

	if (!name_starts_with(cpuid, "0x") || !parse_u64(cpuid, &midr))
		return false;
	return midr >> 24 || strlen(cpuid) > strlen("0x12345678");
}

static uint64_t part_of(uint64_t midr)
{
	return midr & ~(uint64_t)VARIANT_AND_REVISION;
}

/* The id by which the kernel's tables know the same core. */
static uint64_t listed_as(uint64_t midr)
{
	if (part_of(midr) == COBALT_100) /* an N2 r0p0, with its errata */
		return NEOVERSE_N2;
	if (part_of(midr) == NEOVERSE_V3)
		return NEOVERSE_V3AE | (midr & VARIANT_AND_REVISION);
	return midr;
}

/* A row holds for its part from its variant and revision on. */
static bool row_holds(uint64_t row, uint64_t midr)
{
	return part_of(row) == part_of(midr) && midr >= row;
}

static bool matches(const char *pattern, const char *cpuid)
{
	uint64_t row, midr;

	if (!parse_u64(pattern, &row) || !parse_u64(cpuid, &midr))
		return false;
	return row_holds(row, midr) || row_holds(row, listed_as(midr));
}

static struct counter_rule rule(const char *cpuid, uint64_t config)
{
	(void)cpuid;
	if (config == CPU_CYCLES)
		return (struct counter_rule){ .quantity = QUANTITY_CYCLES, .fixed = 0 };
	if (config == INST_RETIRED)
		return (struct counter_rule){ .quantity = QUANTITY_INSTRUCTIONS,
					      .fixed = NO_FIXED };
	if (config == OP_RETIRED || config == OP_SPEC ||
	    (config >= STALL_SLOT_BACKEND && config <= STALL_SLOT))
		return (struct counter_rule){ .fixed = NO_FIXED, .counts_slots = true };
	return (struct counter_rule){ .fixed = NO_FIXED };
}

static uint64_t code_for(const char *cpuid, enum quantity quantity)
{
	(void)cpuid;
	if (quantity == QUANTITY_CYCLES)
		return CPU_CYCLES;
	if (quantity == QUANTITY_INSTRUCTIONS)
		return INST_RETIRED;
	return 0;
}

static unsigned slots_per_cycle(const char *cpuid)
{
	uint64_t midr;

	if (!parse_u64(cpuid, &midr))
		return 0;
	switch (part_of(listed_as(midr))) {
	case NEOVERSE_N2:
	case NEOVERSE_N3:
		return 5;
	case NEOVERSE_V1:
	case NEOVERSE_V2:
		return 8;
	case NEOVERSE_V3AE:
		return 10;
	default:
		return 0;
	}
}

const struct arch arch_arm64 = {
	.name = "arm64",
	.owns = owns,
	.matches = matches,
	.rule = rule,
	.code_for = code_for,
	.slots_per_cycle = slots_per_cycle,
	.core_pmu = "armv8_pmuv3_0",
	.core_format = "event=config:0-15\nlong=config1:0\nrdpmc=config1:1",
	.general_counters = 6,
};
