/* The header's booleans and needs, by the names under which they are stored. */
#pragma once

#include "record/record.h"

#define STORED(name, member)                          \
	{                                             \
		name, offsetof(struct header, member) \
	}

static const struct {
	const char *name;
	size_t offset;
} stored_flags[] = {
	STORED("intervals", has_intervals),
	STORED("repeats", has_repeats),
	STORED("summary", has_summary),
	STORED("sections", has_sections),
	STORED("all_cpus", target.all_cpus),
	STORED("every_task", target.every_task),
	STORED("inherit", target.inherit),
	STORED("sample_latency", selection.sample_latency),
	STORED("sampled", selection.sampled),
	STORED("share_counters", selection.share_counters),
	STORED("no_threshold", selection.no_threshold),
	STORED("no_merge", selection.no_merge),
	STORED("hybrid_merge", selection.hybrid_merge),
	STORED("user_only", refusals.user_only),
	STORED("exclude_guest", refusals.exclude_guest),
	STORED("no_sharing", refusals.no_sharing),
	STORED("no_scale", result.no_scale),
	STORED("time_scaling", result.time_scaling),
};

/* --per-thread can find threads at any time, and an attach can find some after the plan is made. */
static inline bool may_have_newcomers(const struct header *header)
{
	return bucket_kind_of(header->result.bucket_kind)->basis == BUCKETS_OF_THREADS ||
	       header->target.kind == TARGET_THREADS;
}

static inline bool holds_profile(const struct header *header)
{
	return header->selection.sampled;
}

/* What a reader must know of, since it would give wrong numbers if it passed that over. */
static const struct {
	const char *name;
	bool (*applies)(const struct header *header);
} stored_needs[] = {
	{ "newcomers", may_have_newcomers },
	{ "profile", holds_profile },
};
