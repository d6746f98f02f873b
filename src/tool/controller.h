/* Where the files of a cgroup's controller are, in either version of cgroups. */
#pragma once

#include "tool/proc.h"

struct controller {
	const char *folder;  /* NULL if it is not mounted */
	size_t mount_length; /* of the part of `folder` that is the mount point */
	bool is_version_1;
};

/* The folder is made in `arena`. `name` is such as "cpu"; NULL stands for version 2's own files. */
struct controller controller_of_process(struct arena *arena, struct proc proc, pid_t pid,
					const char *name);
/* Of a site's cgroup, or else the one that its thread is in. */
struct controller controller_of_site(const struct tool_group *group, struct tool_site site,
				     const char *name);
/* One of its files, read into `proc`'s arena, with a newline put first; or NULL. */
const char *controller_read(struct proc proc, struct controller controller, const char *file);

/* Of a cgroup of version 2, with those below it. */
bool controller_cpu_times(struct proc proc, struct controller cgroup, struct cpu_times *times);

struct throttling {
	uint64_t time; /* nanoseconds, summed over the CPUs */
	uint64_t periods, throttled_periods;
};

/* False if the cpu controller is not on for that cgroup. */
bool controller_throttling(struct proc proc, struct controller cpu, struct throttling *throttling);

enum pressure {
	PRESSURE_CPU,
	PRESSURE_MEMORY,
	PRESSURE_IO,
	PRESSURES
};

/* Nanoseconds in which some task was stalled, and in which all were that had work to do. */
struct stalls {
	uint64_t some, full;
};

/* Of a cgroup of version 2, or if `cgroup` is NULL of the machine. */
bool pressure_read(struct proc proc, const struct controller *cgroup, enum pressure resource,
		   struct stalls *stalls);
/* Why this kernel gives no pressure, or NULL. */
const struct reason *pressure_lack(struct proc proc);
