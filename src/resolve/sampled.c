/* What differs when a selection is for a profile. */
#include "base/text.h"
#include "resolve/resolver.h"

/* No skid is asked for. 3 would demand it, which few counters can give. */
#define WANTED_PRECISION 2

const struct reason *why_not_sampled(const struct event *event)
{
	if (event->encoding.flags & EVENT_LATENCY) /* the table's stands in a formula */
		return NULL;
	if (event->pmu->kind != PMU_CORE && event->pmu->kind != PMU_SOFTWARE)
		return reason_of(REASON_NOT_OF_CODE);
	if (event->constraints.rule.quantity == QUANTITY_TOPDOWN)
		return reason_of(REASON_FRACTIONS_NOT_SAMPLED);
	if (event->constraints.rule.whole_core)
		return reason_of(REASON_SIBLING_NOT_SAMPLED);
	return NULL;
}

/*
 * Before Ice Lake, the kernel accepts a precise request for any event, and those that the hardware
 * cannot do then give no samples. So it is made only where it is known to work. Cores that have a
 * slots counter also give precise cycles without taking another counter for them.
 */
static bool is_offered_precisely(const struct event *event, const struct entry *entry)
{
	enum quantity quantity = event->constraints.rule.quantity;
	struct alias slots;

	if (quantity == QUANTITY_INSTRUCTIONS || (entry && entry->field[FIELD_PRECISE]))
		return true;
	if (entry && name_starts_with(entry->field[FIELD_NAME], "MEM_LOAD_RETIRED."))
		return true;
	return quantity == QUANTITY_CYCLES && pmu_alias(event->pmu, "slots", &slots);
}

unsigned sampled_precision(const struct resolver *r, const struct event *event,
			   const struct entry *entry, const char *modifiers)
{
	bool is_asked = modifiers && strpbrk(modifiers, "pP");
	long most;

	if (event->pmu->kind != PMU_CORE || map_get(&r->refusals->imprecise, event->key))
		return 0;
	most = machine_number(r->machine, 0, PMU_FOLDER "/%s/caps/max_precise", event->pmu->name);
	if (most <= 0 || !(is_asked || is_offered_precisely(event, entry)))
		return 0;
	return (unsigned)MIN(most, WANTED_PRECISION);
}

static const struct tally *named_clock(const struct graph *graph)
{
	EACH(shown, graph->shown) {
		const struct tally *tally = shown->tally;

		if (!tally->refusal && event_is_clock(tally->events.at[0]) &&
		    tally->events.at[0]->use.cgroup == EACH_CGROUP)
			return tally;
	}
	return NULL;
}

static const struct tally *first_measurable(const struct graph *graph)
{
	EACH(shown, graph->shown)
		if (!shown->tally->refusal)
			return shown->tally;
	return NULL;
}

/* A CPU's clock would also sample its idle loop, which is no answer to anything. */
static bool add_clock(struct resolver *r, struct error *error)
{
	const char *name =
		target_has_cpus(r->target) ? "software/cpu-clock,name=cpu-clock/I" : "task-clock";
	struct tally *tally = resolve_event(r, name, error);
	struct graph *graph = r->graph;

	if (!tally)
		return false;
	need_tally(tally, NEED_VALUE);
	map_add(r->arena, &r->shown, arena_printf(r->arena, "%zu", tally->index));
	PUSH(r->arena, graph->shown, { 0 });
	memmove(graph->shown.at + 1, graph->shown.at,
		(graph->shown.count - 1) * sizeof(struct shown));
	graph->shown.at[0] = (struct shown){ .tally = tally, .asked = true };
	graph->time = tally;
	graph->time_is_implied = !r->selection->default_groups.count;
	return true;
}

bool add_time(struct resolver *r, struct error *error)
{
	struct graph *graph = r->graph;

	if (!r->selection->default_groups.count)
		graph->lead = first_measurable(graph);
	graph->time = named_clock(graph);
	if (!graph->time && !add_clock(r, error))
		return false;
	if (!graph->lead)
		graph->lead = graph->time;
	return true;
}
