#include "tool/look_error.h"

static void add_moments(struct moments *moments, double above, double below)
{
	moments->above_squared += above * above;
	moments->product += above * below;
	moments->below_squared += below * below;
}

void ratio_add(struct look_ratio *ratio, double above, double below)
{
	if (!ratio->looks && ratio->last_below > 0)
		add_moments(&ratio->with_last, ratio->last_above * below / ratio->last_below,
			    below);
	else if (!ratio->looks) /* a program starts with one thread */
		add_moments(&ratio->with_last, above, above);
	add_moments(&ratio->own, above, below);
	add_moments(&ratio->with_last, above, below);
	ratio->above += above;
	ratio->below += below;
	ratio->last_above = above;
	ratio->last_below = below;
	ratio->looks++;
}

/* The plain ratio of a few looks is too high on average. This is Beale's correction. */
static double unbiased(const struct look_ratio *ratio)
{
	double product = ratio->above * ratio->below, below_squared = square(ratio->below);
	double looks = ratio->looks;

	if (ratio->looks < 2)
		return product / below_squared;
	return (product + (looks * ratio->own.product - product) / (looks - 1)) /
	       (below_squared + (looks * ratio->own.below_squared - below_squared) / (looks - 1));
}

struct guess ratio_take(struct look_ratio *ratio)
{
	struct guess guess = { .value = ratio->last_value > 0 ? ratio->last_value : 1 };

	if (ratio->below > 0) {
		const struct moments *moments = &ratio->with_last;
		double plain = ratio->above / ratio->below;
		double residue = moments->above_squared - 2 * plain * moments->product +
				 square(plain) * moments->below_squared;

		guess.value = unbiased(ratio);
		/* What is left of equal ratios is only rounding. */
		if (residue > 1e-9 * moments->above_squared)
			guess.variance = residue / square(ratio->below);
	}
	*ratio = (struct look_ratio){ .last_above = ratio->last_above,
				      .last_below = ratio->last_below,
				      .last_value = guess.value };
	return guess;
}

void sum_add(struct look_sum *sum, double value, double span)
{
	sum->sum.value += value * span;
	if (sum->has_last)
		sum->sum.variance += square((value - sum->last) * span) / 2;
	sum->last = value;
	sum->has_last = true;
}

struct guess sum_take(struct look_sum *sum)
{
	struct guess guess = sum->sum;

	sum->sum = (struct guess){ 0 };
	return guess;
}
