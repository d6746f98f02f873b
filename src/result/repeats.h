/* Statistics over the runs of a series. They cost nothing until there is a second run. */
#pragma once

#include "result/bucket_table.h"
#include "result/statistics.h"

struct repeats {
	struct arena *arena;
	struct arena *errors; /* holds those of the last means; may be NULL */
	unsigned runs;	      /* that have ended */
	struct series elapsed, user, system;
};

/* Count a run as ended, and put the times so far in `results`. */
void repeats_add_times(struct repeats *repeats, struct run_times times, struct results *results);
/* Add one run's counts and values to the statistics of their rows. */
void repeats_add_values(row_list rows, const struct results *run);
/* Replace the counts with their means. */
void repeats_use_means(struct repeats *repeats, row_list rows, struct results *results);
void repeats_set_spreads(row_list rows, struct results *results);
