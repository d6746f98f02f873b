/* The results of `hwmetric test --hardware`, as text or as JSON lines. */
#pragma once

#include "base/out.h"
#include "selftest/selftest.h"

/* Set the first three members, and leave the rest zero. */
struct selftest_renderer {
	struct arena *arena;
	struct out *out;
	bool json;

	size_t totals[CHECK_RESULTS];
	const char *meaning; /* the last that was printed for a pass */
	strings failed;	     /* the events and metrics that did */
};

void render_selftest_header(struct selftest_renderer *r, const struct selftest_header *header);
void render_selftest_check(struct selftest_renderer *r, const struct check *check);
void render_selftest_end(struct selftest_renderer *r);
