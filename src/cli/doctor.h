/* The checks of `doctor` that have a file of their own. */
#pragma once

#include "machine/pmu.h"

/* Work for a moment on a core PMU. Returns the events that ran meanwhile and yet read zero. */
strings silent_events(struct arena *arena, const char *events_path, const struct pmu *core);
