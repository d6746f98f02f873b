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

/* A key of an object, and its value as it is written. */
struct member {
	struct span key, value;
	int line;
};

typedef VEC(struct member) members;

struct outline {
	/* The text is an array of objects, one object, or an object with such an array. */
	bool is_whole;
	int last_line; /* if it is not, where it stopped making sense */
	members keys;  /* of the outermost object, if there is one, up to that line */
	/* Those of the array, which in an object is its "Events" or "Metrics"; else the one. */
	VEC(struct skimmed) objects;
};

/* `text` ends with a NUL. */
struct outline skim(struct arena *arena, struct span text);
/* Whether the outermost object has a key, in either case. */
bool outline_has_key(const struct outline *outline, const char *key);
/* The members of an object that starts on `line`. False if it is no object, or is malformed. */
bool skim_members(struct arena *arena, struct span object, int line, members *found);
/* The member with a key, in either case, or NULL. */
const struct member *member_named(members all, const char *key);
