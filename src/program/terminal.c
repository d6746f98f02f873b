#include "program/terminal.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <dlfcn.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "program/program.h"
#include "render/fit.h"

#define LIBRARY "libncursesw.so.6"
#define FUNCTIONS(EACH_ONE)          \
	EACH_ONE(newterm)            \
	EACH_ONE(delscreen)          \
	EACH_ONE(endwin)             \
	EACH_ONE(newwin)             \
	EACH_ONE(cbreak)             \
	EACH_ONE(noecho)             \
	EACH_ONE(keypad)             \
	EACH_ONE(nodelay)            \
	EACH_ONE(set_escdelay)       \
	EACH_ONE(curs_set)           \
	EACH_ONE(has_colors)         \
	EACH_ONE(start_color)        \
	EACH_ONE(use_default_colors) \
	EACH_ONE(init_pair)          \
	EACH_ONE(getmaxx)            \
	EACH_ONE(getmaxy)            \
	EACH_ONE(wgetch)             \
	EACH_ONE(wmove)              \
	EACH_ONE(whline)             \
	EACH_ONE(wattr_set)          \
	EACH_ONE(waddstr)            \
	EACH_ONE(wrefresh)
#define DECLARE(name) __typeof__(name) *(name);
#define FIND(name)                                  \
	*(void **)&t->name = dlsym(library, #name); \
	missing += !t->name;

enum {
	ESCAPE_DELAY_MS = 50,
	DELETE = 127,
	DEFAULT_COLOUR = -1
};

struct terminal {
	FUNCTIONS(DECLARE)
	SCREEN *screen;
	WINDOW *window;
	bool has_colour;
};

static const struct {
	attr_t attributes;
	short colour;
} styles[STYLES] = {
	[STYLE_PLAIN] = { A_NORMAL, DEFAULT_COLOUR },
	[STYLE_DIM] = { A_DIM, DEFAULT_COLOUR },
	[STYLE_BOLD] = { A_BOLD, DEFAULT_COLOUR },
	[STYLE_BAD] = { A_BOLD, COLOR_RED },
	[STYLE_ODD] = { A_NORMAL, COLOR_YELLOW },
	[STYLE_RETIRING] = { A_NORMAL, COLOR_GREEN },
	[STYLE_SPECULATION] = { A_NORMAL, COLOR_MAGENTA },
	[STYLE_FRONTEND] = { A_NORMAL, COLOR_CYAN },
	[STYLE_BACKEND] = { A_NORMAL, COLOR_RED },
};

static bool load_ncurses(struct terminal *t)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
	int missing = 0;

	if (!library)
		return false;
	FUNCTIONS(FIND)
	return !missing;
}

static void restore(void *terminal)
{
	struct terminal *t = terminal;

	t->endwin();
}

static void close_screen(void *terminal)
{
	struct terminal *t = terminal;

	process_before_dying(NULL, NULL);
	t->endwin();
	t->delscreen(t->screen);
}

static void choose_colours(struct terminal *t)
{
	t->has_colour = !colour_is_unwanted() && t->has_colors();
	if (!t->has_colour)
		return;
	t->start_color();
	t->has_colour = t->use_default_colors() == OK;
	for (int style = 1; style < STYLES; style++)
		t->init_pair((short)style, styles[style].colour, DEFAULT_COLOUR);
}

static bool start_screen(struct arena *arena, struct terminal *t, struct error *error)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return FAIL(error, ERROR_FAILED,
			    "top needs a terminal; --batch prints to a file or a pipe");
	if (!load_ncurses(t))
		return FAIL(error, ERROR_FAILED,
			    "the full screen needs ncurses (" LIBRARY
			    "); 'hwmetric top --batch' works without");
	setlocale(LC_CTYPE, "C.UTF-8"); /* as all our output is */
	if (!same(getenv("TERM"), "dumb"))
		t->screen = t->newterm(NULL, stdout, stdin);
	if (!t->screen)
		return FAIL(error, ERROR_FAILED,
			    "ncurses cannot drive the terminal '%s'; set TERM, or use --batch",
			    or_else(getenv("TERM"), ""));
	process_before_dying(restore, t);
	arena_defer(arena, close_screen, t);
	return true;
}

struct terminal *terminal_open(struct arena *arena, struct error *error)
{
	struct terminal *t = NEW(arena, struct terminal);

	if (!start_screen(arena, t, error))
		return NULL;
	t->window = t->newwin(0, 0, 0, 0);
	if (!t->window)
		arena_fail(arena);
	t->cbreak();
	t->noecho();
	t->curs_set(0);
	t->set_escdelay(ESCAPE_DELAY_MS);
	t->keypad(t->window, true);
	t->nodelay(t->window, true);
	choose_colours(t);
	return t;
}

struct terminal_size terminal_size(const struct terminal *t)
{
	return (struct terminal_size){ .lines = (size_t)MAX(t->getmaxy(t->window), 1),
				       .columns = (size_t)MAX(t->getmaxx(t->window), 1) };
}

int terminal_key(struct terminal *t)
{
	static const int keys[][2] = {
		{ ERR, PRESSED_NOTHING },	{ '\n', PRESSED_ENTER },
		{ KEY_ENTER, PRESSED_ENTER },	{ KEY_BACKSPACE, PRESSED_BACKSPACE },
		{ '\b', PRESSED_BACKSPACE },	{ DELETE, PRESSED_BACKSPACE },
		{ KEY_UP, PRESSED_UP },		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },	{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP }, { KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },	{ KEY_END, PRESSED_END },
		{ KEY_F(1), PRESSED_HELP },
	};
	int key = t->wgetch(t->window);

	for (size_t i = 0; i < LENGTH(keys); i++)
		if (keys[i][0] == key)
			return keys[i][1];
	return key < KEY_MIN ? key : PRESSED_OTHER;
}

static void show_piece(struct terminal *t, struct arena *scratch, int y, const struct piece *piece,
		       attr_t attributes)
{
	size_t columns = terminal_size(t).columns;
	bool has_colour = t->has_colour && !(attributes & A_REVERSE);
	struct out *text = out_gathering(scratch);

	if (piece->column >= columns)
		return;
	out_text(text, text_to_fit(scratch, piece->text, columns - piece->column, false));
	t->wattr_set(t->window, attributes | styles[piece->style].attributes,
		     (short)(has_colour ? piece->style : 0), NULL);
	t->wmove(t->window, y, (int)piece->column);
	t->waddstr(t->window, out_gathered(text));
}

/* Wide characters may run over into the next line, which is therefore cleared only in its turn. */
void terminal_show(struct terminal *t, struct arena *scratch, screen_lines lines)
{
	struct terminal_size size = terminal_size(t);
	struct arena *own = arena_child(scratch);

	for (size_t y = 0; y < size.lines; y++) {
		struct screen_line line = y < lines.count ? lines.at[y] : (struct screen_line){ 0 };
		attr_t attributes = line.is_inverse ? A_REVERSE : A_NORMAL;

		t->wattr_set(t->window, attributes, 0, NULL);
		t->wmove(t->window, (int)y, 0);
		t->whline(t->window, ' ' | attributes, (int)size.columns);
		EACH(piece, line.pieces) {
			show_piece(t, own, (int)y, piece, attributes);
			arena_reset(own);
		}
	}
	t->wrefresh(t->window);
	arena_free(own);
}
