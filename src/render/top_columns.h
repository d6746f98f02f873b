/* The columns of top: what each shows of a row, and how it orders the rows. */
#pragma once

#include "render/cells.h"
#include "render/screen.h"
#include "result/ranking.h"
#include "top/board.h"

enum top_column_kind {
	COLUMN_ID,
	COLUMN_NAME,
	COLUMN_BRIEF, /* one of the usual numbers, in little room */
	COLUMN_VALUE, /* one that was asked for, as stat shows it */
	COLUMN_BAR,
	COLUMN_VERDICT,
};

enum {
	BAR_PARTS = 4,
	BAR_WIDTH = 10
};

struct top_column {
	enum top_column_kind kind;
	const char *title;
	const char *meaning; /* NULL if the title says it */
	size_t width;	     /* the most that it has needed */

	/* On a hybrid CPU a key has an output for each core type. */
	struct sort_key keys[BAR_PARTS]; /* only a bar has more than one */
	double scale;
	int decimals;
};

struct top_table {
	VEC(struct top_column) columns;
	size_t sort;  /* the column */
	bool reverse; /* the smallest first, or the last in the alphabet */
	bool hides_idle;
	const char *match; /* only rows with this in their name or id; may be NULL */
	size_t skipped;	   /* columns after the name, so that the sorted one is in sight */
};

/* top_columns.c */
/* The usual columns, or if `is_asked` the CPU use and each value of the graph. */
struct top_table top_table_new(struct arena *arena, struct setup setup, bool is_asked);
/* By a column's title or a metric's name, which gets a column if it has none. */
bool top_table_sort_by(struct arena *arena, struct top_table *table, const struct graph *graph,
		       const char *name, struct error *error);
/* By its own name or its common one. False if the graph has no such metric. */
bool top_find_metric(struct arena *arena, const struct graph *graph, const char *name,
		     struct sort_key *key);

/* top_order.c */
/* The rows to show, in their order. */
indexes top_table_order(struct arena *arena, const struct top_table *table,
			const struct top_sheet *sheet);

/* top_cells.c */
/* NULL if it has no value. */
const struct metric_value *top_metric_at(const struct sort_key *key, const struct results *results,
					 size_t row);
/* Empty for an idle row. */
const char *top_verdict(struct arena *arena, const struct top_sheet *sheet, size_t row);
/* The pieces of one cell, from column 0. */
struct screen_line top_cell(struct arena *arena, const struct top_column *column,
			    const struct top_sheet *sheet, size_t row);
/* False if the row has no value of that metric. */
bool top_number(struct arena *arena, const struct results *results, size_t bucket, const char *name,
		double *number);
