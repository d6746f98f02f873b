/* What keeps a runnable thread off the CPU besides other threads: a cgroup's quota, and the host.
 */
#pragma once

#include "tool/controller.h"

struct limit {
	struct controller cpu;
	struct flow throttled;
};

/* The cgroups over a process that have a CPU quota. All zeros but the arena follows none. */
struct quota {
	struct arena *arena;	/* its own, which is reset when the process moves */
	bool expects_changes;	/* a cgroup that has no quota yet may be given one */
	const char *membership; /* the text of /proc/PID/cgroup that they were found by */
	VEC(struct limit) limits;
};

/* From now on, follow the cgroups of this process, which may have moved since the last call. */
void quota_follow_process(struct quota *quota, struct proc proc, pid_t pid);
void quota_follow(struct quota *quota, struct proc proc, struct controller cpu);
/* Nanoseconds throttled since the last call, summed over the CPUs. */
uint64_t quota_take_throttled(struct quota *quota, struct proc proc);

/* The first line of /proc/stat, in nanoseconds. */
struct machine_times {
	struct cpu_times busy;
	uint64_t stolen;
};

bool machine_times_read(struct proc proc, struct machine_times *times);
/* The share that the host took of the time for which the CPUs had work, between two readings. */
double stolen_share(struct machine_times before, struct machine_times now);
