/* bench-plan METRICS: the median seconds to plan them for every CPU, with the trials. */
#include <stdio.h>

#include "base/text.h"
#include "measure/measure.h"
#include "timing.h"

enum {
	RUNS = 51
};

static int time_plans(struct arena *arena, const char *metrics)
{
	struct measure_request request = { .selection.metrics = text_split(arena, metrics, ","),
					   .target.all_cpus = true };
	struct error error;
	struct measurement *m = measure_new(arena, &request, &error);
	double seconds[RUNS];
	cpuset none = { 0 };
	struct setup s;

	if (!m) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	s = measure_setup(m);
	for (size_t i = 0; i < RUNS; i++) {
		struct arena *scratch = arena_child(arena);
		double start = seconds_now();

		plan_make(scratch,
			  &(struct plan_request){ s.graph, s.machine, s.target, request.plan,
						  trial_judge(scratch, s.target, &none) });
		seconds[i] = seconds_now() - start;
		arena_free(scratch);
	}
	printf("%g\n", median(seconds, RUNS));
	return 0;
}

int main(int argc, char **argv)
{
	static jmp_buf guard;
	struct arena *arena;

	if (setjmp(guard) || argc != 2)
		return 2;
	arena = arena_new(&guard);
	return arena ? time_plans(arena, argv[1]) : 2;
}
