/*
 * A metric's inputs that share a bin are a *cluster*, with whatever is linked to them by other
 * metrics. Their errors partly cancel, so a cluster is moved or copied whole: to count one of its
 * events more often would spoil a ratio or a difference.
 */
#pragma once

#include "plan/pack.h"

struct cluster {
	members events;
	double weight; /* how much its error adds to those of all the results */
	bool is_twice; /* for the caller */
};

typedef VEC(struct cluster *) cluster_list;

/* Each event of the packer's bins is in one. */
cluster_list clusters_of(const struct packer *packer);
