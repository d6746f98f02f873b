#include "plan/fit.h"

enum {
	UNCORE_COUNTERS = 4
};

static uint64_t low_bits(unsigned count)
{
	return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

struct limits limits_guess(struct machine *machine, members events)
{
	const struct pmu *pmu = events.at[0]->pmu;
	struct limits limits = { .general = events.at[0]->constraints.general };
	uint64_t named = 0;

	EACH(event, events)
		named |= (*event)->constraints.counters;
	if (!limits.general)
		limits.general = MAX(named ? 64U - (unsigned)__builtin_clzll(named) : 0,
				     pmu->kind == PMU_CORE ? machine->arch->general_counters
							   : UNCORE_COUNTERS);
	limits.any_counter = low_bits(limits.general);
	if (pmu->kind == PMU_CORE && machine_watchdog_on(machine)) {
		int fixed =
			arch_rule(machine->arch, machine->cpuid, 0, 0).fixed; /* of legacy cycles */

		if (fixed == NO_FIXED)
			limits.general -= limits.general > 1;
		else
			limits.fixed_taken |= 1U << fixed;
	}
	return limits;
}

uint64_t limits_mask(const struct limits *limits, const struct event *event)
{
	bool unlimited = !event->constraints.counters ||
			 event->constraints.rule.fixed != NO_FIXED ||
			 (event->constraints.counters & limits->any_counter) == limits->any_counter;

	return unlimited ? UINT64_MAX : event->constraints.counters;
}

/* Find event `i` a counter, moving others if need be. */
static bool seat(const uint64_t *masks, size_t i, uint64_t *tried, size_t holder[64],
		 uint64_t *held)
{
	uint64_t spare = masks[i] & ~*held, choices;

	while ((choices = spare ? spare : masks[i] & ~*tried)) {
		int counter = __builtin_ctzll(choices);

		*tried |= 1ULL << counter;
		if (spare || seat(masks, holder[counter], tried, holder, held)) {
			holder[counter] = i;
			*held |= 1ULL << counter;
			return true;
		}
	}
	return false;
}

static bool registers_allow(const struct event *const *events, size_t i)
{
	unsigned values = 0;

	for (size_t j = 0; j <= i; j++) {
		bool first = events[j]->constraints.shared_register ==
			     events[i]->constraints.shared_register;

		for (size_t k = 0; first && k < j; k++)
			first = events[k]->constraints.shared_register !=
					events[j]->constraints.shared_register ||
				events[k]->encoding.config[1] != events[j]->encoding.config[1];
		values += first;
	}
	return values <= events[i]->constraints.shared_capacity;
}

bool limits_allow(const struct limits *limits, const struct event *const *events, size_t count)
{
	uint64_t masks[MAX_GROUP_SIZE], held = 0;
	uint32_t fixed = 0;
	size_t general = 0, holder[64];

	if (count > MAX_GROUP_SIZE)
		return false;
	for (size_t i = 0; i < count; i++) {
		struct counter_rule rule = events[i]->constraints.rule;

		if (!rule.fixed_only || rule.fixed == NO_FIXED)
			continue;
		if (fixed >> rule.fixed & 1)
			return false;
		fixed |= 1U << rule.fixed;
	}
	fixed |= limits->fixed_taken;
	for (size_t i = 0; i < count; i++) {
		struct counter_rule rule = events[i]->constraints.rule;
		uint64_t tried = 0;

		if (rule.fixed_only || events[i]->pmu->kind == PMU_SOFTWARE)
			continue;
		if (rule.fixed != NO_FIXED && !(fixed >> rule.fixed & 1)) {
			fixed |= 1U << rule.fixed;
			continue;
		}
		masks[general] = limits_mask(limits, events[i]);
		if (general == limits->general || !seat(masks, general++, &tried, holder, &held) ||
		    (events[i]->constraints.shared_register && !registers_allow(events, i)))
			return false;
	}
	return true;
}
