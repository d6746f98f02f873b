/* The full screen, through ncurses, which is loaded only now. */
#pragma once

#include "base/error.h"
#include "render/screen.h"

/* Any other key is its byte. */
enum {
	PRESSED_NOTHING = -1,
	PRESSED_ESCAPE = 27,
	PRESSED_ENTER = 0x100,
	PRESSED_BACKSPACE,
	PRESSED_UP,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_HELP,
	PRESSED_OTHER, /* or the size has changed */
};

struct terminal;

struct terminal_size {
	size_t lines, columns;
};

/* Standard input and output. They are put back when `arena` is freed, or a signal kills us. */
struct terminal *terminal_open(struct arena *arena, struct error *error);
struct terminal_size terminal_size(const struct terminal *terminal);
/* It does not wait. */
int terminal_key(struct terminal *terminal);
/* What does not fit is cut off. */
void terminal_show(struct terminal *terminal, struct arena *scratch, screen_lines lines);
