/*
 * libhwmetric: hardware metrics for a piece of code. See libhwmetric(3).
 *
 * The library never prints, exits or installs a signal handler. Separate handles are safe on
 * separate threads. A function that fails returns NULL or -1 and fills `error`, which may be NULL.
 *
 * In a forked child, a handle or regions of the parent's cannot be started, stopped, read or
 * entered, and closing them does nothing. The child may open its own.
 */
#ifndef HWMETRIC_H
#define HWMETRIC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HWMETRIC_API __attribute__((visibility("default")))

struct hwmetric_error {
	char message[1024];
};

/* Set `size` to sizeof(struct hwmetric_options), and what you do not use to NULL. */
struct hwmetric_options {
	size_t size;
	const char *metrics;	 /* as for -M; with no events either, the default set */
	const char *events;	 /* as for -e */
	const char *events_path; /* as for --events-path */
	const char *cpu_model;	 /* as for --cpu-model; only to list and to evaluate */
};

/* The library makes these, and a later version may add members at the end. */
struct hwmetric_value {
	const char *name;
	const char *unit;
	const char *pmu;    /* the core type of a hybrid CPU's metric, else NULL */
	const char *reason; /* why there is no value; NULL if there is one */
	double value;	    /* NaN if there is none */
	double coverage;    /* the share of the time for which it was counted, from 0 to 1 */
	int is_metric;	    /* else it is an event's count */
	int over_threshold; /* 1 or 0; -1 if unknown */

	/* Since 0.2. A code is a word that stays the same when the text is reworded. */
	const char *reason_code; /* NULL if `reason` is */
	const char *note;	 /* what to know before relying on the value; may be NULL */
	const char *note_code;
	int in_doubt;		 /* the value may well be wrong, and `note` says why */
	double low, high;	 /* the 95% interval of an estimate; both NaN for an exact value */
	const char *common_name; /* its name on every CPU, such as "ipc"; may be NULL */
};

/* What to know of a measurement as a whole. A later version may add members at the end. */
struct hwmetric_note {
	const char *code;
	const char *text;
};

HWMETRIC_API const char *hwmetric_version(void);

/* A handle counts the thread that opened it, and only that thread may start, stop and read it. */
struct hwmetric;

HWMETRIC_API struct hwmetric *hwmetric_open(const struct hwmetric_options *options,
					    struct hwmetric_error *error);
/* Start counting, from zero. */
HWMETRIC_API int hwmetric_start(struct hwmetric *handle, struct hwmetric_error *error);
HWMETRIC_API int hwmetric_stop(struct hwmetric *handle, struct hwmetric_error *error);
/* Bring the values up to date, whether counting or stopped. Returns how many there are. */
HWMETRIC_API int hwmetric_read(struct hwmetric *handle, struct hwmetric_error *error);
/* Metrics come first, then events. Borrowed until the next read; NULL past the end. */
HWMETRIC_API const struct hwmetric_value *hwmetric_get(const struct hwmetric *handle, int index);
/* The notes so far. Borrowed until the next read; NULL past the end. */
HWMETRIC_API const struct hwmetric_note *hwmetric_get_note(const struct hwmetric *handle,
							   int index);
/* Accepts NULL. */
HWMETRIC_API void hwmetric_close(struct hwmetric *handle);

/* Named regions, which may nest and may be entered on any thread. */
struct hwmetric_regions;

/* What a callback is given is borrowed for the call. */
typedef void hwmetric_region_fn(void *context, const char *region, unsigned long long calls,
				const struct hwmetric_value *value);

HWMETRIC_API struct hwmetric_regions *hwmetric_regions_open(const struct hwmetric_options *options,
							    struct hwmetric_error *error);
HWMETRIC_API int hwmetric_begin(struct hwmetric_regions *regions, const char *name,
				struct hwmetric_error *error);
/* `name` must be that of the thread's innermost region. */
HWMETRIC_API int hwmetric_end(struct hwmetric_regions *regions, const char *name,
			      struct hwmetric_error *error);
/* Give each value of each region, over all threads. `visit` must not use `regions`. */
HWMETRIC_API int hwmetric_regions_read(struct hwmetric_regions *regions, hwmetric_region_fn *visit,
				       void *context, struct hwmetric_error *error);
/* As hwmetric_get_note(). Borrowed until the next hwmetric_regions_read(). */
HWMETRIC_API const struct hwmetric_note *
hwmetric_regions_note(const struct hwmetric_regions *regions, int index);
/* No other thread may be using them, or ending, during the call. Accepts NULL. */
HWMETRIC_API void hwmetric_regions_close(struct hwmetric_regions *regions);

enum hwmetric_kind {
	HWMETRIC_EVENT,
	HWMETRIC_METRIC,
	HWMETRIC_GROUP
};

/* The library makes these, and a later version may add members at the end. Strings may be NULL. */
struct hwmetric_definition {
	enum hwmetric_kind kind;
	const char *name;
	const char *pmu;
	const char *description;
	const char *groups; /* separated by ';' */
	const char *formula;
	const char *unavailable; /* why this machine cannot measure it */
};

typedef void hwmetric_definition_fn(void *context, const struct hwmetric_definition *definition);

/* Give each event, metric and group of the catalog. `options` may be NULL. */
HWMETRIC_API int hwmetric_list(const struct hwmetric_options *options,
			       hwmetric_definition_fn *visit, void *context,
			       struct hwmetric_error *error);

/* An event as a formula names it, or a literal such as "#smt_on", with its value. */
struct hwmetric_count {
	const char *name;
	double value;
};

typedef void hwmetric_value_fn(void *context, const struct hwmetric_value *value);

/* Give the value of each of `options->metrics` over the caller's counts. Nothing is counted. */
HWMETRIC_API int hwmetric_evaluate(const struct hwmetric_options *options,
				   const struct hwmetric_count *counts, size_t count,
				   hwmetric_value_fn *visit, void *context,
				   struct hwmetric_error *error);

#ifdef __cplusplus
}
#endif

#endif
