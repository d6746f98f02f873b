/* The constants of the machine and the target, as events and as #literals. */
#include "base/text.h"
#include "machine/core_pmu.h"
#include "tool/tool.h"

enum {
	HAS_PMEM = 4,
	NUM_CORES,
	NUM_CPUS,
	NUM_CPUS_ONLINE,
	NUM_DIES,
	NUM_PACKAGES,
	SLOTS,
	SMT_ON,
	TSC_FREQUENCY,
	CORE_WIDE,
	TARGET_CPU,

	FIRST_CODE = HAS_PMEM,
	LAST_CODE = TARGET_CPU
};

static const char *const literals[] = {
	[HAS_PMEM] = "has_pmem",
	[NUM_CORES] = "num_cores",
	[NUM_CPUS] = "num_cpus",
	[NUM_CPUS_ONLINE] = "num_cpus_online",
	[NUM_DIES] = "num_dies",
	[NUM_PACKAGES] = "num_packages",
	[SLOTS] = "slots",
	[SMT_ON] = "smt_on",
	[TSC_FREQUENCY] = "system_tsc_freq",
	[CORE_WIDE] = "core_wide",
	[TARGET_CPU] = "target_cpu",
};

uint64_t tool_literal(const char *name)
{
	for (uint64_t code = FIRST_CODE; code <= LAST_CODE; code++)
		if (same_name(literals[code], name))
			return code;
	return 0;
}

strings tool_literal_names(struct arena *arena)
{
	strings names = { 0 };

	for (uint64_t code = FIRST_CODE; code <= LAST_CODE; code++)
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

static struct value nonzero(double number, struct machine *machine, const char *literal,
			    enum reason_code otherwise)
{
	if (number > 0)
		return (struct value){ .number = number };
	return value_absent(reason_about(machine->arena, literal, reason_of(otherwise)));
}

static double slots_of(struct machine *machine, const struct pmu *core)
{
	pmu_list cores = pmus_core(machine);

	if (!core && cores.count)
		core = cores.at[0];
	return core ? core_slots(core) : 0;
}

static size_t counted(struct machine *machine, const struct target *target, uint64_t code)
{
	switch (code) {
	case HAS_PMEM:
		return has_pmem(machine);
	case NUM_CORES:
		return machine_count(machine, LEVEL_CORE);
	case NUM_CPUS:
		return (size_t)highest_cpu(machine) + 1;
	case NUM_CPUS_ONLINE:
		return machine_online(machine).count;
	case NUM_DIES:
		return machine->arch->has_dies ? machine_count(machine, LEVEL_DIE) : 0;
	case NUM_PACKAGES:
		return machine_count(machine, LEVEL_SOCKET);
	case SMT_ON:
		return machine_smt_on(machine);
	case CORE_WIDE:
		return counts_whole_cores(machine, target);
	default:
		return target_has_cpus(target);
	}
}

struct value tool_constant(struct machine *machine, const struct target *target,
			   const struct pmu *core, uint64_t code)
{
	if (code == SLOTS)
		return nonzero(slots_of(machine, core), machine, "#slots", REASON_UNKNOWN_SLOTS);
	if (code == TSC_FREQUENCY)
		return nonzero((double)machine_tsc_frequency(machine), machine, "#system_tsc_freq",
			       REASON_UNKNOWN_TSC);
	return (struct value){ .number = (double)counted(machine, target, code) };
}

void tool_read_constants(struct machine *machine, const struct target *target)
{
	for (uint64_t code = FIRST_CODE; code <= LAST_CODE; code++)
		tool_constant(machine, target, NULL, code);
}

struct constants {
	size_t count;
	uint64_t *values;
};

static void *open_constants(struct tool_group *group)
{
	struct constants *constants = NEW(group->arena, struct constants);

	constants->values = NEW_ARRAY(group->arena, uint64_t, group->codes.count);
	EACH(code, group->codes) {
		struct value value = tool_constant(group->machine, group->target, NULL, *code);

		constants->values[constants->count++] = (uint64_t)value.number;
	}
	return constants;
}

static struct tool_outcome read_constants(void *state, size_t site, uint64_t *values)
{
	const struct constants *constants = state;

	(void)site;
	memcpy(values, constants->values, constants->count * sizeof(*values));
	return (struct tool_outcome){ 0 };
}

const struct provider constant_provider = {
	.codes = { { .first = FIRST_CODE, .count = LAST_CODE - FIRST_CODE + 1 } },
	.places = TOOL_ONCE,
	.is_level = true,
	.is_global = true,
	.open = open_constants,
	.read = read_constants,
};
