#include "cli/top_screen.h"

#include <unistd.h>

#include "base/text.h"

static void close_table(struct top_screen *s)
{
	arena_free(s->view.arena);
	s->view.arena = NULL;
	s->view.board = NULL;
	s->sheet = NULL;
}

static bool open_table(struct top_screen *s, struct error *error)
{
	close_table(s);
	if (!top_view_open(&s->view, s->program->arena, s->options, error))
		return false;
	s->is_paused = false;
	s->refresh_at = system_now() + GLANCE;
	return true;
}

bool screen_open_table(struct top_screen *s)
{
	return open_table(s, &s->complaint);
}

static void count_detail(struct top_screen *s)
{
	top_detail_count(s->detail);
	s->page = PAGE_DETAIL;
	s->first_line = 0;
	s->is_paused = false;
	s->refresh_at = system_now() + s->options->board.interval;
}

/* The table's counters would take turns with the row's, so they are closed. */
void screen_open_detail(struct top_screen *s, size_t row)
{
	const struct top_table *table = &s->view.table;
	struct ranking *ranking = &s->options->display.ranking;

	s->detail = top_detail_new(s->program->arena, &s->view, s->sheet, row);
	s->kept_sort = table->sort;
	ranking->reverse = table->reverse;
	close_table(s);
	count_detail(s);
}

void screen_open_functions(struct top_screen *s)
{
	struct program own = *s->program;

	arena_reset(s->functions_arena);
	own.arena = s->functions_arena;
	s->page = PAGE_FUNCTIONS;
	s->first_line = 0;
	s->functions = arena_printf(own.arena, "\n Taking samples for %d s", PROFILE_SECONDS);
	screen_draw(s);
	s->functions =
		top_detail_profile(s->detail, &own, s->hooks, terminal_size(s->terminal).columns);
}

void screen_go_back(struct top_screen *s)
{
	s->first_line = 0;
	if (s->page == PAGE_HELP) {
		s->page = s->before_help;
	} else if (s->page == PAGE_FUNCTIONS) {
		arena_reset(s->functions_arena);
		count_detail(s);
	} else {
		arena_free(s->detail->arena);
		s->detail = NULL;
		s->page = PAGE_TABLE;
		if (screen_open_table(s) && s->kept_sort < s->view.table.columns.count)
			s->view.table.sort = s->kept_sort;
	}
}

static bool is_live(const struct top_screen *s)
{
	return !s->is_paused && (s->view.board || (s->detail && s->detail->m));
}

static void refresh(struct top_screen *s)
{
	const struct timing *timing = &s->options->board.measure.timing;

	s->refreshes += s->sheet || s->detail; /* the first glance is no interval */
	s->is_over |= timing->interval_count && s->refreshes > timing->interval_count;
	if (s->view.board)
		s->sheet = board_refresh(s->view.board);
	else
		top_detail_refresh(s->detail, terminal_size(s->terminal).columns);
	s->refresh_at = top_next_refresh(s->refresh_at, timing->interval);
}

static bool wait_for_news(struct top_screen *s, struct error *error)
{
	struct pollfd fds[] = { { .fd = STDIN_FILENO, .events = POLLIN },
				{ .fd = s->hooks->stop_fd, .events = POLLIN } };
	/* A resize may slip in before the wait, so even a still screen looks up now and then. */
	uint64_t deadline = is_live(s) ? s->refresh_at : NEVER;
	bool good;

	deadline = MIN(deadline, system_now() + SECOND);
	if (s->view.board)
		good = board_wait(s->view.board, deadline, fds, LENGTH(fds), error);
	else
		good = measure_wait(s->detail ? s->detail->m : NULL, deadline, fds, LENGTH(fds),
				    error);
	s->is_over |= (fds[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
	return good;
}

static bool take_keys(struct top_screen *s)
{
	bool has_any = false;

	while (!s->is_over && !process_signal()) {
		int key = terminal_key(s->terminal);

		if (key == PRESSED_NOTHING)
			break;
		screen_take_key(s, key);
		has_any = true;
	}
	return has_any;
}

static bool run(struct top_screen *s, struct error *error)
{
	screen_draw(s);
	while (!s->is_over && !process_signal()) {
		bool has_changed;

		if (!wait_for_news(s, error))
			return false;
		has_changed = take_keys(s);
		if (is_live(s) && system_now() >= s->refresh_at) {
			refresh(s);
			has_changed = true;
		}
		if (has_changed)
			screen_draw(s);
	}
	return true;
}

bool top_screen(struct program *program, struct top_options *options, const struct run_hooks *hooks,
		struct error *error)
{
	struct arena *own = arena_child(program->arena);
	struct top_screen s = { .program = program,
				.options = options,
				.hooks = hooks,
				.frame = arena_child(own),
				.functions_arena = arena_child(own) };
	bool good;

	if (!open_table(&s, error))
		return false;
	program_warn_all(program, options->board.measure.warnings);
	out_flush(program->messages);
	options->board.measure.warnings = NULL;
	s.terminal = terminal_open(own, error);
	good = s.terminal && run(&s, error);
	arena_free(own); /* so that a message goes to the ordinary screen */
	return good;
}
