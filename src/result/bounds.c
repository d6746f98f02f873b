/*
 * Each node of a formula is worked out with its slopes: how much it moves for one more of each
 * count. Its variance is then that of the counts' errors, weighted by those slopes. Errors that two
 * counts share cancel as they should: if branches and misses were both seen 10% too high, their
 * ratio has no error.
 *
 * A slope says nothing beyond a corner, such as that of max(0, x). Where the errors leave it open
 * which side of one holds, the node takes the less certain side's.
 *
 * After the slopes for the counts come those for the metrics, each of which may have an error of
 * its own. See allow_for_burst().
 */
#include "result/bounds.h"

#include <assert.h>
#include <math.h>

#include "base/text.h"

struct propagation {
	struct arena *arena;
	const struct graph *graph;
	const struct count *counts;
	const struct value *values; /* by metric */
	struct term *terms;	    /* by metric */
};

struct term {
	struct value value;
	const double *slopes; /* NULL if it is exact */
	bool is_signed;	      /* it could be negative */
	bool is_open;	      /* a truth value that the errors do not decide */
};

static bool is_estimate(const struct count *count)
{
	return count->state == COUNT_GOOD && count->error.is_estimate;
}

static size_t slope_count(const struct propagation *p)
{
	return p->graph->tallies.count + p->graph->metrics.count;
}

static double margin_of(const struct propagation *p, const double *slopes)
{
	struct replicates shared = { 0 };
	double variance = 0;

	if (!slopes)
		return 0;
	for (size_t i = 0; i < p->graph->tallies.count; i++) {
		const struct count_error *error = &p->counts[i].error;

		if (slopes[i] == 0)
			continue;
		variance += slopes[i] * slopes[i] * error->variance;
		if (error->shared)
			replicates_add(&shared, error->shared, slopes[i]);
	}
	for (size_t i = p->graph->tallies.count; i < slope_count(p); i++)
		variance += slopes[i] * slopes[i];
	return DEVIATIONS * sqrt(variance + replicates_variance(&shared));
}

/*
 * A count that came out too low also shows too little scatter. So what cannot be negative reaches
 * further up than down, by as much as twice.
 */
static double reach_up(double value, double margin)
{
	return margin * (1 + (margin < 2 * value ? margin / (2 * value) : 1));
}

/* The slopes of x * a + y * b. */
static const double *combine(const struct propagation *p, double x, struct term a, double y,
			     struct term b)
{
	double *slopes;

	if (!a.slopes && !b.slopes)
		return NULL;
	slopes = NEW_ARRAY(p->arena, double, slope_count(p));
	for (size_t i = 0; a.slopes && i < slope_count(p); i++)
		slopes[i] += x * a.slopes[i];
	for (size_t i = 0; b.slopes && i < slope_count(p); i++)
		slopes[i] += y * b.slopes[i];
	return slopes;
}

static bool can_tell_apart(const struct propagation *p, struct term a, struct term b)
{
	struct term lower = a.value.number < b.value.number ? a : b;
	double margin = margin_of(p, combine(p, 1, a, -1, b));

	if (lower.slopes && !lower.is_signed)
		margin = reach_up(lower.value.number, margin);
	return fabs(a.value.number - b.value.number) >= margin;
}

static const double *less_certain(const struct propagation *p, struct term a, struct term b)
{
	return margin_of(p, a.slopes) > margin_of(p, b.slopes) ? a.slopes : b.slopes;
}

static struct term term_of_leaf(const struct propagation *p, const struct expr *leaf)
{
	struct term term = { .value = evaluate_leaf(p->graph, p->counts, p->values, leaf) };
	const struct count_error *error;
	double *slopes;

	if (leaf->op == OP_METRIC)
		return p->terms[leaf->index];
	if (leaf->op != OP_COUNT || term.value.reason)
		return term;
	error = &p->counts[leaf->index].error;
	if (error->variance == 0 && !error->shared)
		return term;
	slopes = NEW_ARRAY(p->arena, double, slope_count(p));
	slopes[leaf->index] = p->graph->tallies.at[leaf->index]->formula_scale;
	term.slopes = slopes;
	return term;
}

/* 0 & x and 1 | x are certain if the 0 or the 1 is. */
static bool settles(enum op op, struct term operand)
{
	if (operand.value.reason || operand.is_open)
		return false;
	return op == (operand.value.number != 0 ? OP_OR : OP_AND);
}

static void set_extreme(const struct propagation *p, enum op op, struct term a, struct term b,
			struct term *term)
{
	if (!can_tell_apart(p, a, b))
		term->slopes = less_certain(p, a, b);
	else if (term->value.number == a.value.number)
		term->slopes = a.slopes;
	else
		term->slopes = b.slopes;
	if (op == OP_MAX)
		term->is_signed = a.is_signed && b.is_signed;
}

static struct term apply(const struct propagation *p, enum op op, struct term a, struct term b)
{
	struct term term = { .value = expr_apply(op, a.value, b.value),
			     .is_signed = a.is_signed || b.is_signed,
			     .is_open = a.is_open || b.is_open };
	double x = a.value.number, y = b.value.number;

	if (term.value.reason)
		return term;
	switch (op) {
	case OP_ADD:
		term.slopes = combine(p, 1, a, 1, b);
		break;
	case OP_SUBTRACT:
		term.slopes = combine(p, 1, a, -1, b);
		term.is_signed = true;
		break;
	case OP_NEGATE:
		term.slopes = combine(p, -1, a, 0, b);
		term.is_signed = true;
		break;
	case OP_MULTIPLY:
		term.slopes = combine(p, y, a, x, b);
		break;
	case OP_DIVIDE:
	case OP_RATIO:
		if (y != 0)
			term.slopes = combine(p, 1 / y, a, -x / y / y, b);
		break;
	case OP_MODULO:
		term.slopes = a.slopes;
		break;
	case OP_MIN:
	case OP_MAX:
		set_extreme(p, op, a, b, &term);
		break;
	case OP_LESS:
	case OP_GREATER:
		term.is_open |= !can_tell_apart(p, a, b);
		break;
	default:
		assert(op == OP_AND || op == OP_OR || op == OP_XOR);
		term.is_open &= !settles(op, a) && !settles(op, b);
	}
	return term;
}

static struct term term_of(const struct propagation *p, const struct expr *tree);

static struct term choose(const struct propagation *p, const struct expr *tree)
{
	struct term condition = term_of(p, tree->operand[0]), taken, other;
	bool holds = condition.value.number != 0;

	if (condition.value.reason)
		return condition;
	taken = term_of(p, tree->operand[holds ? 1 : 2]);
	if (!condition.is_open)
		return taken;
	other = term_of(p, tree->operand[holds ? 2 : 1]);
	if (!other.value.reason)
		taken.slopes = less_certain(p, other, taken);
	return taken;
}

static struct term term_of(const struct propagation *p, const struct expr *tree)
{
	struct term first;

	if (tree->op == OP_ABSENT)
		return (struct term){ .value = value_absent(tree->reason) };
	if (tree->op == OP_NUMBER)
		return (struct term){ .value.number = tree->number, .is_signed = tree->number < 0 };
	if (!tree->operand[0])
		return term_of_leaf(p, tree);
	if (tree->op == OP_IF)
		return choose(p, tree);
	first = term_of(p, tree->operand[0]);
	if (!tree->operand[1])
		return apply(p, tree->op, first, first);
	return apply(p, tree->op, first, term_of(p, tree->operand[1]));
}

static void bound_count(struct count *count)
{
	const struct count_error *error = &count->error;
	double variance = error->variance, margin;

	if (error->shared)
		variance += replicates_variance(error->shared);
	margin = DEVIATIONS * sqrt(variance);
	count->bounds = (struct bounds){ .known = true,
					 .low = MAX(count->value - margin, error->least),
					 .high = count->value + reach_up(count->value, margin) };
	count->bounds.low = MIN(count->bounds.low, count->value);
}

static bool rests_on_estimate(const struct propagation *p, const struct output *output)
{
	EACH(tally, output->inputs)
		if (is_estimate(&p->counts[(*tally)->index]))
			return true;
	return false;
}

static void bound_value(const struct propagation *p, const struct output *output,
			struct metric_value *value)
{
	struct term term = p->terms[output->metric->index];
	double margin = margin_of(p, term.slopes) * fabs(output->metric->scale);

	if (!isfinite(margin))
		return;
	value->bounds = (struct bounds){ .known = true,
					 .low = value->value - margin,
					 .high = value->value + margin };
	if (!term.is_signed && value->value >= 0) {
		value->bounds.low = MAX(value->bounds.low, 0);
		value->bounds.high = value->value + reach_up(value->value, margin);
	}
	if ((output->of_time || output->level) && starts_with(output->metric->unit, "%"))
		value->bounds.high = MIN(value->bounds.high, MAX(value->value, 100));
}

/* Of the input that had the fewest; 0 if none took turns. */
static double fewest_turns(const struct propagation *p, const struct output *output)
{
	double fewest = 0;

	EACH(tally, output->inputs) {
		double turns = p->counts[(*tally)->index].error.turns;

		if (turns > 0 && (fewest == 0 || turns < fewest))
			fewest = turns;
	}
	return fewest;
}

/*
 * A burst of work can fall wholly between two turns of a group, and leave no trace in its slices.
 * Nothing limits a count in such a burst, but a top-down node is at most all of the slots.
 */
static void allow_for_burst(const struct propagation *p, const struct output *output)
{
	struct term *term = &p->terms[output->metric->index];
	double turns = fewest_turns(p, output), whole = 100 / output->metric->scale;
	double margin = margin_of(p, term->slopes), least;
	double *slopes;

	if (!term->slopes || turns == 0 || !starts_with(output->metric->unit, "%"))
		return;
	least = MIN(whole - term->value.number, whole) / (turns + 1);
	if (least <= margin)
		return;
	slopes = arena_copy(p->arena, term->slopes, slope_count(p) * sizeof(*slopes));
	slopes[p->graph->tallies.count + output->metric->index] =
		sqrt(least * least - margin * margin) / DEVIATIONS;
	term->slopes = slopes;
}

void bounds_find(struct arena *scratch, const struct graph *graph, struct count *counts,
		 const struct value *nodes, struct metric_value *values)
{
	struct propagation p = {
		.arena = scratch, .graph = graph, .counts = counts, .values = nodes
	};
	bool any = false;

	for (size_t i = 0; i < graph->tallies.count; i++) {
		if (is_estimate(&counts[i]))
			bound_count(&counts[i]);
		any |= is_estimate(&counts[i]);
	}
	if (!any)
		return;
	p.terms = NEW_ARRAY(scratch, struct term, graph->metrics.count);
	EACH(metric, graph->metrics)
		p.terms[(*metric)->index] = term_of(&p, (*metric)->expr);
	EACH(output, graph->outputs)
		if (output->level && !output->of_time)
			allow_for_burst(&p, output);
	EACH(output, graph->outputs) {
		size_t i = (size_t)(output - graph->outputs.at);

		if (values[i].reason)
			continue;
		if (rests_on_estimate(&p, output))
			bound_value(&p, output, &values[i]);
		if (values[i].threshold && term_of(&p, output->threshold).is_open) {
			values[i].threshold = THRESHOLD_UNKNOWN;
			values[i].undecided = true;
		}
	}
	arena_reset(scratch);
}
