#include "base/out.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

struct gathered {
	struct arena *arena;
	char *text;
	size_t size, room;
};

struct out *out_new(struct arena *arena, int (*sink)(void *, const char *, size_t), void *context)
{
	struct out *out = arena_reserve(arena, sizeof(*out));

	memset(out, 0, offsetof(struct out, buffer));
	out->sink = sink;
	out->context = context;
	return out;
}

static int gather(void *context, const char *data, size_t size)
{
	struct gathered *all = context;

	if (all->size + size >= all->room) {
		all->room = 2 * (all->size + size);
		all->text = memcpy(arena_alloc(all->arena, 1, all->room), all->text, all->size);
	}
	memcpy(all->text + all->size, data, size);
	all->size += size;
	return 0;
}

struct out *out_gathering(struct arena *arena)
{
	struct gathered all = { .arena = arena, .text = arena_alloc(arena, 1, 1), .room = 1 };

	return out_new(arena, gather, CLONE(arena, &all));
}

const char *out_gathered(struct out *out)
{
	out_flush(out);
	return ((const struct gathered *)out->context)->text;
}

int out_flush(struct out *out)
{
	if (out->used && !out->failure)
		out->failure = out->sink(out->context, out->buffer, out->used);
	out->flushed += out->used;
	out->used = 0;
	return out->failure;
}

void out_long(struct out *out, const char *data, size_t size)
{
	while (size) {
		size_t part = MIN(size, sizeof(out->buffer) - out->used);

		memcpy(out->buffer + out->used, data, part);
		out->used += part;
		data += part;
		size -= part;
		if (size)
			out_flush(out);
	}
}

void out_printf(struct out *out, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	out_raw(out, text);
}

void out_spaces(struct out *out, ptrdiff_t count)
{
	static const char spaces[] = "                                ";

	for (; count > 0; count -= (ptrdiff_t)strlen(spaces))
		out_bytes(out, spaces, MIN((size_t)count, strlen(spaces)));
}

static char *digits_before(char *end, uint64_t value, int least, bool grouped)
{
	for (int written = 0; value || written < least; written++, value /= 10) {
		if (grouped && written && written % 3 == 0)
			*--end = ',';
		*--end = (char)('0' + value % 10);
	}
	return end;
}

/* printf would cost more than all the rest of an interval. */
const char *format_fixed(char room[NUMBER_ROOM], double value, int decimals, bool grouped)
{
	static const uint64_t powers[] = { 1,	   10,	    100,      1000,	 10000,
					   100000, 1000000, 10000000, 100000000, 1000000000 };
	char *at = room + NUMBER_ROOM - 1;
	uint64_t whole, part;

	assert(decimals >= 0 && (size_t)decimals < LENGTH(powers));
	if (!(fabs(value) < 1e19)) {
		snprintf(room, NUMBER_ROOM, "%.0f", value);
		return room;
	}
	whole = (uint64_t)fabs(value);
	part = (uint64_t)((fabs(value) - (double)whole) * (double)powers[decimals] + 0.5);
	if (part >= powers[decimals]) {
		whole++;
		part = 0;
	}
	*at = '\0';
	at = digits_before(at, part, decimals, false);
	if (decimals)
		*--at = '.';
	at = digits_before(at, whole, 1, grouped);
	if (value < 0 && (whole || part))
		*--at = '-';
	return at;
}

const char *fixed_text(struct arena *arena, double value, int decimals, bool grouped)
{
	char room[NUMBER_ROOM];
	const char *text = format_fixed(room, value, decimals, grouped);

	return arena_text(arena, text, strlen(text));
}

void out_fixed(struct out *out, double value, int decimals)
{
	char room[NUMBER_ROOM];
	const char *text = format_fixed(room, value, decimals, false);

	out_bytes(out, text, text == room ? strlen(text) : (size_t)(room + NUMBER_ROOM - 1 - text));
}

void out_u64(struct out *out, uint64_t value)
{
	char room[24], *end = room + sizeof(room), *start = digits_before(end, value, 1, false);

	out_bytes(out, start, (size_t)(end - start));
}

void out_real(struct out *out, double value)
{
	if (value >= 0 && value < 1e19 && (double)(uint64_t)value == value)
		out_u64(out, (uint64_t)value);
	else
		out_printf(out, "%.15g", value);
}
