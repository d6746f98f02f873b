#include "result/ranking.h"

#include "base/text.h"

static bool is_empty(const struct sort_key *key)
{
	return !key->tallies.count && !key->outputs.count;
}

/* A name as it is printed, with its modifiers and core type. */
static void find_by_full_name(struct arena *arena, const struct graph *graph, const char *name,
			      struct sort_key *key)
{
	EACH(output, graph->outputs)
		if (same_name(metric_full_name(arena, output->metric), name))
			PUSH(arena, key->outputs, output);
	EACH(shown, graph->shown)
		if (is_empty(key) && same_name(shown->tally->name, name))
			PUSH(arena, key->tallies, shown->tally);
}

static void find_by_bare_name(struct arena *arena, const struct graph *graph, const char *name,
			      struct sort_key *key)
{
	EACH(output, graph->outputs)
		if (same_name(output->metric->name, name) || same_name(output->common_name, name) ||
		    same_name(metric_short_name(output->metric->name), name))
			PUSH(arena, key->outputs, output);
	EACH(shown, graph->shown)
		if (!key->outputs.count && same_name(shown->tally->bare_name, name))
			PUSH(arena, key->tallies, shown->tally);
}

static bool counts_cpu_time(const struct tally *tally)
{
	const struct event *event = tally->events.at[0];

	return event_is_clock(event) || event_counts(event, QUANTITY_CYCLES) ||
	       event_counts(event, QUANTITY_SLOTS);
}

static const struct tally *usual_tally(const struct graph *graph)
{
	EACH(shown, graph->shown)
		if (shown->asked && !shown->tally->refusal && !shown->tally->global)
			return shown->tally;
	EACH(shown, graph->shown)
		if (!shown->tally->refusal && counts_cpu_time(shown->tally))
			return shown->tally;
	return NULL;
}

static void find_usual(struct arena *arena, const struct graph *graph, struct sort_key *key)
{
	const struct tally *tally = usual_tally(graph);

	EACH(shown, graph->shown)
		if (tally &&
		    (shown->tally == tally ||
		     (tally->bare_name && same(shown->tally->bare_name, tally->bare_name) &&
		      same(shown->tally->modifiers, tally->modifiers))))
			PUSH(arena, key->tallies, shown->tally);
	if (!tally && graph->outputs.count)
		PUSH(arena, key->outputs, graph->outputs.at);
}

static strings names_in(struct arena *arena, const struct graph *graph)
{
	strings names = { 0 };

	EACH(output, graph->outputs)
		strings_add_once(arena, &names, output->metric->name);
	EACH(shown, graph->shown)
		strings_add_once(arena, &names, shown->tally->name);
	return names;
}

bool sort_key_find(struct arena *arena, const struct graph *graph, const char *name,
		   struct sort_key *key, struct error *error)
{
	*key = (struct sort_key){ 0 };
	if (!name) {
		find_usual(arena, graph, key);
		return true;
	}
	find_by_full_name(arena, graph, name, key);
	if (is_empty(key))
		find_by_bare_name(arena, graph, name, key);
	if (!is_empty(key))
		return true;
	return FAIL(error, ERROR_INVALID,
		    "cannot sort by '%s', which is not among what -M and -e measure here%s", name,
		    suggest_names(arena, name, names_in(arena, graph)));
}

/* False if the bucket has no value of it. */
static bool sort_key_value(const struct sort_key *key, const struct results *results, size_t bucket,
			   double *value)
{
	bool known = false;

	*value = 0;
	EACH(tally, key->tallies) {
		const struct count *count = results_count(results, bucket, *tally);

		if (count->state != COUNT_GOOD)
			continue;
		*value += count->value;
		known = true;
	}
	EACH(output, key->outputs) {
		const struct metric_value *metric = results_value(results, bucket, *output);

		if (!metric->present || metric->reason)
			continue;
		*value = known ? MAX(*value, metric->value) : metric->value;
		known = true;
	}
	return known;
}

struct ranked {
	size_t bucket;
	bool known;
	double value;
};

static int largest_first(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	if (x->known != y->known)
		return COMPARE(y->known, x->known);
	return COMPARE(y->value, x->value);
}

void buckets_rank(struct arena *arena, const struct results *results, const struct sort_key *key,
		  bool reverse, indexes *buckets)
{
	struct ranked *ranks = NEW_ARRAY(arena, struct ranked, buckets->count);

	for (size_t i = 0; i < buckets->count; i++) {
		ranks[i].bucket = buckets->at[i];
		ranks[i].known = sort_key_value(key, results, buckets->at[i], &ranks[i].value);
		if (reverse)
			ranks[i].value = -ranks[i].value;
	}
	arena_sort(arena, ranks, buckets->count, sizeof(*ranks), largest_first);
	for (size_t i = 0; i < buckets->count; i++)
		buckets->at[i] = ranks[i].bucket;
}

const struct results *results_of_buckets(struct arena *arena, const struct results *results,
					 indexes buckets)
{
	size_t tallies = results->graph->tallies.count, outputs = results->graph->outputs.count;
	struct results *copy = CLONE(arena, results);

	copy->buckets = (bucket_list){ 0 };
	copy->counts = NEW_ARRAY(arena, struct count, buckets.count * tallies);
	copy->values = NEW_ARRAY(arena, struct metric_value, buckets.count * outputs);
	for (size_t to = 0; to < buckets.count; to++) {
		size_t from = buckets.at[to];

		PUSH(arena, copy->buckets, results->buckets.at[from]);
		for (size_t i = 0; i < tallies; i++)
			copy->counts[to * tallies + i] = results->counts[from * tallies + i];
		for (size_t i = 0; i < outputs; i++)
			copy->values[to * outputs + i] = results->values[from * outputs + i];
	}
	return copy;
}
