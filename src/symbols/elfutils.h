/* elfutils, loaded when it is first needed: libelf for names, and libdw only for lines. */
#pragma once

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "symbols/module.h"

#define LIBELF_FUNCTIONS(X)     \
	X(elf_version)          \
	X(elf_begin)            \
	X(elf_memory)           \
	X(elf_end)              \
	X(elf_getphdrnum)       \
	X(elf_getshdrstrndx)    \
	X(elf_getscn)           \
	X(elf_nextscn)          \
	X(elf_getdata)          \
	X(elf_getdata_rawchunk) \
	X(elf_strptr)           \
	X(gelf_getehdr)         \
	X(gelf_getphdr)         \
	X(gelf_getshdr)         \
	X(gelf_update_shdr)     \
	X(gelf_getsym)          \
	X(gelf_getrela)         \
	X(gelf_getnote)

#define LIBDW_FUNCTIONS(X)      \
	X(dwarf_begin_elf)      \
	X(dwarf_end)            \
	X(dwarf_setalt)         \
	X(dwarf_get_units)      \
	X(dwarf_ranges)         \
	X(dwarf_haspc)          \
	X(dwarf_tag)            \
	X(dwarf_child)          \
	X(dwarf_siblingof)      \
	X(dwarf_attr)           \
	X(dwarf_attr_integrate) \
	X(dwarf_formstring)     \
	X(dwarf_formudata)      \
	X(dwarf_getsrc_die)     \
	X(dwarf_getsrcfiles)    \
	X(dwarf_filesrc)        \
	X(dwarf_linesrc)        \
	X(dwarf_lineno)         \
	X(dwelf_dwarf_gnu_debugaltlink)

#define DECLARE_FUNCTION(name) __typeof__(name) *(name);

struct elfutils {
	LIBELF_FUNCTIONS(DECLARE_FUNCTION)
	LIBDW_FUNCTIONS(DECLARE_FUNCTION)
	bool has_libelf, has_libdw, has_tried_libdw;
};

/* NULL if the library cannot be loaded. */
const struct elfutils *load_libelf(struct symbols *symbols);
const struct elfutils *load_libdw(struct symbols *symbols);
