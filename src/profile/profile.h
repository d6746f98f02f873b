/*
 * A finished profile, as plain data: where the samples fell, with names that need no file. It is
 * the same whether it was just taken or comes from a recording. table.h makes results of it.
 *
 *     count ─▶ stack ─▶ place ─▶ function          count ─▶ thread
 *                └─▶ its caller's stack
 *
 * Every sample is counted twice: once for its stack, and once for its thread. The product of the
 * two would grow with the length of the run. Names are other people's text.
 */
#pragma once

#include "sample/sampler.h"
#include "symbols/symbols.h"

#define NO_CALLER UINT32_MAX

struct source_line {
	const char *file;
	unsigned line;
	const char *text;
};

struct profile_function {
	const char *name;	/* demangled */
	const char *short_name; /* without parameters and template arguments */
	const char *module;	/* such as "libc.so.6" or "[kernel]" */
	bool is_kernel;
	const char *label;		/* the name, and what tells it from others of that name */
	VEC(struct source_line) source; /* the lines that its page shows, if they could be read */
};

/* One instruction, or for a caller one call. */
struct profile_place {
	uint32_t function; /* that it was compiled into */
	/* Its line, then those of the calls that were inlined. None unless they were asked for. */
	source_frames frames;
	const char *text; /* of its line; NULL unless that is a hot one, and could be read */
};

/* Without call chains, no stack has a caller. */
struct profile_stack {
	uint32_t place;
	uint32_t caller;     /* an earlier stack, or NO_CALLER */
	const char *command; /* the thread's name at the time */
};

struct profile_thread {
	pid_t pid,
		tid; /* both are -1 for the threads of one name that were too many to keep apart */
	const char *name, *process_name;
};

struct sample_sum {
	uint64_t samples;
	double periods, squares; /* the sums of the samples' periods, and of their squares */
};

/* The samples of one stream in one stack, or in one thread. */
struct profile_count {
	uint32_t origin; /* the index of that stack or thread */
	struct stream stream;
	struct sample_sum sum;
};

typedef VEC(struct profile_count) profile_counts;

struct profile {
	struct sampling sampling;
	struct sampler_totals totals;
	VEC(struct profile_function) functions;
	VEC(struct profile_place) places;
	VEC(struct profile_stack) stacks;
	VEC(struct profile_thread) threads;
	profile_counts by_stack, by_thread;
};

static inline const struct profile_place *place_of_stack(const struct profile *profile,
							 size_t stack)
{
	return &profile->places.at[profile->stacks.at[stack].place];
}

static inline const struct profile_function *function_of_place(const struct profile *profile,
							       const struct profile_place *place)
{
	return &profile->functions.at[place->function];
}

/* Give each function a label of its own. */
void profile_label_functions(struct arena *arena, struct profile *profile);
