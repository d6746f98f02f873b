/*
 * Down the top-down tree, a run for each level, counting only what the last level points to. The
 * first run also finds where the time went, and is the last unless that was to running. Each
 * run counts the nodes above its level too, which the thresholds need anyway. So a whole path comes
 * from one run, even if the runs go to different core types.
 */
#include "base/text.h"
#include "measure/measurement.h"
#include "measure/run.h"
#include "result/topdown.h"

/* For every core type, since the next run may be on another. */
static void add_children(struct measurement *m, const struct output *output, strings *names)
{
	const char *group = arena_printf(m->arena, "%s_group", output->metric->name);
	entries below = catalog_group(m->catalog, group);
	strings steps = resolve_next_steps(m->catalog, output->metric->entry);

	EACH(entry, below)
		if (resolve_level(m->catalog, *entry) == output->level + 1)
			strings_add_once(m->arena, names, (*entry)->field[FIELD_NAME]);
	EACH(step, steps)
		strings_add_once(m->arena, names, *step);
}

static bool is_over_threshold(const struct results *results, const struct output *output)
{
	for (size_t bucket = 0; bucket < results->buckets.count; bucket++)
		if (results_value(results, bucket, output)->threshold == THRESHOLD_BAD)
			return true;
	return false;
}

static bool is_answered_by_time(struct arena *arena, const struct results *results)
{
	for (size_t bucket = 0; bucket < results->buckets.count; bucket++) {
		topdown_list trees = topdown_trees(arena, results, bucket);

		if (!trees.count || !trees.at[0].of_time || !time_rules_out_pipeline(trees.at))
			return false;
	}
	return true;
}

/* The metrics of the run after that for `level`; none if the drill has reached its leaves. */
static strings next_metrics(struct measurement *m, int level)
{
	const struct results *results = measure_total(m);
	strings above = { 0 }, children = { 0 };

	if (is_answered_by_time(m->arena, results))
		return children;
	EACH(output, m->graph->outputs) {
		bool leads_on = output->level && is_over_threshold(results, output);

		if (output->of_time)
			continue;
		if (output->level == 1 || leads_on)
			strings_add_once(m->arena, &above, output->metric->name);
		if (leads_on && output->level == level)
			add_children(m, output, &children);
	}
	if (!children.count)
		return children;
	EACH(child, children)
		PUSH(m->arena, above, *child);
	return above;
}

static bool has_level(const struct graph *graph, int level)
{
	EACH(output, graph->outputs)
		if (!output->of_time && output->level == level && !metric_refusal(output->metric))
			return true;
	return false;
}

/* Why the pipeline's tree cannot be measured at all, or NULL. `m` is NULL after `error`. */
static const struct reason *pipeline_lack(const struct measurement *m, const struct error *error)
{
	if (!m && error->code == REASON_NO_COUNTERS)
		return reason_of(REASON_NO_COUNTERS);
	if (!m)
		return error->kind == ERROR_UNKNOWN_METRIC ? reason_of(REASON_NO_PIPELINE_TREE)
							   : NULL;
	if (has_level(m->graph, 1))
		return NULL;
	EACH(output, m->graph->outputs)
		if (!output->of_time)
			return metric_refusal(output->metric);
	return NULL;
}

/* Without the pipeline's tree, that of the time is all there is. */
static struct measurement *first_level(struct arena *arena, const struct measure_request *request,
				       struct error *error)
{
	struct measurement *m = measure_new(arena, request, error);
	const struct reason *lack = pipeline_lack(m, error);
	struct measure_request time_only = *request;
	struct reason cause;

	if (!lack)
		return m;
	time_only.selection.metrics = (strings){ 0 };
	m = measure_new(arena, &time_only, error);
	cause = *lack;
	cause.names.count = 0;
	if (m)
		NOTE(&m->notes, REASON_NO_HARDWARE_METRICS, .cause = &cause);
	return m;
}

bool measure_drill(struct arena *arena, const struct measure_request *request,
		   const struct drill_hooks *hooks, struct error *error)
{
	struct measure_request next = *request;

	next.selection.no_threshold = false;
	next.plan.all_thresholds = true;
	for (int level = 1; next.selection.metrics.count; level++) {
		struct measurement *m = level == 1 ? first_level(arena, &next, error)
						   : measure_new(arena, &next, error);

		if (!m)
			return false;
		/* Level 0 is that of next steps. With neither, the parents are the leaves here. */
		if (level > 1 && !has_level(m->graph, level) && !has_level(m->graph, 0))
			return true;
		if (!measure_run(m, &hooks->run, error) ||
		    !hooks->level_done(hooks->run.context, m, error))
			return false;
		if (m->stopped)
			return true;
		next.selection.metrics = next_metrics(m, level);
	}
	return true;
}
