/* C++ and Rust names as their authors wrote them. Any other symbol is only copied. */
#pragma once

#include "base/arena.h"

/* "std::vector<int>::at(unsigned long)" */
const char *demangle(struct arena *arena, const char *symbol);
/* "std::vector::at" */
const char *demangle_briefly(struct arena *arena, const char *symbol);
/* The same, of a name that is demangled already. */
const char *name_briefly(struct arena *arena, const char *demangled);
