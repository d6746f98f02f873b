/* A hash table from strings to pointers. All zeros is an empty one. */
#pragma once

#include "base/arena.h"

struct map_slot {
	const char *key;
	void *value;
	uint64_t hash; /* spares a look at other keys, which are seldom in the cache */
};

struct map {
	struct map_slot *slots;
	size_t count, size;
};

void *map_get(const struct map *map, const char *key);
/* `key` is borrowed. */
void map_put(struct arena *arena, struct map *map, const char *key, const void *value);
/* Use the map as a set. Returns whether `key`, which is borrowed, was new. */
bool map_add(struct arena *arena, struct map *map, const char *key);

/* The same, from numbers. */
struct id_map {
	struct map by_text;
};

void *id_map_get(const struct id_map *map, uint64_t id);
void id_map_put(struct arena *arena, struct id_map *map, uint64_t id, const void *value);
