/* Text for narrow columns. */
#pragma once

#include "base/arena.h"

/* `text` in at most `width` columns, with its end cut off, or with `keep_end` its start. */
const char *text_to_fit(struct arena *arena, const char *text, size_t width, bool keep_end);
/* A unit that only names what is counted, such as "instructions", is left to the manual. */
const char *unit_in_heading(const char *unit);

struct heading {
	const char *lines[2]; /* the first is empty if one will do */
	size_t width;
};

/* On two lines if it is wider than `width`, broken where that makes it narrowest. */
struct heading heading_to_fit(struct arena *arena, const char *title, size_t width);
