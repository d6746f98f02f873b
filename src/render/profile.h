/* A profile for people, and for flame graphs. The other formats take its results as they are. */
#pragma once

#include "profile/hotspots.h"
#include "render/render.h"

/* Rows of text, unless the user says otherwise. */
#define USUAL_PROFILE_ROWS 15

/* The table, the hotspots and the notes. The renderer's graph is the table's. */
void render_profile_text(struct renderer *renderer, const struct profile_table *table,
			 hotspot_list hotspots);
/* What each loses, its hot lines, and what to try. */
void render_hotspots(struct renderer *renderer, const struct profile_table *table,
		     hotspot_list hotspots);
/* A line for each call chain: its frames from the outermost, and its part of the table's lead. */
void render_folded(struct arena *arena, struct out *out, const struct profile_table *table);

/* `text` in at most `width` columns, with its end cut off, or with `keep_end` its start. */
const char *text_to_fit(struct arena *arena, const char *text, size_t width, bool keep_end);
/* A value to the digits that its interval bears out, such as "1.52 ±0.04" or "50.0k ±2.5k". */
const char *estimate_text(struct arena *arena, double value, double margin);
