/* The kernel's task-clock, opened just as a user's would be, so that it covers the same tasks. */
#pragma once

#include "count/system.h"
#include "tool/tool.h"

struct task_clock {
	VEC(int) fds; /* a thread has one, and a cgroup one for each CPU; empty if there is no clock
		       */
	uint64_t time; /* nanoseconds, at the last good reading */
};

/* It starts off. Where the kernel refuses, there is no clock. */
struct task_clock task_clock_open(const struct tool_group *group, struct tool_site site);
void task_clock_enable(const struct task_clock *clock, bool on);
/* Bring `time` up to date. */
void task_clock_advance(struct task_clock *clock);

/* A disabled software event that needs no privilege. */
struct perf_event_attr software_attribute(uint64_t config);
/* Returns a descriptor that is closed with the arena, or -1. */
int open_owned_event(struct arena *arena, const struct perf_event_attr *attr, pid_t pid, int cpu,
		     unsigned long flags);
/* The same, for an event that is open already. `fd` may be negative. */
int keep_if_spare(struct arena *arena, int fd);
/* Whether a new descriptor leaves enough free, since /proc still has to be read. */
bool leaves_spare_descriptors(int fd);
