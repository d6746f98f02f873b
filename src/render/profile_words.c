/* Names and numbers, made to fit a profile's columns. */
#include "base/text.h"
#include "render/profile.h"

static bool continues_character(char c)
{
	return ((unsigned char)c & 0xc0) == 0x80;
}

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

/* Three digits, or fewer where the margin shows that the last would be noise. */
static int decimals_for(double value, double margin)
{
	double size = MAX(MAX(value, -value), margin);
	int decimals = 0;

	for (double limit = 100; decimals < 3 && size > 0 && size < limit; limit /= 10) {
		if (margin >= limit / 20)
			break;
		decimals++;
	}
	return decimals;
}

const char *estimate_text(struct arena *arena, double value, double margin)
{
	static const char prefixes[][2] = { "", "k", "M", "G", "T", "P" };
	char room[NUMBER_ROOM], error[NUMBER_ROOM];
	const char *number;
	size_t prefix = 0;
	int decimals;

	if (margin == 0 && value >= 0 && value < 1e9 && value == (double)(uint64_t)value)
		return text_copy(arena, format_fixed(room, value, 0, true));
	while (prefix + 1 < LENGTH(prefixes) && MAX(MAX(value, -value), margin) >= 1000) {
		value /= 1000;
		margin /= 1000;
		prefix++;
	}
	decimals = decimals_for(value, margin);
	number = format_fixed(room, value, decimals, false);
	if (margin == 0)
		return arena_printf(arena, "%s%s", number, prefixes[prefix]);
	return arena_printf(arena, "%s%s ±%s%s", number, prefixes[prefix],
			    format_fixed(error, margin, decimals, false), prefixes[prefix]);
}
