#include "result/checks.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

#define PASS_TOLERANCE 0.02

PRINTF(3, 4) static void say(struct checks *checks, const char *topic, const char *format, ...)
{
	va_list args;

	if (map_get(&checks->said, topic))
		return;
	map_add(checks->arena, &checks->said, text_copy(checks->arena, topic));
	va_start(args, format);
	strings_add_once(checks->arena, checks->request->notes,
			 arena_vprintf(checks->arena, format, args));
	va_end(args);
}

static void check_sites(struct checks *checks, const struct group *group,
			const struct sample *sample)
{
	for (size_t i = 0; i < group->sites.count; i++) {
		const uint64_t *reading = sample->cells + reading_at(group, i);
		struct site site = group->sites.at[i];
		bool missed = sample->ends_run && group->source == SOURCE_BPF_PROGRAM &&
			      reading[CELL_ENABLED] && !reading[CELL_RUNNING];
		char topic[64];

		if (!reading[CELL_STATE] && !missed)
			continue;
		snprintf(topic, sizeof(topic), "%d %d %zu",
			 reading[CELL_STATE] == READING_REMOVED ? site.cgroup : site.cpu,
			 (int)reading[CELL_STATE], missed ? group->offset : 0);
		if (reading[CELL_STATE] == READING_OFFLINE)
			say(checks, topic,
			    "CPU %d went offline; from then on the counts are those of the other CPUs",
			    site.cpu);
		else if (reading[CELL_STATE] == READING_REMOVED && site.cgroup >= 0)
			say(checks, topic, "the cgroup %s was removed",
			    checks->request->target->cgroups.at[site.cgroup].name);
		else if (missed)
			say(checks, topic, "%s never ran on CPU %d, though the BPF program did",
			    group->members.at[0]->name, site.cpu);
	}
}

static double sum_cell(const struct group *group, const uint64_t *cells, size_t cell)
{
	double sum = 0;

	for (size_t site = 0; site < group->sites.count; site++)
		sum += (double)cells[reading_at(group, site) + cell];
	return sum;
}

/* The count of an event of this duty in one pass, on one PMU or on all. */
static double pass_total(const struct plan *plan, const uint64_t *cells, unsigned pass,
			 const struct pmu *pmu, enum duty duty)
{
	double total = 0;

	EACH(group, plan->groups) {
		size_t i = 0;

		if (group->pass != pass || group->written ||
		    (pmu && group->members.at[0]->pmu != pmu))
			continue;
		while (i < group->members.count && group->members.at[i]->rule.duty != duty)
			i++;
		total += i < group->members.count ? sum_cell(group, cells, CELL_VALUES + i) : 0;
	}
	return total;
}

/* The most that a PMU's count differs between passes, as a share of the smallest pass. */
static double pass_difference(const struct plan *plan, const uint64_t *cells, const struct pmu *pmu,
			      enum duty duty)
{
	double least = HUGE_VAL, most = 0, smallest = HUGE_VAL;

	for (unsigned pass = 0; pass < plan->passes; pass++) {
		double whole = pass_total(plan, cells, pass, NULL, duty),
		       part = pass_total(plan, cells, pass, pmu, duty);

		if (whole == 0)
			continue;
		least = MIN(least, part);
		most = MAX(most, part);
		smallest = MIN(smallest, whole);
	}
	return most > 0 ? (most - least) / smallest : 0;
}

static void check_passes(struct checks *checks, const uint64_t *cells, enum duty duty,
			 const char *name)
{
	const struct plan *plan = checks->request->plan;
	pmu_list cores = plan->passes > 1 ? pmus_core(checks->request->machine) : (pmu_list){ 0 };
	double difference = cores.count ? pass_difference(plan, cells, NULL, duty) : 0;

	EACH(core, cores)
		difference = MAX(difference, pass_difference(plan, cells, *core, duty));
	if (difference > PASS_TOLERANCE)
		say(checks, name,
		    "the passes differ by %.1f%% in %s, so metrics whose inputs come from different passes may be off by as much",
		    100 * difference, name);
}

void checks_run(struct checks *checks, const struct sample *sample)
{
	EACH(group, checks->request->plan->groups)
		check_sites(checks, group, sample);
	if (!sample->ends_run)
		return;
	check_passes(checks, sample->cells, DUTY_INSTRUCTIONS, "instructions");
	check_passes(checks, sample->cells, DUTY_CYCLES, "cycles");
}
