/* The division of elapsed time, on made-up programs whose every moment is known. */
#include <math.h>

#include "count/system.h"
#include "tool/time_split.h"
#include "unit.h"

#define STEP 100000ULL /* nanoseconds */
enum {
	STEPS = 20000,
	MEAN_STEPS_APART = 100,
	LOOKS_IN_SLICE = 8
};

/* What the threads do for a while. Those that are blocked have the claim of work, unless asleep. */
struct phase {
	unsigned running, queued, blocked;
	enum blocking_cause cause;
	unsigned steps; /* on average */
};

struct trial {
	struct time_split split;
	double truth[TIME_PARTS];
};

static void add_truth(double *truth, const struct phase *phase)
{
	double each = (double)STEP / (phase->running + phase->queued + phase->blocked);

	truth[TIME_RUNNING] += each * phase->running;
	truth[TIME_WAITING] += each * phase->queued;
	truth[TIME_BLOCKED] += each * phase->blocked;
	truth[TIME_FIRST_CAUSE + phase->cause] += each * phase->blocked;
}

static struct look look_at(const struct phase *phase)
{
	struct look look = { .has_news = true,
			     .runnable = phase->running + phase->queued,
			     .cpus = phase->running };
	struct blocking blocking = { .cause = phase->cause, .claim = CLAIM_WORK };

	if (phase->cause == BLOCKED_ON_TIMER)
		blocking.claim = CLAIM_OUTSIDE;
	for (unsigned i = 0; i < phase->blocked; i++)
		look_add_blocked(&look, blocking, 0);
	return look;
}

/* Two seconds of the phases in turn. */
static struct trial run(const struct phase *phases, size_t count)
{
	struct trial trial = { 0 };
	const struct phase *phase = phases + count - 1;
	unsigned left = 0, looks = 0, last_look = 0, next_look = MEAN_STEPS_APART;
	uint64_t on_cpus = 0, runnable = 0;

	for (unsigned step = 1; step <= STEPS; step++, left--) {
		struct look look;

		if (!left) {
			phase = phases + (size_t)(phase - phases + 1) % count;
			left = phase->steps / 2 + random_below(phase->steps) + 1;
		}
		add_truth(trial.truth, phase);
		on_cpus += STEP * phase->running;
		runnable += STEP * (phase->running + phase->queued);
		if (step != next_look && step != STEPS)
			continue;
		look = look_at(phase);
		split_take_look(&trial.split, &look, STEP * (step - last_look));
		last_look = step;
		next_look += MEAN_STEPS_APART / 2 + random_below(MEAN_STEPS_APART);
		if (++looks % LOOKS_IN_SLICE && step != STEPS)
			continue;
		split_end_slice(&trial.split,
				(struct slice_facts){ .on_cpus = on_cpus,
						      .runnable.value = (double)runnable });
		on_cpus = runnable = 0;
	}
	trial.split.lag = 0; /* the program has ended */
	split_end_stretch(&trial.split, (struct stretch_facts){ .elapsed = STEP * STEPS });
	return trial;
}

static double in_points(double time)
{
	return 100 * time / (double)(STEP * STEPS);
}

static double error_of(const struct trial *trial, enum time_part part)
{
	return in_points((double)trial->split.parts[part] - trial->truth[part]);
}

TEST(one_thread_has_an_exact_top_level)
{
	const struct phase phases[] = { { .running = 1, .steps = 30 },
					{ .queued = 1, .steps = 10 },
					{ .blocked = 1, .cause = BLOCKED_ON_TIMER, .steps = 60 } };
	const enum time_part parts[] = { TIME_RUNNING, TIME_WAITING, TIME_BLOCKED };
	struct trial trial = run(phases, LENGTH(phases));

	EACH_CASE(part, parts) {
		assert_true(fabs(error_of(&trial, *part)) < 1e-3);
		assert_true(trial.split.variances[*part] == 0);
	}
}

TEST(four_threads_on_one_lock_run_for_a_quarter)
{
	struct phase phase = { .running = 1, .blocked = 3, .cause = BLOCKED_ON_LOCK, .steps = 10 };
	struct trial trial = run(&phase, 1);

	assert_near(in_points((double)trial.split.parts[TIME_RUNNING]), 25);
	assert_near(in_points((double)trial.split.parts[TIME_FIRST_CAUSE + BLOCKED_ON_LOCK]), 75);
}

/* Intervals hold the truth, any bias is small beside them, and they are not uselessly wide. */
static void check_intervals(const struct phase *phases, size_t count)
{
	enum {
		TRIALS = 200
	};
	const enum time_part parts[] = { TIME_RUNNING, TIME_WAITING, TIME_BLOCKED,
					 TIME_FIRST_CAUSE + BLOCKED_ON_DISK,
					 TIME_FIRST_CAUSE + BLOCKED_ON_TIMER };
	double bias[TIME_PARTS] = { 0 }, width[TIME_PARTS] = { 0 };
	unsigned held[TIME_PARTS] = { 0 };

	for (int i = 0; i < TRIALS; i++) {
		struct trial trial = run(phases, count);

		EACH_CASE(part, parts) {
			double margin = in_points(2 * sqrt(trial.split.variances[*part]));

			bias[*part] += error_of(&trial, *part) / TRIALS;
			width[*part] += margin / TRIALS;
			held[*part] += fabs(error_of(&trial, *part)) <= margin + 0.01;
		}
	}
	EACH_CASE(part, parts)
		REQUIRE(held[*part] >= 0.9 * TRIALS && fabs(bias[*part]) < 0.5 + width[*part] / 4 &&
				width[*part] < 12,
			"part %d: held %u times, bias %.1f, margin %.1f", *part, held[*part],
			bias[*part], width[*part]);
}

/* For a second, so many threads run, all in one mode. */
static void run_in_mode(struct time_split *split, unsigned threads, struct cpu_times *modes,
			uint64_t *mode)
{
	struct look look = { .has_news = true, .runnable = threads, .cpus = threads };
	uint64_t span = 1000 * MILLISECOND, time = threads * span;

	*mode += time;
	split_take_look(split, &look, span);
	split_end_slice(split, (struct slice_facts){ .on_cpus = time,
						     .runnable.value = (double)time,
						     .modes = *modes });
}

TEST(a_serial_phase_in_the_kernel_is_not_hidden_by_a_parallel_one)
{
	struct time_split split = { 0 };
	struct cpu_times modes = { 0 };

	run_in_mode(&split, 1, &modes, &modes.system);
	run_in_mode(&split, 16, &modes, &modes.user);
	split_end_stretch(&split,
			  (struct stretch_facts){ .elapsed = STEP * STEPS, .modes = modes });
	assert_true(fabs(in_points((double)split.parts[TIME_KERNEL]) - 50) < 1);
}

TEST(intervals_hold_when_causes_flicker)
{
	const struct phase phases[] = { { .running = 1, .steps = 10 },
					{ .blocked = 1, .cause = BLOCKED_ON_DISK, .steps = 10 },
					{ .blocked = 1, .cause = BLOCKED_ON_TIMER, .steps = 20 } };

	check_intervals(phases, LENGTH(phases));
}

TEST(intervals_hold_when_the_parallelism_flickers)
{
	const struct phase phases[] = { { .running = 1, .steps = 20 },
					{ .running = 2, .queued = 6, .steps = 20 },
					{ .blocked = 1, .cause = BLOCKED_ON_TIMER, .steps = 20 } };

	check_intervals(phases, LENGTH(phases));
}

TEST(intervals_hold_over_long_phases)
{
	const struct phase phases[] = { { .running = 1, .steps = 2000 },
					{ .running = 8, .steps = 3000 },
					{ .running = 1, .blocked = 1, .steps = 2000 } };

	check_intervals(phases, LENGTH(phases));
}

TEST(our_own_lateness_is_not_the_program_s)
{
	struct time_split split = { 0 };

	split_end_slice(&split, (struct slice_facts){ .on_cpus = MILLISECOND,
						      .runnable.value = MILLISECOND });
	split_end_stretch(&split, (struct stretch_facts){ .elapsed = 5 * MILLISECOND,
							  .own_delay = 9 * MILLISECOND });
	assert_int_equal(split.parts[TIME_ELAPSED], MILLISECOND);
	assert_int_equal(split.parts[TIME_RUNNING], MILLISECOND);
	/* But it may have slept through the 4 ms. */
	assert_true(split.variances[TIME_BLOCKED] >= square(2 * MILLISECOND));
}

TEST(the_host_and_a_quota_get_their_parts_of_the_waiting)
{
	struct time_split split = { 0 };

	split_end_slice(&split, (struct slice_facts){ .on_cpus = 40 * MILLISECOND,
						      .runnable.value = 100 * MILLISECOND });
	split_end_stretch(&split, (struct stretch_facts){ .elapsed = 100 * MILLISECOND,
							  .throttled = 50 * MILLISECOND,
							  .stolen_share = 0.25 });
	assert_int_equal(split.parts[TIME_RUNNING], 30 * MILLISECOND);
	assert_int_equal(split.parts[TIME_STOLEN], 10 * MILLISECOND);
	assert_int_equal(split.parts[TIME_THROTTLED], 50 * MILLISECOND);
	assert_int_equal(split.parts[TIME_QUEUED], 10 * MILLISECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT(one_thread_has_an_exact_top_level),
		UNIT(four_threads_on_one_lock_run_for_a_quarter),
		UNIT(a_serial_phase_in_the_kernel_is_not_hidden_by_a_parallel_one),
		UNIT(intervals_hold_when_causes_flicker),
		UNIT(intervals_hold_when_the_parallelism_flickers),
		UNIT(intervals_hold_over_long_phases),
		UNIT(our_own_lateness_is_not_the_program_s),
		UNIT(the_host_and_a_quota_get_their_parts_of_the_waiting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
