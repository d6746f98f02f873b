/* Counts that took turns on the counters, against one that had a counter to itself. */
#include "selftest/suite.h"

/* Written as a group, or the copies would be counted once. */
#define COPY "{instructions}"
#define TIME_ALONE (20 * MILLISECOND)
/* The kernel moves the groups on by one each tick, which is 10 ms at the most. */
#define TIME_FOR_COPY (20 * MILLISECOND)
#define MARGIN 0.1

enum {
	FEWEST_COPIES = 16,
	MOST_COPIES = 64 /* twice the counters that an Arm core can have */
};

/* The pace of divisions depends less than any other routine's on what a sibling thread does. */
static struct run count_copies(struct suite *suite, unsigned copies, uint64_t length)
{
	struct probe_request request = { 0 };

	for (unsigned i = 0; i < copies; i++)
		PUSH(suite->arena, request.events, COPY);
	return work_for(suite, request, ROUTINE_DIVIDE, length);
}

static bool took_turns(struct run run)
{
	EACH(figure, run.figures)
		if (figure->reason || figure->coverage < 0.9)
			return true;
	return false;
}

static void compare(struct suite *suite, struct check *check, struct run alone, struct run shared)
{
	double expected = alone.figures.at[0].value / (double)alone.turns * (double)shared.turns;
	double lowest = INFINITY, highest = -INFINITY;

	EACH(figure, shared.figures) {
		if (!check_uses(suite, check, *figure))
			return;
		lowest = MIN(lowest, figure->value);
		highest = MAX(highest, figure->value);
	}
	check_observe(suite, check,
		      near_to("for the lowest copy", 100 * lowest / expected, 100, MARGIN));
	check_observe(suite, check,
		      near_to("for the highest", 100 * highest / expected, 100, MARGIN));
}

void family_multiplexing(struct suite *suite)
{
	struct check *check = check_add(
		suite,
		(struct check){ .id = "multiplexing",
				.name = "instructions",
				.unit = "%",
				.meaning = "A scaled count is not the whole count: a counter "
					   "is dead, or the kernel's running times are "
					   "wrong. Use --passes on this machine." });
	struct run alone = count_copies(suite, 1, TIME_ALONE);

	if (!check_uses(suite, check, alone.figures.at[0]))
		return;
	for (unsigned copies = FEWEST_COPIES; copies <= MOST_COPIES; copies *= 2) {
		struct run shared = count_copies(suite, copies, copies * TIME_FOR_COPY);

		if (took_turns(shared)) {
			compare(suite, check, alone, shared);
			return;
		}
	}
	check_skip(check, "every copy of the event had a counter to itself");
}
