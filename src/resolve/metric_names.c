/* A name of -M to the entries that it stands for, or to why there are none. */
#include "base/text.h"
#include "catalog/common.h"
#include "resolve/resolver.h"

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

entries metrics_of_group(struct resolver *r, const char *group)
{
	entries members = catalog_group(r->catalog, group);

	SORT(r->arena, members, by_core_type);
	if (same_name(group, TIME_GROUP))
		return resolve_in_tree_order(r->arena, r->catalog, members);
	return members;
}

entries metrics_of_overview(struct resolver *r)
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
	entries found = metrics_of_group(r, name);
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
		entries members = metrics_of_overview(r);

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

bool add_named_metrics(struct resolver *r, const char *text, struct error *error)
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
		if (!add_metric_entry(r, *entry, context_of_name(text, modifiers), false, error))
			return false;
	}
	if (measured)
		return true;
	PUSH(r->arena, r->graph->outputs,
	     { .metric = metric_absent(r, found.at[0], text,
				       resolve_why_no_pmu(r, found.at[0]->field[FIELD_PMU])) });
	return true;
}
