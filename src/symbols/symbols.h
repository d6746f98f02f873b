/*
 * From the address in a sample to a function and a line, in three steps of rising cost:
 *
 *   symbols_place     for each sample: a process and an address to a module and an offset
 *   symbols_function  for each distinct place: reads the module's symbol table, once
 *   symbols_frames    for each place whose line is wanted: reads debug information
 *
 * A place stays good after its process has gone. Everything that is returned is borrowed from the
 * arena of symbols_new(), unless an arena is passed. Names and paths are other people's text, and
 * may hold any byte but NUL.
 */
#pragma once

#include <sys/types.h>

#include "base/reason.h"

struct symbols;

enum module_kind {
	MODULE_UNKNOWN, /* addresses that no mapping holds */
	MODULE_FILE,
	MODULE_VDSO,
	MODULE_JIT, /* the anonymous code of one process */
	MODULE_KERNEL,
};

/* One build of a program or library, however many processes map it. */
struct module {
	enum module_kind kind;
	size_t index;	      /* modules are numbered from 0 */
	const char *name;     /* "libc.so.6", "[kernel]", "[ext4]", "[vdso]", "[jit]" */
	const char *path;     /* as the process saw it; for what is not a file, the name */
	const char *build_id; /* in hexadecimal, or NULL */
};

struct place {
	const struct module *module;
	uint64_t offset; /* in the file; for the kernel and a JIT, the address */
};

/* All the places in one function give the same pointer. Two functions may share a name. */
struct function {
	const char *name;	     /* demangled, with a C++ function's parameters */
	const char *short_name;	     /* without parameters and template arguments */
	const struct module *module; /* the place's, or the kernel module that holds it */
	/*
	 * Why the name is only "libz.so.1+0x3a40", or "[libz.so.1]" for a whole module; else NULL.
	 * It reads as a note, and is the same pointer throughout a module.
	 */
	const struct reason *unnamed;
};

struct source_frame {
	const char *function; /* demangled */
	const char *file;     /* NULL if it is not known */
	unsigned line;	      /* 0 if it is not known */
};

typedef VEC(struct source_frame) source_frames;

/* What PERF_RECORD_MMAP2 says of executable memory. Nothing in it is kept. */
struct mapping_record {
	pid_t pid;
	uint64_t time;
	uint64_t start, length, file_offset;
	const char *path;
	/* With PERF_RECORD_MISC_MMAP_BUILD_ID: */
	const uint8_t *build_id;
	size_t build_id_size;
	/* Without it: */
	uint32_t major, minor;
	uint64_t inode, generation;
};

/* What PERF_RECORD_FORK and PERF_RECORD_EXIT say, of a process or a thread. */
struct task_record {
	pid_t pid, tid, parent_pid;
	uint64_t time;
};

/* This reads nothing and loads nothing. */
struct symbols *symbols_new(struct arena *arena);

/*
 * Give these the kernel's records, in order of time among themselves and the samples. Times are of
 * CLOCK_MONOTONIC, in ns; 0 means now. Files are opened as they are mapped, so the sooner a record
 * arrives, the likelier it is that a file which is then deleted, or a container's, gets its names.
 */
void symbols_map(struct symbols *symbols, const struct mapping_record *record);
void symbols_fork(struct symbols *symbols, const struct task_record *record);
/* For PERF_RECORD_COMM with PERF_RECORD_MISC_COMM_EXEC. */
void symbols_exec(struct symbols *symbols, pid_t pid, uint64_t time);
void symbols_exit(struct symbols *symbols, const struct task_record *record);

/*
 * Learn from /proc what was mapped before the records began; call these once they have. `task` is
 * a process or one of its threads. False if it has gone, or is not ours to look at.
 */
bool symbols_read_process(struct symbols *symbols, pid_t task);
void symbols_read_all_processes(struct symbols *symbols);

/* For a return address in a call chain, pass one less, which is inside the call. */
struct place symbols_place(struct symbols *symbols, pid_t pid, uint64_t address);
struct place symbols_kernel_place(struct symbols *symbols, uint64_t address);

/* The function that the place was compiled into. Never NULL. */
const struct function *symbols_function(struct symbols *symbols, struct place place);
/*
 * The line of a place, and then the line of each call that was inlined on the way to it. There is
 * always one frame, and the last is that of symbols_function(). The array is in `arena`.
 */
source_frames symbols_frames(struct symbols *symbols, struct arena *arena, struct place place);
/*
 * The lines of a frame's file, in `arena`, without their ends. There are none if it cannot be read,
 * or has been changed since `module` was built.
 */
strings symbols_source(struct symbols *symbols, struct arena *arena, const struct module *module,
		       const char *file);

/*
 * Have another thread start on what is slowest to read of a module: the kernel's names, or a file's
 * compressed debug information. It changes no answer, and a second call does nothing.
 */
void symbols_read_ahead(struct symbols *symbols, const struct module *module);
/* JIT maps grow while a process runs. After this, they are read again if they have. */
void symbols_refresh(struct symbols *symbols);
