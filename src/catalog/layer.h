/* A layer: the tables of one source, with the mapfile rows that choose among them. */
#pragma once

#include "arch/arch.h"
#include "catalog/table.h"

struct row {
	const char *pattern;
	struct table *table;
	const char *mapfile; /* NULL if compiled in */
	int line;
};

struct layer {
	enum origin origin;
	const char *path; /* of a drop-in */
	VEC(struct row) rows;
	VEC(struct table *) tables; /* those that need no row: common, sys and loose ones */
};

struct layer_request {
	struct arena *arena;
	const struct arch *arch; /* NULL for all */
	bool hybrid;
	strings *warnings;
};

/* Number 0 is the built-in tables, and the catalogs follow. */
struct layer layer_compiled(const struct layer_request *request, unsigned number);
struct layer layer_of_files(const struct layer_request *request, const char *folder, strings paths);
/* `path` is a tree, an architecture's folder, a model's folder or a file. Tables load later. */
bool layer_of_path(const struct layer_request *request, const char *path, struct layer *layer,
		   struct error *error);
/* The first row that matches, or NULL. */
const struct row *layer_match(const struct layer *layer, const char *cpuid);
/* A CPU id for which `row` is the first match, or NULL if none was found. */
const char *layer_example(struct arena *arena, const struct layer *layer, const struct row *row);
