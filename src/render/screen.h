/* Lines of text with places and styles, for a full screen or for a stream. */
#pragma once

#include "base/out.h"

enum style {
	STYLE_PLAIN,
	STYLE_DIM,
	STYLE_BOLD,
	STYLE_BAD,
	STYLE_ODD,
	STYLE_RETIRING,
	STYLE_SPECULATION,
	STYLE_FRONTEND,
	STYLE_BACKEND,
	STYLES
};

struct piece {
	size_t column;
	const char *text; /* not yet escaped */
	enum style style;
};

struct screen_line {
	VEC(struct piece) pieces; /* from left to right */
	bool is_inverse;
};

typedef VEC(struct screen_line) screen_lines;

struct screen_line line_of(struct arena *arena, const char *text, enum style style);
/* A line for each of the text's. */
screen_lines lines_of(struct arena *arena, const char *text);
/* Without their styles. */
void lines_write(struct out *out, screen_lines lines);
