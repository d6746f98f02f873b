#include <assert.h>
#include <math.h>

#include "result/results.h"

struct inputs {
	const struct graph *graph;
	const struct count *counts;
	const struct value *nodes;
};

struct value evaluate_leaf(const struct graph *graph, const struct count *counts,
			   const struct value *nodes, const struct expr *leaf)
{
	const struct count *count;

	if (leaf->op == OP_METRIC)
		return nodes[leaf->index];
	assert(leaf->index < graph->tallies.count);
	count = &counts[leaf->index];
	if (count->state != COUNT_GOOD)
		return value_absent(count->named_reason);
	if (leaf->op == OP_READINGS)
		return (struct value){ .number = count->readings };
	return (struct value){ .number = count->value *
					 graph->tallies.at[leaf->index]->formula_scale };
}

static struct value read_leaf(void *context, const struct expr *leaf)
{
	const struct inputs *inputs = context;

	return evaluate_leaf(inputs->graph, inputs->counts, inputs->nodes, leaf);
}

static enum threshold threshold_of(struct inputs *inputs, const struct output *output)
{
	struct value crossed;

	if (!output->threshold)
		return THRESHOLD_UNKNOWN;
	crossed = expr_evaluate(output->threshold, read_leaf, inputs);
	if (crossed.reason)
		return THRESHOLD_UNKNOWN;
	return crossed.number != 0 ? THRESHOLD_BAD : THRESHOLD_GOOD;
}

/* A metric belongs in a bucket that has a reading of one of its inputs, or in all if it has none.
 */
static bool is_present(const struct inputs *inputs, const struct output *output)
{
	bool has_local_input = false;

	EACH(tally, output->inputs) {
		if ((*tally)->global)
			continue;
		if (inputs->counts[(*tally)->index].state != COUNT_ELSEWHERE)
			return true;
		has_local_input = true;
	}
	return !has_local_input;
}

static double coverage_of(const struct inputs *inputs, const struct output *output)
{
	double coverage = metric_refusal(output->metric) ? 0 : 1;

	EACH(tally, output->inputs)
		coverage = MIN(coverage, count_coverage(&inputs->counts[(*tally)->index]));
	return coverage;
}

static const struct reason *doubt_of(const struct inputs *inputs, const struct output *output)
{
	const struct reason *note = output->metric->note;

	if (note && note->code == REASON_WHOLE_CORE)
		return note;
	EACH(tally, output->inputs)
		if (inputs->counts[(*tally)->index].doubt)
			return inputs->counts[(*tally)->index].doubt;
	return NULL;
}

void evaluate_outputs(const struct graph *graph, const struct count *counts, struct value *nodes,
		      struct metric_value *values)
{
	struct inputs inputs = { .graph = graph, .counts = counts, .nodes = nodes };

	EACH(metric, graph->metrics)
		nodes[(*metric)->index] = expr_evaluate((*metric)->expr, read_leaf, &inputs);
	for (size_t i = 0; i < graph->outputs.count; i++) {
		const struct output *output = &graph->outputs.at[i];
		struct value value = nodes[output->metric->index];

		values[i] = (struct metric_value){ .value = value.number * output->metric->scale,
						   .reason = value.reason,
						   .present = is_present(&inputs, output),
						   .coverage = coverage_of(&inputs, output) };
		if (!isfinite(values[i].value))
			values[i].reason = reason_of(REASON_TOO_LARGE);
		if (values[i].reason)
			continue;
		values[i].threshold = threshold_of(&inputs, output);
		values[i].doubt = doubt_of(&inputs, output);
	}
}
