/* The options that say what to count and how to sum it, which several commands take. */
#pragma once

#include "measure/measure.h"
#include "program/options.h"

struct request_options {
	struct arena *arena;
	struct measure_request request;
	bool as_perf; /* the output is in one of perf's formats */
	strings paths;
	bool all_user, all_kernel, bucket_kind_given;
};

void request_options_add_events(struct request_options *asked, option_list *options);
void request_options_add_targets(struct request_options *asked, option_list *options);
void request_options_add_buckets(struct request_options *asked, option_list *options);
/* Complete the request once the options are read. With nothing named, it gets the default set. */
bool request_options_finish(struct request_options *asked, struct error *error);

#define EVENTS_PATH_OPTION(paths)                                                             \
	{                                                                                     \
		"events-path", 0, OPTION_LIST, paths, "PATH", "read drop-in tables from PATH" \
	}

/* The paths joined with colons, or NULL if none was given. */
const char *events_path_of(struct arena *arena, strings paths);
