#include "result/time_verdict.h"

#include "base/text.h"

/* In points. A wait that is this near to the running time doubles the run, so it is named. */
#define CLOSE_CALL 2.0
/* In nanoseconds. Less than this may be only the start and the end of the run. */
#define LEAST_WAIT 3e6
/* In percent. A machine or a cgroup that had no more work than this is idle. */
#define LEAST_WORK 5.0

static bool is_named(const struct node *node, const char *name)
{
	return same_name(node->output->metric->name, name);
}

static const struct node *find_node(const struct topdown *tree, const char *name)
{
	EACH(node, tree->nodes)
		if (is_named(*node, name) && !value_caveat((*node)->value))
			return *node;
	return NULL;
}

/* A node's part of the time that was counted, in nanoseconds. */
static double time_of(const struct results *results, size_t bucket, const struct node *node)
{
	const struct count *count;

	if (!node->output->inputs.count)
		return 0;
	count = results_count(results, bucket, node->output->inputs.at[0]);
	return node->value->value / 100 * (double)count->enabled / MAX(count->readings, 1);
}

/* Of a machine or a cgroup, what is blocked for no known cause is idle, and holds nothing up. */
static double idle_share(const struct results *results, const struct topdown *tree)
{
	const char *code = reason_code_name(reason_of(REASON_TIME_FROM_PRESSURE));
	const struct node *unknown = find_node(tree, "blocked_unknown");

	if (!unknown || !results->notes)
		return 0;
	EACH(note, *results->notes)
		if (same(reason_code_name(*note), code)) /* a recording keeps only the code */
			return unknown->value->value;
	return 0;
}

static double weight_of(const struct node *node, double idle)
{
	if (is_named(node, "running"))
		return node->value->value - CLOSE_CALL;
	if (is_named(node, "blocked") || is_named(node, "blocked_unknown"))
		return node->value->value - idle;
	return node->value->value;
}

/* The heaviest child that has a sound value, leaving out `except`, which may be NULL. */
static const struct node *heaviest(const struct topdown *tree, const struct node *parent,
				   const struct node *except, double idle)
{
	const struct node *best = NULL;

	EACH(each, tree->nodes) {
		const struct node *node = *each;

		if (node->parent != parent || node == except || node->apart ||
		    value_caveat(node->value))
			continue;
		if (!best || weight_of(node, idle) > weight_of(best, idle))
			best = node;
	}
	return best;
}

/* Why sampling leaves it open whether `first` is heavier than all its siblings, or NULL. */
static const struct reason *doubt_of_lead(struct arena *arena, const struct topdown *tree,
					  const struct node *first, double idle)
{
	const struct node *second = heaviest(tree, first->parent, first, idle);
	double margins;

	if (!second)
		return NULL;
	margins = bounds_margin(first->value->bounds, first->value->value) +
		  bounds_margin(second->value->bounds, second->value->value);
	if (weight_of(first, idle) - weight_of(second, idle) >= margins)
		return NULL;
	return NEW_REASON(arena, REASON_TOO_FEW_LOOKS, .text = first->output->metric->name,
			  .detail = second->output->metric->name);
}

/* Why the top node `first` cannot be named, or NULL. One with most of the time needs no others. */
static const struct reason *doubt_of_top(struct arena *arena, const struct topdown *tree,
					 const struct node *first, double idle)
{
	if (first && weight_of(first, idle) > 50)
		return NULL;
	EACH(each, tree->nodes) {
		const struct node *node = *each;

		if (node->parent || node->apart || !value_caveat(node->value))
			continue;
		return NEW_REASON(arena,
				  node->value->reason ? REASON_NODE_ABSENT : REASON_NODE_IN_DOUBT,
				  .text = node->output->metric->name);
	}
	return 100 - idle < LEAST_WORK ? reason_of(REASON_MOSTLY_IDLE) : NULL;
}

void judge_time(struct arena *arena, const struct results *results, size_t bucket,
		struct topdown *tree)
{
	double idle = idle_share(results, tree);
	const struct node *top = heaviest(tree, NULL, NULL, idle), *child;
	size_t tops = 0;

	EACH(node, tree->nodes)
		tops += !(*node)->parent && !(*node)->apart;
	if (tops < 2) /* one node alone cannot be ranked */
		return;
	tree->verdict = doubt_of_top(arena, tree, top, idle);
	if (tree->verdict)
		return;
	if (!is_named(top, "running") && time_of(results, bucket, top) < LEAST_WAIT)
		tree->verdict = reason_of(REASON_TOO_BRIEF);
	else
		tree->verdict = doubt_of_lead(arena, tree, top, idle);
	if (tree->verdict)
		return;
	tree->bottleneck = top;
	child = heaviest(tree, top, NULL, idle);
	if (!child || child->value->threshold != THRESHOLD_BAD)
		return;
	tree->open_below = doubt_of_lead(arena, tree, child, idle);
	if (!tree->open_below)
		tree->bottleneck = child;
}

/* Why the pipeline is not the answer, given that the program's own running is not. */
static const struct reason *why_not_pipeline(struct arena *arena, const struct topdown *time)
{
	if (!time->bottleneck)
		return time->verdict;
	return NEW_REASON(arena, REASON_NOT_RUNNING,
			  .text = time->bottleneck->output->metric->name);
}

bool time_rules_out_pipeline(const struct topdown *time)
{
	if (time->bottleneck)
		return !is_named(time->bottleneck, "running");
	return time->verdict && time->verdict->code != REASON_NODE_ABSENT &&
	       time->verdict->code != REASON_NODE_IN_DOUBT;
}

void join_trees(struct arena *arena, topdown_list trees)
{
	struct topdown *time = trees.at;

	if (!trees.count || !time->of_time)
		return;
	EACH(tree, trees) {
		if (tree->of_time || (!tree->bottleneck && !tree->verdict))
			continue;
		if (time_rules_out_pipeline(time)) {
			tree->bottleneck = NULL;
			tree->open_below = NULL;
			tree->verdict = why_not_pipeline(arena, time);
			tree->is_under_time = true;
		} else if (time->bottleneck) {
			tree->above = time->bottleneck;
			tree->is_under_time = true;
			time->goes_on |= tree->bottleneck != NULL;
		}
	}
}
