/* What the files of this folder share. */
#pragma once

#include "base/map.h"
#include "symbols/files.h"
#include "symbols/ranges.h"
#include "symbols/symbols.h"

/* Which file a mapping is of: by build id if there is one, and else by the rest. */
struct identity {
	const char *build_id;
	uint64_t inode, generation; /* a generation of 0 is not known */
	int64_t mapped;		    /* the stamp of a time when the process had it */
};

/* All that is known of a module. Its address is that of `public`. */
struct module_state {
	struct module public;
	struct identity identity;
	struct module_state *same_path; /* the one before it with this path */
	size_t mappings;		/* in living processes */
	bool is_sampled;

	/* The file, or the JIT's map. It is held open, as it may be deleted before it is read. */
	int root, fd;
	bool was_found;
	struct stat status; /* as it was found */

	const struct reason *unnamed;
	const struct function *whole; /* stands for all that has no name or offset */
	struct map functions;	      /* by keys of the module's own choosing */

	/* At most one of these, made when a name is first wanted. */
	struct elf_module *elf;
	struct jit_module *jit;
	struct kernel_module *kernel;

	/* What symbols_read_ahead() has begun. */
	bool was_read_ahead;
	struct early_kernel *early_kernel;
	struct lines *early_lines;
};

struct symbols {
	struct arena *arena;
	struct processes *processes;
	struct map modules_by_path;
	VEC(struct module_state *) modules;
	struct module_state *unknown, *kernel, *vdso;
	roots roots;
	size_t open_files, most_open_files;
	struct elfutils *elfutils;
	/* Modules whose names or lines keep further files open; a ring, once it is full. */
	VEC(struct module_state *) readers;
	size_t oldest_reader;
};

/* modules.c */

struct module_state *module_new(struct symbols *symbols, enum module_kind kind, const char *path);
/* The module of the file that is mapped. */
struct module_state *module_of_file(struct symbols *symbols, const struct mapping_record *record);
/* Keep `fd`, if not too many are kept already; else close it. */
void module_hold(struct symbols *symbols, struct module_state *module, int fd);
/* One mapping fewer. The file is let go with the last, unless a sample fell in it. */
void module_unmapped(struct symbols *symbols, struct module_state *module);
/* The file as it was mapped, open until `arena` is freed; or -1, and `unnamed` says why. */
int module_open(struct symbols *symbols, struct arena *arena, struct module_state *module);
/* Set `unnamed`, to a reason whose text is the module's path. */
void module_lacks_names(struct symbols *symbols, struct module_state *module,
			enum reason_code code);

/* spaces.c */

struct processes *processes_new(struct symbols *symbols);
/* The root of a process; if it has gone, that of its nearest ancestor that has not. */
int process_root(struct symbols *symbols, pid_t pid);
/* Note a thread that began before the records did. */
void process_add_thread(struct symbols *symbols, pid_t pid, pid_t tid);

/* functions.c */

/* The function that has `key` in `owner`, or NULL. */
const struct function *function_known(const struct module_state *owner, uint64_t key);
/* Make that function, of a symbol as the linker spells it, and a suffix such as "@plt". */
struct function *function_named(struct symbols *symbols, struct module_state *owner, uint64_t key,
				const char *symbol, const char *suffix);
/* The function that is called after its module and `offset`. */
const struct function *function_at_offset(struct symbols *symbols, struct module_state *module,
					  uint64_t offset);
const struct function *function_of_whole(struct symbols *symbols, struct module_state *module);

/* The kinds of module. Each gives a function, never NULL. */

const struct function *elf_function(struct symbols *symbols, struct module_state *module,
				    uint64_t offset);
/* Adds frames as for symbols_frames(), or none. The last one's function is left to the caller. */
void elf_frames(struct symbols *symbols, struct arena *arena, struct place place,
		source_frames *frames);
void elf_read_ahead(struct symbols *symbols, struct module_state *module);
/* NULL if the file has none, or cannot be read. */
const char *elf_build_id_of(struct symbols *symbols, struct arena *arena, int fd);

const struct function *kernel_function(struct symbols *symbols, uint64_t address);
void kernel_read_ahead(struct symbols *symbols);

/* `born` is the stamp of a time before which the process cannot have written anything. */
struct module_state *jit_new(struct symbols *symbols, pid_t pid, int64_t born);
/* Call for each sample: it looks for the map now and then, until it is found. */
void jit_sampled(struct symbols *symbols, struct module_state *module);
void jit_ended(struct symbols *symbols, struct module_state *module, int64_t stamp);
void jit_refresh(struct module_state *module);
const struct function *jit_function(struct symbols *symbols, struct module_state *module,
				    uint64_t address);

char *hexadecimal(struct arena *arena, const uint8_t *bytes, size_t size);
