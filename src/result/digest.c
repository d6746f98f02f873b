#include <string.h>

#include "result/checks.h"
#include "result/counts.h"
#include "result/silence.h"
#include "result/statistics.h"

/* The times of more runs than this are not listed one by one. */
enum {
	MAX_LISTED_RUNS = 10000
};

/* One tally in one bucket, over the runs that have ended. */
struct repeated {
	struct series value;
	uint64_t enabled, running;
};

struct digest {
	struct arena *arena, *scratch;
	struct digest_request request;
	struct bucket_map map;
	struct estimator estimator;
	struct checks checks;
	uint64_t *previous, *delta;
	struct estimate *interval, *run;
	bool between_runs, run_has_ended; /* the latter until it is in the statistics */
	bool *share_groups;		  /* by output */
	struct value *nodes;
	struct results results;
	size_t estimates, counts, values;

	unsigned runs;
	struct repeated *repeated_counts;
	struct series *repeated_values, elapsed, user, system;
};

struct digest *digest_new(struct arena *arena, const struct digest_request *request,
			  struct error *error)
{
	const struct graph *graph = request->graph;
	struct digest *d = NEW(arena, struct digest);
	size_t buckets;

	d->request = *request;
	if (!buckets_form(arena, request, &d->map, error))
		return NULL;
	buckets = d->map.buckets.count;
	d->arena = arena;
	d->scratch = arena_child(arena);
	d->estimator = estimator_new(arena, &d->request, &d->map);
	d->checks = (struct checks){ .arena = request->machine->arena, .request = &d->request };
	d->estimates = buckets * graph->events.count;
	d->counts = buckets * graph->tallies.count;
	d->values = buckets * graph->outputs.count;
	d->previous = NEW_ARRAY(arena, uint64_t, request->plan->cells);
	d->delta = NEW_ARRAY(arena, uint64_t, request->plan->cells);
	d->interval = NEW_ARRAY(arena, struct estimate, d->estimates);
	d->run = NEW_ARRAY(arena, struct estimate, d->estimates);
	d->nodes = NEW_ARRAY(arena, struct value, graph->metrics.count);
	d->share_groups = NEW_ARRAY(arena, bool, graph->outputs.count);
	for (size_t i = 0; i < graph->outputs.count; i++)
		d->share_groups[i] = inputs_share_groups(&d->estimator, &graph->outputs.at[i]);
	d->results = (struct results){ .graph = graph,
				       .aggregation = request->options.aggregation,
				       .buckets = d->map.buckets,
				       .counts = NEW_ARRAY(arena, struct count, d->counts),
				       .values = NEW_ARRAY(arena, struct metric_value, d->values) };
	return d;
}

static void evaluate(struct digest *d)
{
	const struct graph *graph = d->request.graph;

	for (size_t b = 0; b < d->map.buckets.count; b++) {
		struct metric_value *values = d->results.values + b * graph->outputs.count;

		evaluate_outputs(graph, d->results.counts + b * graph->tallies.count, d->nodes,
				 values);
		for (size_t i = 0; i < graph->outputs.count; i++)
			values[i].together =
				values[i].coverage > 0 &&
				(d->share_groups[i] || (values[i].coverage > FULL_COVERAGE &&
							d->request.plan->passes == 1));
	}
}

static void form_counts(struct digest *d, const struct estimate *estimates)
{
	arena_reset(d->scratch);
	counts_form(d->scratch, &d->estimator, estimates, d->results.counts);
}

/* Statistics cost nothing until there is a second run. */
static void keep_ended_run(struct digest *d)
{
	if (!d->run_has_ended)
		return;
	if (!d->repeated_counts) {
		d->repeated_values = NEW_ARRAY(d->arena, struct series, d->values);
		d->repeated_counts = NEW_ARRAY(d->arena, struct repeated, d->counts);
	}
	form_counts(d, d->run);
	evaluate(d);
	for (size_t i = 0; i < d->counts; i++) {
		const struct count *count = &d->results.counts[i];

		if (count->state == COUNT_GOOD || count->state == COUNT_IDLE)
			series_add(&d->repeated_counts[i].value, count->value);
		d->repeated_counts[i].enabled += count->enabled;
		d->repeated_counts[i].running += count->running;
	}
	for (size_t i = 0; i < d->values; i++)
		if (!d->results.values[i].reason)
			series_add(&d->repeated_values[i], d->results.values[i].value);
	d->run_has_ended = false;
}

void digest_restart(struct digest *d, const uint64_t *cells)
{
	size_t size = d->request.plan->cells * sizeof(*cells);

	memset(d->run, 0, d->estimates * sizeof(*d->run));
	if (cells)
		memcpy(d->previous, cells, size);
	else
		memset(d->previous, 0, size);
}

static void end_run(struct digest *d, struct run_times times)
{
	series_add(&d->elapsed, times.elapsed);
	series_add(&d->user, times.user);
	series_add(&d->system, times.system);
	d->results.times = (struct run_times){ d->elapsed.mean, d->user.mean, d->system.mean,
					       times.has_usage };
	d->results.elapsed_error = series_error(&d->elapsed);
	if (d->runs++ < MAX_LISTED_RUNS)
		PUSH(d->arena, d->results.elapsed_by_run, times.elapsed);
	d->run_has_ended = d->between_runs = true;
}

void digest_add(struct digest *d, const struct sample *sample)
{
	const event_list *events = &d->request.graph->events;

	if (d->between_runs) {
		keep_ended_run(d);
		digest_restart(d, NULL);
		d->between_runs = false;
	}
	/* The kernel can move a little of a topdown event's count back as it rounds. */
	for (size_t i = 0; i < d->request.plan->cells; i++) {
		d->delta[i] =
			sample->cells[i] > d->previous[i] ? sample->cells[i] - d->previous[i] : 0;
		d->previous[i] += d->delta[i];
	}
	estimate_all(&d->estimator, d->delta, sample->cells, d->interval);
	for (size_t i = 0; i < d->estimates; i++)
		estimate_extend(&d->run[i], &d->interval[i],
				events->at[i % events->count]->is_level);
	silence_find(&d->request, d->run, d->map.buckets.count, d->estimator.silent);
	checks_run(&d->checks, sample);
	d->results.time = sample->time;
	if (sample->ends_run)
		end_run(d, sample->times);
	else if (!d->runs)
		d->results.times.elapsed = (double)sample->time * 1e-9;
}

const struct results *digest_interval(struct digest *d)
{
	form_counts(d, d->interval);
	evaluate(d);
	d->results.is_interval = true;
	d->results.runs = 1;
	return &d->results;
}

static void use_means(struct digest *d)
{
	for (size_t i = 0; i < d->counts; i++) {
		const struct repeated *repeated = &d->repeated_counts[i];
		struct count *count = &d->results.counts[i];

		if (!repeated->value.count || !repeated->running)
			continue;
		count->state = COUNT_GOOD;
		count->reason = NULL;
		count->value = repeated->value.mean;
		count->spread = series_spread(&repeated->value);
		count->enabled = repeated->enabled / d->runs;
		count->running = repeated->running / d->runs;
	}
}

const struct results *digest_total(struct digest *d)
{
	if (d->runs > 1)
		keep_ended_run(d);
	form_counts(d, d->run);
	if (d->repeated_counts)
		use_means(d);
	evaluate(d);
	for (size_t i = 0; d->repeated_counts && i < d->values; i++)
		d->results.values[i].spread = series_spread(&d->repeated_values[i]);
	d->results.is_interval = false;
	d->results.runs = MAX(d->runs, 1);
	return &d->results;
}
