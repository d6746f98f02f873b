#include "result/repeats.h"

#include <math.h>

#include "result/bounds.h"

/* The times of more runs than this are not listed one by one. */
enum {
	MAX_LISTED_RUNS = 10000
};

/* What the slices say of the error weighs as much as this many runs. */
#define WITHIN_WEIGHT 4
/* Sets the runs' series of signs apart from those of the slices. */
#define RUN_SERIES (1ULL << 33)

struct repeated_count {
	struct series value;
	uint64_t enabled, running;
	double time_shares;	    /* their sum */
	const struct reason *doubt; /* of the first run that had one */

	/* Sums over the runs: of each one's own error, and of its step from the mean before it. */
	struct replicates within, between;
	double variance, least, turns;
	bool is_estimate;
};

struct row_statistics {
	struct repeated_count *counts; /* by tally */
	struct series *values;	       /* by output */
	unsigned runs;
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
	struct row_statistics fresh = { 0 };

	if (row->statistics)
		return row->statistics;
	fresh.counts = NEW_ARRAY(row->arena, struct repeated_count, graph->tallies.count);
	fresh.values = NEW_ARRAY(row->arena, struct series, graph->outputs.count);
	row->statistics = CLONE(row->arena, &fresh);
	return row->statistics;
}

/* The steps are Helmert's contrasts: they are independent, and their squares sum to the series'. */
static void add_count(struct repeated_count *repeated, const struct count *count, unsigned run)
{
	struct replicates signs = replicates_signs(RUN_SERIES, run);
	double before = repeated->value.count;

	replicates_add(&repeated->between, &signs,
		       (count->value - repeated->value.mean) * sqrt(before / (before + 1)));
	series_add(&repeated->value, count->value);
	if (count->error.shared)
		replicates_add(&repeated->within, count->error.shared, 1);
	repeated->variance += count->error.variance;
	repeated->turns += count->error.turns;
	repeated->least += count->error.least;
	repeated->is_estimate |= count->error.is_estimate;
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
				add_count(repeated, count, statistics->runs);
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
		statistics->runs++;
	}
}

/*
 * The runs' scatter holds every error, but a few runs show it poorly. Until there are many, the
 * errors that their slices showed are added.
 */
static struct count_error error_of_mean(struct arena *arena, const struct repeated_count *repeated,
					double widening)
{
	double runs = repeated->value.count, weight = WITHIN_WEIGHT / (runs - 1 + WITHIN_WEIGHT);
	struct replicates *shared = NEW(arena, struct replicates);

	replicates_add(shared, &repeated->within, sqrt(weight) / runs);
	if (runs > 1)
		replicates_add(shared, &repeated->between, widening / sqrt(runs * (runs - 1)));
	return (struct count_error){ .is_estimate = repeated->is_estimate,
				     .least = repeated->least / runs,
				     .turns = repeated->turns,
				     .variance = weight * repeated->variance / (runs * runs),
				     .shared = shared };
}

static void use_mean(struct count *count, const struct repeated_count *repeated, unsigned runs)
{
	count->state = COUNT_GOOD;
	count->reason = NULL;
	count->value = repeated->value.mean;
	count->spread = series_spread(&repeated->value);
	count->enabled = repeated->enabled / runs;
	count->running = repeated->running / runs;
	count->time_share = repeated->time_shares / runs;
	count->doubt = repeated->doubt;
}

void repeats_use_means(struct repeats *repeats, row_list rows, struct results *results)
{
	size_t tallies = results->graph->tallies.count;
	double widening;

	if (repeats->runs < 2)
		return;
	if (!repeats->errors)
		repeats->errors = arena_child(repeats->arena);
	arena_reset(repeats->errors);
	widening = student_critical(0.05, repeats->runs + 1) / DEVIATIONS;
	for (size_t bucket = 0; bucket < rows.count; bucket++) {
		const struct row_statistics *statistics = rows.at[bucket]->statistics;

		for (size_t i = 0; statistics && i < tallies; i++) {
			const struct repeated_count *repeated = &statistics->counts[i];
			struct count *count = &results->counts[bucket * tallies + i];

			if (!repeated->value.count || !repeated->running)
				continue;
			use_mean(count, repeated, repeats->runs);
			count->error = error_of_mean(repeats->errors, repeated, widening);
		}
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
