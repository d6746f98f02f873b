/* What is known of one thread's time, from look to look. It is the memo of a struct task. */
#pragma once

#include "tool/blocking.h"
#include "tool/look_error.h"

/* Nanoseconds. */
struct thread_gain {
	uint64_t on_cpu, runnable;
};

struct thread_time {
	uint64_t on_cpu;	 /* from its birth */
	struct thread_gain gain; /* in the last span */
	/* To a tick, when last read. A process's first thread has those of all its threads. */
	struct cpu_times own, reaped;
	struct blocking blocking; /* if it is not runnable */

	/* Private. */
	uint64_t runnable, turns;
	bool was_runnable;
	uint64_t room;	 /* of the time that was counted, what `runnable` has not yet taken */
	uint64_t untold; /* of the last span with a turn, what may be a wait that is not over */
	double first_gain,
		first_credit; /* what it had at its first look; what that look stands for */
	struct {
		double span, on_cpu, runnable; /* with the past fading */
	} recent;
	unsigned dozes_for;	       /* more looks */
	struct blocking last_found[2]; /* by whether the wait was uninterruptible */
};

/* After an update of the tasks. `span` is 0 if counting was off since the last look. */
void thread_take_figures(const struct task *task, uint64_t span, bool lacks_schedule);
/* For one that is not runnable. Returns about how many files that took. */
size_t thread_find_cause(struct proc proc, const struct task *task);
/*
 * For one that is gone: what is to be added to its runnable time. This can be negative, unless it
 * `is_alone` in its account.
 */
struct guess thread_end(const struct task *task, uint64_t span, bool is_alone);

/* It has had work nearly all the time of late. */
bool thread_is_busy(const struct task *task);
/* It wakes only now and then, and does little: a timer thread, or one that polls for work. */
bool thread_is_dozing(const struct task *task);
