/*
 * The host as data, read lazily. Everything comes through machine_read() and machine_list(), by
 * paths that start with "sys/", "proc/" or "host/", so a machine can be saved as the files that
 * were read and rebuilt from them.
 */
#pragma once

#include "arch/arch.h"
#include "base/cpuset.h"
#include "base/map.h"

struct saved_file {
	const char *path, *text;
};

typedef VEC(struct saved_file) saved_files;

enum level {
	LEVEL_CORE,
	LEVEL_CLUSTER,
	LEVEL_DIE,
	LEVEL_SOCKET,
	LEVEL_NODE,
	LEVEL_COUNT
};

struct machine {
	struct arena *arena;
	const char *sysfs, *procfs; /* NULL if the machine is a saved one */
	const char *tracefs;	    /* our own mount of it, if the machine has none; else NULL */
	const char *cpuid;
	const struct arch *arch;
	bool cpuid_forced;
	saved_files files; /* what has been read */
	struct map by_path;
	cpuset online;
	int *nodes; /* by position in `online` */
	enum {
		CORE_IDS_UNSEEN,
		CORE_IDS_DISTINCT,
		CORE_IDS_REPEAT
	} core_ids;
	struct pmus *pmus;
};

/* This machine, below SYSFS_PATH and PROCFS_PATH, with the id in PERF_CPUID if that is set. */
struct machine *machine_of_host(struct arena *arena);
/* A machine with no files yet. */
struct machine *machine_empty(struct arena *arena, const char *cpuid);
void machine_add_file(struct machine *machine, const char *path, const char *text);
/* Read the topology, so that a saved copy can form any bucket. */
void machine_read_topology(struct machine *machine);

/* Where and when a run was made. Each is NULL if it is not known. */
struct origin_of_run {
	const char *host, *kernel, *cpu_name;
	const char *date; /* of the first call, in UTC */
};

/* A saved copy gives the same. */
struct origin_of_run machine_origin(struct machine *machine);

/* A file without the space around it, or NULL. It is read once, and borrowed from the machine. */
const char *machine_read(struct machine *machine, const char *format, ...) PRINTF(2, 3);
long machine_number(struct machine *machine, long otherwise, const char *format, ...) PRINTF(3, 4);
strings machine_list(struct machine *machine, const char *format, ...) PRINTF(2, 3);

#define TRACEFS "sys/kernel/tracing"

/* Reach TRACEFS through a mount that is attached nowhere, and so changes nothing. Needs root. */
bool machine_mount_tracefs(struct machine *machine);

/* The id of one CPU, which differs between the core types of an Arm machine. */
const char *machine_cpuid_of(struct machine *machine, int cpu);
cpuset machine_online(struct machine *machine);
/* The number of the core, socket and so on that holds a CPU. */
int machine_place(struct machine *machine, int cpu, enum level level);
/* The id of a CPU's cache at `*level`, or if that is 0 at the highest, which it then names. */
int machine_cache(struct machine *machine, int cpu, int *level);
size_t machine_count(struct machine *machine, enum level level);
cpuset machine_siblings(struct machine *machine, int cpu);
bool machine_smt_on(struct machine *machine);
bool machine_watchdog_on(struct machine *machine);
long machine_paranoia(struct machine *machine);
/* False if the kernel's version is not known. */
bool machine_kernel_is_before(struct machine *machine, unsigned major, unsigned minor);
uint64_t machine_tsc_frequency(struct machine *machine);
