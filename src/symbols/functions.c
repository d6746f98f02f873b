/* Places to functions and lines, whatever the kind of module. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/module.h"

enum {
	LARGEST_SOURCE = 64 << 20
};

static struct module_state *state_of(const struct symbols *symbols, const struct module *module)
{
	return symbols->modules.at[module->index];
}

const struct function *function_known(const struct module_state *owner, uint64_t key)
{
	char text[17];

	snprintf(text, sizeof(text), "%" PRIx64, key);
	return map_get(&owner->functions, text);
}

static struct function *add_function(struct symbols *symbols, struct module_state *owner,
				     uint64_t key)
{
	struct function *function = NEW(symbols->arena, struct function);

	function->module = &owner->public;
	map_put(symbols->arena, &owner->functions, arena_printf(symbols->arena, "%" PRIx64, key),
		function);
	return function;
}

struct function *function_named(struct symbols *symbols, struct module_state *owner, uint64_t key,
				const char *symbol, const char *suffix)
{
	struct function *function = add_function(symbols, owner, key);
	struct arena *arena = symbols->arena;

	function->name = demangle(arena, symbol);
	function->short_name = demangle_briefly(arena, symbol);
	if (*suffix) {
		function->name = arena_printf(arena, "%s%s", function->name, suffix);
		function->short_name = arena_printf(arena, "%s%s", function->short_name, suffix);
	}
	return function;
}

const struct function *function_at_offset(struct symbols *symbols, struct module_state *module,
					  uint64_t offset)
{
	const struct function *known = function_known(module, offset);
	struct function *function;

	if (known)
		return known;
	function = add_function(symbols, module, offset);
	function->name = arena_printf(symbols->arena, "%s+0x%" PRIx64, module->public.name, offset);
	function->short_name = function->name;
	function->unnamed = module->unnamed;
	return function;
}

const struct function *function_of_whole(struct symbols *symbols, struct module_state *module)
{
	struct function *function;

	if (module->whole)
		return module->whole;
	function = NEW(symbols->arena, struct function);
	function->name = module->public.name;
	if (module->public.kind == MODULE_FILE)
		function->name = arena_printf(symbols->arena, "[%s]", module->public.name);
	function->short_name = function->name;
	function->module = &module->public;
	function->unnamed = module->unnamed;
	module->whole = function;
	return function;
}

const struct function *symbols_function(struct symbols *symbols, struct place place)
{
	struct module_state *module = state_of(symbols, place.module);

	switch (place.module->kind) {
	case MODULE_FILE:
	case MODULE_VDSO:
		return elf_function(symbols, module, place.offset);
	case MODULE_JIT:
		return jit_function(symbols, module, place.offset);
	case MODULE_KERNEL:
		return kernel_function(symbols, place.offset);
	case MODULE_UNKNOWN:
		break;
	}
	return function_of_whole(symbols, module);
}

source_frames symbols_frames(struct symbols *symbols, struct arena *arena, struct place place)
{
	const struct function *function = symbols_function(symbols, place);
	source_frames frames = { 0 };

	if (place.module->kind == MODULE_FILE)
		elf_frames(symbols, arena, place, &frames);
	if (!frames.count)
		PUSH(arena, frames, (struct source_frame){ 0 });
	frames.at[frames.count - 1].function = function->name;
	return frames;
}

static strings split_lines(struct arena *arena, char *text, size_t size)
{
	strings lines = { 0 };

	if (memchr(text, '\0', size))
		return lines;
	if (starts_with(text, "\xef\xbb\xbf"))
		text += 3;
	while (text && *text) {
		char *line = strsep(&text, "\n");
		size_t length = strlen(line);

		if (length && line[length - 1] == '\r')
			line[length - 1] = '\0';
		PUSH(arena, lines, line);
	}
	return lines;
}

/*
 * Whoever owns a program chooses the files that it names, and must not get another user's private
 * file copied into a report. For the same reason, only the module's own root is searched.
 */
static bool may_show(const struct stat *source, const struct stat *program)
{
	return source->st_mode & S_IROTH || source->st_uid == program->st_uid;
}

strings symbols_source(struct symbols *symbols, struct arena *arena, const struct module *module,
		       const char *file)
{
	const struct module_state *state = state_of(symbols, module);
	struct arena *holder = arena_child(arena);
	struct stat status;
	int fd = arena_own_fd(holder, open_regular(state->root, file, 0, &status));
	strings lines = { 0 };

	if (fd >= 0 && status.st_size <= LARGEST_SOURCE &&
	    stamp_of(status.st_mtim) <= stamp_of(state->status.st_mtim) &&
	    may_show(&status, &state->status)) {
		size_t size = (size_t)status.st_size;
		char *text = read_start(arena, fd, &size);

		lines = split_lines(arena, text, size);
	}
	arena_free(holder);
	return lines;
}

void symbols_read_ahead(struct symbols *symbols, const struct module *module)
{
	struct module_state *state = state_of(symbols, module);

	if (state->was_read_ahead)
		return;
	state->was_read_ahead = true;
	if (state == symbols->kernel)
		kernel_read_ahead(symbols);
	else if (module->kind == MODULE_FILE)
		elf_read_ahead(symbols, state);
}

void symbols_refresh(struct symbols *symbols)
{
	EACH(module, symbols->modules)
		if ((*module)->jit)
			jit_refresh(*module);
}
