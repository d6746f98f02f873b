/* The standard input that the runs of a series share. A series may span several measurements. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* All zeros before the first run. */
struct series_input {
	enum {
		INPUT_UNSEEN,
		INPUT_FILE,
		INPUT_STREAM,  /* what one run reads is gone for the next */
		INPUT_SETTLED, /* there is nothing to do, and nothing more to say */
	} kind;
	off_t start;
};

/* Call before each run: puts a file back where the first run found it, or adds a note. */
void series_input_prepare(struct series_input *input, struct notes *notes);
/* Make `path` the standard input. What cannot be read again, such as a pipe, is copied first. */
bool series_input_redirect(struct series_input *input, struct arena *arena, const char *path,
			   struct error *error);
