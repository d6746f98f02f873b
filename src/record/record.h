/* Recordings: a header, then the raw readings as the run goes. docs/recordings.md has the format.
 */
#pragma once

#include <stdio.h>

#include "base/out.h"
#include "resolve/resolve.h"
#include "result/aggregator.h"

#define RECORDING_FORMAT "hwmetric-recording"
/* Version 2 can grow, by sections and needs. A recording with neither is written as version 1. */
#define RECORDING_VERSION 2

/* All that is needed to turn the snapshots into results again, on any machine. */
struct header {
	const char *title;
	struct catalog *catalog; /* with its machine */
	struct target target;
	struct selection selection;
	struct refusals refusals;
	struct plan *plan;
	struct result_options result;
	bool has_intervals, has_repeats, has_summary;
	bool has_sections; /* lines that a reader may pass over will follow */
	struct notes notes;
};

void record_header(struct arena *arena, struct out *out, const struct header *header,
		   const struct graph *graph);
void record_snapshot(struct out *out, const struct plan *plan, const struct snapshot *snapshot);
void record_slice(struct out *out, const struct plan *plan, const uint64_t *cells);
void record_note(struct arena *arena, struct out *out, const struct reason *note);
void record_end(struct out *out);

struct recording {
	struct arena *arena, *scratch;
	const char *path;
	FILE *file;
	char *line;
	size_t line_room, line_number;
	struct header header;
	struct map keys; /* of the events that the run knew */
	uint64_t *cells;
	const struct plan *one_thread;	  /* for newcomers; NULL if there can be none */
	struct feed *feed;		  /* which is given the slices; may be NULL */
	struct recorded_profile *profile; /* NULL unless it has one, and that is sound so far */
	bool complete;			  /* its last line has been read */
};

/* Reads the header. The file is closed with the arena. */
struct recording *recording_open(struct arena *arena, const char *path, struct error *error);
/* False at the end, or at the first line that is cut off or damaged. Notes go to the header's. */
bool recording_next(struct recording *recording, struct snapshot *snapshot);
/* Whether a file starts as a recording does. */
bool is_recording(const char *path);
