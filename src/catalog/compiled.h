/*
 * The tables that gen/emit.py writes. Strings are offsets into one blob, so nothing needs
 * relocating at start-up.
 *
 * An entry is a run of words: a field's number above COMPILED_OFFSET_BITS and its string below.
 * COMPILED_LAST marks the last word. A word whose field is COMPILED_LINK gives instead the word at
 * which the entry goes on, so that entries share their common fields.
 */
#pragma once

#include "catalog/table.h"

struct compiled_table {
	uint32_t arch, folder, scope;
	uint32_t layer;			/* 0 for the built-in tables, then one for each catalog */
	uint32_t start[KIND_COUNT + 1]; /* in compiled_index, where each kind is sorted by name */
};

/* A line of a mapfile. */
struct compiled_row {
	uint32_t pattern, table;
};

extern const char compiled_strings[];
extern const uint32_t compiled_words[], compiled_index[];
extern const struct compiled_table compiled_tables[];
extern const struct compiled_row compiled_rows[];
extern const uint32_t compiled_table_count, compiled_row_count, compiled_layer_count;
