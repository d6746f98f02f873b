/* A value in a table that has a row for each bucket. */
#pragma once

#include "render/rows.h"

/* Of a count or a metric. */
struct column {
	const struct tally *tally;
	const struct output *output;
};

struct cell {
	const char *number;	      /* empty if the bucket has nothing to say */
	const char *trust;	      /* how sure that is, such as " ±2.4"; may be empty */
	char mark;		      /* '*' past its threshold, '~' perhaps, '?' in doubt; or 0 */
	const struct reason *absence; /* may be NULL */
};

struct cell cell_at(struct arena *arena, const struct render_options *options,
		    const struct results *results, size_t bucket, struct column column);
/* Its name, with its unit unless that says nothing. */
const char *column_title(struct arena *arena, struct column column);
/* The last node of each bottleneck, or in brackets why there is none. Empty with no trees. */
const char *verdict_cell(struct arena *arena, const struct results *results, size_t bucket);
int metric_decimals(const struct metric_value *value);
