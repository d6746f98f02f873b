/*
 * Finds the events that a top-down divides by the cycles or the slots. Such an event matters only
 * when it comes about as often as they do, whatever it is called. That does not hold for one that
 * is divided by another event, or is a divisor: both may be rare. Nor does it hold below level 2,
 * where rare events are multiplied by what each costs.
 */
#include "resolve/resolver.h"

#define DEEPEST_LEVEL 2

struct metric_state {
	bool has_cycles; /* or slots, in its own formula or one that it refers to */
	bool visited[2]; /* outside a dividend, and in one */
};

struct search {
	const struct graph *graph;
	struct metric_state *metrics;
};

static bool has_cycles(const struct search *search, const struct expr *expr)
{
	if (expr->op == OP_METRIC)
		return search->metrics[expr->index].has_cycles;
	if (expr->op == OP_COUNT)
		EACH(event, search->graph->tallies.at[expr->index]->events)
			if (event_counts(*event, QUANTITY_CYCLES) ||
			    event_counts(*event, QUANTITY_SLOTS))
				return true;
	for (size_t i = 0; expr->op >= OP_NEGATE && i < LENGTH(expr->operand); i++)
		if (expr->operand[i] && has_cycles(search, expr->operand[i]))
			return true;
	return false;
}

static void visit(struct search *search, const struct expr *expr, bool over_cycles);

static void visit_metric(struct search *search, size_t index, bool over_cycles)
{
	if (search->metrics[index].visited[over_cycles])
		return;
	search->metrics[index].visited[over_cycles] = true;
	visit(search, search->graph->metrics.at[index]->expr, over_cycles);
}

static void visit(struct search *search, const struct expr *expr, bool over_cycles)
{
	bool divides = expr->op == OP_DIVIDE || expr->op == OP_RATIO;

	if (expr->op == OP_METRIC) {
		visit_metric(search, expr->index, over_cycles);
	} else if (expr->op == OP_COUNT) {
		EACH(event, search->graph->tallies.at[expr->index]->events)
			(*event)->use.of_pipeline |= over_cycles;
	} else if (divides && expr->operand[1]->op != OP_NUMBER) {
		visit(search, expr->operand[0], has_cycles(search, expr->operand[1]));
		visit(search, expr->operand[1], false);
	} else if (expr->op >= OP_NEGATE) {
		for (size_t i = 0; i < LENGTH(expr->operand) && expr->operand[i]; i++)
			visit(search, expr->operand[i], over_cycles);
	}
}

void mark_pipeline_events(struct arena *arena, const struct graph *graph)
{
	struct search search = {
		.graph = graph,
		.metrics = NEW_ARRAY(arena, struct metric_state, graph->metrics.count),
	};

	EACH(metric, graph->metrics)
		search.metrics[(*metric)->index].has_cycles = has_cycles(&search, (*metric)->expr);
	EACH(output, graph->outputs)
		if (output->level && output->level <= DEEPEST_LEVEL && !output->of_time)
			visit_metric(&search, output->metric->index, false);
}
