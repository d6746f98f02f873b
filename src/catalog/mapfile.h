/* Reads a mapfile.csv: the kernel's, whose rows name folders, or Intel's, whose rows name files. */
#pragma once

#include "base/error.h"

struct mapfile_row {
	int line;
	const char *pattern, *path, *type;
	const char *core_pmu; /* the core type of a hybrid CPU that the row is for; may be NULL */
};

typedef VEC(struct mapfile_row) mapfile_rows;

/* Without the header, comments and empty rows. */
bool mapfile_read(struct arena *arena, const char *path, mapfile_rows *rows, struct error *error);
