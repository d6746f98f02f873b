/* From the runs of a comparison to its answers: changed, unchanged, or cannot tell. */
#pragma once

#include "result/comparison.h"

/* That any one row's intervals miss, over all the looks and sides. */
#define COMPARISON_RISK 0.05

/* One row's change so far, as if there were no other rows. */
struct change judge_row(const struct comparison *comparison, const struct compared *row,
			size_t side);
/* Once all the runs are in: fill in every row's changes, and add the notes on them. */
void judge_comparison(struct comparison *comparison);
