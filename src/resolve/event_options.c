/* The events that were asked for with -e, with their groups and cgroups. */
#include "base/text.h"
#include "resolve/resolver.h"

static bool defines_ratio(const struct entry *entry)
{
	return entry && (entry->field[FIELD_EXPR] || entry->field[FIELD_DIVIDED_BY]);
}

static bool add_ratio(struct resolver *r, const struct context *context, struct tally *tally,
		      struct error *error)
{
	struct output ratio = { .metric = metric_of_event(r, context, tally, error),
				.of_event = tally };

	if (!ratio.metric)
		return false;
	ratio.inputs = mark_needed(r, ratio.metric->expr, NEED_VALUE);
	PUSH(r->arena, r->graph->outputs, ratio);
	return true;
}

/* Each core type's part gets the ratio that the event's entry defines; an uncore instance does not.
 */
static bool show_event(struct resolver *r, struct context context, struct tally *tally,
		       struct error *error)
{
	tally_list parts = tally_parts(r, tally);

	context.is_member = false;
	if (*tally->modifiers)
		context.modifiers = arena_printf(r->arena, "%s%s", or_else(context.modifiers, ""),
						 tally->modifiers);
	EACH(part, parts) {
		struct pmu *pmu = (*part)->events.count == 1 ? (*part)->events.at[0]->pmu : NULL;

		need_tally(*part, NEED_VALUE);
		map_add(r->arena, &r->shown, arena_printf(r->arena, "%zu", (*part)->index));
		PUSH(r->arena, r->graph->shown,
		     { .tally = *part, .asked = true, .item = r->items });
		context.core = pmu && pmu->kind == PMU_CORE ? pmu : NULL;
		if (!defines_ratio(tally->entry) || (parts.count > 1 && !context.core))
			continue;
		if (!add_ratio(r, &context, *part, error))
			return false;
	}
	return true;
}

/* As in perf, one cgroup holds for all the events, and a list gives each event its own. */
static int cgroup_of(struct resolver *r, const char *list, size_t event, size_t events)
{
	size_t names = 1;

	for (const char *c = or_else(list, ""); *c; c++)
		names += *c == ',';
	if (!list || names > events)
		return EACH_CGROUP;
	for (size_t i = 0; names > 1 && i < event && *list; i++)
		list += strcspn(list, ",") + !!strchr(list, ',');
	for (size_t i = 0; i < r->target->cgroups.count; i++)
		if (same(r->target->cgroups.at[i].name,
			 text_trim(r->arena, list, strcspn(list, ","))))
			return (int)i;
	return NO_CGROUP;
}

static bool add_group(struct resolver *r, const struct event_option *option,
		      const struct group_spec *group, const int *cgroups, struct error *error)
{
	struct context context = { .modifiers = group->modifiers,
				   .filter = option->filter,
				   .scope = group->braces ? ++r->scopes : 0,
				   .written = group->braces };
	struct modifiers ignored;

	if (!modifiers_parse(group->modifiers, &ignored))
		return FAIL(error, ERROR_USAGE, "'%s' are not modifiers, such as u or k",
			    group->modifiers);
	r->items++;
	EACH(spec, group->events) {
		tally_list tallies = { 0 };

		context.cgroup = *cgroups++;
		context.is_member = true;
		if (!tallies_of_spec(r, &context, *spec, &tallies, error)) {
			if (error->code == REASON_UNKNOWN_EVENT)
				error_set(error, ERROR_USAGE, "unknown event '%s'%s%s", spec->text,
					  lookup_suggestions(r, spec->name),
					  lookup_catalog_hint(r, spec->name));
			else
				error_prefix(error, "%s", spec->text);
			return false;
		}
		EACH(tally, tallies) {
			r->items += !group->braces;
			if (!show_event(r, context, *tally, error))
				return false;
		}
	}
	return true;
}

/* A -G option holds for the -e options since the one before it. */
static bool add_events(struct resolver *r, const struct event_option *options, size_t count,
		       struct error *error)
{
	group_specs *lists = NEW_ARRAY(r->arena, group_specs, count);
	size_t events = 0;
	int *cgroups;

	for (size_t i = 0; i < count; i++) {
		if (!event_list_parse(r->arena, options[i].list, &lists[i], error))
			return FAIL_IN(error, "bad list of events");
		EACH(group, lists[i])
			events += group->events.count;
	}
	cgroups = NEW_ARRAY(r->arena, int, events);
	for (size_t i = 0; i < events; i++)
		cgroups[i] = cgroup_of(r, options[count - 1].cgroups, i, events);
	for (size_t i = 0; i < count; i++) {
		EACH(group, lists[i]) {
			if (!add_group(r, &options[i], group, cgroups, error))
				return false;
			cgroups += group->events.count;
		}
	}
	return true;
}

bool add_event_options(struct resolver *r, struct error *error)
{
	const struct selection *selection = r->selection;

	for (size_t first = 0, i = 0; i < selection->events.count; i++) {
		if (!selection->events.at[i].cgroups && i + 1 < selection->events.count)
			continue;
		if (!add_events(r, &selection->events.at[first], i + 1 - first, error))
			return false;
		first = i + 1;
	}
	return true;
}
