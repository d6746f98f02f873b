/*
 * Writes JSON as it goes, and owns its commas, nesting, escapes and numbers.
 *
 * Every value takes a `key`. It is a word of the program's own, which needs no escaping, or NULL
 * in an array, at the top, and after json_put_key(). A line ends after each value at the top.
 */
#pragma once

#include "base/out.h"

enum json_spacing {
	SPACING_NONE,  /* {"a":1,"b":2} */
	SPACING_AFTER, /* {"a": 1, "b": 2} */
	SPACING_PERF,  /* {"a" : 1, "b" : 2} */
};

#define JSON_MAX_DEPTH 8

/* Set `out` and `spacing`, and leave the rest zero. */
struct json_writer {
	struct out *out;
	enum json_spacing spacing;

	char closers[JSON_MAX_DEPTH]; /* the bracket that each open object or array needs */
	unsigned depth;
	bool comma_is_due, has_key;
	const char *wrap;
};

void json_open_object(struct json_writer *writer, const char *key);
void json_open_array(struct json_writer *writer, const char *key);
/* Ends the innermost object or array. */
void json_close(struct json_writer *writer);
/* Put `space`, such as "\n  ", before the next member, element or closing bracket. */
void json_wrap(struct json_writer *writer, const char *space);

/* A key that is a user's text. Its value comes next. */
void json_put_key(struct json_writer *writer, const char *text);
/* Null if `text` is NULL. */
void json_put_text(struct json_writer *writer, const char *key, const char *text);
void json_put_texts(struct json_writer *writer, const char *key, strings texts);
void json_put_null(struct json_writer *writer, const char *key);
void json_put_bool(struct json_writer *writer, const char *key, bool value);
void json_put_int(struct json_writer *writer, const char *key, int64_t value);
void json_put_u64(struct json_writer *writer, const char *key, uint64_t value);
/* These two write null for a number that is not finite, as JSON has no such number. */
void json_put_real(struct json_writer *writer, const char *key, double value);
void json_put_fixed(struct json_writer *writer, const char *key, double value, int decimals);
/* A number in quotes, which is how perf writes some. */
void json_put_quoted_fixed(struct json_writer *writer, const char *key, double value, int decimals);
