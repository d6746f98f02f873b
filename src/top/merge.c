#include "top/merge.h"

#include "base/text.h"
#include "result/bounds.h"
#include "result/invariants.h"
#include "tool/time_split.h"

/* Shares of a row's CPU time that had no counters. */
#define NEGLIGIBLE 0.005
#define MOST_UNSEATED 0.5
/* And that was of threads whose waits are not known. */
#define MOST_UNSEEN 0.1

struct merger {
	struct arena *arena;
	const struct merge_request *request;
	const struct graph *graph;
	struct proc proc;
	struct map by_cgroup;	     /* to the buckets that were counted */
	struct id_map by_id;	     /* the same */
	const struct reason **named; /* by tally: its last reason, with its name */
};

static uint64_t code_of(const struct event *event)
{
	return event->encoding.config[0];
}

static bool is_for_cgroups_only(const struct event *event)
{
	return provider_of(code_of(event))->places == TOOL_ONCE;
}

bool scan_supplies(const struct event *event, const struct target *target)
{
	const struct provider *provider = provider_of(code_of(event));
	bool of_tasks = target->kind == TARGET_THREADS;

	if (event->pmu->kind != PMU_TOOL)
		return of_tasks && event_is_clock(event);
	if (code_of(event) == TOOL_DURATION || code_of(event) == TOOL_USER_TIME ||
	    code_of(event) == TOOL_SYSTEM_TIME)
		return true;
	if (provider->is_global || !of_tasks)
		return false;
	return provider == &wall_time_provider || provider->read_process ||
	       is_for_cgroups_only(event);
}

static struct count good(const struct merger *m, double value)
{
	return (struct count){ .state = COUNT_GOOD,
			       .readings = 1,
			       .value = value,
			       .enabled = m->request->stretch,
			       .running = m->request->stretch,
			       .time_share = 1 };
}

static struct count absent(enum reason_code code)
{
	if (code == REASON_IDLE) /* which goes without saying */
		return (struct count){ .state = COUNT_ELSEWHERE, .reason = reason_of(code) };
	return (struct count){ .state = COUNT_NOT_COUNTED,
			       .readings = 1,
			       .time_share = 1,
			       .reason = reason_of(code) };
}

/* A scan and a reading of the counters are not quite at once, so their times differ a little. */
static double stretch_ratio(const struct merger *m, const struct top_row *row)
{
	return (double)m->request->stretch / (double)row->span;
}

static bool has_brief_threads(const struct top_row *row)
{
	return (double)row->unseen > MOST_UNSEEN * (double)cpu_total(row->cpu_time);
}

static struct count time_count(const struct merger *m, const struct top_row *row, size_t part)
{
	double ratio = stretch_ratio(m, row);
	struct count count;

	if (!row->time)
		return absent(REASON_IDLE);
	count = good(m, ratio * (double)row->time->times[part]);
	if (has_brief_threads(row) && part != TIME_ELAPSED && part != TIME_ON_CPUS)
		count.doubt = reason_of(REASON_THREADS_UNSEEN);
	if (row->time->variances[part] >= VARIANCE_UNIT)
		count.error = (struct count_error){
			.is_estimate = true, .variance = square(ratio) * row->time->variances[part]
		};
	return count;
}

static struct count cpu_count(const struct merger *m, const struct top_row *row, uint64_t time)
{
	if (!row->knows_cpu_time)
		return absent(REASON_NO_CGROUP_FILE);
	return good(m, stretch_ratio(m, row) * (double)time);
}

static struct count supplied_count(const struct merger *m, const struct top_row *row,
				   const struct event *event)
{
	uint64_t code = code_of(event), level;
	const struct provider *provider = provider_of(code);
	bool is_read;

	if (event->pmu->kind != PMU_TOOL)
		return cpu_count(m, row, cpu_total(row->cpu_time));
	if (code == TOOL_DURATION)
		return good(m, (double)m->request->stretch);
	if (code == TOOL_USER_TIME)
		return cpu_count(m, row, row->cpu_time.user);
	if (code == TOOL_SYSTEM_TIME)
		return cpu_count(m, row, row->cpu_time.system);
	if (provider == &wall_time_provider)
		return time_count(m, row, code - FIRST_WALL_CODE);
	if (!provider->read_process)
		return absent(REASON_NOT_FOR_ROW);
	is_read = provider->read_process(m->proc, row->pid, code, &level);
	arena_reset(m->proc.arena);
	return is_read ? good(m, (double)level) : absent(REASON_FILE_UNREADABLE);
}

static enum reason_code why_uncounted(const struct top_row *row)
{
	if (row->was_refused)
		return REASON_ROW_REFUSED;
	return has_brief_threads(row) ? REASON_THREADS_UNSEEN : REASON_NOT_YET_COUNTED;
}

/*
 * Hardware events go with CPU time, so the threads that had counters can stand in for those that
 * had none, as an estimate that may be wholly wrong about those. Other events do not.
 */
static struct count allow_for_unseated(const struct top_row *row, const struct tally *tally,
				       struct count count)
{
	double share = MIN((double)row->unseated / (double)MAX(cpu_total(row->cpu_time), 1), 1);
	double missed;

	if (share > MOST_UNSEATED)
		return absent(why_uncounted(row));
	if (count.state != COUNT_GOOD)
		return count;
	if (tally->events.at[0]->pmu->kind != PMU_CORE) {
		count.doubt =
			reason_of(row->unseen ? REASON_THREADS_UNSEEN : REASON_PARTLY_COUNTED);
		return count;
	}
	if (has_brief_threads(row)) /* of which some may have had counters, and others not */
		count.doubt = reason_of(REASON_THREADS_UNSEEN);
	if (share < NEGLIGIBLE)
		return count;
	missed = count.value * share / (1 - share);
	count.value += missed;
	count.running = (uint64_t)((double)count.running * (1 - share));
	count.error.is_estimate = true;
	count.error.variance += missed * missed;
	return count;
}

/* `counted` is NULL for a row that had no seat. */
static struct count count_of(const struct merger *m, const struct top_row *row,
			     const struct tally *tally, const struct count *counted)
{
	if (tally->refusal)
		return (struct count){ .state = COUNT_NOT_SUPPORTED,
				       .reason = tally->refusal,
				       .time_share = 1 };
	if (scan_supplies(tally->events.at[0], m->request->target))
		return supplied_count(m, row, tally->events.at[0]);
	if (tally->global)
		return *results_count(m->request->counted, 0, tally);
	if (row->is_idle && (!counted || counted->state == COUNT_IDLE))
		return absent(REASON_IDLE);
	if (!counted)
		return absent(why_uncounted(row));
	if ((row->unseated || row->unseen) && counted->state != COUNT_ELSEWHERE)
		return allow_for_unseated(row, tally, *counted);
	return *counted;
}

static const struct reason *named_reason(struct merger *m, const struct tally *tally,
					 const struct reason *reason)
{
	const struct reason **last = &m->named[tally->index];

	if (!reasons_alike(*last, reason))
		*last = reason_about(m->arena, tally->name, reason);
	return *last;
}

static void index_buckets(struct merger *m)
{
	EACH(bucket, m->request->counted->buckets) {
		if (bucket->cgroup)
			map_put(m->arena, &m->by_cgroup, bucket->cgroup, bucket);
		else if (bucket->label)
			id_map_put(m->arena, &m->by_id, (uint64_t)bucket->id[0], bucket);
	}
}

/* NO_INDEX if it had no seat. */
static size_t counted_bucket(const struct merger *m, const struct top_row *row)
{
	const struct bucket *bucket;

	if (!row->has_seat)
		return NO_INDEX;
	if (row->bucket.cgroup)
		bucket = map_get(&m->by_cgroup, row->bucket.cgroup);
	else
		bucket = id_map_get(&m->by_id, (uint64_t)row->id);
	return bucket ? (size_t)(bucket - m->request->counted->buckets.at) : NO_INDEX;
}

static void fill_counts(struct merger *m, size_t index, size_t counted, struct count *counts)
{
	EACH(each, m->graph->tallies) {
		const struct tally *tally = *each;
		struct count *count = &counts[tally->index];
		const struct count *own = NULL;

		if (counted != NO_INDEX)
			own = results_count(m->request->counted, counted, tally);
		*count = count_of(m, &m->request->rows.at[index], tally, own);
		if (tally->global) /* it is printed with the first row alone */
			count->readings = !index;
		if (count->reason)
			count->named_reason = named_reason(m, tally, count->reason);
	}
}

static void set_together(const struct merger *m, size_t counted, struct metric_value *values)
{
	EACH(output, m->graph->outputs) {
		struct metric_value *value = values++;

		if (counted == NO_INDEX)
			value->together = !value->reason;
		else
			value->together =
				results_value(m->request->counted, counted, output)->together;
	}
}

struct results *rows_merge(struct arena *arena, const struct merge_request *request)
{
	const struct graph *graph = request->counted->graph;
	size_t tallies = graph->tallies.count, outputs = graph->outputs.count;
	struct merger m = {
		.arena = arena,
		.request = request,
		.graph = graph,
		.proc = { .arena = arena_child(arena), .root = request->machine->procfs },
		.named = NEW_ARRAY(arena, const struct reason *, tallies),
	};
	struct result_request values_only = { .graph = graph };
	struct invariants *invariants = invariants_new(arena, &values_only);
	struct value *nodes = NEW_ARRAY(arena, struct value, graph->metrics.count);
	struct results *results = CLONE(arena, request->counted);

	index_buckets(&m);
	results->buckets = (bucket_list){ 0 };
	results->counts = NEW_ARRAY(arena, struct count, request->rows.count * tallies);
	results->values = NEW_ARRAY(arena, struct metric_value, request->rows.count * outputs);
	for (size_t i = 0; i < request->rows.count; i++) {
		size_t counted = counted_bucket(&m, &request->rows.at[i]);
		struct count *counts = results->counts + i * tallies;
		struct metric_value *values = results->values + i * outputs;

		PUSH(arena, results->buckets, request->rows.at[i].bucket);
		fill_counts(&m, i, counted, counts);
		evaluate_outputs(graph, counts, nodes, values);
		bounds_find(m.proc.arena, graph, counts, nodes, values);
		invariants_check_values(invariants, counts, values);
		set_together(&m, counted, values);
	}
	return results;
}
