/* Shared by the two forms of text: a row for each value, and a table with a row for each bucket. */
#pragma once

#include "render/cells.h"

enum {
	TIME_WIDTH = 12,
	VALUE_WIDTH = 18
};

struct page {
	struct renderer *r;
	const struct results *results;
	double coverage;
	reason_list absences, doubts;
};

/* text.c */
void add_metric_absence(struct page *page, const struct output *output,
			const struct reason *reason);
/* "34%", with a decimal near either end. */
const char *percent_of(struct arena *arena, double share);
const char *coverage_text(struct arena *arena, double coverage);
/* What text_trust() writes. */
strings trust_remarks(struct renderer *r, const struct metric_value *value);

/* text_list.c */
void write_list(struct page *page);

/* text_table.c */
bool wants_table(const struct renderer *r, const struct results *results);
void write_table(struct page *page);
