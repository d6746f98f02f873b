/* The sets of which what can be measured is, and the rest is dropped without an error. */
#include "base/text.h"
#include "catalog/common.h"
#include "resolve/resolver.h"

static bool is_hardware(const struct tally *tally)
{
	return tally->events.at[0]->pmu->kind == PMU_CORE;
}

static int software_counts_first(const void *a, const void *b)
{
	const struct shown *x = a, *y = b;

	return COMPARE(is_hardware(x->tally), is_hardware(y->tally));
}

static int default_rank(const struct output *output)
{
	bool hardware = false;

	EACH(input, output->inputs)
		hardware |= is_hardware(*input);
	return output->metric->entry->field[FIELD_DEFAULT_GROUP] ? 2 : hardware;
}

static int software_metrics_first(const void *a, const void *b)
{
	return COMPARE(default_rank(a), default_rank(b));
}

/* Of the pipeline's tree, the default set has the first level only; a profile's has two. */
static bool add_default_group(struct resolver *r, const char *group, struct error *error)
{
	entries members = same_name(group, OVERVIEW_GROUP) ? metrics_of_overview(r)
							   : metrics_of_group(r, group);
	struct graph *graph = r->graph;
	size_t shown = graph->shown.count, outputs = graph->outputs.count;
	int deepest = r->selection->sampled ? 2 : 1;

	EACH(entry, members)
		if ((resolve_is_of_time(*entry) || resolve_level(r->catalog, *entry) <= deepest) &&
		    !add_metric_entry(r, *entry, context_of_name(group, NULL), true, error))
			return false;
	if (graph->shown.count > shown)
		arena_sort(r->arena, graph->shown.at + shown, graph->shown.count - shown,
			   sizeof(struct shown), software_counts_first);
	if (graph->outputs.count > outputs)
		arena_sort(r->arena, graph->outputs.at + outputs, graph->outputs.count - outputs,
			   sizeof(struct output), software_metrics_first);
	return true;
}

static bool add_perf_default_group(struct resolver *r, const char *group, struct error *error)
{
	entries members = metrics_of_group(r, group), second = { 0 };

	if (same(group, "Default"))
		second = metrics_of_group(r, "TopdownL2");
	EACH(entry, second)
		PUSH(r->arena, members, *entry);
	EACH(entry, members)
		if (is_in_perf_default(r, *entry) &&
		    !add_metric_entry(r, *entry, context_of_name(group, NULL), true, error))
			return false;
	return true;
}

bool add_default_sets(struct resolver *r, struct error *error)
{
	bool as_perf = r->selection->perf_layout.is_wanted;

	EACH(group, r->selection->default_groups)
		if (!(as_perf ? add_perf_default_group : add_default_group)(r, *group, error))
			return false;
	return true;
}
