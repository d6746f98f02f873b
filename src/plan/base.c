/* What goes in every group that takes turns: a clock, and events with a fixed counter of their own.
 */
#include <assert.h>

#include "plan/pack.h"

enum {
	MOST_COUNTERS = 32,
	/* A clock may take a general counter only if this many are there. */
	LEAST_COUNTERS_FOR_CLOCK = 3,
	/* With more groups than this, topdown events in each would double a CPU's descriptors. */
	MOST_GROUPS_WITH_TOPDOWN = 3
};

/* `extra` may be NULL. */
static bool copies_run(const struct judge *judge, const struct event *event, unsigned count,
		       const struct event *extra)
{
	const struct event *copies[MOST_COUNTERS + 1];

	assert(count <= MOST_COUNTERS);
	for (unsigned i = 0; i < count; i++)
		copies[i] = event;
	if (extra)
		copies[count++] = extra;
	return judge->runs(judge->context, copies, count);
}

unsigned plan_probe_counters(const struct judge *judge, const struct event *event, unsigned guess)
{
	unsigned count = MIN(MAX(guess, 1), MOST_COUNTERS);

	if (copies_run(judge, event, count, NULL)) {
		while (count < MOST_COUNTERS && copies_run(judge, event, count + 1, NULL))
			count++;
		return count;
	}
	do
		count--;
	while (count && !copies_run(judge, event, count, NULL));
	return count;
}

/* The event that is least choosy about general counters, to fill them with in a trial; or NULL. */
static const struct event *filler_of(const struct packer *p, members events)
{
	const struct event *best = NULL;
	int most = 0;

	EACH(event, events) {
		if (!fixed_counter_bit(*event) && pack_freedom(p, *event) > most) {
			best = *event;
			most = pack_freedom(p, best);
		}
	}
	return best;
}

void probe_limits(struct packer *p, members events)
{
	const struct judge *judge = &p->request->judge;
	const struct event *filler = filler_of(p, events);
	unsigned found;

	if (!filler || !judge->runs)
		return;
	found = plan_probe_counters(judge, filler, p->limits.general);
	p->limits.general = MAX(found, 1);
}

/* Whether an event's fixed counter is there for it: it then runs with all general ones taken. */
static bool probe_fixed_counter(struct packer *p, members events, const struct event *event)
{
	const struct judge *judge = &p->request->judge;
	const struct event *filler = filler_of(p, events);
	uint32_t counter = fixed_counter_bit(event);

	if (counter && judge->runs) {
		if (copies_run(judge, filler, filler ? p->limits.general : 0, event))
			p->limits.fixed_taken &= ~counter;
		else
			p->limits.fixed_taken |= counter;
	}
	return counter & ~p->limits.fixed_taken;
}

/* Whether an event has a fixed counter to itself, and so takes no room from the others. */
static bool is_free(struct packer *p, members events, const struct event *event)
{
	EACH(other, events)
		if (*other != event && (*other)->constraints.rule.fixed_only &&
		    fixed_counter_bit(*other) == fixed_counter_bit(event))
			return false;
	return probe_fixed_counter(p, events, event);
}

/* The event whose modes most of the others share. */
static const struct event *most_typical(members events)
{
	const struct event *best = events.at[0];
	size_t counts[EXCLUDES + 1] = { 0 };

	EACH(event, events) {
		size_t *count = &counts[(*event)->encoding.flags & EXCLUDES];

		if (++*count > counts[best->encoding.flags & EXCLUDES])
			best = *event;
	}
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
	const struct event *cycles = helper_event(p->arena, events, like, QUANTITY_CYCLES);

	if (!target_has_cpus(p->request->target) || !fixed_counter_bit(cycles))
		return NULL;
	EACH(event, events)
		if ((*event)->constraints.rule.whole_core && same_modes(*event, like) &&
		    fixed_counter_bit(*event) == fixed_counter_bit(cycles))
			return *event;
	return NULL;
}

/* A clock is worth some further groups where CPUs may go idle; a task is counted only while busy.
 */
static bool is_worth_a_counter(const struct packer *p, members events, const struct event *clock)
{
	struct packer costly = *p;
	size_t with, without;

	if (p->limits.general < LEAST_COUNTERS_FOR_CLOCK)
		return false;
	costly.base = ONLY(clock);
	with = pack_bins_needed(costly, events);
	without = pack_bins_needed(*p, events);
	if (target_has_cpus(p->request->target))
		return 2 * with <= 3 * without;
	return with <= without;
}

/* The clock for groups with AnyThread events, given the core's cycles; or NULL. */
static const struct event *whole_core_clock(struct packer *p, members events,
					    const struct event *cycles)
{
	const struct event *reference;

	if (probe_fixed_counter(p, events, cycles))
		return cycles;
	reference = helper_event(p->arena, events, cycles, QUANTITY_CORE_REFERENCE_CYCLES);
	if (is_free(p, events, reference))
		return reference;
	return is_worth_a_counter(p, events, cycles) ? cycles : NULL;
}

/*
 * The best clock is what the formulas divide by: the core's cycles, slots or cycles. Reference
 * cycles follow the work nearly as well.
 */
static const struct event *choose_clock(struct packer *p, members events)
{
	static const enum quantity choices[] = { QUANTITY_SLOTS, QUANTITY_CYCLES,
						 QUANTITY_REFERENCE_CYCLES };
	const struct event *like = covering(p, events);
	const struct event *clock = whole_core_cycles(p, events, like);

	if (clock)
		clock = whole_core_clock(p, events, clock);
	if (clock)
		return clock;
	for (size_t i = 0; i < LENGTH(choices); i++) {
		clock = helper_event(p->arena, events, like, choices[i]);
		if (choices[i] == QUANTITY_SLOTS && !members_have(events, clock))
			continue;
		if (is_free(p, events, clock))
			return clock;
	}
	clock = helper_event(p->arena, events, like, QUANTITY_CYCLES);
	return is_worth_a_counter(p, events, clock) ? clock : NULL;
}

/*
 * An event with a fixed counter of its own goes in every group, and so is counted all the time.
 * Pinning it would do the same with fewer descriptors, but would shut other users out.
 */
static void add_free_events(struct packer *p, members events)
{
	uint32_t taken = 0;

	EACH(event, p->base)
		taken |= fixed_counter_bit(*event);
	EACH(event, events) {
		if (!(fixed_counter_bit(*event) & ~taken) || !is_free(p, events, *event))
			continue;
		taken |= fixed_counter_bit(*event);
		PUSH(p->arena, p->base, *event);
	}
}

static void add_topdown_events(struct packer *p, members events)
{
	members base = p->base;

	EACH(event, base)
		if (event_counts(*event, QUANTITY_SLOTS))
			p->base = members_join(p->arena, p->base, pack_unit_of(p, events, *event));
}

/* These tell whether the passes did the same work. */
static void add_anchors(struct packer *p, members events)
{
	const struct event *like = most_typical(events);

	PUSH(p->arena, p->base, helper_event(p->arena, events, like, QUANTITY_INSTRUCTIONS));
	PUSH(p->arena, p->base, helper_event(p->arena, events, like, QUANTITY_CYCLES));
	EACH(anchor, p->base)
		probe_fixed_counter(p, events, *anchor);
}

/* Each copy takes a descriptor on each CPU. */
static void add_copies_for_cpus(struct packer *p, members events)
{
	size_t bins = p->request->options.passes ? 1 : pack_bins_needed(*p, events);

	if (bins * (p->limits.general + p->base.count + 1) <= MOST_DESCRIPTORS_OF_A_CPU)
		add_free_events(p, events);
	if (bins <= MOST_GROUPS_WITH_TOPDOWN)
		add_topdown_events(p, events);
}

void choose_base(struct packer *p, members events)
{
	const struct plan_options *options = &p->request->options;

	if (options->passes) {
		add_anchors(p, events);
	} else if (events.at[0]->use.scope || options->each_once) {
		return;
	} else if (!options->time_scaling) {
		p->clock = choose_clock(p, events);
		if (p->clock)
			PUSH(p->arena, p->base, p->clock);
	}
	/* A task's fractions only stand by for general counters, and each copy slows its forks. */
	if (target_has_cpus(p->request->target))
		add_copies_for_cpus(p, events);
	else
		add_free_events(p, events);
}
