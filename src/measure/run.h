/* A measurement of a command, or of a stretch of time: its repeats, passes and intervals. */
#pragma once

#include "count/workload.h"
#include "measure/input.h"
#include "measure/measure.h"
#include "measure/relay.h"
#include "result/precision.h"

struct run_hooks {
	void *context;
	struct series_input *input;
	/* Readable while there is a signal to take, which means that the user wants the run to end.
	 */
	int stop_fd;
	bool (*take_signal)(struct stop_signal *signal);

	/* Each of the rest may be NULL. */
	void (*before_exec)(void); /* in a child: undo what the program did to signals and limits */
	/* Before the first workload is let go. False ends the run, with the error filled. */
	bool (*start)(void *context, struct measurement *m, struct error *error);
	/* False asks for the end. A running workload still finishes, and its snapshots still come.
	 */
	bool (*snapshot)(void *context, const struct snapshot *snapshot);
	/* The first target's readings between two snapshots; see feed_slice(). */
	void (*slice)(void *context, const uint64_t *cells);
	/* Under a precision, how near it is after each snapshot. */
	void (*nearing)(void *context, unsigned runs, struct precision precision);
	void (*progress)(void *context, unsigned done, unsigned total);
};

/*
 * All the repeats, passes and intervals. Each snapshot goes to the results, then to the hook. There
 * is none if a signal comes before the first workload starts.
 */
bool measure_run(struct measurement *m, const struct run_hooks *hooks, struct error *error);

/* A shell command between runs, with signals as for --pre. `command` may be NULL. */
bool measure_shell(struct measurement *m, const struct run_hooks *hooks, const char *option,
		   const char *command, struct error *error);

/* That of the last workload, or 0. */
int measure_status(const struct measurement *m);

/* One step down the top-down tree. */
struct drill_hooks {
	struct run_hooks run;
	bool (*level_done)(void *context, struct measurement *m, struct error *error);
};

/* Measure the request's metrics, then the children of what is over its threshold, and so on. */
bool measure_drill(struct arena *arena, const struct measure_request *request,
		   const struct drill_hooks *hooks, struct error *error);
