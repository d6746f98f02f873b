#pragma once

#include "base/out.h"
#include "inspect/perf_listing.h"

struct listing_style {
	bool json, names_only, descriptions, long_descriptions, details;
	size_t width; /* at which perf's layout wraps */
};

void render_listing(struct arena *arena, struct out *out, item_list items,
		    const struct listing_style *style);
void render_perf_listing(struct arena *arena, struct out *out, perf_items items,
			 const struct listing_style *style);
