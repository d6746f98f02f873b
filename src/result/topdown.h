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
};

typedef VEC(struct topdown) topdown_list;

/* One tree for each core type and set of modifiers that has nodes in the bucket. */
topdown_list topdown_trees(struct arena *arena, const struct results *results, size_t bucket);
/* Whether a node is a share of the slots or cycles, in percent. */
bool is_topdown_share(const struct output *output);
/* Whether a node stands for work that gets done, rather than for slots that are lost. */
bool is_useful_work(const struct output *output);
