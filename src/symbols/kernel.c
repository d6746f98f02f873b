/* The functions of the kernel, its modules and BPF programs, from /proc/kallsyms. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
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

struct listing {
	struct arena *arena, *scratch;
	struct kernel_module *kernel;
	ranges symbols;
};

/* These mark where code starts or ends, and often share their address with a function. */
static bool is_marker(const char *name)
{
	size_t length = strlen(name);

	if (name[0] != '_')
		return false;
	return same(name, "_text") || same(name, "_stext") || same(name, "_sinittext") ||
	       same(name, "_etext") || same(name, "_einittext") ||
	       (length > 9 &&
		(same(name + length - 9, "_text_end") || strstr(name, "_text_start")));
}

/* As in "ffffffffc0a01000 t ext4_map_blocks\t[ext4]". What is not code only ends a function. */
static void add_symbol(struct listing *listing, const char *line)
{
	char *rest;
	struct range symbol = { .start = strtoull(line, &rest, 16) };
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
			lines += !strstr(line, " A ");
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

static void load(struct symbols *symbols, struct module_state *module)
{
	struct listing listing = { .arena = symbols->arena,
				   .scratch = arena_child(symbols->arena),
				   .kernel = NEW(symbols->arena, struct kernel_module) };
	int fd = arena_own_fd(listing.scratch, open("/proc/kallsyms", O_RDONLY | O_CLOEXEC));

	if (fd >= 0)
		read_symbols(&listing, fd);
	listing.kernel->code = functions_of(&listing);
	module->kernel = listing.kernel;
	module->unnamed = reason_of(listing.kernel->code.count ? REASON_KERNEL_CODE_UNLISTED
							       : REASON_KERNEL_NAMES_HIDDEN);
	arena_free(listing.scratch);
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
	const struct range *range;
	struct function *function;
	const char *name, *tab;

	if (!module->kernel)
		load(symbols, module);
	range = ranges_find(module->kernel->code, address);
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
