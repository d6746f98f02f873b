#include "top/choice.h"

#include <limits.h>

#include "base/text.h"

/* The first is stat's, but is 1 for any CPU, busy or not, and needs the right to open an event. */
#define TASK_CPU_USE "CPUs_utilized"
#define OTHER_CPU_USE "cpu_time_busy"

struct trial {
	bool has_values; /* what was added has some */
	unsigned rivals; /* the most groups that take turns on the cores' counters */
	size_t outputs;
};

const char *cpu_use_name(const struct graph *graph)
{
	EACH(output, graph->outputs)
		if (same(output->metric->name, OTHER_CPU_USE))
			return OTHER_CPU_USE;
	return TASK_CPU_USE;
}

/* The outputs from `first_new` on are those that were added. */
static struct trial try_request(struct arena *arena, const struct measure_request *request,
				size_t first_new)
{
	struct arena *scratch = arena_child(arena);
	struct measure_request quiet = *request;
	struct trial trial = { 0 };
	struct measurement *m;
	struct error ignored;

	quiet.warnings = NULL;
	m = measure_new(scratch, &quiet, &ignored);
	if (m) {
		struct setup setup = measure_setup(m);

		trial.outputs = setup.graph->outputs.count;
		for (size_t i = first_new; i < trial.outputs; i++)
			trial.has_values |= !metric_refusal(setup.graph->outputs.at[i].metric);
		EACH(group, setup.plan->groups)
			if (group->members.at[0]->pmu->kind == PMU_CORE)
				trial.rivals = MAX(trial.rivals, MAX(group->rivals, 1));
	}
	arena_free(scratch);
	return trial;
}

/* Keep a metric or group if it has a value here, with at most so many groups on the cores. */
static bool add_if_fit(struct arena *arena, struct measure_request *request, const char *name,
		       unsigned most_rivals)
{
	size_t before = try_request(arena, request, 0).outputs;
	struct trial trial;

	PUSH(arena, request->selection.metrics, name);
	trial = try_request(arena, request, before);
	if (trial.has_values && trial.rivals <= most_rivals)
		return true;
	request->selection.metrics.count--;
	return false;
}

static bool is_of_tasks(const struct measure_request *request)
{
	return request->target.pids || request->target.tids;
}

/* The kernel keeps the waits of tasks, cgroups and the machine, but not those of a CPU. */
static bool has_waits(const struct measure_request *request)
{
	return !request->target.cpus &&
	       bucket_kind_of(request->result.bucket_kind)->basis != BUCKETS_OF_CPUS;
}

static void add_cpu_use(struct arena *arena, struct measure_request *request)
{
	strings *metrics = &request->selection.metrics;

	EACH(name, *metrics)
		if (same_name(*name, OTHER_CPU_USE) ||
		    (is_of_tasks(request) && same_name(*name, TASK_CPU_USE)))
			return;
	if (!is_of_tasks(request) || !add_if_fit(arena, request, TASK_CPU_USE, UINT_MAX))
		PUSH(arena, *metrics, OTHER_CPU_USE);
}

static void add_trees(struct arena *arena, struct measure_request *request)
{
	struct selection *selection = &request->selection;

	if (has_waits(request))
		PUSH(arena, selection->default_groups, TIME_GROUP);
	PUSH(arena, selection->default_groups, "TopdownL1");
	if (!add_if_fit(arena, request, "ipc", UINT_MAX))
		add_if_fit(arena, request, "insn_per_cycle", UINT_MAX);
}

static bool names_nothing(const struct selection *selection)
{
	return !selection->metrics.count && !selection->events.count;
}

/* A row's verdict goes below the back end only where that costs the first level no certainty. */
void choose_for_rows(struct arena *arena, struct measure_request *request)
{
	bool is_default = names_nothing(&request->selection);
	unsigned rivals;

	request->selection.default_groups = (strings){ 0 };
	add_cpu_use(arena, request);
	if (!is_default)
		return;
	add_trees(arena, request);
	rivals = try_request(arena, request, 0).rivals;
	if (rivals && !add_if_fit(arena, request, "tma_backend_bound_group", rivals))
		add_if_fit(arena, request, "backend_bound_group", rivals);
}

void choose_for_one_row(struct arena *arena, struct measure_request *request)
{
	request->selection.default_groups = (strings){ 0 };
	add_cpu_use(arena, request);
	add_trees(arena, request);
	add_if_fit(arena, request, "TopdownL2", UINT_MAX);
}

/* The kernel serves a CPU's events before a task's, so any on the cores would starve the rows. */
void choose_for_machine(struct arena *arena, struct measure_request *request)
{
	static const char *const names[] = { "waiting_for_cpu", "memory_bandwidth",
					     "package_power" };

	PUSH(arena, request->selection.metrics, OTHER_CPU_USE);
	for (size_t i = 0; i < LENGTH(names); i++)
		add_if_fit(arena, request, names[i], 0);
}
