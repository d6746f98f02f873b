/*
 * Where the time of one row of tasks went. The arithmetic is that of stat (tool/time_split.h), but
 * the looks are fewer, as all the rows share what they may cost.
 */
#pragma once

#include "top/processes.h"

/* What the rows have in common. */
struct bookkeeping {
	struct proc proc; /* its arena is reset by each call */
	bool lacks_schedule;
	double stolen_share; /* between the last two scans */
	size_t files_read;
};

struct ledger *ledger_new(struct arena *parent);
/* It may be NULL. */
void ledger_free(struct ledger *ledger);
/* The threads have just been read. The row has been followed, if idle, until `since`. */
void ledger_look(struct ledger *ledger, struct bookkeeping *books, top_threads threads,
		 uint64_t since, uint64_t now);

struct ledger_totals {
	pid_t pid;
	uint64_t on_cpus;	/* since the last call; threads that were never seen are in it */
	struct cpu_times modes; /* of all such times so far */
};

/* After the look of a scan: the parts since the last call. */
struct time_parts ledger_take(struct ledger *ledger, struct bookkeeping *books,
			      struct ledger_totals totals);
