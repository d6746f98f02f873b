#include "machine/uncore.h"

#include <assert.h>

#include "base/text.h"

/* The more levels of the topology two CPUs share, the higher; 0 if not even the socket. */
static int nearness(struct machine *machine, int a, int b)
{
	static const enum level levels[] = { LEVEL_SOCKET, LEVEL_DIE, LEVEL_NODE, LEVEL_CLUSTER,
					     LEVEL_CORE };
	int score = 0, cache_level = 0;

	for (size_t i = 0; i < LENGTH(levels); i++) {
		if (machine_place(machine, a, levels[i]) != machine_place(machine, b, levels[i]))
			break;
		score += 2;
	}
	if (!score)
		return 0;
	/* The last-level cache breaks a tie: AMD has a domain for each one. */
	if (machine_cache(machine, a, &cache_level) == machine_cache(machine, b, &cache_level))
		score++;
	return score;
}

/*
 * Each CPU of a PMU's cpumask stands for a domain. Returns the position in the mask of the one
 * that holds `cpu`, or NO_INDEX. AMD's memory controllers and Arm's meshes have a PMU for each
 * socket, which either refuses another socket's CPU or counts its own socket all the same.
 */
static size_t domain_of(const struct pmu *pmu, int cpu)
{
	size_t domain = NO_INDEX;
	int best = 0;

	for (size_t i = 0; i < pmu->cpus.count; i++) {
		int score = nearness(pmu->machine, cpu, pmu->cpus.at[i]);

		if (score > best) {
			best = score;
			domain = i;
		}
	}
	return domain;
}

/* The drivers of Arm's clusters and CoreSight PMUs list the CPUs that they accept. */
static cpuset only_associated(struct arena *arena, const struct pmu *pmu, cpuset chosen)
{
	const char *text = machine_read(pmu->machine, PMU_FOLDER "/%s/associated_cpus", pmu->name);
	cpuset associated;

	if (!text || !cpuset_parse(arena, text, &associated) || !associated.count)
		return chosen;
	return cpuset_intersect(arena, chosen, associated);
}

cpuset uncore_served(struct arena *arena, const struct pmu *pmu)
{
	return only_associated(arena, pmu, machine_online(pmu->machine));
}

int uncore_reader(const struct pmu *pmu, int cpu)
{
	size_t domain = domain_of(pmu, cpu);

	return domain == NO_INDEX ? -1 : pmu->cpus.at[domain];
}

cpuset uncore_cpus(struct arena *arena, const struct pmu *pmu, cpuset chosen)
{
	cpuset cpus = { 0 };
	bool *covered;

	assert(pmu->kind == PMU_UNCORE);
	if (!pmu->cpus.count || chosen.count == machine_online(pmu->machine).count)
		return pmu->cpus;
	chosen = only_associated(arena, pmu, chosen);
	covered = NEW_ARRAY(arena, bool, pmu->cpus.count);
	EACH(cpu, chosen) {
		size_t domain = domain_of(pmu, *cpu);

		if (domain == NO_INDEX || covered[domain])
			continue;
		covered[domain] = true;
		PUSH(arena, cpus, *cpu);
		if (cpus.count == pmu->cpus.count)
			break;
	}
	return cpus;
}

bool uncore_is_elsewhere(struct arena *arena, const struct pmu *pmu, cpuset chosen)
{
	if (pmu->kind != PMU_UNCORE || !pmu->cpus.count || !chosen.count)
		return false;
	return !uncore_cpus(arena, pmu, chosen).count;
}

/* Nothing loads amd_uncore by itself, and cloud kernels ship Intel's in a package of extras. */
static const struct driver {
	const char *cpuid; /* how the ids of its CPUs start */
	const char *pmus;  /* how the names of its PMUs start */
	const char *module;
} drivers[] = {
	{ .cpuid = "AuthenticAMD",
	  .pmus = "amd_umc amd_df amd_l3 amd_nb amd_l2",
	  .module = "amd_uncore" },
	{ .cpuid = "HygonGenuine", .pmus = "amd_df amd_l3", .module = "amd_uncore" },
	{ .cpuid = "AuthenticAMD", .pmus = "power", .module = "rapl" },
	{ .cpuid = "GenuineIntel", .pmus = "power", .module = "rapl" },
	{ .cpuid = "GenuineIntel", .pmus = "cstate_", .module = "intel_cstate" },
	{ .cpuid = "GenuineIntel", .pmus = "uncore_", .module = "intel_uncore" },
	{ .cpuid = "0x", .pmus = "arm_cmn", .module = "arm_cmn" },
	{ .cpuid = "0x", .pmus = "arm_dsu", .module = "arm_dsu_pmu" },
};

static bool provides(struct arena *arena, const struct driver *driver, const char *pmu_name)
{
	strings prefixes = text_split(arena, driver->pmus, " ");

	EACH(prefix, prefixes)
		if (starts_with(pmu_name, *prefix))
			return true;
	return false;
}

static bool is_at_work(struct arena *arena, struct machine *machine, const struct driver *driver)
{
	strings prefixes = text_split(arena, driver->pmus, " ");

	EACH(prefix, prefixes)
		if (pmus_matching(machine, arena_printf(arena, "%s*", *prefix)).count)
			return true;
	return false;
}

const char *uncore_missing_module(struct arena *arena, struct machine *machine,
				  const char *pmu_name)
{
	if (!pmus_core(machine).count) /* a guest with no PMU gains none from a module */
		return NULL;
	for (const struct driver *driver = drivers; driver < drivers + LENGTH(drivers); driver++) {
		if (!name_starts_with(machine->cpuid, driver->cpuid) ||
		    !provides(arena, driver, pmu_name))
			continue;
		return is_at_work(arena, machine, driver) ? NULL : driver->module;
	}
	return NULL;
}

strings uncore_missing_modules(struct arena *arena, struct machine *machine)
{
	strings modules = { 0 };

	/* Which of Arm's PMUs a chip has cannot be told from its CPU. */
	if (machine->arch != &arch_x86 || !pmus_core(machine).count)
		return modules;
	for (const struct driver *driver = drivers; driver < drivers + LENGTH(drivers); driver++)
		if (name_starts_with(machine->cpuid, driver->cpuid) &&
		    !is_at_work(arena, machine, driver))
			PUSH(arena, modules, driver->module);
	return modules;
}
