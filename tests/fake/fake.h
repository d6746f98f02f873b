/*
 * A fake kernel behind count/system.h. HWMETRIC_FAKE names a folder, which fake_machine.py makes:
 *
 *   kernel.json  the PMUs, their counters and the rate of each encoding
 *   clock        its size is the time in milliseconds
 *   log          a line of JSON is added for each attempt to open an event
 *
 * Time passes only when the workload lengthens the clock, or with "waits_pass" when hwmetric
 * waits. So every count is exact.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "count/system.h"

enum {
	MAX_EVENTS = 4096,
	MAX_MEMBERS = 64
};

struct fake_event {
	int fd, cpu;
	pid_t pid;
	struct perf_event_attr attr;
	const json_t *pmu; /* NULL for a software event */
	uint64_t code;	   /* the raw encoding, also of a legacy event */
	double rate, count;

	/* Of a leader. */
	struct fake_event *members[MAX_MEMBERS];
	size_t size;
	bool on, failed;
	double enabled, running;
	uint64_t place; /* in the order of turns */
};

/* description.c */
const char *fake_path(const char *name);
const json_t *fake_kernel(void);
double fake_number(const json_t *object, const char *key, double otherwise);
/* The member of object[key] that is named by a number, in hexadecimal; or NULL. */
const json_t *fake_lookup(const json_t *object, const char *key, uint64_t number);
bool fake_lists(const json_t *array, uint64_t number);
/* Set the event's PMU, code and rate. Returns 0, or the errno that it is refused with. */
int fake_identify(struct fake_event *event);
bool fake_is_offline(int cpu, uint64_t millisecond);

/* counters.c */
bool fake_is_topdown(const struct fake_event *event);
/* Put a group last in the order of turns. */
void fake_queue(struct fake_event *leader);
/* Whether a group would fit if nobody else used the counters, which is all that opening checks. */
bool fake_fits_alone(const struct fake_event *leader);
/* Count from one millisecond to another. `leaders` are the groups that are on. */
void fake_advance(struct fake_event *const *leaders, size_t count, uint64_t from, uint64_t to);
/* A group that is looked at as soon as it is on has been so for a nanosecond. */
void fake_glimpse(struct fake_event *const *leaders, size_t count, struct fake_event *leader);
