/*
 * Finds the objects of a table file and their names without parsing them. A vendor's folder holds
 * megabytes and a run needs a few dozen entries, so jansson is given only those.
 */
#pragma once

#include "base/arena.h"

struct span {
	const char *start;
	size_t length;
};

/* One object. A name that it lacks is empty. */
struct skimmed {
	struct span text, event_name, metric_name, groups;
	int line;
	bool has_formula;
	bool unusual; /* what it defines is known only after parsing it */
};

struct outline {
	/* The text is an array of objects, one object, or an object with such an array. */
	bool is_whole;
	int last_line;	       /* if it is not, where it stopped making sense */
	VEC(struct span) keys; /* of the outermost object, if there is one, up to that line */
	/* Those of the array, which in an object is its "Events" or "Metrics"; else the one. */
	VEC(struct skimmed) objects;
};

/* `text` ends with a NUL. */
struct outline skim(struct arena *arena, struct span text);
/* Whether the outermost object has a key, in either case. */
bool outline_has_key(const struct outline *outline, const char *key);
