#include "symbols/elfutils.h"

#include <dlfcn.h>

#include "symbols/config.h"

#if IS_STATIC
#define OPEN_LIBRARY(file) ((void *)lib)
#define ADDRESS_OF(name) ((void *)(name))
#else
#define OPEN_LIBRARY(file) dlopen(file, RTLD_LAZY | RTLD_LOCAL)
#define ADDRESS_OF(name) dlsym(library, #name)
#endif

#define FIND_FUNCTION(name)                      \
	*(void **)&lib->name = ADDRESS_OF(name); \
	missing += !lib->name;

static bool find_libelf(struct elfutils *lib)
{
	void *library = OPEN_LIBRARY("libelf.so.1");
	int missing = 0;

	if (!library)
		return false;
	LIBELF_FUNCTIONS(FIND_FUNCTION)
	return !missing && lib->elf_version(EV_CURRENT) != EV_NONE;
}

static bool find_libdw(struct elfutils *lib)
{
	void *library = OPEN_LIBRARY("libdw.so.1");
	int missing = 0;

	if (!library)
		return false;
	LIBDW_FUNCTIONS(FIND_FUNCTION)
	return !missing;
}

const struct elfutils *load_libelf(struct symbols *symbols)
{
	if (!symbols->elfutils) {
		symbols->elfutils = NEW(symbols->arena, struct elfutils);
		symbols->elfutils->has_libelf = find_libelf(symbols->elfutils);
	}
	return symbols->elfutils->has_libelf ? symbols->elfutils : NULL;
}

const struct elfutils *load_libdw(struct symbols *symbols)
{
	if (!load_libelf(symbols))
		return NULL;
	if (!symbols->elfutils->has_tried_libdw) {
		symbols->elfutils->has_tried_libdw = true;
		symbols->elfutils->has_libdw = find_libdw(symbols->elfutils);
	}
	return symbols->elfutils->has_libdw ? symbols->elfutils : NULL;
}
