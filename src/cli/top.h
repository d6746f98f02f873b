/* Shared by the parts of the top command. */
#pragma once

#include "cli/cli.h"
#include "cli/display.h"
#include "render/top_lines.h"

/* Before the first interval, a glance finds what is at work, and so gets counters. */
#define GLANCE (150 * MILLISECOND)

struct top_options {
	struct request_options asked;
	struct display display;
	struct board_request board; /* with what `asked` came to */
	const char *match;
	bool batch, hides_idle;
};

/* A board with the table that shows it. */
struct top_view {
	struct arena *arena;
	struct board *board;
	struct top_table table;
};

/* On failure nothing is left open. */
bool top_view_open(struct top_view *view, struct arena *parent, const struct top_options *options,
		   struct error *error);
/* The deadline after this one. Those that were missed are left out. */
uint64_t top_next_refresh(uint64_t deadline, uint64_t interval);

bool top_batch(struct program *program, struct top_options *options, const struct run_hooks *hooks,
	       struct error *error);
bool top_screen(struct program *program, struct top_options *options, const struct run_hooks *hooks,
		struct error *error);
