/* The text in which a JIT names its code: "START SIZE NAME" on each line, in hexadecimal. */
#pragma once

#include "symbols/ranges.h"

struct jit_map {
	ranges code; /* an item is where its name starts in `text` */
	const char *text;
};

/* `text` has a NUL after it, is less than 4 GiB, and is cut into names. Junk lines are skipped. */
struct jit_map jit_map_parse(struct arena *arena, char *text, size_t size);
/* The name on the last line that holds the address, or NULL. */
const char *jit_map_find(const struct jit_map *map, uint64_t address);
