#include "catalog/layer.h"

#include <assert.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "catalog/compiled.h"
#include "catalog/folder.h"
#include "catalog/importer.h"
#include "catalog/mapfile.h"

enum {
	EXAMPLES_TRIED = 32
};

/* Only the kernel's own tree has this folder. */
#define KERNEL_FIXTURES "test/test_soc"

/* What holds in the part of a tree that is being searched. It is passed down by value. */
struct walk {
	const struct layer_request *request;
	struct arena *arena;
	struct layer *layer;
	const char *arch;
	struct table *standard;
	struct map by_folder, by_pattern; /* the tables that rows have named */
	bool from_vendor;
};

/* NULL if the table is of another layer or architecture. */
static struct table *compiled_table(const struct layer_request *request, enum origin origin,
				    const struct compiled_table *compiled)
{
	const char *arch =
		compiled->scope == SCOPE_COMMON ? NULL : compiled_strings + compiled->arch;
	struct table *table;

	if (compiled->origin != origin)
		return NULL;
	if (arch && request->arch && !same(arch, request->arch->name))
		return NULL;
	table = NEW(request->arena, struct table);
	*table = (struct table){ .arch = arch,
				 .folder = compiled_strings + compiled->folder,
				 .scope = compiled->scope,
				 .origin = origin,
				 .from_vendor = origin == ORIGIN_CATALOG,
				 .compiled = compiled };
	return table;
}

struct layer layer_compiled(const struct layer_request *request, enum origin origin)
{
	struct table **tables = NEW_ARRAY(request->arena, struct table *, compiled_table_count);
	struct layer layer = { .origin = origin };

	for (uint32_t i = 0; i < compiled_table_count; i++) {
		tables[i] = compiled_table(request, origin, &compiled_tables[i]);
		if (tables[i] && tables[i]->scope != SCOPE_MODEL)
			PUSH(request->arena, layer.tables, tables[i]);
	}
	for (uint32_t i = 0; i < compiled_row_count; i++) {
		const struct compiled_row *row = &compiled_rows[i];

		assert(row->table < compiled_table_count);
		if (tables[row->table])
			PUSH(request->arena, layer.rows,
			     { .pattern = compiled_strings + row->pattern,
			       .table = tables[row->table] });
	}
	return layer;
}

static struct table *new_table(const struct walk *walk, const char *folder, enum scope scope)
{
	struct table table = { .arena = walk->arena,
			       .arch = walk->arch,
			       .folder = folder,
			       .scope = scope,
			       .origin = ORIGIN_DROPIN,
			       .from_vendor = walk->from_vendor,
			       .standard = walk->standard,
			       .warnings = walk->request->warnings };

	return CLONE(walk->arena, &table);
}

static bool has(const struct walk *walk, const char *folder, const char *name)
{
	return file_exists(file_join(walk->arena, folder, name));
}

static void add_row(struct walk *walk, const char *mapfile, const struct mapfile_row *row,
		    struct table *table)
{
	PUSH(walk->arena, walk->layer->rows,
	     { .pattern = row->pattern, .table = table, .mapfile = mapfile, .line = row->line });
}

/* The rows of one pattern name the files of one table. */
static void add_file_row(struct walk *walk, const char *mapfile, const struct mapfile_row *row,
			 const char *path)
{
	struct table *table = map_get(&walk->by_pattern, row->pattern);

	if (!import_reads_row_type(row->type))
		return;
	if (!table) {
		table = new_table(walk, file_folder(walk->arena, path), SCOPE_MODEL);
		table->from_vendor = true;
		map_put(walk->arena, &walk->by_pattern, row->pattern, table);
		add_row(walk, mapfile, row, table);
	}
	PUSH(walk->arena, table->files, { .path = path, .default_pmu = row->core_pmu });
}

/* The rows that name one folder share its table. */
static void add_folder_row(struct walk *walk, const char *mapfile, const struct mapfile_row *row,
			   const char *path)
{
	struct table *table = map_get(&walk->by_folder, path);

	if (!table) {
		table = new_table(walk, path, SCOPE_MODEL);
		map_put(walk->arena, &walk->by_folder, path, table);
	}
	add_row(walk, mapfile, row, table);
}

static bool add_mapfile(struct walk *walk, const char *folder, struct error *error)
{
	const char *mapfile = file_join(walk->arena, folder, "mapfile.csv");
	mapfile_rows rows;

	if (!mapfile_read(walk->arena, mapfile, &rows, error))
		return false;
	EACH(row, rows) {
		/* A path is relative to the mapfile, though it may start or end with a slash. */
		strings parts = text_split(walk->arena, row->path, "/");
		const char *path =
			file_join(walk->arena, folder, text_join(walk->arena, parts, "/"));

		if (name_ends_with(row->path, ".json"))
			add_file_row(walk, mapfile, row, path);
		else
			add_folder_row(walk, mapfile, row, path);
	}
	return true;
}

/* A sys folder stands in a model's folder, which may stand in a vendor's. */
static void find_sys_tables(struct walk *walk, const char *folder, int depth)
{
	strings names = { 0 };

	if (has(walk, folder, "sys"))
		PUSH(walk->arena, walk->layer->tables,
		     new_table(walk, file_join(walk->arena, folder, "sys"), SCOPE_SYS));
	if (depth && !map_get(&walk->by_folder, folder))
		file_list(walk->arena, folder, &names);
	EACH(name, names)
		if (!name_ends_with(*name, ".json"))
			find_sys_tables(walk, file_join(walk->arena, folder, *name), depth - 1);
}

static bool add_arch(struct walk walk, const char *folder, const char *arch, struct error *error)
{
	walk.arch = arch;
	walk.standard = new_table(&walk, folder, SCOPE_STANDARD);
	if (has(&walk, folder, "mapfile.csv") && !add_mapfile(&walk, folder, error))
		return false;
	find_sys_tables(&walk, folder, 2);
	return true;
}

/* Files that no mapfile row chooses hold for any CPU. */
static void add_loose(struct walk walk, const char *folder, strings paths)
{
	const char *above = folder;
	struct table *table;

	/* They may be a model's, and need the standard entries beside the mapfile above. */
	for (int depth = 0; depth < 3 && !walk.standard; depth++) {
		above = file_join(walk.arena, above, "..");
		if (has(&walk, above, "mapfile.csv"))
			walk.standard = new_table(&walk, above, SCOPE_STANDARD);
	}
	walk.from_vendor =
		walk.standard && has(&walk, walk.standard->folder, "../" KERNEL_FIXTURES);
	table = new_table(&walk, folder, SCOPE_MODEL);
	EACH(path, paths) {
		struct table_file file = { .path = *path };

		if (walk.request->hybrid)
			file.default_pmu = import_core_pmu_in_name(*path);
		PUSH(walk.arena, table->files, file);
	}
	PUSH(walk.arena, walk.layer->tables, table);
}

static bool is_wanted_arch(const struct walk *walk, const char *name, const char *path)
{
	if (walk->request->arch)
		return same(name, walk->request->arch->name);
	if (arch_named(name))
		return true;
	return !same(name, "test") && has(walk, path, "mapfile.csv");
}

static bool add_folder(struct walk walk, const char *folder, struct error *error)
{
	strings names, loose;

	if (has(&walk, folder, "mapfile.csv"))
		return add_arch(walk, folder, NULL, error);
	if (!file_list(walk.arena, folder, &names))
		return FAIL(error, ERROR_INVALID, "%s: %m", folder);
	walk.from_vendor = has(&walk, folder, KERNEL_FIXTURES);
	EACH(name, names) {
		const char *path = file_join(walk.arena, folder, *name);

		if (name_ends_with(*name, ".json"))
			continue;
		if (same(*name, "common") && has(&walk, path, "common"))
			PUSH(walk.arena, walk.layer->tables,
			     new_table(&walk, file_join(walk.arena, path, "common"), SCOPE_COMMON));
		else if (is_wanted_arch(&walk, *name, path) && !add_arch(walk, path, *name, error))
			return false;
	}
	if (!folder_files(walk.arena, folder, &loose, error))
		return false;
	if (loose.count)
		add_loose(walk, folder, loose);
	find_sys_tables(&walk, folder, 0);
	return true;
}

bool layer_of_path(const struct layer_request *request, const char *path, struct layer *layer,
		   struct error *error)
{
	struct walk walk = { .request = request, .arena = request->arena, .layer = layer };

	*layer = (struct layer){ .origin = ORIGIN_DROPIN, .path = path };
	if (!file_exists(path))
		return FAIL(error, ERROR_INVALID, "cannot read the tables at %s: %m", path);
	if (file_is_folder(path))
		return add_folder(walk, path, error);
	if (same(file_name(path), "mapfile.csv"))
		return add_folder(walk, file_folder(walk.arena, path), error);
	add_loose(walk, file_folder(walk.arena, path), (strings){ .at = &path, .count = 1 });
	return true;
}

const struct row *layer_match(const struct layer *layer, const char *cpuid)
{
	const struct arch *arch = arch_of_cpuid(cpuid);

	EACH(row, layer->rows)
		if ((!row->table->arch || same(row->table->arch, arch->name)) &&
		    arch->matches(row->pattern, cpuid))
			return row;
	return NULL;
}

const char *layer_example(struct arena *arena, const struct layer *layer, const struct row *row)
{
	for (unsigned variant = 0; variant < EXAMPLES_TRIED; variant++) {
		const char *cpuid = pattern_example(arena, row->pattern, variant);
		const struct row *first = layer_match(layer, cpuid);

		if (first && first->table == row->table)
			return cpuid;
	}
	return NULL;
}
