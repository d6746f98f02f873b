/* What changed between profiles: each function's values, as rows of a comparison. */
#pragma once

#include "profile/table.h"
#include "result/comparison.h"

struct amount {
	double value, margin; /* scaled; the margin is that of a 95% interval */
};

/* The part of a function's time that went to one node of its top-down. */
struct category {
	const struct output *output;
	struct amount time;
};

struct function_on_side {
	struct amount lead, time;
	VEC(struct category) categories; /* none if it has too few samples */
};

struct compared_function {
	const char *name, *short_name;
	const char *cgroup;		/* may be NULL */
	struct function_on_side *sides; /* by side */
	const struct compared *row;	/* of its lead */
};

struct profile_difference {
	const struct tally *lead; /* of the first side; the others have one of that name */
	bool is_of_time;
	double *totals; /* of the lead, scaled, by side */
	VEC(struct compared_function *) functions;
};

/* `runs` has one for each side of the comparison, and is borrowed. NULL on failure. */
struct profile_difference *profiles_compare(struct arena *arena, const struct profiled_run *runs,
					    struct comparison *comparison, struct error *error);

struct category_change {
	const struct output *output; /* NULL if none stands out */
	struct amount change;
};

/* The child of `parent`, or with NULL the top node, that accounts for most of a change in time. */
struct category_change category_of_change(const struct compared_function *function, size_t side,
					  const struct output *parent);
struct amount amount_change(struct amount before, struct amount after);
