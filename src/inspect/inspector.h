/* A catalog with a resolver, for the commands that look at definitions and count nothing. */
#pragma once

#include "resolve/resolve.h"

struct inspector {
	struct arena *arena;
	struct catalog *catalog;
	struct resolver *resolver;
	struct target target; /* every CPU */
	struct selection selection;
	struct refusals refusals;
};

struct inspector *inspector_new(struct arena *arena, struct catalog *catalog,
				const struct selection *selection, struct error *error);
