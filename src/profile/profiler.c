#include "profile/profiler.h"

#include "plan/reading.h"
#include "plan/threads.h"

static void select_defaults(struct arena *arena, struct selection *selection)
{
	static const char *const groups[] = { "Profile", "TopdownL1", "TopdownL2" };

	selection->default_groups = (strings){ 0 };
	if (selection->events.count || selection->metrics.count)
		return;
	PUSH(arena, selection->events, { .list = "page-faults" });
	for (size_t i = 0; i < LENGTH(groups); i++)
		PUSH(arena, selection->default_groups, groups[i]);
}

struct profiler *profiler_new(struct arena *arena, const struct measure_request *request,
			      strings more_metrics, struct error *error)
{
	struct profiler *profiler = NEW(arena, struct profiler);
	struct measure_request sampled = *request;

	assert(request->timing.repeats == 1 && !request->timing.interval && !request->plan.passes);
	profiler->arena = arena;
	profiler->collector = collector_new(arena);
	select_defaults(arena, &sampled.selection);
	if (more_metrics.count)
		sampled.selection.metrics = more_metrics;
	sampled.selection.sampled = true;
	sampled.selection.share_counters = false;
	sampled.selection.hybrid_merge = true; /* a function is ranked by all of its count */
	sampled.result.bucket_kind = BY_MACHINE;
	sampled.sink = collector_sink(profiler->collector);
	profiler->m = measure_new(arena, &sampled, error);
	return profiler->m ? profiler : NULL;
}

/* That work would be in a profile of CPUs, and shares a core's caches with what is counted. */
static bool may_read_ahead(struct setup setup)
{
	EACH(group, setup.plan->groups)
		if (group_needs_counters(group))
			return false;
	return !target_has_cpus(setup.target);
}

static bool on_start(void *context, struct measurement *m, struct error *error)
{
	struct profiler *profiler = context;
	const struct run_hooks *hooks = profiler->hooks;

	collector_start(profiler->collector, measure_setup(m).machine, measure_opened_target(m),
			may_read_ahead(measure_setup(m)));
	return !hooks->start || hooks->start(hooks->context, m, error);
}

/* There is only one, and the events are closed by then. */
static bool on_snapshot(void *context, const struct snapshot *snapshot)
{
	struct profiler *profiler = context;
	const struct plan *plan = measure_setup(profiler->m).plan;
	uint64_t *cells = readings_new(profiler->arena, plan);

	readings_copy(plan, cells, snapshot->cells);
	profiler->snapshot = *snapshot;
	profiler->snapshot.cells = cells;
	profiler->snapshot.newcomers = (newcomer_list){ 0 };
	EACH(newcomer, snapshot->newcomers) {
		struct newcomer own = *newcomer;

		own.cells = arena_copy(profiler->arena, newcomer->cells,
				       cells_of_one_thread(plan) * sizeof(uint64_t));
		PUSH(profiler->arena, profiler->snapshot.newcomers, own);
	}
	profiler->has_profile = true;
	return true;
}

static void finish(struct profiler *profiler)
{
	struct measurement *m = profiler->m;
	struct setup setup = measure_setup(m);

	sampler_finish(measure_sampler(m));
	profiler->run = (struct profiled_run){
		.profile =
			collector_finish(profiler->collector, measure_sampler(m), measure_notes(m)),
		.request = { .graph = setup.graph,
			     .plan = setup.plan,
			     .target = setup.target,
			     .machine = setup.machine,
			     .options = setup.request->result,
			     .notes = measure_notes(m) },
		.counted = measure_aggregator(m),
	};
}

bool profiler_run(struct profiler *profiler, const struct run_hooks *hooks, struct error *error)
{
	struct run_hooks own = *hooks;

	profiler->hooks = hooks;
	own.context = profiler;
	own.start = on_start;
	own.snapshot = on_snapshot;
	own.progress = NULL;
	if (!measure_run(profiler->m, &own, error))
		return false;
	if (profiler->has_profile)
		finish(profiler);
	return true;
}
