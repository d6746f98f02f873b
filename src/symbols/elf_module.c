/* The functions of a program, a library or the vDSO. */
#include <limits.h>

#include "base/text.h"
#include "symbols/elf_file.h"

/* In compressed bytes. The program cannot end before the reading does, though it may not need it.
 */
#define LARGEST_AHEAD (16 << 20)

struct elf_module {
	struct arena *arena;
	const struct elf_file *file;  /* NULL if it could not be read */
	const struct elf_file *debug; /* the separate debug file, if there is one */
	bool has_sought_debug, is_reader;
	VEC(GElf_Phdr) segments;

	ranges code; /* an item is an index in `table` */
	Elf_Data *table;
	const char *names;
	ranges unwound;
	bool has_read_unwound;

	struct lines *lines;
	bool has_opened_lines;
};

/*
 * Call when a module opens a file of its own. It may open three, so only so many modules can: the
 * one that has been at it longest is unloaded, and will be read again if it is asked.
 */
static void count_reader(struct symbols *symbols, struct module_state *module)
{
	struct module_state **slot;

	if (module->elf->is_reader)
		return;
	module->elf->is_reader = true;
	if (symbols->readers.count <= symbols->most_open_files / 3) {
		PUSH(symbols->arena, symbols->readers, module);
		return;
	}
	slot = &symbols->readers.at[symbols->oldest_reader++ % symbols->readers.count];
	arena_free((*slot)->elf->arena);
	(*slot)->elf = NULL;
	*slot = module;
}

static const struct elf_file *debug_file(struct symbols *symbols, struct module_state *module)
{
	struct elf_module *elf = module->elf;
	int fd;

	if (elf->has_sought_debug)
		return elf->debug;
	elf->has_sought_debug = true;
	fd = find_debug_file(symbols, elf->arena, module, elf->file);
	if (fd < 0)
		return NULL;
	count_reader(symbols, module);
	elf->debug = elf_file_read(elf->arena, elf->file->lib, fd);
	return elf->debug;
}

/*
 * Of several names for one function, the one that a programmer would call: malloc, not
 * __libc_malloc. A symbol with no size only fills the gaps between the others.
 */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name)
{
	uint32_t underscores = 0;

	if (!symbol->st_size)
		return 0;
	while (underscores < 3 && name[underscores] == '_')
		underscores++;
	return 1 + (3 - underscores) * 2 + (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

/* Assembly often gives a function no size or type. It then runs to the next, within its section. */
static uint64_t end_of(const struct elf_file *file, const GElf_Sym *symbol, const char *name)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	struct section section;

	if (symbol->st_shndx == SHN_UNDEF || !*name)
		return 0;
	if (is_function && symbol->st_size)
		return symbol->st_value + symbol->st_size;
	if (!is_function && (type != STT_NOTYPE || *name == '$' || *name == '.'))
		return 0;
	if (!elf_file_section_at(file, symbol->st_shndx, &section) ||
	    !(section.header.sh_flags & SHF_EXECINSTR) || symbol->st_value < section.header.sh_addr)
		return 0;
	if (symbol->st_size)
		return symbol->st_value + symbol->st_size;
	return section.header.sh_addr + section.header.sh_size;
}

/*
 * `table` is sorted. What follows a function is not part of a sizeless symbol before it, and in a
 * table that lacks the local functions there is no telling where a sizeless one ends.
 */
static void bound_sizeless(ranges table, bool is_complete)
{
	uint64_t next_start = UINT64_MAX;

	for (size_t i = table.count; i-- > 0;) {
		struct range *symbol = &table.at[i];

		if (i + 1 < table.count && symbol[1].start > symbol->start)
			next_start = symbol[1].start;
		if (!symbol->rank)
			symbol->end = is_complete ? MIN(symbol->end, next_start) : symbol->start;
	}
}

static const Elf_Data *names_of(const struct elf_file *file, const struct section *table)
{
	struct section section;
	const Elf_Data *names;

	if (!elf_file_section_at(file, table->header.sh_link, &section))
		return NULL;
	names = elf_file_contents(file, &section);
	if (!names || !names->d_size || ((const char *)names->d_buf)[names->d_size - 1])
		return NULL;
	return names;
}

static bool read_symbols(struct elf_module *elf, const struct elf_file *file, unsigned type)
{
	struct section section;
	struct arena *scratch;
	const Elf_Data *names;
	ranges table = { 0 };
	Elf_Data *symbols;
	GElf_Sym symbol;

	if (!file || !elf_file_section_of_type(file, type, &section))
		return false;
	symbols = elf_file_contents(file, &section);
	names = names_of(file, &section);
	if (!symbols || !names)
		return false;
	scratch = arena_child(elf->arena);
	table.room = symbols->d_size / sizeof(Elf32_Sym);
	table.at = arena_reserve(scratch, table.room * sizeof(*table.at));
	elf->table = symbols;
	elf->names = names->d_buf;
	for (int i = 0; i < INT_MAX && file->lib->gelf_getsym(symbols, i, &symbol); i++) {
		const char *name =
			symbol.st_name < names->d_size ? elf->names + symbol.st_name : "";
		struct range range = { .item = (uint32_t)i };

		if (file->header.e_machine == EM_ARM)
			symbol.st_value &= ~(uint64_t)1; /* which marks Thumb code */
		range.start = symbol.st_value;
		range.end = end_of(file, &symbol, name);
		if (range.end <= range.start)
			continue;
		range.rank = rank_of(&symbol, name);
		PUSH(scratch, table, range);
	}
	ranges_sort(scratch, &table);
	bound_sizeless(table, type == SHT_SYMTAB);
	elf->code = ranges_flatten(elf->arena, table);
	arena_free(scratch);
	return elf->code.count;
}

static const struct elf_file *open_file(struct symbols *symbols, struct module_state *module)
{
	const struct elfutils *lib = load_libelf(symbols);
	struct arena *arena = module->elf->arena;
	const struct elf_file *file;

	if (!lib) {
		module->unnamed = reason_of(REASON_NO_ELFUTILS);
		return NULL;
	}
	if (module->public.kind == MODULE_VDSO) {
		file = elf_file_of_vdso(arena, lib);
	} else {
		int fd = module_open(symbols, arena, module);

		if (fd < 0)
			return NULL;
		if (fd != module->fd)
			count_reader(symbols, module);
		file = elf_file_read(arena, lib, fd);
	}
	if (!file)
		module_lacks_names(symbols, module, REASON_MODULE_DAMAGED);
	return file;
}

static void load(struct symbols *symbols, struct module_state *module)
{
	struct arena *arena = arena_child(symbols->arena);
	struct elf_module *elf = NEW(arena, struct elf_module);
	GElf_Phdr segment;

	module->elf = elf;
	elf->arena = arena;
	elf->file = open_file(symbols, module);
	if (!elf->file)
		return;
	for (size_t i = 0; elf_file_segment_at(elf->file, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			PUSH(elf->arena, elf->segments, segment);
	if (read_symbols(elf, elf->file, SHT_SYMTAB) ||
	    read_symbols(elf, debug_file(symbols, module), SHT_SYMTAB)) {
		module_lacks_names(symbols, module, REASON_NO_SYMBOL_THERE);
		return;
	}
	read_symbols(elf, elf->file, SHT_DYNSYM);
	module_lacks_names(symbols, module,
			   module->public.kind == MODULE_VDSO ? REASON_NO_SYMBOL_THERE
							      : REASON_MODULE_STRIPPED);
}

/* From a place in the file to the address that symbols and debug information speak of. */
static bool address_of(const struct elf_module *elf, uint64_t offset, uint64_t *address)
{
	EACH(segment, elf->segments) {
		if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

static GElf_Sym symbol_of(const struct elf_module *elf, const struct range *range)
{
	GElf_Sym symbol = { 0 };

	elf->file->lib->gelf_getsym(elf->table, (int)range->item, &symbol);
	return symbol;
}

/* A symbol with others inside it is in several ranges, so the key is the symbol's own start. */
static const struct function *named_function(struct symbols *symbols, struct module_state *module,
					     const struct range *range)
{
	GElf_Sym symbol = symbol_of(module->elf, range);
	const struct function *known = function_known(module, symbol.st_value);

	if (known)
		return known;
	return function_named(symbols, module, symbol.st_value, module->elf->names + symbol.st_name,
			      "");
}

static const struct function *stub_function(struct symbols *symbols, struct module_state *module,
					    uint64_t address)
{
	const struct elf_module *elf = module->elf;
	const struct function *known;
	struct stub stub;

	if (elf->file->fd < 0 || !is_unchanged(elf->file->fd, &elf->file->status) ||
	    !find_stub(elf->file, address, &stub))
		return NULL;
	known = function_known(module, stub.start);
	if (known)
		return known;
	if (!stub.target) {
		const struct range *resolver = ranges_find(elf->code, stub.resolver);

		if (!resolver)
			return NULL;
		stub.target = elf->names + symbol_of(elf, resolver).st_name;
	}
	return function_named(symbols, module, stub.start, stub.target, "@plt");
}

static const struct function *unnamed_function(struct symbols *symbols, struct module_state *module,
					       uint64_t address)
{
	struct elf_module *elf = module->elf;
	const struct range *function;

	if (!elf->has_read_unwound)
		elf->unwound = unwind_ranges(elf->arena, elf->file);
	elf->has_read_unwound = true;
	function = ranges_find(elf->unwound, address);
	/* If that start has a name, then the address is past the end of its function. */
	if (function && !ranges_find(elf->code, function->start))
		address = function->start;
	return function_at_offset(symbols, module, address);
}

const struct function *elf_function(struct symbols *symbols, struct module_state *module,
				    uint64_t offset)
{
	const struct function *stub;
	const struct range *range;
	uint64_t address;

	if (!module->elf)
		load(symbols, module);
	if (!address_of(module->elf, offset, &address))
		return function_of_whole(symbols, module);
	range = ranges_find(module->elf->code, address);
	if (range)
		return named_function(symbols, module, range);
	stub = stub_function(symbols, module, address);
	return stub ? stub : unnamed_function(symbols, module, address);
}

static bool has_debug_information(const struct elf_file *file)
{
	struct section section;

	return elf_file_section_named(file, ".debug_info", &section) ||
	       elf_file_section_named(file, ".zdebug_info", &section);
}

static struct lines *open_lines(struct symbols *symbols, struct module_state *module)
{
	const struct elf_file *file = module->elf->file;
	struct lines *lines = module->early_lines;

	module->early_lines = NULL;
	if (lines && lines_open(symbols, module, lines))
		return lines;
	if (!has_debug_information(file))
		file = debug_file(symbols, module);
	if (!file || !is_unchanged(file->fd, &file->status))
		return NULL;
	count_reader(symbols, module);
	lines = lines_new(symbols, module->elf->arena, file->fd);
	return lines && lines_open(symbols, module, lines) ? lines : NULL;
}

static bool is_worth_reading_ahead(const struct elf_file *file)
{
	struct section section;

	return file && elf_file_section_named(file, ".debug_info", &section) &&
	       section.header.sh_flags & SHF_COMPRESSED && section.header.sh_size <= LARGEST_AHEAD;
}

/*
 * Distributions' debug files are compressed, and libc's takes tens of ms to inflate. Only a
 * separate file is read now, as the module may yet be written over, and only one that a build id
 * proves.
 */
void elf_read_ahead(struct symbols *symbols, struct module_state *module)
{
	const struct elfutils *lib = load_libelf(symbols);
	const struct elf_file *file;
	struct arena *arena;
	int fd = -1;

	if (!lib || module->elf || module->fd < 0 || !module->public.build_id)
		return;
	arena = arena_child(symbols->arena);
	file = elf_file_read(arena, lib, module->fd);
	if (file && same(elf_file_build_id(arena, file), module->public.build_id) &&
	    !has_debug_information(file))
		fd = find_debug_file(symbols, arena, module, file);
	if (fd >= 0 && is_worth_reading_ahead(elf_file_read(arena, lib, fd)))
		module->early_lines = lines_new(symbols, arena, fd);
	if (module->early_lines)
		lines_read_ahead(module->early_lines);
	else
		arena_free(arena);
}

void elf_frames(struct symbols *symbols, struct arena *arena, struct place place,
		source_frames *frames)
{
	struct module_state *module = symbols->modules.at[place.module->index];
	struct elf_module *elf = module->elf;
	uint64_t address;

	if (!address_of(elf, place.offset, &address))
		return;
	if (!elf->has_opened_lines)
		elf->lines = open_lines(symbols, module);
	elf->has_opened_lines = true;
	if (elf->lines)
		lines_find(elf->lines, arena, address, frames);
}
