#include "resolve/tool.h"

#include "base/text.h"
#include "machine/core_pmu.h"

static const char *const literals[] = {
	[TOOL_HAS_PMEM] = "has_pmem",
	[TOOL_NUM_CORES] = "num_cores",
	[TOOL_NUM_CPUS] = "num_cpus",
	[TOOL_NUM_CPUS_ONLINE] = "num_cpus_online",
	[TOOL_NUM_DIES] = "num_dies",
	[TOOL_NUM_PACKAGES] = "num_packages",
	[TOOL_SLOTS] = "slots",
	[TOOL_SMT_ON] = "smt_on",
	[TOOL_TSC_FREQUENCY] = "system_tsc_freq",
	[TOOL_CORE_WIDE] = "core_wide",
	[TOOL_TARGET_CPU] = "target_cpu",
};

enum tool_class tool_class(uint64_t code)
{
	if (code == TOOL_DURATION)
		return CLASS_DURATION;
	if (code == TOOL_USER_TIME || code == TOOL_SYSTEM_TIME || code == TOOL_STEAL_TIME)
		return CLASS_CPU_TIME;
	if (code >= TOOL_HAS_PMEM && code <= TOOL_TARGET_CPU)
		return CLASS_CONSTANT;
	if (code == TOOL_RUN_COUNT)
		return CLASS_RUN_COUNT;
	if (code - TOOL_NET < NET_COLUMNS)
		return CLASS_NET;
	if (code - TOOL_STATM < STATM_COLUMNS || code - TOOL_ROLLUP < ROLLUP_LINES ||
	    code == TOOL_PEAK_RSS)
		return CLASS_MEMORY;
	return CLASS_UNKNOWN;
}

const char *tool_refusal(uint64_t code, const struct target *target)
{
	enum tool_class class = tool_class(code);
	bool whole_cpus = target->kind == TARGET_CPUS && !target->cgroups.count;

	if (class == CLASS_UNKNOWN)
		return "this version of hwmetric has no such tool event";
	if (class == CLASS_DURATION || class == CLASS_CONSTANT)
		return NULL;
	if (class == CLASS_RUN_COUNT)
		return target->kind == TARGET_BPF_PROGRAM
			       ? NULL
			       : "counts the runs of a BPF program, and needs -b";
	if (target->kind == TARGET_BPF_PROGRAM)
		return "cannot be told for a BPF program";
	if ((class == CLASS_NET || code == TOOL_STEAL_TIME) && !whole_cpus)
		return "is measured for the whole machine, not for a process or a cgroup, and needs -a";
	if (class == CLASS_MEMORY && target->cgroups.count)
		return "is measured for processes, not for a cgroup";
	if (code == TOOL_PEAK_RSS && whole_cpus)
		return "is measured for a workload or with -p: the peaks of all processes do not add up";
	return NULL;
}

enum tool tool_literal(const char *name)
{
	for (enum tool code = TOOL_HAS_PMEM; code <= TOOL_TARGET_CPU; code++)
		if (same_name(literals[code], name))
			return code;
	return 0;
}

strings tool_literal_names(struct arena *arena)
{
	strings names = { 0 };

	for (enum tool code = TOOL_HAS_PMEM; code <= TOOL_TARGET_CPU; code++)
		PUSH(arena, names, literals[code]);
	return names;
}

static bool counts_whole_cores(struct machine *machine, const struct target *target)
{
	if (target->kind != TARGET_CPUS || !target->all_cpus || target->cgroups.count)
		return false;
	if (target->cpus.count == machine_online(machine).count || !machine_smt_on(machine))
		return true;
	EACH(cpu, target->cpus) {
		cpuset siblings = machine_siblings(machine, *cpu);

		EACH(sibling, siblings)
			if (!cpuset_has(target->cpus, *sibling))
				return false;
	}
	return true;
}

static int highest_cpu(struct machine *machine)
{
	const char *text = machine_read(machine, "sys/devices/system/cpu/present");
	cpuset present;

	if (!text || !cpuset_parse(machine->arena, text, &present) || !present.count)
		present = machine_online(machine);
	return present.at[present.count - 1];
}

static bool has_pmem(struct machine *machine)
{
	if (strings_have(machine_list(machine, "sys/firmware/acpi/tables"), "NFIT"))
		machine_add_file(machine, "host/has_pmem", "1");
	return machine_read(machine, "host/has_pmem");
}

static struct value nonzero(double number, const char *reason)
{
	return (struct value){ number, number > 0 ? NULL : reason };
}

static double slots_of(struct machine *machine, const struct pmu *core)
{
	pmu_list cores = pmus_core(machine);

	core = core ? core : cores.count ? cores.at[0] : NULL;
	return core ? core_slots(core) : 0;
}

static size_t counted(struct machine *machine, const struct target *target, enum tool code)
{
	switch (code) {
	case TOOL_HAS_PMEM:
		return has_pmem(machine);
	case TOOL_NUM_CORES:
		return machine_count(machine, LEVEL_CORE);
	case TOOL_NUM_CPUS:
		return (size_t)highest_cpu(machine) + 1;
	case TOOL_NUM_CPUS_ONLINE:
		return machine_online(machine).count;
	case TOOL_NUM_DIES:
		return machine->arch->has_dies ? machine_count(machine, LEVEL_DIE) : 0;
	case TOOL_NUM_PACKAGES:
		return machine_count(machine, LEVEL_SOCKET);
	case TOOL_SMT_ON:
		return machine_smt_on(machine);
	case TOOL_CORE_WIDE:
		return counts_whole_cores(machine, target);
	default:
		return target_has_cpus(target);
	}
}

struct value tool_constant(struct machine *machine, const struct target *target,
			   const struct pmu *core, enum tool code)
{
	if (code == TOOL_SLOTS)
		return nonzero(slots_of(machine, core),
			       "#slots: the PMU does not give its slots (caps/slots)");
	if (code == TOOL_TSC_FREQUENCY)
		return nonzero(
			(double)machine_tsc_frequency(machine),
			"#system_tsc_freq: the CPU does not give the rate of its time-stamp counter");
	return (struct value){ (double)counted(machine, target, code), NULL };
}
