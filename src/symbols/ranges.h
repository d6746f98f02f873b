/* Finds which of many ranges of addresses holds one address. All zeros is an empty table. */
#pragma once

#include "base/arena.h"

struct range {
	uint64_t start, end;
	uint32_t rank; /* where ranges overlap, the highest holds the address */
	uint32_t item; /* the caller's */
};

typedef VEC(struct range) ranges;

/* Sort by start, keeping the order of equals. */
void ranges_sort(struct arena *arena, ranges *table);
/* A sorted table in `arena` with no overlaps, in which each address has the range that wins it. */
ranges ranges_flatten(struct arena *arena, ranges table);
/* `flat` came from ranges_flatten(). NULL if nothing holds the address. */
const struct range *ranges_find(ranges flat, uint64_t address);
