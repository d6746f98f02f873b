/* A hypervisor can offer a PMU whose events open and run, and always read zero. */
#include <sched.h>

#include "base/text.h"
#include "cli/doctor.h"
#include "measure/measure.h"

enum {
	SPINS = 2000000 /* a few milliseconds */
};

static void add_silent_counts(struct arena *arena, const struct results *results,
			      const struct pmu *core, strings *names)
{
	EACH(tally, results->graph->tallies) {
		const struct reason *reason = results_count(results, 0, *tally)->reason;

		if (!reason || reason->code != REASON_PMU_SILENT)
			continue;
		if ((*tally)->events.count == 1 && (*tally)->events.at[0]->pmu == core)
			strings_add_once(arena, names, text_copy(arena, (*tally)->name));
	}
}

/* What cannot be measured at all is for the other checks to explain. */
static void try_request(struct arena *arena, const struct measure_request *request,
			const char *core, strings *names)
{
	struct arena *scratch = arena_child(arena);
	struct error ignored;
	struct measurement *m = measure_new(scratch, request, &ignored);

	if (m && measure_open(m, &ignored)) {
		measure_enable(m, true);
		for (volatile int i = 0; i < SPINS; i++)
			continue;
		measure_read(m);
		add_silent_counts(arena, measure_total(m),
				  pmu_named(measure_setup(m).machine, core), names);
	}
	arena_free(scratch);
}

static void move_to(cpuset cpus)
{
	cpu_set_t mask;

	CPU_ZERO(&mask);
	EACH(cpu, cpus)
		CPU_SET((size_t)*cpu, &mask);
	sched_setaffinity(0, sizeof(mask), &mask);
}

strings silent_events(struct arena *arena, const char *events_path, const struct pmu *core)
{
	struct measure_request basic = { .events_path = events_path, .target.self = true };
	struct measure_request topdown = basic;
	strings names = { 0 };
	cpu_set_t before;
	bool moves = core->cpus.count && !sched_getaffinity(0, sizeof(before), &before);

	PUSH(arena, basic.selection.events, { .list = "cycles,instructions" });
	PUSH(arena, topdown.selection.metrics, "TopdownL1");
	if (moves)
		move_to(core->cpus);
	try_request(arena, &basic, core->name, &names);
	if (!names.count)
		try_request(arena, &topdown, core->name, &names);
	if (moves)
		sched_setaffinity(0, sizeof(before), &before);
	return names;
}
