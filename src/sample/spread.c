#include "sample/spread.h"

#include <errno.h>

/* Files should be found while their processes live, even if samples come slowly. */
#define DRAIN_PERIOD (100 * MILLISECOND)

struct spread {
	const struct plan *original;
	struct plan plan;
	uint64_t *cells;
	indexes *homes; /* by group, then site: the site of the original plan */
};

static void spread_group(struct arena *arena, cpuset all, struct group *group, indexes *homes)
{
	site_list sites = group->sites;
	cpuset cpus = all;

	EACH(event, group->members)
		if ((*event)->pmu->cpus.count)
			cpus = cpuset_intersect(arena, cpus, (*event)->pmu->cpus);
	group->sites = (site_list){ 0 };
	for (size_t home = 0; home < sites.count; home++) {
		struct site site = sites.at[home];

		EACH(cpu, cpus) {
			if (site.cpu >= 0 && site.cpu != *cpu)
				continue;
			PUSH(arena, group->sites,
			     { .cpu = *cpu, .thread = site.thread, .cgroup = site.cgroup });
			PUSH(arena, *homes, home);
		}
	}
}

/* A refusal is reported as one of the first event, which would have met the same. */
static bool track(struct counters *counters, struct site site, struct open_failure *failure)
{
	const struct count_request *request = &counters->request;
	const struct target *target = request->target;
	struct tracking tracking = { .stock = request->stock, .cpu = site.cpu };

	if (site.thread >= 0) {
		tracking.thread = &target->threads.at[site.thread];
		tracking.inherit = target->inherit;
		tracking.start_on_exec = target->kind == TARGET_WORKLOAD;
	}
	if (sampler_track(request->sampler, counters->arena, tracking) || errno == ESRCH)
		return true;
	return refuse_event(failure, request->plan->groups.at[0].members.at[0], site);
}

/* A process can map its code on any CPU, and then run it on one that is sampled. */
static bool track_target(struct counters *counters, struct open_failure *failure)
{
	const struct target *target = counters->request.target;
	cpuset cpus = sampler_cpus(counters->request.sampler);
	int first = target_has_cpus(target) ? -1 : 0;
	int end = target_has_cpus(target) ? 0 : (int)target->threads.count;

	for (int thread = first; thread < end; thread++)
		EACH(cpu, cpus)
			if (!track(counters,
				   (struct site){ .cpu = *cpu, .thread = thread, .cgroup = -1 },
				   failure))
				return false;
	return true;
}

struct spread *spread_open(struct counters *counters, struct open_failure *failure)
{
	const struct count_request *request = &counters->request;
	struct arena *arena = counters->arena;
	struct spread *spread = NEW(arena, struct spread);
	cpuset cpus = sampler_cpus(request->sampler);

	spread->original = request->plan;
	spread->plan.passes = request->plan->passes;
	spread->homes = NEW_ARRAY(arena, indexes, request->plan->groups.count);
	for (size_t i = 0; i < request->plan->groups.count; i++) {
		PUSH(arena, spread->plan.groups, request->plan->groups.at[i]);
		spread_group(arena, cpus, &spread->plan.groups.at[i], &spread->homes[i]);
	}
	readings_lay_out(&spread->plan);
	spread->cells = readings_new(arena, &spread->plan);
	counters_want_polls(counters, DRAIN_PERIOD);
	for (size_t i = 0; i < cpus.count; i++)
		counters_want_wakeups(counters, sampler_wait_fd(request->sampler, i));
	return track_target(counters, failure) ? spread : NULL;
}

const struct plan *spread_plan(const struct spread *spread)
{
	return &spread->plan;
}

uint64_t *spread_cells(const struct spread *spread)
{
	return spread->cells;
}

/* A thread's event is enabled on every CPU for all of the thread's time, and runs on one. */
static void add_reading(struct reading *sum, const struct reading *part, size_t members_count)
{
	sum->state = MAX(sum->state, part->state);
	sum->enabled = MAX(sum->enabled, part->enabled);
	sum->running += part->running;
	for (size_t i = 0; i < members_count; i++)
		sum->values[i] += part->values[i];
}

void spread_gather(const struct spread *spread, uint64_t *cells)
{
	readings_copy(spread->original, cells, NULL);
	for (size_t i = 0; i < spread->plan.groups.count; i++) {
		const struct group *group = &spread->plan.groups.at[i];

		for (size_t site = 0; site < group->sites.count; site++) {
			struct reading *sum = reading_of(cells, &spread->original->groups.at[i],
							 spread->homes[i].at[site]);

			add_reading(sum, reading_of(spread->cells, group, site),
				    group->members.count);
			sum->enabled = MAX(sum->enabled, sum->running);
		}
	}
}
