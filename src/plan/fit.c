#include "plan/fit.h"

#include <assert.h>
#include <linux/perf_event.h>

enum {
	UNCORE_COUNTERS = 4,
	MASK_BITS = 64
};

static unsigned general_counters(members events)
{
	const struct pmu *pmu = events.at[0]->pmu;
	unsigned usual =
		pmu->kind == PMU_CORE ? pmu->machine->arch->general_counters : UNCORE_COUNTERS;
	uint64_t named = 0;

	if (events.at[0]->constraints.general)
		return events.at[0]->constraints.general;
	EACH(event, events)
		named |= (*event)->constraints.counters;
	if (!named)
		return usual;
	return MAX(MASK_BITS - (unsigned)__builtin_clzll(named), usual);
}

/* The NMI watchdog counts cycles, on their fixed counter if they have one. */
static void leave_room_for_watchdog(const struct machine *machine, struct limits *limits)
{
	struct counter_rule cycles = arch_rule(machine->arch, machine->cpuid, PERF_TYPE_HARDWARE,
					       PERF_COUNT_HW_CPU_CYCLES);

	if (cycles.fixed != NO_FIXED)
		limits->fixed_taken |= 1U << cycles.fixed;
	else if (limits->general > 1)
		limits->general--;
}

static struct limits limits_of_hardware(members events)
{
	struct limits limits = { .general = general_counters(events), .any_counter = UINT64_MAX };

	if (limits.general < MASK_BITS)
		limits.any_counter = (1ULL << limits.general) - 1;
	return limits;
}

struct limits limits_guess(members events)
{
	const struct pmu *pmu = events.at[0]->pmu;
	struct limits limits = limits_of_hardware(events);

	if (pmu->kind == PMU_CORE && machine_watchdog_on(pmu->machine))
		leave_room_for_watchdog(pmu->machine, &limits);
	return limits;
}

uint64_t limits_mask(const struct limits *limits, const struct event *event)
{
	uint64_t counters = event->constraints.counters;

	if (!counters || fixed_counter_bit(event) ||
	    (counters & limits->any_counter) == limits->any_counter)
		return UINT64_MAX;
	return counters;
}

/* Events matched to general counters. */
struct seating {
	uint64_t masks[MAX_GROUP_SIZE]; /* by event */
	size_t events;
	size_t holder[MASK_BITS]; /* by counter, if it is held */
	uint64_t held;
};

/* Find an event a counter: a spare one, or one whose holder can move. `tried` ends the search. */
static bool seat(struct seating *s, size_t event, uint64_t *tried)
{
	uint64_t spare = s->masks[event] & ~s->held;

	if (spare) {
		int counter = __builtin_ctzll(spare);

		s->holder[counter] = event;
		s->held |= 1ULL << counter;
		return true;
	}
	while (s->masks[event] & ~*tried) {
		int counter = __builtin_ctzll(s->masks[event] & ~*tried);

		*tried |= 1ULL << counter;
		if (seat(s, s->holder[counter], tried)) {
			s->holder[counter] = event;
			return true;
		}
	}
	return false;
}

static bool seat_another(struct seating *s, const struct limits *limits, const struct event *event)
{
	uint64_t tried = 0;

	if (s->events == limits->general)
		return false;
	assert(s->events < LENGTH(s->masks));
	s->masks[s->events++] = limits_mask(limits, event);
	return seat(s, s->events - 1, &tried);
}

static bool share_register(const struct event *a, const struct event *b)
{
	return a->constraints.shared_register == b->constraints.shared_register;
}

/* Events that put the same value in a shared register need it only once. */
static bool registers_allow(members events, size_t last)
{
	unsigned values = 0;

	for (size_t i = 0; i <= last; i++) {
		bool is_new = share_register(events.at[i], events.at[last]);

		for (size_t j = 0; is_new && j < i; j++)
			if (share_register(events.at[j], events.at[i]) &&
			    events.at[j]->encoding.config[1] == events.at[i]->encoding.config[1])
				is_new = false;
		values += is_new;
	}
	return values <= events.at[last]->constraints.shared_capacity;
}

/* Events that have nowhere else to go get their fixed counters first. */
static bool take_fixed_only(members events, uint32_t *taken)
{
	EACH(event, events) {
		if (!(*event)->constraints.rule.fixed_only)
			continue;
		if (*taken & fixed_counter_bit(*event))
			return false;
		*taken |= fixed_counter_bit(*event);
	}
	return true;
}

bool limits_allow(const struct limits *limits, members events)
{
	struct seating seating;
	uint32_t taken = 0;

	if (events.count > MAX_GROUP_SIZE || !take_fixed_only(events, &taken))
		return false;
	taken |= limits->fixed_taken;
	seating.events = 0;
	seating.held = 0;
	for (size_t i = 0; i < events.count; i++) {
		const struct event *event = events.at[i];

		if (event->constraints.rule.fixed_only || event->pmu->kind == PMU_SOFTWARE)
			continue;
		if (fixed_counter_bit(event) & ~taken) {
			taken |= fixed_counter_bit(event);
			continue;
		}
		if (!seat_another(&seating, limits, event))
			return false;
		if (event->constraints.shared_register && !registers_allow(events, i))
			return false;
	}
	return true;
}

/* Of all the groups that take turns with `first`, without the events that were added to them. */
static members family_events(struct arena *arena, const struct plan *plan,
			     const struct group *first)
{
	members events = { 0 };

	EACH(group, plan->groups) {
		members counted = group_counted(group);

		if (group->family != first->family)
			continue;
		EACH(event, counted)
			if ((*event)->use.need == NEED_VALUE && (*event)->index != NO_INDEX &&
			    (*event)->pmu->kind == PMU_CORE && !members_have(events, *event))
				PUSH(arena, events, *event);
	}
	return events;
}

bool watchdog_forces_turns(struct arena *arena, const struct plan *plan)
{
	for (size_t i = 0; i < plan->groups.count; i++) {
		const struct group *group = &plan->groups.at[i];
		struct limits without, with;
		members events;

		if (group->rivals < 2 || !group_needs_counters(group))
			continue;
		if (i && group[-1].family == group->family && group[-1].rivals >= 2)
			continue;
		events = family_events(arena, plan, group);
		if (!events.count)
			continue;
		without = limits_of_hardware(events);
		with = limits_guess(events);
		if (limits_allow(&without, events) && !limits_allow(&with, events))
			return true;
	}
	return false;
}
