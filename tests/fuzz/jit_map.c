/* The input is a JIT's map. Its table must be in order, and give names that are in the text. */
#include "symbols/jit_map.h"
#include "base/text.h"
#include "fuzz.h"

void fuzz_input(struct arena *arena, const char *text, size_t size)
{
	struct jit_map map = jit_map_parse(arena, arena_text(arena, text, size), size);
	uint64_t covered = 0;

	EACH(range, map.code) {
		const char *name = or_else(jit_map_find(&map, range->start), "");

		require(covered <= range->start && range->start < range->end,
			"ranges are sorted, apart and not empty");
		require(name == jit_map_find(&map, range->end - 1),
			"a range has one name throughout");
		require(*name && !strchr(name, '\n'), "a name is some of one line");
		require(range->item + strlen(name) <= size &&
				!memcmp(name, text + range->item, strlen(name)),
			"a name is as it was written");
		require(covered == range->start || !jit_map_find(&map, covered),
			"a gap has no name");
		covered = range->end;
	}
}
