/* Open addressing, with linear probing. */
#include "profile/numbering.h"

#include <assert.h>

enum {
	FIRST_SIZE = 256
};

struct numbering_slot {
	struct pair key;
	uint32_t index;
	bool used;
};

static size_t home_of(const struct numbering *numbering, struct pair key)
{
	uint64_t hash = (key.first * 0x9e3779b97f4a7c15 + key.second) * 0xd1b54a32d192ed03;

	return (hash ^ hash >> 32) & (numbering->size - 1);
}

/* The key's slot, or the free one that it would take. */
static struct numbering_slot *slot_of(const struct numbering *numbering, struct pair key)
{
	for (size_t i = home_of(numbering, key);; i = (i + 1) & (numbering->size - 1)) {
		struct numbering_slot *slot = &numbering->slots[i];

		if (!slot->used || (slot->key.first == key.first && slot->key.second == key.second))
			return slot;
	}
}

uint32_t numbering_get(const struct numbering *numbering, struct pair key)
{
	const struct numbering_slot *slot = numbering->size ? slot_of(numbering, key) : NULL;

	return slot && slot->used ? slot->index : UNNUMBERED;
}

static void grow(struct numbering *numbering)
{
	struct numbering old = *numbering;

	numbering->arena = arena_child(numbering->parent);
	numbering->size = MAX(2 * old.size, FIRST_SIZE);
	numbering->slots = NEW_ARRAY(numbering->arena, struct numbering_slot, numbering->size);
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i].used)
			*slot_of(numbering, old.slots[i].key) = old.slots[i];
	arena_free(old.arena);
}

void numbering_put(struct numbering *numbering, struct pair key, uint32_t index)
{
	struct numbering_slot *slot;

	if (3 * numbering->count >= 2 * numbering->size)
		grow(numbering);
	slot = slot_of(numbering, key);
	assert(!slot->used);
	*slot = (struct numbering_slot){ .key = key, .index = index, .used = true };
	numbering->count++;
}

/* The keys after it may have probed past its slot, so each is placed again. */
void numbering_remove(struct numbering *numbering, struct pair key)
{
	size_t mask = numbering->size - 1, at;

	if (numbering_get(numbering, key) == UNNUMBERED)
		return;
	at = (size_t)(slot_of(numbering, key) - numbering->slots);
	numbering->slots[at].used = false;
	numbering->count--;
	for (at = (at + 1) & mask; numbering->slots[at].used; at = (at + 1) & mask) {
		struct numbering_slot moved = numbering->slots[at];

		numbering->slots[at].used = false;
		*slot_of(numbering, moved.key) = moved;
	}
}
