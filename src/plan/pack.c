#include "plan/pack.h"

#include "plan/sites.h"

bool pack_runs(const struct packer *p, members events)
{
	const struct judge *judge = &p->request->judge;
	members all = members_led_by_slots(p->arena, members_join(p->arena, p->resident, events));

	if (all.count > MAX_GROUP_SIZE)
		return false;
	if (!judge->runs)
		return limits_allow(&p->limits, all);
	return judge->runs(judge->context, all.at, all.count);
}

bool pack_allows(const struct packer *p, members events, members more)
{
	const members parts[] = { p->resident, p->base, events, more };
	const struct event *room[MAX_GROUP_SIZE];
	members all = { .at = room };

	for (size_t i = 0; i < LENGTH(parts); i++) {
		if (all.count + parts[i].count > LENGTH(room))
			return false;
		EACH(event, parts[i])
			room[all.count++] = *event;
	}
	return limits_allow(&p->limits, all);
}

static bool bin_runs(const struct packer *p, members bin, members more)
{
	return pack_runs(p, members_join(p->arena, members_join(p->arena, p->base, bin), more));
}

int pack_freedom(const struct packer *p, const struct event *event)
{
	if (event->constraints.rule.fixed_only)
		return 0;
	return __builtin_popcountll(limits_mask(&p->limits, event));
}

static bool has_place(const struct packer *p, const struct event *event)
{
	return members_have(p->resident, event) || members_have(p->base, event);
}

members pack_unit_of(const struct packer *p, members events, const struct event *event)
{
	members unit = { 0 };

	if (!has_place(p, event))
		PUSH(p->arena, unit, event);
	if (!event_counts(event, QUANTITY_SLOTS) ||
	    helper_event(p->arena, events, event, QUANTITY_SLOTS) != event)
		return unit;
	EACH(other, events)
		if (event_counts(*other, QUANTITY_TOPDOWN) && same_modes(*other, event) &&
		    !has_place(p, *other))
			PUSH(p->arena, unit, *other);
	return unit;
}

struct ranked {
	members unit;
	bool needs_register;
	int freedom;
};

static int choosiest_first(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	if (x->needs_register != y->needs_register)
		return x->needs_register ? -1 : 1;
	return COMPARE(x->freedom, y->freedom);
}

/* The events that have no place yet, the choosiest first. */
static member_lists units_of(const struct packer *p, members events)
{
	VEC(struct ranked) ranked = { 0 };
	member_lists units = { 0 };

	EACH(event, p->base) /* its topdown events may be among these */
		if (event_counts(*event, QUANTITY_SLOTS) && !members_have(events, *event))
			events = members_join(p->arena, events, ONLY(*event));
	EACH(event, events) {
		members unit;

		if (event_counts(*event, QUANTITY_TOPDOWN))
			continue;
		unit = pack_unit_of(p, events, *event);
		if (unit.count)
			PUSH(p->arena, ranked,
			     { .unit = unit,
			       .needs_register = (*event)->constraints.shared_register,
			       .freedom = pack_freedom(p, *event) });
	}
	SORT(p->arena, ranked, choosiest_first);
	EACH(item, ranked)
		PUSH(p->arena, units, item->unit);
	return units;
}

/* Slots that the planner added to lead a unit is needed only as much as the rest of it. */
static bool is_required(const struct packer *p, members unit)
{
	EACH(event, unit)
		if ((*event)->use.need == NEED_VALUE &&
		    ((*event)->index != NO_INDEX || unit.count == 1))
			return true;
	return p->request->options.all_thresholds;
}

enum placing {
	BY_TABLES,
	BY_TRIAL
};

/* First fit. A unit that only thresholds need gets spare room, but no bin of its own. */
static void place(struct packer *p, members unit, enum placing how)
{
	EACH(bin, p->bins) {
		if (pack_allows(p, *bin, unit) && (how == BY_TABLES || bin_runs(p, *bin, unit))) {
			*bin = members_join(p->arena, *bin, unit);
			return;
		}
	}
	if (is_required(p, unit) || !p->bins.count)
		PUSH(p->arena, p->bins, unit);
	else
		p->left_out = members_join(p->arena, p->left_out, unit);
}

static void place_required(struct packer *p, member_lists units, enum placing how)
{
	EACH(unit, units)
		if (is_required(p, *unit))
			place(p, *unit, how);
}

static void place_optional(struct packer *p, member_lists units, enum placing how)
{
	EACH(unit, units)
		if (!is_required(p, *unit))
			place(p, *unit, how);
}

size_t pack_bins_needed(struct packer p, members events)
{
	place_required(&p, units_of(&p, events), BY_TABLES);
	return p.bins.count;
}

static void keep_or_evict(struct packer *p, members *bin, members unit, member_lists *evicted)
{
	if (!bin->count || bin_runs(p, *bin, unit))
		*bin = members_join(p->arena, *bin, unit);
	else
		PUSH(p->arena, *evicted, unit);
}

/* Fill a bin that does not run anew, one unit at a time. */
static void refill(struct packer *p, members *bin, member_lists *evicted)
{
	member_lists units = units_of(p, *bin);

	if (!units.count)
		return;
	*bin = NO_MEMBERS;
	EACH(unit, units)
		if (is_required(p, *unit))
			keep_or_evict(p, bin, *unit, evicted);
	EACH(unit, units)
		if (!is_required(p, *unit))
			keep_or_evict(p, bin, *unit, evicted);
}

static bool is_tried_later(const struct packer *p, const struct event *event)
{
	return p->request->judge.tries_later && event->pmu->kind == PMU_CORE &&
	       source_of(event, p->request->target) == SOURCE_PERF;
}

/* Not in passes, which have no turns, nor for what the user keeps apart or has sampled. */
static bool may_count_twice(const struct packer *p, const struct event *event)
{
	const struct plan_options *options = &p->request->options;

	if (options->passes || options->each_once)
		return false;
	return event->pmu->kind == PMU_CORE && !event->use.scope && !event->use.sampled;
}

/* Returns whether the bins were replaced. Those that replace them have then been tried. */
static bool give_second_turns(struct packer *p, const struct event *first)
{
	member_lists bins;

	if (!may_count_twice(p, first))
		return false;
	bins = bins_with_second_turns(p);
	EACH(bin, bins)
		if (!is_tried_later(p, first) && !bin_runs(p, *bin, NO_MEMBERS))
			return false;
	if (bins.count)
		p->bins = bins;
	return bins.count;
}

static void fill_bins(struct packer *p, members events)
{
	member_lists units = units_of(p, events), evicted = { 0 };

	place_required(p, units, BY_TABLES);
	gather_inputs(p);
	place_optional(p, units, BY_TABLES);
	if (give_second_turns(p, events.at[0]) || is_tried_later(p, events.at[0]))
		return;
	EACH(bin, p->bins)
		if (!bin_runs(p, *bin, NO_MEMBERS))
			refill(p, bin, &evicted);
	place_required(p, evicted, BY_TRIAL);
	place_optional(p, evicted, BY_TRIAL);
}

/* A unit alone in its bin was put there untried, and the base may leave it no room. */
static bool base_leaves_room(const struct packer *p)
{
	if (!p->base.count)
		return true;
	EACH(bin, p->bins)
		if (units_of(p, *bin).count == 1 && !bin_runs(p, *bin, NO_MEMBERS))
			return false;
	return true;
}

static void multiplex(struct packer *p, members events)
{
	struct packer without_base;

	probe_limits(p, events);
	without_base = *p;
	if (events.at[0]->pmu->kind == PMU_CORE)
		choose_base(p, events);
	fill_bins(p, events);
	if (p->bins.count && base_leaves_room(p))
		return;
	*p = without_base;
	fill_bins(p, events);
}

/* Every topdown event needs a slots event with its own modes. */
static members with_all_leaders(const struct packer *p, members events)
{
	members all = events;

	EACH(event, events) {
		const struct event *slots;

		if (!event_counts(*event, QUANTITY_TOPDOWN))
			continue;
		slots = helper_event(p->arena, all, *event, QUANTITY_SLOTS);
		if (!members_have(all, slots))
			all = members_join(p->arena, all, ONLY(slots));
	}
	return all;
}

static members required_events(const struct packer *p, member_lists units)
{
	members required = { 0 };

	EACH(unit, units)
		if (is_required(p, *unit))
			EACH(event, *unit)
				PUSH(p->arena, required, *event);
	return required;
}

void pack(struct packer *p, members events)
{
	member_lists units;
	members required;

	events = with_all_leaders(p, events);
	units = units_of(p, events);
	if (p->request->options.no_group) {
		EACH(unit, units)
			if (is_required(p, *unit))
				PUSH(p->arena, p->bins, *unit);
		return;
	}
	if (units.count == 1 || pack_runs(p, events)) {
		PUSH(p->arena, p->bins, events);
		return;
	}
	required = required_events(p, units);
	if (required.count && (required.count == events.count || !pack_runs(p, required))) {
		multiplex(p, events);
		return;
	}
	/* Only thresholds overflow the counters, and they are not worth taking turns for. */
	if (required.count)
		PUSH(p->arena, p->bins, required);
	place_optional(p, units, BY_TRIAL);
}
