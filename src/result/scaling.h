/*
 * How much of the work each reading saw, when its group was on the counters for only part of the
 * time. A count over its reading's share is the estimate.
 *
 * The usual share is time running over time enabled, which supposes that the CPU was as busy during
 * a group's turns as during the others'. So the planner puts a clock, such as cycles, in each
 * group. The groups of a family take turns, and together their clocks give the total. Two groups
 * that each ran for half of a second:
 *
 *                  clock   count   share by time   share by clock   estimate
 *     first group    300      30             1/2        300 / 400         40
 *     second group   100      20             1/2        100 / 400         80
 *
 * A reading has one share for all its members, so that ratios within a group stay exact.
 */
#pragma once

#include "result/results.h"

/*
 * Groups that each count instructions would each give the same estimate of them, if their turns
 * were alike. Their disagreement is an error that is known to be there.
 */
struct disagreement {
	unsigned groups;
	double variance; /* of their estimates, over the square of the mean */
};

struct scaling {
	uint64_t enabled;	 /* the time that the reading stands for */
	uint64_t whole;		 /* the same, with a task's time on other core types */
	uint64_t unplaced;	 /* the part of `whole` that no core type's counters saw */
	uint64_t family_running; /* for how long some group of its family was on the counters */
	double clock_rate;	 /* its family's ticks in a nanosecond; 0 if it has no clock */
	double share;
	double turns;			  /* about how many it had */
	struct disagreement disagreement; /* in its family */
	bool is_uneven; /* its family's turns began anew in many short-lived tasks */
	bool set_aside; /* its pass divided its time otherwise between the core types */
};

struct scaler *scaler_new(struct arena *arena, const struct result_request *request);
/* Work out the scalings of a stretch of time, from what its readings grew by. */
void scaler_update(struct scaler *scaler, const uint64_t *growth);
const struct scaling *scaling_of(const struct scaler *scaler, size_t group, size_t site);
/* Whether a group is scaled by its clock rather than by time. */
bool scaler_uses_clock(const struct scaler *scaler, size_t group);
