#include "machine/core_pmu.h"

#include <linux/perf_event.h>

#include "base/text.h"

/* The names that the arm64 drivers give the legacy events in sysfs: Arm's, then Apple's. */
static const char *const arm_aliases[PERF_COUNT_HW_MAX][2] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { "cpu_cycles", "cycles" },
	[PERF_COUNT_HW_INSTRUCTIONS] = { "inst_retired", "instructions" },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { "l1d_cache" },
	[PERF_COUNT_HW_CACHE_MISSES] = { "l1d_cache_refill" },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { "br_retired", "pc_write_retired" },
	[PERF_COUNT_HW_BRANCH_MISSES] = { "br_mis_pred" },
	[PERF_COUNT_HW_BUS_CYCLES] = { "bus_cycles" },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = { "stall_frontend" },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = { "stall_backend" },
};

static bool is_arm(const struct pmu *core)
{
	return core->machine->arch == &arch_arm64;
}

/* 0 if sysfs does not name the event. */
static uint64_t arm_code_in_sysfs(struct pmu *core, uint64_t legacy)
{
	if (legacy >= LENGTH(arm_aliases))
		return 0;
	for (size_t i = 0; i < LENGTH(arm_aliases[legacy]) && arm_aliases[legacy][i]; i++) {
		struct alias alias;
		uint64_t code;

		if (!pmu_alias(core, arm_aliases[legacy][i], &alias))
			continue;
		if (starts_with(alias.terms, "event=") &&
		    parse_u64(alias.terms + strlen("event="), &code))
			return code;
	}
	return 0;
}

uint64_t core_code_for(struct pmu *core, enum quantity quantity)
{
	const struct machine *machine = core->machine;
	uint64_t code = 0;

	/* Not every arm64 core has Arm's PMU: Apple's numbers its events in its own way. */
	if (is_arm(core) && quantity == QUANTITY_CYCLES)
		code = arm_code_in_sysfs(core, PERF_COUNT_HW_CPU_CYCLES);
	if (is_arm(core) && quantity == QUANTITY_INSTRUCTIONS)
		code = arm_code_in_sysfs(core, PERF_COUNT_HW_INSTRUCTIONS);
	if (code || !machine->arch->code_for)
		return code;
	return machine->arch->code_for(machine->cpuid, quantity);
}

static struct counter_rule arm_raw_rule(struct pmu *core, uint64_t config)
{
	const struct machine *machine = core->machine;

	if (config == core_code_for(core, QUANTITY_CYCLES))
		return arch_rule(machine->arch, machine->cpuid, PERF_TYPE_HARDWARE,
				 PERF_COUNT_HW_CPU_CYCLES);
	if (config == core_code_for(core, QUANTITY_INSTRUCTIONS))
		return arch_rule(machine->arch, machine->cpuid, PERF_TYPE_HARDWARE,
				 PERF_COUNT_HW_INSTRUCTIONS);
	return (struct counter_rule){
		.fixed = NO_FIXED,
		.counts_slots = machine->arch->rule(machine->cpuid, config).counts_slots,
	};
}

struct counter_rule core_rule(struct pmu *core, uint32_t type, uint64_t config)
{
	const struct machine *machine = core->machine;
	const struct arch *arch = machine->arch;
	struct counter_rule rule = arch_rule(arch, machine->cpuid, type, config);

	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
		return rule;
	if (is_arm(core))
		return arm_raw_rule(core, config);
	if (rule.fixed == NO_FIXED && arch->fixed_on_core_type)
		rule.fixed = arch->fixed_on_core_type(machine->cpuid, core->name, config);
	return rule;
}

/*
 * With several core types, a legacy event names its PMU in the upper half of its config. Arm's
 * driver understands that only from Linux 6.6. The clocks, which every plan may need, do not
 * depend on the version at all.
 */
uint64_t core_code_for_legacy(struct pmu *core, uint64_t legacy)
{
	if (!is_arm(core) || pmus_core(core->machine).count < 2)
		return 0;
	if (legacy == PERF_COUNT_HW_CPU_CYCLES)
		return core_code_for(core, QUANTITY_CYCLES);
	if (legacy == PERF_COUNT_HW_INSTRUCTIONS)
		return core_code_for(core, QUANTITY_INSTRUCTIONS);
	if (machine_kernel_is_before(core->machine, 6, 6))
		return arm_code_in_sysfs(core, legacy);
	return 0;
}

/*
 * Intel's tables give INST_RETIRED.PREC_DIST the pseudo-code of fixed counter 0. Before Linux 5.18
 * that opens as event 0, which is undefined, and the kernel knows the event by its Skylake code.
 */
uint64_t core_code_for_kernel(const struct pmu *core, uint64_t config)
{
	enum {
		PREC_DIST = 0x100,
		PREC_DIST_OF_SKYLAKE = 0x1c0
	};

	if (config == PREC_DIST && name_starts_with(core->machine->cpuid, "GenuineIntel") &&
	    machine_kernel_is_before(core->machine, 5, 18))
		return PREC_DIST_OF_SKYLAKE;
	return config;
}

/* KVM hides the register behind caps/slots, so in a cloud guest the width goes by the CPU's id. */
unsigned core_slots(const struct pmu *core)
{
	struct machine *machine = core->machine;
	long slots = machine_number(machine, 0, PMU_FOLDER "/%s/caps/slots", core->name);

	if (slots > 0)
		return (unsigned)slots;
	if (!machine->arch->slots_per_cycle || !core->cpus.count)
		return 0;
	return machine->arch->slots_per_cycle(machine_cpuid_of(machine, core->cpus.at[0]));
}

/* It is one setting for the machine. A hybrid CPU has no "cpu", and shows it under "cpu_core". */
const char *core_freeze_on_smi_file(struct machine *machine)
{
	pmu_list cores = pmus_core(machine);
	const char *name = cores.count ? cores.at[0]->name : "cpu";

	EACH(core, cores) {
		if (machine_read(machine, PMU_FOLDER "/%s/freeze_on_smi", (*core)->name)) {
			name = (*core)->name;
			break;
		}
	}
	return arena_printf(machine->arena, "bus/event_source/devices/%s/freeze_on_smi", name);
}
