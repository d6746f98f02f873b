/*
 * Keeps the turns of a family's groups from falling in step with the program.
 *
 * The kernel rotates at a fixed pace, so a program whose period divides the rotation shows each
 * group the same phase every time, and looks steady. While all groups but one are paused, the
 * rotation stands still and the program moves on. Afterwards each group sees another phase.
 */
#pragma once

#include "count/instance.h"

struct shuffle;

/* The instances are borrowed. */
struct shuffle *shuffle_new(struct arena *arena, struct instance *instances, size_t count);
/* Pause all groups but one of each family at each site. They must just have been read. */
void shuffle_pause(struct shuffle *shuffle, uint64_t chance);
/* `on` says whether the counters are meant to be. */
void shuffle_resume(struct shuffle *shuffle, bool on);
