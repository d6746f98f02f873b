/* A failing function returns false or NULL and fills an error that its caller owns. */
#pragma once

#include "base/reason.h"

enum error_kind {
	ERROR_FAILED,  /* the machine or a file would not do it */
	ERROR_USAGE,   /* an option or an event is written wrongly */
	ERROR_INVALID, /* options that conflict, or a bad formula or table */
	ERROR_UNKNOWN_METRIC,
};

struct error {
	enum error_kind kind;
	char message[2048];
	enum reason_code code; /* for a caller that treats some cause apart; mostly REASON_NONE */
	const char *perf_says; /* what scripts look for when perf fails this way; mostly NULL */
};

void error_set(struct error *error, enum error_kind kind, const char *format, ...) PRINTF(3, 4);
/* Put the context, and ": ", before the message. */
void error_prefix(struct error *error, const char *format, ...) PRINTF(2, 3);
/* Add to the message the part of `text` around `position`, with a caret under it. */
void error_point(struct error *error, const char *text, size_t position);

#define FAIL(error, kind, ...) (error_set(error, kind, __VA_ARGS__), false)
#define FAIL_IN(error, ...) (error_prefix(error, __VA_ARGS__), false)
