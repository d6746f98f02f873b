/* The events and metrics that hold for one machine, across all layers. */
#pragma once

#include "catalog/stack.h"
#include "machine/machine.h"

/* A table as one machine's catalog holds it. */
struct shelf {
	struct table *table;
	const char *core_pmu; /* the one core PMU that the table is for, or NULL for all */
};

/* A formula's text to its tree. Catalogs may share one. */
struct formulas {
	struct arena *arena;
	struct map trees;
};

struct formulas *formulas_new(struct arena *arena);

struct catalog {
	struct arena *arena;
	struct machine *machine;
	VEC(struct shelf) shelves;    /* best first */
	struct map found[KIND_COUNT]; /* a name, in lower case or as it was asked for, to its
					 entries */
	entries used[KIND_COUNT];
	struct formulas *formulas; /* for those who parse them */
	struct commons *commons;   /* see common.h */
	struct catalog *whole;	   /* the catalog that it has some of the tables of; may be NULL */
	/* A large file's entries are checked as they are used; the first fault is kept here. */
	struct error fault;
	bool faulty;
};

/* The id of the CPU that a table's folder name, or an id, stands for; or NULL. */
const char *catalog_model_id(struct arena *arena, layers all, const char *model,
			     struct error *error);

struct catalog *catalog_new(struct arena *arena, struct machine *machine);
/* Add, ahead of those it has, the tables of a layer that hold for the machine. */
bool catalog_add_layer(struct catalog *catalog, const struct layer *layer, struct error *error);
bool catalog_add_table(struct catalog *catalog, struct shelf shelf, struct error *error);
/*
 * All the layers, for this machine or for a stand-in for `cpu_model`. Both strings may be NULL.
 * Warnings about the tables are added to `warnings`, then and as entries are used.
 */
struct catalog *catalog_open(struct arena *arena, const char *events_path, const char *cpu_model,
			     strings *warnings, struct error *error);
bool catalog_check(const struct catalog *catalog, struct error *error);
/* Whether a table was chosen by the CPU's id. */
bool catalog_knows_cpu(const struct catalog *catalog);

/*
 * Every entry of a name, in any case and for any PMU, best first. Entries are borrowed. Each has
 * the groups of those that it replaces.
 */
entries catalog_find(struct catalog *catalog, enum kind kind, const char *name);
/* Whether `a`, which comes first, is a later layer's version of `b`. */
bool entry_replaces(const struct entry *a, const struct entry *b);
/* The same without the entries that others replace. */
entries catalog_best(struct catalog *catalog, enum kind kind, const char *name);
/* The best entries of every name, in order. */
entries catalog_all(struct catalog *catalog, enum kind kind);
/* Sorted, each once. */
strings catalog_names(struct catalog *catalog, enum kind kind);
/* The best entry of each metric in a group; of those in none for "No_group". */
entries catalog_group(struct catalog *catalog, const char *group);
strings catalog_group_names(struct catalog *catalog);
/* Whether it has a full table for this CPU: the kernel's, perf's, Intel's or Arm's. */
bool catalog_has_vendors(const struct catalog *catalog);
/* For a message: how to get more tables than those that the catalog has. */
const char *catalog_advice(const struct catalog *catalog);
