/* The only code that opens counters. */
#pragma once

#include <sys/resource.h>

#include "count/system.h"
#include "plan/plan.h"

struct count_request {
	const struct plan *plan;
	const struct target *target;
	struct machine *machine;
	unsigned pass;
	unsigned first_turn; /* each run of a series lets another group see the start */
	bool start_on_exec;  /* the workload's counters start by themselves */
	bool sample_latency;
	enum latency_mode latency_mode;
	bool no_user_read;	  /* use read(2) even where rdpmc would do */
	bool per_thread;	  /* each thread needs a reading of its own */
	bool by_process;	  /* but those are summed by process */
	bool reads_running_tasks; /* and not only once a command has ended */
	bool hears_exits;	  /* set by counters_attach(): see census.c */
	struct stock *stock;	  /* events that are open already; may be NULL */
	struct sampler *sampler;  /* takes the events' samples; NULL if they are only counted */
	struct notes *notes;
};

/* Why opening failed: an event that the kernel refused, or else the error. */
struct open_failure {
	const struct event *event;
	struct site site;
	int cause;
	const struct reason *lack; /* of a tool event, which says more than `cause`; else NULL */
	bool cannot_share;	   /* ordinary counters would do; the error says why */
	struct error error;
};

/* Counters start disabled, and are closed with the arena. NULL on failure. */
struct counters *counters_open(struct arena *arena, const struct count_request *request,
			       struct open_failure *failure);
/*
 * The same, but running processes are taken with all the threads that they have by then. Any that
 * are new follow the request's own, in a wider target and plan: see counters_request().
 */
struct counters *counters_attach(struct arena *arena, const struct count_request *request,
				 struct open_failure *failure);
const struct count_request *counters_request(const struct counters *counters);
/* Try each group on each of its CPUs. Returns one not in `known` where a group did not run, or -1.
 */
int counters_verify(struct counters *counters, cpuset known);
void counters_enable(struct counters *counters, bool on);
/* Nanoseconds between the calls that counters_poll() wants; 0 if it wants none. */
uint64_t counters_poll_period(const struct counters *counters);
/* A descriptor that is readable when counters_poll() is wanted sooner; -1 if there is none. */
int counters_wait_fd(const struct counters *counters);
void counters_poll(struct counters *counters);
/*
 * Looks are apart from polls, as they are many and at random times. This is when the next is due,
 * by system_now(), or UINT64_MAX.
 */
uint64_t counters_next_look(const struct counters *counters);
/* Take the looks that are due by that time. */
void counters_look(struct counters *counters, uint64_t due);
/* The workload has ended, and used this much. */
void counters_set_usage(struct counters *counters, const struct rusage *usage);
/* Whether every perf event of the last read was read without a system call. */
bool counters_read_in_user_space(const struct counters *counters);
/* Fill the cells of this pass's groups. */
void counters_read(struct counters *counters, uint64_t *cells);

/* With `per_thread`, a thread that was born to the target. */
struct born_thread {
	struct thread thread;
	size_t birth;	       /* from 0, in the order in which they are first listed */
	const uint64_t *cells; /* by plan_for_one_thread() */
	bool is_final;	       /* it has ended, and will not be listed again */
};

typedef VEC(struct born_thread) born_list;

/* As of the last read, and borrowed until the next. */
born_list counters_born(const struct counters *counters);

/* Fill only those of the groups that need counters. */
void counters_read_slice(struct counters *counters, uint64_t *cells);
/* Just after a slice, pause some of the groups that take turns; see shuffle.h. */
void counters_pause(struct counters *counters, uint64_t chance);
void counters_resume(struct counters *counters);

/* Open an event by itself, and close it again. Returns 0 or the errno. */
int event_try(const struct event *event, const struct target *target, struct site site);

/*
 * Keep a core event open, and off, until the arena is freed. On x86 the first such event allocates
 * buffers for every CPU and the last frees them, which each trial would otherwise pay for.
 */
void event_hold(struct arena *arena, const struct event *event, struct site site);
/* As counters_verify(), for groups that cannot be tried once open: a cgroup's, or a later pass's.
 */
int trial_verify(struct arena *arena, const struct plan *plan, cpuset known);

/* A judge that asks the kernel: for CPUs on the first and those in `*cpus`, else on this thread. */
struct judge trial_judge(struct arena *arena, const struct target *target, const cpuset *cpus);
