/* Where things go on the page. The graph says what there is to show, and nothing about where. */
#pragma once

#include "result/topdown.h"

/* Of one output. */
struct placement {
	const struct tally *beside; /* the shown count that it is printed with; may be NULL */
	const char *heading;	    /* of its part of the default set; may be NULL */
};

struct layout {
	struct placement *outputs;
	indexes *beside; /* by shown count: the outputs printed with it */
};

struct layout layout_of(struct arena *arena, const struct graph *graph);

struct tree_row {
	const struct node *node;
	int depth;
	const char
		*heading; /* this row starts a part that stands apart from the tree; may be NULL */
};

typedef VEC(struct tree_row) tree_rows;

/* Each node under its parent, the larger sibling first. Those that lack their parent come last. */
tree_rows layout_tree(struct arena *arena, const struct topdown *tree);
/* What tells `tree` from the others, such as "Top-down on cpu_core". */
const char *tree_title(struct arena *arena, topdown_list trees, const struct topdown *tree);
