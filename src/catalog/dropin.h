/* Reads a table's JSON files at run time. */
#pragma once

#include "catalog/table.h"

bool dropin_load(struct table *table, struct error *error);
bool dropin_entry(struct object *object, enum kind kind, struct entry *entry, struct error *error);
/* A file's text without its byte-order mark, or NULL. */
const char *dropin_text(struct arena *arena, const char *path, size_t *size, struct error *error);
/* Its lines, trimmed, with the empty ones. */
bool dropin_lines(struct arena *arena, const char *path, strings *lines, struct error *error);
