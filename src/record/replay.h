/* A recording, resolved again so that its snapshots give results. */
#pragma once

#include "record/record.h"

struct replay_request {
	strings metrics;	 /* in place of those recorded; may be empty */
	const char *events_path; /* for those metrics; NULL for the environment's */
	struct perf_layout perf_layout;
	struct result_options result;
	bool as_perf;	   /* the default set is to have only the rows that perf's has */
	bool keeps_events; /* those that were recorded stay beside the new metrics */
	bool bucket_kind_given, hybrid_merge;
};

struct replay {
	struct recording *recording;
	struct catalog *catalog; /* the recording's, or a wider one for other metrics */
	struct graph *graph;
	struct aggregator *aggregator;
	struct feed *feed;
	struct newcomer_feeds *newcomers; /* may be NULL */
	strings warnings;		  /* about the tables */
};

struct replay *replay_new(struct arena *arena, struct recording *recording,
			  const struct replay_request *request, struct error *error);
/* Add the next snapshot to the results. False at the end. */
bool replay_next(struct replay *replay, struct snapshot *snapshot);
/* What to say of a recording that turned out not to be complete. */
const struct reason *replay_damage(const struct replay *replay);
