/*
 * Notes on work that a user would take for the target's, but that escapes the counting: children
 * from before an attach, descendants that outlive a workload, and set-uid programs.
 */
#pragma once

#include "count/source.h"

/* NULL, which the other functions accept, for a target from which nothing escapes. */
struct escapes *escapes_open(struct counters *counters);
/* The sources have just started counting, or are about to stop; counters->on has not changed. */
void escapes_switch(struct escapes *escapes);
/* At a poll, and before the sources are read. */
void escapes_look(struct escapes *escapes);
/* After they are read. */
void escapes_tell(struct escapes *escapes, const uint64_t *cells);
