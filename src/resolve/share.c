/* Cutting a graph down to the share that one of two measurements takes. */
#include "resolve/resolver.h"

static bool is_of_tool(const struct tally *tally)
{
	return tally->events.count && tally->events.at[0]->pmu->kind == PMU_TOOL;
}

/* A formula with any other input stays with that, so that all its inputs see the same moments. */
static bool needs_only_tools(const struct output *output)
{
	bool has_local_input = false;

	EACH(input, output->inputs) {
		if (!is_of_tool(*input))
			return false;
		has_local_input |= !(*input)->global;
	}
	return has_local_input;
}

static void mark_threshold(struct resolver *r, struct output *output, bool tools)
{
	tally_list inputs;

	if (!output->threshold || r->selection->no_threshold)
		return;
	inputs = mark_needed(r, output->threshold, NEED_THRESHOLD);
	EACH(input, inputs)
		if (tools && !is_of_tool(*input))
			EACH(event, (*input)->events)
				(*event)->use.need = NEED_NONE;
}

/* What is refused stays in both shares, as only the one that opens it may know. */
static void keep_outputs(struct resolver *r, bool tools)
{
	struct graph *graph = r->graph;
	size_t kept = 0;

	EACH(output, graph->outputs) {
		if (!metric_refusal(output->metric) && needs_only_tools(output) != tools)
			continue;
		mark_needed(r, output->metric->expr, NEED_VALUE);
		mark_threshold(r, output, tools);
		graph->outputs.at[kept++] = *output;
	}
	graph->outputs.count = kept;
}

static void keep_shown(struct graph *graph, bool tools)
{
	size_t kept = 0;

	EACH(shown, graph->shown) {
		if (!shown->tally->refusal && is_of_tool(shown->tally) != tools)
			continue;
		need_tally(shown->tally, NEED_VALUE);
		graph->shown.at[kept++] = *shown;
	}
	graph->shown.count = kept;
}

bool keep_share(struct resolver *r, enum selection_share share, struct error *error)
{
	struct graph *graph = r->graph;

	graph->duration = resolve_event(r, "duration_time", error);
	if (!graph->duration)
		return false;
	EACH(event, graph->events)
		(*event)->use.need = NEED_NONE;
	need_tally(graph->duration, NEED_VALUE);
	keep_outputs(r, share == SHARE_TOOLS);
	keep_shown(graph, share == SHARE_TOOLS);
	return true;
}
