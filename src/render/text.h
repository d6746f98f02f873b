/* Shared by the two forms of text: a row for each value, and a table with a row for each bucket. */
#pragma once

#include "render/cells.h"

enum {
	TIME_WIDTH = 12
};

/* The same for every block of a run, so that rows stay aligned. */
struct widths {
	ptrdiff_t bucket, unit, name;
};

struct page {
	struct renderer *r;
	const struct results *results;
	struct widths counts, metrics; /* the same under -I, where their rows mingle */
	double coverage;
	reason_list absences, doubts;
};

/* text.c */
void add_metric_absence(struct page *page, const struct output *output,
			const struct reason *reason);

/* text_table.c */
bool wants_table(const struct renderer *r, const struct results *results);
void write_table(struct page *page);
