/* The few functions of a profile that are worth looking at, and where in them. */
#pragma once

#include "profile/table.h"
#include "result/topdown.h"

struct hotspot {
	size_t bucket;
	double lost;		    /* as a share of all the time; 0 without a top-down */
	bool is_focused;	    /* only the table's focus counts as lost */
	const struct topdown *tree; /* NULL without one */
};

typedef VEC(struct hotspot) hotspot_list;

struct hot_line {
	const struct profile_place *place; /* one of those on the line */
	double share;			   /* of the function's part of the table's lead */
};

typedef VEC(struct hot_line) hot_line_list;

/* The top-down of the core type on which a bucket did most; NULL if there is none with values. */
const struct topdown *main_tree(struct arena *arena, const struct results *results, size_t bucket);

struct tree_choice {
	const struct topdown *tree; /* as main_tree() gives it */
	bool is_partial;	    /* much of the work ran on another core type */
};

struct tree_choice choose_tree(struct arena *arena, const struct results *results, size_t bucket);
/* Those that lose the most first. None unless the table is by function. */
hotspot_list profile_hotspots(struct arena *arena, const struct profile_table *table);
/* The hottest first. None if the function's places have no lines. */
hot_line_list profile_hot_lines(struct arena *arena, const struct profile_table *table,
				const struct profile_function *function);
