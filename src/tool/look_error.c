#include "tool/look_error.h"

static void add_moments(struct look_ratio *ratio, double above, double below)
{
	ratio->above_squared += above * above;
	ratio->product += above * below;
	ratio->below_squared += below * below;
}

void ratio_add(struct look_ratio *ratio, double above, double below)
{
	/* The look before stands in for a second, which one alone needs to show an error. */
	if (!ratio->looks && ratio->last_below > 0)
		add_moments(ratio, ratio->last_above * below / ratio->last_below, below);
	else if (!ratio->looks) /* a program starts with one thread */
		add_moments(ratio, above, above);
	add_moments(ratio, above, below);
	ratio->above += above;
	ratio->below += below;
	ratio->last_above = above;
	ratio->last_below = below;
	ratio->looks++;
}

struct guess ratio_take(struct look_ratio *ratio)
{
	struct guess guess = { .value = ratio->last_value > 0 ? ratio->last_value : 1 };

	if (ratio->below > 0) {
		double value = ratio->above / ratio->below;
		double residue = ratio->above_squared - 2 * value * ratio->product +
				 square(value) * ratio->below_squared;

		guess.value = value;
		/* What is left of equal ratios is only rounding. */
		if (residue > 1e-9 * ratio->above_squared)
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
