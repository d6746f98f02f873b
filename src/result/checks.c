#include "result/checks.h"

#include <math.h>

#include "base/text.h"
#include "plan/reading.h"

#define PASS_TOLERANCE 0.02

/* Where cgroups come and go by design, that is no news, and the notes must not grow with it. */
static void check_site(const struct result_request *request, const struct group *group,
		       struct site site, const struct reading *reading, bool ends_run)
{
	bool never_ran = reading->enabled && !reading->running;

	if (reading->state == READING_OFFLINE)
		NOTE(request->notes, REASON_CPU_LOST, .number = site.cpu);
	else if (reading->state == READING_REMOVED && site.cgroup >= 0 && !request->options.forgets)
		NOTE(request->notes, REASON_CGROUP_LOST,
		     .text = request->target->cgroups.at[site.cgroup].name);
	else if (ends_run && never_ran && group->source == SOURCE_BPF_PROGRAM)
		NOTE(request->notes, REASON_MISSED_BPF_PROGRAM, .text = group->members.at[0]->name,
		     .number = site.cpu);
}

/* The count of a group's first event with this quantity, over all its sites. */
static double group_total(const struct group *group, const uint64_t *cells, enum quantity quantity)
{
	size_t member = 0;
	double total = 0;

	while (member < group->members.count &&
	       group->members.at[member]->constraints.rule.quantity != quantity)
		member++;
	for (size_t site = 0; member < group->members.count && site < group->sites.count; site++)
		total += (double)reading_of(cells, group, site)->values[member];
	return total;
}

/* `pmu` may be NULL for all. */
static double pass_total(const struct plan *plan, const uint64_t *cells, unsigned pass,
			 const struct pmu *pmu, enum quantity quantity)
{
	double total = 0;

	EACH(group, plan->groups)
		if (group->pass == pass && !group->written &&
		    (!pmu || group->members.at[0]->pmu == pmu))
			total += group_total(group, cells, quantity);
	return total;
}

/* The most that a PMU's count differs between passes, as a share of the smallest pass. */
static double pass_difference(const struct plan *plan, const uint64_t *cells, const struct pmu *pmu,
			      enum quantity quantity)
{
	double least = HUGE_VAL, most = 0, smallest = HUGE_VAL;

	for (unsigned pass = 0; pass < plan->passes; pass++) {
		double whole = pass_total(plan, cells, pass, NULL, quantity);
		double part = pass_total(plan, cells, pass, pmu, quantity);

		if (whole == 0)
			continue;
		least = MIN(least, part);
		most = MAX(most, part);
		smallest = MIN(smallest, whole);
	}
	return most > 0 ? (most - least) / smallest : 0;
}

static bool passes_are_known_to_differ(const struct notes *notes, const char *name)
{
	EACH(note, notes->all)
		if ((*note)->code == REASON_PASSES_DIFFER && same((*note)->text, name))
			return true;
	return false;
}

static void check_passes(const struct result_request *request, const uint64_t *cells,
			 enum quantity quantity, const char *name)
{
	pmu_list cores = pmus_core(request->machine);
	double difference = pass_difference(request->plan, cells, NULL, quantity);

	EACH(core, cores)
		difference =
			MAX(difference, pass_difference(request->plan, cells, *core, quantity));
	if (difference > PASS_TOLERANCE && !passes_are_known_to_differ(request->notes, name))
		NOTE(request->notes, REASON_PASSES_DIFFER, .text = name,
		     .number = 100 * difference);
}

void check_readings(const struct result_request *request, const uint64_t *cells, bool ends_run)
{
	EACH(group, request->plan->groups)
		for (size_t site = 0; site < group->sites.count; site++)
			check_site(request, group, group->sites.at[site],
				   reading_of(cells, group, site), ends_run);
	if (ends_run && request->plan->passes > 1) {
		check_passes(request, cells, QUANTITY_INSTRUCTIONS, "instructions");
		check_passes(request, cells, QUANTITY_CYCLES, "cycles");
	}
}
