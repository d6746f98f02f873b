/*
 * A period that divides a loop's length, or nearly, sees the same few points of it for ever. The
 * periods chosen here are primes, which keep step with no round number. For a hardware event the
 * kernel changes the period at every sample, as it steers towards the frequency.
 */
#include "sample/rate.h"

#include <limits.h>

#include "count/system.h"

enum {
	/* Samples a second on a busy CPU, of all the events together. */
	USUAL_TOTAL = 16000,
	LEAST_USUAL_FREQUENCY = 997,
	MOST_USUAL_FREQUENCY = 3989,
	/*
	 * Faults come in bursts, which a frequency follows badly: the long period that a burst
	 * leaves behind would be charged to whatever faults next.
	 */
	FAULT_PERIOD = 31,
};

static bool is_software(const struct event *event, uint64_t code)
{
	return event->encoding.type == PERF_TYPE_SOFTWARE && event->encoding.config[0] == code;
}

static bool is_prime(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return true;
}

static uint64_t prime_from(uint64_t number)
{
	while (!is_prime(number))
		number++;
	return number;
}

/* With 1000 samples a second, the next prime to a millisecond would still be in step with one. */
static uint64_t clock_period(unsigned frequency)
{
	uint64_t period = SECOND / MIN(frequency, MOST_CLOCK_FREQUENCY);

	return prime_from(period + period / 113);
}

uint64_t sampling_period(const struct sampling *sampling, const struct event *event)
{
	if (event_is_clock(event))
		return clock_period(sampling->frequency);
	if (sampling->period)
		return sampling->period;
	if (is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
	    is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN))
		return FAULT_PERIOD;
	return event->pmu->kind == PMU_SOFTWARE ? 1 : 0;
}

/* The most events that interrupt one CPU at one time. Each family is for other CPUs. */
static double events_at_once(const struct plan *plan)
{
	double most = 0, in_family = 0;

	EACH(group, plan->groups) {
		if (group == &plan->groups.at[group->family])
			in_family = 0;
		if (group->members.at[0]->pmu->kind == PMU_CORE)
			in_family += (double)group->members.count / group->rivals;
		most = MAX(most, in_family);
	}
	return most + 1; /* with the clock */
}

unsigned sampling_usual_frequency(const struct plan *plan)
{
	uint64_t each = prime_from((uint64_t)(USUAL_TOTAL / events_at_once(plan)));

	return (unsigned)MIN(MAX(each, LEAST_USUAL_FREQUENCY), MOST_USUAL_FREQUENCY);
}

unsigned sampling_top_frequency(struct machine *machine)
{
	long top = machine_number(machine, INT_MAX, "proc/sys/kernel/perf_event_max_sample_rate");

	return (unsigned)MIN(MAX(top, 1), INT_MAX);
}
