/* Buffered output that ignores the locale, and keeps a user's text as text in each format. */
#pragma once

#include <string.h>

#include "base/arena.h"

struct out {
	/* Takes a full buffer. Returns 0, or an errno that ends all further output. */
	int (*sink)(void *context, const char *data, size_t size);
	void *context;
	int failure;
	size_t used, flushed;
	char buffer[16384];
};

struct out *out_new(struct arena *arena, int (*sink)(void *, const char *, size_t), void *context);
/* Output that gathers in `arena`. out_gathered() gives all of it as a string. */
struct out *out_gathering(struct arena *arena);
const char *out_gathered(struct out *out);
/* Returns 0 or the errno of the first failure. */
int out_flush(struct out *out);

void out_long(struct out *out, const char *data, size_t size);

static inline void out_bytes(struct out *out, const char *data, size_t size)
{
	if (size > sizeof(out->buffer) - out->used) {
		out_long(out, data, size);
		return;
	}
	memcpy(out->buffer + out->used, data, size);
	out->used += size;
}

/* For the program's own text, which needs no escaping. */
static inline void out_raw(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

static inline void out_char(struct out *out, char c)
{
	out_bytes(out, &c, 1);
}

/* For short text of the program's own, and not for floating point in the library. */
void out_printf(struct out *out, const char *format, ...) PRINTF(2, 3);
void out_spaces(struct out *out, ptrdiff_t count);

#define NUMBER_ROOM 400

/* Returns `value` to at most nine decimals, as text that lies somewhere in `room`. */
const char *format_fixed(char room[NUMBER_ROOM], double value, int decimals, bool grouped);
const char *fixed_text(struct arena *arena, double value, int decimals, bool grouped);
void out_fixed(struct out *out, double value, int decimals);
void out_u64(struct out *out, uint64_t value);
/* A finite number, to fifteen digits. */
void out_real(struct out *out, double value);

/* For a terminal: control characters and bytes that are not UTF-8 become \xNN. */
void out_text(struct out *out, const char *text);
/* The same, but line ends are kept, and one is added. */
void out_lines(struct out *out, const char *text);
/* The columns that out_text() takes. */
size_t text_width(const char *text);
/* Padded to `width` on the right, or on the left if that is negative. */
void out_column(struct out *out, const char *text, ptrdiff_t width);
/* Lines of at most 80 columns: the first after `label`, the others after `indent` spaces. */
void out_paragraph(struct out *out, const char *label, size_t indent, const char *text)
	__attribute__((nonnull));
/* Each line of `text` as such a paragraph, which keeps the line's own indentation. */
void out_paragraphs(struct arena *arena, struct out *out, const char *text);
/* With its quotes, or null. */
void out_json(struct out *out, const char *text);
/* Quoted if it has to be, and never read as a formula by a spreadsheet. */
void out_csv(struct out *out, const char *text, const char *separator);
void out_html(struct out *out, const char *text);
void out_markdown(struct out *out, const char *text);
/* A Prometheus label's value, with its quotes. */
void out_label(struct out *out, const char *text);
