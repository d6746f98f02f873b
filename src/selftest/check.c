/* How a check comes by its result. */
#include "base/text.h"
#include "selftest/suite.h"

struct check *check_add(struct suite *suite, struct check check)
{
	struct check *added = CLONE(suite->arena, &check);

	added->pmu = suite->core ? suite->core->name : NULL;
	added->result = CHECK_PASS;
	added->attempts = 1;
	PUSH(suite->arena, suite->checks, added);
	return added;
}

void check_add_skipped(struct suite *suite, const char *id, const char *reason)
{
	check_skip(check_add(suite, (struct check){ .id = id }), reason);
}

strings check_names(struct suite *suite, const char *id, enum indicator indicator)
{
	strings names = names_of(suite->arena, &suite->tables, indicator, suite->core);

	if (!names.count)
		check_add_skipped(suite, id, names_missing(suite->arena, indicator));
	return names;
}

void check_skip(struct check *check, const char *reason)
{
	if (check->result != CHECK_PASS)
		return;
	check->result = CHECK_SKIP;
	check->reason = reason;
}

bool check_uses(struct suite *suite, struct check *check, struct figure figure)
{
	const char *reason = figure.reason;

	EACH(event, figure.events)
		strings_add_once(suite->arena, &check->events, *event);
	if (!reason)
		return true;
	if (!same(figure.name, check->name))
		reason = arena_printf(suite->arena, "%s: %s", figure.name, reason);
	if (figure.is_fault) {
		check->result = CHECK_FAIL;
		check->reason = reason;
	}
	check_skip(check, reason);
	return false;
}

void check_observe(struct suite *suite, struct check *check, struct observation observation)
{
	PUSH(suite->arena, check->observations, observation);
	if (!observation_holds(&observation))
		check->result = CHECK_FAIL;
}

struct observation near_to(const char *label, double value, double expected, double share)
{
	double margin = fabs(expected) * share;

	return (struct observation){
		.label = label, .value = value, .low = expected - margin, .high = expected + margin
	};
}
