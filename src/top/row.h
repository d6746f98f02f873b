/*
 * The rows of top. Counters for every thread or cgroup of a machine would take too many
 * descriptors, and too long to read. So a row has two parts: what the kernel keeps anyway, which a
 * *scan* reads for every row; and the counts of those that have a *seat*, which the busiest get.
 */
#pragma once

#include "result/bucket.h"
#include "tool/wall_time.h"
#include "top/seats.h"

/* What a scan found of one process, thread or cgroup. Times are nanoseconds since the last scan. */
struct top_row {
	struct bucket bucket;
	const char *name; /* for people */
	pid_t id, pid;	  /* a task's, and its process's; else 0 */

	uint64_t span;
	bool knows_cpu_time;
	struct cpu_times cpu_time;
	const struct time_parts *time; /* NULL if it was idle, or the scan does not divide that */

	bool is_idle;
	bool has_seat, was_refused; /* by one of its threads */
	uint64_t unseated;	    /* CPU time that had no counters */
	uint64_t unseen;	    /* CPU time of threads that ended before a scan could read it */
};

typedef VEC(struct top_row) top_rows;

struct scan_request {
	struct machine *machine;
	struct seats *seats;
	struct notes *notes;
	const struct bucket_kind *kind;
	pid_list only;	   /* these processes; empty for all */
	bool divides_time; /* some metric needs the wall_* events */
	uint64_t interval; /* between scans, as a rule */
};

struct scanner {
	void *(*open)(struct arena *arena, const struct scan_request *request);
	/* The rows are made in `arena`. Those of the first scan say nothing yet. */
	top_rows (*scan)(void *state, struct arena *arena);
	/* Between scans: do what is due, and return when to be called again. May be NULL. */
	uint64_t (*look)(void *state);
};

extern const struct scanner task_scanner, cgroup_scanner;
