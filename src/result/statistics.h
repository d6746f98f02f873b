/* Means and their errors, Student's t, and medians. */
#pragma once

#include "base/arena.h"

/* All zeros is an empty one. */
struct series {
	unsigned count;
	double mean, squares; /* the sum of squared distances from the mean */
};

void series_add(struct series *series, double value);
/* The standard error of the mean; 0 for fewer than two values. */
double series_error(const struct series *series);
/* The same as a share of the mean. */
double series_spread(const struct series *series);

/* The chance that Student's t is further from 0 than `t`, on either side. */
double student_tail(double t, double degrees);
/* The t that has this tail. */
double student_critical(double tail, double degrees);

typedef VEC(double) numbers;

/* A rising copy, without the NANs. */
numbers numbers_sorted(struct arena *arena, numbers values);
/* Of at least one number, in order. */
double numbers_median(numbers sorted);
