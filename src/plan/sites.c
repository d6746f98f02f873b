#include "plan/sites.h"

#include "machine/uncore.h"
#include "tool/tool.h"

enum source source_of(const struct event *event, const struct target *target)
{
	if (event->encoding.flags & EVENT_LATENCY)
		return SOURCE_LATENCY;
	if (event->pmu->kind == PMU_TOOL && !provider_of(event->encoding.config[0])->counted_by_bpf)
		return SOURCE_TOOL;
	if (target->kind == TARGET_BPF_PROGRAM)
		return SOURCE_BPF_PROGRAM;
	return event->encoding.flags & EVENT_SHARED ? SOURCE_BPF_SHARED : SOURCE_PERF;
}

static bool share_die(struct machine *machine, int a, int b)
{
	return machine_place(machine, a, LEVEL_SOCKET) == machine_place(machine, b, LEVEL_SOCKET) &&
	       machine_place(machine, a, LEVEL_DIE) == machine_place(machine, b, LEVEL_DIE);
}

static cpuset first_of_each_die(struct arena *arena, struct machine *machine, cpuset all)
{
	cpuset cpus = { 0 };

	EACH(cpu, all) {
		bool covered = false;

		EACH(kept, cpus)
			covered |= share_die(machine, *cpu, *kept);
		if (!covered)
			PUSH(arena, cpus, *cpu);
	}
	return cpus;
}

static cpuset cpus_of(struct arena *arena, const struct event *event, cpuset cpus)
{
	const struct pmu *pmu = event->pmu;

	if (event->use.cpus.count)
		cpus = cpuset_intersect(arena, cpus, event->use.cpus);
	if (pmu->kind == PMU_UNCORE)
		return uncore_cpus(arena, pmu, cpus);
	if (pmu->cpus.count)
		cpus = cpuset_intersect(arena, cpus, pmu->cpus);
	if (event->use.per_pkg)
		return first_of_each_die(arena, pmu->machine, cpus);
	return cpus;
}

static site_list sites_on(struct arena *arena, const struct event *event,
			  const struct target *target, cpuset cpus)
{
	site_list sites = { 0 };
	int first = MAX(event->use.cgroup, -1), last = first;

	if (event->use.cgroup == EACH_CGROUP && target->cgroups.count) {
		first = 0;
		last = (int)target->cgroups.count - 1;
	}
	for (int cgroup = first; cgroup <= last; cgroup++)
		EACH(cpu, cpus)
			PUSH(arena, sites, { .cpu = *cpu, .thread = -1, .cgroup = cgroup });
	return sites;
}

static site_list thread_sites(struct arena *arena, size_t threads, cpuset cpus)
{
	site_list sites = { 0 };

	for (size_t i = 0; i < threads; i++)
		EACH(cpu, cpus)
			PUSH(arena, sites, { .cpu = *cpu, .thread = (int)i, .cgroup = -1 });
	return sites;
}

static site_list first_of_each_process(struct arena *arena, const struct target *target)
{
	struct map seen = { 0 };
	site_list sites = { 0 };

	for (size_t i = 0; i < target->threads.count; i++)
		if (map_add(arena, &seen, arena_printf(arena, "%d", target->threads.at[i].pid)))
			PUSH(arena, sites, { .cpu = -1, .thread = (int)i, .cgroup = -1 });
	return sites;
}

static site_list tool_sites(struct arena *arena, const struct event *event,
			    const struct target *target, enum tool_places places)
{
	int any_cpu = -1;
	cpuset anywhere = { .at = &any_cpu, .count = 1 }, cpus = target->cpus;

	if (target_has_cpus(target)) {
		if (places != TOOL_EACH_THREAD_OR_CPU || target->cgroups.count)
			cpus.count = 1;
		return sites_on(arena, event, target, cpus);
	}
	if (places == TOOL_EACH_PROCESS)
		return first_of_each_process(arena, target);
	return thread_sites(arena, places == TOOL_ONCE ? 1 : target->threads.count, anywhere);
}

site_list sites_of(struct arena *arena, const struct event *event, const struct target *target)
{
	enum source source = source_of(event, target);
	int any_cpu = -1;

	if (source == SOURCE_LATENCY)
		return tool_sites(arena, event, target, TOOL_ONCE);
	if (source == SOURCE_TOOL)
		return tool_sites(arena, event, target,
				  provider_of(event->encoding.config[0])->places);
	if (target_has_cpus(target))
		return sites_on(arena, event, target, cpus_of(arena, event, target->cpus));
	if (source == SOURCE_BPF_SHARED) /* one counter a CPU, credited to the threads together */
		return thread_sites(arena, 1,
				    cpus_of(arena, event, machine_online(event->pmu->machine)));
	if (event->use.cpus.count)
		return thread_sites(arena, target->threads.count, event->use.cpus);
	return thread_sites(arena, target->threads.count, (cpuset){ .at = &any_cpu, .count = 1 });
}
