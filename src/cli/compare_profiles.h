/* compare, where the recordings are profiles. */
#pragma once

#include "cli/compare.h"
#include "profile/recorded.h"
#include "render/profile_comparison.h"

struct compared_profiles {
	VEC(struct profiled_run) runs; /* none unless profiles are compared */
	struct profile_difference *difference;
};

/* Read the next side's recording. */
bool profiles_read(struct compared_profiles *profiles, const struct compare_options *options,
		   struct replay *replay, struct side *side, struct error *error);
/* Once all the recordings are read, give the comparison its rows. */
bool profiles_finish(struct compared_profiles *profiles, const struct compare_options *options,
		     struct comparison *comparison, struct error *error);
