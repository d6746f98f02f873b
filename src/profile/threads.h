/* The names of the threads that are alive, and a profile's row for each that has had a sample. */
#pragma once

#include "profile/profile.h"

/* Past this many, the threads of one name share a row, so that memory stays bounded. */
#define MAX_THREAD_ROWS 4096

struct sampled_thread {
	uint32_t row;	  /* among the profile's threads */
	const char *name; /* the same pointer for the same name */
};

/* Adds to the threads of `profile`, which is borrowed. */
struct thread_table *thread_table_new(struct arena *arena, const char *procfs,
				      struct profile *profile);
/* Learn of a thread that was there before the records began. */
void thread_table_add(struct thread_table *table, const struct thread *thread);
void thread_table_update(struct thread_table *table, const struct sideband *record);
struct sampled_thread thread_table_sample(struct thread_table *table, pid_t pid, pid_t tid);
/* Name each process as its first thread was last named. Returns whether rows were shared. */
bool thread_table_finish(struct thread_table *table);
