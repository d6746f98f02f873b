/* The JSON files of a table's folder: its own, and those that its include list names. */
#pragma once

#include "base/error.h"

/*
 * The paths, in the order of their file names. Of two files of one name only the first found is
 * given: the folder's own, or that of the earlier line. gen/folder.py does the same at build time.
 */
bool folder_files(struct arena *arena, const char *folder, strings *paths, struct error *error);
