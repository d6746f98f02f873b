/*
 * Runs routines whose behaviour is known, counts them as any other measurement would, and judges
 * the numbers. That tests the machine, its tables and the planner together. docs/self-test.md has
 * the grounds for each bound.
 */
#pragma once

#include "base/error.h"

enum check_result {
	CHECK_PASS,
	CHECK_FAIL,
	CHECK_SKIP,
	CHECK_RESULTS
};

/* A number, and the range that it must be in. */
struct observation {
	const char *label; /* such as "in chase" */
	double value;
	double low, high; /* either may be infinite */
};

struct check {
	const char *id;	  /* its family, and perhaps a dot and more */
	const char *name; /* of the event or metric; may be NULL */
	const char *pmu;  /* the core type; may be NULL */
	const char *unit; /* of the observations; may be NULL */
	VEC(struct observation) observations;
	strings events;	     /* that the metric was worked out from */
	const char *reason;  /* why a value is missing; may be NULL */
	const char *meaning; /* of a failure; NULL if there was nothing to try */
	enum check_result result;
	unsigned attempts;
};

/* What a bug report needs to say of the machine. */
struct selftest_header {
	const char *cpuid, *kernel;
	const char *model; /* may be NULL */
	strings tables, core_pmus;
	long paranoia;
	bool cpuid_forced, is_guest, smt, watchdog;
};

struct selftest_request {
	const char *events_path; /* NULL for the environment's */
	strings *warnings;	 /* about the tables */
	strings families;	 /* empty for all */
	void *context;
	void (*begin)(void *context, const struct selftest_header *header);
	void (*report)(void *context, const struct check *check);
};

/* Fails only if the test cannot start. The thread's affinity is put back afterwards. */
bool selftest_run(struct arena *arena, const struct selftest_request *request, struct error *error);

static inline bool observation_holds(const struct observation *observation)
{
	return observation->value >= observation->low && observation->value <= observation->high;
}
