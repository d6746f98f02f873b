/* Buckets in the order of a count or a metric. */
#pragma once

#include "result/results.h"

/* One name may stand for several rows, as on a hybrid CPU. Only one of the lists has any. */
struct sort_key {
	tally_list tallies;		    /* their sum counts */
	VEC(const struct output *) outputs; /* the largest counts */
};

/* With no name: the first event that was asked for, else the CPU time, else the first metric. */
bool sort_key_find(struct arena *arena, const struct graph *graph, const char *name,
		   struct sort_key *key, struct error *error);
/* The largest first, unless `reverse`. Those with no value come last, and ties keep their order. */
void buckets_rank(struct arena *arena, const struct results *results, const struct sort_key *key,
		  bool reverse, indexes *buckets);
/* A copy that has only these buckets, in this order. It borrows from `results`. */
const struct results *results_of_buckets(struct arena *arena, const struct results *results,
					 indexes buckets);
