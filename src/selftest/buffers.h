/* The memory that the routines run through. Each part is made when it is first needed. */
#pragma once

#include "machine/machine.h"

#define MEBIBYTE ((size_t)1 << 20)

struct buffer {
	char *start; /* NULL if there is a reason, or it has not been made */
	size_t size;
	void *next; /* where the routine goes on from */
	const char *reason;
};

struct buffers {
	struct arena *arena;
	struct machine *machine;
	struct buffer near, far, code;
};

/* Each is a chain of pointers through all its lines: one fits any cache, and one should fit none.
 */
struct buffer *buffer_near(struct buffers *buffers);
struct buffer *buffer_far(struct buffers *buffers);
/* `next` is a function that jumps through more lines and pages than a front end can hold. */
struct buffer *buffer_code(struct buffers *buffers);

/* Untouched memory in pages of the smallest size, which lasts as long as the arena. */
struct buffer buffer_map(struct arena *arena, size_t size);
size_t buffer_pages(const struct buffer *buffer);
/* Why much of the far buffer may stay in the last cache, or NULL. */
const char *buffer_why_cached(struct buffers *buffers);
