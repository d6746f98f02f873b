#include "result/topdown.h"

#include "base/text.h"
#include "result/invariants.h"
#include "result/time_verdict.h"

/* In points. */
#define CLOSE_CALL 2.0
/* A verdict needs this much of the time that taking turns should have given each input, */
#define LEAST_FAIR_COVERAGE 0.2
/* and this much of the work that was done on the busiest CPU or core type. */
#define LEAST_WORK 0.05
/* Cores have 4 to 8 slots a cycle, which is near enough to compare amounts of work. */
#define TYPICAL_WIDTH 6

typedef VEC(struct node *) node_list;

bool is_topdown_share(const struct output *output)
{
	return output->level && (starts_with(output->metric->unit, "%") ||
				 starts_with(output->metric->unit, "percent"));
}

bool is_useful_work(const struct output *output)
{
	if (output->of_time)
		return same_name(output->metric->name, "running");
	return output->level == 1 && (name_ends_with(output->metric->name, "retiring") ||
				      same(output->common_name, "retiring"));
}

/* It is a candidate only where level 1 was not measured, and is no more a fault than its parent. */
static bool is_light_work(const struct output *output)
{
	return list_has_name(
		"tma_light_operations;tma_base;retiring_fastpath;retiring_from_fastpath",
		output->metric->name);
}

static int by_value(const void *a, const void *b)
{
	const struct node *x = *(struct node *const *)a, *y = *(struct node *const *)b;

	if (x->output->level != y->output->level)
		return COMPARE(x->output->level, y->output->level);
	if (x->value->reason || y->value->reason)
		return COMPARE(!!x->value->reason, !!y->value->reason);
	return COMPARE(y->value->value, x->value->value);
}

/* The cycles that an output's inputs show in a bucket, or 0 if they do not tell. */
static double cycles_behind(const struct results *results, size_t bucket,
			    const struct output *output)
{
	double cycles = 0;

	EACH(input, output->inputs) {
		enum quantity quantity = (*input)->events.at[0]->constraints.rule.quantity;
		double count = results_count(results, bucket, *input)->value;

		if (quantity == QUANTITY_CYCLES)
			cycles = MAX(cycles, count);
		if (quantity == QUANTITY_SLOTS || quantity == QUANTITY_TOPDOWN)
			cycles = MAX(cycles, count / TYPICAL_WIDTH);
	}
	return cycles;
}

/* Threads and cgroups are each of interest, but a CPU or a core type only where the work ran. */
static bool saw_little_work(const struct results *results, size_t bucket,
			    const struct topdown *tree)
{
	bool of_cpus = results->kind->basis != BUCKETS_OF_THREADS;
	double here = 0, most = 0;

	for (size_t other = 0; other < results->buckets.count; other++) {
		if (other != bucket && !(of_cpus && same(results->buckets.at[other].cgroup,
							 results->buckets.at[bucket].cgroup)))
			continue;
		EACH(output, results->graph->outputs) {
			double cycles;

			if (!is_topdown_share(output) ||
			    !same(output->metric->modifiers, tree->modifiers))
				continue;
			cycles = cycles_behind(results, other, output);
			most = MAX(most, cycles);
			if (other == bucket && same(output->metric->pmu, tree->pmu))
				here = MAX(here, cycles);
		}
	}
	return here > 0 && here < LEAST_WORK * most;
}

/* Whether a node's inputs were counted for far less than their fair share of the time. */
static bool is_starved(const struct results *results, size_t bucket, const struct node *node)
{
	EACH(input, node->output->inputs) {
		const struct count *count = results_count(results, bucket, *input);

		if (count_coverage(count) * MAX(count->rivals, 1) < LEAST_FAIR_COVERAGE)
			return true;
	}
	return false;
}

static bool node_is_sound(const struct node *node)
{
	return !node->out_of_range && !node->starved && !value_caveat(node->value);
}

static const struct reason *doubt_of_node(struct arena *arena, const struct node *node)
{
	const char *name = node->output->metric->name;

	if (node->value->reason)
		return NEW_REASON(arena, REASON_NODE_ABSENT, .text = name);
	if (node->starved)
		return NEW_REASON(arena, REASON_NODE_STARVED, .text = name,
				  .number = 100 * node->value->coverage);
	if (node->out_of_range)
		return NEW_REASON(arena, REASON_NODE_OUT_OF_RANGE, .text = name,
				  .number = node->value->value);
	if (node->value->doubt)
		return NEW_REASON(arena, REASON_NODE_IN_DOUBT, .text = name);
	return NULL;
}

/* Why the top of the tree cannot be trusted, or NULL. */
static const struct reason *doubt(struct arena *arena, const struct topdown *tree)
{
	bool sum_is_bad = false;
	double sum = 0;

	EACH(each, tree->nodes) {
		const struct node *node = *each;

		if (node->parent || node->apart)
			continue;
		if (node->value->doubt == reason_of(REASON_LEVEL_1_SUM) && !node->starved)
			sum_is_bad = true;
		else if (!node_is_sound(node))
			return doubt_of_node(arena, node);
		if (node->output->level == 1)
			sum += node->value->value;
	}
	if (sum_is_bad)
		return NEW_REASON(arena, REASON_BAD_SUM, .number = sum);
	return NULL;
}

static double margin_of(const struct node *node)
{
	return bounds_margin(node->value->bounds, node->value->value);
}

/* Why `first` does not stand out from `second`, or NULL. */
static const struct reason *why_level(struct arena *arena, const struct node *first,
				      const struct node *second)
{
	const char *name = first->output->metric->name, *other = second->output->metric->name;
	double lead = first->value->value - second->value->value;

	if (second->output->level != first->output->level)
		return NULL;
	if (lead < CLOSE_CALL)
		return NEW_REASON(arena, REASON_TOO_CLOSE, .text = name, .detail = other);
	if (lead < margin_of(first) + margin_of(second))
		return NEW_REASON(arena, REASON_CANNOT_TELL_APART, .text = name, .detail = other);
	return NULL;
}

/* The child that stands out as over its threshold. `open` is set if one might, but is not sure to.
 */
static const struct node *leading_child(struct arena *arena, const struct topdown *tree,
					const struct node *parent, const struct reason **open)
{
	const struct node *first = NULL;
	const struct reason *level = NULL;

	EACH(each, tree->nodes) {
		const struct node *node = *each;

		if (node->parent != parent || node->apart)
			continue;
		if (!node_is_sound(node))
			return NULL;
		if (is_light_work(node->output))
			continue;
		/* A threshold can be unknown because only some of its inputs were counted. */
		if (is_useful_work(node->output) || node->value->threshold == THRESHOLD_GOOD ||
		    (node->value->threshold == THRESHOLD_UNKNOWN && !first &&
		     !node->output->threshold))
			continue;
		if (!first)
			first = node;
		else if (!level)
			level = why_level(arena, first, node);
	}
	if (first && first->value->undecided)
		*open = NEW_REASON(arena, REASON_UNDECIDED, .text = first->output->metric->name);
	if (!first || first->value->threshold != THRESHOLD_BAD)
		return NULL;
	*open = level;
	return level ? NULL : first;
}

/* A profile takes neither --precision nor --passes. */
static const struct reason *for_samples(struct arena *arena, const struct reason *open)
{
	if (open->code == REASON_UNDECIDED)
		return NEW_REASON(arena, REASON_UNDECIDED_BY_SAMPLES, .text = open->text);
	if (open->code == REASON_CANNOT_TELL_APART)
		return NEW_REASON(arena, REASON_TOO_FEW_LOOKS, .text = open->text,
				  .detail = open->detail);
	return open;
}

static void judge(struct arena *arena, const struct results *results, size_t bucket,
		  struct topdown *tree)
{
	const struct reason *open = NULL;
	const struct node *next;
	size_t tops = 0;

	EACH(node, tree->nodes)
		tops += !(*node)->parent && !(*node)->apart;
	if (tops < 2) /* one node alone cannot be ranked */
		return;
	if (results->kind->basis != BUCKETS_OF_SAMPLES && saw_little_work(results, bucket, tree))
		tree->verdict = reason_of(REASON_LITTLE_WORK);
	else
		tree->verdict = doubt(arena, tree);
	if (tree->verdict)
		return;
	while ((next = leading_child(arena, tree, tree->bottleneck, &open)))
		tree->bottleneck = next;
	if (open && results->kind->basis == BUCKETS_OF_SAMPLES)
		open = for_samples(arena, open);
	if (tree->bottleneck)
		tree->open_below = open;
	else
		tree->verdict = open ? open : reason_of(REASON_NO_STALL);
}

static bool belongs_to(const struct topdown *tree, const struct output *output)
{
	return output->of_time == tree->of_time && same(output->metric->pmu, tree->pmu) &&
	       same(output->metric->modifiers, tree->modifiers);
}

static struct topdown tree_of(struct arena *arena, const struct results *results, size_t bucket,
			      const struct output *first)
{
	struct topdown tree = { .pmu = first->metric->pmu,
				.modifiers = first->metric->modifiers,
				.of_time = first->of_time };
	node_list all = { 0 };

	EACH(output, results->graph->outputs) {
		const struct metric_value *value = results_value(results, bucket, output);
		struct node node = { .output = output, .value = value };

		node.out_of_range = !value->reason && is_out_of_range(results->graph, value);
		node.starved = is_starved(results, bucket, &node);
		if (is_topdown_share(output) && value->present && belongs_to(&tree, output))
			PUSH(arena, all, CLONE(arena, &node));
	}
	SORT(arena, all, by_value);
	EACH(node, all)
		EACH(other, all)
			if ((*other)->output->level < (*node)->output->level &&
			    same_name((*node)->output->parent, (*other)->output->metric->name))
				(*node)->parent = *other;
	EACH(node, all) {
		(*node)->apart =
			!(*node)->parent && (*node)->output->level > all.at[0]->output->level;
		PUSH(arena, tree.nodes, *node);
	}
	if (tree.of_time)
		judge_time(arena, results, bucket, &tree);
	else
		judge(arena, results, bucket, &tree);
	return tree;
}

static int time_first(const void *a, const void *b)
{
	const struct topdown *x = a, *y = b;

	return COMPARE(y->of_time, x->of_time);
}

topdown_list topdown_trees(struct arena *arena, const struct results *results, size_t bucket)
{
	topdown_list trees = { 0 };

	EACH(output, results->graph->outputs) {
		bool has_tree = false;

		if (!is_topdown_share(output) || !results_value(results, bucket, output)->present)
			continue;
		EACH(tree, trees)
			has_tree |= belongs_to(tree, output);
		if (!has_tree)
			PUSH(arena, trees, tree_of(arena, results, bucket, output));
	}
	SORT(arena, trees, time_first);
	join_trees(arena, trees);
	return trees;
}

static void add_with_ancestors(struct arena *arena, node_path *path, const struct node *node)
{
	if (!node)
		return;
	add_with_ancestors(arena, path, node->parent);
	PUSH(arena, *path, node);
}

node_path topdown_path(struct arena *arena, const struct topdown *tree)
{
	node_path path = { 0 };

	if (tree->bottleneck)
		add_with_ancestors(arena, &path, tree->above);
	add_with_ancestors(arena, &path, tree->bottleneck);
	return path;
}

finding_list topdown_findings(struct arena *arena, topdown_list trees)
{
	finding_list findings = { 0 };

	EACH(tree, trees) {
		bool has_own_say = tree->bottleneck || (tree->verdict && !tree->is_under_time);

		if (has_own_say && !tree->goes_on)
			PUSH(arena, findings,
			     { .pmu = tree->pmu,
			       .path = topdown_path(arena, tree),
			       .reason = tree->bottleneck ? tree->open_below : tree->verdict });
	}
	return findings;
}

strings path_names(struct arena *arena, node_path path)
{
	strings names = { 0 };

	EACH(node, path)
		PUSH(arena, names, (*node)->output->metric->name);
	return names;
}
