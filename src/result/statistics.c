#include "result/statistics.h"

#include <assert.h>
#include <math.h>

enum {
	MOST_DEGREES = 200, /* past this, t is all but normal */
	SIMPSON_STEPS = 200,
	BISECTIONS = 40
};

void series_add(struct series *series, double value)
{
	double step = value - series->mean;

	series->mean += step / ++series->count;
	series->squares += step * (value - series->mean);
}

static double variance_of_mean(const struct series *series)
{
	return series->count > 1 ? series->squares / (series->count - 1) / series->count : 0;
}

double series_error(const struct series *series)
{
	return sqrt(variance_of_mean(series));
}

double series_spread(const struct series *series)
{
	return series->mean != 0 ? series_error(series) / fabs(series->mean) : 0;
}

static double power(double base, unsigned exponent)
{
	double result = 1;

	for (; exponent; exponent /= 2) {
		if (exponent % 2)
			result *= base;
		base *= base;
	}
	return result;
}

/*
 * With t = sqrt(degrees) tan(x), the density of t is in proportion to cos(x)^(degrees - 1). With
 * u = tan(x / 2) it is a rational function on [0, 1], so Simpson's rule needs nothing from libm,
 * which every start of the program would have to load.
 */
static double area_from(double start, unsigned degrees)
{
	double step = (1 - start) / SIMPSON_STEPS, sum = 0;

	for (int i = 0; i <= SIMPSON_STEPS; i++) {
		double u = start + i * step, weight = i % 2 ? 4 : 2;

		if (i == 0 || i == SIMPSON_STEPS)
			weight = 1;
		sum += weight * power((1 - u * u) / (1 + u * u), degrees - 1) / (1 + u * u);
	}
	return sum * step / 3;
}

/* Rounded down, which errs on the safe side. */
static unsigned whole_degrees(double degrees)
{
	return (unsigned)MAX(MIN(degrees + 1e-9, MOST_DEGREES), 1);
}

double student_tail(double t, double degrees)
{
	unsigned n = whole_degrees(degrees);

	if (!isfinite(t * t))
		return 0;
	return area_from(fabs(t) / (sqrt(n) + sqrt(n + t * t)), n) / area_from(0, n);
}

double student_critical(double tail, double degrees)
{
	unsigned n = whole_degrees(degrees);
	double wanted = tail * area_from(0, n), low = 0, high = 1;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (area_from(middle, n) > wanted)
			low = middle;
		else
			high = middle;
	}
	return sqrt(n) * 2 * low / (1 - low * low);
}

static int rising(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

numbers numbers_sorted(struct arena *arena, numbers values)
{
	numbers sorted = { .at = NEW_ARRAY(arena, double, values.count), .room = values.count };

	EACH(value, values)
		if (!isnan(*value))
			sorted.at[sorted.count++] = *value;
	SORT(arena, sorted, rising);
	return sorted;
}

double numbers_median(numbers sorted)
{
	assert(sorted.count);
	return (sorted.at[(sorted.count - 1) / 2] + sorted.at[sorted.count / 2]) / 2;
}
