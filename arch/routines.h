/*
 * Short routines whose effect on a core is known, for `hwmetric test --hardware`. They are in
 * assembly, so that no compiler changes their counts. Each architecture has a file of them.
 *
 * `turns` and `lines` must not be 0.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ROUTINE_LINE 64 /* bytes */

/* What one turn of a routine does, on every architecture. */
enum {
	COUNT_INSTRUCTIONS = 10,
	COUNT_BRANCHES = 3,
	COUNT_TAKEN_BRANCHES = 2,
	CHASE_LOADS = 16,
};

/* If this is false, the functions must not be called. */
extern const bool host_has_routines;

/* The branches are all conditional: Arm lets a core leave the others out of BR_RETIRED. */
void routine_count(uint64_t turns);
/* Additions in eight independent chains. */
void routine_add(uint64_t turns);
/* Divisions, each of which needs the result of the last. */
void routine_divide(uint64_t turns);
/*
 * A turn has a branch that goes either way, a jump to any of 16 places, and the loop's own branch.
 * The first two wait for multiplications, which gives the core time to run down the wrong path.
 * Returns the seed for the next call, so that no predictor sees a sequence twice.
 */
uint64_t routine_jump(uint64_t turns, uint64_t seed);
/* Follows a chain of pointers. Returns where it stopped. */
void *routine_chase(uint64_t turns, void *start);
/* Reads a word of each line, in order. */
void routine_stream(const void *start, uint64_t lines);
/* Fills a line with code that does nothing and jumps to `next`, or returns if that is NULL. */
void routine_write_line(void *line, const void *next);

/* A generator whose top bits are random enough, and whose low n bits take all 2^n values. */
#define RANDOM_MULTIPLIER 6364136223846793005ULL
