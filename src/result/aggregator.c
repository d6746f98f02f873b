#include "result/aggregator.h"

#include <limits.h>
#include <string.h>

#include "result/bounds.h"
#include "result/checks.h"
#include "result/counts.h"
#include "result/invariants.h"
#include "result/refine.h"
#include "result/repeats.h"

struct feed {
	struct arena *arena;
	struct result_request request; /* with its own plan and target */
	struct estimator estimator;
	struct slicer *slicer; /* NULL until it has had a slice */
	struct row ***rows;    /* by group, then site */
	uint64_t *before, *growth;
	const uint64_t *latest; /* NULL if it has had no readings in this stretch */
};

struct aggregator {
	struct arena *arena;
	struct arena *scratch;
	struct arena *shown; /* holds the arrays of `results`, which grow with the table */
	struct result_request request;
	VEC(struct feed *) feeds;
	unsigned cgroups_seen;

	struct bucket_table *table;
	struct count_former *former;
	struct repeats repeats;
	struct invariants *invariants;
	struct span stretch, run; /* the last of each */
	uint64_t last_lag;
	bool in_stretch, between_runs;
	bool run_is_pending; /* it has ended, and is not in the statistics yet */

	bool *share_groups; /* by output */
	struct value *nodes;
	struct results results;
};

struct aggregator *aggregator_new(struct arena *arena, const struct result_request *request,
				  struct error *error)
{
	const struct bucket_kind *kind = bucket_kind_of(request->options.bucket_kind);
	const struct graph *graph = request->graph;
	struct aggregator *a = NEW(arena, struct aggregator);

	if (!bucket_kind_suits(kind, request->target, error))
		return NULL;
	*a = (struct aggregator){
		.arena = arena,
		.scratch = arena_child(arena),
		.shown = arena_child(arena),
		.request = *request,
		.table = bucket_table_new(arena, graph->events.count, request->options.forgets),
		.repeats = { .arena = arena },
		.share_groups = NEW_ARRAY(arena, bool, graph->outputs.count),
		.nodes = NEW_ARRAY(arena, struct value, graph->metrics.count),
		.results = { .graph = graph, .kind = kind, .notes = &request->notes->all },
	};
	a->results.usage_is_not_targets =
		request->target->kind != TARGET_WORKLOAD || !request->target->inherit;
	a->former = count_former_new(arena, &a->request);
	a->invariants = invariants_new(arena, &a->request);
	for (size_t i = 0; i < graph->outputs.count; i++)
		a->share_groups[i] = inputs_share_groups(a->former, &graph->outputs.at[i]);
	return a;
}

/* What is counted for no cgroup comes after all the cgroups. */
static struct row **rows_of_sites(struct aggregator *a, struct arena *arena,
				  const struct target *target, site_list sites)
{
	struct bucket_request request = { .arena = a->scratch,
					  .machine = a->request.machine,
					  .target = target,
					  .cache_level = a->request.options.cache_level };
	struct row **rows = NEW_ARRAY(arena, struct row *, sites.count);

	for (size_t i = 0; i < sites.count; i++) {
		struct site site = sites.at[i];
		unsigned order =
			site.cgroup < 0 ? UINT_MAX : a->cgroups_seen + (unsigned)site.cgroup;

		rows[i] = bucket_table_row(a->table,
					   bucket_of_site(a->results.kind, &request, site), order);
		rows[i]->users++;
		arena_reset(a->scratch);
	}
	return rows;
}

struct feed *aggregator_add_feed(struct aggregator *a, struct arena *arena, const struct plan *plan,
				 const struct target *target)
{
	struct feed *feed = NEW(arena, struct feed);

	*feed = (struct feed){ .arena = arena,
			       .request = a->request,
			       .rows = NEW_ARRAY(arena, struct row **, plan->groups.count),
			       .before = readings_new(arena, plan),
			       .growth = readings_new(arena, plan) };
	feed->request.plan = plan;
	feed->request.target = target;
	feed->estimator = estimator_new(arena, &feed->request);
	for (size_t i = 0; i < plan->groups.count; i++) {
		const struct group *group = &plan->groups.at[i];

		assert(group->family <= i);
		if (group->family == i)
			feed->rows[i] = rows_of_sites(a, arena, target, group->sites);
		else
			feed->rows[i] = feed->rows[group->family];
	}
	a->cgroups_seen += (unsigned)target->cgroups.count;
	PUSH(a->arena, a->feeds, feed);
	return feed;
}

void aggregator_remove_feed(struct aggregator *a, struct feed *feed)
{
	const struct plan *plan = feed->request.plan;
	size_t kept = 0;

	for (size_t i = 0; i < plan->groups.count; i++) {
		if (plan->groups.at[i].family != i)
			continue;
		for (size_t site = 0; site < plan->groups.at[i].sites.count; site++)
			feed->rows[i][site]->users--;
	}
	EACH(other, a->feeds)
		if (*other != feed)
			a->feeds.at[kept++] = *other;
	assert(kept + 1 == a->feeds.count);
	a->feeds.count = kept;
}

void aggregator_relabel(struct aggregator *a, const struct feed *feed)
{
	struct bucket_request request = { .arena = a->scratch,
					  .machine = a->request.machine,
					  .target = feed->request.target };
	struct site site = feed->request.plan->groups.at[0].sites.at[0];
	struct bucket bucket = bucket_of_site(a->results.kind, &request, site);
	const struct thread *thread = feed->request.target->threads.at;
	struct row *row = feed->rows[0][0];

	if (bucket.label && (!a->results.kind->is_process || thread->tid == thread->pid))
		row->bucket.label = arena_printf(row->arena, "%s", bucket.label);
	arena_reset(a->scratch);
}

/* Results always have a bucket, even if nothing was counted anywhere. */
static row_list rows_to_show(struct aggregator *a)
{
	if (!bucket_table_rows(a->table).count)
		bucket_table_row(a->table, (struct bucket){ 0 }, UINT_MAX);
	return bucket_table_rows(a->table);
}

static void make_room(struct aggregator *a, size_t buckets)
{
	struct results *results = &a->results;
	const struct graph *graph = results->graph;

	if (buckets <= results->buckets.room)
		return;
	buckets = MAX(buckets, 2 * results->buckets.room);
	results->buckets = (bucket_list){ 0 };
	arena_reset(a->shown);
	results->counts = NEW_ARRAY(a->shown, struct count, buckets * graph->tallies.count);
	results->values = NEW_ARRAY(a->shown, struct metric_value, buckets * graph->outputs.count);
	results->buckets.at = NEW_ARRAY(a->shown, struct bucket, buckets);
	results->buckets.room = buckets;
}

static row_list form_counts(struct aggregator *a, bool of_stretch)
{
	row_list rows = rows_to_show(a);

	make_room(a, rows.count);
	a->results.buckets.count = rows.count;
	for (size_t i = 0; i < rows.count; i++)
		a->results.buckets.at[i] = rows.at[i]->bucket;
	counts_form(a->former, rows, of_stretch, a->results.counts);
	for (size_t i = 0; i < rows.count; i++)
		invariants_check_counts(a->invariants, of_stretch ? a->stretch : a->run,
					a->results.counts + i * a->request.graph->tallies.count);
	return rows;
}

static void evaluate(struct aggregator *a)
{
	const struct graph *graph = a->request.graph;
	bool has_one_pass = a->request.plan->passes == 1;

	for (size_t bucket = 0; bucket < a->results.buckets.count; bucket++) {
		struct metric_value *values = a->results.values + bucket * graph->outputs.count;
		struct count *counts = a->results.counts + bucket * graph->tallies.count;

		evaluate_outputs(graph, counts, a->nodes, values);
		bounds_find(a->scratch, graph, counts, a->nodes, values);
		invariants_check_values(a->invariants, counts, values);
		for (size_t i = 0; i < graph->outputs.count; i++) {
			bool throughout = has_one_pass && values[i].coverage > FULL_COVERAGE;

			values[i].together =
				values[i].coverage > 0 && (a->share_groups[i] || throughout);
		}
	}
}

static void keep_pending_run(struct aggregator *a)
{
	row_list rows;

	if (!a->run_is_pending)
		return;
	rows = form_counts(a, false);
	evaluate(a);
	repeats_add_values(rows, &a->results);
	a->run_is_pending = false;
}

static void clear(const struct aggregator *a, struct estimate *estimates,
		  struct variation *variations)
{
	size_t events = a->request.graph->events.count;

	memset(estimates, 0, events * sizeof(*estimates));
	if (variations)
		memset(variations, 0, events * sizeof(*variations));
}

void aggregator_restart(struct aggregator *a)
{
	row_list rows = bucket_table_rows(a->table);

	EACH(row, rows)
		clear(a, (*row)->run, (*row)->run_variation);
}

void feed_zero(struct feed *feed, const uint64_t *cells)
{
	readings_copy(feed->request.plan, feed->before, cells);
	if (feed->slicer)
		slicer_restart(feed->slicer, cells);
}

void feed_slice(struct feed *feed, const uint64_t *cells)
{
	if (!feed->slicer)
		feed->slicer = slicer_new(feed->arena, &feed->request, feed->before);
	slicer_add(feed->slicer, cells);
}

bool feed_looks_steady(const struct feed *feed)
{
	return feed->slicer && slicer_looks_steady(feed->slicer);
}

static void begin_stretch(struct aggregator *a)
{
	row_list rows;

	if (a->in_stretch)
		return;
	if (a->between_runs) {
		keep_pending_run(a);
		aggregator_restart(a);
		a->run = (struct span){ 0 };
	}
	bucket_table_prune(a->table);
	rows = bucket_table_rows(a->table);
	EACH(row, rows)
		clear(a, (*row)->stretch, (*row)->stretch_variation);
	a->between_runs = false;
	a->in_stretch = true;
}

static struct estimate *stretch_at_site(void *feed, size_t group, size_t site)
{
	return ((struct feed *)feed)->rows[group][site]->stretch;
}

static struct site_sums sums_at_site(void *context, size_t group, size_t site)
{
	struct feed *feed = context;
	struct row *row = feed->rows[group][site];
	size_t events = feed->request.graph->events.count;

	if (!row->run_variation) {
		row->stretch_variation = NEW_ARRAY(row->arena, struct variation, events);
		row->run_variation = NEW_ARRAY(row->arena, struct variation, events);
	}
	return (struct site_sums){ .estimates = row->stretch,
				   .variations = row->stretch_variation };
}

void aggregator_take(struct aggregator *a, struct feed *feed, const uint64_t *cells)
{
	begin_stretch(a);
	readings_advance(feed->request.plan, feed->before, cells, feed->growth);
	estimator_add(&feed->estimator, feed->growth, cells, stretch_at_site, feed);
	feed->latest = cells;
	if (!feed->slicer)
		return;
	slicer_end_stretch(feed->slicer, cells);
	refine_estimates(&feed->estimator, feed->slicer, feed->growth, sums_at_site, feed);
	slicer_begin_stretch(feed->slicer);
}

static void extend_run(const struct aggregator *a, struct row *row)
{
	EACH(event, a->request.graph->events) {
		size_t i = (*event)->index;

		estimate_extend(&row->run[i], &row->stretch[i], (*event)->use.is_level);
		if (row->run_variation)
			variation_extend(&row->run_variation[i], &row->stretch_variation[i]);
	}
}

/* A stretch has two ends, and each was read with some lag. */
static void extend_spans(struct aggregator *a, const struct snapshot *snapshot)
{
	a->stretch = (struct span){ .length = snapshot->time - MIN(a->run.length, snapshot->time),
				    .lag = a->last_lag + snapshot->lag };
	a->run.length = snapshot->time;
	a->run.lag += snapshot->lag;
	a->last_lag = snapshot->lag;
}

void aggregator_end_stretch(struct aggregator *a, const struct snapshot *snapshot)
{
	row_list rows;

	begin_stretch(a);
	rows = bucket_table_rows(a->table);
	EACH(row, rows)
		extend_run(a, *row);
	EACH(feed, a->feeds) {
		if ((*feed)->latest)
			check_readings(&(*feed)->request, (*feed)->latest, snapshot->ends_run);
		(*feed)->latest = NULL;
		if (snapshot->ends_run) /* each run has counters of its own */
			feed_zero(*feed, NULL);
	}
	a->in_stretch = false;
	a->results.time = snapshot->time;
	extend_spans(a, snapshot);
	if (snapshot->ends_run) {
		repeats_add_times(&a->repeats, snapshot->times, &a->results);
		a->run_is_pending = a->between_runs = true;
	} else if (!a->repeats.runs) {
		a->results.times.elapsed = (double)snapshot->time * 1e-9;
	}
}

static struct estimate *stretch_of_row(void *row, size_t group, size_t site)
{
	(void)group, (void)site;
	return ((struct row *)row)->stretch;
}

void aggregator_add_work(struct aggregator *a, const struct feed *feed, struct bucket bucket,
			 const uint64_t *growth)
{
	struct row *row = bucket_table_row(a->table, bucket, UINT_MAX);

	clear(a, row->stretch, row->stretch_variation);
	estimator_add(&feed->estimator, growth, growth, stretch_of_row, row);
	extend_run(a, row);
}

const struct estimate *aggregator_counted(struct aggregator *a, int cgroup)
{
	row_list rows = bucket_table_rows(a->table);

	assert(a->results.kind->id == BY_MACHINE);
	EACH(row, rows)
		if ((*row)->cgroup_order == (cgroup < 0 ? UINT_MAX : (unsigned)cgroup))
			return (*row)->run;
	return NULL;
}

struct estimate *aggregator_estimates(struct aggregator *a, struct bucket bucket)
{
	assert(!a->feeds.count);
	return bucket_table_row(a->table, bucket, UINT_MAX)->run;
}

const struct results *aggregator_interval(struct aggregator *a)
{
	form_counts(a, true);
	evaluate(a);
	a->results.is_interval = true;
	a->results.runs = 1;
	return &a->results;
}

const struct results *aggregator_total(struct aggregator *a)
{
	row_list rows;

	if (a->repeats.runs > 1)
		keep_pending_run(a);
	rows = form_counts(a, false);
	repeats_use_means(&a->repeats, rows, &a->results);
	evaluate(a);
	repeats_set_spreads(rows, &a->results);
	a->results.is_interval = false;
	a->results.runs = MAX(a->repeats.runs, 1);
	return &a->results;
}
