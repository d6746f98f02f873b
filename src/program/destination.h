/*
 * Where results are written. A file is opened early, so that a mistake shows before a long run, but
 * it keeps what it held until there is a whole result to put in its place.
 *
 * It is then written in place rather than renamed over. That keeps its owner, its mode and its
 * links, needs no right to its folder, and lets a reader follow the results that come after.
 */
#pragma once

#include <sys/stat.h>

#include "program/program.h"

struct destination {
	struct out *out;
	const char *name; /* for messages */
	int fd;
	struct replacement *replacement; /* NULL if there is nothing to protect */
};

/* A stream that the caller gave us. */
struct destination destination_of(struct out *out, int fd, const char *name);
/* The file is closed with `arena`. If it was made here and never got a result, it is removed. */
bool destination_open(struct destination *destination, struct arena *arena, const char *path,
		      bool append, struct error *error);
/* Call when what was written to `out` ends with a whole result. */
bool destination_flush(struct destination *destination, struct error *error);
/* Whether what is written to the two would end up mixed. */
bool destinations_collide(const struct destination *a, const struct destination *b);

/* The caller's descriptor for the regular file at `path`, as with /dev/stdout; or -1. */
int inherited_descriptor(const char *path);
