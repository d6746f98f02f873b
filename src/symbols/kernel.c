/* The functions of the kernel, its modules and BPF programs, from /proc/kallsyms. */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/errand.h"
#include "symbols/module.h"

enum {
	/* Symbols have no sizes, and after the last of a module may come code that is unloaded. */
	LARGEST_FUNCTION = 1 << 16,
	PIECE = 1 << 20,
};

struct kernel_module {
	ranges code;	  /* an item is an index in `names` */
	strings names;	  /* each may go on with a tab and "[module]" */
	struct map parts; /* the kernel's modules, by name */
};

/* The list as it was during the run. */
struct early_kernel {
	struct arena *arena;
	struct errand *errand;
	const char *modules; /* /proc/modules, from before the list was read */
	struct kernel_module kernel;
};

struct listing {
	struct arena *arena, *scratch;
	struct kernel_module *kernel;
	ranges symbols;
};

/* These mark where code starts or ends, and often share their address with a function. */
static bool is_marker(const char *name)
{
	size_t length;

	if (name[0] != '_')
		return false;
	length = strlen(name);
	return same(name, "_text") || same(name, "_stext") || same(name, "_sinittext") ||
	       same(name, "_etext") || same(name, "_einittext") ||
	       (length > 9 &&
		(same(name + length - 9, "_text_end") || strstr(name, "_text_start")));
}

/* strtoull() would take a sixth of all the time that the list does. */
static const char *scan_address(const char *text, uint64_t *address)
{
	for (*address = 0; is_digit(*text) || (*text >= 'a' && *text <= 'f'); text++)
		*address = *address << 4 |
			   (unsigned)(is_digit(*text) ? *text - '0' : *text - 'a' + 10);
	return text;
}

/* As in "ffffffffc0a01000 t ext4_map_blocks\t[ext4]". What is not code only ends a function. */
static void add_symbol(struct listing *listing, const char *line)
{
	struct range symbol = { 0 };
	const char *rest = scan_address(line, &symbol.start);
	char type;

	if (!symbol.start || strnlen(rest, 4) < 4)
		return;
	type = lower(rest[1]);
	if ((type == 't' || type == 'w') && !is_marker(rest + 3)) {
		symbol.rank = 1;
		symbol.item = (uint32_t)listing->kernel->names.count;
		PUSH(listing->arena, listing->kernel->names, rest + 3);
	}
	PUSH(listing->scratch, listing->symbols, symbol);
}

/*
 * The kernel takes tens of ms to write the list, so it is read once, into pieces that are never
 * copied, and not beyond its first page if that shows the addresses to be hidden.
 */
static void read_symbols(struct listing *listing, int fd)
{
	char *line = NULL, *end = NULL, *limit = NULL;

	for (size_t lines = 0; lines < 64 || listing->symbols.count;) {
		char *newline;
		ssize_t got;

		if (end == limit) {
			size_t begun = MIN((size_t)(end - line), PIECE / 2);
			char *piece = arena_reserve(listing->arena, PIECE);

			line = begun ? memcpy(piece, line, begun) : piece;
			end = piece + begun;
			limit = piece + PIECE;
		}
		got = read(fd, end, (size_t)(limit - end));
		if (got <= 0)
			return;
		end += got;
		while ((newline = memchr(line, '\n', (size_t)(end - line)))) {
			*newline = '\0';
			add_symbol(listing, line);
			/* Per-CPU variables may come first, at offsets from 0. */
			if (!listing->symbols.count && !strstr(line, " A "))
				lines++;
			line = newline + 1;
		}
	}
}

/* Each function ends where the next symbol starts. Of several at one address, the last is kept. */
static ranges functions_of(struct listing *listing)
{
	ranges code = { .room = listing->symbols.count };
	struct range *last = NULL;

	code.at = arena_reserve(listing->arena, code.room * sizeof(*code.at));
	ranges_sort(listing->scratch, &listing->symbols);
	EACH(symbol, listing->symbols) {
		if (last && last->start == symbol->start) {
			if (symbol->rank)
				last->item = symbol->item;
			continue;
		}
		if (last)
			last->end = MIN(last->end, symbol->start);
		if (!symbol->rank)
			continue;
		last = &code.at[code.count++];
		*last = *symbol;
		last->end = last->start + MIN(LARGEST_FUNCTION, UINT64_MAX - last->start);
	}
	return code;
}

static void read_list(struct arena *arena, void *kernel)
{
	struct listing listing = { .arena = arena,
				   .scratch = arena_child(arena),
				   .kernel = kernel };
	int fd = arena_own_fd(listing.scratch, open("/proc/kallsyms", O_RDONLY | O_CLOEXEC));

	if (fd >= 0)
		read_symbols(&listing, fd);
	listing.kernel->code = functions_of(&listing);
	arena_free(listing.scratch);
}

static const char *list_modules(struct arena *arena)
{
	return file_read(arena, "/proc/modules", PIECE, NULL);
}

void kernel_read_ahead(struct symbols *symbols)
{
	struct early_kernel *early;

	if (symbols->kernel->kernel)
		return;
	early = symbols->kernel->early_kernel = NEW(symbols->arena, struct early_kernel);
	early->arena = arena_child(symbols->arena);
	early->modules = list_modules(early->arena);
	early->errand = errand_start(early->arena, read_list, &early->kernel);
}

static void use_list(struct module_state *module, struct kernel_module *kernel)
{
	module->kernel = kernel;
	module->unnamed = reason_of(kernel->code.count ? REASON_KERNEL_CODE_UNLISTED
						       : REASON_KERNEL_NAMES_HIDDEN);
}

static void read_list_now(struct symbols *symbols, struct module_state *module)
{
	struct kernel_module *kernel = NEW(symbols->arena, struct kernel_module);

	if (module->kernel)
		kernel->parts = module->kernel->parts;
	if (module->early_kernel)
		arena_free(module->early_kernel->arena);
	module->early_kernel = NULL;
	read_list(symbols->arena, kernel);
	use_list(module, kernel);
}

static void load(struct symbols *symbols, struct module_state *module)
{
	struct early_kernel *early = module->early_kernel;

	if (early && errand_finish(early->errand) &&
	    same(early->modules, list_modules(early->arena)))
		use_list(module, &early->kernel);
	else
		read_list_now(symbols, module);
}

/* BPF programs and trampolines come and go without a trace in /proc/modules. */
static bool may_be_newer(const struct kernel_module *kernel, const struct range *range)
{
	const char *name = range ? kernel->names.at[range->item] : NULL;

	return !name || strstr(name, "\t[bpf]") || strstr(name, "\t[__builtin__");
}

static const struct range *find_range(struct symbols *symbols, uint64_t address)
{
	struct module_state *module = symbols->kernel;

	if (!module->kernel)
		load(symbols, module);
	if (module->early_kernel &&
	    may_be_newer(module->kernel, ranges_find(module->kernel->code, address)))
		read_list_now(symbols, module);
	return ranges_find(module->kernel->code, address);
}

static const struct module *part_named(struct symbols *symbols, const char *name)
{
	struct map *parts = &symbols->kernel->kernel->parts;
	struct module_state *part = map_get(parts, name);

	if (!part) {
		part = module_new(symbols, MODULE_KERNEL, name);
		map_put(symbols->arena, parts, part->public.path, part);
	}
	return &part->public;
}

const struct function *kernel_function(struct symbols *symbols, uint64_t address)
{
	struct module_state *module = symbols->kernel;
	const struct function *known;
	const struct range *range = find_range(symbols, address);
	struct function *function;
	const char *name, *tab;

	if (!range)
		return function_of_whole(symbols, module);
	known = function_known(module, range->start);
	if (known)
		return known;
	name = module->kernel->names.at[range->item];
	tab = strchrnul(name, '\t');
	function = function_named(symbols, module, range->start,
				  arena_text(symbols->arena, name, (size_t)(tab - name)), "");
	if (*tab)
		function->module = part_named(symbols, tab + 1);
	return function;
}
