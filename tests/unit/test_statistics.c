#include <math.h>
#include <stdio.h>

#include "result/gate.h"
#include "result/judge.h"
#include "result/looks.h"
#include "result/steadiness.h"
#include "unit.h"

#define NUMBERS(...) \
	((numbers){ .at = (double[]){ __VA_ARGS__ }, .count = LENGTH(((double[]){ __VA_ARGS__ })) })

/* `count` values, one apart. */
static struct series from(double first, int count)
{
	struct series series = { 0 };

	for (int i = 0; i < count; i++)
		series_add(&series, first + i);
	return series;
}

TEST(mean_and_error)
{
	struct series five = from(1, 5), huge = from(1e12, 5), one = from(7, 1), zero = from(-1, 3);

	assert_near(five.mean, 3);
	assert_near(series_error(&five), sqrt(0.5));
	assert_near(series_spread(&five), sqrt(0.5) / 3);
	assert_near(series_error(&huge), sqrt(0.5));
	assert_near(series_error(&one), 0);
	assert_near(series_spread(&zero), 0);
}

TEST(students_t)
{
	static const struct {
		double degrees, tail, t;
	} cases[] = { { 1, 0.05, 12.706 }, { 2, 0.05, 4.303 },	{ 3, 0.01, 5.841 },
		      { 9, 0.001, 4.781 }, { 60, 0.05, 2.000 }, { 1e9, 0.05, 1.972 } };

	EACH_CASE(c, cases) {
		double t = student_critical(c->tail, c->degrees);

		REQUIRE(fabs(t - c->t) < 0.001, "%g degrees: t is %g", c->degrees, t);
		assert_true(fabs(student_tail(c->t, c->degrees) / c->tail - 1) < 0.002);
	}
}

static struct ratio ratio_of(numbers a, numbers b, bool paired)
{
	return ratio_of_means(test_arena, &(struct ratio_request){
						  .a = a, .b = b, .paired = paired, .risk = 0.05 });
}

TEST(runs_that_do_not_vary)
{
	struct ratio same = ratio_of(NUMBERS(0.1, 0.1, 0.1), NUMBERS(0.1, 0.1), false);
	struct ratio fall = ratio_of(NUMBERS(10, 10), NUMBERS(9, 9), true);

	assert_true(same.low == 0 && same.high == 0 && !ratio_is_significant(&same));
	assert_true(ratio_is_significant(&fall));
	assert_near(fall.high, -0.1);
}

TEST(a_fall_is_never_past_nothing)
{
	struct ratio few = ratio_of(NUMBERS(150, 180, 210), NUMBERS(9, 10, 11), true);

	assert_int_equal(few.method, RATIO_FIELLER);
	assert_true(few.low > -0.97 && few.high < -0.9);
}

TEST(one_slow_run_neither_hides_a_change_nor_makes_one)
{
	numbers a = NUMBERS(10, 10.2, 9.9, 10.1, 9.8, 10, 10.1, 9.9, 10.2, 9.8);
	numbers slower = NUMBERS(12, 12.1, 600, 11.9, 12, 12.2, 11.8, 12, 12.1, 11.9);
	numbers alike = NUMBERS(10.1, 10, 6000, 9.9, 10, 9.8, 10.2, 10, 10.1, 9.9);

	for (int paired = 0; paired < 2; paired++) {
		for (size_t runs = 5; runs <= 10; runs++) {
			a.count = slower.count = alike.count = runs;
			assert_true(ratio_of(a, slower, paired).low > 0.15);
			assert_true(ratio_of(a, alike, paired).low < 0);
		}
	}
}

TEST(changes_from_zero_and_below)
{
	struct ratio rise = ratio_of(NUMBERS(0, 0, 0), NUMBERS(300, 301, 299), true);
	struct ratio rare = ratio_of(NUMBERS(0, 0, 0, 0, 0, 0), NUMBERS(0, 0, 1, 0, 0, 0), true);
	struct ratio below = ratio_of(NUMBERS(-10, -10.1, -9.9), NUMBERS(-5, -5.1, -4.9), true);

	assert_true(isinf(rise.change) && rise.low > 0);
	assert_false(ratio_is_significant(&rare));
	assert_near(below.change, 0.5);
	assert_true(below.low > 0.45 && below.high < 0.55);
}

TEST(single_runs_have_only_the_error_of_counting)
{
	struct ratio_request request = { .a = NUMBERS(100), .b = NUMBERS(110), .risk = 0.05 };

	assert_int_equal(ratio_of_means(test_arena, &request).method, RATIO_NO_INTERVAL);
	request.a_error = request.b_error = 1;
	assert_true(ratio_of_means(test_arena, &request).low > 0.06);
	request.b_error = 6;
	assert_true(ratio_of_means(test_arena, &request).low < 0);
}

/* Invented times, each with a mean of 1. */
static double uniform(void)
{
	return (random_below(1 << 15) + 0.5) / (1 << 15);
}

static double normal(void)
{
	return sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
}

static double steady(void)
{
	return 1 + 0.02 * normal();
}

static double skewed(void)
{
	return exp(0.5 * normal() - 0.125);
}

static double spiky(void)
{
	return steady() * (random_below(20) ? 1 : 21) / 2;
}

static double two_speeds(void)
{
	return steady() * (random_below(2) ? 0.7 : 1.3);
}

static numbers draw(struct arena *arena, double (*time)(void), double scale, size_t runs)
{
	numbers values = { 0 };

	while (values.count < runs)
		PUSH(arena, values, scale * time());
	return values;
}

TEST(intervals_hold_the_true_ratio)
{
	enum {
		TRIES = 400
	};
	static const struct {
		const char *name;
		double (*a)(void), (*b)(void);
		size_t a_runs, b_runs;
		bool paired;
		int least; /* percent; 92 is three standard errors under 95 */
	} cases[] = {
		{ "steady", steady, steady, 10, 10, true, 92 },
		{ "skewed", skewed, skewed, 10, 10, true, 92 },
		{ "spiky", spiky, spiky, 10, 10, true, 92 },
		{ "two speeds", two_speeds, two_speeds, 30, 30, true, 92 },
		{ "steady, few", steady, steady, 3, 3, true, 92 },
		{ "skewed, few", skewed, skewed, 4, 4, true, 92 },
		{ "skewed, unpaired", skewed, skewed, 5, 30, false, 90 },
		{ "steady, one run", steady, steady, 1, 10, false, 92 },
		{ "steady against skewed", steady, skewed, 10, 10, true, 88 },
		/* Six series in ten have no spike, and nothing can tell their mean. */
		{ "steady against spiky", steady, spiky, 10, 10, true, 30 },
	};
	struct arena *arena = arena_child(test_arena);

	EACH_CASE(c, cases) {
		int held = 0;

		for (int i = 0; i < TRIES; i++) {
			struct ratio_request request = { .paired = c->paired, .risk = 0.05 };
			struct ratio ratio;

			request.a = draw(arena, c->a, 1, c->a_runs);
			request.b = draw(arena, c->b, 1.5, c->b_runs);
			ratio = ratio_of_means(arena, &request);
			held += ratio.low <= 0.5 && 0.5 <= ratio.high;
			arena_reset(arena);
		}
		printf("# %s: %.1f%%\n", c->name, 100.0 * held / TRIES);
		REQUIRE(100 * held >= c->least * TRIES, "%s: held %d times", c->name, held);
	}
}

TEST(looks_are_planned)
{
	struct looks looks = { .first = 10, .last = 1000, .seconds = 10 };
	static const unsigned planned[] = { 0, 10, 30, 90, 270, 1000, 1000 };

	assert_int_equal(looks_count(&looks), 5);
	for (size_t i = 1; i < LENGTH(planned); i++)
		assert_int_equal(looks_next(&looks, planned[i - 1], 0.1), planned[i]);
	assert_int_equal(looks_next(&looks, 30, 6), 50);
	assert_int_equal(looks_next(&looks, 50, 9), 50);
	assert_int_equal(looks_next(&looks, 10, 11), 10);
	assert_int_equal(looks_count(&(struct looks){ .first = 7, .last = 7 }), 1);
}

static struct comparison *new_comparison(struct arena *arena)
{
	struct comparison *c =
		comparison_new(arena, (strings){ .at = (const char *[]){ "a", "b" }, .count = 2 });

	c->is_interleaved = true;
	return c;
}

static void add_time(struct comparison *c, size_t side, double time)
{
	comparison_add(c, side, &(struct results){ .notes = &(reason_list){ 0 } }, time);
}

/* As compare does it with a command of 100 ms, on a machine whose speed wanders. */
static struct comparison *run_until_settled(struct arena *arena, double (*time)(void), double scale,
					    condition_list conditions)
{
	struct looks looks = { .first = 10, .last = 10000, .to_pass = 30, .seconds = 60 };
	struct comparison *c = new_comparison(arena);
	double seconds = 0;
	unsigned done = 0;

	c->looks = looks_count(&looks);
	for (;;) {
		unsigned next = looks_next(&looks, done, seconds);

		if (next <= done)
			return c;
		for (; done < next; done++) {
			double usual = 0.1 * (1 + 0.5 * sin(done / 7.0));
			double a = usual * time(), b = usual * time() * scale;

			add_time(c, 0, a);
			add_time(c, 1, b);
			seconds += a + b;
		}
		if (looks_suffice(&looks, done, gate_evidence(c, conditions)))
			return c;
	}
}

static double noisy(void)
{
	return exp(0.1 * normal());
}

TEST(looking_again_raises_no_false_alarms)
{
	struct arena *arena = arena_child(test_arena);
	int alarms = 0;

	for (int i = 0; i < 200; i++) {
		struct comparison *c = run_until_settled(arena, noisy, 1, (condition_list){ 0 });

		alarms += judge_row(c, c->rows.at[0], 1).answer == ANSWER_CHANGED;
		arena_reset(arena);
	}
	printf("# false alarms: %d of 200\n", alarms);
	assert_in_range(alarms, 1, 14);
}

TEST(a_gate_passes_equals_and_fails_the_slower)
{
	static const struct {
		const char *name;
		double (*time)(void);
		int most_alarms, fewest_catches; /* of 100 */
	} cases[] = {
		{ "noisy", noisy, 1, 99 },
		{ "two speeds", two_speeds, 6, 95 },
		/* A minute is too short for so much noise. */
		{ "skewed", skewed, 30, 90 },
	};
	struct arena *arena = arena_child(test_arena);
	struct condition condition;
	condition_list conditions = { .at = &condition, .count = 1 };

	assert_true(condition_parse(test_arena, "elapsed>5%", &condition));
	EACH_CASE(family, cases) {
		int failed[2] = { 0 };

		for (int i = 0; i < 200; i++) {
			struct comparison *c = run_until_settled(arena, family->time,
								 i % 2 ? 1.15 : 1, conditions);

			failed[i % 2] +=
				gate_rule(c, conditions).at[0].outcome >= OUTCOME_FAILED_UNSURE;
			arena_reset(arena);
		}
		printf("# %s, failed of 100: %d equal, %d slower\n", family->name, failed[0],
		       failed[1]);
		assert_in_range(failed[0], 0, family->most_alarms);
		assert_in_range(failed[1], family->fewest_catches, 100);
	}
}

/* 300 rows of noise, and one that has doubled. */
TEST(many_rows_do_not_change_by_chance)
{
	struct comparison *c = new_comparison(test_arena);
	int significant = 0, changed = 0;

	for (int run = 0; run < 20; run++)
		add_time(c, (size_t)run % 2, 1);
	for (int i = 0; i <= 300; i++) {
		struct compared row = { .name = "row",
					.observed = NEW_ARRAY(test_arena, struct observed, 2),
					.changes = NEW_ARRAY(test_arena, struct change, 2) };

		row.observed[0].values = draw(test_arena, noisy, 1, 10);
		row.observed[1].values = draw(test_arena, noisy, i ? 1 : 2, 10);
		PUSH(test_arena, c->rows, CLONE(test_arena, &row));
	}
	judge_comparison(c);
	EACH(row, c->rows) {
		significant += ratio_is_significant(&(*row)->changes[1].ratio);
		changed += (*row)->changes[1].answer == ANSWER_CHANGED;
	}
	assert_int_equal(c->rows.at[1]->changes[1].answer, ANSWER_CHANGED);
	assert_true(significant > 5 && changed <= 2);
}

static enum reason_code unsteadiness_of(numbers values)
{
	struct notes notes = { .arena = test_arena };

	note_unsteadiness(test_arena, values, "time", &notes);
	return notes.all.count ? notes.all.at[0]->code : REASON_NONE;
}

TEST(outliers_and_drift)
{
	assert_int_equal(unsteadiness_of(NUMBERS(30, 31, 600, 29, 30)), REASON_OUTLIERS);
	assert_int_equal(unsteadiness_of(NUMBERS(30, 30, 31, 30, 30)), REASON_NONE);
	assert_int_equal(unsteadiness_of(NUMBERS(10, 11, 12, 13, 15, 14, 16, 17, 18, 19)),
			 REASON_DRIFTS_UP);
	assert_int_equal(unsteadiness_of(NUMBERS(19, 18, 17, 16, 15, 14, 13, 12, 11, 10)),
			 REASON_DRIFTS_DOWN);
	for (int i = 0; i < 50; i++)
		assert_int_equal(unsteadiness_of(draw(test_arena, steady, 1, 30)), REASON_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT(mean_and_error),
		UNIT(students_t),
		UNIT(runs_that_do_not_vary),
		UNIT(a_fall_is_never_past_nothing),
		UNIT(one_slow_run_neither_hides_a_change_nor_makes_one),
		UNIT(changes_from_zero_and_below),
		UNIT(single_runs_have_only_the_error_of_counting),
		UNIT(intervals_hold_the_true_ratio),
		UNIT(looks_are_planned),
		UNIT(looking_again_raises_no_false_alarms),
		UNIT(a_gate_passes_equals_and_fails_the_slower),
		UNIT(many_rows_do_not_change_by_chance),
		UNIT(outliers_and_drift),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
