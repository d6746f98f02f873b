#include "base/map.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

/* The key's slot, or the empty one where it would go. */
static struct map_slot *find_slot(const struct map *map, const char *key, uint64_t hash)
{
	assert(map->count < map->size); /* or the search might not end */
	for (uint64_t place = hash;; place++) {
		struct map_slot *slot = &map->slots[place & (map->size - 1)];

		if (!slot->key || (slot->hash == hash && !strcmp(slot->key, key)))
			return slot;
	}
}

void *map_get(const struct map *map, const char *key)
{
	return map->size ? find_slot(map, key, text_hash(key))->value : NULL;
}

/* The size stays a power of two. */
static void grow(struct arena *arena, struct map *map)
{
	struct map larger = { .count = map->count, .size = map->size ? map->size * 4 : 16 };

	larger.slots = NEW_ARRAY(arena, struct map_slot, larger.size);
	for (size_t i = 0; i < map->size; i++)
		if (map->slots[i].key)
			*find_slot(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
	*map = larger;
}

void map_put(struct arena *arena, struct map *map, const char *key, const void *value)
{
	uint64_t hash = text_hash(key);
	struct map_slot *slot;

	if (map->count * 2 >= map->size)
		grow(arena, map);
	slot = find_slot(map, key, hash);
	if (!slot->key)
		map->count++;
	*slot = (struct map_slot){ .key = key, .value = (void *)value, .hash = hash };
}

bool map_add(struct arena *arena, struct map *map, const char *key)
{
	if (map_get(map, key))
		return false;
	map_put(arena, map, key, key);
	return true;
}

void *id_map_get(const struct id_map *map, uint64_t id)
{
	char key[2 * sizeof(id) + 1];

	snprintf(key, sizeof(key), "%" PRIx64, id);
	return map_get(&map->by_text, key);
}

void id_map_put(struct arena *arena, struct id_map *map, uint64_t id, const void *value)
{
	map_put(arena, &map->by_text, arena_printf(arena, "%" PRIx64, id), value);
}
