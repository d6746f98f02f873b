/*
 * Each rule has slack for the honest ways in which its two sides can differ, since a false alarm
 * teaches people to ignore the true ones. A value keeps the first doubt that it gets, which is the
 * nearest to the cause. Doubts have no measured number in them: one that recurs in every interval
 * must be the same doubt, to be said once and to be one series of the exporter.
 */
#include "result/invariants.h"

#include <linux/perf_event.h>
#include <math.h>

#include "base/text.h"
#include "catalog/common.h"
#include "result/scope.h"
#include "result/topdown.h"
#include "tool/tool.h"

/* In points. Topdown events are 8-bit fractions, so a share is itself good to only 0.4. */
#define RANGE_SLACK 0.5
/* In points. Nodes that took turns on the counters saw different moments. */
#define SUM_SLACK 5.0
/* In margins. A profile has hundreds of buckets, and one in twenty must not be accused by chance.
 */
#define SAMPLING_SLACK 1.5
/* In nanoseconds, for each CPU: the kernel books time in ticks of up to 10 ms. */
#define TICK_SLACK 30e6
/* Clocks drift, and a count that took turns is an estimate. */
#define CLOCK_SLACK 1.05
/* task-clock has what a hypervisor stole and interrupts took; the kernel's accounts may not. */
#define ACCOUNT_SLACK 1.5

/* Groups get nearly the same share of the time, but for a turn more or less. */
#define COVERAGE_SLACK 1.1

enum {
	LEVEL_1_PARTS = 4
};

enum cpu_time {
	NO_CPU_TIME,
	TIME_OF_TASKS, /* task-clock and cpu-clock */
	TIME_IN_USER,
	TIME_IN_SYSTEM,
};

/* Top-down nodes that divide one whole between them. */
struct siblings {
	size_t parent; /* an output; NO_INDEX for level 1, which divides 100% */
	VEC(size_t) nodes;
	bool may_lack_parts;
};

struct invariants {
	const struct result_request *request;
	const struct graph *graph;
	struct scopes *scopes;	    /* NULL if there is only a graph */
	enum cpu_time *times;	    /* by tally */
	bool *is_share;		    /* by output */
	VEC(struct siblings) trees; /* parents come before their children */
};

static double sampling_slack(const struct graph *graph, const struct metric_value *value)
{
	return graph->time ? SAMPLING_SLACK * bounds_margin(value->bounds, value->value) : 0;
}

bool is_out_of_range(const struct graph *graph, const struct metric_value *percent)
{
	return fabs(percent->value - 50) > 50 + RANGE_SLACK + sampling_slack(graph, percent);
}

static enum cpu_time cpu_time_of(const struct tally *tally)
{
	const struct event *event = tally->events.count == 1 ? tally->events.at[0] : NULL;
	uint64_t code;

	if (!event)
		return NO_CPU_TIME;
	code = event->encoding.config[0];
	if (event->pmu->kind == PMU_TOOL && code == TOOL_USER_TIME)
		return TIME_IN_USER;
	if (event->pmu->kind == PMU_TOOL && code == TOOL_SYSTEM_TIME)
		return TIME_IN_SYSTEM;
	if (event->pmu->kind == PMU_SOFTWARE && event->encoding.type == PERF_TYPE_SOFTWARE &&
	    (code == PERF_COUNT_SW_TASK_CLOCK || code == PERF_COUNT_SW_CPU_CLOCK))
		return TIME_OF_TASKS;
	return NO_CPU_TIME;
}

/* Against a steady clock a percentage can be anything: 200% of a CPU, or 130% of base frequency. */
static bool is_share(const struct output *output)
{
	if (is_topdown_share(output))
		return true;
	if (!starts_with(output->metric->unit, "%") &&
	    !starts_with(output->metric->unit, "percent"))
		return false;
	EACH(input, output->inputs) {
		const struct event *event = (*input)->events.at[0];

		if ((*input)->global || event->pmu->kind == PMU_OTHER ||
		    event->constraints.rule.quantity == QUANTITY_REFERENCE_CYCLES)
			return false;
	}
	return output->inputs.count > 0;
}

/*
 * Levels 1 and 2 divide the slots. Most deeper nodes are estimates of stalled cycles, which may
 * overlap each other and exceed their parent. So may Arm's level 2, which divides stalled cycles.
 */
static bool divides_slots(const struct output *output)
{
	if (output->level == 2 && name_ends_with(output->metric->unit, "of cycles"))
		return false;
	return is_topdown_share(output) && output->level >= 1 && output->level <= 2;
}

static bool in_one_tree(const struct output *a, const struct output *b)
{
	return a->of_time == b->of_time && same(a->metric->pmu, b->metric->pmu) &&
	       same(a->metric->modifiers, b->metric->modifiers);
}

static size_t parent_of(const struct graph *graph, const struct output *child)
{
	for (size_t i = 0; i < graph->outputs.count; i++) {
		const struct output *other = &graph->outputs.at[i];

		if (divides_slots(other) && other->level < child->level &&
		    in_one_tree(other, child) && same_name(child->parent, other->metric->name))
			return i;
	}
	return NO_INDEX;
}

static void add_node(struct arena *arena, struct invariants *v, size_t node)
{
	const struct output *outputs = v->graph->outputs.at;
	struct siblings fresh = { .parent = parent_of(v->graph, &outputs[node]),
				  .may_lack_parts = outputs[node].lacks_siblings };

	if (fresh.parent == NO_INDEX && outputs[node].level > 1)
		return;
	EACH(known, v->trees) {
		if (known->parent == fresh.parent &&
		    in_one_tree(&outputs[known->nodes.at[0]], &outputs[node])) {
			PUSH(arena, known->nodes, node);
			return;
		}
	}
	PUSH(arena, fresh.nodes, node);
	PUSH(arena, v->trees, fresh);
}

/* The first output in the tree of `other` that has this common name, or NO_INDEX. */
static size_t find_common(const struct graph *graph, const struct output *other, const char *name)
{
	for (size_t i = 0; i < graph->outputs.count; i++)
		if (same(graph->outputs.at[i].common_name, name) &&
		    in_one_tree(&graph->outputs.at[i], other))
			return i;
	return NO_INDEX;
}

/*
 * Rows that were asked for by common name stand in no tree, but keep its rules. Each such row
 * brings the siblings that it belongs to. They leave out AMD's fifth part of level 1.
 */
static void add_common_siblings(struct arena *arena, struct invariants *v, const struct output *row)
{
	const char *whole = row->metric->entry->common->part_of;
	struct siblings fresh = { .parent = find_common(v->graph, row, whole),
				  .may_lack_parts = true };

	if (fresh.parent == NO_INDEX && !same(whole, SLOTS_WHOLE))
		return;
	for (size_t i = 0; common_name_at(i); i++) {
		size_t node = find_common(v->graph, row, common_name_at(i)->name);

		if (node != NO_INDEX && same(common_name_at(i)->part_of, whole))
			PUSH(arena, fresh.nodes, node);
	}
	PUSH(arena, v->trees, fresh);
}

struct invariants *invariants_new(struct arena *arena, const struct result_request *request)
{
	const struct graph *graph = request->graph;
	struct invariants *v = NEW(arena, struct invariants);

	*v = (struct invariants){ .request = request,
				  .graph = graph,
				  .scopes = request->target ? scopes_new(arena, request) : NULL,
				  .times = NEW_ARRAY(arena, enum cpu_time, graph->tallies.count),
				  .is_share = NEW_ARRAY(arena, bool, graph->outputs.count) };
	EACH(tally, graph->tallies)
		v->times[(*tally)->index] = cpu_time_of(*tally);
	for (size_t i = 0; i < graph->outputs.count; i++)
		v->is_share[i] = is_share(&graph->outputs.at[i]);
	for (int level = 1; level <= 2; level++)
		for (size_t i = 0; i < graph->outputs.count; i++)
			if (graph->outputs.at[i].level == level &&
			    divides_slots(&graph->outputs.at[i]))
				add_node(arena, v, i);
	EACH(output, graph->outputs)
		if (output->metric->entry->common && output->metric->entry->common->part_of)
			add_common_siblings(arena, v, output);
	return v;
}

/* `doubt` may be NULL. */
static void doubt_count(struct count *count, const struct reason *doubt)
{
	if (count->state == COUNT_GOOD && !count->doubt)
		count->doubt = doubt;
}

static void doubt_value(struct metric_value *value, const struct reason *doubt)
{
	if (!value->reason && !value->doubt)
		value->doubt = doubt;
}

/* The most CPUs that can have worked for a count at once. */
static double cpus_at_work(const struct invariants *v, size_t tally, const struct count *count)
{
	const struct target *target = v->request->target;
	size_t online = machine_online(v->request->machine).count;

	if (target->cgroups.count && v->times[tally] != TIME_OF_TASKS) /* one reading for all */
		return (double)target->cpus.count;
	if (target_has_cpus(target))
		return count->readings;
	if (!target->inherit)
		return (double)MIN(MAX(target->threads.count, count->readings), online);
	return (double)online;
}

/* Whether `time`, a count's or a sum with it, is more than its CPUs had. */
static bool exceeds_clock(const struct invariants *v, struct span span, size_t tally,
			  const struct count *count, double time)
{
	/* The length is the mean of the passes, and the count may be from the longest. */
	double length = (double)span.length * v->request->plan->passes;
	double one_cpu = CLOCK_SLACK * length + (double)span.lag + TICK_SLACK;

	/* Most runs end at the first test, and need not read how many CPUs there are. */
	return span.length && time > one_cpu && time > one_cpu * cpus_at_work(v, tally, count);
}

static void check_against_clock(const struct invariants *v, struct span span, struct count *counts)
{
	for (size_t i = 0; i < v->graph->tallies.count; i++)
		if (v->times[i] && exceeds_clock(v, span, i, &counts[i], counts[i].value))
			doubt_count(&counts[i], reason_of(REASON_EXCEEDS_CLOCK));
}

/* A sound count of this kind that follows the whole bucket, or NO_INDEX. */
static size_t find_time(const struct invariants *v, const struct count *counts, enum cpu_time time)
{
	for (size_t i = 0; i < v->graph->tallies.count; i++) {
		const struct count *count = &counts[i];

		if (v->times[i] == time && count->state == COUNT_GOOD && !count->doubt &&
		    count_coverage(count) >= FULL_COVERAGE &&
		    !v->graph->tallies.at[i]->events.at[0]->use.cpus.count)
			return i;
	}
	return NO_INDEX;
}

/* The clock of a whole CPU runs while it idles too, and passes are different runs. */
static bool clock_is_cpu_time(const struct result_request *request)
{
	if (target_has_cpus(request->target) && !request->target->cgroups.count)
		return false;
	return request->plan->passes == 1;
}

static void check_split(const struct invariants *v, struct span span, struct count *counts)
{
	size_t user = find_time(v, counts, TIME_IN_USER);
	size_t system = find_time(v, counts, TIME_IN_SYSTEM);
	size_t clock = find_time(v, counts, TIME_OF_TASKS);
	double sum, excess, slack = (double)span.lag + TICK_SLACK;
	const struct reason *doubt = NULL;

	if (user == NO_INDEX || system == NO_INDEX)
		return;
	sum = counts[user].value + counts[system].value;
	if (exceeds_clock(v, span, user, &counts[user], sum)) {
		doubt = reason_of(REASON_EXCEEDS_CLOCK);
	} else if (clock != NO_INDEX && clock_is_cpu_time(v->request)) {
		excess = MAX(sum, counts[clock].value) -
			 ACCOUNT_SLACK * MIN(sum, counts[clock].value);
		if (excess <= slack || excess <= slack * cpus_at_work(v, user, &counts[user]))
			return;
		doubt = reason_of(REASON_TIMES_DISAGREE);
		doubt_count(&counts[clock], doubt);
	}
	doubt_count(&counts[user], doubt);
	doubt_count(&counts[system], doubt);
}

/* The source holds the kernel's accounts against the time that was counted (count/escapes.c). */
static void check_completeness(const struct invariants *v, struct count *counts)
{
	bool lost = reasons_have_code(v->request->notes->all, reason_of(REASON_SET_UID_DESCENDANT));

	EACH(tally, v->graph->tallies) {
		struct count *count = &counts[(*tally)->index];

		if (count->state != COUNT_GOOD)
			continue;
		if (lost && (*tally)->events.at[0]->pmu->kind != PMU_TOOL)
			doubt_count(count, reason_of(REASON_LACKS_TASKS));
		doubt_count(count, scope_of_count(v->scopes, *tally));
	}
}

void invariants_check_counts(const struct invariants *v, struct span span, struct count *counts)
{
	check_completeness(v, counts);
	check_against_clock(v, span, counts);
	check_split(v, span, counts);
}

/* If one of them is impossible by itself, that explains their sum, and the rest may be right. */
static void check_siblings(const struct graph *graph, const struct siblings *siblings,
			   struct metric_value *values)
{
	bool is_top = siblings->parent == NO_INDEX, explained = false, is_complete;
	double whole = is_top ? 100 : values[siblings->parent].value, sum = 0;
	double slack_of_whole = is_top ? 0 : sampling_slack(graph, &values[siblings->parent]);
	double slack = slack_of_whole;
	size_t parts = 0;

	if (!is_top &&
	    (values[siblings->parent].reason || is_out_of_range(graph, &values[siblings->parent])))
		return;
	EACH(node, siblings->nodes) {
		struct metric_value *value = &values[*node];
		bool too_large = value->value >
				 whole + SUM_SLACK + slack_of_whole + sampling_slack(graph, value);

		if (value->reason)
			continue;
		if (too_large)
			doubt_value(value, reason_of(REASON_EXCEEDS_PARENT));
		explained |= too_large || is_out_of_range(graph, value);
		slack += sampling_slack(graph, value);
		sum += value->value;
		parts++;
	}
	if (explained)
		return;
	/* Only of level 1 is it known how many parts make the whole, and some CPUs have a fifth. */
	is_complete = is_top && !siblings->may_lack_parts && parts >= LEVEL_1_PARTS &&
		      parts == siblings->nodes.count;
	slack += SUM_SLACK;
	if (sum > whole + slack || (is_complete && sum < whole - slack))
		EACH(node, siblings->nodes)
			doubt_value(&values[*node],
				    reason_of(is_top ? REASON_LEVEL_1_SUM : REASON_CHILDREN_SUM));
}

/* Unscaled, a count of half the time is half as large beside one of all the time. */
static bool has_unlike_inputs(const struct output *output, const struct count *counts)
{
	double least = 1, most = 0;

	EACH(input, output->inputs) {
		const struct count *count = &counts[(*input)->index];

		if (count->state != COUNT_GOOD)
			continue;
		least = MIN(least, count_coverage(count));
		most = MAX(most, count_coverage(count));
	}
	return most > COVERAGE_SLACK * least;
}

void invariants_check_values(const struct invariants *v, const struct count *counts,
			     struct metric_value *values)
{
	bool is_unscaled = v->request && v->request->options.no_scale;

	for (size_t i = 0; i < v->graph->outputs.count; i++) {
		if (v->scopes)
			doubt_value(&values[i], scope_of_value(v->scopes, i, counts));
		if (is_unscaled && has_unlike_inputs(&v->graph->outputs.at[i], counts))
			doubt_value(&values[i], reason_of(REASON_UNSCALED));
		if (v->is_share[i] && is_out_of_range(v->graph, &values[i]))
			doubt_value(&values[i], reason_of(REASON_OUT_OF_RANGE));
	}
	EACH(siblings, v->trees)
		check_siblings(v->graph, siblings, values);
}
