/*
 * The errors of many counts, with their covariance, in constant memory.
 *
 * A count's error is a sum of independent terms, one for each slice of the run. Each term is added
 * to 32 replicates, with a pattern of signs that is the same for all the counts that share the
 * term. Different terms get different rows of a Hadamard matrix, so their products cancel: the mean
 * square of the replicates is the sum of the squared terms, and the mean product of two counts'
 * replicates is their covariance. That is exact for 32 terms, and good to a quarter for more.
 */
#pragma once

#include <stdint.h>

enum {
	REPLICATES = 32
};

/* All zeros is no error. */
struct replicates {
	float at[REPLICATES];
};

/* The signs of the `index`th term of a series. Different series are independent. */
struct replicates replicates_signs(uint64_t series, uint64_t index);
void replicates_add(struct replicates *sum, const struct replicates *term, double factor);
void replicates_scale(struct replicates *replicates, double factor);
double replicates_variance(const struct replicates *replicates);
