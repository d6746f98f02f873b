/* Reading the kernel's small text files, afresh at each call. */
#pragma once

#include <linux/capability.h>

#include "tool/tool.h"

/* Older headers lack it. */
#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

/* About how long it takes to read one of these files. */
#define COST_OF_FILE (MILLISECOND / 100)

/* Nanoseconds. */
struct cpu_times {
	uint64_t user, system;
};

/* What a task has used. */
struct usage {
	struct cpu_times times;
	uint64_t faults;
};

struct task_stat {
	char state; /* as ps shows it */
	pid_t parent;
	unsigned threads, cpu; /* of its process; where it last ran */
	uint64_t major_faults;
	uint64_t born;	     /* with the pid, this tells one process from any other */
	struct usage own;    /* to a tick */
	struct usage reaped; /* by the process's children that it has waited for, and theirs */
};

/* The file of this name below the root, or NULL with the cause in errno. */
const char *proc_read(struct proc proc, const char *format, ...) PRINTF(2, 3);
/* A thread's own file, of which a process's is the same as its first thread's: not stat, say. */
const char *proc_read_thread(struct proc proc, pid_t pid, pid_t tid, const char *name);
/* Whether `text`, which may be NULL, starts with `count` numbers. */
bool scan_columns(const char *text, uint64_t *columns, size_t count);
/* The number that follows `label`, or 0. */
uint64_t number_after(const char *text, const char *label);
/* Whether the text of a task's status file, which may be NULL, gives it a capability. */
bool status_has_capability(const char *status, int capability);
/* The times in /proc are in ticks, usually of 10 ms. Returns nanoseconds. */
uint64_t from_ticks(uint64_t ticks);
/* Of one thread, or if `tid` is 0 of the whole process. False if it is gone. */
bool proc_task_stat(struct proc proc, pid_t pid, pid_t tid, struct task_stat *stat);
/* The same from the file's text, which may be NULL. */
bool task_stat_parse(const char *text, struct task_stat *stat);
/* The scheduler's, in nanoseconds. */
uint64_t tick_length(void);
struct usage usage_from(const struct rusage *usage);

static inline uint64_t cpu_total(struct cpu_times times)
{
	return times.user + times.system;
}

/* `a - b`, or 0 if that would be less. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline struct usage usage_plus(struct usage a, struct usage b)
{
	a.times.user += b.times.user;
	a.times.system += b.times.system;
	a.faults += b.faults;
	return a;
}

static inline struct usage usage_excess(struct usage a, struct usage b)
{
	a.times.user = excess(a.times.user, b.times.user);
	a.times.system = excess(a.times.system, b.times.system);
	a.faults = excess(a.faults, b.faults);
	return a;
}

/* What a counter of the kernel's has gained while counting was on. */
struct flow {
	uint64_t last, total;
	bool known;
};

/* `counting` says whether it was on since the reading before. Returns the gain. */
static inline uint64_t flow_take(struct flow *flow, uint64_t now, bool counting)
{
	uint64_t gain = counting && flow->known ? excess(now, flow->last) : 0;

	flow->total += gain;
	flow->last = now;
	flow->known = true;
	return gain;
}
