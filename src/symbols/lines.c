/*
 * Lines and inlined calls, from DWARF. A compilation unit is read only when an address falls in it.
 * Units are found by their own ranges, since clang and rustc write no .debug_aranges.
 */
#include <dwarf.h>
#include <limits.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/errand.h"

enum {
	DEEPEST_NESTING = 256
};

struct unit {
	Dwarf_Die entry;
	bool is_indexed;
	ranges code; /* an item is an index in `functions` */
	VEC(Dwarf_Die) functions;
};

struct debug_info {
	const struct elf_file *file;
	Dwarf *dwarf;
};

struct lines {
	struct arena *arena;
	struct arena *lasting; /* for names and paths, which are given out */
	const struct elfutils *lib;
	struct debug_info own, shared;
	struct errand *errand; /* that opens `own`, if it was begun ahead */
	VEC(struct unit) units;
	ranges code;	  /* an item is an index in `units` */
	struct map names; /* demangled, by symbol */
	struct map paths; /* tidied, by how they were written */
};

static void close_dwarf(void *state)
{
	const struct debug_info *info = state;

	info->file->lib->dwarf_end(info->dwarf);
}

static bool map_file(struct lines *lines, struct debug_info *info, int fd)
{
	info->file = fd >= 0 ? elf_file_map(lines->arena, lines->lib, fd) : NULL;
	if (info->file)
		arena_defer(lines->arena, close_dwarf, info);
	return info->file;
}

/* libdw inflates every compressed section that it knows, unless that seems to have no contents. */
static void hide_unused_sections(const struct elf_file *file)
{
	static const char *const unused[] = {
		".debug_loc",	".debug_loclists", ".debug_aranges",
		".debug_macro", ".debug_frame",	   ".debug_pubnames"
	};
	struct section section;

	for (size_t i = 0; i < LENGTH(unused); i++) {
		if (!elf_file_section_named(file, unused[i], &section))
			continue;
		section.header.sh_type = SHT_NOBITS;
		file->lib->gelf_update_shdr(section.handle, &section.header);
	}
}

static void begin_dwarf(struct arena *unused, void *state)
{
	struct debug_info *info = state;

	(void)unused;
	hide_unused_sections(info->file);
	info->dwarf = info->file->lib->dwarf_begin_elf(info->file->elf, DWARF_C_READ, NULL);
}

/* Left to itself, libdw would open whatever the link names, and not check its build id. */
static bool open_shared(struct symbols *symbols, const struct module_state *module,
			struct lines *lines)
{
	const char *path;
	const void *id;
	ssize_t size = lines->lib->dwelf_dwarf_gnu_debugaltlink(lines->own.dwarf, &path, &id);
	int fd;

	if (size <= 0)
		return size == 0;
	fd = find_shared_debug_file(symbols, lines->arena, module, path,
				    hexadecimal(lines->arena, id, (size_t)size));
	if (map_file(lines, &lines->shared, fd))
		begin_dwarf(NULL, &lines->shared);
	if (!lines->shared.dwarf)
		return false;
	lines->lib->dwarf_setalt(lines->own.dwarf, lines->shared.dwarf);
	return true;
}

/* Code that the linker dropped is left at address 0, where it would cover code that is real. */
static bool add_ranges(const struct lines *lines, struct arena *arena, ranges *table,
		       Dwarf_Die *entry, size_t item)
{
	Dwarf_Addr base, start, end;
	size_t before = table->count;
	ptrdiff_t next = 0;

	while ((next = lines->lib->dwarf_ranges(entry, next, &base, &start, &end)) > 0)
		if (start > 1 && start < end)
			PUSH(arena, *table,
			     (struct range){ .start = start, .end = end, .item = (uint32_t)item });
	return table->count > before;
}

static void index_units(struct lines *lines)
{
	struct arena *scratch = arena_child(lines->arena);
	ranges table = { 0 };
	Dwarf_CU *unit = NULL;
	Dwarf_Die entry;
	uint8_t type;

	while (!lines->lib->dwarf_get_units(lines->own.dwarf, unit, &unit, NULL, &type, &entry,
					    NULL))
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    add_ranges(lines, scratch, &table, &entry, lines->units.count))
			PUSH(lines->arena, lines->units, (struct unit){ .entry = entry });
	lines->code = ranges_flatten(lines->arena, table);
	arena_free(scratch);
}

struct lines *lines_new(struct symbols *symbols, struct arena *arena, int fd)
{
	struct lines *lines = NEW(arena, struct lines);

	lines->arena = arena;
	lines->lasting = symbols->arena;
	lines->lib = load_libdw(symbols);
	return lines->lib && map_file(lines, &lines->own, fd) ? lines : NULL;
}

void lines_read_ahead(struct lines *lines)
{
	lines->errand = errand_start(lines->arena, begin_dwarf, &lines->own);
}

static bool is_intact(const struct debug_info *info)
{
	return !info->file || is_unchanged(info->file->fd, &info->file->status);
}

bool lines_open(struct symbols *symbols, const struct module_state *module, struct lines *lines)
{
	bool is_begun = errand_finish(lines->errand);

	if (!is_intact(&lines->own))
		return false;
	if (!is_begun)
		begin_dwarf(NULL, &lines->own);
	if (!lines->own.dwarf || !open_shared(symbols, module, lines))
		return false;
	index_units(lines);
	return true;
}

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
	       tag == DW_TAG_lexical_block;
}

static void index_functions(struct lines *lines, struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die entry;

	if (depth > DEEPEST_NESTING || lines->lib->dwarf_child(parent, &entry))
		return;
	do {
		int tag = lines->lib->dwarf_tag(&entry);

		if (tag == DW_TAG_subprogram &&
		    add_ranges(lines, lines->arena, &unit->code, &entry, unit->functions.count))
			PUSH(lines->arena, unit->functions, entry);
		if (may_hold_functions(tag))
			index_functions(lines, unit, &entry, depth + 1);
	} while (!lines->lib->dwarf_siblingof(&entry, &entry));
}

static bool find_function(struct lines *lines, struct unit *unit, uint64_t address,
			  Dwarf_Die *function)
{
	const struct range *range;

	if (!unit->is_indexed) {
		index_functions(lines, unit, &unit->entry, 0);
		unit->code = ranges_flatten(lines->arena, unit->code);
		unit->is_indexed = true;
	}
	range = ranges_find(unit->code, address);
	if (range)
		*function = unit->functions.at[range->item];
	return range;
}

/* The inlined call directly inside `scope` that holds the address. Blocks are looked through. */
static bool find_call(const struct lines *lines, Dwarf_Die *scope, uint64_t address, int depth,
		      Dwarf_Die *call)
{
	Dwarf_Die entry;

	if (depth > DEEPEST_NESTING || lines->lib->dwarf_child(scope, &entry))
		return false;
	do {
		int tag = lines->lib->dwarf_tag(&entry);

		if (tag == DW_TAG_inlined_subroutine &&
		    lines->lib->dwarf_haspc(&entry, address) > 0) {
			*call = entry;
			return true;
		}
		if (tag == DW_TAG_lexical_block &&
		    find_call(lines, &entry, address, depth + 1, call))
			return true;
	} while (!lines->lib->dwarf_siblingof(&entry, &entry));
	return false;
}

static const char *text_of(const struct lines *lines, Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return lines->lib->dwarf_formstring(
		lines->lib->dwarf_attr_integrate(entry, name, &attribute));
}

static bool number_of(const struct lines *lines, Dwarf_Die *entry, unsigned name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !lines->lib->dwarf_formudata(lines->lib->dwarf_attr(entry, name, &attribute), value);
}

static const char *name_of(struct lines *lines, Dwarf_Die *function)
{
	const char *symbol = text_of(lines, function, DW_AT_linkage_name), *name;

	if (!symbol)
		symbol = text_of(lines, function, DW_AT_MIPS_linkage_name);
	if (!symbol)
		symbol = or_else(text_of(lines, function, DW_AT_name), "[inlined]");
	name = map_get(&lines->names, symbol);
	if (!name) {
		name = demangle(lines->lasting, symbol);
		map_put(lines->arena, &lines->names, text_copy(lines->arena, symbol), name);
	}
	return name;
}

/* Without "." and "folder/..", so that a header has one path in all the units that include it. */
static char *tidy_path(struct arena *arena, const char *path)
{
	char *rest = text_copy(arena, path);
	strings kept = { 0 };

	while (rest) {
		const char *part = strsep(&rest, "/");

		if (same(part, "..") && kept.count && !same(kept.at[kept.count - 1], ".."))
			kept.count--;
		else if (*part && !same(part, "."))
			PUSH(arena, kept, part);
	}
	return arena_printf(arena, "%s%s", *path == '/' ? "/" : "", text_join(arena, kept, "/"));
}

/* libdw has put the unit's folder before some relative paths, and not before others. */
static const char *path_of(struct lines *lines, struct unit *unit, const char *file)
{
	const char *folder = text_of(lines, &unit->entry, DW_AT_comp_dir), *path;
	struct arena *scratch;

	if (!file)
		return NULL;
	scratch = arena_child(lines->arena);
	if (*file != '/' && folder && (*folder == '/' || !starts_with(file, folder)))
		file = file_join(scratch, folder, file);
	path = map_get(&lines->paths, file);
	if (!path) {
		path = text_copy(lines->lasting, tidy_path(scratch, file));
		map_put(lines->arena, &lines->paths, text_copy(lines->arena, file), path);
	}
	arena_free(scratch);
	return path;
}

static struct source_frame site_of_call(struct lines *lines, struct unit *unit, Dwarf_Die *call)
{
	struct source_frame site = { 0 };
	Dwarf_Word index, line;
	Dwarf_Files *files;

	if (number_of(lines, call, DW_AT_call_file, &index) &&
	    !lines->lib->dwarf_getsrcfiles(&unit->entry, &files, NULL))
		site.file =
			path_of(lines, unit, lines->lib->dwarf_filesrc(files, index, NULL, NULL));
	if (number_of(lines, call, DW_AT_call_line, &line) && line <= UINT_MAX)
		site.line = (unsigned)line;
	return site;
}

static struct source_frame site_of_address(struct lines *lines, struct unit *unit, uint64_t address)
{
	Dwarf_Line *row = lines->lib->dwarf_getsrc_die(&unit->entry, address);
	struct source_frame site = { 0 };
	int line;

	if (!row)
		return site;
	site.file = path_of(lines, unit, lines->lib->dwarf_linesrc(row, NULL, NULL));
	if (!lines->lib->dwarf_lineno(row, &line) && line > 0)
		site.line = (unsigned)line;
	return site;
}

static void reverse(source_frames *frames)
{
	for (size_t i = 0; i < frames->count / 2; i++) {
		struct source_frame outer = frames->at[i];

		frames->at[i] = frames->at[frames->count - 1 - i];
		frames->at[frames->count - 1 - i] = outer;
	}
}

/* Going inwards, each call gives the line of the frame outside it, and the name of the next. */
void lines_find(struct lines *lines, struct arena *arena, uint64_t address, source_frames *frames)
{
	const struct range *range = ranges_find(lines->code, address);
	const char *name = NULL;
	struct source_frame frame;
	struct unit *unit;
	Dwarf_Die scope;

	if (!range || !is_intact(&lines->own) || !is_intact(&lines->shared))
		return;
	unit = &lines->units.at[range->item];
	if (find_function(lines, unit, address, &scope)) {
		while (frames->count < DEEPEST_NESTING &&
		       find_call(lines, &scope, address, 0, &scope)) {
			frame = site_of_call(lines, unit, &scope);
			frame.function = name;
			PUSH(arena, *frames, frame);
			name = name_of(lines, &scope);
		}
	}
	frame = site_of_address(lines, unit, address);
	frame.function = name;
	PUSH(arena, *frames, frame);
	reverse(frames);
}
