/* From readings to estimates. Each group has a clock and one other member, on one or two CPUs. */
#include <string.h>

#include "result/estimate.h"
#include "unit.h"

enum {
	CLOCK,
	A,
	B,
	EVENTS
};

struct row {
	uint64_t state, enabled, running, clock, count;
};

struct bench {
	struct event events[EVENTS];
	struct result_options options;
	size_t groups, cpus;
	size_t threads;	   /* in place of CPUs, with a group that takes turns */
	size_t counted[2]; /* by each group */
	struct estimate estimates[EVENTS];
};

static struct estimate *in_one_bucket(void *bench, size_t group, size_t site)
{
	(void)group, (void)site;
	return ((struct bench *)bench)->estimates;
}

/* `readings` is by group, then CPU. */
static void estimate(struct bench *b, const struct row *readings)
{
	static struct pmu pmu = { .kind = PMU_CORE, .turn = 4000000 };
	static struct site sites[] = { { 0, -1, -1 }, { 1, -1, -1 } };
	static struct site threads[] = { { -1, 0, -1 }, { -1, 1, -1 }, { -1, 2, -1 } };
	struct target target = { 0 };
	struct graph graph = { 0 };
	struct plan plan = { .passes = 1 };
	struct result_request request = {
		.graph = &graph, .plan = &plan, .target = &target, .options = b->options
	};
	struct estimator estimator;

	for (size_t i = 0; i < EVENTS; i++) {
		b->events[i].index = i;
		b->events[i].pmu = &pmu;
		PUSH(test_arena, graph.events, &b->events[i]);
	}
	for (size_t g = 0; g < b->groups; g++) {
		struct group group = { .sites = { sites, b->cpus, b->cpus }, .clock = 0 };

		if (b->threads) {
			group.sites = (site_list){ threads, b->threads, b->threads };
			group.rivals = 2;
		}
		PUSH(test_arena, group.members, &b->events[CLOCK]);
		PUSH(test_arena, group.members, &b->events[b->counted[g]]);
		PUSH(test_arena, plan.groups, group);
	}
	readings_lay_out(&plan);
	estimator = estimator_new(test_arena, &request);
	memset(b->estimates, 0, sizeof(b->estimates));
	estimator_add(&estimator, &readings->state, &readings->state, in_one_bucket, b);
}

/* Scaling the sum would give 1100 / 0.55 = 2000. */
TEST(each_cpu_is_scaled_before_the_sum)
{
	static const struct row readings[] = { { 0, 1000, 1000, 50, 100 },
					       { 0, 1000, 100, 70, 1000 } };
	struct bench b = { .groups = 1, .cpus = 2, .counted = { A } };

	estimate(&b, readings);
	assert_near(b.estimates[A].value, 10100);
	assert_int_equal(b.estimates[A].enabled, 2000);
	assert_int_equal(b.estimates[A].running, 1100);
	b.options.no_scale = true;
	estimate(&b, readings);
	assert_near(b.estimates[A].value, 1100);
}

/* The first group's half of the time held three quarters of the work. */
static const struct row uneven[] = { { 0, 1000, 500, 300, 30 }, { 0, 1000, 500, 100, 20 } };

TEST(a_clock_gives_the_share_of_the_work)
{
	struct bench b = { .groups = 2, .cpus = 1, .counted = { A, B } };

	estimate(&b, uneven);
	assert_near(b.estimates[CLOCK].value, 400);
	assert_near(b.estimates[A].value, 40);
	assert_near(b.estimates[B].value, 80);
	b.options.time_scaling = true;
	estimate(&b, uneven);
	assert_near(b.estimates[A].value, 60);
	assert_near(b.estimates[B].value, 40);
}

TEST(a_group_keeps_its_ratios_whatever_scales_it)
{
	struct bench b = { .groups = 2, .cpus = 1, .counted = { A, B } };

	b.events[A].encoding.flags = EXCLUDE_KERNEL;
	estimate(&b, uneven);
	assert_near(b.estimates[A].value / b.estimates[CLOCK].value, 0.1);

	/* A clock for user mode cannot scale the kernel's events, so their group goes by time. */
	b.groups = 1;
	b.counted[0] = B;
	b.events[CLOCK].encoding.flags = EXCLUDE_KERNEL;
	estimate(&b, uneven);
	assert_near(b.estimates[CLOCK].value, 600);
	assert_near(b.estimates[B].value, 60);
}

/* The mean of the two scaled copies would be 250. */
TEST(copies_are_pooled)
{
	static const struct row readings[] = { { 0, 1000, 400, 400, 40 },
					       { 0, 1000, 100, 100, 40 } };
	struct bench b = { .groups = 2, .cpus = 1, .counted = { A, A } };

	estimate(&b, readings);
	assert_near(b.estimates[A].value, 160);
	assert_int_equal(b.estimates[A].running, 500);
}

TEST(no_cpu_stands_in_for_one_that_never_ran)
{
	static const struct row readings[] = { { 0, 1000, 1000, 5, 5 }, { 0, 1000, 0, 0, 0 } };
	struct bench b = { .groups = 1, .cpus = 2, .counted = { A } };

	estimate(&b, readings);
	assert_true(cause_spoils(b.estimates[A].cause));
	assert_int_equal(b.estimates[A].cpu, 1);
}

/* The long one only starts the others, and would make the missed one count next to nothing. */
TEST(a_brief_thread_stands_in_for_one_that_was_missed)
{
	static const struct row readings[] = { { 0, 100000000, 50000000, 500, 1 },
					       { 0, 1000000, 1000000, 10, 100 },
					       { 0, 2000000, 0, 0, 0 } };
	struct bench b = { .groups = 1, .threads = 3, .counted = { A } };

	estimate(&b, readings);
	assert_near(b.estimates[A].value, 102);
	assert_near(estimate_of_missed(&b.estimates[A]), 200);
}

TEST(stretches_add_up_but_levels_do_not)
{
	const struct estimate later = {
		.value = 5, .enabled = 10, .running = 10, .covered = 10, .readings = 1
	};
	struct estimate count = later, level = later;

	estimate_extend(&count, &later, false);
	estimate_extend(&level, &later, true);
	assert_near(count.value, 10);
	assert_near(level.value, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT(each_cpu_is_scaled_before_the_sum),
		UNIT(a_clock_gives_the_share_of_the_work),
		UNIT(a_group_keeps_its_ratios_whatever_scales_it),
		UNIT(copies_are_pooled),
		UNIT(no_cpu_stands_in_for_one_that_never_ran),
		UNIT(a_brief_thread_stands_in_for_one_that_was_missed),
		UNIT(stretches_add_up_but_levels_do_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
