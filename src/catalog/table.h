/* A table: the entries of one folder or file, sorted by name, whether compiled in or read now. */
#pragma once

#include "base/error.h"
#include "schema.h"

/* After a top-down node's name: the group of the metrics that explain it without dividing it. */
#define NEXT_STEP_SUFFIX "_next"

enum scope {
	SCOPE_SYS,
	SCOPE_MODEL,
	SCOPE_COMMON,
	SCOPE_STANDARD
};
enum origin {
	ORIGIN_BUILTIN,
	ORIGIN_CATALOG,
	ORIGIN_DROPIN
};

/* An event, a metric, a group's description, a PMU's number of counters or an event's latency. */
struct entry {
	const char *field[FIELD_COUNT]; /* NULL where absent; no PMU means every core PMU */
	const struct table *table;
	int line;			  /* 0 if unknown */
	const struct common_name *common; /* set in those that common.h makes */
};

typedef VEC(struct entry *) entries;

/* What an importer leaves to be done when an entry is first asked for. */
struct lazy_entry {
	bool (*finish)(struct lazy_entry *lazy, enum kind kind, struct entry *entry,
		       struct error *error);
};

/* What a search needs of an entry that is not compiled in. It has either `entry` or `lazy`. */
struct stub {
	const char *name, *groups;
	const struct entry *entry;
	struct lazy_entry *lazy;
};

struct table_file {
	const char *path;
	const char *default_pmu; /* for entries with no Unit; may be NULL */
	bool is_optional;	 /* a copy of the vendor's tree may lack it */
	struct import *opened;	 /* once its text has been read */
};

struct table {
	struct arena *arena;
	const char *arch; /* NULL if it holds for any */
	const char *folder;
	enum scope scope;
	enum origin origin;
	bool from_vendor;  /* the kernel's, Intel's or Arm's, whose faults a user cannot mend */
	bool stands_alone; /* the kernel's, which needs no other layer */
	strings made_for; /* of one that no row chooses: the ids of its CPUs, if they can be told */
	const char *example_cpu; /* an id of its vendor's to check it with; may be NULL */
	const struct compiled_table *compiled;

	VEC(struct table_file) files; /* if empty, the JSON files of the folder */
	struct table *standard;	      /* what ArchStdEvent refers to; may be NULL */
	strings *warnings;
	bool loaded;
	VEC(struct stub) stubs[KIND_COUNT];
};

extern const char *const kind_names[KIND_COUNT], *const field_names[FIELD_COUNT];

bool table_load(struct table *table, struct error *error);
/* Add to a table that is built in memory; call table_sort() after the last. */
void table_add(struct table *table, enum kind kind, const struct entry *entry);
void table_sort(struct table *table);

size_t table_size(const struct table *table, enum kind kind);
const char *table_name(const struct table *table, enum kind kind, size_t index);
const char *table_groups(const struct table *table, size_t index);
/* The index of the first entry whose name is not before this one, or the size. */
size_t table_seek(const struct table *table, enum kind kind, const char *name);
/* The entry has no name if Linux cannot count the event. */
bool table_get(const struct table *table, enum kind kind, size_t index, struct entry *entry,
	       struct error *error);

/* Such as "tables/acme/cache.json:12". */
const char *entry_place(struct arena *arena, const struct entry *entry);
const char *entry_topic(struct arena *arena, const struct entry *entry);
/* Split a ScaleUnit, which may be NULL. Returns the unit. */
const char *scale_unit_split(const char *scale_unit, double *scale);
