/* The lines of top, for the screen and for --batch. */
#pragma once

#include "render/top_columns.h"

/* What the rows are, such as "212 processes in 1.0 s". */
const char *top_title(struct arena *arena, const struct top_table *table,
		      const struct top_sheet *sheet, size_t shown);
/* The whole machine's use of its CPUs, its memory bandwidth and its power. May be empty. */
const char *top_machine_line(struct arena *arena, const struct top_sheet *sheet);
/* Why the rows leave much of the machine's CPU time unexplained, or NULL. */
const char *top_remainder(struct arena *arena, const struct top_sheet *sheet);
/* One for each cause for which these rows lack a value, or have one in doubt. */
reason_list top_caveats(struct arena *arena, const struct top_table *table,
			const struct top_sheet *sheet, indexes rows);
/* The heading, and a line for each of `rows`. With a `width` of 0, nothing is left out. */
screen_lines top_table_lines(struct arena *arena, struct top_table *table,
			     const struct top_sheet *sheet, indexes rows, size_t width);
