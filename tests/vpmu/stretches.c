/* Measures stretches of its own work through the library, and prints each value as a JSON row. */
#include <hwmetric.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *cell = &cell;

/* Each turn takes a microsecond on the emulator, and 96% of its slots are stalls. */
static void chase(long microseconds)
{
	void *at = cell;

	for (long i = microseconds; i; i--)
		__asm__ volatile(".rept 40\nmov (%0),%0\n.endr" : "+a"(at));
}

static void long_nops(long microseconds)
{
	for (long i = microseconds; i; i--)
		__asm__ volatile(".rept 40\nnopl (%rax)\n.endr");
}

static void add(long instructions)
{
	__asm__ volatile("1: dec %0\njnz 1b" : "+r"(instructions) : : "cc");
}

static void check(int result, const struct hwmetric_error *error)
{
	if (result < 0) {
		fprintf(stderr, "%s\n", error->message);
		exit(1);
	}
}

static void print(const char *stretch, const struct hwmetric_value *value)
{
	printf("{\"stretch\": \"%s\", \"name\": \"%s\", \"value\": %f, \"low\": %f, \"high\": %f}\n",
	       stretch, value->name, value->reason ? -1 : value->value,
	       isnan(value->low) ? -1 : value->low, isnan(value->high) ? -1 : value->high);
}

static void measure(struct hwmetric *handle, const char *stretch, void (*work)(long), long amount)
{
	struct hwmetric_error error;
	int count;

	check(hwmetric_start(handle, &error), &error);
	work(amount);
	check(hwmetric_stop(handle, &error), &error);
	check(count = hwmetric_read(handle, &error), &error);
	for (int i = 0; i < count; i++)
		print(stretch, hwmetric_get(handle, i));
}

int main(int argc, char **argv)
{
	struct hwmetric_options options = { .size = sizeof(options) };
	struct hwmetric_error error;
	struct hwmetric *handle;

	if (argc != 3)
		return 2;
	if (!strcmp(argv[1], "-M"))
		options.metrics = argv[2];
	else
		options.events = argv[2];
	handle = hwmetric_open(&options, &error);
	check(handle ? 0 : -1, &error);
	if (options.metrics) {
		measure(handle, "long", chase, 500000);
		measure(handle, "short", long_nops, 1000);
	} else {
		measure(handle, "loop", add, 50000);
	}
	hwmetric_close(handle);
	return 0;
}
