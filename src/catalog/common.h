/*
 * Common names, which have one unit and one meaning on every CPU. A table says with CommonName
 * which of its metrics gives one. Only the built-in tables have a say, unless they do not know the
 * CPU.
 */
#pragma once

#include "catalog/catalog.h"

#define OVERVIEW_GROUP "Overview"
#define SLOTS_WHOLE "slots"

struct common_name {
	const char *name, *scale_unit;
	const char *meaning;
	const char *differences; /* between CPUs, in what they count; may be NULL */
	const char *lack;	 /* why a CPU whose table does not give it cannot */
	const char *generic;	 /* a formula for a CPU with no table; may be NULL */
	const char *part_of; /* SLOTS_WHOLE, or the name whose slots it shares out; may be NULL */
	bool is_over_time;   /* a table's CommonNote is about CPU time in which no cycle counts */
	bool adds_up;	     /* the core types' values are parts of the whole, not cases of it */
	bool of_system;	     /* it has one value, whatever the core types */
};

/* In the order of the group Overview. NULL past the end. */
const struct common_name *common_name_at(size_t index);
/* In any case. NULL if it is none. */
const struct common_name *common_name_find(const char *name);

/* The tables that say what common names mean. It is `catalog` itself if no others lie over them. */
struct catalog *common_catalog(struct catalog *catalog);
/* False for a CPU with no table, and in a recording that is older than common names. */
bool common_is_known(struct catalog *catalog);
/*
 * An entry under that name and in its unit, for each core type. Where the name cannot be measured
 * the entry has an empty formula, and its note, if it has one, says what the CPU lacks.
 */
entries common_entries(struct catalog *catalog, const struct common_name *common);
/* Of those, the one that `entry` would stand for. NULL if there is none. */
const struct entry *common_entry_like(struct catalog *catalog, const struct common_name *common,
				      const struct entry *entry);
