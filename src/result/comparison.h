/*
 * The same counts and metrics over the runs of several *sides*: commands or recordings. Each side
 * after the first is compared with the first. Add the runs, then judge them (judge.h).
 */
#pragma once

#include "result/ratio.h"
#include "result/results.h"

struct side {
	const char *label; /* "A", "B" and so on */
	const char *title;
	bool is_recording, is_profile;
	bool was_cut_short; /* a run was stopped before its command ended */
	unsigned runs, failed_runs;
	struct notes notes;
	const struct reason *lack; /* of a row that only other sides have */
};

/* One row's values on one side. */
struct observed {
	numbers values;	    /* of the runs that gave one, in order */
	unsigned last_run;  /* the last of those, counted from 1 */
	double variance;    /* of their sum, as far as it comes from multiplexing */
	double time_shares; /* the sum of the runs' shares of time on the row's core type */
	double coverage;    /* the least share of a run for which it was counted */
	const struct reason *reason; /* why the first run that gave no value did not */
	const struct reason *doubt;  /* the first that any run had */
	bool lacks_kernel;	     /* some of what it rests on left out kernel mode */
	const char *formula;	     /* NULL for a count, and for a row with a common name */
};

enum answer {
	ANSWER_CHANGED,
	ANSWER_CANNOT_TELL,
	ANSWER_UNCHANGED, /* within the margin */
	ANSWER_NONE,	  /* a side has no value */
};

/* Of one side from the first. */
struct change {
	enum answer answer;
	struct ratio ratio;
	const struct reason *reason; /* why there is no finite change, or NULL */
	bool may_be_chance;	     /* it is significant alone, but not among so many rows */
};

/* A count or a metric, in one bucket. */
struct compared {
	const char *name, *unit;
	const char *common_name;  /* may be NULL */
	const char *common_title; /* that with the modifiers and core type, as `name` has them */
	const char **names;	  /* by side, where the side has the row */
	const char *bucket;    /* its title, which is the same on every side; NULL for the whole */
	const char *core_type; /* of a count that has one alone; else NULL */
	bool is_shared_out;    /* its values stand in the rows of a hybrid CPU's core types */
	bool is_gated;	       /* a condition names it */
	struct observed *observed; /* by side */
	struct change *changes;	   /* by side; the first is not used */
};

struct comparison {
	struct arena *arena, *scratch;
	VEC(struct side) sides;
	VEC(struct compared *) rows; /* the first is the elapsed time */
	struct map by_key;
	struct notes notes; /* on the comparison itself; each side has its own */

	/* For the caller to set. */
	double margin;	     /* a share of the first side */
	unsigned looks;	     /* planned at the runs so far; see looks.h */
	bool is_interleaved; /* the commands' runs were made in rounds */
};

/* What one run gives one row. */
struct entry_of_run {
	const char *name, *unit, *bucket, *core_type;
	const char *common_name, *common_title, *formula;
	bool redefines_common, lacks_kernel;
	double value, margin, coverage, time_share;
	const struct reason *reason, *doubt;
};

#define ELAPSED "elapsed"
#define DEFAULT_MARGIN 0.02

struct comparison *comparison_new(struct arena *arena, strings titles);
/* Add one whole run to a side. Nothing of it is borrowed. */
void comparison_add(struct comparison *comparison, size_t side, const struct results *run,
		    double elapsed);
/* Add more to the run that was added last: one bucket of other results, or one value. */
void comparison_add_bucket(struct comparison *comparison, size_t side, const struct results *run,
			   size_t bucket, const char *title);
void comparison_add_entry(struct comparison *comparison, size_t side,
			  const struct entry_of_run *entry);
/* NULL if there is none. */
const struct compared *comparison_row(const struct comparison *comparison, const char *name,
				      const char *bucket);
/* Such as "web/a page-faults". */
const char *compared_title(struct arena *arena, const struct compared *row);

struct summary {
	double mean, deviation, median, least, most;
};

/* There must be a value. */
struct summary observed_summary(struct arena *scratch, const struct observed *observed);
