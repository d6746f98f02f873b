/* Folding one formula: each name in it becomes a count, another metric, a number or an absence. */
#pragma once

#include "resolve/resolver.h"

struct binding {
	struct resolver *r;
	const struct context *context;
	const struct entry *entry;
	const char *formula;
	const struct tally *self; /* what the entry's own name means in it; may be NULL */
	struct error *error;

	/* What folding finds. */
	const struct reason *note;
	const struct reason *doubt; /* about an event that the formula itself names */
	const char *lacking;	    /* an event that has_event() did not find */
	reference_list references;
};

/* NULL on an error. */
const struct expr *binding_fold(struct binding *binding);
/* The formula without the branches that the machine rules out. Its names are not bound. */
const struct expr *binding_prune(struct binding *binding);

/* One of the two is set. */
struct meaning {
	const struct entry *metric;
	const struct tally *tally;
};

struct meaning binding_meaning(struct binding *binding, const char *name);
/* What tells a name in this context from the same name in another. `unit` may be NULL. */
const char *context_key(struct resolver *r, const struct context *context, const char *name,
			const char *unit);
/*
 * What a name may refer to in this formula. A common name means the common metric, except in a
 * table that defines it, or that is for one CPU which has its own metric of that name.
 */
entries metrics_in_formula(struct binding *b, const char *name);
