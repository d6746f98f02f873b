/* Running a routine while it is counted. */
#include <time.h>

#include "arch/routines.h"
#include "selftest/suite.h"

/* A step takes from 0.1 to a few milliseconds, so that asking for the time costs next to nothing.
 */
static const struct {
	char label[16];
	uint64_t turns_in_step;
} routines[ROUTINE_COUNT] = {
	[ROUTINE_ADD] = { "in add", 100000 },	  [ROUTINE_JUMP] = { "in jump", 20000 },
	[ROUTINE_CODE] = { "in code", 1 },	  [ROUTINE_CHASE] = { "in chase", 1000 },
	[ROUTINE_DIVIDE] = { "in divide", 4000 }, [ROUTINE_NEAR_CHASE] = { "in near chase", 10000 },
};

const char *work_label(enum routine routine)
{
	return routines[routine].label;
}

uint64_t work_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* Makes the routine's buffer, if it has one. Returns why it cannot run, or NULL. */
static const char *prepare(struct suite *suite, enum routine routine)
{
	switch (routine) {
	case ROUTINE_CODE:
		return buffer_code(&suite->buffers)->reason;
	case ROUTINE_CHASE:
		return buffer_far(&suite->buffers)->reason;
	case ROUTINE_NEAR_CHASE:
		return buffer_near(&suite->buffers)->reason;
	default:
		return NULL;
	}
}

/* The entry lacks the signature that Clang's sanitizer looks for in front of a function. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static void
run_code(const struct buffer *code)
{
	((void (*)(void))code->next)();
}

/* Returns the turns that it made. */
static uint64_t step(struct suite *suite, enum routine routine)
{
	struct buffers *buffers = &suite->buffers;
	uint64_t turns = routines[routine].turns_in_step;

	switch (routine) {
	case ROUTINE_JUMP:
		suite->seed = routine_jump(turns, suite->seed);
		break;
	case ROUTINE_CODE:
		run_code(&buffers->code);
		break;
	case ROUTINE_CHASE:
		buffers->far.next = routine_chase(turns, buffers->far.next);
		break;
	case ROUTINE_NEAR_CHASE:
		buffers->near.next = routine_chase(turns, buffers->near.next);
		break;
	case ROUTINE_DIVIDE:
		routine_divide(turns);
		break;
	default:
		routine_add(turns);
		break;
	}
	return turns;
}

static struct run not_run(struct probe *probe, const char *reason)
{
	struct run run = { .figures = probe_finish(probe) };

	EACH(figure, run.figures)
		if (reason)
			*figure = (struct figure){ .name = figure->name,
						   .value = NAN,
						   .reason = reason };
	return run;
}

struct run work_for(struct suite *suite, struct probe_request request, enum routine routine,
		    uint64_t length)
{
	struct run run = { 0 };
	struct probe *probe;
	const char *obstacle;
	uint64_t end;

	if (!request.events.count && !request.metrics.count)
		return run;
	request.core = suite->core;
	probe = probe_open(suite->arena, &suite->tables, &request);
	if (!probe_is_open(probe))
		return not_run(probe, NULL);
	obstacle = prepare(suite, routine);
	if (obstacle)
		return not_run(probe, obstacle);

	/* Groups that take turns must all see the same work, so the cold start is left out. */
	step(suite, routine);
	end = work_time() + length;
	probe_start(probe);
	do
		run.turns += step(suite, routine);
	while (work_time() < end);
	run.figures = probe_finish(probe);
	return run;
}

static struct figure count_turns(struct suite *suite, const struct probe_request *request,
				 uint64_t turns)
{
	struct probe *probe = probe_open(suite->arena, &suite->tables, request);

	probe_start(probe);
	routine_count(turns);
	return probe_finish(probe).at[0];
}

/* A run of one turn costs as much to read as a long one, so it is taken away. */
struct figure work_exactly(struct suite *suite, struct probe_request request, uint64_t turns)
{
	struct figure brief, whole;

	request.core = suite->core;
	brief = count_turns(suite, &request, 1);
	if (brief.reason)
		return brief;
	whole = count_turns(suite, &request, turns + 1);
	whole.value -= brief.value;
	if (!whole.reason && MIN(whole.coverage, brief.coverage) < 0.999) {
		whole.value = NAN;
		whole.reason = "it had to share a counter with another program, so it is not exact";
	}
	return whole;
}
