#include "render/fit.h"

#include "base/out.h"
#include "base/text.h"

enum {
	MOST_HEADING_WIDTH = 24
};

const char *text_to_fit(struct arena *arena, const char *text, size_t width, bool keep_end)
{
	size_t length = strlen(text), kept = MIN(length, 4 * width); /* UTF-8 has up to 4 bytes */
	char *part;

	if (text_width(text) <= width)
		return text;
	part = arena_text(arena, keep_end ? text + length - kept : text, kept);
	while (*part && text_width(part) + 1 > width) {
		if (keep_end) {
			do
				part++;
			while (continues_character(*part));
		} else {
			do
				kept--;
			while (kept && continues_character(part[kept]));
			part[kept] = '\0';
		}
	}
	return arena_printf(arena, keep_end ? "…%s" : "%s…", part);
}

const char *unit_in_heading(const char *unit)
{
	if (starts_with(unit, "%") || starts_with(unit, "percent"))
		return "%";
	return strlen(unit) <= strlen("M/sec") ? unit : "";
}

struct heading heading_to_fit(struct arena *arena, const char *title, size_t width)
{
	size_t length = strlen(title), best = 0;
	struct heading heading = { .width = width };

	for (size_t at = 1; length > width && at < length; at++)
		if (strchr("_-.:/ ", title[at - 1]) &&
		    MAX(at, length - at) < MAX(best, length - best))
			best = at;
	heading.lines[0] = text_trim(arena, title, best);
	heading.lines[1] = title + best;
	for (size_t i = 0; i < LENGTH(heading.lines); i++) {
		heading.lines[i] = text_to_fit(arena, heading.lines[i], MOST_HEADING_WIDTH, false);
		heading.width = MAX(heading.width, text_width(heading.lines[i]));
	}
	return heading;
}
