#include "resolve/name_set.h"

#include "base/text.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15u

enum {
	FEWEST_BITS = 2
};

static uint64_t slot_of(const struct name_set *set, const char *name)
{
	uint64_t hash = 0;

	for (; *name; name++)
		hash = hash * 31 + (unsigned char)*name;
	return hash * GOLDEN_RATIO >> (64 - set->bits);
}

/* Within a slot, the latest comes first. */
static void insert(struct arena *arena, struct name_set *set, const char *name)
{
	uint64_t slot = slot_of(set, name);
	size_t at = set->names.count;

	PUSH(arena, set->names, name);
	for (; at && slot_of(set, set->names.at[at - 1]) >= slot; at--)
		set->names.at[at] = set->names.at[at - 1];
	set->names.at[at] = name;
}

static void grow(struct arena *arena, struct name_set *set)
{
	strings old = set->names;

	*set = (struct name_set){ .bits = MAX(set->bits + 1, FEWEST_BITS) };
	EACH(name, old)
		insert(arena, set, *name);
}

void name_set_add(struct arena *arena, struct name_set *set, const char *name)
{
	if (strings_have(set->names, name))
		return;
	if (!set->bits || (set->names.count + 1) * 4 / 3 > (size_t)1 << set->bits)
		grow(arena, set);
	insert(arena, set, name);
}

void name_set_remove(struct name_set *set, const char *name)
{
	size_t kept = 0;

	EACH(other, set->names)
		if (!same(*other, name))
			set->names.at[kept++] = *other;
	set->names.count = kept;
}

struct name_set name_set_join(struct arena *arena, struct name_set a, struct name_set b)
{
	if (a.names.count < b.names.count)
		return name_set_join(arena, b, a);
	EACH(name, b.names)
		name_set_add(arena, &a, *name);
	return a;
}
