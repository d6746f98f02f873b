/* Instructions and branches, in a loop whose counts are known. */
#include "arch/routines.h"
#include "selftest/suite.h"

#define TURNS 1000000
/* An x86 core counts an instruction and a branch too many for each interrupt. */
#define MARGIN 0.001

/* Each name is counted alone, so that it has a counter throughout. */
static void check_exact(struct suite *suite, const char *id, enum indicator indicator,
			unsigned in_turn)
{
	strings names = check_names(suite, id, indicator);

	EACH(name, names) {
		struct check *check = check_add(
			suite, (struct check){
				       .id = id,
				       .name = *name,
				       .meaning = "The event counts something else: its code is "
						  "wrong for this CPU, or a hypervisor filters it. "
						  "Every metric that uses it is wrong too." });
		struct probe_request request = { .events = one_name(suite, *name) };
		struct figure figure = work_exactly(suite, request, TURNS);
		struct observation observation =
			near_to("in count", figure.value, (double)in_turn * TURNS, MARGIN);

		if (name_may_omit_untaken(&suite->tables, *name))
			observation.low = (1 - MARGIN) * COUNT_TAKEN_BRANCHES * TURNS;
		if (check_uses(suite, check, figure))
			check_observe(suite, check, observation);
	}
}

void family_counts(struct suite *suite)
{
	check_exact(suite, "counts.instructions", INSTRUCTIONS, COUNT_INSTRUCTIONS);
	check_exact(suite, "counts.branches", BRANCHES, COUNT_BRANCHES);
}
