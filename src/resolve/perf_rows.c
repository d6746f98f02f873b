/*
 * A graph in the rows that perf would print, which follow how perf counts and not how we do.
 *
 * The events of -e come first. Then come the events of all the metrics that perf does not group,
 * each once, and then a group for each other metric, largest first, unless an earlier group has all
 * that it needs. So a count may have several rows. A metric stands beside whichever of its events
 * the fewest metrics use. The default set keeps only the rows that have a metric, and sorts them.
 */
#include "base/file.h"
#include "base/text.h"
#include "resolve/perf_layout.h"

typedef VEC(struct perf_metric *) perf_metrics;

/* Metrics that have the same rows. */
struct section {
	perf_metrics metrics;
	bool is_pool; /* of the metrics that are not grouped */
};

struct sheet {
	struct resolver *r;
	perf_metrics metrics;
	VEC(struct section) sections;
	struct map users; /* an event's name to the number of its metrics */
	strings tools;	  /* every section has those of all the metrics */
	struct map tallies;
	draft_rows rows;
};

/* As in the kernel's tables for the same CPUs. */
static int built_in_default_levels(const struct entry *entry)
{
	const char *model = file_name(or_else(entry->table->folder, ""));

	if (list_has_name("sapphirerapids;emeraldrapids;graniterapids", model))
		return 2;
	return !starts_with(model, "amd") &&
	       !list_has_name("skylake;skylakex;cascadelakex;sierraforest;pantherlake", model);
}

/* The built-in entry that says this field, which a later layer may only have kept; or NULL. */
static const struct entry *built_in_source(const struct resolver *r, const struct entry *entry,
					   enum field field)
{
	entries all;

	if (!entry->table)
		return NULL;
	if (entry->table->origin == ORIGIN_BUILTIN)
		return entry;
	all = catalog_find(r->catalog, KIND_METRIC, entry->field[FIELD_NAME]);
	EACH(other, all)
		if ((*other)->table->origin == ORIGIN_BUILTIN && entry->field[field] &&
		    (*other)->field[field] == entry->field[field])
			return *other;
	return NULL;
}

bool is_in_perf_default(struct resolver *r, const struct entry *entry)
{
	const struct entry *built_in = built_in_source(r, entry, FIELD_DEFAULT_GROUP);
	int level = resolve_level(r->catalog, entry);

	if (!level || entry->field[FIELD_SHOW_EVENTS])
		return true;
	if (built_in)
		return level <= built_in_default_levels(built_in);
	return entry->field[FIELD_DEFAULT_GROUP];
}

/* The kernel's tables have thresholds for Intel's CPUs and the generic metrics alone. */
bool has_threshold(const struct resolver *r, const struct entry *entry)
{
	const char *name = entry->field[FIELD_NAME];

	if (!entry->field[FIELD_THRESHOLD])
		return false;
	if (!r->selection->perf_layout.is_wanted || !built_in_source(r, entry, FIELD_THRESHOLD))
		return true;
	return entry->field[FIELD_SHOW_EVENTS] || starts_with(name, "tma_") ||
	       starts_with(name, "smi_");
}

static struct output *output_at(const struct sheet *s, size_t index)
{
	return &s->r->graph->outputs.at[index];
}

static const struct output *first_output(const struct sheet *s, const struct perf_metric *metric)
{
	return output_at(s, metric->outputs.at[0]);
}

static const char *heading_of(struct arena *arena, const struct output *output)
{
	const char *group = output->metric->entry->field[FIELD_DEFAULT_GROUP];

	if (!group && output->level)
		group = arena_printf(arena, "TopdownL%d", output->level);
	if (!output->by_default || !group)
		return NULL;
	return output->core ? arena_printf(arena, "%s (%s)", group, output->core->name) : group;
}

static bool is_pooled(const struct sheet *s, const struct perf_metric *metric)
{
	const struct output *output = first_output(s, metric);
	const struct entry *entry = output->metric->entry;
	const char *rule = or_else(entry->field[FIELD_CONSTRAINT], "");
	const char *no_group = entry->field[FIELD_NO_GROUP];
	struct machine *machine = s->r->machine;

	if (entry->table && entry->table->origin == ORIGIN_BUILTIN && output->level &&
	    starts_with(output->metric->name, "tma_"))
		no_group = "TopdownL1;TopdownL2;Default";
	if (s->r->selection->perf_layout.no_group || same(rule, "NO_GROUP_EVENTS") ||
	    (metric->context.asked_as && list_has_name(no_group, metric->context.asked_as)))
		return true;
	if (same(rule, "NO_GROUP_EVENTS_SMT"))
		return machine_smt_on(machine);
	if (same(rule, "NO_THRESHOLD_AND_NMI") && s->r->selection->no_threshold)
		return false;
	return strstr(rule, "NMI") && machine_watchdog_on(machine);
}

static bool continues(const struct output *earlier, const struct output *output)
{
	return earlier->metric->entry == output->metric->entry && earlier->core != output->core &&
	       same(earlier->metric->modifiers, output->metric->modifiers);
}

static int by_size(const void *a, const void *b)
{
	const struct perf_metric *const *x = a, *const *y = b;

	return COMPARE((*y)->counted, (*x)->counted);
}

/* Of the same size, the one that was asked for later comes first. */
static void find_metrics(struct sheet *s)
{
	struct resolver *r = s->r;
	struct perf_metric *metric = NULL;

	for (size_t i = r->graph->outputs.count; i--;) {
		const struct output *output = output_at(s, i);

		if (output->of_event)
			continue;
		if (metric && continues(first_output(s, metric), output)) {
			metric->context.core = NULL;
		} else {
			metric = NEW(r->arena, struct perf_metric);
			metric->context = output->context
						  ? *output->context
						  : (struct context){ .cgroup = EACH_CGROUP };
			PUSH(r->arena, s->metrics, metric);
		}
		PUSH(r->arena, metric->outputs, i);
	}
	EACH(each, s->metrics)
		perf_metric_find_events(r, *each);
	SORT(r->arena, s->metrics, by_size);
}

static size_t users_of(const struct sheet *s, const char *event)
{
	return (size_t)(uintptr_t)map_get(&s->users, event);
}

static void count_users(struct sheet *s, const struct perf_metric *metric)
{
	struct arena *arena = s->r->arena;

	EACH(name, metric->events.names) {
		const struct tally *tally = map_get(&metric->tallies, *name);

		map_put(arena, &s->users, *name, (void *)(uintptr_t)(users_of(s, *name) + 1));
		if (!tally_is_of(tally, PMU_TOOL))
			continue;
		strings_add_once(arena, &s->tools, *name);
		map_put(arena, &s->tallies, *name, tally);
	}
}

static bool has_all_events(const struct sheet *s, const struct perf_metric *larger,
			   const struct perf_metric *metric)
{
	if (larger->context.core != metric->context.core)
		return false;
	EACH(name, metric->events.names)
		if (!strings_have(larger->events.names, *name) && !strings_have(s->tools, *name))
			return false;
	return true;
}

static void add_to_section(struct sheet *s, struct perf_metric *metric, bool pooled)
{
	struct arena *arena = s->r->arena;

	EACH(section, s->sections) {
		const struct perf_metric *first = section->metrics.at[0];

		if (section->is_pool != pooled || s->r->selection->no_merge ||
		    !same(first->context.modifiers, metric->context.modifiers))
			continue;
		if (pooled || has_all_events(s, first, metric)) {
			PUSH(arena, section->metrics, metric);
			return;
		}
	}
	PUSH(arena, s->sections, { .is_pool = pooled });
	PUSH(arena, s->sections.at[s->sections.count - 1].metrics, metric);
}

static void add_event(struct sheet *s, draft_rows *rows, const char *name, struct tally *tally)
{
	tally_list parts = tally_parts(s->r, tally);
	draft_rows own = { 0 };

	EACH(part, parts)
		PUSH(s->r->arena, own,
		     { .row = { .tally = *part, .name = (*part)->name },
		       .event = name,
		       .leader = (*part)->name });
	order_by_core_type(s->r, &own);
	EACH(draft, own)
		PUSH(s->r->arena, *rows, *draft);
}

static struct tally *tally_in(const struct section *section, const char *name)
{
	EACH(metric, section->metrics)
		if (map_get(&(*metric)->tallies, name))
			return map_get(&(*metric)->tallies, name);
	return NULL;
}

static draft_rows rows_of(struct sheet *s, const struct section *section)
{
	struct name_set events = section->metrics.at[0]->events;
	draft_rows rows = { 0 };

	if (section->is_pool) {
		events = (struct name_set){ 0 };
		EACH(metric, section->metrics)
			EACH(name, (*metric)->events.names)
				name_set_add(s->r->arena, &events, *name);
	}
	EACH(name, events.names)
		if (!strings_have(s->tools, *name))
			add_event(s, &rows, *name, tally_in(section, *name));
	if (!section->is_pool) {
		order_by_core_type(s->r, &rows);
		EACH(draft, rows)
			draft->leader = rows.at[0].row.name;
	}
	order_behind_slots(s->r, &rows, !section->is_pool);
	EACH(name, s->tools)
		add_event(s, &rows, *name, map_get(&s->tallies, *name));
	return rows;
}

static bool suits(const struct draft_row *draft, const struct perf_metric *metric,
		  const struct output *output)
{
	const struct tally *tally = draft->row.tally;

	if (!draft->event || !strings_have(metric->events.names, draft->event))
		return false;
	if (output->by_default && tally_is_of(tally, PMU_TOOL) && metric->counted)
		return false;
	if (metric->outputs.count == 1)
		return true;
	return tally_is_of(tally, PMU_CORE) && tally->events.at[0]->pmu == output->core;
}

/* A metric that has no event at all gets a row without one. */
static struct perf_row *home_of(struct sheet *s, draft_rows *rows, const struct perf_metric *metric,
				const struct output *output)
{
	struct draft_row *best = NULL;

	EACH(draft, *rows)
		if (suits(draft, metric, output) &&
		    (!best || users_of(s, draft->event) < users_of(s, best->event)))
			best = draft;
	if (best)
		return &best->row;
	PUSH(s->r->arena, *rows, { .leader = "" });
	return &rows->at[rows->count - 1].row;
}

static bool comes_before(const struct sheet *s, const struct output *output, size_t other)
{
	if (output->by_default)
		return strcmp(output->metric->name, output_at(s, other)->metric->name) < 0;
	return !s->r->selection->perf_layout.of_topdown_option;
}

static void place(struct sheet *s, draft_rows *rows, const struct perf_metric *metric, size_t index)
{
	struct output *output = output_at(s, index);
	struct perf_row *row = home_of(s, rows, metric, output);
	size_t at = row->outputs.count;

	PUSH(s->r->arena, row->outputs, index);
	for (; at && comes_before(s, output, row->outputs.at[at - 1]); at--)
		row->outputs.at[at] = row->outputs.at[at - 1];
	row->outputs.at[at] = index;
	row->heading = heading_of(s->r->arena, output_at(s, row->outputs.at[0]));
	if (s->r->selection->no_threshold)
		output->threshold = perf_metric_threshold(s->r, metric, output);
}

static void add_section(struct sheet *s, const struct section *section, draft_rows *defaults)
{
	bool by_default = first_output(s, section->metrics.at[0])->by_default;
	draft_rows rows = rows_of(s, section);

	EACH(metric, section->metrics)
		EACH(index, (*metric)->outputs)
			place(s, &rows, *metric, *index);
	EACH(draft, rows) {
		const struct tally *tally = draft->row.tally;

		if (!by_default) {
			PUSH(s->r->arena, s->rows, *draft);
			continue;
		}
		draft->row.is_optional = !tally_is_of(tally, PMU_SOFTWARE) &&
					 !(tally && starts_with(tally->name, "cpu-cycles"));
		if (draft->row.outputs.count)
			PUSH(s->r->arena, *defaults, *draft);
	}
}

static void add_metrics(struct sheet *s)
{
	draft_rows defaults = { 0 };

	find_metrics(s);
	EACH(metric, s->metrics)
		count_users(s, *metric);
	for (int pooled = 1; pooled >= 0; pooled--)
		EACH(metric, s->metrics)
			if (is_pooled(s, *metric) == pooled)
				add_to_section(s, *metric, pooled);
	EACH(section, s->sections)
		add_section(s, section, &defaults);
	order_default_set(s->r, &defaults);
	EACH(draft, defaults)
		PUSH(s->r->arena, s->rows, *draft);
}

static struct draft_row row_of_event(const struct sheet *s, const struct shown *shown)
{
	struct draft_row draft = { .row = { .tally = shown->tally, .name = shown->tally->name } };

	for (size_t i = 0; i < s->r->graph->outputs.count; i++)
		if (output_at(s, i)->of_event == shown->tally && !draft.row.outputs.count)
			PUSH(s->r->arena, draft.row.outputs, i);
	return draft;
}

static bool is_written_group(const struct tally *tally)
{
	return tally->events.count && tally->events.at[0]->use.written;
}

/* Events outside braces are ordered together, up to the next group. */
static void add_named_events(struct sheet *s)
{
	struct resolver *r = s->r;
	draft_rows item = { 0 }, loose = { 0 };

	EACH(shown, r->graph->shown) {
		const struct shown *next = shown + 1;
		bool is_last = next == r->graph->shown.at + r->graph->shown.count || !next->item;
		bool is_group = is_written_group(shown->tally);

		if (!shown->item)
			break;
		PUSH(r->arena, item, row_of_event(s, shown));
		if (!is_last && next->item == shown->item)
			continue;
		order_by_core_type(r, &item);
		EACH(draft, item)
			PUSH(r->arena, loose, *draft);
		item.count = 0;
		if (!is_last && !is_group && !is_written_group(next->tally))
			continue;
		order_behind_slots(r, &loose, is_group);
		EACH(draft, loose)
			PUSH(r->arena, s->rows, *draft);
		loose.count = 0;
	}
}

/* The kernel's own names, and those that the user gave, are never qualified. */
static bool has_plain_name(struct resolver *r, const struct tally *tally)
{
	if (!tally || !tally->events.count || !tally->bare_name || strchr(tally->name, '/') ||
	    tally_is_of(tally, PMU_SOFTWARE))
		return true;
	if (cache_event_name(r->arena, tally->bare_name))
		return true;
	return entries_have_legacy(catalog_find(r->catalog, KIND_EVENT, tally->bare_name));
}

/* By CPU, events are named with their PMUs if those are not all the same. */
static void qualify_names(struct sheet *s)
{
	const struct pmu *only = NULL;
	bool differ = false;

	EACH(draft, s->rows) {
		const struct tally *tally = draft->row.tally;

		if (!tally || !tally->events.count)
			continue;
		differ |= only && only != tally->events.at[0]->pmu;
		only = tally->events.at[0]->pmu;
	}
	EACH(draft, s->rows) {
		const struct tally *tally = draft->row.tally;

		if (differ && !has_plain_name(s->r, tally))
			draft->row.name = arena_printf(s->r->arena, "%s/%s/%s",
						       tally->events.at[0]->pmu->name,
						       tally->bare_name, tally->modifiers);
	}
}

/* An event that is on no PMU has not been given the :u that the others have. */
static void mark_user_mode(struct resolver *r, struct perf_row *row)
{
	if (r->refusals->user_only && !row->tally->events.count && !strpbrk(row->name, ":/"))
		row->name = arena_printf(r->arena, "%s:u", row->name);
}

void add_perf_rows(struct resolver *r)
{
	struct sheet s = { .r = r };

	add_named_events(&s);
	add_metrics(&s);
	if (r->selection->split_instances && !r->selection->default_groups.count)
		qualify_names(&s);
	EACH(draft, s.rows) {
		if (draft->row.tally) {
			need_tally(draft->row.tally, NEED_VALUE);
			mark_user_mode(r, &draft->row);
		}
		PUSH(r->arena, r->graph->perf_rows, draft->row);
	}
}
