/* How often each event is sampled. */
#pragma once

#include "plan/plan.h"

/* A timer that is due again before its interrupt has ended skips a sample, and says nothing. */
#define MOST_CLOCK_FREQUENCY 20000U

/* What the user asks for. Recordings store it. */
struct sampling {
	unsigned frequency; /* samples a second of each clock and hardware event; 0 to choose */
	unsigned period;    /* of every event but the clocks; 0 to choose */
	bool call_chains;
	unsigned
		cycle_rate; /* of a busy core, in thousands a second; found out, and 0 if unknown */
};

/* Events between two samples; 0 if the kernel is to adjust that to the frequency. */
uint64_t sampling_period(const struct sampling *sampling, const struct event *event);
/* What to put in `cycle_rate`. It may count this thread for a fraction of a millisecond. */
unsigned sampling_cycle_rate(struct machine *machine, const struct plan *plan);
/* A frequency at which all the plan's events together cost the workload little. */
unsigned sampling_usual_frequency(const struct plan *plan);
/* The most that the kernel allows now. */
unsigned sampling_top_frequency(struct machine *machine);
