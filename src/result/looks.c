#include "result/looks.h"

#include "base/arena.h"

enum {
	GROWTH = 3
};

/* A look that would come shortly before the last is not worth its share of the risk. */
static unsigned planned_after(const struct looks *looks, unsigned runs)
{
	double next = (double)runs * GROWTH;

	return 1.5 * next > looks->last ? looks->last : (unsigned)next;
}

unsigned looks_count(const struct looks *looks)
{
	unsigned count = 1;

	for (unsigned runs = looks->first; runs < looks->last; runs = planned_after(looks, runs))
		count++;
	return count;
}

static bool is_planned(const struct looks *looks, unsigned done)
{
	unsigned runs = looks->first;

	while (runs < MIN(done, looks->last))
		runs = planned_after(looks, runs);
	return runs == done;
}

unsigned looks_next(const struct looks *looks, unsigned done, double seconds)
{
	unsigned next;

	if (!done)
		return looks->first;
	if (!is_planned(looks, done) || seconds >= looks->seconds)
		return done;
	next = planned_after(looks, done);
	if (seconds * next <= looks->seconds * done)
		return next;
	return (unsigned)(done * looks->seconds / seconds);
}

bool looks_suffice(const struct looks *looks, unsigned done, enum evidence evidence)
{
	if (evidence == EVIDENCE_NO_CHANGE)
		return done >= looks->to_pass;
	return evidence == EVIDENCE_CHANGE;
}
