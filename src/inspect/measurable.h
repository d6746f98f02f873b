/* Which entries of a listing this machine can give a value for. */
#pragma once

#include "inspect/listing.h"

/* Every PMU has the names of the generic events, and only the kernel knows which it counts. */
bool kernel_has_generic_event(struct inspector *inspector, const struct pmu *pmu, const char *name);
/* A group is kept if one of its metrics is. */
item_list listing_keep_measurable(struct inspector *inspector, item_list items);
