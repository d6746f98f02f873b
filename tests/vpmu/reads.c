/*
 * Reads a running handle after each of many equal stretches of work, and prints as JSON the least
 * and the most instructions that one stretch seemed to take.
 *
 *	reads COUNT [move]
 *
 * With "move", the thread goes to the other of two CPUs before each stretch.
 */
#include <err.h>
#include <hwmetric.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* A stretch is twice as many instructions. */
#define TURNS 50000

static void work(void)
{
	long turns = TURNS;

	__asm__ volatile("0: dec %0\n jnz 0b" : "+r"(turns));
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(EXIT_FAILURE, "sched_setaffinity");
}

/* A hybrid CPU has a count for each core type, and none for one that the thread has not been on. */
static double instructions(struct hwmetric *handle)
{
	struct hwmetric_error error;
	int count = hwmetric_read(handle, &error);
	double sum = 0;

	if (count < 0)
		errx(EXIT_FAILURE, "%s", error.message);
	for (int i = 0; i < count; i++) {
		const struct hwmetric_value *value = hwmetric_get(handle, i);

		if (!value->is_metric && !value->reason)
			sum += value->value;
	}
	return sum;
}

int main(int argc, char **argv)
{
	struct hwmetric_options options = { .size = sizeof(options), .events = "instructions:u" };
	struct hwmetric_error error;
	struct hwmetric *handle;
	double before, least = 0, most = 0;

	if (argc < 2)
		errx(EXIT_FAILURE, "usage: reads COUNT [move]");
	handle = hwmetric_open(&options, &error);
	if (!handle || hwmetric_start(handle, &error))
		errx(EXIT_FAILURE, "%s", error.message);
	before = instructions(handle);
	for (long i = 0, count = strtol(argv[1], NULL, 10); i < count; i++) {
		double after;

		if (argc > 2)
			move_to((int)(i % 2));
		work();
		after = instructions(handle);
		if (i == 0 || after - before < least)
			least = after - before;
		if (after - before > most)
			most = after - before;
		before = after;
	}
	printf("{\"name\": \"stretch\", \"least\": %.0f, \"most\": %.0f}\n", least, most);
	hwmetric_close(handle);
}
