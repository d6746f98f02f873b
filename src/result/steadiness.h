/* Whether a series of runs has outliers, or drifts. */
#pragma once

#include "base/reason.h"
#include "result/statistics.h"

/* Add a note about `name` for each. `values` are in the order of the runs, with no NAN. */
void note_unsteadiness(struct arena *scratch, numbers values, const char *name,
		       struct notes *notes);
