/* The buckets of one kind that a profile's samples fall into, ranked. */
#include "profile/table.h"

#include "base/text.h"
#include "profile/numbering.h"
#include "profile/weights.h"

struct candidate {
	const char *label;
	int cgroup;
	const struct profile_function *function;
	double lead, time;
	uint64_t samples;
	size_t bucket; /* NO_INDEX if it is left out */
};

struct ranking {
	struct arena *arena;
	const struct profile *profile;
	const struct bucket_kind *kind;
	const char **labels; /* by origin; the same pointer for the same text */
	struct map known_labels;
	struct numbering numbers;
	VEC(struct candidate *) candidates;
};

static struct sample_origin origin_at(const struct ranking *ranking, uint32_t index)
{
	const struct profile *profile = ranking->profile;
	const struct profile_place *place;
	struct sample_origin origin;

	if (ranking->kind->origin == ORIGIN_THREAD) {
		const struct profile_thread *thread = &profile->threads.at[index];

		return (struct sample_origin){ .pid = thread->pid,
					       .tid = thread->tid,
					       .thread = thread->name,
					       .process = thread->process_name };
	}
	place = place_of_stack(profile, index);
	origin = (struct sample_origin){ .function = function_of_place(profile, place)->label,
					 .module = function_of_place(profile, place)->module };
	if (place->frames.count) {
		origin.file = place->frames.at[0].file;
		origin.line = place->frames.at[0].line;
	}
	return origin;
}

static const char *label_at(struct ranking *ranking, uint32_t index)
{
	struct sample_origin origin;
	const char *label;

	if (ranking->labels[index])
		return ranking->labels[index];
	origin = origin_at(ranking, index);
	label = ranking->kind->label_of_origin(ranking->arena, &origin);
	if (!map_get(&ranking->known_labels, label))
		map_put(ranking->arena, &ranking->known_labels, label, label);
	ranking->labels[index] = map_get(&ranking->known_labels, label);
	return ranking->labels[index];
}

static struct candidate *candidate_of(struct ranking *ranking, const struct profile_count *count)
{
	struct candidate fresh = { .label = label_at(ranking, count->origin),
				   .cgroup = count->stream.cgroup,
				   .bucket = NO_INDEX };
	struct pair key = { .first = (uintptr_t)fresh.label, .second = (uint32_t)fresh.cgroup };
	uint32_t number = numbering_get(&ranking->numbers, key);
	const struct profile *profile = ranking->profile;

	if (number < ranking->candidates.count)
		return ranking->candidates.at[number];
	if (ranking->kind->origin != ORIGIN_THREAD)
		fresh.function = function_of_place(profile, place_of_stack(profile, count->origin));
	numbering_put(&ranking->numbers, key, (uint32_t)ranking->candidates.count);
	PUSH(ranking->arena, ranking->candidates, CLONE(ranking->arena, &fresh));
	return ranking->candidates.at[ranking->candidates.count - 1];
}

static int largest_first(const void *a, const void *b)
{
	const struct candidate *x = *(struct candidate *const *)a;
	const struct candidate *y = *(struct candidate *const *)b;

	if (x->lead != y->lead)
		return COMPARE(y->lead, x->lead);
	if (x->time != y->time)
		return COMPARE(y->time, x->time);
	if (x->samples != y->samples)
		return COMPARE(y->samples, x->samples);
	return strcmp(x->label, y->label);
}

static const struct results *whole_of(struct arena *arena, const struct profile_table *table,
				      const struct target *target)
{
	struct tabulator *tabulator = tabulator_new(arena, table->weights);
	int first = target->cgroups.count ? 0 : -1;

	for (int cgroup = first; cgroup < (int)target->cgroups.count; cgroup++)
		tabulator_add_bucket(tabulator, NULL, cgroup);
	EACH(count, table->profile->by_stack)
		if (count->stream.cgroup >= first)
			tabulator_add(tabulator, (size_t)(count->stream.cgroup - first), count);
	return tabulator_results(tabulator, bucket_kind_of(BY_MACHINE));
}

static bool is_counted_as_sampled(const struct tally *tally)
{
	EACH(event, tally->events)
		if (counts_more_than_it_samples(*event))
			return false;
	return true;
}

/* A throttled event stops counting too. */
static const struct reason *doubt_of_counted(const struct reason *sampled,
					     const struct reason *counted)
{
	return sampled && sampled->code == REASON_MUCH_THROTTLED ? sampled : counted;
}

static void take_counted(struct results *totals, const struct results *counted, size_t bucket)
{
	const struct graph *graph = totals->graph;

	EACH(tally, graph->tallies) {
		struct count *total =
			&totals->counts[bucket * graph->tallies.count + (*tally)->index];
		struct count count = *results_count(counted, bucket, *tally);

		if (!count.reason)
			count.doubt = doubt_of_counted(total->doubt, count.doubt);
		if (is_counted_as_sampled(*tally))
			*total = count;
	}
	for (size_t i = 0; i < graph->outputs.count; i++) {
		const struct output *output = &graph->outputs.at[i];
		struct metric_value *total = &totals->values[bucket * graph->outputs.count + i];
		struct metric_value value = *results_value(counted, bucket, output);
		bool is_counted = true;

		EACH(input, output->inputs)
			is_counted &= is_counted_as_sampled(*input);
		if (!value.reason)
			value.doubt = doubt_of_counted(total->doubt, value.doubt);
		if (is_counted)
			*total = value;
	}
}

static const struct results *totals_of(struct arena *arena, const struct results *whole,
				       const struct results *counted)
{
	const struct graph *graph = whole->graph;
	struct results *totals = CLONE(arena, whole);
	size_t buckets = whole->buckets.count;

	totals->counts = arena_copy(arena, whole->counts,
				    buckets * graph->tallies.count * sizeof(*whole->counts));
	totals->values = arena_copy(arena, whole->values,
				    buckets * graph->outputs.count * sizeof(*whole->values));
	for (size_t i = 0; i < MIN(buckets, counted->buckets.count); i++)
		if (same(whole->buckets.at[i].cgroup, counted->buckets.at[i].cgroup))
			take_counted(totals, counted, i);
	return totals;
}

static double share_of(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

static void add_buckets(struct ranking *ranking, struct profile_table *table, size_t most,
			struct tabulator *tabulator)
{
	size_t kept = most ? MIN(most, ranking->candidates.count) : ranking->candidates.count;
	double lead = 0, time = 0;

	SORT(ranking->arena, ranking->candidates, largest_first);
	EACH(candidate, ranking->candidates) {
		lead += (*candidate)->lead;
		time += (*candidate)->time;
	}
	table->left_out = ranking->candidates.count - kept;
	table->rows = NEW_ARRAY(ranking->arena, struct profile_row, kept);
	for (size_t i = 0; i < kept; i++) {
		struct candidate *candidate = ranking->candidates.at[i];

		candidate->bucket =
			tabulator_add_bucket(tabulator, candidate->label, candidate->cgroup);
		table->rows[i] =
			(struct profile_row){ .function = candidate->function,
					      .cgroup = candidate->cgroup,
					      .share = share_of(candidate->lead, lead),
					      .time_share = share_of(candidate->time, time) };
	}
}

struct profile_table profile_tabulate(struct arena *arena, const struct profiled_run *run,
				      const struct bucket_kind *kind, size_t most)
{
	const struct profile *profile = run->profile;
	const struct graph *graph = run->request.graph;
	bool of_threads = kind->origin == ORIGIN_THREAD;
	profile_counts counts = of_threads ? profile->by_thread : profile->by_stack;
	size_t origins = of_threads ? profile->threads.count : profile->stacks.count;
	struct ranking ranking = { .arena = arena,
				   .profile = profile,
				   .kind = kind,
				   .labels = NEW_ARRAY(arena, const char *, origins),
				   .numbers.parent = arena };
	struct profile_table table = { .profile = profile,
				       .weights = weights_new(arena, run),
				       .lead = graph->lead };
	struct candidate **owners = NEW_ARRAY(arena, struct candidate *, counts.count);
	struct tabulator *tabulator = tabulator_new(arena, table.weights);

	weights_explain(table.weights);
	for (size_t i = 0; i < counts.count; i++) {
		owners[i] = candidate_of(&ranking, &counts.at[i]);
		owners[i]->lead += weights_apply(table.weights, table.lead, &counts.at[i]);
		owners[i]->time += weights_apply(table.weights, graph->time, &counts.at[i]);
		owners[i]->samples += counts.at[i].sum.samples;
	}
	add_buckets(&ranking, &table, most, tabulator);
	for (size_t i = 0; i < counts.count; i++)
		if (owners[i]->bucket != NO_INDEX)
			tabulator_add(tabulator, owners[i]->bucket, &counts.at[i]);
	table.results = tabulator_results(tabulator, kind);
	table.whole = whole_of(arena, &table, run->request.target);
	table.totals = totals_of(arena, table.whole, aggregator_total(run->counted));
	return table;
}

bool row_has_share(const struct profile_table *table, size_t row)
{
	double total = 0, margin = 0;

	for (size_t bucket = 0; bucket < table->whole->buckets.count; bucket++) {
		const struct count *count = results_count(table->whole, bucket, table->lead);

		total += count->value;
		margin = MAX(margin, bounds_margin(count->bounds, count->value));
	}
	return margin < total && table->rows[row].share > 0 &&
	       !results_count(table->results, row, table->lead)->reason;
}
