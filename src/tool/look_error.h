/* Estimates from looks, with their variances. A look is weighted by the span that it stands for. */
#pragma once

#include <stdbool.h>

struct guess {
	double value, variance;
};

static inline double square(double x)
{
	return x * x;
}

struct moments {
	double above_squared, product, below_squared;
};

/*
 * The ratio of two quantities' sums. Its error shows in how the looks' own ratios differ, so there
 * is none if the program is steady. All zeros is a start.
 */
struct look_ratio {
	double above, below;
	unsigned looks;
	struct moments own;
	struct moments with_last; /* the look before them too, so that even one shows an error */
	double last_above, last_below;
	double last_value; /* 0 if there was none */
};

void ratio_add(struct look_ratio *ratio, double above, double below);
/* Of the looks since the last call. Without any, the ratio is as it was, or at first 1. */
struct guess ratio_take(struct look_ratio *ratio);

/*
 * The integral over time of a quantity. Its error shows in the changes from one look to the next,
 * so a program with a few long phases has far less than one that flickers. All zeros is a start.
 */
struct look_sum {
	struct guess sum;
	double last;
	bool has_last;
};

void sum_add(struct look_sum *sum, double value, double span);
/* Of the looks since the last call. */
struct guess sum_take(struct look_sum *sum);
