/* One open ELF file. Nothing that it says is trusted. */
#pragma once

#include "symbols/elfutils.h"

struct elf_file {
	const struct elfutils *lib;
	Elf *elf;
	GElf_Ehdr header;
	int fd;		    /* borrowed; -1 for an image in memory */
	struct stat status; /* as it was opened; its parts are read when they are first wanted */
};

struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
};

/* These are closed with `arena`, and give NULL for what is not ELF. */
struct elf_file *elf_file_read(struct arena *arena, const struct elfutils *lib, int fd);
/* Quicker for large sections, but reading it is fatal once the file has been cut short. */
struct elf_file *elf_file_map(struct arena *arena, const struct elfutils *lib, int fd);
struct elf_file *elf_file_of_vdso(struct arena *arena, const struct elfutils *lib);

/* Step to the next section, or from all zeros to the first. */
bool elf_file_next_section(const struct elf_file *file, struct section *section);
bool elf_file_section_at(const struct elf_file *file, size_t index, struct section *section);
/* Only sections that have contents in this file are found. */
bool elf_file_section_named(const struct elf_file *file, const char *name, struct section *section);
bool elf_file_section_of_type(const struct elf_file *file, unsigned type, struct section *section);
/* NULL if it has no contents, or they lie outside the file. */
Elf_Data *elf_file_contents(const struct elf_file *file, const struct section *section);

/* False after the last one. */
bool elf_file_segment_at(const struct elf_file *file, size_t index, GElf_Phdr *segment);
/* In hexadecimal, or NULL. */
const char *elf_file_build_id(struct arena *arena, const struct elf_file *file);
/* Of four bytes in the file's order. */
uint32_t elf_file_word(const struct elf_file *file, const void *bytes);

/* debug_files.c */

/* The separate file that has a module's symbols and lines, open with `arena`; or -1. */
int find_debug_file(struct symbols *symbols, struct arena *arena, const struct module_state *module,
		    const struct elf_file *file);
/* The file that `dwz` made of what several debug files share. */
int find_shared_debug_file(struct symbols *symbols, struct arena *arena,
			   const struct module_state *module, const char *path,
			   const char *build_id);

/* unnamed_code.c */

/* Where the functions start that the unwinding tables know; each runs to the next. */
ranges unwind_ranges(struct arena *arena, const struct elf_file *file);

struct stub {
	uint64_t start;
	const char *target; /* the symbol that it jumps to; NULL if `resolver` chooses that */
	uint64_t resolver;
};

/* Whether `address` is in a stub of a procedure linkage table. The name is borrowed from `file`. */
bool find_stub(const struct elf_file *file, uint64_t address, struct stub *stub);

/* lines.c */

struct lines;

/* This reads little. NULL if the file is not ELF, or libdw cannot be loaded. */
struct lines *lines_new(struct symbols *symbols, struct arena *arena, int fd);
/* Begin the slow part of lines_open() in another thread. */
void lines_read_ahead(struct lines *lines);
/* Call once. False if the file has no debug information. */
bool lines_open(struct symbols *symbols, const struct module_state *module, struct lines *lines);
void lines_find(struct lines *lines, struct arena *arena, uint64_t address, source_frames *frames);
