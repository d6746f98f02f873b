/*
 * Functions are matched by name alone, since two builds are seldom in files of one name. One that a
 * profile lacks has a count of 0 there, with the error of having no sample.
 *
 * Top-down shares are compared as time. A function that got twice as slow by waiting for memory has
 * smaller shares of everything else, which did not get any better.
 */
#include "profile/difference.h"

#include <assert.h>
#include <math.h>

#include "base/text.h"
#include "profile/hotspots.h"

/* A function is compared if it has this much of some side, and is no accident of a few samples. */
#define LEAST_COMPARED_SHARE 0.005
#define LEAST_COMPARED_SAMPLES 10
/* A category is named if it has this much of the change, and more than its own margin. */
#define LEAST_PART_OF_CHANGE 0.4

struct differ {
	struct arena *arena;
	struct comparison *comparison;
	struct profile_difference *difference;
	struct map by_key; /* the functions that are compared */
};

struct side_of_profile {
	const struct profiled_run *run;
	const struct weights *weights;
	const struct tally *lead;
};

/* Not hypot(), for which every command would have to load libm. */
static double joint_margin(double a, double b)
{
	return sqrt(a * a + b * b);
}

static const char *cgroup_of(const struct side_of_profile *side, const struct profile_count *count)
{
	const struct target *target = side->run->request.target;

	return count->stream.cgroup < 0 ? NULL : target->cgroups.at[count->stream.cgroup].name;
}

static const char *key_of(struct arena *arena, const char *name, const char *cgroup)
{
	return cgroup ? arena_printf(arena, "%s %s", name, cgroup) : name;
}

static const struct profile_function *function_of(const struct side_of_profile *side,
						  const struct profile_count *count)
{
	const struct profile *profile = side->run->profile;

	return function_of_place(profile, place_of_stack(profile, count->origin));
}

struct function_sum {
	const struct profile_function *function;
	const char *key, *cgroup;
	double lead;
	uint64_t samples;
};

static void add_function(struct differ *d, const struct function_sum *sum)
{
	struct compared_function *function = NEW(d->arena, struct compared_function);

	*function = (struct compared_function){
		.name = sum->function->name,
		.short_name = sum->function->short_name,
		.cgroup = sum->cgroup,
		.sides = NEW_ARRAY(d->arena, struct function_on_side, d->comparison->sides.count),
	};
	map_put(d->arena, &d->by_key, sum->key, function);
	PUSH(d->arena, d->difference->functions, function);
}

static void choose_functions(struct differ *d, const struct side_of_profile *side)
{
	VEC(struct function_sum *) sums = { 0 };
	struct map by_key = { 0 };
	double total = 0;

	EACH(count, side->run->profile->by_stack) {
		double lead = weights_apply(side->weights, side->lead, count);
		struct function_sum fresh = { .function = function_of(side, count),
					      .cgroup = cgroup_of(side, count) };
		struct function_sum *sum;

		if (lead == 0)
			continue;
		fresh.key = key_of(d->arena, fresh.function->name, fresh.cgroup);
		sum = map_get(&by_key, fresh.key);
		if (!sum) {
			sum = CLONE(d->arena, &fresh);
			map_put(d->arena, &by_key, sum->key, sum);
			PUSH(d->arena, sums, sum);
		}
		sum->lead += lead;
		sum->samples += count->sum.samples;
		total += lead;
	}
	EACH(sum, sums)
		if ((*sum)->lead >= LEAST_COMPARED_SHARE * total &&
		    (*sum)->samples >= LEAST_COMPARED_SAMPLES && !map_get(&d->by_key, (*sum)->key))
			add_function(d, *sum);
}

/* In a cgroup that the side did not measure, a function has no counts at all. */
static int cgroup_named(const struct target *target, const char *name)
{
	for (size_t i = 0; i < target->cgroups.count; i++)
		if (same(target->cgroups.at[i].name, name))
			return (int)i;
	return -1;
}

/* A bucket for each compared function, in their order. */
static const struct results *results_of(struct differ *d, const struct side_of_profile *side)
{
	struct tabulator *tabulator = tabulator_new(d->arena, side->weights);
	struct map buckets = { 0 };

	tabulator_keep_thin_counts(tabulator);
	EACH(each, d->difference->functions) {
		const struct compared_function *function = *each;
		const char *key = key_of(d->arena, function->name, function->cgroup);
		size_t bucket = tabulator_add_bucket(
			tabulator, key, cgroup_named(side->run->request.target, function->cgroup));

		map_put(d->arena, &buckets, key, CLONE(d->arena, &bucket));
	}
	EACH(count, side->run->profile->by_stack) {
		const char *name = function_of(side, count)->name;
		const size_t *bucket =
			map_get(&buckets, key_of(d->arena, name, cgroup_of(side, count)));

		if (bucket)
			tabulator_add(tabulator, *bucket, count);
	}
	return tabulator_results(tabulator, bucket_kind_of(BY_FUNCTION));
}

static struct amount amount_of(const struct results *results, size_t bucket,
			       const struct tally *tally)
{
	const struct count *count = results_count(results, bucket, tally);

	return (struct amount){ .value = count->value * tally->scale,
				.margin =
					bounds_margin(count->bounds, count->value) * tally->scale };
}

static void find_categories(struct arena *arena, const struct results *results, size_t bucket,
			    struct function_on_side *function)
{
	const struct topdown *tree = main_tree(arena, results, bucket);
	struct amount time = function->time;

	for (size_t i = 0; tree && i < tree->nodes.count; i++) {
		const struct metric_value *value = tree->nodes.at[i]->value;
		double share = value->value / 100;
		double margin = bounds_margin(value->bounds, value->value) / 100;

		if (value->reason)
			continue;
		PUSH(arena, function->categories,
		     { .output = tree->nodes.at[i]->output,
		       .time = { .value = share * time.value,
				 .margin = joint_margin(margin * time.value,
							share * time.margin) } });
	}
}

static void add_rows(struct differ *d, size_t index, const struct side_of_profile *side)
{
	const struct results *results = results_of(d, side);
	const struct tally *time = results->graph->time;

	for (size_t bucket = 0; bucket < d->difference->functions.count; bucket++) {
		struct compared_function *function = d->difference->functions.at[bucket];
		struct function_on_side *own = &function->sides[index];
		const char *title = results->buckets.at[bucket].label;

		own->lead = amount_of(results, bucket, side->lead);
		own->time = amount_of(results, bucket, time);
		find_categories(d->arena, results, bucket, own);
		comparison_add_bucket(d->comparison, index, results, bucket, title);
		EACH(category, own->categories)
			comparison_add_entry(
				d->comparison, index,
				&(struct entry_of_run){
					.name = arena_printf(d->arena, "time_in_%s",
							     category->output->metric->name),
					.unit = time->unit,
					.bucket = title,
					.value = category->time.value,
					.margin = category->time.margin,
					.coverage = 1 });
		function->row = comparison_row(d->comparison, side->lead->name, title);
	}
}

static const struct tally *tally_named(const struct graph *graph, const char *name)
{
	EACH(shown, graph->shown)
		if (shown->asked && !shown->tally->refusal && same(shown->tally->name, name))
			return shown->tally;
	return NULL;
}

static bool all_have(const struct profiled_run *runs, size_t count, const struct tally *tally)
{
	for (size_t i = 0; i < count; i++)
		if (!tally_named(runs[i].request.graph, tally->name))
			return false;
	return true;
}

struct profile_difference *profiles_compare(struct arena *arena, const struct profiled_run *runs,
					    struct comparison *comparison, struct error *error)
{
	const struct graph *first = runs[0].request.graph;
	size_t count = comparison->sides.count;
	struct side_of_profile *sides = NEW_ARRAY(arena, struct side_of_profile, count);
	struct differ d = { .arena = arena,
			    .comparison = comparison,
			    .difference = NEW(arena, struct profile_difference) };
	const struct tally *lead = all_have(runs, count, first->lead) ? first->lead : first->time;

	if (!all_have(runs, count, lead)) {
		error_set(
			error, ERROR_INVALID,
			"only some of the profiles have %s; take them with the same events, targets "
			"and privileges",
			lead->name);
		return NULL;
	}
	*d.difference = (struct profile_difference){ .lead = lead,
						     .is_of_time = lead == first->time,
						     .totals = NEW_ARRAY(arena, double, count) };
	for (size_t i = 0; i < count; i++) {
		struct profile_table table =
			profile_tabulate(arena, &runs[i], bucket_kind_of(BY_FUNCTION), 1);

		sides[i] = (struct side_of_profile){
			.run = &runs[i],
			.weights = table.weights,
			.lead = tally_named(runs[i].request.graph, lead->name),
		};
		assert(sides[i].lead);
		comparison_add(comparison, i, table.totals, table.results->times.elapsed);
		for (size_t bucket = 0; bucket < table.totals->buckets.count; bucket++)
			d.difference->totals[i] +=
				amount_of(table.totals, bucket, sides[i].lead).value;
		choose_functions(&d, &sides[i]);
	}
	for (size_t i = 0; i < count; i++)
		add_rows(&d, i, &sides[i]);
	return d.difference;
}

struct amount amount_change(struct amount before, struct amount after)
{
	return (struct amount){ .value = after.value - before.value,
				.margin = joint_margin(before.margin, after.margin) };
}

/* Where a function has too few samples for a top-down, any part of its time may be in this one. */
static struct amount time_in(const struct function_on_side *function, const struct output *output)
{
	double half = function->time.value / 2;

	EACH(category, function->categories)
		if (same(category->output->metric->name, output->metric->name))
			return category->time;
	return (struct amount){ .value = half, .margin = half + function->time.margin };
}

static bool is_child(const struct function_on_side *function, const struct output *output,
		     const struct output *parent)
{
	if (parent)
		return same_name(output->parent, parent->metric->name) &&
		       output->level > parent->level;
	/* Nodes come by level. */
	return output->level == function->categories.at[0].output->level;
}

struct category_change category_of_change(const struct compared_function *function, size_t side,
					  const struct output *parent)
{
	const struct function_on_side *before = &function->sides[0],
				      *after = &function->sides[side];
	double whole = after->time.value - before->time.value, sign = whole < 0 ? -1 : 1;
	const struct function_on_side *longer = whole < 0 ? before : after;
	struct category_change best = { 0 };

	EACH(category, longer->categories) {
		const struct output *output = category->output;
		struct amount change =
			amount_change(time_in(before, output), time_in(after, output));

		if (is_child(longer, output, parent) &&
		    sign * change.value > sign * best.change.value)
			best = (struct category_change){ .output = output, .change = change };
	}
	if (sign * best.change.value < MAX(LEAST_PART_OF_CHANGE * fabs(whole), best.change.margin))
		best.output = NULL;
	return best;
}
