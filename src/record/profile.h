/*
 * A profile's sections of a recording. They stand before the one snapshot, so that a recording
 * which is cut off gives nothing, rather than shares of a part of the samples.
 */
#pragma once

#include "base/json.h"
#include "profile/profile.h"
#include "record/record.h"

/* As far as it has been read. */
struct recorded_profile {
	struct profile profile;
	const struct bucket_kind *kind; /* that it was first shown by */
	strings texts;			/* those that later rows may give by number */
};

void record_profile(struct arena *arena, struct out *out, const struct profile *profile,
		    const struct bucket_kind *kind);
/* False if the section is a profile's, and is damaged. */
bool recording_take_profile(struct recording *recording, json_t *section);
