/*
 * The division of elapsed time among its causes. This part is arithmetic, and reads nothing.
 *
 * Each moment is shared equally by the threads that have work to do: those that are runnable, or
 * wait for the disk or a mutex. If there is none, it goes to those with the next best claim
 * (blocking.h). So the shares add up to the elapsed time, however many threads there are.
 *
 * To know that for every moment would take a record of each context switch, which slows a program
 * that makes many. Looks at random times cost far less, but a hundred of them are good only to 5
 * points. So they decide as little as possible:
 *
 * - How long the threads were on a CPU, and how long they were runnable, is known exactly.
 * - The looks say what a second of that is worth in elapsed time: one, if a thread works alone, and
 * a quarter if four do. For most programs that hardly varies, so few looks are enough. It is worked
 *   out for each slice of a few looks, since programs have serial and parallel phases.
 * - The rest of the elapsed time is blocked, and the looks divide it among the causes.
 *
 * Each part has a variance, which is 0 as far as the looks had no say in it.
 *
 * Say that in 1 s four threads were runnable for 2.4 s and ran for 0.6, and the looks found either
 * all four runnable or all asleep. Then running is 0.15 s, waiting for a CPU 0.45 and sleeping 0.4.
 */
#pragma once

#include "tool/blocking.h"
#include "tool/look_error.h"

/* The tool events are in this order. All are nanoseconds. */
enum time_part {
	TIME_ELAPSED,
	TIME_RUNNING,
	TIME_USER,
	TIME_KERNEL,
	TIME_WAITING,
	TIME_QUEUED,
	TIME_THROTTLED,
	TIME_STOLEN,
	TIME_BLOCKED,
	TIME_FIRST_CAUSE, /* plus an enum blocking_cause */
	/* These two are summed over the threads, so they can be more than the elapsed time. */
	TIME_ON_CPUS = TIME_FIRST_CAUSE + BLOCKING_CAUSES,
	TIME_RUNNABLE,
	TIME_PARTS
};

/* What the threads were doing at one look. */
struct look {
	bool has_news; /* some thread has run since the look before */
	unsigned runnable;
	unsigned cpus;			 /* that the runnable ones were spread over */
	enum claim claim;		 /* the strongest of the others' */
	double weights[BLOCKING_CAUSES]; /* of the threads with that claim */
};

/* The threads' times in a slice, summed. */
struct slice_facts {
	uint64_t on_cpus;
	struct guess runnable;
	uint64_t dozers_on_cpus, dozers_runnable; /* the parts of those that have no say */
	struct cpu_times modes;			  /* of the whole run so far */
};

/* What a stretch of time needs beside the looks. */
struct stretch_facts {
	uint64_t elapsed;
	uint64_t own_delay;	/* by which we may have seen the start or the end too late */
	uint64_t tick;		/* the scheduler's */
	uint64_t throttled;	/* summed over the CPUs */
	double stolen_share;	/* of the time on a CPU */
	struct cpu_times modes; /* of the whole run so far, by the best evidence */
};

struct time_split {
	/* Up to the last stretch that was ended. */
	uint64_t parts[TIME_PARTS];
	double variances[TIME_PARTS];

	/* Private. Times are nanoseconds. */
	struct look_ratio runnable_worth, running_worth;	 /* over the slice */
	struct look_sum runnable_share, causes[BLOCKING_CAUSES]; /* over the stretch */
	struct {
		double on_cpus; /* summed over the threads, as is the next */
		struct guess runnable;
		struct guess running, with_waiting; /* their parts of the elapsed time */
		double ends_variance;	   /* of the second, from threads whose end was not seen */
		double seen, seen_blocked; /* by the looks that found a thread */
		double time_with_cpus, cpu_time; /* for the mean number of CPUs */
		double active_squares;		 /* of the spans of the looks that had news */
		unsigned active_looks;
	} stretch;
	double lag, ahead;	/* how far the exact figures may be behind; how much was advanced */
	struct cpu_times modes; /* at the end of the last slice */
	struct {
		double user, system;
	} modes_by_worth;	/* their gains in each slice, times what CPU time was worth in it */
	double of_modes;	/* the variance so far from telling user mode by ticks */
	uint64_t since_blocked; /* a look last gave time to a blocked thread */
	uint64_t throttled_over; /* what the last stretch had no room for */
};

void look_add_blocked(struct look *look, struct blocking blocking, uint64_t cpu_time);
/* The look stands for the `span` since the one before. */
void split_take_look(struct time_split *split, const struct look *look, uint64_t span);
void split_end_slice(struct time_split *split, struct slice_facts facts);
/* Adds to the parts. */
void split_end_stretch(struct time_split *split, struct stretch_facts facts);
/* Add running time to the parts, of which `kernel_share` is due to the kernel over the whole run.
 */
void parts_add_running(uint64_t *parts, uint64_t running, double kernel_share);
