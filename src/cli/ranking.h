/* --sort, --reverse and --top. */
#pragma once

#include "program/options.h"
#include "render/render.h"
#include "result/ranking.h"

struct ranking {
	const char *sort;
	unsigned top; /* 0 for all */
	bool reverse;

	struct sort_key key;
	struct arena *arena; /* of the last results */
};

void ranking_add_options(struct ranking *ranking, struct arena *arena, option_list *options);
bool ranking_is_asked(const struct ranking *ranking);
bool ranking_start(struct ranking *ranking, struct arena *arena, const struct graph *graph,
		   struct error *error);
/* The buckets to print, in their order. Borrowed until the next call. */
const struct results *ranking_apply(struct ranking *ranking, struct renderer *renderer,
				    const struct results *results);
