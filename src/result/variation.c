/*
 * A few slices can look alike by chance, and a run may have none. So the variance that they show is
 * averaged with a guess, which weighs as much as one slice.
 * For an interval, the guess is improved by what the intervals before it have shown.
 * With no slices at all, it is improved by how well the groups agree on the instructions.
 */
#include "result/variation.h"

#include <math.h>

/* The past weighs as much as this many slices of the present, at most. */
#define MOST_PAST_WEIGHT 4
/* Other events are presumed to vary twice as much as instructions. */
#define EVENT_VARIANCE 4

void variation_extend(struct variation *sum, const struct variation *later)
{
	replicates_add(&sum->errors, &later->errors, 1);
	sum->squares += later->squares;
	sum->slices += later->slices;
}

struct presumption {
	double variance, weight;
};

static double guess_without_slices(const struct estimate *estimate)
{
	double weight = MIN(MAX(estimate->witnesses, 1), MOST_PAST_WEIGHT) - 1;

	return (estimate->guess + weight * EVENT_VARIANCE * estimate->proven) / (1 + weight);
}

static struct presumption presume(struct observation own, struct observation run)
{
	struct presumption guess = { .variance = own.estimate->guess, .weight = 1 };
	double slices, squares, guessed;

	if (!own.variation || !own.variation->slices)
		guess.variance = guess_without_slices(own.estimate);
	if (!own.variation || !run.variation)
		return guess;
	slices = run.variation->slices - own.variation->slices;
	squares = MAX(run.variation->squares - own.variation->squares, 0);
	guessed = run.estimate->guess - own.estimate->guess;
	if (slices > 0 && guessed > 0) {
		guess.variance *= (slices * squares / guessed + 1) / (slices + 1);
		guess.weight = MIN(slices + 1, MOST_PAST_WEIGHT);
	}
	return guess;
}

void variation_add_error(struct arena *arena, struct observation own, struct observation run,
			 struct count_error *error)
{
	const struct estimate *estimate = own.estimate;
	struct presumption guess = presume(own, run);
	double slices = own.variation ? own.variation->slices : 0;
	double trust = slices / (slices + guess.weight);
	double variance = (1 - trust) * guess.variance, shown = 0;

	if (slices > 0 && own.variation->squares > 0) {
		struct replicates *shared = NEW(arena, struct replicates);

		if (error->shared)
			*shared = *error->shared;
		replicates_add(shared, &own.variation->errors, sqrt(trust));
		error->shared = shared;
		shown = trust * own.variation->squares;
	}
	/* An error that the groups' differences prove is there, whatever the slices show. */
	variance = MAX(variance, estimate->proven - shown);
	error->variance += variance + estimate->variance;
	error->least += estimate->seen;
	error->turns += estimate->turns;
}
