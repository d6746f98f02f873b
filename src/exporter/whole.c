#include "exporter/whole.h"

#include <assert.h>
#include <math.h>

/* Two values that differ by this share of their size are one, rounded in two ways. */
#define ROUNDING 1e-9

static struct bounds scaled_bounds(struct bounds bounds, double factor)
{
	double low = bounds.low * factor, high = bounds.high * factor;

	return (struct bounds){ .known = bounds.known,
				.low = MIN(low, high),
				.high = MAX(low, high) };
}

static void scale_count(const struct tally *tally, struct count *count, double share,
			double seconds)
{
	double coverage = MIN(count_coverage(count) * share, 1);

	if (count->state == COUNT_IDLE)
		count->state = COUNT_GOOD;
	count->enabled = (uint64_t)(seconds * 1e9);
	count->running = (uint64_t)(coverage * (double)count->enabled);
	if (!tally->events.count || tally->events.at[0]->use.is_level)
		return;
	count->value /= share;
	count->bounds = scaled_bounds(count->bounds, 1 / share);
}

/* `whole` is the same formula over the scaled counts, without an interval or the checks. */
static void scale_value(struct metric_value *value, const struct metric_value *whole)
{
	double size = fabs(value->value) + bounds_margin(value->bounds, value->value);

	value->coverage = whole->coverage;
	if (value->reason || fabs(whole->value - value->value) <= ROUNDING * size)
		return;
	value->reason = whole->reason;
	if (value->value != 0)
		value->bounds = scaled_bounds(value->bounds, whole->value / value->value);
	else
		value->bounds.known = false;
	value->value = whole->value;
	if (!value->undecided)
		value->threshold = whole->threshold;
}

/* A rate that was left out of the idle windows would have too high a mean over time. */
static bool is_idle_rate(const struct output *output, const struct metric_value *value,
			 const struct metric_value *whole)
{
	if (!value->reason || whole->reason || whole->value != 0)
		return false;
	EACH(input, output->inputs)
		if ((*input)->global && !(*input)->events.at[0]->use.is_level)
			return true;
	return false;
}

const struct results *results_for_whole(struct arena *arena, const struct results *part,
					double seconds, bool had_pauses)
{
	const struct graph *graph = part->graph;
	size_t buckets = part->buckets.count;
	struct results *whole = CLONE(arena, part);
	struct value *nodes = NEW_ARRAY(arena, struct value, graph->metrics.count);
	struct metric_value *again = NEW_ARRAY(arena, struct metric_value, graph->outputs.count);

	assert(graph->duration);
	whole->counts = arena_copy(arena, part->counts,
				   buckets * graph->tallies.count * sizeof(*part->counts));
	whole->values = arena_copy(arena, part->values,
				   buckets * graph->outputs.count * sizeof(*part->values));
	for (size_t bucket = 0; bucket < buckets; bucket++) {
		struct count *counts = whole->counts + bucket * graph->tallies.count;
		struct metric_value *values = whole->values + bucket * graph->outputs.count;
		double on = MAX(counts[graph->duration->index].value, 1) * 1e-9;
		double share = had_pauses ? on / seconds : 1;

		EACH(tally, graph->tallies)
			scale_count(*tally, &counts[(*tally)->index], share, seconds);
		evaluate_outputs(graph, counts, nodes, again);
		for (size_t i = 0; i < graph->outputs.count; i++) {
			if (is_idle_rate(&graph->outputs.at[i], &values[i], &again[i]))
				values[i] = again[i];
			else
				scale_value(&values[i], &again[i]);
		}
	}
	return whole;
}
