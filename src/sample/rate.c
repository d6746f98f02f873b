/*
 * A period that divides a loop's length, or nearly, sees the same few points of it for ever. The
 * periods chosen here are primes, which keep step with no round number.
 *
 * A period that the kernel steers depends on where the last sample fell, and that feedback can lock
 * it on to a loop. So an event whose rate follows the core's clock gets a fixed period, worked out
 * from that clock. It cannot be learnt during the run: threads keep the period that they were born
 * with. Other hardware events may be a million times rarer in one phase than in the next, which no
 * fixed period suits, and are left to the kernel.
 */
#include "sample/rate.h"

#include <limits.h>

#include "count/system.h"

/* In cycles a nanosecond. A counter that shows less is not counting cycles. */
#define SLOWEST_CORE 0.01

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
	/* Usual counts in a cycle. The widest cores can have three or four times as many. */
	USUAL_WORK = 2, /* instructions, or the slots of one top-down category */
	USUAL_SLOTS = 3,
	/* Events' periods differ by up to this many thousandths, or they would interrupt in step.
	 */
	PERIOD_SPREAD = 127,
	RATE_TRIALS = 3,
	RATE_TRIAL_NANOSECONDS = 100000,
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

/* 0 if its rate does not follow the core's clock. */
static unsigned usual_count_in_cycle(const struct event *event)
{
	if (event->pmu->kind != PMU_CORE)
		return 0;
	if (event_counts(event, QUANTITY_CYCLES))
		return 1;
	if (event_counts(event, QUANTITY_SLOTS))
		return USUAL_SLOTS;
	if (event_counts(event, QUANTITY_INSTRUCTIONS) || event->use.of_pipeline)
		return USUAL_WORK;
	return 0;
}

static uint64_t hardware_period(const struct sampling *sampling, const struct event *event)
{
	uint64_t rate = 1000ULL * sampling->cycle_rate * usual_count_in_cycle(event);
	uint64_t period = rate / sampling->frequency;
	uint64_t thousandths = event->encoding.config[0] % PERIOD_SPREAD * 47 % PERIOD_SPREAD;

	return period ? prime_from(period + period * thousandths / 1000 + 2) : 0;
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
	return event->pmu->kind == PMU_SOFTWARE ? 1 : hardware_period(sampling, event);
}

/* In cycles a nanosecond; 0 if the counter did not run. */
static double rate_of_trial(int fd)
{
	struct {
		uint64_t cycles, running;
	} before, after;
	uint64_t end;

	if (system_read_event(fd, &before, sizeof(before)) != sizeof(before))
		return 0;
	end = system_now() + RATE_TRIAL_NANOSECONDS;
	for (int turn = 0; turn < RATE_TRIAL_NANOSECONDS / 100 && system_now() < end; turn++)
		for (volatile int spin = 0; spin < 1000;
		     spin++) /* the clock may be a system call */
			continue;
	if (system_read_event(fd, &after, sizeof(after)) != sizeof(after) ||
	    after.running <= before.running)
		return 0;
	return (double)(after.cycles - before.cycles) / (double)(after.running - before.running);
}

/* Interrupts and a hypervisor only ever make a trial slower, so the quickest is taken. */
static double measured_rate(uint64_t cycles_config)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_HARDWARE,
					.config = cycles_config,
					.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
					.exclude_kernel = true };
	int fd = system_open_event(&attr, 0, -1, -1, 0);
	double best = 0;

	if (fd < 0)
		return 0;
	for (int trial = 0; trial < RATE_TRIALS; trial++) {
		double rate = rate_of_trial(fd);

		best = MAX(best, rate);
	}
	system_close_event(fd);
	return best;
}

/* A core that has just woken is slower than it will be, so the kernel's word comes first. */
unsigned sampling_cycle_rate(struct machine *machine, const struct plan *plan)
{
	long stated =
		machine_number(machine, 0, "sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
	const struct pmu *tried = NULL;
	double rate = 0;

	if (stated > 0)
		return (unsigned)MIN(stated, INT_MAX);
	EACH(group, plan->groups) {
		const struct pmu *pmu = group->members.at[0]->pmu;
		uint64_t core_type = pmu->cpus.count ? pmu->type : 0;

		if (pmu->kind != PMU_CORE || pmu == tried || rate > 0)
			continue;
		tried = pmu;
		rate = measured_rate(core_type << 32 | PERF_COUNT_HW_CPU_CYCLES);
		if (rate == 0 && core_type) /* a kernel that has one type may not take its number */
			rate = measured_rate(PERF_COUNT_HW_CPU_CYCLES);
	}
	if (rate < SLOWEST_CORE)
		return 0;
	return (unsigned)MIN(rate * 1e6, INT_MAX);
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
