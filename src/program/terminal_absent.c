/* In place of terminal.c, in a build without ncurses. */
#include "program/terminal.h"

struct terminal *terminal_open(struct arena *arena, struct error *error)
{
	(void)arena;
	error_set(error, ERROR_FAILED,
		  "this build has no full screen, which needs ncurses (libncurses-dev); "
		  "'hwmetric top --batch' works without");
	return NULL;
}

struct terminal_size terminal_size(const struct terminal *terminal)
{
	(void)terminal;
	return (struct terminal_size){ 0 };
}

int terminal_key(struct terminal *terminal)
{
	(void)terminal;
	return PRESSED_NOTHING;
}

void terminal_show(struct terminal *terminal, struct arena *scratch, screen_lines lines)
{
	(void)terminal, (void)scratch, (void)lines;
}
