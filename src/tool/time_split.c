#include "tool/time_split.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "count/system.h"

/* Blocked time beyond this many times what the looks found of it has no known cause, */
#define MOST_EXTRAPOLATION 4
/* unless a look has found one as lately as this. */
#define RECENT (100 * MILLISECOND)
/* A running thread's schedstat is as old as the last tick. */
#define LONGEST_TICK (10 * MILLISECOND)
/* /proc rounds user and system time down to 10 ms each. */
#define MODES_LAG (20 * MILLISECOND)
/* A cgroup tells of throttling when that ends, which is within the usual period of a quota. */
#define QUOTA_PERIOD (100 * MILLISECOND)
/* In spans. What no look has found may yet have taken three, which is twice this. */
#define UNSEEN_DEVIATION 1.5

/* The parts of a stretch in which some thread was runnable. */
struct runnable_time {
	struct guess all, on_cpu;
	double waiting_variance;
};

/*
 * Threads in the middle of their work count alike. Of those that only wait, the one that has done
 * the work is likelier to matter than a timer thread, so they count by the CPU time that they have
 * had.
 */
void look_add_blocked(struct look *look, struct blocking blocking, uint64_t cpu_time)
{
	if (blocking.claim == CLAIM_NONE || blocking.claim < look->claim)
		return;
	if (blocking.claim > look->claim)
		memset(look->weights, 0, sizeof(look->weights));
	look->claim = blocking.claim;
	look->weights[blocking.cause] += blocking.claim == CLAIM_WORK ? 1 : (double)cpu_time + 1;
}

static void take_blocked(struct time_split *split, const struct look *look, double weight,
			 double time)
{
	for (size_t cause = 0; cause < BLOCKING_CAUSES; cause++)
		sum_add(&split->causes[cause], look->weights[cause] / weight, time);
	split->stretch.seen_blocked += time;
	split->since_blocked = 0;
}

void split_take_look(struct time_split *split, const struct look *look, uint64_t span)
{
	double time = (double)span, blocked = 0, total;

	split->lag = look->runnable ? MIN(time, QUOTA_PERIOD) + LONGEST_TICK : 0;
	split->since_blocked += span;
	if (look->has_news) {
		split->stretch.active_looks++;
		split->stretch.active_squares += square(time);
	}
	if (look->claim == CLAIM_WORK || !look->runnable)
		for (size_t cause = 0; cause < BLOCKING_CAUSES; cause++)
			blocked += look->weights[cause];
	total = look->runnable + blocked;
	if (total == 0)
		return;
	split->stretch.seen += time;
	sum_add(&split->runnable_share, look->runnable / total, time);
	if (blocked > 0)
		take_blocked(split, look, blocked, time * blocked / total);
	if (!look->runnable)
		return;
	ratio_add(&split->runnable_worth, time * look->runnable / total, time * look->runnable);
	ratio_add(&split->running_worth, time * look->cpus / total, time * look->cpus);
	split->stretch.time_with_cpus += time;
	split->stretch.cpu_time += time * look->cpus;
}

static void add_product(struct guess *sum, double exact, struct guess worth)
{
	sum->value += exact * worth.value;
	sum->variance += square(exact) * worth.variance;
}

void split_end_slice(struct time_split *split, struct slice_facts facts)
{
	struct guess worth = ratio_take(&split->runnable_worth);
	struct guess running_worth = ratio_take(&split->running_worth);

	split->modes_by_worth.user +=
		running_worth.value * ((double)facts.modes.user - (double)split->modes.user);
	split->modes_by_worth.system +=
		running_worth.value * ((double)facts.modes.system - (double)split->modes.system);
	split->modes = facts.modes;
	add_product(&split->stretch.running, (double)facts.on_cpus - (double)facts.dozers_on_cpus,
		    running_worth);
	add_product(&split->stretch.with_waiting,
		    facts.runnable.value - (double)facts.dozers_runnable, worth);
	split->stretch.ends_variance += square(worth.value) * facts.runnable.variance;
	split->stretch.on_cpus += (double)facts.on_cpus;
	split->stretch.runnable.value += facts.runnable.value;
	split->stretch.runnable.variance += facts.runnable.variance;
}

/* Neither part ever goes back, so what later evidence corrects is made up for from what follows. */
void parts_add_running(uint64_t *parts, uint64_t running, double kernel_share)
{
	uint64_t due = (uint64_t)(kernel_share * (double)(parts[TIME_RUNNING] + running));
	uint64_t kernel = MIN(excess(due, parts[TIME_KERNEL]), running);

	parts[TIME_RUNNING] += running;
	parts[TIME_KERNEL] += kernel;
	parts[TIME_USER] += running - kernel;
}

/* Looks that all agree can still have missed something, but only while some thread ran. */
static double variance_of_unseen(const struct time_split *split)
{
	double squares = split->stretch.active_squares;

	if (!split->stretch.active_looks)
		return 0;
	return MIN(squares / 12, square(UNSEEN_DEVIATION) * squares / split->stretch.active_looks);
}

/*
 * The kernel tells of a wait for a CPU only when it is over. So where the looks found more runnable
 * time than it has told of, that much is advanced, and taken off the next stretch. It may be
 * only the looks' own error, so it counts as uncertain in both.
 */
static double runnable_by_totals(struct time_split *split, double seen)
{
	double told = MAX(split->stretch.with_waiting.value - split->ahead,
			  MAX(split->stretch.running.value, 0));

	split->stretch.ends_variance += square(split->ahead / 2);
	split->ahead = MIN(MAX(seen - told, 0), split->lag);
	split->stretch.ends_variance += square(split->ahead / 2);
	return told + split->ahead;
}

/*
 * Where the totals leave an error, the looks alone may do better: if some thread was runnable at
 * every one, it hardly matters how many were. So the two are weighed by their variances. This moves
 * the running time too, as far as the error was in what the threads' time is worth.
 */
static struct runnable_time weigh_evidence(const struct time_split *split, double by_totals,
					   struct guess seen, double elapsed)
{
	double of_worth = split->stretch.with_waiting.variance;
	double variance = of_worth + split->stretch.ends_variance, trust = 0, waiting;
	struct runnable_time time = { .all = { by_totals, variance },
				      .on_cpu = split->stretch.running };

	if (variance > 0 && split->stretch.seen > 0) {
		seen.value *= elapsed / split->stretch.seen;
		seen.variance +=
			variance_of_unseen(split) + square(elapsed - split->stretch.seen) / 4;
		trust = variance / (variance + seen.variance);
		time.all.variance = MIN(variance, seen.variance);
	}
	time.all.value = MIN(by_totals + trust * (seen.value - by_totals), elapsed);
	if (variance > 0)
		time.on_cpu.value += (time.all.value - by_totals) *
				     sqrt(time.on_cpu.variance * of_worth) / variance;
	time.on_cpu.value = MIN(MAX(time.on_cpu.value, 0), time.all.value);

	/* A wait that the kernel says is small stays small, whatever it is worth. */
	waiting = time.all.value - time.on_cpu.value;
	time.waiting_variance = MIN(time.all.variance + time.on_cpu.variance,
				    square(waiting / 2) + split->stretch.ends_variance);
	time.on_cpu.variance = MIN(time.on_cpu.variance, time.all.variance + time.waiting_variance);
	return time;
}

static double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

/*
 * A second of a serial phase is more of the elapsed time than one of a parallel phase, so the
 * kernel's share of the CPU time is moved by as much as that moves it in the slices.
 */
static double kernel_share_of(const struct time_split *split, struct cpu_times modes)
{
	double share = share_of(modes.system, cpu_total(modes));
	double weighed = split->modes_by_worth.user + split->modes_by_worth.system;

	if (weighed > 0)
		share += split->modes_by_worth.system / weighed -
			 share_of(split->modes.system, cpu_total(split->modes));
	return MIN(MAX(share, 0), 1);
}

/*
 * The kernel samples the mode at each tick. This is the variance of the whole run's kernel time.
 * What the evidence leaves out, as it does an orphan's time, may have been in either mode.
 */
static double variance_of_modes(const struct time_split *split, struct stretch_facts facts,
				double kernel_share)
{
	uint64_t all = split->parts[TIME_ON_CPUS], known = cpu_total(facts.modes);
	double unknown = share_of(excess(all, known + known / 8 + MODES_LAG), all);
	double ticks = share_of(all, facts.tick);
	double share = (kernel_share * ticks + 1) / (ticks + 2);

	return square((double)split->parts[TIME_RUNNING]) *
	       (share * (1 - share) / (ticks + 1) + square(unknown / 2));
}

static void add_running(struct time_split *split, uint64_t running, double variance,
			struct stretch_facts facts)
{
	double kernel_share = kernel_share_of(split, facts.modes), of_modes;

	parts_add_running(split->parts, running, kernel_share);
	of_modes = MAX(variance_of_modes(split, facts, kernel_share) - split->of_modes, 0);
	split->of_modes += of_modes;
	split->variances[TIME_RUNNING] += variance;
	split->variances[TIME_KERNEL] += of_modes + square(kernel_share) * variance;
	split->variances[TIME_USER] += of_modes + square(1 - kernel_share) * variance;
}

/* A cgroup's throttled time is summed over the CPUs on which it had something to run. */
static uint64_t throttled_part(struct time_split *split, uint64_t queued, uint64_t of_cgroup)
{
	double cpus = 1;
	uint64_t told, throttled;

	if (split->stretch.time_with_cpus > 0)
		cpus = MAX(split->stretch.cpu_time / split->stretch.time_with_cpus, 1);
	told = (uint64_t)((double)of_cgroup / cpus) + split->throttled_over;
	throttled = MIN(told, queued);
	split->throttled_over = queued ? MIN(told - throttled, QUOTA_PERIOD) : 0;
	return throttled;
}

static void add_waiting(struct time_split *split, uint64_t queued, double variance,
			uint64_t throttled)
{
	double share = share_of(throttled, queued);

	split->parts[TIME_WAITING] += queued;
	split->parts[TIME_QUEUED] += queued - throttled;
	split->parts[TIME_THROTTLED] += throttled;
	split->variances[TIME_WAITING] += variance;
	split->variances[TIME_QUEUED] += square(1 - share) * variance;
	split->variances[TIME_THROTTLED] += square(share) * variance;
}

/* `variance` is that of the blocked time as a whole. */
static void add_blocked(struct time_split *split, uint64_t blocked, double variance)
{
	double time = (double)blocked, seen = split->stretch.seen_blocked;
	double scale = seen > 0 ? MIN(time / seen, MOST_EXTRAPOLATION) : 0;
	double rest = MAX(time - seen * scale, 0);
	double unseen = MIN(variance_of_unseen(split), square(time / 2)) + square(rest / 2);
	uint64_t left = blocked;

	for (size_t cause = 0; cause < BLOCKING_CAUSES; cause++) {
		struct guess found = sum_take(&split->causes[cause]);
		double estimate = found.value * scale;
		uint64_t part = left;

		if (split->since_blocked < RECENT)
			estimate += rest * split->causes[cause].last;
		if (cause != BLOCKED_UNKNOWN)
			part = MIN((uint64_t)estimate, left);
		left -= part;
		split->parts[TIME_FIRST_CAUSE + cause] += part;
		split->variances[TIME_FIRST_CAUSE + cause] +=
			square(scale) * found.variance + unseen +
			square(share_of(part, blocked)) * variance;
	}
	split->parts[TIME_BLOCKED] += blocked;
	split->variances[TIME_BLOCKED] += variance;
}

/* Time that nothing of the program's accounts for is not its own, if we were late by that much. */
static uint64_t elapsed_for_program(const struct time_split *split, struct stretch_facts facts,
				    double runnable)
{
	double unexplained = (double)facts.elapsed - runnable - split->stretch.seen_blocked;

	return facts.elapsed - MIN((uint64_t)MAX(unexplained, 0), facts.own_delay);
}

/* But the program may have been blocked meanwhile, with no look to see it. */
static double variance_of_delay(struct stretch_facts facts, uint64_t elapsed)
{
	uint64_t left_out = facts.elapsed - elapsed;

	return left_out > MAX(3 * MILLISECOND, facts.elapsed / 4) ? square((double)left_out / 2)
								  : 0;
}

void split_end_stretch(struct time_split *split, struct stretch_facts facts)
{
	uint64_t *parts = split->parts;
	struct guess seen = sum_take(&split->runnable_share);
	double by_totals = runnable_by_totals(split, seen.value);
	uint64_t elapsed = elapsed_for_program(split, facts, by_totals);
	double of_delay = variance_of_delay(facts, elapsed);
	struct runnable_time time = weigh_evidence(split, by_totals, seen, (double)elapsed);
	uint64_t runnable = MIN((uint64_t)time.all.value, elapsed);
	uint64_t on_cpu = MIN((uint64_t)time.on_cpu.value, runnable), queued = runnable - on_cpu;
	uint64_t stolen = MIN((uint64_t)((double)on_cpu * facts.stolen_share), on_cpu);

	parts[TIME_ELAPSED] += elapsed;
	split->variances[TIME_ELAPSED] += of_delay;
	parts[TIME_ON_CPUS] += (uint64_t)split->stretch.on_cpus;
	parts[TIME_RUNNABLE] +=
		(uint64_t)MAX(split->stretch.runnable.value, split->stretch.on_cpus);
	split->variances[TIME_RUNNABLE] += split->stretch.runnable.variance;
	parts[TIME_WAITING] += stolen;
	parts[TIME_STOLEN] += stolen;
	add_running(split, on_cpu - stolen, time.on_cpu.variance, facts);
	add_waiting(split, queued, time.waiting_variance,
		    throttled_part(split, queued, facts.throttled));
	add_blocked(split, elapsed - runnable, time.all.variance);
	split->variances[TIME_BLOCKED] += of_delay;
	memset(&split->stretch, 0, sizeof(split->stretch));
	assert(parts[TIME_RUNNING] + parts[TIME_WAITING] + parts[TIME_BLOCKED] ==
	       parts[TIME_ELAPSED]);
}
