/* What the families of checks share. */
#pragma once

#include <math.h>

#include "count/system.h"
#include "selftest/buffers.h"
#include "selftest/names.h"
#include "selftest/selftest.h"

typedef VEC(struct check *) check_list;

struct suite {
	struct arena *arena;
	struct tables tables;
	struct buffers buffers;
	struct pmu *core;  /* the type that this thread is held on; NULL if any will do */
	check_list checks; /* of the family that is running */
	uint64_t seed;
};

/* The families. Each adds the same checks whenever it is called. */
void family_software(struct suite *suite);
void family_counts(struct suite *suite);
void family_clocks(struct suite *suite);
void family_multiplexing(struct suite *suite);
void family_rdpmc(struct suite *suite);
void family_topdown(struct suite *suite);
void family_slots(struct suite *suite);
void family_misses(struct suite *suite);
void family_bandwidth(struct suite *suite);

/* check.c */

/* Adds a copy. It passes until it is given a cause not to. */
struct check *check_add(struct suite *suite, struct check check);
void check_add_skipped(struct suite *suite, const char *id, const char *reason);
/* The names of an indicator on this core type. If it has none, a skipped check is added. */
strings check_names(struct suite *suite, const char *id, enum indicator indicator);
/* A check that has failed stays so. */
void check_skip(struct check *check, const char *reason);
/* Returns whether the figure has a value. If not, the check is skipped or fails. */
bool check_uses(struct suite *suite, struct check *check, struct figure figure);
void check_observe(struct suite *suite, struct check *check, struct observation observation);
/* `value` must be within a share of `expected`. */
struct observation near_to(const char *label, double value, double expected, double share);

/* work.c */

enum routine {
	ROUTINE_ADD,
	ROUTINE_JUMP,
	ROUTINE_CODE,
	ROUTINE_CHASE,
	ROUTINE_DIVIDE,
	TOPDOWN_ROUTINES,
	ROUTINE_NEAR_CHASE = TOPDOWN_ROUTINES,
	ROUTINE_COUNT
};

struct run {
	figures figures;
	uint64_t turns;
};

/* Such as "in chase". */
const char *work_label(enum routine routine);
/* Count a routine on this core type until the thread has had `length` nanoseconds of CPU. */
struct run work_for(struct suite *suite, struct probe_request request, enum routine routine,
		    uint64_t length);
/* The request's one event over so many turns of routine_count(), without the cost of reading it. */
struct figure work_exactly(struct suite *suite, struct probe_request request, uint64_t turns);
/* The nanoseconds of CPU that this thread has had. */
uint64_t work_time(void);

static inline void add_names(struct suite *suite, strings *list, strings names)
{
	EACH(name, names)
		PUSH(suite->arena, *list, *name);
}

static inline strings one_name(struct suite *suite, const char *name)
{
	strings list = { 0 };

	PUSH(suite->arena, list, name);
	return list;
}
