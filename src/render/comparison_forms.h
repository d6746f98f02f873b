/* Shared by the files that render a comparison. */
#pragma once

#include "render/comparison.h"

/* comparison.c: words. */
/* With its sign, such as "+4.1%". */
const char *percent_text(struct arena *arena, double share);
/* Such as "[+3.0%, +5.2%]"; "" if there is none. */
const char *interval_text(struct arena *arena, const struct ratio *ratio);
/* Such as "B is 18 times faster than A (17.2 to 18.9)." */
const char *time_verdict(struct arena *arena, const struct comparison *comparison, size_t side);
/* Such as "10 runs: mean 51.2 ms, ...". */
const char *time_summary(struct arena *arena, const struct comparison *comparison, size_t side);
/* To about four digits, or whole. */
const char *amount_text(struct arena *arena, double amount);

struct time_unit {
	const char *name;
	double per_second;
};

struct time_unit time_unit_for(double seconds);

void write_comparison_text(struct arena *arena, struct out *out,
			   const struct comparison_view *view);
void write_comparison_markdown(struct arena *arena, struct out *out,
			       const struct comparison_view *view);
void write_comparison_json(struct arena *arena, struct out *out,
			   const struct comparison_view *view);
void write_comparison_csv(struct arena *arena, struct out *out, const struct comparison_view *view);
