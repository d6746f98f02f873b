#include "base/json_writer.h"

#include <assert.h>
#include <math.h>

static inline bool is_in_object(const struct json_writer *w)
{
	return w->depth && w->closers[w->depth - 1] == '}';
}

static inline void write_separator(struct json_writer *w)
{
	if (w->comma_is_due)
		out_char(w->out, ',');
	if (w->wrap)
		out_raw(w->out, w->wrap);
	else if (w->comma_is_due && w->spacing != SPACING_NONE)
		out_char(w->out, ' ');
	w->wrap = NULL;
	w->comma_is_due = true;
}

static inline void write_colon(struct json_writer *w)
{
	if (w->spacing == SPACING_PERF)
		out_raw(w->out, " : ");
	else if (w->spacing == SPACING_AFTER)
		out_raw(w->out, ": ");
	else
		out_char(w->out, ':');
}

/* Writes all that comes before a value. */
static void begin_value(struct json_writer *w, const char *key)
{
	if (w->has_key) {
		assert(!key);
		w->has_key = false;
		return;
	}
	assert(is_in_object(w) == (key != NULL));
	write_separator(w);
	if (!key)
		return;
	out_char(w->out, '"');
	out_raw(w->out, key);
	out_char(w->out, '"');
	write_colon(w);
}

static void open_with(struct json_writer *w, const char *key, char opener, char closer)
{
	assert(w->depth < JSON_MAX_DEPTH);
	begin_value(w, key);
	out_char(w->out, opener);
	w->closers[w->depth++] = closer;
	w->comma_is_due = false;
}

void json_open_object(struct json_writer *w, const char *key)
{
	open_with(w, key, '{', '}');
}

void json_open_array(struct json_writer *w, const char *key)
{
	open_with(w, key, '[', ']');
}

void json_close(struct json_writer *w)
{
	assert(w->depth && !w->has_key);
	if (w->wrap)
		out_raw(w->out, w->wrap);
	w->wrap = NULL;
	out_char(w->out, w->closers[--w->depth]);
	w->comma_is_due = w->depth > 0;
	if (!w->depth)
		out_char(w->out, '\n');
}

void json_wrap(struct json_writer *w, const char *space)
{
	w->wrap = space;
}

void json_put_key(struct json_writer *w, const char *text)
{
	assert(text && is_in_object(w) && !w->has_key);
	write_separator(w);
	out_json(w->out, text);
	write_colon(w);
	w->has_key = true;
}

void json_put_text(struct json_writer *w, const char *key, const char *text)
{
	begin_value(w, key);
	out_json(w->out, text);
}

void json_put_texts(struct json_writer *w, const char *key, strings texts)
{
	json_open_array(w, key);
	EACH(text, texts)
		json_put_text(w, NULL, *text);
	json_close(w);
}

void json_put_null(struct json_writer *w, const char *key)
{
	begin_value(w, key);
	out_raw(w->out, "null");
}

void json_put_bool(struct json_writer *w, const char *key, bool value)
{
	begin_value(w, key);
	out_raw(w->out, value ? "true" : "false");
}

void json_put_int(struct json_writer *w, const char *key, int64_t value)
{
	begin_value(w, key);
	if (value < 0)
		out_char(w->out, '-');
	out_u64(w->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void json_put_u64(struct json_writer *w, const char *key, uint64_t value)
{
	begin_value(w, key);
	out_u64(w->out, value);
}

void json_put_real(struct json_writer *w, const char *key, double value)
{
	if (!isfinite(value)) {
		json_put_null(w, key);
		return;
	}
	begin_value(w, key);
	out_real(w->out, value);
}

void json_put_fixed(struct json_writer *w, const char *key, double value, int decimals)
{
	if (!isfinite(value)) {
		json_put_null(w, key);
		return;
	}
	begin_value(w, key);
	out_fixed(w->out, value, decimals);
}

void json_put_quoted_fixed(struct json_writer *w, const char *key, double value, int decimals)
{
	begin_value(w, key);
	out_char(w->out, '"');
	out_fixed(w->out, value, decimals);
	out_char(w->out, '"');
}
