/* The text of a drop-in's files. */
#pragma once

#include "base/error.h"

/* A file's text without its byte-order mark, or NULL. */
const char *source_text(struct arena *arena, const char *path, size_t *size, struct error *error);
/* Its lines, trimmed, with the empty ones. */
bool source_lines(struct arena *arena, const char *path, strings *lines, struct error *error);
