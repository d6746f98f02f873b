/*
 * How many runs to make. To look at the interval after every run, and stop when it pleases, would
 * in the end find a change in any noise. So there are only a few looks, planned beforehand, and
 * they share the risk equally. The interval then holds at whichever of them the runs stop.
 */
#pragma once

#include <stdbool.h>

enum evidence {
	EVIDENCE_OPEN,
	EVIDENCE_NO_CHANGE,
	EVIDENCE_CHANGE
};

/* With `first` equal to `last`, that many runs are made. */
struct looks {
	unsigned first, last; /* runs of each command */
	unsigned to_pass;     /* a few runs can show a change, but may all miss a rare stall */
	double seconds;	      /* the runs after the first look end by about this time */
};

unsigned looks_count(const struct looks *looks);
/*
 * The runs to have made by the next look, when `done` have taken `seconds`. It is `done` if a limit
 * is reached. A look that is brought forward by the limit on time is the last.
 */
unsigned looks_next(const struct looks *looks, unsigned done, double seconds);
/* Whether more runs are needless. */
bool looks_suffice(const struct looks *looks, unsigned done, enum evidence evidence);
