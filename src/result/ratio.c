/*
 * Times are skewed and have heavy tails, and a t-test then misses even a threefold slowdown: one
 * slow run widens its interval in both directions. So the interval comes from the runs themselves.
 *
 * Suppose that B is r times A. In each round, b - r a is then as likely to be positive as negative,
 * since the order within the round was random. Flipping the signs of a subset of the rounds lowers
 * the sum of those differences just if r is below that subset's own ratio, sum(b) / sum(a). So the
 * values of r that this randomisation test accepts lie between two quantiles of the subsets' ratios
 * (Hartigan's typical values). That is exact for any distribution, and whatever slows a whole round
 * cancels out. Runs that have no rounds in common get a subset for each side.
 *
 * A few runs have too few subsets to reach the level, and get Fieller's interval from Student's t.
 */
#include "result/ratio.h"

#include <assert.h>
#include <math.h>

#include "base/chance.h"

enum {
	MOST_RUNS_ENUMERATED = 11,
	DRAWS_IN_TAILS = 40,
	FEWEST_DRAWS = 2000,
	MOST_DRAWS = 40000
};

/* Equal values summed in different ways differ by less than this. */
#define ROUNDING 1e-10
/* Five runs a side reach 93.75% if one side never varies, and over 95% if both do. */
#define UNPAIRED_SLACK 1.25
#define NORMAL_DEGREES 1e9

static double change_between(double a, double b)
{
	if (fabs(b - a) <= ROUNDING * fabs(a))
		return 0;
	if (a == 0)
		return b > 0 ? INFINITY : -INFINITY;
	return (b - a) / fabs(a);
}

static struct series series_of(numbers values)
{
	struct series series = { 0 };

	EACH(value, values)
		series_add(&series, *value);
	return series;
}

/* The chance that all of `runs` fall on one side of the truth, which no subset can then reach. */
static double least_risk(size_t runs)
{
	return 2.0 / (double)(UINT64_C(1) << MIN(runs, 63));
}

/* Of the values whose bits are set in `subset`; NAN if there are none. */
static double subset_mean(numbers values, const uint64_t *subset)
{
	double sum = 0, count = 0;

	for (size_t first = 0; first < values.count; first += 64) {
		uint64_t bits = subset[first / 64];

		if (values.count - first < 64)
			bits &= (UINT64_C(1) << (values.count - first)) - 1;
		for (; bits; bits &= bits - 1) {
			sum += values.at[first + (size_t)__builtin_ctzll(bits)];
			count++;
		}
	}
	return count ? sum / count : NAN;
}

static void draw_subset(uint64_t *subset, size_t words, uint64_t *random)
{
	for (size_t i = 0; i < words; i++)
		subset[i] = chance_of((*random)++);
}

static numbers changes_of_all_subsets(struct arena *arena, const struct ratio_request *r)
{
	numbers changes = { 0 };

	for (uint64_t subset = 1; subset < UINT64_C(1) << r->a.count; subset++)
		PUSH(arena, changes,
		     change_between(subset_mean(r->a, &subset), subset_mean(r->b, &subset)));
	return changes;
}

/* The seed is fixed, so that the same runs always give the same interval. */
static numbers changes_of_random_subsets(struct arena *arena, const struct ratio_request *r,
					 bool paired)
{
	size_t draws = (size_t)MAX(MIN(DRAWS_IN_TAILS / r->risk, MOST_DRAWS), FEWEST_DRAWS);
	size_t words = MAX(r->a.count, r->b.count) / 64 + 1;
	uint64_t *subset = NEW_ARRAY(arena, uint64_t, words), random = 0;
	numbers changes = { 0 };

	while (changes.count + 1 < draws) {
		double a, b;

		draw_subset(subset, words, &random);
		a = subset_mean(r->a, subset);
		if (!paired)
			draw_subset(subset, words, &random);
		b = subset_mean(r->b, subset);
		if (!isnan(a) && !isnan(b))
			PUSH(arena, changes, change_between(a, b));
	}
	return changes;
}

/* The truth is as likely to lie in one gap between the sorted changes as in any other. */
static void bound_by_subsets(struct arena *arena, const struct ratio_request *r,
			     struct ratio *ratio)
{
	bool paired = ratio->method == RATIO_PAIRED;
	size_t rises = 0, falls = 0, rank;
	numbers changes;
	double gaps;

	if (paired && r->a.count <= MOST_RUNS_ENUMERATED)
		changes = changes_of_all_subsets(arena, r);
	else
		changes = changes_of_random_subsets(arena, r, paired);
	changes = numbers_sorted(arena, changes);
	if (!changes.count) /* the sums overflowed */
		return;
	gaps = (double)changes.count + 1;
	rank = MAX((size_t)(r->risk / 2 * gaps), 1);
	ratio->low = changes.at[rank - 1];
	ratio->high = changes.at[changes.count - rank];
	EACH(change, changes) {
		rises += *change > 0;
		falls += *change < 0;
	}
	ratio->p_value = MIN(ratio->p_value, 2 * (gaps - (double)MAX(rises, falls)) / gaps);
}

struct mean {
	double value, variance, degrees;
};

static struct mean mean_of(const struct series *own, double error, const struct series *other)
{
	double variance = series_error(own) * series_error(own);

	if (own->count == 1)
		return (struct mean){ own->mean, error * error, NORMAL_DEGREES };
	if (other->count == 1) /* add the variance of that one run */
		variance *= own->count + 1;
	return (struct mean){ own->mean, variance, own->count - 1 };
}

/* Of b - scale * a, by Welch and Satterthwaite. */
static double degrees_of(struct mean a, struct mean b, double scale)
{
	double va = scale * scale * a.variance, vb = b.variance;

	if (va + vb == 0)
		return NORMAL_DEGREES;
	return (va + vb) * (va + vb) / (va * va / a.degrees + vb * vb / b.degrees);
}

static double welch_p_value(struct mean a, struct mean b)
{
	if (change_between(a.value, b.value) == 0)
		return 1;
	if (a.variance + b.variance == 0)
		return 0;
	return student_tail((b.value - a.value) / sqrt(a.variance + b.variance),
			    degrees_of(a, b, 1));
}

/* The values of r for which (b - r a)^2 <= t^2 (var b + r^2 var a). */
static void bound_by_fieller(struct mean a, struct mean b, double risk, struct ratio *ratio)
{
	double t, square, linear, root;

	if (a.value == 0) {
		if (ratio->p_value < risk)
			ratio->low = ratio->high = ratio->change;
		return;
	}
	t = student_critical(risk, MIN(degrees_of(a, b, 1), degrees_of(a, b, b.value / a.value)));
	square = a.value * a.value - t * t * a.variance;
	linear = fabs(a.value) * b.value;
	root = t * t * (b.value * b.value * a.variance + square * b.variance);
	if (square > 0) {
		ratio->low = (linear - sqrt(root)) / square - (a.value > 0 ? 1 : -1);
		ratio->high = (linear + sqrt(root)) / square - (a.value > 0 ? 1 : -1);
	} else if (square < 0 && root >= 0 && a.value > 0 && b.value > 0) {
		/* A may be next to nothing, so the ratio has no upper bound. */
		ratio->low = (linear - sqrt(root)) / square - 1;
	}
}

/* A program that is multiplexed in the same way each time has runs that agree, and are all off. */
static void widen_to_counting(const struct ratio_request *r, double a, double b,
			      struct ratio *ratio)
{
	struct mean mean_a = { a, r->a_error * r->a_error, NORMAL_DEGREES };
	struct mean mean_b = { b, r->b_error * r->b_error, NORMAL_DEGREES };
	struct ratio counting = { .change = ratio->change,
				  .low = -INFINITY,
				  .high = INFINITY,
				  .p_value = welch_p_value(mean_a, mean_b) };

	bound_by_fieller(mean_a, mean_b, r->risk, &counting);
	ratio->low = MIN(ratio->low, counting.low);
	ratio->high = MAX(ratio->high, counting.high);
	ratio->p_value = MAX(ratio->p_value, counting.p_value);
}

static enum ratio_method choose_method(const struct ratio_request *r)
{
	size_t fewest = MIN(r->a.count, r->b.count);

	if (MAX(r->a.count, r->b.count) == 1)
		return r->a_error > 0 || r->b_error > 0 ? RATIO_COUNTING : RATIO_NO_INTERVAL;
	if (fewest == 1)
		return RATIO_PREDICTION;
	if (r->paired && least_risk(fewest) <= r->risk)
		return RATIO_PAIRED;
	if (least_risk(fewest) <= UNPAIRED_SLACK * r->risk)
		return RATIO_UNPAIRED;
	return RATIO_FIELLER;
}

static bool has_negative(numbers values)
{
	EACH(value, values)
		if (*value < 0)
			return true;
	return false;
}

struct ratio ratio_of_means(struct arena *scratch, const struct ratio_request *r)
{
	struct series a = series_of(r->a), b = series_of(r->b);
	struct mean mean_a = mean_of(&a, r->a_error, &b), mean_b = mean_of(&b, r->b_error, &a);
	struct ratio ratio = { .method = choose_method(r),
			       .change = change_between(a.mean, b.mean),
			       .low = -INFINITY,
			       .high = INFINITY,
			       .p_value = 1 };

	assert(a.count && b.count && (!r->paired || a.count == b.count));
	if (ratio.method == RATIO_NO_INTERVAL)
		return ratio;
	ratio.p_value = welch_p_value(mean_a, mean_b);
	if (mean_a.variance + mean_b.variance == 0)
		ratio.low = ratio.high = ratio.change;
	else if (ratio.method == RATIO_PAIRED || ratio.method == RATIO_UNPAIRED)
		bound_by_subsets(scratch, r, &ratio);
	else
		bound_by_fieller(mean_a, mean_b, r->risk, &ratio);
	if (r->a_error > 0 || r->b_error > 0)
		widen_to_counting(r, a.mean, b.mean, &ratio);
	if (!has_negative(r->a) && !has_negative(r->b))
		ratio.low = MAX(ratio.low, -1);
	ratio.low = MIN(ratio.low, ratio.change);
	ratio.high = MAX(ratio.high, ratio.change);
	return ratio;
}
