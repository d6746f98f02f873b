/* What the parts of a profile's HTML page share. */
#pragma once

#include "profile/annotation.h"
#include "render/html.h"
#include "render/profile.h"

/* Each has a colour. Those of the top-down are in the order of its bar. */
enum hue {
	HUE_RETIRING,
	HUE_FRONT_END,
	HUE_SPECULATION,
	HUE_MEMORY,
	HUE_CORE,
	HUE_BACK_END,
	HUE_OTHER,
	HUE_UNCLEAR,
	/* Without a top-down: */
	HUE_USER,
	HUE_INLINED,
	HUE_KERNEL,
	HUE_THREAD,
	HUES
};

struct page {
	struct renderer *r;
	bool has_topdown;
	const struct profile_table *functions;
	struct annotation *annotations; /* of its first rows */
	size_t annotated;
	bool hue_is_used[HUES]; /* since the last legend */
};

/* What a bucket's top-down says, in a colour, a word or two, and a sentence. */
struct diagnosis {
	enum hue hue;
	const char *brief; /* "" if it is unclear */
	const char *text;
};

/* profile_page.c */

/* A long name is shortened, and is whole in its title. */
void write_function_name(struct out *out, const struct profile_function *function);

/* page_topdown.c */

struct diagnosis diagnose(struct arena *arena, const struct results *results, size_t bucket);
/* The name of the hue's class, which puts it in the next legend. */
const char *hue_class(struct page *page, enum hue hue);
void write_hue_styles(struct out *out);
void write_hue_legend(struct page *page);
/* Two cells: the bar, and the bottleneck's name. */
void write_topdown_cells(struct page *page, const struct results *results, size_t bucket);

/* page_flame.c */

void write_flame_graphs(struct page *page);

/* page_source.c */

/* Whether the function of a row of `page->functions` has a listing, whose id is "f" and the row. */
bool has_listing(const struct page *page, size_t row);
void write_listings(struct page *page, hotspot_list hotspots);
