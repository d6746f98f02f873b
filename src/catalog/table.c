#include "catalog/table.h"

#include <assert.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/compiled.h"
#include "catalog/importer.h"

const char *const kind_names[KIND_COUNT] = { SCHEMA_KINDS };
const char *const field_names[FIELD_COUNT] = { SCHEMA_FIELDS };

static uint32_t offset_of(uint32_t word)
{
	return word & ((1U << COMPILED_OFFSET_BITS) - 1);
}

static uint32_t field_of(uint32_t word)
{
	return (word & ~COMPILED_LAST) >> COMPILED_OFFSET_BITS;
}

static const char *text_of(uint32_t word)
{
	return compiled_strings + offset_of(word);
}

/* It holds the entry's name. */
static const uint32_t *first_word(const struct table *table, enum kind kind, size_t index)
{
	assert(index < table_size(table, kind));
	return &compiled_words[compiled_index[table->compiled->start[kind] + index]];
}

static const uint32_t *next_word(const uint32_t *word)
{
	const uint32_t *next = word + 1;

	if (*word & COMPILED_LAST)
		return NULL;
	if (field_of(*next) == COMPILED_LINK)
		return &compiled_words[offset_of(*next)];
	return next;
}

static const struct stub *stub_at(const struct table *table, enum kind kind, size_t index)
{
	assert(index < table->stubs[kind].count);
	return &table->stubs[kind].at[index];
}

bool table_load(struct table *table, struct error *error)
{
	if (table->compiled || table->loaded)
		return true;
	if (!import_table(table, error))
		return false;
	table_sort(table);
	return true;
}

void table_add(struct table *table, enum kind kind, const struct entry *entry)
{
	PUSH(table->arena, table->stubs[kind],
	     { .name = entry->field[FIELD_NAME],
	       .groups = entry->field[FIELD_GROUPS],
	       .entry = entry });
}

static int by_name(const void *a, const void *b)
{
	const struct stub *x = a, *y = b;

	return compare_names(x->name, y->name);
}

void table_sort(struct table *table)
{
	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		SORT(table->arena, table->stubs[kind], by_name);
	table->loaded = true;
}

size_t table_size(const struct table *table, enum kind kind)
{
	if (!table->compiled)
		return table->stubs[kind].count;
	return table->compiled->start[kind + 1] - table->compiled->start[kind];
}

const char *table_name(const struct table *table, enum kind kind, size_t index)
{
	if (!table->compiled)
		return stub_at(table, kind, index)->name;
	return text_of(*first_word(table, kind, index));
}

const char *table_groups(const struct table *table, size_t index)
{
	if (!table->compiled)
		return stub_at(table, KIND_METRIC, index)->groups;
	for (const uint32_t *word = first_word(table, KIND_METRIC, index); word;
	     word = next_word(word))
		if (field_of(*word) == FIELD_GROUPS)
			return text_of(*word);
	return NULL;
}

size_t table_seek(const struct table *table, enum kind kind, const char *name)
{
	size_t low = 0, high = table_size(table, kind);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_names(table_name(table, kind, middle), name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool table_get(const struct table *table, enum kind kind, size_t index, struct entry *entry,
	       struct error *error)
{
	const struct stub *stub;

	*entry = (struct entry){ .table = table };
	if (table->compiled) {
		for (const uint32_t *word = first_word(table, kind, index); word;
		     word = next_word(word))
			entry->field[field_of(*word)] = text_of(*word);
		return true;
	}
	stub = stub_at(table, kind, index);
	if (stub->lazy)
		return stub->lazy->finish(stub->lazy, kind, entry, error);
	*entry = *stub->entry;
	return true;
}

const char *entry_place(struct arena *arena, const struct entry *entry)
{
	const struct table *table = entry->table;
	const char *file = or_else(entry->field[FIELD_FILE], "");

	if (table->origin != ORIGIN_DROPIN)
		return arena_printf(arena, "%s/%s/%s/%s",
				    table->origin == ORIGIN_BUILTIN ? "pmu-events/arch" : "catalog",
				    or_else(table->arch, "common"), table->folder, file);
	if (!entry->line)
		return file;
	return arena_printf(arena, "%s:%d", file, entry->line);
}

const char *entry_topic(struct arena *arena, const struct entry *entry)
{
	char *topic = text_copy(arena, file_name(or_else(entry->field[FIELD_FILE], "")));

	if (name_ends_with(topic, "metrics.json"))
		return "metrics";
	if (name_ends_with(topic, ".json"))
		*strrchr(topic, '.') = '\0';
	for (char *c = strchr(topic, '-'); c; c = strchr(c, '-'))
		*c = ' ';
	return topic;
}

const char *scale_unit_split(const char *scale_unit, double *scale)
{
	const char *unit = scan_double(or_else(scale_unit, ""), scale);

	if (!scale_unit || unit == scale_unit)
		*scale = 1;
	return unit;
}
