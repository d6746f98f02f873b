/* Stands in for the files that need elfutils, in a build without it. */
#include "symbols/module.h"

const struct function *elf_function(struct symbols *symbols, struct module_state *module,
				    uint64_t offset)
{
	(void)offset;
	module->unnamed = reason_of(REASON_BUILT_WITHOUT_ELFUTILS);
	return function_of_whole(symbols, module);
}

void elf_frames(struct symbols *symbols, struct arena *arena, struct place place,
		source_frames *frames)
{
	(void)symbols, (void)arena, (void)place, (void)frames;
}

void elf_read_ahead(struct symbols *symbols, struct module_state *module)
{
	(void)symbols, (void)module;
}

const char *elf_build_id_of(struct symbols *symbols, struct arena *arena, int fd)
{
	(void)symbols, (void)arena, (void)fd;
	return NULL;
}
