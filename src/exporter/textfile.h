/* The file that node_exporter reads. Its reader sees the old page or the new one, never a part. */
#pragma once

#include "base/error.h"

/*
 * Writes `page`, which has no results yet, unless the file holds an earlier one. Returns the path
 * to give to textfile_replace(), which has its links followed, or NULL.
 */
const char *textfile_start(struct arena *arena, const char *path, const char *page,
			   struct error *error);
bool textfile_replace(struct arena *scratch, const char *path, const char *page,
		      struct error *error);
