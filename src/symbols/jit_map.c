#include "symbols/jit_map.h"

#include <assert.h>

#include "base/text.h"

static char *skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

static int digit_value(char c)
{
	if (is_digit(c))
		return c - '0';
	return lower(c) >= 'a' && lower(c) <= 'f' ? lower(c) - 'a' + 10 : -1;
}

/* Returns the start of the next field, or NULL. */
static char *scan_field(char *text, uint64_t *value)
{
	const char *digits;

	if (text[0] == '0' && lower(text[1]) == 'x')
		text += 2;
	*value = 0;
	for (digits = text; digit_value(*text) >= 0; text++) {
		if (*value >> 60)
			return NULL;
		*value = *value << 4 | (unsigned)digit_value(*text);
	}
	return text > digits && skip_blanks(text) > text ? skip_blanks(text) : NULL;
}

/* Returns the name, or NULL. */
static const char *parse_line(char *line, struct range *range)
{
	char *rest = scan_field(skip_blanks(line), &range->start);
	uint64_t size;

	if (rest)
		rest = scan_field(rest, &size);
	if (!rest || !*rest || __builtin_add_overflow(range->start, size, &range->end))
		return NULL;
	return rest;
}

struct jit_map jit_map_parse(struct arena *arena, char *text, size_t size)
{
	struct arena *scratch = arena_child(arena);
	struct jit_map map = { .text = text };
	char *line = text, *end = text + size;
	ranges entries = { 0 };

	assert(size < UINT32_MAX);
	if (starts_with(line, "\xef\xbb\xbf"))
		line += 3;
	while (line < end) {
		char *newline = memchr(line, '\n', (size_t)(end - line));
		char *next = newline ? newline + 1 : end, *cut = next;
		struct range range = { .rank = (uint32_t)entries.count };
		const char *name;

		while (cut > line && is_space(cut[-1]))
			cut--;
		*cut = '\0';
		name = parse_line(line, &range);
		if (name) {
			range.item = (uint32_t)(name - text);
			PUSH(scratch, entries, range);
		}
		line = next;
	}
	map.code = ranges_flatten(arena, entries);
	arena_free(scratch);
	return map;
}

const char *jit_map_find(const struct jit_map *map, uint64_t address)
{
	const struct range *range = ranges_find(map->code, address);

	return range ? map->text + range->item : NULL;
}
