/* Sums of samples to results, in which a value is absent if it has too few samples. */
#include "profile/weights.h"

/* What is in no sample may have been unlike the rest. From this share of all, values say so. */
#define DOUBTFUL_GAP 0.1

struct sampled_bucket {
	const char *label;
	int cgroup;
	struct sample_sum *slots;
};

struct tabulator {
	struct arena *arena;
	const struct weights *weights;
	VEC(struct sampled_bucket) buckets;
	bool keeps_thin_counts;
};

struct tabulator *tabulator_new(struct arena *arena, const struct weights *weights)
{
	return CLONE(arena, (&(struct tabulator){ .arena = arena, .weights = weights }));
}

void tabulator_keep_thin_counts(struct tabulator *t)
{
	t->keeps_thin_counts = true;
}

size_t tabulator_add_bucket(struct tabulator *t, const char *label, int cgroup)
{
	PUSH(t->arena, t->buckets,
	     { .label = label,
	       .cgroup = cgroup,
	       .slots = NEW_ARRAY(t->arena, struct sample_sum, t->weights->slots) });
	return t->buckets.count - 1;
}

void tabulator_add(struct tabulator *t, size_t bucket, const struct profile_count *count)
{
	size_t slot = slot_of_member(t->weights, count->stream.group, count->stream.member);

	assert(bucket < t->buckets.count && t->buckets.at[bucket].cgroup == count->stream.cgroup);
	sample_sum_add(&t->buckets.at[bucket].slots[slot], count->sum);
}

/* No samples of an event is a finding, if there are enough of another to show that the code ran. */
static bool is_thin(const struct weights *w, const struct sampled_bucket *bucket)
{
	EACH(event, w->run.request.graph->events)
		if (samples_of_event(w, *event, bucket->slots).samples >= LEAST_SAMPLES)
			return false;
	return true;
}

static void fill_estimates(const struct tabulator *t, const struct sampled_bucket *bucket,
			   const struct bucket_kind *kind, struct estimate *estimates)
{
	const struct weights *w = t->weights;
	bool of_code = kind->basis == BUCKETS_OF_SAMPLES && kind->origin != ORIGIN_THREAD;
	bool thin = !t->keeps_thin_counts && is_thin(w, bucket);

	EACH(event, w->run.request.graph->events) {
		struct estimate *estimate = &estimates[(*event)->index];

		*estimate = estimate_from_samples(w, bucket->cgroup, *event, bucket->slots);
		if (of_code && estimate->variance > 0)
			estimate->variance += variance_of_repeats(w, bucket->cgroup, *event);
		if (thin && estimate->covered && !cause_spoils(estimate->cause) &&
		    !weight_of(w, bucket->cgroup, *event)->takes_all)
			estimate->cause = CAUSE_FEW_SAMPLES;
	}
}

/* What is known of the counts in one part of a formula, for one bucket. */
struct support {
	uint64_t samples;
	bool is_sampled;       /* some count in it is an estimate */
	bool has_thin_divisor; /* here or below */
};

struct support_search {
	const struct weights *weights;
	const struct sampled_bucket *bucket;
	struct support *of_metric;
};

static struct support support_of_tally(const struct support_search *search,
				       const struct tally *tally)
{
	const struct weights *w = search->weights;
	struct support support = { 0 };

	EACH(event, tally->events) {
		support.samples += samples_of_event(w, *event, search->bucket->slots).samples;
		support.is_sampled |= !weight_of(w, search->bucket->cgroup, *event)->takes_all;
	}
	return support;
}

static struct support support_of(const struct support_search *search, const struct expr *expr)
{
	bool divides = expr->op == OP_DIVIDE || expr->op == OP_RATIO;
	struct support all = { 0 };

	if (expr->op == OP_METRIC)
		return search->of_metric[expr->index];
	if (expr->op == OP_COUNT)
		return support_of_tally(
			search, search->weights->run.request.graph->tallies.at[expr->index]);
	for (size_t i = 0; expr->op >= OP_NEGATE && i < LENGTH(expr->operand); i++) {
		struct support part;

		if (!expr->operand[i])
			break;
		part = support_of(search, expr->operand[i]);
		all.samples += part.samples;
		all.is_sampled |= part.is_sampled;
		all.has_thin_divisor |= part.has_thin_divisor;
		if (divides && i == 1 && part.is_sampled && part.samples < LEAST_DIVISOR_SAMPLES)
			all.has_thin_divisor = true;
	}
	return all;
}

static void withhold_thin_ratios(const struct support_search *search, struct metric_value *values)
{
	const struct graph *graph = search->weights->run.request.graph;

	EACH(metric, graph->metrics)
		search->of_metric[(*metric)->index] = support_of(search, (*metric)->expr);
	for (size_t i = 0; i < graph->outputs.count; i++) {
		struct metric_value *value = &values[i];
		bool has_better_reason =
			value->reason && value->reason->code != REASON_DIVISION_BY_ZERO;

		if (search->of_metric[graph->outputs.at[i].metric->index].has_thin_divisor &&
		    !has_better_reason)
			*value = (struct metric_value){ .present = value->present,
							.together = value->together,
							.coverage = value->coverage,
							.reason = reason_of(REASON_FEW_SAMPLES) };
	}
}

static const struct reason *doubt_of_gaps(const struct weights *w, const struct tally *tally)
{
	struct sampler_totals totals = w->run.profile->totals;

	if ((double)totals.lost > DOUBTFUL_GAP * ((double)totals.lost + (double)totals.taken))
		return reason_of(REASON_MANY_LOST);
	if (weights_throttled_share(w) > DOUBTFUL_GAP)
		return reason_of(REASON_MUCH_THROTTLED);
	EACH(event, tally->events)
		if (weights_unseen_share(w, *event) > DOUBTFUL_GAP)
			return reason_of(REASON_MUCH_UNSEEN);
	return NULL;
}

static void doubt_tally(const struct results *results, const struct tally *tally,
			const struct reason *doubt)
{
	const struct graph *graph = results->graph;

	for (size_t bucket = 0; bucket < results->buckets.count; bucket++) {
		struct count *count =
			&results->counts[bucket * graph->tallies.count + tally->index];

		if (!count_caveat(count))
			count->doubt = doubt;
		for (size_t i = 0; i < graph->outputs.count; i++) {
			struct metric_value *value =
				&results->values[bucket * graph->outputs.count + i];

			EACH(input, graph->outputs.at[i].inputs)
				if (*input == tally && !value_caveat(value))
					value->doubt = doubt;
		}
	}
}

static struct bucket bucket_at(const struct tabulator *t, size_t index)
{
	const struct target *target = t->weights->run.request.target;
	const struct sampled_bucket *own = &t->buckets.at[index];
	struct bucket bucket = { .label = own->label, .id = { (int)index } };

	if (target->cgroups.count)
		bucket.cgroup = own->cgroup < 0 ? "" : target->cgroups.at[own->cgroup].name;
	return bucket;
}

const struct results *tabulator_results(struct tabulator *t, const struct bucket_kind *kind)
{
	const struct weights *w = t->weights;
	const struct graph *graph = w->run.request.graph;
	struct support_search search = {
		.weights = w, .of_metric = NEW_ARRAY(t->arena, struct support, graph->metrics.count)
	};
	struct result_request request = w->run.request;
	struct aggregator *aggregator;
	struct results *results;
	struct error unused; /* every target suits these kinds */

	request.options.bucket_kind = kind->id;
	aggregator = aggregator_new(t->arena, &request, &unused);
	assert(aggregator);
	for (size_t i = 0; i < t->buckets.count; i++)
		fill_estimates(t, &t->buckets.at[i], kind,
			       aggregator_estimates(aggregator, bucket_at(t, i)));
	results = CLONE(t->arena, aggregator_total(aggregator));
	results->times = aggregator_total(w->run.counted)->times;
	results->buckets.count = t->buckets.count;
	for (size_t i = 0; i < t->buckets.count; i++) {
		search.bucket = &t->buckets.at[i];
		withhold_thin_ratios(&search, results->values + i * graph->outputs.count);
	}
	EACH(tally, graph->tallies) {
		const struct reason *doubt = doubt_of_gaps(w, *tally);

		if (doubt)
			doubt_tally(results, *tally, doubt);
	}
	return results;
}
