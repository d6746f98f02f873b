/* What each key does. */
#include "base/text.h"
#include "cli/top_screen.h"
#include "expr/spelling.h"

enum {
	BY_CGROUP = -1
};

static const struct {
	char key;
	int kind;
} row_kinds[] = {
	{ 'p', BY_PROCESS }, { 't', BY_THREAD }, { 'g', BY_CGROUP },
	{ 'c', BY_CPU },     { 's', BY_SOCKET },
};

const char *screen_key_list(void)
{
	return " p t g c s     rows: processes, threads, cgroups, CPUs, sockets; Tab: the next\n"
	       " Up Down       choose a row; also PgUp, PgDn, Home and End\n"
	       " Enter         its trees and verdict; again, its hottest functions\n"
	       " Left Right    sort by another column; r: the other way round\n"
	       " /             only rows that match; i: only those that ran\n"
	       " m             other metrics as columns\n"
	       " Space         pause\n"
	       " Esc           go back; q: quit\n";
}

static int kind_of_rows(const struct board_request *request)
{
	return request->by_cgroup ? BY_CGROUP : request->measure.result.bucket_kind;
}

/* If the table cannot be had as asked, it is put back as it was, and the complaint stays. */
static void change_table(struct top_screen *s, struct board_request request)
{
	struct board_request before = s->options->board;

	s->options->board = request;
	s->options->display.ranking = (struct ranking){ 0 };
	s->follows = false;
	s->cursor = 0;
	if (screen_open_table(s))
		return;
	s->options->board = before;
	screen_open_table(s);
}

static void change_rows(struct top_screen *s, int kind)
{
	struct board_request request = s->options->board;

	request.by_cgroup = kind == BY_CGROUP;
	if (!request.by_cgroup)
		request.measure.result.bucket_kind = kind;
	change_table(s, request);
}

static void change_metrics(struct top_screen *s)
{
	struct board_request request = s->options->board;

	request.measure.selection.metrics = spelling_split_list(s->program->arena, s->typed);
	request.measure.selection.events.count = 0;
	change_table(s, request);
}

static void set_match(struct top_screen *s, const char *text)
{
	memmove(s->match, text, strlen(text) + 1);
	s->options->match = *s->match ? s->match : NULL;
	s->view.table.match = s->options->match;
}

static void erase_character(char *text)
{
	size_t length = strlen(text);

	while (length && continues_character(text[length - 1]))
		length--;
	text[length ? length - 1 : 0] = '\0';
}

static void type_key(struct top_screen *s, int key)
{
	size_t length = strlen(s->typed);
	enum top_prompt prompt = s->prompt;

	if (key == PRESSED_BACKSPACE) {
		erase_character(s->typed);
	} else if (key == PRESSED_ESCAPE) {
		*s->typed = '\0';
	} else if (key >= ' ' && key < PRESSED_ENTER && length + 1 < sizeof(s->typed)) {
		s->typed[length] = (char)key;
		s->typed[length + 1] = '\0';
	}
	if (key == PRESSED_ENTER || key == PRESSED_ESCAPE)
		s->prompt = PROMPT_NONE;
	if (prompt == PROMPT_MATCH)
		set_match(s, s->typed);
	else if (key == PRESSED_ENTER)
		change_metrics(s);
}

/* False if it is no key that moves. The drawing holds a place to the end. */
static bool move(const struct top_screen *s, int key, size_t *place)
{
	size_t page = MAX(terminal_size(s->terminal).lines * 3 / 4, 1);

	if (key == PRESSED_UP || key == 'k')
		*place -= MIN(*place, 1);
	else if (key == PRESSED_DOWN || key == 'j')
		*place += 1;
	else if (key == PRESSED_PAGE_UP)
		*place -= MIN(*place, page);
	else if (key == PRESSED_PAGE_DOWN)
		*place += page;
	else if (key == PRESSED_HOME)
		*place = 0;
	else if (key == PRESSED_END)
		*place = SIZE_MAX / 2;
	else
		return false;
	return true;
}

static void take_row_key(struct top_screen *s, int key)
{
	indexes rows = screen_rows(s);

	if (!rows.count || (!move(s, key, &s->cursor) && key != PRESSED_ENTER))
		return;
	s->cursor = MIN(s->cursor, rows.count - 1);
	screen_follow(s, &s->sheet->rows.at[rows.at[s->cursor]]);
	s->follows = key != PRESSED_HOME;
	if (key == PRESSED_ENTER)
		screen_open_detail(s, rows.at[s->cursor]);
}

/* False if it is no key of that sort. */
static bool take_kind_key(struct top_screen *s, int key)
{
	size_t next = 0;

	for (size_t i = 0; i < LENGTH(row_kinds); i++) {
		if (row_kinds[i].key == key) {
			change_rows(s, row_kinds[i].kind);
			return true;
		}
		if (row_kinds[i].kind == kind_of_rows(&s->options->board))
			next = (i + 1) % LENGTH(row_kinds);
	}
	if (key == '\t')
		change_rows(s, row_kinds[next].kind);
	return key == '\t';
}

static void sort_by(struct top_screen *s, size_t column, bool reverse)
{
	s->view.table.sort = MIN(column, s->view.table.columns.count - 1);
	s->view.table.reverse = reverse;
	s->follows = false;
	s->cursor = 0;
}

static void take_table_key(struct top_screen *s, int key)
{
	struct top_table *table = &s->view.table;

	if (take_kind_key(s, key) || !s->view.board)
		return;
	if (key == PRESSED_LEFT || key == '<') {
		sort_by(s, table->sort - MIN(table->sort, 1), false);
	} else if (key == PRESSED_RIGHT || key == '>') {
		sort_by(s, table->sort + 1, false);
	} else if (key == 'r') {
		sort_by(s, table->sort, !table->reverse);
	} else if (key == 'i') {
		s->options->hides_idle = !s->options->hides_idle;
		table->hides_idle = s->options->hides_idle;
	} else if (key == '/' || key == 'm') {
		s->prompt = key == '/' ? PROMPT_MATCH : PROMPT_METRICS;
		*s->typed = '\0';
	} else if (key == PRESSED_ESCAPE) {
		set_match(s, "");
	} else {
		take_row_key(s, key);
	}
}

static void take_page_key(struct top_screen *s, int key)
{
	if (move(s, key, &s->first_line))
		return;
	if (key == PRESSED_ENTER && s->page != PAGE_HELP)
		screen_open_functions(s);
	else if (key == PRESSED_ESCAPE || key == PRESSED_LEFT || key == PRESSED_BACKSPACE ||
		 s->page == PAGE_HELP)
		screen_go_back(s);
}

void screen_take_key(struct top_screen *s, int key)
{
	if (key == PRESSED_OTHER)
		return;
	*s->complaint.message = '\0';
	if (s->prompt) {
		type_key(s, key);
	} else if (key == 'q') {
		s->is_over = true;
	} else if (key == ' ') {
		s->is_paused = !s->is_paused;
	} else if (s->page != PAGE_HELP && (key == 'h' || key == '?' || key == PRESSED_HELP)) {
		s->before_help = s->page;
		s->page = PAGE_HELP;
		s->first_line = 0;
	} else if (s->page == PAGE_TABLE) {
		take_table_key(s, key);
	} else {
		take_page_key(s, key);
	}
}
