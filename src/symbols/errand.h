/*
 * Slow reading that is done by a thread of its own while the workload runs, so that the answer need
 * not wait for it. The work must touch nothing but its state and the arena that it is given.
 */
#pragma once

#include "base/arena.h"

typedef void errand_work(struct arena *arena, void *state);

/* NULL if no thread can be made. Freeing `owner` waits for the work, and frees its arena. */
struct errand *errand_start(struct arena *owner, errand_work *work, void *state);
/* Waits for the work. False if it ran out of memory, or `errand` is NULL. */
bool errand_finish(struct errand *errand);
/* Whether a thread would run now without taking a CPU from anyone. */
bool has_spare_cpu(struct arena *arena);
