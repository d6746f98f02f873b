#include "render/screen.h"

struct screen_line line_of(struct arena *arena, const char *text, enum style style)
{
	struct screen_line line = { 0 };

	PUSH(arena, line.pieces, { .text = text, .style = style });
	return line;
}

screen_lines lines_of(struct arena *arena, const char *text)
{
	screen_lines lines = { 0 };

	while (*text) {
		size_t length = strcspn(text, "\n");

		PUSH(arena, lines, line_of(arena, arena_text(arena, text, length), STYLE_PLAIN));
		text += length + (text[length] == '\n');
	}
	return lines;
}

void lines_write(struct out *out, screen_lines lines)
{
	EACH(line, lines) {
		size_t at = 0;

		EACH(piece, line->pieces) {
			if (!*piece->text)
				continue;
			out_spaces(out, (ptrdiff_t)piece->column - (ptrdiff_t)at);
			out_text(out, piece->text);
			at = MAX(at, piece->column) + text_width(piece->text);
		}
		out_char(out, '\n');
	}
}
