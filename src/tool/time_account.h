/* Time that is divided as one: a whole target's, or under --per-thread one thread's. */
#pragma once

#include "tool/thread_time.h"
#include "tool/time_split.h"

struct account {
	struct time_split split;
	struct look look;
	struct slice_facts slice;     /* in hand, by the threads' own figures */
	struct cpu_times own, reaped; /* the evidence for the kernel's share */
	struct cpu_times twice;	      /* of children, which is in both of those */
	bool is_newcomer;	      /* it is of one thread, which was born to the target */
	bool is_over;		      /* all of its threads had ended by the last look */
	bool was_over;		      /* by the look before */
	bool is_hidden;
	unsigned looks;	  /* that found one of its threads */
	uint64_t span;	  /* the part of the last look's span in which it lived */
	uint64_t elapsed; /* of the stretch in hand */

	/* Private. The parts of the unknown time that a note can explain. */
	uint64_t stopped, behind_uncounted;
	/* At this look. */
	bool has_stopped_thread, has_still_parent;
	struct cpu_times gone; /* of the processes that it no longer found */
};

/* A look is account_begin_look(), these three for each thread as they apply, and then the end. */
void account_begin_look(struct account *account, uint64_t span);
/* Its figures are fresh. `is_alone` says that the account has no other thread. */
void account_take_figures(struct account *account, const struct task *task, bool is_alone);
/* The cause of its wait has been found. */
void account_take_wait(struct account *account, const struct task *task);
/* It is gone. */
void account_take_end(struct account *account, const struct task *task, bool is_alone);
void account_end_look(struct account *account);

/* What a reader must know about its blocked time, or NULL. */
const struct reason *account_caveat(const struct account *account);
void cpu_times_add_gain(struct cpu_times *sum, struct cpu_times now, struct cpu_times before);
