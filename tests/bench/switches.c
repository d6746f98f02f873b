/*
 * Two threads on one CPU hand a byte to and fro, with a little work between, which makes about
 * 100,000 context switches a second. Prints the seconds that it took, and the switches.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "timing.h"

#define WORK_SECONDS 7e-6
enum {
	TURNS = 50000
};

struct player {
	int from, to;
};

static void *play(void *argument)
{
	const struct player *player = argument;
	char ball;

	for (int turn = 0; turn < TURNS && read(player->from, &ball, 1) == 1; turn++) {
		double until = seconds_now() + WORK_SECONDS;

		while (seconds_now() < until)
			continue;
		if (write(player->to, &ball, 1) != 1)
			break;
	}
	return NULL;
}

int main(void)
{
	int there[2], back[2];
	cpu_set_t here = { 0 };
	struct rusage usage;
	struct player second;
	pthread_t other;
	double start;

	CPU_SET(sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof(here), &here) || pipe(there) || pipe(back))
		return 1;
	second = (struct player){ .from = there[0], .to = back[1] };
	start = seconds_now();
	if (pthread_create(&other, NULL, play, &second) || write(there[1], "", 1) != 1)
		return 1;
	play(&(struct player){ .from = back[0], .to = there[1] });
	pthread_join(other, NULL);
	getrusage(RUSAGE_SELF, &usage);
	printf("%f %ld\n", seconds_now() - start, usage.ru_nvcsw + usage.ru_nivcsw);
	return 0;
}
