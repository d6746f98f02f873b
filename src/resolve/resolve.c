/* A selection to its outputs, its shown counts and the events that they need. */
#include "base/text.h"
#include "catalog/common.h"
#include "resolve/resolver.h"

enum {
	MAX_PARAMETERS = 4096
};

struct marking {
	struct resolver *r;
	enum need need;
	tally_list *inputs;
};

static bool is_core_type(const struct pmu *pmu, const char *type)
{
	return !type || same_name(pmu->name, type) || pmu_name_matches(type, pmu->name) ||
	       (starts_with(pmu->name, "cpu_") && same_name(pmu->name + strlen("cpu_"), type));
}

struct resolver *resolver_new(struct arena *arena, const struct resolve_request *request,
			      struct error *error)
{
	const struct target *target = request->target;
	const char *type = request->selection->core_type;
	struct resolver *r = NEW(arena, struct resolver);
	pmu_list cores;
	strings names = { 0 };

	*r = (struct resolver){ .arena = arena,
				.catalog = request->catalog,
				.machine = request->catalog->machine,
				.target = target,
				.selection = request->selection,
				.refusals = request->refusals,
				.graph = NEW(arena, struct graph) };
	cores = pmus_core(r->machine);
	EACH(core, cores) {
		PUSH(arena, names, (*core)->name);
		if (is_core_type(*core, type) &&
		    (cores.count == 1 || !target_has_cpus(target) ||
		     cpuset_intersect(arena, (*core)->cpus, target->cpus).count))
			PUSH(arena, r->cores, *core);
	}
	if (!type || r->cores.count)
		return definitions_read(r, error) ? r : NULL;
	error_set(error, ERROR_USAGE,
		  "no CPU that is measured has the core type '%s' (core PMUs here: %s)", type,
		  names.count ? text_join(arena, names, ", ") : "none");
	return NULL;
}

struct graph *resolver_graph(struct resolver *r)
{
	return r->graph;
}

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

static struct context asking(const char *name, const char *modifiers)
{
	return (struct context){ .asked_as = name, .modifiers = modifiers, .cgroup = EACH_CGROUP };
}

static bool add_entry(struct resolver *r, const struct entry *entry, struct context context,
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
	return add_entry(r, entry, asking(NULL, NULL), false, error);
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

/* Those for every core type come first, then cpu_core's, then the others'. */
static int core_type_rank(const char *pmu)
{
	if (!pmu)
		return 0;
	return same(pmu, "cpu_core") ? 1 : 2;
}

static int by_core_type(const void *a, const void *b)
{
	const char *x = (*(struct entry *const *)a)->field[FIELD_PMU];
	const char *y = (*(struct entry *const *)b)->field[FIELD_PMU];

	if (core_type_rank(x) != core_type_rank(y))
		return COMPARE(core_type_rank(x), core_type_rank(y));
	return strcmp(or_else(x, ""), or_else(y, ""));
}

static entries group_members(struct resolver *r, const char *group)
{
	entries members = catalog_group(r->catalog, group);

	SORT(r->arena, members, by_core_type);
	if (same_name(group, TIME_GROUP))
		return resolve_in_tree_order(r->arena, r->catalog, members);
	return members;
}

static entries overview_members(struct resolver *r)
{
	entries members = { 0 };

	for (size_t i = 0; common_name_at(i); i++) {
		entries each = common_entries(r->catalog, common_name_at(i));

		EACH(entry, each)
			PUSH(r->arena, members, *entry);
	}
	return members;
}

/* Whether a metric of the tables gives that entry's value, and so its row. */
static bool is_given_by(struct resolver *r, entries own, const struct entry *common)
{
	struct error ignored; /* adding the metric will meet it again */

	EACH(entry, own) {
		struct context context = { .cgroup = EACH_CGROUP };
		const struct metric *metric;

		if (!same((*entry)->field[FIELD_PMU], common->field[FIELD_PMU]))
			continue;
		choose_core(r, *entry, &context);
		metric = metric_resolve(r, &context, *entry, &ignored);
		if (metric && same(common_name_of(r, &context, metric), common->common->name))
			return true;
	}
	return false;
}

/* The tables' own metrics of a common name keep their rows, and it adds what they leave out. */
static void add_common_entries(struct resolver *r, const struct common_name *common, entries *found)
{
	entries all = common_entries(r->catalog, common), own = *found;

	if (own.count && !common_is_known(r->catalog))
		return;
	EACH(entry, all)
		if (!is_given_by(r, own, *entry))
			PUSH(r->arena, *found, *entry);
}

static entries matching_metrics(struct resolver *r, const char *name)
{
	const struct common_name *common = common_name_find(name);
	entries found = group_members(r, name);
	strings names = { .at = &name, .count = 1 };

	if (same_name(name, "all"))
		names = catalog_names(r->catalog, KIND_METRIC);
	EACH(each, names) {
		entries best = catalog_best(r->catalog, KIND_METRIC, *each);

		EACH(entry, best)
			PUSH(r->arena, found, *entry);
	}
	if (common)
		add_common_entries(r, common, &found);
	if (same_name(name, OVERVIEW_GROUP)) {
		entries members = overview_members(r);

		EACH(entry, members)
			PUSH(r->arena, found, *entry);
	}
	return found;
}

static bool is_topdown_level(const char *name)
{
	const char *level = name + strlen("TopdownL");

	return name_starts_with(name, "TopdownL") && *level >= '1' && *level <= '6' && !level[1];
}

/* A request that suits many CPUs gives what this one has. Returns whether `name` was left out. */
static bool leave_out_undefined(struct resolver *r, const char *name)
{
	const struct reason *lack = reason_of(REASON_NO_COUNTERS);
	bool has_more = r->selection->events.count > 0;

	if (!is_topdown_level(name) && !catalog_find(r->catalog, KIND_GROUP, name).count)
		return false;
	EACH(other, r->selection->metrics) {
		const char *bare = arena_text(r->arena, *other, strcspn(*other, ":"));

		has_more |= definition_of(r, *other) || matching_metrics(r, bare).count;
	}
	if (!has_more)
		return false;
	if (pmus_core(r->machine).count)
		lack = NEW_REASON(r->arena, REASON_NO_SUCH_GROUP,
				  .text = catalog_advice(r->catalog));
	PUSH(r->arena, r->graph->undefined, reason_about(r->arena, name, lack));
	return true;
}

static const char *event_advice(const struct resolver *r)
{
	if (r->selection->keep_references)
		return "; 'hwmetric list --details' describes events";
	return r->target->kind == TARGET_SELF ? "" : ": use -e";
}

static bool fail_unknown_metric(struct resolver *r, const char *name, struct error *error)
{
	strings known = catalog_names(r->catalog, KIND_METRIC),
		groups = catalog_group_names(r->catalog);
	bool exists_elsewhere = catalog_find(r->catalog, KIND_GROUP, name).count ||
				name_starts_with(name, "TopdownL");

	EACH(group, groups)
		PUSH(r->arena, known, *group);
	EACH(other, known)
		if (same_name(*other, name))
			return FAIL(
				error, ERROR_FAILED,
				"%s is for another system: no PMU here has an identifier that its Compat matches",
				name);
	if (exists_elsewhere && !pmus_core(r->machine).count) {
		error_from_reason(error, ERROR_FAILED, reason_of(REASON_NO_COUNTERS));
		return FAIL_IN(error, "%s cannot be measured", name);
	}
	if (exists_elsewhere)
		return FAIL(error, ERROR_UNKNOWN_METRIC,
			    "the tables define no %s for this CPU (%s); %s", name,
			    r->machine->cpuid, catalog_advice(r->catalog));
	if (strpbrk(name, "/*+( "))
		return FAIL(error, ERROR_UNKNOWN_METRIC,
			    "unknown metric or group '%s'; a formula needs a name: %s'NAME = %s'",
			    name, r->target->kind == TARGET_SELF ? "" : "-M ", name);
	if (catalog_find(r->catalog, KIND_EVENT, name).count)
		return FAIL(error, ERROR_UNKNOWN_METRIC, "'%s' is an event, not a metric%s", name,
			    event_advice(r));
	for (size_t i = 0; common_name_at(i); i++)
		PUSH(r->arena, known, common_name_at(i)->name);
	groups = catalog_names(r->catalog, KIND_GROUP); /* those of other CPUs too */
	EACH(group, groups)
		PUSH(r->arena, known, *group);
	return FAIL(error, ERROR_UNKNOWN_METRIC, "unknown metric or group '%s'%s%s", name,
		    suggest_names(r->arena, name, known), lookup_catalog_hint(r, name));
}

static bool add_definition(struct resolver *r, const struct entry *entry, struct error *error)
{
	const char *key = arena_printf(r->arena, "defined %s", entry->field[FIELD_NAME]);

	if (!map_add(r->arena, &r->outputs, key))
		return true;
	return add_on_cores(r, entry, (struct context){ .cgroup = EACH_CGROUP }, false, error);
}

static bool add_metrics(struct resolver *r, const char *text, struct error *error)
{
	const char *colon = strrchr(text, ':'), *modifiers = NULL;
	entries found = matching_metrics(r, text);
	struct modifiers ignored;
	bool measured = false;

	if (!found.count && colon) {
		modifiers = colon[1] ? colon + 1 : NULL;
		text = arena_text(r->arena, text, (size_t)(colon - text));
		found = matching_metrics(r, text);
	}
	if (!found.count && leave_out_undefined(r, text))
		return true;
	if (!found.count)
		return catalog_check(r->catalog, error) && fail_unknown_metric(r, text, error);
	if (!modifiers_parse(modifiers, &ignored))
		return FAIL(error, ERROR_USAGE, "%s: '%s' are not modifiers, such as u or k", text,
			    modifiers);
	EACH(entry, found) {
		measured |= choose_core(r, *entry, &(struct context){ 0 });
		if (!add_entry(r, *entry, asking(text, modifiers), false, error))
			return false;
	}
	if (measured)
		return true;
	PUSH(r->arena, r->graph->outputs,
	     { .metric = metric_absent(r, found.at[0], text,
				       resolve_why_no_pmu(r, found.at[0]->field[FIELD_PMU])) });
	return true;
}

static bool is_hardware(const struct tally *tally)
{
	return tally->events.at[0]->pmu->kind == PMU_CORE;
}

static int software_counts_first(const void *a, const void *b)
{
	const struct shown *x = a, *y = b;

	return COMPARE(is_hardware(x->tally), is_hardware(y->tally));
}

static int default_rank(const struct output *output)
{
	bool hardware = false;

	EACH(input, output->inputs)
		hardware |= is_hardware(*input);
	return output->metric->entry->field[FIELD_DEFAULT_GROUP] ? 2 : hardware;
}

static int software_metrics_first(const void *a, const void *b)
{
	return COMPARE(default_rank(a), default_rank(b));
}

/* Of the pipeline's tree, the default set has the first level only; a profile's has two. */
static bool add_default_group(struct resolver *r, const char *group, struct error *error)
{
	entries members =
		same_name(group, OVERVIEW_GROUP) ? overview_members(r) : group_members(r, group);
	struct graph *graph = r->graph;
	size_t shown = graph->shown.count, outputs = graph->outputs.count;
	int deepest = r->selection->sampled ? 2 : 1;

	EACH(entry, members)
		if ((resolve_is_of_time(*entry) || resolve_level(r->catalog, *entry) <= deepest) &&
		    !add_entry(r, *entry, asking(group, NULL), true, error))
			return false;
	if (graph->shown.count > shown)
		arena_sort(r->arena, graph->shown.at + shown, graph->shown.count - shown,
			   sizeof(struct shown), software_counts_first);
	if (graph->outputs.count > outputs)
		arena_sort(r->arena, graph->outputs.at + outputs, graph->outputs.count - outputs,
			   sizeof(struct output), software_metrics_first);
	return true;
}

static bool add_perf_default_group(struct resolver *r, const char *group, struct error *error)
{
	entries members = group_members(r, group), second = { 0 };

	if (same(group, "Default"))
		second = group_members(r, "TopdownL2");
	EACH(entry, second)
		PUSH(r->arena, members, *entry);
	EACH(entry, members)
		if (is_in_perf_default(r, *entry) &&
		    !add_entry(r, *entry, asking(group, NULL), true, error))
			return false;
	return true;
}

struct tally *resolve_event(struct resolver *r, const char *text, struct error *error)
{
	return tally_of_text(r, &(struct context){ .cgroup = EACH_CGROUP }, text, error);
}

static bool add_selection(struct resolver *r, struct error *error)
{
	const struct selection *selection = r->selection;

	if (!add_event_options(r, error))
		return false;
	if (selection->sampled && !add_time(r, error))
		return false;
	EACH(group, selection->default_groups) {
		bool as_perf = selection->perf_layout.is_wanted;

		if (!(as_perf ? add_perf_default_group : add_default_group)(r, *group, error))
			return false;
	}
	EACH(name, selection->metrics) {
		const struct entry *defined = definition_of(r, *name);

		if (defined ? !add_definition(r, defined, error) : !add_metrics(r, *name, error))
			return false;
	}
	return true;
}

struct graph *resolve(struct arena *arena, const struct resolve_request *request,
		      struct error *error)
{
	struct resolver *r = resolver_new(arena, request, error);
	bool good = r && add_selection(r, error);

	if (!catalog_check(request->catalog, error) || !good)
		return NULL;
	common_settle(r);
	if (request->share != SHARE_ALL && !keep_share(r, request->share, error))
		return NULL;
	resolve_mark_lacking_siblings(r->catalog, r->graph);
	if (r->selection->perf_layout.is_wanted)
		add_perf_rows(r);
	if (r->selection->sampled)
		mark_pipeline_events(arena, r->graph);
	return r->graph;
}
