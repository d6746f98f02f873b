/*
 * An importer reads the files of one format at run time, and yields their entries to a table. To
 * add a format, write one import_*.c that defines a struct importer, and give it a row in
 * importer.c.
 */
#pragma once

#include "catalog/skim.h"
#include "catalog/table.h"

enum {
	/* A file that someone may have typed is checked whole; a larger one, as it is used. */
	CHECKED_WHOLE_BELOW = 16384,
};

/* A file that is being read. It lives as long as its table. */
struct import {
	struct table *table;
	struct arena *arena; /* the table's */
	const char *path;
	const char *default_pmu; /* for entries that name none; may be NULL */
	struct span text;	 /* ends with a NUL, and has no byte-order mark */
	struct outline outline;	 /* enough to tell a format by, without the cost of parsing */
	members first;		 /* of the outline's first object */
};

struct importer {
	/* Whether the file is in this format. It may be any text, and need not be JSON. */
	bool (*recognises)(const struct import *file);
	/* Yield its entries, if it has any. An error names the file and the line. */
	bool (*read)(const struct import *file, struct error *error);
	/* The EventTypes, with ';', of the mapfile rows that name such files. May be NULL. */
	const char *row_types;
	/* On a hybrid CPU, the core PMU that a file's name stands for, or NULL. May be NULL. */
	const char *(*core_pmu_in_name)(const char *path);
	/* The id of the CPU that the file says it is for, or NULL. May be NULL. */
	const char *(*cpu_named)(const struct import *file);
};

/* Add an entry, which is copied. Its strings must live as long as the file's arena. */
void import_yield(const struct import *file, enum kind kind, const struct entry *entry);
/* Add an entry by its name and groups alone, for a file too large to parse on every run. */
void import_yield_lazily(const struct import *file, enum kind kind, struct span name,
			 struct span groups, struct lazy_entry *lazy);

/* The CPU that a file says it is for, or NULL. Its text is kept for import_table(). */
const char *import_cpu_named(struct arena *arena, struct table_file *source);
/* Read a table's files, each with the first importer that recognises it. */
bool import_table(struct table *table, struct error *error);
/* Whether an importer reads the files that mapfile rows of this EventType name. */
bool import_reads_row_type(const char *type);
/* On a hybrid CPU, the core PMU that a file's name stands for in some format, or NULL. */
const char *import_core_pmu_in_name(const char *path);
