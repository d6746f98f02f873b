/* A profile for people, and for flame graphs. The other formats take its results as they are. */
#pragma once

#include "profile/hotspots.h"
#include "render/fit.h"
#include "render/render.h"

/* Rows of text and of a page, unless the user says otherwise. */
#define USUAL_PROFILE_ROWS 15
#define USUAL_PAGE_ROWS 50

/* The table, the hotspots and the notes. The renderer's graph is the table's. */
void render_profile_text(struct renderer *renderer, const struct profile_table *table,
			 hotspot_list hotspots);
/* What each loses, its hot lines, and what to try. */
void render_hotspots(struct renderer *renderer, const struct profile_table *table,
		     hotspot_list hotspots);
/* One self-contained page. `table` is the one that it shows, and may be `functions`. */
void render_profile_page(struct renderer *renderer, const struct profile_table *functions,
			 const struct profile_table *table);
/* A line for each call chain: its frames from the outermost, and its part of the table's lead. */
void render_folded(struct arena *arena, struct out *out, const struct profile_table *table);

/* A value to the digits that its interval bears out, such as "1.52 ±0.04" or "50.0k ±2.5k". */
const char *estimate_text(struct arena *arena, double value, double margin);

/* A count or a metric in a table. Its text means nothing if it has a reason. */
struct profile_cell {
	const char *text;
	const struct reason *reason, *doubt;
};

struct profile_cell cell_of_count(struct arena *arena, const struct tally *tally,
				  const struct count *count);
struct profile_cell cell_of_metric(struct arena *arena, const struct metric_value *value);
/* The margin of a count's share of a total that it is part of. */
double share_margin(const struct count *count, double total);
/* "22.8% ±1.6" */
const char *share_text(struct arena *arena, double share, double margin);
double total_of(const struct profile_table *table, const struct tally *tally);
/* "the time", or the event that shares are of. */
const char *lead_name(const struct profile_table *table);
/* Whether level 1 was measured. */
bool has_topdown(const struct graph *graph);
/* Whether a count gets a column. */
bool shows_count(const struct renderer *renderer, const struct profile_table *table,
		 const struct shown *shown);
/* "0.731 s on a CPU in 0.757 s; 2,896 samples" */
const char *profile_summary(struct arena *arena, const struct profile_table *table);

/* "(app) has 40% of the time, and loses 29% of all the time", to follow the function's name. */
const char *hotspot_text(struct arena *arena, const struct profile_table *table,
			 const struct hotspot *hotspot);
/* The bottleneck or, if nothing stalls, the node whose advice applies. May be NULL. */
const struct node *node_to_name(const struct topdown *tree);
/* "Bottleneck: ...", or why none is named. NULL if there is nothing to say. */
const char *verdict_text(struct arena *arena, const struct topdown *tree);

/* In JSON and CSV, rows for the whole run. They follow those of the buckets. */
void render_profile_totals(struct renderer *r, const struct results *totals);
