/* How a profile is shown: the options and the printing that profile and report share. */
#pragma once

#include "cli/display.h"
#include "profile/collector.h"
#include "profile/table.h"

struct profile_view {
	const char *by; /* NULL unless it was given */
	unsigned limit; /* 0 unless it was given */

	const struct bucket_kind *kind;
	bool folded, shows_all;
	const char *focus; /* the top-down node to look for; may be NULL */
};

void profile_view_add_options(struct profile_view *view, struct arena *arena, option_list *options);
/* In place of display_check(). */
bool profile_view_check(struct profile_view *view, struct display *display, struct error *error);
/* Whether the display's options make sense for a profile with this graph. */
bool profile_view_suits(const struct display *display, const struct graph *graph,
			struct error *error);
/* Look up the lines and source that any view of a recording may want. */
void profile_view_add_source(struct arena *arena, const struct profiled_run *run,
			     struct collector *collector);
/* The display is open. With a `collector`, the lines that are needed are looked up. */
bool profile_view_show(const struct profile_view *view, struct display *display,
		       const struct profiled_run *run, struct collector *collector,
		       struct error *error);
/* The HTML page, to a destination that is open. The display need not be. */
bool profile_view_write_page(const struct profile_view *view, const struct display *display,
			     const struct profiled_run *run, struct collector *collector,
			     struct destination *page, struct error *error);
