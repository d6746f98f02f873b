/* A hash table from pairs of numbers to indexes, quick enough for each frame of each sample. */
#pragma once

#include "base/arena.h"

#define UNNUMBERED UINT32_MAX

struct pair {
	uint64_t first, second;
};

/* Set `parent`, and leave the rest zero. */
struct numbering {
	struct arena *parent;

	struct arena *arena; /* holds the slots, and is replaced when they are */
	struct numbering_slot *slots;
	size_t size, count;
};

/* UNNUMBERED if the key has none. */
uint32_t numbering_get(const struct numbering *numbering, struct pair key);
/* The key must have none yet. */
void numbering_put(struct numbering *numbering, struct pair key, uint32_t index);
void numbering_remove(struct numbering *numbering, struct pair key);
