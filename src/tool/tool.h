/*
 * Tool events are those that hwmetric counts itself. Each belongs to a provider, which is one file
 * of this folder and one row of providers.c, and is known by its ConfigCode in tool.json.
 * Recordings store those codes, so they never change.
 */
#pragma once

#include <sys/resource.h>

#include "expr/expr.h"
#include "machine/pmu.h"
#include "machine/target.h"

/* The codes that are also known outside their provider. */
enum {
	TOOL_DURATION = 1,
	TOOL_USER_TIME = 2,
	TOOL_SYSTEM_TIME = 3
};

/* Descriptors that providers leave free, since /proc still has to be read. */
enum {
	TOOL_SPARE_DESCRIPTORS = 16
};

/* Where a provider's events have a reading. Each cgroup of a target always has its own. */
enum tool_places {
	TOOL_ONCE,
	TOOL_EACH_PROCESS,	/* once, if the target is CPUs */
	TOOL_EACH_THREAD,	/* the same */
	TOOL_EACH_THREAD_OR_CPU /* but a cgroup is not split by CPU */
};

struct tool_site {
	int cpu;		     /* -1 for any */
	const struct thread *thread; /* may be NULL */
	const struct cgroup *cgroup; /* may be NULL */
};

/* Where the files of /proc are, and the arena that they are read into. */
struct proc {
	struct arena *arena;
	const char *root;
};

/* The events of one provider that are counted together. It outlives the provider's state. */
struct tool_group {
	struct arena *arena; /* for that state */
	struct proc proc;    /* its arena is reset after each call of the provider */
	struct machine *machine;
	const struct target *target;
	struct stock *stock; /* through which a thread's events are opened; see count/stock.h */
	struct task_clock *all_clocks; /* which task_clock_open() adds to */
	VEC(uint64_t) codes;
	VEC(struct tool_site) sites;
	bool per_thread;    /* threads are read apart */
	bool by_process;    /* and then summed by process */
	bool start_on_exec; /* the first start of counting takes effect at the workload's exec */

	/* Up to date at each call. */
	bool on;
	uint64_t enabled;	    /* nanoseconds for which counting has been on */
	const struct rusage *usage; /* the workload's once it has been reaped; until then NULL */

	/* What open() may ask for. */
	uint64_t poll_period; /* nanoseconds between calls of poll() */
	VEC(int) wait_fds;    /* poll() is also called when one has new input */

	/* When look() is wanted next, by system_now(); 0 for never. Any call may change it. */
	uint64_t look_at;
};

/* How far one site's values can be trusted. All zeros says that they are right. */
struct tool_outcome {
	bool absent;
	const struct reason *why; /* they are absent; or, if they are not, only partly right */
	bool is_of_all;		  /* its words say what it is about, so it names no events */
};

/* A square microsecond, for a count of nanoseconds. */
#define VARIANCE_UNIT 1e6

struct code_range {
	uint64_t first, count;
};

struct provider {
	struct code_range codes[3];
	enum tool_places places;
	bool is_level;	   /* else a flow, which only grows, and only while counting is on */
	bool is_time;	   /* nanoseconds, which a formula sees as seconds */
	bool is_sampled;   /* read() fills the values, and then their variances in VARIANCE_UNIT */
	bool is_undivided; /* of the machine or a cgroup, it is not kept for each CPU */
	bool is_global;	   /* one value, which holds in every bucket */
	bool counted_by_bpf; /* the profiler of BPF programs reads it, and the provider does not */

	/* Each function but read() may be NULL. */

	/* Why an event has no meaning for a target, or NULL. */
	const struct reason *(*refusal)(uint64_t code, const struct target *target);
	/* Why this kernel cannot give the event, or NULL. */
	const struct reason *(*lack)(const struct tool_group *group, uint64_t code);
	/* The most descriptors that open() keeps, for so many sites. */
	size_t (*descriptors)(struct machine *machine, const struct target *target, size_t sites);
	/* Returns the provider's state. Without this function, the group stands for it. */
	void *(*open)(struct tool_group *group);
	/* Counting is about to start or stop; the group's `on` still has its old value. */
	void (*enable)(void *state, bool on);
	void (*poll)(void *state);
	/* At the time that it asked for; and when a workload has ended, before it is reaped. */
	void (*look)(void *state);
	/* Called once before the sites are read. */
	void (*update)(void *state);
	/* Fill one value for each of the group's codes. */
	struct tool_outcome (*read)(void *state, size_t site, uint64_t *values);
	/*
	 * Under --per-thread, the same for a thread that was born to the target. With this, each
	 * site stands only for itself. Its reason names no events.
	 */
	struct tool_outcome (*read_newcomer)(void *state, const struct thread *thread,
					     uint64_t *values);
	/* A level of one process alone, with no state. False if it cannot be read. */
	bool (*read_process)(struct proc proc, pid_t pid, uint64_t code, uint64_t *value);
};

/* For a code that this version does not know, a provider that refuses every target. */
const struct provider *provider_of(uint64_t code);
/* Why the event has no meaning for this target, or NULL. */
const struct reason *tool_refusal(uint64_t code, const struct target *target);

/* The refusals of a provider that counts no BPF program, and of one that counts only machines. */
const struct reason *refuse_bpf_program(const struct target *target);
const struct reason *refuse_all_but_machine(const struct target *target);

/* The constants are also a formula's #literals. Returns the code of one, or 0. */
uint64_t tool_literal(const char *name);
strings tool_literal_names(struct arena *arena);
/* `core` may be NULL for the first core PMU. */
struct value tool_constant(struct machine *machine, const struct target *target,
			   const struct pmu *core, uint64_t code);
/* Have the machine read all that constants need, so that a saved copy of it can give them. */
void tool_read_constants(struct machine *machine, const struct target *target);
