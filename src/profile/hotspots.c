/*
 * A function loses its share of the time, times the share of its slots that retire nothing. One
 * that is 90% memory bound and takes 1% of the time loses less than a sound one that takes half of
 * it. The function with the most time is always a hotspot: if it loses nothing, it does too much.
 */
#include "profile/hotspots.h"

#include "base/text.h"

/* The share of a bucket's work from which its other core type is worth a mark. */
#define NOTABLE_WORK 0.05

#define LEAST_LOST 0.02
#define LEAST_SHARE 0.05
#define LEAST_LINE_SHARE 0.05

enum {
	MOST_HOTSPOTS = 3,
	MOST_LINES = 3
};

/* Core types' slots differ in length, but not by so much that this picks one that did little. */
static double work_behind(const struct results *results, size_t bucket, const struct topdown *tree)
{
	double most = 0;

	EACH(node, tree->nodes) {
		if ((*node)->value->reason)
			continue;
		EACH(input, (*node)->output->inputs)
			most = MAX(most, results_count(results, bucket, *input)->value);
	}
	return most;
}

struct tree_choice choose_tree(struct arena *arena, const struct results *results, size_t bucket)
{
	topdown_list trees = topdown_trees(arena, results, bucket);
	const struct topdown *best = NULL;
	double most = 0, all = 0;

	EACH(tree, trees) {
		double work = work_behind(results, bucket, tree);

		all += work;
		if (work > most) {
			most = work;
			best = tree;
		}
	}
	return (struct tree_choice){ .tree = best, .is_partial = all - most > NOTABLE_WORK * all };
}

const struct topdown *main_tree(struct arena *arena, const struct results *results, size_t bucket)
{
	return choose_tree(arena, results, bucket).tree;
}

static bool is_under_retiring(const struct output *output)
{
	return output->level == 2 && output->parent && name_ends_with(output->parent, "retiring");
}

/* Without retiring or its children, only the bottleneck is known to be lost. */
static double percent_lost(const struct topdown *tree)
{
	double lost = tree->bottleneck ? tree->bottleneck->value->value : 0, useful = 0;
	size_t useful_parts = 0;

	EACH(each, tree->nodes) {
		const struct node *node = *each;

		if (node->value->reason)
			continue;
		if (is_useful_work(node->output))
			return 100 - node->value->value;
		if (is_under_retiring(node->output)) {
			useful += node->value->value;
			useful_parts++;
		}
	}
	if (useful_parts > 1)
		return 100 - useful;
	return tree->bottleneck && is_under_retiring(tree->bottleneck->output) ? 0 : lost;
}

/* NULL if it has no value, or `name` is NULL. */
static const struct node *node_named(const struct topdown *tree, const char *name)
{
	EACH(node, tree->nodes)
		if (same((*node)->output->metric->name, name) && !(*node)->value->reason)
			return *node;
	return NULL;
}

static int most_lost_first(const void *a, const void *b)
{
	return COMPARE(((const struct hotspot *)b)->lost, ((const struct hotspot *)a)->lost);
}

static struct hotspot hotspot_at(struct arena *arena, const struct profile_table *table,
				 size_t bucket)
{
	struct hotspot hotspot = { .bucket = bucket,
				   .tree = main_tree(arena, table->results, bucket) };
	const struct node *focus;
	double percent;

	if (!hotspot.tree)
		return hotspot;
	focus = node_named(hotspot.tree, table->focus);
	percent = focus ? focus->value->value : percent_lost(hotspot.tree);
	hotspot.is_focused = focus;
	hotspot.lost = table->rows[bucket].time_share * MIN(MAX(percent / 100, 0), 1);
	return hotspot;
}

hotspot_list profile_hotspots(struct arena *arena, const struct profile_table *table)
{
	const struct results *results = table->results;
	hotspot_list hotspots = { 0 };
	bool has_first = false;

	if (results->kind->id != BY_FUNCTION)
		return hotspots;
	for (size_t i = 0; i < results->buckets.count && table->rows[i].share >= LEAST_LOST; i++) {
		struct hotspot hotspot = hotspot_at(arena, table, i);

		if (!row_has_share(table, i))
			continue;
		if (hotspot.tree ? hotspot.lost >= LEAST_LOST : table->rows[i].share >= LEAST_SHARE)
			PUSH(arena, hotspots, hotspot);
	}
	SORT(arena, hotspots, most_lost_first);
	hotspots.count = MIN(hotspots.count, MOST_HOTSPOTS);
	EACH(hotspot, hotspots)
		has_first |= hotspot->bucket == 0;
	if (table->focus && hotspots.count)
		return hotspots;
	if (!has_first && results->buckets.count && row_has_share(table, 0))
		PUSH(arena, hotspots, hotspot_at(arena, table, 0));
	return hotspots;
}

struct line_sum {
	struct hot_line line;
	uint64_t samples;
};

static int hottest_first(const void *a, const void *b)
{
	const struct line_sum *x = *(struct line_sum *const *)a, *y = *(struct line_sum *const *)b;

	return COMPARE(y->line.share, x->line.share);
}

hot_line_list profile_hot_lines(struct arena *arena, const struct profile_table *table,
				const struct profile_function *function)
{
	const struct profile *profile = table->profile;
	VEC(struct line_sum *) sums = { 0 };
	hot_line_list hot = { 0 };
	struct map by_line = { 0 };
	double total = 0;

	EACH(count, profile->by_stack) {
		const struct profile_place *place = place_of_stack(profile, count->origin);
		double weight = weights_apply(table->weights, table->lead, count);
		struct line_sum *sum;
		const char *key;

		if (function_of_place(profile, place) != function || weight == 0)
			continue;
		total += weight;
		if (!place->frames.count || !place->frames.at[0].file || !place->frames.at[0].line)
			continue;
		key = arena_printf(arena, "%u %s", place->frames.at[0].line,
				   place->frames.at[0].file);
		sum = map_get(&by_line, key);
		if (!sum) {
			sum = CLONE(arena, (&(struct line_sum){ .line.place = place }));
			map_put(arena, &by_line, key, sum);
			PUSH(arena, sums, sum);
		}
		sum->line.share += weight;
		sum->samples += count->sum.samples;
	}
	SORT(arena, sums, hottest_first);
	EACH(sum, sums) {
		double share = (*sum)->line.share / total;

		if (hot.count < MOST_LINES && share >= LEAST_LINE_SHARE &&
		    (*sum)->samples >= LEAST_SAMPLES)
			PUSH(arena, hot, { .place = (*sum)->line.place, .share = share });
	}
	return hot;
}
