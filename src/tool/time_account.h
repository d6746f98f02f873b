/* Time that is divided as one: a whole target's, or else one process's or one thread's. */
#pragma once

#include "tool/thread_time.h"
#include "tool/time_split.h"

enum {
	CPU_BITS = 1024
};

struct account {
	struct time_split split;
	struct look look;
	struct slice_facts slice;     /* in hand, by the threads' own figures */
	struct cpu_times own, reaped; /* the evidence for the kernel's share */
	struct cpu_times twice;	      /* of children, which is in both of those */
	uint64_t by_threads, on_cpus; /* CPU time so far, and what has been given out */
	size_t site;		      /* that reads it, unless it is a newcomer's */
	bool is_newcomer;	      /* its thread or process was born to the target */
	bool is_over;		      /* all of its threads had ended by the last look */
	bool was_over;		      /* by the look before */
	bool is_hidden;
	unsigned looks;	  /* that found one of its threads */
	uint64_t span;	  /* the part of the last look's span in which it lived */
	uint64_t elapsed; /* of the stretch in hand */

	/* At this look. */
	bool has_busy_thread;
	uint8_t cpus[CPU_BITS / 8]; /* a bit for each that a thread is runnable on */

	/* Private. The parts of the unknown time that a note can explain. */
	uint64_t stopped, behind_uncounted;
	/* At this look too. */
	bool has_stopped_thread, has_still_parent;
	struct cpu_times gone; /* of the processes that it no longer found */
};

/* A look is account_begin_look(), these three for each thread as they apply, and then the end. */
void account_begin_look(struct account *account, uint64_t span);
/* Its figures are fresh. `is_alone` says that the account begins and ends with this thread. */
void account_take_figures(struct account *account, const struct task *task, bool is_alone);
/* After the figures of all. Returns about how many files it took to find why it waits. */
size_t account_take_state(struct account *account, struct proc proc, const struct task *task);
/* It is gone. */
void account_take_end(struct account *account, const struct task *task, bool is_alone);
void account_end_look(struct account *account);

/* What a reader must know about its blocked time, or NULL. */
const struct reason *account_caveat(const struct account *account);
void cpu_times_add_gain(struct cpu_times *sum, struct cpu_times now, struct cpu_times before);
