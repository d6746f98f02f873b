/* Which threads or cgroups have counters: the busiest, as far as the descriptors go. */
#pragma once

#include "measure/measure.h"

/* It belongs to a thread or a cgroup. All zeros is a start. */
struct seat {
	struct part *part; /* NULL while it has no counters */
	double load;	   /* its CPU time, with the past fading */
	unsigned idle_for; /* scans */
	unsigned refused_for;
};

struct applicant {
	struct seat *seat;
	struct thread thread; /* one of these two is set */
	struct cgroup cgroup;
};

struct seats;

/* For a measurement that is open, and has no part left. At most `most` have counters at once. */
struct seats *seats_new(struct arena *arena, struct measurement *m, size_t most);
/* At each scan, for each that is still there. It is borrowed until seats_give(). */
void seats_apply(struct seats *seats, struct applicant applicant, uint64_t cpu_time);
/* Its owner has gone. */
void seats_leave(struct seats *seats, struct seat *seat);
/* Open counters for those that are now among the busiest. */
void seats_give(struct seats *seats);
/* Close those of the rest, once their last counts have been read. */
void seats_clear(struct seats *seats);
