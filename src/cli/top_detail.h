/* One row of top by itself: its trees and verdict as stat gives them, and its hottest functions. */
#pragma once

#include "cli/top.h"

#define PROFILE_SECONDS 2

struct top_detail {
	struct arena *arena, *text_arena;
	const char *title;
	const char *text, *verdict; /* the latest; the second may be empty */
	struct measure_request request;

	/* NULL while it is not being counted. */
	struct arena *counting;
	struct measurement *m;
};

/* Its text is that of the row's last interval. It borrows nothing from the view. */
struct top_detail *top_detail_new(struct arena *parent, const struct top_view *view,
				  const struct top_sheet *sheet, size_t row);
/* Count it alone, and a level deeper. If that fails, the text says why. */
void top_detail_count(struct top_detail *detail);
/* The text becomes that of all that has been counted so. */
void top_detail_refresh(struct top_detail *detail, size_t width);
/* Stop counting, and sample it for a while. The text is in the program's arena. */
const char *top_detail_profile(struct top_detail *detail, struct program *program,
			       const struct run_hooks *hooks, size_t width);
