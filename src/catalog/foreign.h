/* The files of other tools, which are not read but can be named. */
#pragma once

#include "base/error.h"

/* Fails, and names the format, if the file is in one that is known to be another tool's. */
bool foreign_check(struct arena *arena, const char *path, struct error *error);
