#include "result/replicates.h"

#include "base/chance.h"

struct replicates replicates_signs(uint64_t series, uint64_t index)
{
	unsigned row = (unsigned)((chance_of(series) + index) % REPLICATES);
	/* Terms that come to share a row are as likely to cancel as to add. */
	unsigned flip = (unsigned)(chance_of(chance_of(series) + index) % 2);
	struct replicates signs;

	for (unsigned column = 0; column < REPLICATES; column++)
		signs.at[column] = (unsigned)__builtin_parity(row & column) == flip ? 1 : -1;
	return signs;
}

void replicates_add(struct replicates *sum, const struct replicates *term, double factor)
{
	for (unsigned i = 0; i < REPLICATES; i++)
		sum->at[i] += term->at[i] * (float)factor;
}

void replicates_scale(struct replicates *replicates, double factor)
{
	for (unsigned i = 0; i < REPLICATES; i++)
		replicates->at[i] *= (float)factor;
}

double replicates_variance(const struct replicates *replicates)
{
	double squares = 0;

	for (unsigned i = 0; i < REPLICATES; i++)
		squares += (double)replicates->at[i] * replicates->at[i];
	return squares / REPLICATES;
}
