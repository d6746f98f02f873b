/* The records that the kernel writes to a ring buffer, as plain data. No size in them is trusted.
 */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/arena.h"

/* What every event that shares the rings puts in its samples, and at the end of other records. */
#define COMMON_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

#define MAX_FRAMES 256
#define MAX_BUILD_ID 20

enum code_mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_GUEST, /* or a hypervisor: the address is none of ours */
};

struct code_address {
	uint64_t address;
	enum code_mode mode;
};

/* How one event's samples are laid out, and what they mean. */
struct sample_layout {
	uint64_t period; /* 0 if each sample gives its own */
	bool has_chain;
	bool charges_user; /* the sample is put on the user code that entered the kernel, if any */
};

struct sample {
	pid_t pid, tid;
	uint64_t period; /* how many events it stands for */
	size_t depth;	 /* at least 1 */
	/* The innermost first. A caller's address lies within its call instruction. */
	struct code_address frames[MAX_FRAMES];
};

enum task_change {
	TASK_FORKED,
	TASK_EXITED,
	TASK_RENAMED,
	TASK_EXECUTED,
	TASK_MAPPED,
};

/* What a task did that bears on the meaning of its samples. */
struct sideband {
	enum task_change change;
	pid_t pid, tid;
	uint64_t time;
	pid_t parent_pid, parent_tid; /* of a fork */
	const char *name; /* a command's, or a mapped file's; borrowed from the record */

	/* Of a mapping of code. It has a build id or an inode, or neither if it is anonymous. */
	uint64_t start, length, offset, inode, generation;
	uint32_t major, minor;
	size_t build_id_size;
	unsigned char build_id[MAX_BUILD_ID];
};

/* In each of these, `record` is aligned and has as many bytes as its header says. */

/* These two give 0 for a record that is too short. */
uint64_t record_event_id(const struct perf_event_header *record);
uint64_t record_time(const struct perf_event_header *record);
/* How many records a PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES tells of; 0 for any other. */
uint64_t record_losses(const struct perf_event_header *record);
/* These are false for a record of another type, or a damaged one. */
bool sample_parse(const struct perf_event_header *record, struct sample_layout layout,
		  struct sample *sample);
bool sideband_parse(const struct perf_event_header *record, struct sideband *task);
