#include "inspect/listing.h"

#include <fnmatch.h>

#include "base/text.h"
#include "base/wording.h"
#include "catalog/common.h"

struct lister {
	struct inspector *inspector;
	struct arena *arena;
	struct machine *machine;
	const struct listing_request *request;
	struct map topics;   /* by file */
	struct map absences; /* why there is no such PMU, by its name */
	item_list items;
};

/* A glob must match all of the text, and a plain word any part. */
static bool matches_pattern(const char *pattern, const char *text)
{
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, text, FNM_CASEFOLD);
	return strcasestr(text, pattern) != NULL;
}

static bool matches(const struct lister *l, const char *text)
{
	if (!text)
		return false;
	EACH(pattern, l->request->patterns)
		if (matches_pattern(*pattern, text))
			return true;
	return false;
}

static bool wants(const struct lister *l, unsigned sections)
{
	return l->request->sections & sections || l->request->patterns.count;
}

static bool unit_is_wanted(const struct lister *l, const char *unit, pmu_list pmus)
{
	const char *only = l->request->unit;

	if (!only)
		return true;
	if (unit && pmu_name_matches(only, unit))
		return true;
	if (unit && starts_with(unit, "cpu_") && same_name(unit + strlen("cpu_"), only))
		return true;
	EACH(pmu, pmus)
		if (pmu_name_matches(only, (*pmu)->name) || name_ends_with((*pmu)->name, only))
			return true;
	return false;
}

static void add(struct lister *l, struct item item)
{
	const struct entry *entry = item.entry;
	bool named = l->request->sections & item.section || matches(l, item.name) ||
		     (item.section == SECTION_PMU && matches(l, item.topic));

	if (!named || (entry->field[FIELD_DEPRECATED] && !l->request->deprecated))
		return;
	if (item.section == SECTION_GROUP || unit_is_wanted(l, entry->field[FIELD_PMU], item.pmus))
		PUSH(l->arena, l->items, item);
}

static enum section section_of(const struct entry *entry)
{
	const char *terms = or_else(entry->field[FIELD_TERMS], "");

	if (starts_with(terms, "legacy-"))
		return starts_with(terms, "legacy-cache") ? SECTION_CACHE : SECTION_HARDWARE;
	if (same(entry->field[FIELD_PMU], "software"))
		return SECTION_SOFTWARE;
	return same(entry->field[FIELD_PMU], "tool") ? SECTION_TOOL : SECTION_PMU;
}

static const char *topic_of(struct lister *l, const struct entry *entry)
{
	const char *file = or_else(entry->field[FIELD_FILE], "");
	const char *topic = map_get(&l->topics, file);

	if (!topic) {
		topic = entry_topic(l->arena, entry);
		map_put(l->arena, &l->topics, file, topic);
	}
	return topic;
}

static const char *why_no_pmu(struct lister *l, const char *unit)
{
	const char *why = map_get(&l->absences, or_else(unit, ""));

	if (!why) {
		why = reason_text(l->arena, resolve_why_no_pmu(l->inspector->resolver, unit));
		map_put(l->arena, &l->absences, or_else(unit, ""), why);
	}
	return why;
}

static void add_table_event(struct lister *l, const struct entry *entry)
{
	const char *unit = entry->field[FIELD_PMU], *compat = entry->field[FIELD_COMPAT];
	struct item item = { .section = section_of(entry),
			     .name = entry->field[FIELD_NAME],
			     .topic = topic_of(l, entry),
			     .entry = entry };

	item.pmus = unit ? pmus_matching(l->machine, unit) : pmus_core(l->machine);
	if (compat && !(item.pmus.count && pmu_is_compatible(l->machine, item.pmus.at[0], compat)))
		return; /* it belongs to another system */
	if (item.section == SECTION_TOOL && same(item.name, "slots") &&
	    l->machine->arch != &arch_arm64)
		return;
	if (!item.pmus.count)
		item.unavailable = why_no_pmu(l, unit);
	add(l, item);
}

static struct entry *bare_entry(struct lister *l, const char *name, const char *pmu)
{
	struct entry *entry = NEW(l->arena, struct entry);

	entry->field[FIELD_NAME] = name;
	entry->field[FIELD_PMU] = pmu;
	return entry;
}

static bool is_in_tables(struct lister *l, const struct pmu *pmu, const char *name)
{
	entries found = catalog_find(l->inspector->catalog, KIND_EVENT, name);

	EACH(entry, found) {
		const char *unit = (*entry)->field[FIELD_PMU];

		if (unit ? pmu_name_matches(unit, pmu->name) : pmu->kind == PMU_CORE)
			return true;
	}
	return false;
}

static void add_sysfs_event(struct lister *l, struct pmu *pmu, const char *family, const char *name)
{
	struct entry *entry;
	struct alias alias;

	if (is_in_tables(l, pmu, name) || !pmu_alias(pmu, name, &alias))
		return;
	entry = bare_entry(l, name, pmu->name);
	entry->field[FIELD_TERMS] = alias.terms;
	if (alias.scale || alias.unit)
		entry->field[FIELD_SCALE_UNIT] = arena_printf(
			l->arena, "%s%s", or_else(alias.scale, "1"), or_else(alias.unit, ""));
	if (pmu->kind != PMU_CORE)
		name = arena_printf(l->arena, "%s/%s/", family, name);
	add(l, (struct item){ .section = SECTION_PMU,
			      .name = name,
			      .topic = "sysfs",
			      .entry = entry,
			      .pmus = pmus_matching(l->machine, family) });
}

/* The instances of a PMU have the same events, so the first speaks for all. */
static void add_sysfs_events(struct lister *l)
{
	pmu_list all = pmus_matching(l->machine, "*");
	struct map families = { 0 };

	EACH(each, all) {
		struct pmu *pmu = *each;
		const char *family =
			pmu->kind == PMU_CORE ? pmu->name : pmu_family(l->arena, pmu->name);
		strings names;

		if (!map_add(l->arena, &families, family))
			continue;
		names = pmu_alias_names(l->arena, pmu);
		EACH(name, names)
			add_sysfs_event(l, pmu, family, *name);
	}
}

static void add_tracepoint(struct lister *l, const char *name)
{
	add(l, (struct item){ .section = SECTION_TRACEPOINT,
			      .name = name,
			      .topic = "",
			      .entry = bare_entry(l, name, "tracepoint"),
			      .pmus = pmus_matching(l->machine, "tracepoint") });
}

static void add_tracepoints(struct lister *l)
{
	const char *folder = tracepoint_folder(l->machine);
	strings systems;

	if (!folder)
		return;
	systems = machine_list(l->machine, "%s", folder);
	EACH(system, systems) {
		strings names = machine_list(l->machine, "%s/%s", folder, *system);

		EACH(name, names)
			if (!same(*name, "enable") && !same(*name, "filter"))
				add_tracepoint(l, arena_printf(l->arena, "%s:%s", *system, *name));
	}
}

static bool group_matches(const struct lister *l, const struct entry *entry)
{
	strings groups;

	if (!l->request->patterns.count)
		return false;
	groups = text_split(l->arena, entry->field[FIELD_GROUPS], ";");
	EACH(group, groups)
		if (matches(l, *group))
			return true;
	return false;
}

static bool metric_is_named(struct lister *l, const struct entry *entry)
{
	return l->request->sections & SECTION_METRIC || matches(l, entry->field[FIELD_NAME]) ||
	       group_matches(l, entry);
}

static void add_metric(struct lister *l, const struct entry *entry)
{
	struct item item = { .section = SECTION_METRIC,
			     .name = entry->field[FIELD_NAME],
			     .topic = "",
			     .entry = entry };
	const char *unit = entry->field[FIELD_PMU];

	if (!metric_is_named(l, entry) ||
	    !unit_is_wanted(l, unit, unit ? item.pmus : pmus_core(l->machine)))
		return;
	if (!l->request->names_only)
		item.unavailable = reason_text(
			l->arena, resolve_why_unmeasurable(l->inspector->resolver, entry));
	PUSH(l->arena, l->items, item);
}

/* Formulas look metrics up by name, and must find the very entries that are listed. */
static void add_metrics(struct lister *l)
{
	strings names = catalog_names(l->inspector->catalog, KIND_METRIC);

	EACH(name, names) {
		entries best = catalog_best(l->inspector->catalog, KIND_METRIC, *name);

		EACH(entry, best)
			add_metric(l, *entry);
	}
}

/* A table's own metric of a common name is listed already. */
static void add_common_names(struct lister *l)
{
	struct catalog *catalog = l->inspector->catalog;

	for (size_t i = 0; common_name_at(i); i++) {
		entries all = common_entries(catalog, common_name_at(i));
		entries own = catalog_best(catalog, KIND_METRIC, common_name_at(i)->name);

		EACH(entry, all) {
			bool is_listed = false;

			EACH(other, own)
				is_listed |= same((*other)->field[FIELD_PMU],
						  (*entry)->field[FIELD_PMU]) &&
					     metric_is_named(l, *other);
			if (!is_listed)
				add_metric(l, *entry);
		}
	}
}

static void add_table_events(struct lister *l)
{
	entries all = catalog_all(l->inspector->catalog, KIND_EVENT);

	EACH(entry, all)
		add_table_event(l, *entry);
}

static void add_groups(struct lister *l)
{
	strings names = catalog_group_names(l->inspector->catalog);

	strings_add_once(l->arena, &names, OVERVIEW_GROUP);
	EACH(name, names) {
		entries described = catalog_find(l->inspector->catalog, KIND_GROUP, *name);
		const struct entry *entry =
			described.count ? described.at[0] : bare_entry(l, *name, NULL);

		add(l,
		    (struct item){
			    .section = SECTION_GROUP, .name = *name, .topic = "", .entry = entry });
	}
}

static int by_section(const void *a, const void *b)
{
	const struct item *x = a, *y = b;

	if (x->section != y->section)
		return COMPARE(x->section, y->section);
	return x->section == SECTION_PMU && x->topic != y->topic ? strcmp(x->topic, y->topic) : 0;
}

item_list listing_make(struct inspector *inspector, const struct listing_request *request)
{
	struct lister l = { .inspector = inspector,
			    .arena = inspector->arena,
			    .machine = inspector->catalog->machine,
			    .request = request };

	arena_expect_much(l.arena);
	if (wants(&l,
		  SECTION_HARDWARE | SECTION_CACHE | SECTION_SOFTWARE | SECTION_TOOL | SECTION_PMU))
		add_table_events(&l);
	if (wants(&l, SECTION_PMU))
		add_sysfs_events(&l);
	if (wants(&l, SECTION_TRACEPOINT))
		add_tracepoints(&l);
	if (wants(&l, SECTION_METRIC)) {
		add_metrics(&l);
		add_common_names(&l);
	}
	if (wants(&l, SECTION_GROUP))
		add_groups(&l);
	SORT(l.arena, l.items, by_section);
	return l.items;
}
