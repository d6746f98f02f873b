/* The records of several CPUs' rings, in the order of their times. */
#pragma once

#include "count/ring.h"

/* `record` is aligned and whole, and is borrowed for the call. */
typedef void record_taker(void *context, size_t ring, const struct perf_event_header *record);

/* `rings` is borrowed. */
struct merger *merger_new(struct arena *arena, const struct ring *rings, size_t count);
/* Hand over every record that had been written when this was called, and free its room. */
void merger_drain(struct merger *merger, record_taker *take, void *context);
