#include "base/error.h"

#include <stdio.h>
#include <string.h>

enum {
	EXCERPT_BEFORE = 50,
	EXCERPT_WIDTH = 70
};

void error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
	va_list args;

	error->kind = kind;
	error->code = REASON_NONE;
	error->perf_says = NULL;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
}

void error_prefix(struct error *error, const char *format, ...)
{
	struct error inner = *error;
	char context[768];
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
	error_set(error, inner.kind, "%s: %s", context, inner.message);
	error->code = inner.code;
}

void error_point(struct error *error, const char *text, size_t position)
{
	size_t used = strlen(error->message);
	size_t start = position > EXCERPT_BEFORE ? position - EXCERPT_BEFORE : 0;
	const char *cut = start ? "..." : "";
	char excerpt[EXCERPT_WIDTH + 1];

	snprintf(excerpt, sizeof(excerpt), "%s", text + start);
	for (char *c = excerpt; *c; c++)
		if ((unsigned char)*c < ' ')
			*c = ' ';
	snprintf(error->message + used, sizeof(error->message) - used, "\n  %s%s\n  %*s^", cut,
		 excerpt, (int)(position - start + strlen(cut)), "");
}
