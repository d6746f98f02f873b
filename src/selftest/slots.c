/* Intel's two ways to top-down against each other: fractions of the slots, and general counters. */
#include "base/text.h"
#include "selftest/suite.h"

#define LENGTH_OF_RUN (50 * MILLISECOND)
/* In points. The two ways differ most in where they put the slots of a recovery. */
#define MARGIN 10
#define MARGIN_IN_JUMP 20

struct both_ways {
	figures slots[TOPDOWN_ROUTINES], general[TOPDOWN_ROUTINES];
};

/* The other categories of level 2 are what these leave of their parents. */
static strings metrics_to_compare(struct suite *suite)
{
	static const enum indicator indicators[] = { RETIRING,	       BAD_SPECULATION,
						     FRONTEND_BOUND,   BACKEND_BOUND,
						     LIGHT_OPERATIONS, BRANCH_MISPREDICTS,
						     FETCH_LATENCY,    MEMORY_BOUND };
	strings metrics = { 0 };

	for (size_t i = 0; i < LENGTH(indicators); i++)
		add_names(suite, &metrics,
			  names_of(suite->arena, &suite->tables, indicators[i], suite->core));
	return metrics;
}

static void count_both_ways(struct suite *suite, strings metrics, struct both_ways *ways)
{
	struct probe_request slots = { .metrics = metrics, .way = WAY_SLOTS };
	struct probe_request general = { .metrics = metrics, .way = WAY_GENERAL };

	for (enum routine routine = 0; routine < TOPDOWN_ROUTINES; routine++) {
		ways->slots[routine] = work_for(suite, slots, routine, LENGTH_OF_RUN).figures;
		ways->general[routine] = work_for(suite, general, routine, LENGTH_OF_RUN).figures;
	}
}

static bool have_same_events(struct arena *arena, struct figure a, struct figure b)
{
	return same(text_join(arena, a.events, " "), text_join(arena, b.events, " "));
}

static void compare(struct suite *suite, const struct both_ways *ways, const char *name)
{
	struct check *check = check_add(
		suite,
		(struct check){ .id = "slots",
				.name = name,
				.unit = "%",
				.meaning = "The slots counter disagrees with the general "
					   "counters, whose values were expected: one of the "
					   "two formulas, or an event's code, is wrong." });

	for (enum routine routine = 0; routine < TOPDOWN_ROUTINES; routine++) {
		struct figure slots = figure_named(ways->slots[routine], name);
		struct figure general = figure_named(ways->general[routine], name);
		double margin = routine == ROUTINE_JUMP ? MARGIN_IN_JUMP : MARGIN;

		if (!check_uses(suite, check, slots) || !check_uses(suite, check, general))
			continue;
		if (have_same_events(suite->arena, slots, general)) {
			check_skip(check, "only one formula for it can be measured here");
			return;
		}
		check_observe(suite, check,
			      (struct observation){ .label = work_label(routine),
						    .value = figure_percent(slots),
						    .low = figure_percent(general) - margin,
						    .high = figure_percent(general) + margin });
	}
}

void family_slots(struct suite *suite)
{
	strings metrics = metrics_to_compare(suite);
	struct both_ways ways;
	struct alias alias;

	if (!pmu_alias(suite->core, "slots", &alias)) {
		check_add_skipped(suite, "slots", "this core type has no slots counter");
		return;
	}
	if (!metrics.count) {
		check_add_skipped(suite, "slots", names_missing(suite->arena, RETIRING));
		return;
	}
	count_both_ways(suite, metrics, &ways);
	EACH(name, metrics)
		compare(suite, &ways, *name);
}
