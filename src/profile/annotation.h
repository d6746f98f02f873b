/* The lines of one function that its samples fell on, with results for each, and those around them.
 */
#pragma once

#include "profile/table.h"

struct annotated_line {
	struct source_line source; /* its text is NULL unless the profile has it */
	/* Shares of the function's part of the lead: of its own code, and with what it inlines. */
	double own, with_inlined;
	size_t bucket; /* NO_INDEX if no sample fell on it */
};

struct annotation {
	/* By file and then line. The function's own file is first. None if it has no lines. */
	VEC(struct annotated_line) lines;
	const struct results *results;
	double total; /* the function's part of the lead */
	double shown; /* the share of the function that is on these lines, or inlined in them */
};

/* How many of the first rows of a table by function are worth annotating. */
size_t annotated_rows(const struct profile_table *table);
struct annotation annotation_of(struct arena *arena, const struct profile_table *table, size_t row);
