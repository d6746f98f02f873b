/* What the two programs share: their output, their exit statuses and their signals. */
#pragma once

#include "base/error.h"
#include "base/out.h"

/* Those of perf. */
enum {
	STATUS_FAILED = 1,
	STATUS_UNKNOWN_METRIC = 2,
	STATUS_INVALID = 22,
	STATUS_SIGNAL = 128,
	STATUS_USAGE = 129
};

struct program {
	const char *name;
	bool as_perf; /* it was started by that name */
	struct arena *arena;
	struct out *out, *messages; /* standard output and standard error */
};

/* Run `body` with an arena, and turn a lack of memory or a failed write into a message. */
int program_main(const char *name, int (*body)(struct program *, int, char **), int argc,
		 char **argv);
/* Print the error. Returns the exit status for it. */
int program_fail(struct program *program, const struct error *error);
/* A message on standard error, after the program's name. Its lines are kept. */
void program_say(struct program *program, const char *label, const char *text);
void program_warn_all(struct program *program, strings *warnings);
void program_version(struct program *program);
/* Whether the user has set NO_COLOR. */
bool colour_is_unwanted(void);

/* With `impatient`, a pipe that takes nothing for five seconds is an error, not a wait. */
struct out *output_to_fd(struct arena *arena, int fd, bool impatient);
bool output_finish(struct out *out, const char *name, struct error *error);

struct stop_signal;

/* Catch the signals that end a run. Returns a descriptor that is readable after one, or -1. */
int process_catch_signals(struct error *error);
/* After that, catch SIGHUP and SIGQUIT too, so that a workload does not outlive us. */
void process_catch_hangups(void);
/* The oldest signal that has not been taken yet. False if there is none. */
bool process_take_signal(struct stop_signal *signal);
/* The last signal that was caught, or 0. */
int process_signal(void);
/* Have any other signal that would kill us call `tidy` first. NULL for nothing. */
void process_before_dying(void (*tidy)(void *context), void *context);
void process_raise_descriptor_limit(void);
/* In a child, before its exec: give back the caller's signals and limits. */
void process_restore(void);
