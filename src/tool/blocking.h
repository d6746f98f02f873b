/* What a thread that is not runnable is waiting for, from the system call that it is in. */
#pragma once

#include "tool/tasks.h"

enum blocking_cause {
	BLOCKED_ON_DISK,
	BLOCKED_ON_LOCK,
	BLOCKED_ON_IPC,
	BLOCKED_ON_TIMER,
	BLOCKED_UNKNOWN,
	BLOCKING_CAUSES
};

/* How strong a thread's claim is to be what holds the program up. Only the strongest get the time.
 */
enum claim {
	CLAIM_NONE,    /* it has ended */
	CLAIM_PARENT,  /* it waits for a child, a thread or a signal */
	CLAIM_IDLE,    /* it waits for work, or for another part of the program */
	CLAIM_OUTSIDE, /* it waits for a timer, or for something outside the program */
	CLAIM_WORK,    /* it is in the middle of its work, just as a runnable thread is */
};

struct blocking {
	enum blocking_cause cause;
	enum claim claim;
	bool is_parent;	 /* it waits for a child or a thread */
	bool is_stopped; /* by a signal, a tracer or a freezer */
	bool is_hidden;	 /* the kernel would not say */
	bool was_missed; /* the thread woke before it could */
};

/* This reads up to four files. */
struct blocking blocking_of(struct proc proc, const struct task *task);
