/* One table of results from the two parts of each row: what the scan read, and what was counted. */
#pragma once

#include "top/row.h"

/* Whether the scan gives an event for rows of this target, so that it needs no counter. */
bool scan_supplies(const struct event *event, const struct target *target);

struct merge_request {
	top_rows rows;
	const struct results *counted; /* of the seats */
	uint64_t stretch;	       /* for which those were counted */
	const struct target *target;
	struct machine *machine;
};

/* It has a bucket for each row, in their order, and borrows from both. */
struct results *rows_merge(struct arena *arena, const struct merge_request *request);
