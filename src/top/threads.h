/* The threads of one process of a table. Only processes.c needs these. */
#pragma once

#include "top/processes.h"

/* The process has just been read. With `is_zero`, what its threads have had so far is no gain. */
void threads_scan(struct process_table *table, struct top_process *process, bool is_zero,
		  bool is_renamed);
/* Those that the last scan found gone. */
void threads_drop_past(struct process_table *table, struct top_process *process);
void threads_drop_all(struct process_table *table, struct top_process *process);

/* As task_stat_parse(). */
bool task_stat_with_name(const char *text, struct task_stat *stat, char name[TASK_NAME_ROOM]);
/* In nanoseconds. A process's clock cannot be read once that is gone. */
uint64_t clock_read(clockid_t clock, bool *is_read);
