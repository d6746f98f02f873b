/*
 * What a signal to the program means for its workload. The aim is that the workload ends as it
 * would have alone: it gets each signal once, and takes the time that it needs.
 */
#pragma once

#include "count/workload.h"
#include "machine/machine.h"

struct stop_signal {
	int number;
	bool from_terminal; /* so every process of the foreground group got it */
};

/* Of one workload. All zeros until the first signal. */
struct relay {
	uint64_t terminate_at; /* when it is to get SIGTERM; 0 for never */
	unsigned interrupts;   /* presses of Ctrl-C */
};

void relay_signal(struct relay *relay, struct arena *scratch, const struct machine *machine,
		  const struct workload *workload, struct stop_signal signal);
/* Call when `terminate_at` may have come. */
void relay_tick(struct relay *relay, const struct workload *workload, uint64_t now);
/* Whether the user will wait no longer. */
bool relay_insists(const struct relay *relay);
