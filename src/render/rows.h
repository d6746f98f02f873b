/* What the formats share. */
#pragma once

#include <assert.h>

#include "render/render.h"

/* A count, a metric, or a count with the first metric beside it. */
struct result_row {
	const struct results *results;
	const struct bucket *bucket;
	const struct tally *tally;
	const struct count *count;
	const struct output *output;
	const struct metric_value *value;
	const char *heading; /* the row starts this part of the default set */

	/* Only in perf's own rows. */
	const char *name; /* of the count */
	bool is_further;  /* it has one more metric for the count of the row before */
	bool is_last;	  /* for that count */
};

typedef void (*row_writer)(struct renderer *renderer, const struct result_row *row);

/* In perf's order: by event under -A and --per-thread, else by bucket. */
void rows_write(struct renderer *renderer, const struct results *results, row_writer write);
/* The same in exactly perf's rows. One that has a count and no tally does not print the count. */
void perf_rows_write(struct renderer *renderer, const struct results *results, row_writer write);

/* A metric under --metric-only. */
struct metric_column {
	const struct output *output;
	const struct metric_value *value; /* NULL if perf leaves it out of this bucket's row */
};

typedef VEC(struct metric_column) column_list;

/* Borrowed until the next render(). With no results, for the header, it has every column. */
column_list columns_of(struct renderer *renderer, const struct results *results, size_t bucket);
bool count_is_printed(const struct renderer *renderer, const struct count *count, size_t bucket);
/* Whether it has no row to print. */
bool bucket_is_empty(const struct renderer *renderer, const struct results *results, size_t bucket);
/* Whether it has a row of its own, and not only one that the first bucket prints for all. */
bool bucket_has_values(const struct renderer *renderer, const struct results *results,
		       size_t bucket);
bool bucket_has_metrics(const struct results *results, size_t bucket);
/* The readings in a bucket, of its most widely read count. */
unsigned bucket_readings(const struct results *results, size_t bucket);

/* As printed: scaled, and whole if the scale is. */
double count_number(const struct tally *tally, const struct count *count);
struct bounds count_bounds(const struct tally *tally, const struct count *count);
int count_decimals(const struct tally *tally);
/* "±2.4" in the value's own unit, and "±3.1%" of a count. Empty for an exact one. */
const char *margin_text(struct arena *arena, struct bounds bounds, double value, int decimals);
const char *count_margin_text(struct arena *arena, const struct tally *tally,
			      const struct count *count);
int perf_decimals(const struct output *output);
const char *count_absence(const struct count *count);
const char *tally_pmu(struct arena *arena, const struct tally *tally);
/* Whether an event's own entry defines it. */
bool is_ratio(const struct output *output);
/* An output's label under --metric-only in perf's formats, where no two may be the same. */
const char *column_name(struct renderer *renderer, size_t output);
const char *bucket_title(struct arena *arena, const struct bucket *bucket);
const char *threshold_name(enum threshold threshold);
/* One reason for each cause, with the names of the values that the format shows. */
reason_list doubts_of(struct arena *arena, const struct renderer *renderer,
		      const struct results *results);
/* What stands beside a value that is in doubt. */
const char *doubt_mark(const struct reason *doubt);

static inline size_t output_index(const struct renderer *renderer, const struct output *output)
{
	size_t index = (size_t)(output - renderer->graph->outputs.at);

	assert(index < renderer->graph->outputs.count);
	return index;
}

void render_text(struct renderer *renderer, const struct results *results);
/* That of the elapsed time, or else those of the pipeline. */
void render_trees(struct renderer *renderer, const struct results *results, size_t bucket,
		  bool of_time);
/* Whether a node of the default set had too little of the time to be worth a row of text. */
bool is_minor_default(const struct output *output, const struct metric_value *value);
void render_perf_text(struct renderer *renderer, const struct results *results);
void render_perf_csv(struct renderer *renderer, const struct results *results);
void render_perf_json(struct renderer *renderer, const struct results *results);
void render_schema(struct renderer *renderer, const struct results *results);

/* For text, after a metric: its spread over repeats, and under -v its coverage. */
void text_trust(struct renderer *renderer, const struct metric_value *value);
void text_colour(struct renderer *renderer, const char *code);
#define COLOUR_BAD "1;31"
#define COLOUR_ODD "1;33"
#define COLOUR_DIM "2"
#define COLOUR_BOLD "1"
#define COLOUR_OFF "0"
