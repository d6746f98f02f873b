#include "catalog/layer.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "catalog/compiled.h"
#include "catalog/dropin.h"
#include "catalog/folder.h"

enum {
	EXAMPLES_TRIED = 32
};

/* Only the kernel's own tree has this folder. */
#define KERNEL_FIXTURES "test/test_soc"

/* Columns of a mapfile. The last is in Intel's only, whose rows name files. */
enum {
	PATTERN,
	VERSION,
	PATH,
	TYPE,
	CORE_ROLE = 6,
	COLUMNS
};

struct walk {
	const struct layer_request *request;
	struct arena *arena;
	struct layer *layer;
	const char *arch;
	struct table *standard;
	struct map by_folder;
	bool from_vendor;
};

struct layer layer_compiled(const struct layer_request *request, enum origin origin)
{
	struct table **tables = NEW_ARRAY(request->arena, struct table *, compiled_table_count);
	struct layer layer = { .origin = origin };

	for (uint32_t i = 0; i < compiled_table_count; i++) {
		const struct compiled_table *compiled = &compiled_tables[i];
		const char *arch =
			compiled->scope == SCOPE_COMMON ? NULL : compiled_strings + compiled->arch;
		struct table table = { .arch = arch,
				       .folder = compiled_strings + compiled->folder,
				       .scope = compiled->scope,
				       .origin = origin,
				       .from_vendor = origin == ORIGIN_CATALOG,
				       .compiled = compiled };

		if (compiled->origin != origin ||
		    (arch && request->arch && !same(arch, request->arch->name)))
			continue;
		tables[i] = CLONE(request->arena, &table);
		if (table.scope != SCOPE_MODEL)
			PUSH(request->arena, layer.tables, tables[i]);
	}
	for (const struct compiled_row *row = compiled_rows;
	     row < compiled_rows + compiled_row_count; row++)
		if (tables[row->table])
			PUSH(request->arena, layer.rows,
			     { .pattern = compiled_strings + row->pattern,
			       .table = tables[row->table] });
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

/* Cells may be quoted, as a spreadsheet saves them. */
static void split_row(struct arena *arena, const char *line, const char *cells[COLUMNS])
{
	for (int column = 0; column < COLUMNS; column++) {
		bool quoted = *(line += strspn(line, " \t")) == '"';
		size_t length = strcspn(line += quoted, quoted ? "\"\r\n" : ",\r\n");

		cells[column] = text_trim(arena, line, length);
		line += length;
		line += strcspn(line, ",\r\n");
		line += *line == ',';
	}
}

static void add_intel_row(struct walk *walk, const char *folder, const char *cells[COLUMNS],
			  struct row row)
{
	static const char *const roles[][2] = { { "Core", "cpu_core" },
						{ "Atom", "cpu_atom" },
						{ "LowPower_Atom", "cpu_lowpower" } };
	struct table_file file = { .path = file_join(walk->arena, folder,
						     cells[PATH] + (*cells[PATH] == '/')) };

	if (!list_has_name("core;hybridcore;uncore;uncore experimental", cells[TYPE]) ||
	    !*cells[TYPE])
		return;
	for (size_t i = 0; i < LENGTH(roles); i++)
		if (same_name(cells[TYPE], "hybridcore") &&
		    same_name(cells[CORE_ROLE], roles[i][0]))
			file.default_pmu = roles[i][1];
	row.table = map_get(&walk->by_folder, row.pattern);
	if (!row.table) {
		row.table = new_table(walk, file_folder(walk->arena, file.path), SCOPE_MODEL);
		row.table->from_vendor = true;
		map_put(walk->arena, &walk->by_folder, row.pattern, row.table);
		PUSH(walk->arena, walk->layer->rows, row);
	}
	PUSH(walk->arena, row.table->files, file);
}

static void add_row(struct walk *walk, const char *folder, const char *name, struct row row)
{
	const char *path =
		file_join(walk->arena, folder,
			  text_join(walk->arena, text_split(walk->arena, name, "/"), "/"));

	row.table = map_get(&walk->by_folder, path);
	if (!row.table) {
		row.table = new_table(walk, path, SCOPE_MODEL);
		map_put(walk->arena, &walk->by_folder, path, row.table);
	}
	PUSH(walk->arena, walk->layer->rows, row);
}

static bool is_misordered_header(const char *cells[COLUMNS])
{
	for (int column = 0; *cells[PATTERN] != '#' && column < COLUMNS; column++)
		if ((column != PATTERN && same_name(cells[column], "Family-model")) ||
		    (column != PATH && same_name(cells[column], "Filename")))
			return true;
	return false;
}

static bool read_mapfile(struct walk *walk, const char *folder, struct error *error)
{
	struct row row = { .mapfile = file_join(walk->arena, folder, "mapfile.csv") };
	size_t size;
	const char *text = dropin_text(walk->arena, row.mapfile, &size, error);

	if (text && strlen(text) < size)
		return FAIL(error, ERROR_INVALID,
			    "%s: the file holds a NUL byte, so it is not text", row.mapfile);
	for (const char *line = text; line && *line;
	     line += starts_with(line, "\r\n") ? 2 : !!*line) {
		const char *cells[COLUMNS];

		row.line++;
		split_row(walk->arena, line, cells);
		line += strcspn(line, "\r\n");
		row.pattern = cells[PATTERN];
		if (is_misordered_header(cells))
			return FAIL(
				error, ERROR_INVALID,
				"%s:%d: the columns must be Family-model,Version,Filename,EventType, in this order",
				row.mapfile, row.line);
		if (*row.pattern == '#' || same_name(row.pattern, "Family-model") ||
		    same_name(cells[VERSION], "Version") ||
		    (!*row.pattern && !*cells[VERSION] && !*cells[PATH]))
			continue;
		if (!*row.pattern || !*cells[PATH])
			return FAIL(error, ERROR_INVALID,
				    "%s:%d: expected 'CPU id,version,folder,type', with commas",
				    row.mapfile, row.line);
		if (name_ends_with(cells[PATH], ".json"))
			add_intel_row(walk, folder, cells, row);
		else
			add_row(walk, folder, cells[PATH], row);
	}
	return text;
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
	if (has(&walk, folder, "mapfile.csv") && !read_mapfile(&walk, folder, error))
		return false;
	find_sys_tables(&walk, folder, 2);
	return true;
}

/* Intel's files for a hybrid CPU tell their core type only by their names. */
static const char *role_in_name(const char *path)
{
	if (name_ends_with(path, "arrowlake_crestmont_core.json"))
		return "cpu_lowpower";
	if (!strchr(file_name(path), '_') || strchr(file_name(path), '_') == strrchr(path, '_'))
		return NULL;
	if (name_ends_with(path, "cove_core.json"))
		return "cpu_core";
	return name_ends_with(path, "mont_core.json") || name_ends_with(path, "wolf_core.json")
		       ? "cpu_atom"
		       : NULL;
}

/* Files that no mapfile row chooses hold for any CPU. */
static void add_loose(struct walk walk, const char *folder, strings paths)
{
	const char *above = folder;
	struct table *table;

	for (int depth = 0; depth < 3 && !walk.standard; depth++) {
		above = file_join(walk.arena, above, "..");
		if (has(&walk, above, "mapfile.csv"))
			walk.standard = new_table(&walk, above, SCOPE_STANDARD);
	}
	walk.from_vendor =
		walk.standard && has(&walk, walk.standard->folder, "../" KERNEL_FIXTURES);
	table = new_table(&walk, folder, SCOPE_MODEL);
	EACH(path, paths)
		PUSH(walk.arena, table->files,
		     { *path, walk.request->hybrid ? role_in_name(*path) : NULL });
	PUSH(walk.arena, walk.layer->tables, table);
}

static bool is_wanted_arch(const struct walk *walk, const char *name, const char *path)
{
	if (walk->request->arch)
		return same(name, walk->request->arch->name);
	return arch_named(name) || (!same(name, "test") && has(walk, path, "mapfile.csv"));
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
	add_loose(walk, file_folder(walk.arena, path), (strings){ &path, 1, 1 });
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
