/* A profile's call chains merged into one tree, with results for each frame and all that it calls.
 */
#pragma once

#include "profile/table.h"

struct flame_frame {
	const char *name;
	/* That it is, or was inlined into. NULL for a root, whose name is that of its threads. */
	const struct profile_function *function;
	bool is_inlined;
	unsigned depth;	     /* 0 for a root */
	double start, share; /* of the lead: what lies to its left, and its own width */
};

struct flame {
	VEC(struct flame_frame) frames; /* by depth, and the wider first */
	const struct results *results;	/* by frame; NULL if there are none */
	double total;			/* of the lead */
	double least_share;		/* narrower frames were left out; 0 if none was */
};

/* Of one of the target's cgroups, or of -1. Inlined calls are frames where places have lines. */
struct flame flame_of(struct arena *arena, const struct profile_table *table, int cgroup);
