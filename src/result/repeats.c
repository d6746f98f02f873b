#include "result/repeats.h"

/* The times of more runs than this are not listed one by one. */
enum {
	MAX_LISTED_RUNS = 10000
};

struct repeated_count {
	struct series value;
	uint64_t enabled, running;
	double time_shares;	    /* their sum */
	const struct reason *doubt; /* of the first run that had one */
};

struct row_statistics {
	struct repeated_count *counts; /* by tally */
	struct series *values;	       /* by output */
};

void repeats_add_times(struct repeats *repeats, struct run_times times, struct results *results)
{
	series_add(&repeats->elapsed, times.elapsed);
	series_add(&repeats->user, times.user);
	series_add(&repeats->system, times.system);
	results->times = (struct run_times){ .elapsed = repeats->elapsed.mean,
					     .user = repeats->user.mean,
					     .system = repeats->system.mean,
					     .has_usage = times.has_usage };
	results->elapsed_error = series_error(&repeats->elapsed);
	if (repeats->runs++ < MAX_LISTED_RUNS)
		PUSH(repeats->arena, results->elapsed_by_run, times.elapsed);
}

static struct row_statistics *statistics_of(struct row *row, const struct graph *graph)
{
	struct row_statistics fresh;

	if (row->statistics)
		return row->statistics;
	fresh.counts = NEW_ARRAY(row->arena, struct repeated_count, graph->tallies.count);
	fresh.values = NEW_ARRAY(row->arena, struct series, graph->outputs.count);
	row->statistics = CLONE(row->arena, &fresh);
	return row->statistics;
}

void repeats_add_values(row_list rows, const struct results *run)
{
	const struct graph *graph = run->graph;

	assert(rows.count == run->buckets.count);
	for (size_t bucket = 0; bucket < rows.count; bucket++) {
		struct row_statistics *statistics = statistics_of(rows.at[bucket], graph);

		EACH(tally, graph->tallies) {
			const struct count *count = results_count(run, bucket, *tally);
			struct repeated_count *repeated = &statistics->counts[(*tally)->index];

			if (count->state == COUNT_GOOD || count->state == COUNT_IDLE)
				series_add(&repeated->value, count->value);
			repeated->enabled += count->enabled;
			repeated->running += count->running;
			repeated->time_shares += count->time_share;
			if (count->doubt && !repeated->doubt)
				repeated->doubt = reason_copy(rows.at[bucket]->arena, count->doubt);
		}
		for (size_t i = 0; i < graph->outputs.count; i++) {
			const struct metric_value *value =
				results_value(run, bucket, &graph->outputs.at[i]);

			if (!value->reason)
				series_add(&statistics->values[i], value->value);
		}
	}
}

static void use_mean(struct count *count, const struct repeated_count *repeated, unsigned runs)
{
	if (!repeated->value.count || !repeated->running)
		return;
	count->state = COUNT_GOOD;
	count->reason = NULL;
	count->value = repeated->value.mean;
	count->spread = series_spread(&repeated->value);
	count->enabled = repeated->enabled / runs;
	count->running = repeated->running / runs;
	count->time_share = repeated->time_shares / runs;
	count->doubt = repeated->doubt;
}

void repeats_use_means(const struct repeats *repeats, row_list rows, struct results *results)
{
	size_t tallies = results->graph->tallies.count;

	for (size_t bucket = 0; bucket < rows.count; bucket++) {
		const struct row_statistics *statistics = rows.at[bucket]->statistics;

		for (size_t i = 0; statistics && i < tallies; i++)
			use_mean(&results->counts[bucket * tallies + i], &statistics->counts[i],
				 repeats->runs);
	}
}

void repeats_set_spreads(row_list rows, struct results *results)
{
	size_t outputs = results->graph->outputs.count;

	for (size_t bucket = 0; bucket < rows.count; bucket++) {
		const struct row_statistics *statistics = rows.at[bucket]->statistics;

		for (size_t i = 0; statistics && i < outputs; i++)
			results->values[bucket * outputs + i].spread =
				series_spread(&statistics->values[i]);
	}
}
