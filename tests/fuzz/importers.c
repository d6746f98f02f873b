/* The input is one file, in the format of any importer. All its entries are read and used. */
#include "catalog/stand_in.h"
#include "fuzz.h"

static void use_table(struct arena *arena, struct catalog *catalog, const struct table *table)
{
	struct selection selection = { 0 };

	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		for (size_t i = 0; i < table_size(table, kind); i++) {
			struct error error = { 0 };
			struct entry entry;

			if (!succeeded(table_get(table, kind, i, &entry, &error), &error) ||
			    !entry.field[FIELD_NAME])
				continue;
			require(kind != KIND_EVENT || entry.field[FIELD_TERMS],
				"an event has terms");
			require(kind != KIND_METRIC || entry.field[FIELD_EXPR],
				"a metric has a formula");
			if (kind == KIND_METRIC)
				PUSH(arena, selection.metrics, entry.field[FIELD_NAME]);
		}
	}
	plan_selection(arena, catalog, &selection);
}

void fuzz_input(struct arena *arena, const char *text, size_t size)
{
	const char *path = scratch_path(arena, "file.json");
	const char *cpuid = strstr(text, "product_configuration") ? "0x00000000410fd490"
								  : "GenuineIntel-6-01-0";
	struct catalog *catalog;

	scratch_file(arena, "file.json", text, size);
	catalog = catalog_for(arena, machine_empty(arena, cpuid), (strings){ &path, 1, 1 });
	if (!catalog)
		return;
	stand_in_build(catalog);
	EACH(shelf, catalog->shelves)
		if (shelf->table->origin == ORIGIN_DROPIN)
			use_table(arena, catalog, shelf->table);
}
