/*
 * What the slices of a stretch show about each reading's estimate. A slice is a look at the groups
 * that take turns, between two snapshots.
 *
 * Each slice gives an event's rate: its count for each tick of the group's clock. Say they are
 *
 *	10  12  9  10  30  31  29  30
 *
 * The scatter around 10 and around 30 is what a turn may be off by, and adds to the error. The step
 * between them is a new phase of the program, which every group sees: only the one rotation in
 * which it fell is uncertain. The median of three neighbours keeps a step and drops scatter, and
 * so tells the two apart.
 *
 * Where there are phases, a group may also have seen more than its share of one, as when another
 * tool had half of the counters during the other. Scaling each slice by its own share mends that.
 */
#pragma once

#include "result/scaling.h"

struct slicer;

/* `zero` is the readings at the start of the stretch. */
struct slicer *slicer_new(struct arena *arena, const struct result_request *request,
			  const uint64_t *zero);
/* Forget all, and count from `zero`, which may be NULL. */
void slicer_restart(struct slicer *slicer, const uint64_t *zero);
/* Only the cells of groups that need counters are looked at. */
void slicer_add(struct slicer *slicer, const uint64_t *cells);
/* Whether most of the work's groups saw in their last few slices what they had seen before. */
bool slicer_looks_steady(const struct slicer *slicer);
/* The snapshot is the stretch's last slice. Findings then hold until slicer_begin_stretch(). */
void slicer_end_stretch(struct slicer *slicer, const uint64_t *cells);
void slicer_begin_stretch(struct slicer *slicer);

/* Of one member of a reading. */
struct finding {
	unsigned slices; /* that could be compared with another; if 0, only `unseen` is set */
	double rate;	 /* for each nanosecond enabled, with each slice scaled by itself */
	double phased;	 /* how much of its variation is phases rather than scatter: 0 to 1 */
	double weight;	 /* of `rate` against the plain estimate; the same for a whole group */
	double unseen;	 /* nanoseconds in long gaps between its turns */
	const struct replicates *errors;
};

struct finding slicer_finding(const struct slicer *slicer, size_t group, size_t site,
			      size_t member);
