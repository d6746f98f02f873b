/*
 * The processes of the machine and their threads, from scan to scan. A process's CPU clock takes
 * one system call and no file, and says whether any of its threads has run. Only then is more read.
 */
#pragma once

#include "tool/thread_time.h"
#include "top/row.h"

enum {
	TASK_NAME_ROOM = 64 /* a kernel worker's has its job too */
};

struct ledger;

struct top_thread {
	struct task task; /* its memo is `time` */
	struct thread_time time;
	char name[TASK_NAME_ROOM];
	struct seat seat;
	struct ledger *ledger; /* NULL until its time has been divided */

	uint64_t scanned_on_cpu; /* from its birth to the last scan */
	uint64_t gain;		 /* between the last two scans */
	struct cpu_times split;	 /* of all its gains */
	bool is_past;		 /* a scan has found it gone, and the next drops it */
	bool is_lively;		 /* it is worth looking at between scans */
};

typedef VEC(struct top_thread *) top_threads;

struct top_process {
	struct arena *arena;
	pid_t pid;
	clockid_t clock;
	struct task_stat stat;
	char name[TASK_NAME_ROOM];
	top_threads threads; /* by id; those that the last scan missed are still there, as gone */
	struct ledger *ledger;

	uint64_t scanned_at, span; /* of the last scan, and since the one before */
	uint64_t on_cpu, gain;
	struct cpu_times split;
	uint64_t unseen;    /* of that gain, the least that no thread accounts for */
	uint64_t most_dead; /* the most CPU time that its former threads can have had */
	bool has_news;	    /* the last scan read its threads */
};

struct process_table {
	VEC(struct top_process *) all; /* by id */
	bool lacks_schedule;
	size_t files_read; /* the caller may reset it */

	/* Private. */
	struct arena *arena;
	struct proc proc;
	const struct scan_request *request;
	bool sees_all;
	pid_t own_id;
	uint64_t scanned_at;
	top_threads spare;
	void (*forget)(struct ledger *ledger);
};

/* `forget` frees the ledger of a thread that is dropped. */
struct process_table *process_table_new(struct arena *arena, const struct scan_request *request,
					void (*forget)(struct ledger *ledger));
void process_table_scan(struct process_table *table);
/* Read one thread again, between scans. */
void process_table_look_at(struct process_table *table, struct top_thread *thread);

/* Nanoseconds since the start of the tick in which it was born. */
uint64_t task_age(const struct task_stat *stat);

/* It may be held up without running, which its clock would not show. */
static inline bool thread_is_pending(const struct top_thread *thread)
{
	const struct task *task = &thread->task;

	if (task->is_gone)
		return false;
	return task_is_runnable(task) || task->stat.state == 'D' ||
	       thread->time.blocking.claim == CLAIM_WORK;
}
