/* The ratio of two means, and its confidence interval. docs/compare.md gives the method. */
#pragma once

#include "result/statistics.h"

struct ratio_request {
	numbers a, b; /* a value for each run; neither is empty */
	/* The standard error that multiplexing alone gives each mean; 0 for exact values. */
	double a_error, b_error;
	bool paired; /* a.at[i] and b.at[i] were measured in the same round */
	double risk; /* that the interval misses, such as 0.05 */
};

enum ratio_method {
	RATIO_NO_INTERVAL,
	RATIO_PAIRED,	  /* subsets of the rounds */
	RATIO_UNPAIRED,	  /* subsets of each side's runs */
	RATIO_FIELLER,	  /* there are too few runs for those */
	RATIO_PREDICTION, /* one side has one run, which is taken to vary as the other's do */
	RATIO_COUNTING,	  /* each has one run, and only the error of counting is known */
};

/* Changes are shares of A: 0.5 is a ratio of 1.5. A change from zero is infinite. */
struct ratio {
	enum ratio_method method;
	double change, low, high;
	double p_value; /* roughly, for ranking many ratios */
};

struct ratio ratio_of_means(struct arena *scratch, const struct ratio_request *request);

static inline bool ratio_is_significant(const struct ratio *ratio)
{
	return ratio->method != RATIO_NO_INTERVAL && (ratio->low > 0 || ratio->high < 0);
}

/* Whether its interval allows for how runs vary. If not, it says nothing of the next run. */
static inline bool ratio_spans_runs(const struct ratio *ratio)
{
	return ratio->method != RATIO_NO_INTERVAL && ratio->method != RATIO_COUNTING;
}
