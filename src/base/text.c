#include "base/text.h"

#include <float.h>
#include <locale.h>
#include <stdlib.h>

enum {
	MAX_COMPARED = 96,
	MAX_SUGGESTIONS = 3
};

int compare_names(const char *a, const char *b)
{
	for (;; a++, b++) {
		if (*a != *b && lower(*a) != lower(*b))
			return (unsigned char)lower(*a) - (unsigned char)lower(*b);
		if (!*a)
			return 0;
	}
}

bool same_name(const char *a, const char *b)
{
	return a && b && !compare_names(a, b);
}

bool name_starts_with(const char *text, const char *prefix)
{
	while (*prefix && lower(*text) == lower(*prefix)) {
		text++;
		prefix++;
	}
	return !*prefix;
}

bool name_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && same_name(text + length - tail, suffix);
}

/* Whether the item at the front of a list is `name`, which is not empty. */
static bool first_item_is(const char *list, const char *name)
{
	for (; *name; name++, list++)
		if (*list == ';' || lower(*list) != lower(*name))
			return false;
	while (*list == ' ')
		list++;
	return !*list || *list == ';';
}

bool list_has_name(const char *list, const char *name)
{
	while (list && *name) {
		while (*list == ';' || *list == ' ')
			list++;
		if (first_item_is(list, name))
			return true;
		list = strchr(list, ';');
	}
	return false;
}

int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
	return hash ^ hash >> 32;
}

uint64_t text_hash(const char *text)
{
	size_t left = strlen(text);
	uint64_t hash = left, word, tail = 0;

	for (; left >= sizeof(word); left -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		text += sizeof(word);
		hash = mix(hash, word);
	}
	if (!left)
		return hash;
	for (size_t i = 0; i < left; i++)
		tail = tail << 8 | (unsigned char)text[i];
	return mix(hash, tail);
}

char *text_copy(struct arena *arena, const char *text)
{
	return arena_text(arena, text, strlen(text));
}

char *text_lower(struct arena *arena, const char *text)
{
	char *copy = text_copy(arena, text);

	for (char *c = copy; *c; c++)
		*c = lower(*c);
	return copy;
}

char *text_trim(struct arena *arena, const char *text, size_t length)
{
	for (; length && is_space(*text); length--)
		text++;
	while (length && is_space(text[length - 1]))
		length--;
	return arena_text(arena, text, length);
}

strings text_split(struct arena *arena, const char *text, const char *separators)
{
	strings pieces = { 0 };

	while (text && *text) {
		size_t length = strcspn(text, separators);
		const char *piece = text_trim(arena, text, length);

		if (*piece)
			PUSH(arena, pieces, piece);
		text += length;
		if (*text)
			text++;
	}
	return pieces;
}

char *text_join(struct arena *arena, strings pieces, const char *separator)
{
	size_t size = 1;
	char *text, *end;

	EACH(piece, pieces)
		size += strlen(*piece) + strlen(separator);
	text = arena_alloc(arena, 1, size);
	end = text;
	for (size_t i = 0; i < pieces.count; i++) {
		if (i)
			end = stpcpy(end, separator);
		end = stpcpy(end, pieces.at[i]);
	}
	return text;
}

bool strings_have(strings list, const char *text)
{
	EACH(item, list)
		if (same(*item, text))
			return true;
	return false;
}

void strings_add_once(struct arena *arena, strings *list, const char *text)
{
	if (!strings_have(*list, text))
		PUSH(arena, *list, text);
}

/* 16 or more if it is no hexadecimal digit. */
static unsigned digit_value(char c)
{
	if (is_digit(c))
		return (unsigned)(c - '0');
	if (lower(c) >= 'a' && lower(c) <= 'f')
		return (unsigned)(lower(c) - 'a' + 10);
	return 16;
}

const char *scan_u64(const char *text, uint64_t *value)
{
	unsigned base = 10;

	if (text[0] == '0' && lower(text[1]) == 'x') {
		base = 16;
		text += strlen("0x");
	}
	*value = 0;
	if (digit_value(*text) >= base)
		return NULL;
	for (; digit_value(*text) < base; text++)
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit_value(*text), value))
			return NULL;
	return text;
}

bool parse_u64(const char *text, uint64_t *value)
{
	const char *end = text ? scan_u64(text, value) : NULL;

	return end && !*end;
}

static const char *scan_any_double(const char *text, double *value)
{
	/* The C locale is a constant in libc: this allocates nothing and cannot fail. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	char *end;

	*value = strtod_l(text, &end, plain);
	freelocale(plain);
	return end;
}

/* Most numbers are short. Their digits and their power of ten are exact, so one division is too. */
const char *scan_double(const char *text, double *value)
{
	const char *end = text, *point = NULL;
	double digits = 0, divisor = 1;

	*value = 0;
	if (!is_digit(*text))
		return *text == '.' || *text == '-' ? scan_any_double(text, value) : text;
	for (; is_digit(*end) || (*end == '.' && !point); end++) {
		if (*end == '.') {
			point = end;
			continue;
		}
		digits = 10 * digits + (*end - '0');
		divisor *= point ? 10 : 1;
	}
	if (FLT_EVAL_METHOD || end - text > DBL_DIG || lower(*end) == 'e' || lower(*end) == 'x')
		return scan_any_double(text, value);
	*value = digits / divisor;
	return end;
}

/*
 * An edit inserts, removes or replaces a letter, or swaps two neighbours. Cell j of row i is the
 * distance between the first i letters of `a` and the first j of `b`; only three rows are kept.
 */
unsigned name_distance(const char *a, const char *b, unsigned limit)
{
	size_t rows = strlen(a), columns = strlen(b);
	unsigned table[3][MAX_COMPARED + 1];

	if (MAX(rows, columns) > MAX_COMPARED || MAX(rows, columns) - MIN(rows, columns) > limit)
		return limit + 1;
	for (size_t j = 0; j <= columns; j++)
		table[0][j] = (unsigned)j;
	for (size_t i = 1; i <= rows; i++) {
		unsigned *row = table[i % 3], *above = table[(i - 1) % 3];

		row[0] = (unsigned)i;
		for (size_t j = 1; j <= columns; j++) {
			unsigned replaced = above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
			unsigned added = MIN(row[j - 1], above[j]) + 1;
			bool swapped = i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
				       lower(a[i - 2]) == lower(b[j - 1]);

			row[j] = MIN(replaced, added);
			if (swapped)
				row[j] = MIN(row[j], table[(i - 2) % 3][j - 2] + 1);
		}
	}
	return table[rows % 3][columns];
}

struct candidate {
	const char *name;
	unsigned distance;
};

static int by_distance(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return COMPARE(x->distance, y->distance);
}

const char *suggest_names(struct arena *arena, const char *name, strings known)
{
	unsigned limit = MIN((unsigned)strlen(name) / 4 + 1, 5U);
	VEC(struct candidate) near = { 0 };
	strings best = { 0 };
	const char *last;

	EACH(other, known) {
		unsigned distance = name_distance(name, *other, limit);

		if (distance <= limit || (strlen(name) > 2 && strcasestr(*other, name)))
			PUSH(arena, near, { .name = *other, .distance = MIN(distance, limit + 1) });
	}
	SORT(arena, near, by_distance);
	EACH(candidate, near)
		if (best.count < MAX_SUGGESTIONS)
			strings_add_once(arena, &best, candidate->name);
	if (!best.count)
		return "";
	last = best.at[--best.count];
	if (!best.count)
		return arena_printf(arena, "; did you mean %s?", last);
	return arena_printf(arena, "; did you mean %s or %s?", text_join(arena, best, ", "), last);
}
