#include "result/steadiness.h"

#include <math.h>

enum {
	FEWEST_RUNS = 5,
	MOST_RUNS_RANKED = 500
};

/* An outlier is this far from the median: in median deviations, and as a share of it. */
#define OUTLIER_DEVIATIONS 10
#define OUTLIER_SHARE 0.25
/* Outliers that move the mean by less are not worth a word. */
#define LEAST_PULL 0.02
/* Steady runs reach this score once in a thousand series. */
#define DRIFT_SCORE 3.29
#define LEAST_DRIFT 0.03

static double median_of(struct arena *arena, numbers values)
{
	return numbers_median(numbers_sorted(arena, values));
}

static const struct reason *find_outliers(struct arena *arena, numbers values)
{
	double median = median_of(arena, values), farthest = median, fence;
	struct series all = { 0 }, usual = { 0 };
	numbers distances = { 0 };

	if (median <= 0)
		return NULL;
	EACH(value, values)
		PUSH(arena, distances, fabs(*value - median));
	fence = MAX(OUTLIER_DEVIATIONS * median_of(arena, distances), OUTLIER_SHARE * median);
	EACH(value, values) {
		series_add(&all, *value);
		if (fabs(*value - median) <= fence)
			series_add(&usual, *value);
		if (fabs(*value - median) > fabs(farthest - median))
			farthest = *value;
	}
	if (fabs(all.mean - usual.mean) <= LEAST_PULL * median)
		return NULL;
	return NEW_REASON(
		arena, REASON_OUTLIERS,
		.text = arena_printf(arena, "%u of %u runs", all.count - usual.count, all.count),
		.number = farthest / median, .other = 100 * fabs(all.mean - usual.mean) / median);
}

/* Mann and Kendall's: how many more pairs of runs rise than fall, in standard deviations. */
static double trend_score(numbers values)
{
	size_t stride = values.count / MOST_RUNS_RANKED + 1;
	double balance = 0, n = 0;

	for (size_t i = 0; i < values.count; i += stride) {
		for (size_t j = i + stride; j < values.count; j += stride)
			balance += COMPARE(values.at[j], values.at[i]);
		n++;
	}
	return balance / sqrt(n * (n - 1) * (2 * n + 5) / 18);
}

static const struct reason *find_drift(struct arena *arena, numbers values)
{
	size_t half = values.count / 2;
	double first = median_of(arena, (numbers){ .at = values.at, .count = half });
	double last =
		median_of(arena, (numbers){ .at = values.at + values.count - half, .count = half });

	if (first <= 0 || fabs(last / first - 1) < LEAST_DRIFT ||
	    fabs(trend_score(values)) < DRIFT_SCORE)
		return NULL;
	return NEW_REASON(arena, last > first ? REASON_DRIFTS_UP : REASON_DRIFTS_DOWN,
			  .number = 100 * fabs(last / first - 1));
}

void note_unsteadiness(struct arena *scratch, numbers values, const char *name, struct notes *notes)
{
	const struct reason *outliers, *drift;

	if (values.count < FEWEST_RUNS)
		return;
	outliers = find_outliers(scratch, values);
	if (outliers)
		notes_add(notes, reason_about(scratch, name, outliers));
	drift = find_drift(scratch, values);
	if (drift)
		notes_add(notes, reason_about(scratch, name, drift));
}
