/* The standard input that the runs of a series share. A series may span several measurements. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* All zeros stands for our own standard input, before the first run. */
struct series_input {
	enum {
		INPUT_UNSEEN,
		INPUT_FILE,
		INPUT_STREAM,  /* what one run reads is gone for the next */
		INPUT_SETTLED, /* there is nothing to do, and nothing more to say */
		INPUT_NAMED,   /* opened anew for each run, as a hook may have replaced it */
		INPUT_COPY,    /* in memory, of what cannot be read again */
	} kind;
	off_t start;
	bool was_used;
	const char *path;
	int copy;
};

/* Find where standard input stands, before anything else reads it. */
void series_input_examine(struct series_input *input);
/* Call before each run: gives it the input that the first had, or adds a note. */
bool series_input_prepare(struct series_input *input, struct notes *notes, struct error *error);
/* `path`, which is borrowed, in place of standard input. A pipe is read now. */
bool series_input_name(struct series_input *input, struct arena *arena, const char *path,
		       bool may_come_later, struct error *error);
