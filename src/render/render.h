/* Results to text, in a file for each format. */
#pragma once

#include "base/out.h"
#include "base/wording.h"
#include "render/layout.h"

enum output_format {
	FORMAT_TEXT,
	FORMAT_PERF_CSV,
	FORMAT_PERF_JSON,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_PERF_TEXT,
};

static inline bool is_perf_format(enum output_format format)
{
	return format == FORMAT_PERF_CSV || format == FORMAT_PERF_JSON ||
	       format == FORMAT_PERF_TEXT;
}

/* The version of --format=csv and --format=json, and of the other JSON forms. */
#define SCHEMA_VERSION 1

struct render_options {
	enum output_format format;
	const char *separator; /* of FORMAT_PERF_CSV */
	const char *title;     /* what was measured */
	const char *cpuid;
	bool metric_only, verbose, hide_zero, hide_idle;
	bool has_intervals, has_repeats, has_cgroups;
	bool bare_summary; /* no "summary" in place of the time */
	bool table;	   /* list the time of each run */
	bool terminal, colour, grouped_digits, clear;
	bool as_perf;		    /* perf's rows, fields and keys, and no others */
	bool watchdog_on, no_usage; /* for the foot of perf's text */
	bool is_ranked;		    /* by --sort or --top */
	size_t width;		    /* of the terminal; 0 if the output is none */
	bool no_verdict;	    /* the tree is one step of a drill-down */
	bool inline_notes;	    /* the output shares its stream with warnings */
};

struct renderer {
	struct arena *arena, *scratch;
	struct out *out;
	struct render_options options;
	const struct graph *graph;
	struct layout layout;
	const char **labels, **pmus; /* by output */
	const reason_list *notes;    /* those of the last results */
	size_t notes_done, blocks;
	size_t left_out;			 /* buckets of the block in hand, by --top */
	struct table_memory *table;		 /* NULL until text has been a table */
	size_t rows_since_header, rows_in_block; /* of text under -I, unless it is a table */
	bool has_explained;			 /* what ± means */
	struct map causes_said;
	strings doubt_lines; /* of the block in hand, for the first row to carry with the notes */
};

struct renderer *renderer_new(struct arena *arena, struct out *out,
			      const struct render_options *options, const struct graph *graph);
void render(struct renderer *renderer, const struct results *results);
/* The notes that the format has no place for, and that have not been taken yet. */
reason_list renderer_take_notes(struct renderer *renderer);

/* A line for each doubt that the format has no field for. Borrowed until the next render(). */
strings renderer_doubt_lines(struct renderer *renderer, const struct results *results);

void render_plan(struct arena *arena, struct out *out, const struct graph *graph,
		 const struct plan *plan, reason_list notes, bool json);
/* A record of the kind "bottleneck": a row of --format=csv, and otherwise a line of JSON. */
void render_finding(struct renderer *renderer, const struct results *results, size_t bucket,
		    const struct finding *finding);
/* The same as a row of -x. */
void render_perf_csv_finding(struct renderer *renderer, const struct results *results,
			     const struct finding *finding);
/* The lines of one top-down tree's bottleneck: what it means, and what to try. */
void render_advice(struct out *out, const struct entry *entry);
