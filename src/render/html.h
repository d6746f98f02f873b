/* One self-contained page: the tree, the numbers with their coverage, and each over time. */
#pragma once

#include "render/render.h"

/* Keeps a bounded number of points, however many intervals it is given. */
struct timeline *timeline_new(struct arena *arena, const struct results *shape);
void timeline_add(struct timeline *timeline, const struct results *interval);
/* `timeline` may be NULL. */
void render_html(struct renderer *renderer, struct machine *machine, const struct results *total,
		 const struct timeline *timeline);

/* The start of any page, with the styles that they share. */
void html_start(struct out *out);
/* Someone's text between two pieces of our own markup. */
void html_element(struct out *out, const char *open, const char *text, const char *close);

/* timeline.c: a chart for each metric, and for each count that was asked for. */
void render_charts(struct renderer *renderer, const struct results *total,
		   const struct timeline *timeline);
/* Opens a paragraph with the host, the date, the kernel and the CPU. */
void html_origin(struct renderer *renderer, struct machine *machine);
