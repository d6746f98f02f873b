/*
 * A library to preload into hwmetric. It fails one step of the run, and reports what was left at
 * exit. These variables control it, and the workload inherits none of its effects:
 *
 *   SHIM_REPORT      a file that takes lines of "KEY VALUE"
 *   SHIM_FAULT       one of the names in shim.c
 *   SHIM_STEP        which step of that kind fails, from 1
 *   SHIM_SKIP_WAITS  if set, a timed wait moves the clock on and returns at once
 */
#pragma once

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

enum fault {
	FAULT_NONE,
	FAULT_ALLOCATION,
	FAULT_EXHAUSTION, /* an allocation and all that follow it */
	FAULT_CALL,
	FAULT_INTERRUPTION,
	FAULT_CHILD_CALL, /* between fork and exec */
};

/* Counts a step, and says whether it is to fail. `detail` goes into the report. */
bool shim_fails(enum fault kind, const char *name, long detail);
bool shim_fails_allocations(void);
bool shim_has_started(void);
bool shim_in_child(void);
bool shim_skips_waits(void);
void shim_report(const char *key, long value);
/* The definition that the shim hides, which is looked up once and kept in `cache`. */
void *shim_next(void **cache, const char *name);

void heap_report(void);
void calls_report(void);
