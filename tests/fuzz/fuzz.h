/* What the fuzz targets share. Each target defines fuzz_input(). */
#pragma once

#include "base/out.h"
#include "resolve/resolve.h"

/* `text` has a NUL after its `size` bytes. The arena is freed after each input. */
void fuzz_input(struct arena *arena, const char *text, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, naming the property, unless it holds. */
void require(bool holds, const char *property);
/* Whether a call succeeded; if not, it must have said why. Clears the error for the next call. */
bool succeeded(bool good, struct error *error);
void require_json_lines(struct arena *arena, const char *text);

/* Output that goes nowhere. */
struct out *discarding(struct arena *arena);
/* The path of `name` in a private folder that is removed at exit. */
const char *scratch_path(struct arena *arena, const char *name);
/* Writes a file there, making its folders, and returns its path. */
const char *scratch_file(struct arena *arena, const char *name, const char *data, size_t size);

/* The built-in tables and any drop-ins for `machine`; NULL if a drop-in is refused. */
struct catalog *catalog_for(struct arena *arena, struct machine *machine, strings paths);
/* What `stat -a --dry-run` does. */
void plan_selection(struct arena *arena, struct catalog *catalog,
		    const struct selection *selection);
/* What `list` does. */
void list_sections(struct arena *arena, struct catalog *catalog, unsigned sections);
