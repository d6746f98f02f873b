#include "catalog/importer.h"

#include <assert.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/folder.h"
#include "catalog/source.h"

extern const struct importer arm_importer, foreign_importer, intel_events_importer,
	intel_latency_importer, intel_metrics_importer, kernel_importer, perf_list_importer,
	side_file_importer;

/* The kernel's comes last: it takes what is left, and says what is wrong with it. */
static const struct importer *const importers[] = {
	&side_file_importer,	 &foreign_importer,	  &arm_importer,
	&intel_latency_importer, &intel_metrics_importer, &intel_events_importer,
	&perf_list_importer,	 &kernel_importer,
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

static bool open_file(struct arena *arena, struct table_file *source, struct error *error)
{
	struct import file = { .arena = arena, .path = source->path };

	if (source->opened)
		return true;
	file.text.start = source_text(arena, file.path, &file.text.length, error);
	if (!file.text.start)
		return false;
	file.outline = skim(arena, file.text);
	if (file.outline.objects.count)
		skim_members(arena, file.outline.objects.at[0].text,
			     file.outline.objects.at[0].line, &file.first);
	source->opened = CLONE(arena, &file);
	return true;
}

const char *import_cpu_named(struct arena *arena, struct table_file *source)
{
	const struct importer *importer;
	struct error ignored; /* reading the table meets it again */

	if (!open_file(arena, source, &ignored))
		return NULL;
	importer = importer_of(source->opened);
	return importer->cpu_named ? importer->cpu_named(source->opened) : NULL;
}

static bool import_file(struct table *table, struct table_file *source, struct error *error)
{
	if (source->is_optional && !file_exists(source->path))
		return true;
	if (!open_file(table->arena, source, error))
		return false;
	source->opened->table = table;
	source->opened->default_pmu = source->default_pmu;
	return importer_of(source->opened)->read(source->opened, error);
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
