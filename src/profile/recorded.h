/* A profile from a recording, as if it had just been taken. */
#pragma once

#include "profile/table.h"
#include "record/profile.h"
#include "record/replay.h"

static inline bool replay_is_profile(const struct replay *replay)
{
	return replay->recording->header.selection.sampled;
}

/* Reads the recording to its end. The run is borrowed from the replay. */
bool profile_replay(struct replay *replay, struct profiled_run *run, struct snapshot *snapshot,
		    struct error *error);
