/* The state of top's full screen. top_screen.c runs it, top_keys.c changes it, top_draw.c shows it.
 */
#pragma once

#include "cli/top_detail.h"
#include "program/terminal.h"

enum top_page {
	PAGE_TABLE,
	PAGE_HELP,
	PAGE_DETAIL,
	PAGE_FUNCTIONS,
};

enum top_prompt {
	PROMPT_NONE,
	PROMPT_MATCH,
	PROMPT_METRICS,
};

enum {
	PROMPT_ROOM = 256
};

struct top_screen {
	struct program *program;
	struct top_options *options;
	const struct run_hooks *hooks;
	struct terminal *terminal;
	struct arena *frame; /* for one drawing */

	enum top_page page, before_help;
	bool is_paused, is_over;
	uint64_t refresh_at;
	unsigned refreshes;
	struct error complaint; /* shown until the next key, if its message is not empty */

	/* The table. Its counters are closed while one row is counted by itself. */
	struct top_view view;	       /* its arena is NULL then */
	const struct top_sheet *sheet; /* NULL until its first refresh */
	size_t kept_sort;	       /* its column, meanwhile */
	size_t cursor, first_row;      /* among the rows that are shown */
	/* The row that the cursor stays with, once it has been moved. */
	bool follows;
	pid_t followed_id;
	uint64_t followed_name;

	struct top_detail *detail;
	struct arena *functions_arena;
	const char *functions;
	size_t first_line; /* of a page of text */

	enum top_prompt prompt;
	char typed[PROMPT_ROOM], match[PROMPT_ROOM];
};

/* top_screen.c */
/* Open the table anew, with the options as they now are. On failure it complains. */
bool screen_open_table(struct top_screen *s);
void screen_open_detail(struct top_screen *s, size_t row);
void screen_open_functions(struct top_screen *s);
/* To the page before. */
void screen_go_back(struct top_screen *s);

/* top_keys.c */
void screen_take_key(struct top_screen *s, int key);
const char *screen_key_list(void);

/* top_draw.c */
void screen_draw(struct top_screen *s);
/* The rows that are shown, in their order. This also puts the cursor on its row. */
indexes screen_rows(struct top_screen *s);
void screen_follow(struct top_screen *s, const struct top_row *row);
