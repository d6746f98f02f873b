#include "profile/recorded.h"

static uint64_t samples_in(profile_counts counts)
{
	uint64_t samples = 0;

	EACH(count, counts)
		samples += count->sum.samples;
	return samples;
}

static bool is_whole(const struct recorded_profile *recorded)
{
	const struct profile *profile = &recorded->profile;

	return recorded->kind && samples_in(profile->by_stack) == profile->totals.taken &&
	       samples_in(profile->by_thread) == profile->totals.taken;
}

bool profile_replay(struct replay *replay, struct profiled_run *run, struct snapshot *snapshot,
		    struct error *error)
{
	struct recording *recording = replay->recording;
	struct header *header = &recording->header;
	struct snapshot another;

	if (!replay_next(replay, snapshot) || recording_next(recording, &another) ||
	    !recording->profile || !is_whole(recording->profile) || header->plan->passes > 1)
		return FAIL(error, ERROR_FAILED,
			    "%s: the profile is cut off or damaged, at or before line %zu",
			    recording->path, recording->line_number);
	*run = (struct profiled_run){ .profile = &recording->profile->profile,
				      .request = { .graph = replay->graph,
						   .plan = header->plan,
						   .target = &header->target,
						   .machine = header->catalog->machine,
						   .options = header->result,
						   .notes = &header->notes },
				      .counted = replay->aggregator };
	return true;
}
