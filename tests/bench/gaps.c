/*
 * bench-gaps SECONDS
 *
 * Spins on the clock, and prints the share of its time that went in short interruptions, such as
 * those of sampling. Longer ones are other tasks' turns on the CPU, and are left out of both sums,
 * so the result holds on a busy machine, where elapsed times vary by far more than sampling costs.
 */
#include <stdio.h>

#include "timing.h"

#define SHORTEST_GAP 1e-6
#define LONGEST_GAP 200e-6

int main(int argc, char **argv)
{
	double wanted = argc > 1 ? strtod(argv[1], NULL) : 0, last = seconds_now();
	double total = 0, lost = 0;

	if (wanted <= 0)
		return 2;
	while (total < wanted) {
		double now = seconds_now(), gap = now - last;

		last = now;
		if (gap > LONGEST_GAP)
			continue;
		total += gap;
		if (gap > SHORTEST_GAP)
			lost += gap;
	}
	printf("%g\n", lost / total);
	return 0;
}
