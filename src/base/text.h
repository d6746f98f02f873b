/* String helpers that ignore the locale, which a library's caller may have set. */
#pragma once

#include <string.h>

#include "base/arena.h"

static inline char lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

/* Equality, for which NULL equals only NULL. */
static inline bool same(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline const char *or_else(const char *text, const char *otherwise)
{
	return text ? text : otherwise;
}

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* A "name" is compared without regard to ASCII case. */
int compare_names(const char *a, const char *b);
bool same_name(const char *a, const char *b);
bool name_starts_with(const char *text, const char *prefix);
bool name_ends_with(const char *text, const char *suffix);
/* Whether a list separated by ';' holds `name`. The list may be NULL. */
bool list_has_name(const char *list, const char *name);
/* Concurrent runs find shared counters by this, so it must not change. */
uint64_t text_hash(const char *text);
int compare_strings(const void *a, const void *b);

char *text_copy(struct arena *arena, const char *text);
char *text_lower(struct arena *arena, const char *text);
char *text_trim(struct arena *arena, const char *text, size_t length);
/* The trimmed pieces that are not empty. `text` may be NULL. */
strings text_split(struct arena *arena, const char *text, const char *separators);
char *text_join(struct arena *arena, strings pieces, const char *separator);
bool strings_have(strings list, const char *text);
void strings_add_once(struct arena *arena, strings *list, const char *text);

/* Decimal, or hexadecimal after 0x. Returns the end of the number, or NULL. */
const char *scan_u64(const char *text, uint64_t *value);
bool parse_u64(const char *text, uint64_t *value);
/* Returns the end of the number, which is `text` if there is none. */
const char *scan_double(const char *text, double *value);

/* Edits that turn one name into the other, or more than `limit`. */
unsigned name_distance(const char *a, const char *b, unsigned limit);
/* "; did you mean a, b or c?", or "" if nothing is near. */
const char *suggest_names(struct arena *arena, const char *name, strings known);

/* Whether a byte of UTF-8 is not the first of its character. */
static inline bool continues_character(char c)
{
	return ((unsigned char)c & 0xc0) == 0x80;
}
