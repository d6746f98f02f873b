/* From the estimates of events to the counts of tallies, each with a value or a reason. */
#pragma once

#include "result/bucket_table.h"

struct count_former *count_former_new(struct arena *arena, const struct result_request *request);
/*
 * Fill `counts`, by bucket and then tally, from the rows' last stretch or their whole run. Their
 * reasons last until the next call.
 */
void counts_form(struct count_former *former, row_list rows, bool of_stretch, struct count *counts);
/* Whether an output's inputs are counted over the same moments, so that their ratios are exact. */
bool inputs_share_groups(const struct count_former *former, const struct output *output);
