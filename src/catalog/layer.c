#include "catalog/layer.h"

#include <assert.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "catalog/arm.h"
#include "catalog/compiled.h"
#include "catalog/folder.h"
#include "catalog/foreign.h"
#include "catalog/intel.h"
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
	bool is_kernel_tree;
};

static enum origin origin_of(unsigned number)
{
	return number ? ORIGIN_CATALOG : ORIGIN_BUILTIN;
}

/* NULL if the table is of another layer or architecture. */
static struct table *compiled_table(const struct layer_request *request, unsigned number,
				    const struct compiled_table *compiled)
{
	const char *arch = compiled_strings + compiled->arch;
	struct table *table;

	if (compiled->layer != number)
		return NULL;
	if (compiled->scope == SCOPE_COMMON || !*arch)
		arch = NULL;
	if (arch && request->arch && !same(arch, request->arch->name))
		return NULL;
	table = NEW(request->arena, struct table);
	*table = (struct table){ .arch = arch,
				 .folder = compiled_strings + compiled->folder,
				 .scope = compiled->scope,
				 .origin = origin_of(number),
				 .from_vendor = number > 0,
				 .stands_alone = number == 1,
				 .compiled = compiled };
	return table;
}

struct layer layer_compiled(const struct layer_request *request, unsigned number)
{
	struct table **tables = NEW_ARRAY(request->arena, struct table *, compiled_table_count);
	struct layer layer = { .origin = origin_of(number) };

	for (uint32_t i = 0; i < compiled_table_count; i++) {
		tables[i] = compiled_table(request, number, &compiled_tables[i]);
		if (tables[i] && (tables[i]->scope != SCOPE_MODEL || !tables[i]->arch))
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
			       .from_vendor = walk->is_kernel_tree,
			       .stands_alone = walk->is_kernel_tree,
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
		const char *folder = file_folder(walk->arena, path);

		if (same(file_name(folder), "events")) /* the folder above has the model's name */
			folder = file_folder(walk->arena, folder);
		table = new_table(walk, folder, SCOPE_MODEL);
		table->from_vendor = true;
		map_put(walk->arena, &walk->by_pattern, row->pattern, table);
		add_row(walk, mapfile, row, table);
	}
	PUSH(walk->arena, table->files,
	     { .path = path,
	       .default_pmu = row->core_pmu,
	       .is_optional = same_name(file_name(file_folder(walk->arena, path)), "metrics") });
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

/* Whether a row names the file, or the one that it was made from for perf. */
static bool row_names_file(struct arena *arena, const struct mapfile_row *row, const char *path)
{
	const char *name = file_name(path);

	if (name_ends_with(name, "_perf.json"))
		name = arena_printf(arena, "%.*s.json", (int)(strlen(name) - strlen("_perf.json")),
				    name);
	return same(file_name(row->path), name);
}

/* Intel's mapfile, above its files, tells which CPUs they are for. */
static void find_cpus(const struct walk *walk, struct table *table)
{
	const char *mapfile = file_join(walk->arena, walk->standard->folder, "mapfile.csv");
	struct error ignored;
	mapfile_rows rows;

	if (!mapfile_read(walk->arena, mapfile, &rows, &ignored))
		return;
	EACH(row, rows)
		EACH(file, table->files)
			if (row_names_file(walk->arena, row, file->path))
				strings_add_once(walk->arena, &table->made_for, row->pattern);
	table->from_vendor |= table->made_for.count > 0;
}

static int latest_first(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return strcmp(y->pattern, x->pattern);
}

/*
 * Arm's files name their CPU. Each holds from its revision up to that of the next file, and the
 * earliest for the revisions before it too.
 */
static void order_revisions(struct walk *walk)
{
	struct layer *layer = walk->layer;

	SORT(walk->arena, layer->rows, latest_first);
	for (size_t i = layer->rows.count; i--;) {
		struct row row = layer->rows.at[i];

		row.pattern = arm_first_revision(walk->arena, row.pattern);
		if (!layer_match(layer, row.pattern))
			layer->rows.at[i] = row;
	}
}

static bool add_if_cpu_named(struct walk *walk, struct table_file *file)
{
	const char *cpuid = import_cpu_named(walk->arena, file);
	struct table *table;

	if (!cpuid)
		return false;
	table = new_table(walk, file->path, SCOPE_MODEL);
	table->from_vendor = true;
	PUSH(walk->arena, table->files, *file);
	PUSH(walk->arena, walk->layer->rows,
	     { .pattern = cpuid, .table = table, .mapfile = file->path, .line = 1 });
	return true;
}

/* Files that name no CPU, and that no mapfile row chooses, hold for any. */
static void add_loose(struct walk walk, const char *folder, strings paths)
{
	struct layer *whole = walk.layer, named = { 0 };
	const char *above = folder;
	struct table *table;

	/* They may be a model's, and need the standard entries beside the mapfile above. */
	for (int depth = 0; depth < 3 && !walk.standard; depth++) {
		above = file_join(walk.arena, above, "..");
		if (has(&walk, above, "mapfile.csv"))
			walk.standard = new_table(&walk, above, SCOPE_STANDARD);
	}
	walk.is_kernel_tree =
		walk.standard && has(&walk, walk.standard->folder, "../" KERNEL_FIXTURES);
	walk.layer = &named;
	table = new_table(&walk, folder, SCOPE_MODEL);
	EACH(path, paths) {
		struct table_file file = { .path = *path };

		if (walk.request->hybrid)
			file.default_pmu = import_core_pmu_in_name(*path);
		if (!intel_is_variant(walk.arena, *path, paths) && !add_if_cpu_named(&walk, &file))
			PUSH(walk.arena, table->files, file);
	}
	order_revisions(&walk);
	EACH(row, named.rows)
		PUSH(walk.arena, whole->rows, *row);
	if (walk.standard && !walk.is_kernel_tree)
		find_cpus(&walk, table);
	if (table->files.count)
		PUSH(walk.arena, whole->tables, table);
}

/* A folder with no table may hold another tool's files, which are then named as such. */
static bool check_not_foreign(const struct walk *walk, const char *folder, strings names,
			      struct error *error)
{
	if (walk->layer->rows.count || walk->layer->tables.count)
		return true;
	EACH(name, names)
		if (name_ends_with(*name, ".txt") &&
		    !foreign_check(walk->arena, file_join(walk->arena, folder, *name), error))
			return false;
	return true;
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
	walk.is_kernel_tree = has(&walk, folder, KERNEL_FIXTURES);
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
	return check_not_foreign(&walk, folder, names, error);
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

struct layer layer_of_files(const struct layer_request *request, const char *folder, strings paths)
{
	struct layer layer = { .origin = ORIGIN_DROPIN, .path = folder };

	add_loose((struct walk){ .request = request, .arena = request->arena, .layer = &layer },
		  folder, paths);
	return layer;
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
