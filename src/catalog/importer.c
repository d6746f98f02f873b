#include "catalog/importer.h"

#include <assert.h>

#include "base/text.h"
#include "catalog/folder.h"
#include "catalog/source.h"

extern const struct importer intel_events_importer, kernel_importer;

/* The kernel's comes last: it takes what is left, and says what is wrong with it. */
static const struct importer *const importers[] = {
	&intel_events_importer,
	&kernel_importer,
};

void import_yield(const struct import *file, enum kind kind, const struct entry *entry)
{
	struct entry *copy = CLONE(file->arena, entry);

	assert(entry->field[FIELD_NAME]);
	copy->table = file->table;
	copy->field[FIELD_FILE] = file->path;
	table_add(file->table, kind, copy);
}

void import_yield_lazily(const struct import *file, enum kind kind, struct span name,
			 struct span groups, struct lazy_entry *lazy)
{
	struct stub stub = { .name = text_trim(file->arena, name.start, name.length),
			     .lazy = lazy };

	assert(kind < KIND_COUNT);
	if (groups.length)
		stub.groups = arena_text(file->arena, groups.start, groups.length);
	PUSH(file->arena, file->table->stubs[kind], stub);
}

static const struct importer *importer_of(const struct import *file)
{
	size_t i = 0;

	while (!importers[i]->recognises(file)) {
		i++;
		assert(i < LENGTH(importers));
	}
	return importers[i];
}

static bool import_file(struct table *table, const struct table_file *source, struct error *error)
{
	struct import *file = NEW(table->arena, struct import);

	*file = (struct import){ .table = table,
				 .arena = table->arena,
				 .path = source->path,
				 .default_pmu = source->default_pmu };
	file->text.start = source_text(file->arena, file->path, &file->text.length, error);
	if (!file->text.start)
		return false;
	file->outline = skim(file->arena, file->text);
	return importer_of(file)->read(file, error);
}

bool import_table(struct table *table, struct error *error)
{
	strings paths = { 0 };

	memset(table->stubs, 0, sizeof(table->stubs)); /* an earlier try may have failed halfway */
	if (!table->files.count && !folder_files(table->arena, table->folder, &paths, error))
		return false;
	EACH(path, paths)
		PUSH(table->arena, table->files, { .path = *path });
	EACH(file, table->files)
		if (!import_file(table, file, error))
			return false;
	return true;
}

bool import_reads_row_type(const char *type)
{
	for (size_t i = 0; i < LENGTH(importers); i++)
		if (list_has_name(importers[i]->row_types, type))
			return true;
	return false;
}

const char *import_core_pmu_in_name(const char *path)
{
	const char *pmu = NULL;

	for (size_t i = 0; i < LENGTH(importers) && !pmu; i++)
		if (importers[i]->core_pmu_in_name)
			pmu = importers[i]->core_pmu_in_name(path);
	return pmu;
}
