#include "plan/pack.h"
#include "machine/core_pmu.h"

#include <linux/perf_event.h>
#include <string.h>

enum {
	MOST_COUNTERS = 32,
	/* With more groups than this, copies in each would about double a CPU's descriptors. */
	MOST_GROUPS_WITH_COPIES = 3
};

#define ONE(event) ((members){ &(event), 1, 1 })

members members_join(struct arena *arena, members a, members b)
{
	members both = { NEW_ARRAY(arena, const struct event *, a.count + b.count), 0,
			 a.count + b.count };

	EACH(event, a)
		both.at[both.count++] = *event;
	EACH(event, b)
		both.at[both.count++] = *event;
	return both;
}

bool members_have(members list, const struct event *event)
{
	EACH(member, list)
		if (*member == event)
			return true;
	return false;
}

static bool same_levels(const struct event *a, const struct event *b)
{
	return !((a->encoding.flags ^ b->encoding.flags) & EXCLUDES);
}

const struct event *pack_helper(const struct packer *p, members events, const struct event *like,
				enum quantity quantity)
{
	static const struct {
		const char *name;
		uint64_t legacy;
	} helpers[] = {
		[QUANTITY_CYCLES] = { "cycles", PERF_COUNT_HW_CPU_CYCLES },
		[QUANTITY_REFERENCE_CYCLES] = { "ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES },
		[QUANTITY_INSTRUCTIONS] = { "instructions", PERF_COUNT_HW_INSTRUCTIONS },
		[QUANTITY_SLOTS] = { "slots", 0 },
	};
	uint64_t code = core_code_for(like->pmu, quantity);
	struct event helper = { .name = helpers[quantity].name,
				.index = NO_INDEX,
				.pmu = like->pmu,
				.encoding.type = code ? like->pmu->type : PERF_TYPE_HARDWARE,
				.encoding.config = { code ? code : helpers[quantity].legacy },
				.encoding.flags = like->encoding.flags & EXCLUDES,
				.use.cpus = like->use.cpus,
				.use.cgroup = like->use.cgroup,
				.use.scope = like->use.scope,
				.use.need = NEED_VALUE };

	EACH(event, events)
		if ((*event)->constraints.rule.quantity == quantity && same_levels(*event, like) &&
		    (*event)->use.need == NEED_VALUE)
			return *event;
	EACH(event, events)
		if ((*event)->constraints.rule.quantity == quantity && same_levels(*event, like))
			return *event;
	helper.constraints.rule =
		core_rule(like->pmu, helper.encoding.type, helper.encoding.config[0]);
	event_identify(p->arena, &helper);
	return CLONE(p->arena, &helper);
}

members pack_with_leader(const struct packer *p, members events)
{
	const struct event *slots = NULL;
	members ordered = { 0 };

	for (size_t i = 0; i < events.count && !slots; i++)
		if (events.at[i]->constraints.rule.quantity == QUANTITY_TOPDOWN)
			slots = pack_helper(p, events, events.at[i], QUANTITY_SLOTS);
	if (!slots)
		return events;
	PUSH(p->arena, ordered, slots);
	EACH(event, events)
		if (*event != slots)
			PUSH(p->arena, ordered, *event);
	return ordered;
}

bool pack_runs(const struct packer *p, members events)
{
	const struct judge *judge = &p->request->judge;
	members all = pack_with_leader(p, members_join(p->arena, p->resident, events));

	if (all.count > MAX_GROUP_SIZE)
		return false;
	return judge->runs ? judge->runs(judge->context, all.at, all.count)
			   : limits_allow(&p->limits, all.at, all.count);
}

bool pack_allows(const struct packer *p, members events, members more)
{
	const members parts[] = { p->resident, p->base, events, more };
	const struct event *all[MAX_GROUP_SIZE];
	size_t count = 0;

	for (size_t i = 0; i < LENGTH(parts); i++) {
		if (count + parts[i].count > MAX_GROUP_SIZE)
			return false;
		EACH(event, parts[i])
			all[count++] = *event;
	}
	return limits_allow(&p->limits, all, count);
}

static bool bin_runs(const struct packer *p, members bin, members more)
{
	return pack_runs(p, members_join(p->arena, members_join(p->arena, p->base, bin), more));
}

static bool copies_run(const struct judge *judge, const struct event *event, unsigned count,
		       const struct event *extra)
{
	const struct event *copies[MOST_COUNTERS + 1];

	for (unsigned i = 0; i < count; i++)
		copies[i] = event;
	copies[count] = extra;
	return judge->runs(judge->context, copies, count + !!extra);
}

unsigned plan_probe_counters(const struct judge *judge, const struct event *event, unsigned guess)
{
	unsigned count = MIN(MAX(guess, 1), MOST_COUNTERS);

	if (copies_run(judge, event, count, NULL))
		while (count < MOST_COUNTERS && copies_run(judge, event, count + 1, NULL))
			count++;
	else
		while (--count && !copies_run(judge, event, count, NULL))
			continue;
	return count;
}

static int freedom(const struct packer *p, const struct event *event)
{
	return event->constraints.rule.fixed_only
		       ? 0
		       : __builtin_popcountll(limits_mask(&p->limits, event));
}

/* The event that is least choosy about general counters, or NULL. */
static const struct event *filler_of(const struct packer *p, members events)
{
	const struct event *best = NULL;

	EACH(event, events)
		if ((*event)->constraints.rule.fixed == NO_FIXED &&
		    freedom(p, *event) > (best ? freedom(p, best) : 0))
			best = *event;
	return best;
}

/* Whether an event has a fixed counter to itself, and so takes no room from the others. */
static bool is_free(struct packer *p, const struct event *filler, const struct event *event)
{
	const struct judge *judge = &p->request->judge;
	uint32_t counter =
		event->constraints.rule.fixed == NO_FIXED ? 0 : 1U << event->constraints.rule.fixed;

	if (counter && judge->runs) {
		bool runs = copies_run(judge, filler, filler ? p->limits.general : 0, event);

		p->limits.fixed_taken =
			runs ? p->limits.fixed_taken & ~counter : p->limits.fixed_taken | counter;
	}
	return counter & ~p->limits.fixed_taken;
}

static bool is_contested(members events, const struct event *event)
{
	EACH(other, events)
		if (*other != event &&
		    (*other)->constraints.rule.fixed == event->constraints.rule.fixed &&
		    (*other)->constraints.rule.fixed_only)
			return true;
	return false;
}

static bool follows(const struct event *event, const struct event *slots)
{
	return event->constraints.rule.quantity == QUANTITY_TOPDOWN &&
	       slots->constraints.rule.quantity == QUANTITY_SLOTS && same_levels(event, slots);
}

static bool has_place(const struct packer *p, const struct event *event)
{
	return members_have(p->resident, event) || members_have(p->base, event);
}

/* What is placed as one: an event, or slots with its topdown events, but for what has a place. */
static members unit_of(const struct packer *p, members events, const struct event *event)
{
	members unit = { 0 };

	if (!has_place(p, event))
		PUSH(p->arena, unit, event);
	if (event->constraints.rule.quantity != QUANTITY_SLOTS ||
	    pack_helper(p, events, event, QUANTITY_SLOTS) != event)
		return unit;
	EACH(other, events)
		if (follows(*other, event) && !has_place(p, *other))
			PUSH(p->arena, unit, *other);
	return unit;
}

struct ranked {
	members unit;
	int rank;
};

static int by_rank(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	return COMPARE(x->rank, y->rank);
}

/* The events that have no place yet, the choosiest first, and those for thresholds last. */
static bins units_of(const struct packer *p, members events)
{
	VEC(struct ranked) ranked = { 0 };
	bins units = { 0 };

	EACH(event, p->base)
		if ((*event)->constraints.rule.quantity == QUANTITY_SLOTS &&
		    !members_have(events, *event))
			events = members_join(p->arena, events, ONE(*event));
	EACH(each, events) {
		const struct event *event = *each;
		members unit = unit_of(p, events, event);

		if (event->constraints.rule.quantity != QUANTITY_TOPDOWN && unit.count)
			PUSH(p->arena, ranked,
			     { unit, (event->constraints.shared_register ? 0 : 100) +
					     freedom(p, event) });
	}
	SORT(p->arena, ranked, by_rank);
	EACH(item, ranked)
		PUSH(p->arena, units, item->unit);
	return units;
}

static bool is_required(const struct packer *p, members unit)
{
	EACH(event, unit)
		if ((*event)->use.need == NEED_VALUE &&
		    ((*event)->index != NO_INDEX || unit.count == 1))
			return true;
	return p->request->options.all_thresholds;
}

/* First fit. A unit that only thresholds need gets spare room, but no bin of its own. */
static void place(struct packer *p, members unit, bool by_trial)
{
	EACH(bin, p->bins) {
		if (pack_allows(p, *bin, unit) && (!by_trial || bin_runs(p, *bin, unit))) {
			*bin = members_join(p->arena, *bin, unit);
			return;
		}
	}
	if (is_required(p, unit) || !p->bins.count)
		PUSH(p->arena, p->bins, unit);
	else
		p->left_out = members_join(p->arena, p->left_out, unit);
}

static void place_all(struct packer *p, bins units, bool required, bool by_trial)
{
	EACH(unit, units)
		if (is_required(p, *unit) == required)
			place(p, *unit, by_trial);
}

static size_t bins_needed(struct packer trial, members events)
{
	place_all(&trial, units_of(&trial, events), true, false);
	return trial.bins.count;
}

/* The kernel has the last word: what it will not run in a bin is placed again, by trial. */
static void confirm(struct packer *p)
{
	bins evicted = { 0 };

	EACH(bin, p->bins) {
		bins units = bin_runs(p, *bin, (members){ 0 }) ? (bins){ 0 } : units_of(p, *bin);

		if (units.count)
			*bin = (members){ 0 };
		for (int required = 1; required >= 0; required--) {
			EACH(unit, units) {
				if (is_required(p, *unit) != required)
					continue;
				if (!bin->count || bin_runs(p, *bin, *unit))
					*bin = members_join(p->arena, *bin, *unit);
				else
					PUSH(p->arena, evicted, *unit);
			}
		}
	}
	place_all(p, evicted, true, true);
	place_all(p, evicted, false, true);
}

/* The event whose levels most of the others share. */
static const struct event *most_typical(members events)
{
	const struct event *best = events.at[0];
	size_t counts[EXCLUDES + 1] = { 0 };

	EACH(event, events)
		if (++counts[(*event)->encoding.flags & EXCLUDES] >
		    counts[best->encoding.flags & EXCLUDES])
			best = *event;
	return best;
}

/* An event that counts in every mode that any of `events` counts in. */
static const struct event *covering(const struct packer *p, members events)
{
	struct event *like = CLONE(p->arena, events.at[0]);

	EACH(event, events)
		like->encoding.flags &= (*event)->encoding.flags;
	return like;
}

/* One of `events` that can scale the AnyThread events of a CPU, or NULL. */
static const struct event *whole_core_cycles(const struct packer *p, members events,
					     const struct event *like)
{
	const struct event *cycles = pack_helper(p, events, like, QUANTITY_CYCLES);

	if (!target_has_cpus(p->request->target) || cycles->constraints.rule.fixed == NO_FIXED)
		return NULL;
	EACH(event, events)
		if ((*event)->constraints.rule.whole_core &&
		    (*event)->constraints.rule.fixed == cycles->constraints.rule.fixed &&
		    same_levels(*event, like))
			return *event;
	return NULL;
}

static bool is_affordable(const struct packer *p, members events, const struct event *clock)
{
	struct packer costly = *p;
	size_t without = bins_needed(*p, events), with;

	costly.base = ONE(clock);
	with = bins_needed(costly, events);
	if (p->limits.general < 3)
		return false;
	return target_has_cpus(p->request->target) ? 2 * with <= 3 * without : with <= without;
}

/*
 * The best clock is what the formulas divide by: the core's cycles, slots or cycles. Reference
 * cycles follow the work nearly as well. If none has a counter to itself, cycles are worth a
 * general one where CPUs may go idle; a task is counted only while busy.
 */
static const struct event *choose_clock(struct packer *p, members events,
					const struct event *filler)
{
	static const enum quantity quantities[] = { QUANTITY_SLOTS, QUANTITY_CYCLES,
						    QUANTITY_REFERENCE_CYCLES };
	const struct event *like = covering(p, events);
	const struct event *clock = whole_core_cycles(p, events, like);

	if (clock && (is_free(p, filler, clock) || is_affordable(p, events, clock)))
		return clock;
	for (size_t i = 0; i < LENGTH(quantities); i++) {
		clock = pack_helper(p, events, like, quantities[i]);
		if (quantities[i] == QUANTITY_SLOTS && !members_have(events, clock))
			continue;
		if (!is_contested(events, clock) && is_free(p, filler, clock))
			return clock;
	}
	clock = pack_helper(p, events, like, QUANTITY_CYCLES);
	return is_affordable(p, events, clock) ? clock : NULL;
}

/*
 * An event with a fixed counter of its own goes in every group, and so is counted all the time.
 * Pinning it would do the same with fewer descriptors, but would shut other users out.
 */
static void seat_free_events(struct packer *p, members events, const struct event *filler)
{
	uint32_t seated = 0;

	EACH(event, p->base)
		if ((*event)->constraints.rule.fixed != NO_FIXED)
			seated |= 1U << (*event)->constraints.rule.fixed;
	EACH(each, events) {
		const struct event *event = *each;

		if (event->constraints.rule.fixed == NO_FIXED ||
		    seated >> event->constraints.rule.fixed & 1 || is_contested(events, event) ||
		    !is_free(p, filler, event))
			continue;
		seated |= 1U << event->constraints.rule.fixed;
		PUSH(p->arena, p->base, event);
	}
}

/* A task's fractions only stand by for general counters, and each copy slows its forks. */
static void seat_topdown_events(struct packer *p, members events)
{
	members base = p->base;

	EACH(event, base)
		if (target_has_cpus(p->request->target) &&
		    (*event)->constraints.rule.quantity == QUANTITY_SLOTS)
			p->base = members_join(p->arena, p->base, unit_of(p, events, *event));
}

static void choose_base(struct packer *p, members events, const struct event *filler)
{
	const struct plan_options *options = &p->request->options;

	if (options->passes) { /* to tell whether the passes did the same work */
		PUSH(p->arena, p->base,
		     pack_helper(p, events, most_typical(events), QUANTITY_INSTRUCTIONS));
		PUSH(p->arena, p->base,
		     pack_helper(p, events, most_typical(events), QUANTITY_CYCLES));
		EACH(anchor, p->base)
			is_free(p, filler, *anchor);
	} else if (events.at[0]->use.scope) {
		return;
	} else if (!options->time_scaling) {
		p->clock = choose_clock(p, events, filler);
		if (p->clock)
			PUSH(p->arena, p->base, p->clock);
	}
	if (target_has_cpus(p->request->target) && !options->passes &&
	    bins_needed(*p, events) > MOST_GROUPS_WITH_COPIES)
		return;
	seat_free_events(p, events, filler);
	seat_topdown_events(p, events);
}

static bool lone_units_run(const struct packer *p)
{
	EACH(bin, p->bins)
		if (units_of(p, *bin).count == 1 && !bin_runs(p, *bin, (members){ 0 }))
			return false;
	return true;
}

static void fill_bins(struct packer *p, members events)
{
	bins units = units_of(p, events);

	place_all(p, units, true, false);
	gather_inputs(p);
	place_all(p, units, false, false);
	confirm(p);
}

static void multiplex(struct packer *p, members events)
{
	const struct judge *judge = &p->request->judge;
	const struct event *filler = filler_of(p, events);
	struct packer plain;

	if (filler && judge->runs) {
		unsigned found = plan_probe_counters(judge, filler, p->limits.general);

		p->limits.general = MAX(found, 1);
	}
	plain = *p;
	if (events.at[0]->pmu->kind == PMU_CORE)
		choose_base(p, events, filler);
	fill_bins(p, events);
	if (p->bins.count && (!p->base.count || lone_units_run(p)))
		return;
	*p = plain; /* the base leaves some event no room */
	fill_bins(p, events);
}

/* Every topdown event needs a slots event with its own levels. */
static members with_all_leaders(const struct packer *p, members events)
{
	for (size_t i = 0; i < events.count; i++) {
		const struct event *slots =
			events.at[i]->constraints.rule.quantity == QUANTITY_TOPDOWN
				? pack_helper(p, events, events.at[i], QUANTITY_SLOTS)
				: NULL;

		if (slots && !members_have(events, slots))
			events = members_join(p->arena, events, ONE(slots));
	}
	return events;
}

void pack(struct packer *p, members events)
{
	members required = { 0 };
	bins units;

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
	EACH(unit, units)
		for (size_t i = 0; is_required(p, *unit) && i < unit->count; i++)
			PUSH(p->arena, required, unit->at[i]);
	if (required.count && (required.count == events.count || !pack_runs(p, required))) {
		multiplex(p, events);
		return;
	}
	if (required.count)
		PUSH(p->arena, p->bins, required);
	place_all(p, units, false, true);
}
