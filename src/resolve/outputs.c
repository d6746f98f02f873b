/* A metric's entry to its outputs, their shown counts and the events that they need. */
#include "base/text.h"
#include "resolve/resolver.h"

enum {
	MAX_PARAMETERS = 4096
};

struct marking {
	struct resolver *r;
	enum need need;
	tally_list *inputs;
};

void need_tally(const struct tally *tally, enum need need)
{
	EACH(event, tally->events)
		if (!(*event)->use.refusal && (*event)->use.need != NEED_VALUE)
			(*event)->use.need = need;
}

static void mark_leaf(void *marking, const struct expr *leaf)
{
	struct marking *m = marking;
	struct graph *graph = m->r->graph;

	if (leaf->op == OP_METRIC && m->r->visits.at[leaf->index] != m->r->visit) {
		m->r->visits.at[leaf->index] = m->r->visit;
		expr_visit_leaves(graph->metrics.at[leaf->index]->expr, mark_leaf, m);
	} else if (leaf->op == OP_COUNT || leaf->op == OP_READINGS) {
		struct tally *tally = graph->tallies.at[leaf->index];

		need_tally(tally, m->need);
		EACH(input, *m->inputs)
			if (*input == tally)
				return;
		PUSH(m->r->arena, *m->inputs, tally);
	}
}

tally_list mark_needed(struct resolver *r, const struct expr *expr, enum need need)
{
	tally_list inputs = { 0 };

	r->visit++;
	expr_visit_leaves(expr, mark_leaf,
			  &(struct marking){ .r = r, .need = need, .inputs = &inputs });
	return inputs;
}

/* A count that a metric needs is shown once; one asked for by name, each time. */
static void show_inputs(struct resolver *r, const struct output *output, bool asked)
{
	EACH(input, output->inputs) {
		tally_list parts;

		/* A count in doubt that gives its metric no note may be passed over. */
		if ((asked && (*input)->global) || ((*input)->doubt && !output->metric->note))
			continue;
		parts = tally_parts(r, *input);
		EACH(part, parts)
			if (map_add(r->arena, &r->shown,
				    arena_printf(r->arena, "%zu", (*part)->index)))
				PUSH(r->arena, r->graph->shown, { .tally = *part, .asked = asked });
	}
}

static bool add_output(struct resolver *r, const struct context *context, struct metric *metric,
		       bool by_default, struct error *error)
{
	const struct entry *entry = metric->entry;
	struct output output = { .metric = metric,
				 .core = context->core,
				 .context = CLONE(r->arena, context),
				 .by_default = by_default,
				 .of_time = resolve_is_of_time(entry),
				 .level = resolve_level(r->catalog, entry) };

	output.inputs = mark_needed(r, metric->expr, NEED_VALUE);
	if (by_default && !output.inputs.count) {
		PUSH(r->arena, r->graph->dropped, metric);
		if (!r->selection->perf_layout.is_wanted || !entry->field[FIELD_SHOW_EVENTS])
			return true;
	}
	if (has_threshold(r, entry) && !metric_refusal(metric)) {
		output.threshold = metric_threshold(r, context, metric, error);
		if (!output.threshold)
			return false;
		if (!r->selection->no_threshold)
			mark_needed(r, output.threshold, NEED_THRESHOLD);
	}
	output.common_name = common_name_of(r, context, metric);
	if (output.common_name)
		common_add_note(r, metric);
	output.parent = output.level ? resolve_parent(r->catalog, entry) : NULL;
	if (!by_default || entry->field[FIELD_SHOW_EVENTS])
		show_inputs(r, &output, by_default);
	PUSH(r->arena, r->graph->outputs, output);
	return true;
}

/* A formula with '?' stands for one metric a chip, or a core. */
static int parameter_count(struct resolver *r, const struct entry *entry)
{
	const char *file =
		same_name(entry->field[FIELD_AGGREGATION], "PerCore") ? "coresperchip" : "sockets";
	long count = 1;

	if (strchr(entry->field[FIELD_EXPR], '?'))
		count = machine_number(r->machine, 1, "sys/devices/hv_24x7/interface/%s", file);
	return (int)MIN(MAX(count, 1), MAX_PARAMETERS);
}

bool choose_core(struct resolver *r, const struct entry *entry, struct context *context)
{
	const char *unit = entry->field[FIELD_PMU];

	if (!unit && r->cores.count == 1 && pmus_core(r->machine).count > 1)
		context->core = r->cores.at[0];
	if (!unit || !is_core_unit(unit) || !r->cores.count)
		return true;
	EACH(core, r->cores)
		if (same((*core)->name, unit))
			context->core = *core;
	return context->core;
}

static bool add_instances(struct resolver *r, const struct entry *entry, struct context context,
			  bool by_default, struct error *error)
{
	int count = parameter_count(r, entry);

	for (; context.parameter < count; context.parameter++) {
		struct metric *metric;

		context.scope = r->selection->no_merge ? ++r->scopes : 0;
		metric = metric_resolve(r, &context, entry, error);
		if (metric && strchr(entry->field[FIELD_EXPR], '?'))
			metric->name = arena_printf(r->arena, "%s_%d", entry->field[FIELD_NAME],
						    context.parameter);
		if (!metric || !add_output(r, &context, metric, by_default, error))
			return false;
	}
	return true;
}

static bool is_measurable(struct resolver *r, const struct entry *entry, struct context context)
{
	struct error ignored; /* adding the metric will meet it again */
	const struct metric *metric = metric_resolve(r, &context, entry, &ignored);

	return metric && !metric_refusal(metric);
}

/* Whether a metric over all core types lacks an event on some, and can be had on the others. */
static bool needs_core_types_apart(struct resolver *r, const struct entry *entry,
				   struct context context)
{
	if (entry->field[FIELD_PMU] || r->cores.count < 2 || is_measurable(r, entry, context))
		return false;
	EACH(core, r->cores) {
		context.core = *core;
		if (is_measurable(r, entry, context))
			return true;
	}
	return false;
}

/* perf gives the kernel's generic metrics once for each core type. */
static bool is_generic_ratio(struct resolver *r, const struct entry *entry, struct context context)
{
	struct error ignored; /* adding the metric will meet it again */
	const struct metric *metric;
	tally_list inputs;

	if (!r->selection->perf_layout.is_wanted || r->selection->hybrid_merge ||
	    r->cores.count < 2 || !entry->field[FIELD_SHOW_EVENTS] || entry->field[FIELD_PMU])
		return false;
	metric = metric_resolve(r, &context, entry, &ignored);
	if (!metric || metric_refusal(metric))
		return metric;
	inputs = mark_needed(r, metric->expr, NEED_VALUE);
	EACH(input, inputs)
		if ((*input)->events.at[0]->pmu->kind == PMU_CORE)
			return true;
	return false;
}

static bool add_on_cores(struct resolver *r, const struct entry *entry, struct context context,
			 bool by_default, struct error *error)
{
	if (!needs_core_types_apart(r, entry, context) && !is_generic_ratio(r, entry, context))
		return add_instances(r, entry, context, by_default, error);
	EACH(core, r->cores) {
		context.core = *core;
		if (!add_instances(r, entry, context, by_default, error))
			return false;
	}
	return true;
}

struct context context_of_name(const char *name, const char *modifiers)
{
	return (struct context){ .asked_as = name, .modifiers = modifiers, .cgroup = EACH_CGROUP };
}

bool add_metric_entry(struct resolver *r, const struct entry *entry, struct context context,
		      bool by_default, struct error *error)
{
	const char *key = arena_printf(r->arena, "%s %s %s %d", entry->field[FIELD_NAME],
				       or_else(entry->field[FIELD_PMU], ""),
				       or_else(context.modifiers, ""), !!entry->common);

	if (!choose_core(r, entry, &context) || !map_add(r->arena, &r->outputs, key))
		return true;
	return add_on_cores(r, entry, context, by_default, error);
}

bool resolve_metric(struct resolver *r, const struct entry *entry, struct error *error)
{
	return add_metric_entry(r, entry, context_of_name(NULL, NULL), false, error);
}

const struct reason *resolve_why_unmeasurable(struct resolver *r, const struct entry *entry)
{
	struct context context = { .cgroup = EACH_CGROUP };
	const struct metric *metric;
	struct error error;

	if (!choose_core(r, entry, &context))
		return resolve_why_no_pmu(r, entry->field[FIELD_PMU]);
	metric = metric_resolve(r, &context, entry, &error);
	if (metric)
		return metric_refusal(metric);
	error.message[strcspn(error.message, "\n")] = '\0';
	return reason_from_error(r->arena, &error);
}

bool add_defined_metric(struct resolver *r, const struct entry *entry, struct error *error)
{
	const char *key = arena_printf(r->arena, "defined %s", entry->field[FIELD_NAME]);

	if (!map_add(r->arena, &r->outputs, key))
		return true;
	return add_on_cores(r, entry, (struct context){ .cgroup = EACH_CGROUP }, false, error);
}
