/* What a top-down tree says: the order of its nodes, and which of them is the bottleneck. */
#pragma once

#include "result/results.h"

struct node {
	const struct output *output;
	const struct metric_value *value;
	struct node *parent; /* NULL if it has none, or that was not measured */
	bool apart;	     /* it lacks its parent, and nodes of a higher level were measured */
	bool out_of_range;
	bool starved; /* others had its counters nearly all the time */
};

struct topdown {
	const char *pmu, *modifiers;   /* each may be NULL */
	VEC(struct node *) nodes;      /* by level, and the larger first */
	const struct node *bottleneck; /* may be NULL */
	const struct reason
		*verdict; /* why none is named; NULL if one is, or if there is nothing to say */
	const struct reason *open_below; /* why none of its children is named; may be NULL */

	bool of_time; /* it divides the elapsed time, and not the pipeline's slots */
	bool goes_on; /* its bottleneck is running, and a pipeline's tree takes the path further */
	bool is_under_time;	  /* a pipeline's tree, for which that of the time has answered */
	const struct node *above; /* running, if that is what its bottleneck lies under */
};

typedef VEC(const struct node *) node_path;

/* An answer to "why did it take this long?", or why there is none. */
struct finding {
	const char *pmu;	     /* may be NULL */
	node_path path;		     /* from the top; empty if no bottleneck is named */
	const struct reason *reason; /* why it is empty, or goes no further; may be NULL */
};

typedef VEC(struct finding) finding_list;

typedef VEC(struct topdown) topdown_list;

/* The tree of the time, then one for each core type and set of modifiers, if they have nodes here.
 */
topdown_list topdown_trees(struct arena *arena, const struct results *results, size_t bucket);
/* From the top of the time's tree, if this one hangs below it, down to the bottleneck. */
node_path topdown_path(struct arena *arena, const struct topdown *tree);
/* What the trees say together. */
finding_list topdown_findings(struct arena *arena, topdown_list trees);
/* Whether the tree of the time shows that the program's own running is not what takes it. */
bool time_rules_out_pipeline(const struct topdown *time);
strings path_names(struct arena *arena, node_path path);
/* Whether a node is a share of the slots, the cycles or the time, in percent. */
bool is_topdown_share(const struct output *output);
/* Whether a node stands for work that gets done, rather than for slots that are lost. */
bool is_useful_work(const struct output *output);
