#include "inspect/perf_listing.h"

#include <fnmatch.h>

#include "base/text.h"
#include "inspect/measurable.h"

#define EVENT_SECTIONS (SECTION_ALL & ~(SECTION_METRIC | SECTION_GROUP))

/* One word of the command line, or the lack of any. */
struct query {
	unsigned sections;
	const char *glob; /* NULL for all */
	bool hides_groups, hides_metrics;
};

struct lister {
	struct inspector *inspector;
	struct arena *arena;
	const struct perf_listing_request *request;
	struct query query;
	perf_items found; /* for the query in hand */
};

static const struct {
	const char *words;
	struct query query;
} selectors[] = {
	{ "hw;hardware", { .sections = SECTION_HARDWARE } },
	{ "cache;hwcache", { .sections = SECTION_CACHE } },
	{ "sw;software", { .sections = SECTION_SOFTWARE | SECTION_TOOL } },
	{ "pmu", { .sections = SECTION_HARDWARE | SECTION_CACHE | SECTION_TOOL | SECTION_PMU } },
	{ "tracepoint", { .sections = SECTION_TRACEPOINT } },
	{ "metric;metrics", { .sections = SECTION_METRIC, .hides_groups = true } },
	{ "metricgroup;metricgroups", { .sections = SECTION_METRIC, .hides_metrics = true } },
	{ "sdt;pfm", { 0 } },
};

/* A word with a colon must match the whole of a tracepoint's name, and any other a part. */
static struct query query_of(struct arena *arena, const char *word)
{
	for (size_t i = 0; i < LENGTH(selectors); i++)
		if (list_has_name(selectors[i].words, word))
			return selectors[i].query;
	return (struct query){ .sections = EVENT_SECTIONS | SECTION_METRIC,
			       .glob = strchr(word, ':') ? word
							 : arena_printf(arena, "*%s*", word) };
}

static bool matches(const struct lister *l, const char *text, int flags)
{
	return text && (!l->query.glob || !fnmatch(l->query.glob, text, flags));
}

static item_list items_of(struct lister *l, unsigned sections)
{
	struct listing_request request = { .sections = l->query.sections & sections,
					   .unit = l->request->unit,
					   .deprecated = l->request->deprecated,
					   .names_only = true };
	item_list items = listing_make(l->inspector, &request);

	return l->request->only_measurable ? listing_keep_measurable(l->inspector, items) : items;
}

static const char *event_description(struct arena *arena, const struct entry *entry,
				     enum field field)
{
	const char *text = entry->field[field];

	if (text && entry->field[FIELD_DATA_ADDRESS])
		text = arena_printf(arena, "%s  Supports address when precise%s", text,
				    entry->field[FIELD_ERRATA] ? "." : "");
	if (text && entry->field[FIELD_ERRATA])
		text = arena_printf(arena, "%s  Spec update: %s", text, entry->field[FIELD_ERRATA]);
	if (text && entry->field[FIELD_PRECISE])
		text = arena_printf(arena, "%s (Precise event)", text);
	return text;
}

static void describe_tracepoint(struct lister *l, struct perf_item *event)
{
	struct machine *machine = l->inspector->catalog->machine;
	char *path = arena_printf(l->arena, "%s/%s", tracepoint_folder(machine), event->name);
	const char *format;
	char *text;

	*strrchr(path, ':') = '/';
	event->encoding = arena_printf(l->arena, "tracepoint/config=%#lx/",
				       machine_number(machine, 0, "%s/id", path));
	format = machine_read(machine, "%s/format", path);
	if (!format)
		return;
	event->at_length = text = arena_printf(l->arena, "%s\n", format);
	while ((text = strchr(text, '\t')))
		*text = ' ';
}

static bool is_generic(const struct item *item)
{
	return item->section & (SECTION_HARDWARE | SECTION_CACHE);
}

static struct perf_item event_on(struct lister *l, const struct item *item, const struct pmu *pmu)
{
	const char *name = item->entry->field[FIELD_NAME];
	struct perf_item event = { .name = name,
				   .entry = item->entry,
				   .type = "Kernel PMU event",
				   .pmu = perf_family_name(l->arena, pmu),
				   .is_core = pmu->kind == PMU_CORE };

	if (item->section == SECTION_TRACEPOINT) {
		event.type = "Tracepoint event";
	} else if (item->entry->table) {
		event.heading = item->topic;
	} else if (event.is_core) {
		event.alias = arena_printf(l->arena, "%s/%s/", pmu->name, name);
	} else {
		if (l->request->each_instance)
			event.pmu = pmu->name;
		event.name = arena_printf(l->arena, "%s/%s/", event.pmu, name);
	}
	if (is_generic(item))
		event.heading = item->section == SECTION_CACHE ? "legacy cache" : "legacy hardware";
	return event;
}

static void describe_event(struct lister *l, const struct item *item, struct pmu *pmu,
			   struct perf_item *event)
{
	const char *code = item->entry->field[FIELD_TERMS];
	struct alias alias;

	if (item->section == SECTION_TRACEPOINT && l->request->reads_tracepoints)
		describe_tracepoint(l, event);
	if (item->section == SECTION_TRACEPOINT)
		return;
	if (is_generic(item) && pmu_alias(pmu, item->name, &alias))
		code = alias.terms;
	event->encoding = arena_printf(l->arena, "%s/%s/", event->pmu, or_else(code, ""));
	event->brief = event_description(l->arena, item->entry, FIELD_BRIEF);
	event->at_length = event_description(l->arena, item->entry, FIELD_LONG);
}

static bool is_on_unit(const struct lister *l, const struct pmu *pmu)
{
	const char *unit = l->request->unit;

	return !unit || pmu->kind != PMU_CORE || pmu_name_matches(unit, pmu->name) ||
	       name_ends_with(pmu->name, unit);
}

static void add_event(struct lister *l, const struct item *item)
{
	const char *previous = NULL;

	EACH(pmu, item->pmus) {
		struct perf_item event = event_on(l, item, *pmu);

		if (same(event.pmu, previous) || !is_on_unit(l, *pmu))
			continue;
		previous = event.pmu;
		if (!matches(l, event.name, 0) && !matches(l, event.alias, 0) &&
		    !matches(l, event.heading, FNM_CASEFOLD))
			continue;
		if (is_generic(item) && !kernel_has_generic_event(l->inspector, *pmu, item->name))
			continue;
		describe_event(l, item, *pmu, &event);
		PUSH(l->arena, l->found, event);
	}
}

static int by_topic(const void *a, const void *b)
{
	const struct perf_item *x = a, *y = b;
	int order = strcmp(or_else(x->heading, ""), or_else(y->heading, ""));

	if (!order)
		order = COMPARE(y->is_core, x->is_core);
	if (!order)
		order = strcmp(x->pmu, y->pmu);
	return order ? order : strcmp(x->name, y->name);
}

static void add_metric(struct lister *l, const struct entry *entry, const char *group)
{
	const char *name = entry->field[FIELD_NAME];
	entries described;

	if (!matches(l, group, 0) && !matches(l, name, 0))
		return;
	if (same(group, "Default") && !is_in_perf_default(l->inspector->resolver, entry))
		return;
	described = catalog_find(l->inspector->catalog, KIND_GROUP, group);
	PUSH(l->arena, l->found,
	     { .name = name,
	       .heading = group,
	       .entry = entry,
	       .brief = entry->field[FIELD_BRIEF],
	       .at_length = entry->field[FIELD_LONG],
	       .group_description = described.count ? described.at[0]->field[FIELD_BRIEF] : NULL,
	       .shows_group = !l->query.hides_groups,
	       .shows_name = !l->query.hides_metrics });
}

static int by_group(const void *a, const void *b)
{
	const struct perf_item *x = a, *y = b;
	int order = strcmp(x->heading, y->heading);

	if (!order)
		order = strcmp(x->name, y->name);
	if (!order)
		order = strcmp(or_else(x->entry->field[FIELD_PMU], ""),
			       or_else(y->entry->field[FIELD_PMU], ""));
	return order;
}

static void hand_in(struct lister *l, int (*order)(const void *, const void *), perf_items *all)
{
	SORT(l->arena, l->found, order);
	EACH(item, l->found)
		PUSH(l->arena, *all, *item);
	l->found.count = 0;
}

static void list_events(struct lister *l, perf_items *all)
{
	item_list items = items_of(l, EVENT_SECTIONS);

	EACH(item, items)
		add_event(l, item);
	hand_in(l, by_topic, all);
}

/* A metric that is in no group is a group of its own. */
static void list_metrics(struct lister *l, perf_items *all)
{
	item_list items = items_of(l, SECTION_METRIC);

	EACH(item, items) {
		strings groups = text_split(l->arena, item->entry->field[FIELD_GROUPS], ";");

		if (!groups.count)
			PUSH(l->arena, groups, item->name);
		EACH(group, groups)
			add_metric(l, item->entry, *group);
	}
	hand_in(l, by_group, all);
}

perf_items perf_listing_make(struct inspector *inspector,
			     const struct perf_listing_request *request)
{
	struct lister l = { .inspector = inspector, .arena = inspector->arena, .request = request };
	perf_items all = { 0 };

	for (char **word = request->words; *word; word++) {
		l.query = query_of(l.arena, *word);
		list_events(&l, &all);
		list_metrics(&l, &all);
	}
	if (*request->words)
		return all;
	l.query = (struct query){ .sections = SECTION_ALL };
	list_events(&l, &all);
	if (!request->unit)
		perf_listing_add_descriptors(inspector, request->each_instance, &all);
	list_metrics(&l, &all);
	return all;
}
