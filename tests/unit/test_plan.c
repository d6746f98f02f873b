/* Properties of plans for random metrics, on PMUs with fewer counters than their tables say. */
#include "base/out.h"
#include "base/text.h"
#include "plan/plan.h"
#include "resolve/resolve.h"
#include "unit.h"

enum {
	ROUNDS = 150
};

struct model {
	const char *cpuid;
	unsigned general;
};

static bool fits(void *context, const struct event *const *events, size_t count)
{
	const struct model *model = context;
	unsigned general = 0, fixed = 0;

	for (size_t i = 0; i < count; i++) {
		struct counter_rule rule = events[i]->constraints.rule;

		if (rule.quantity == QUANTITY_TOPDOWN &&
		    events[0]->constraints.rule.quantity != QUANTITY_SLOTS)
			return false;
		if (rule.fixed != NO_FIXED && !(fixed >> rule.fixed & 1))
			fixed |= 1U << rule.fixed;
		else if (rule.fixed != NO_FIXED && rule.fixed_only)
			return false;
		else
			general += rule.quantity != QUANTITY_TOPDOWN;
	}
	return general <= model->general;
}

static struct plan_request random_request(struct model *model)
{
	static const char *const cpuids[] = { "GenuineIntel-6-55-4", "GenuineIntel-6-8F-8",
					      "GenuineIntel-6-AF-0", "AuthenticAMD-25-11-1",
					      "0x00000000410fd4f0" };
	struct selection *selection = NEW(test_arena, struct selection);
	struct target *target = NEW(test_arena, struct target);
	struct plan_request request = { .target = target, .judge = { fits, model } };
	struct catalog *catalog;
	struct error error;
	entries metrics;

	model->cpuid = cpuids[random_below(LENGTH(cpuids))];
	model->general = 1 + random_below(8);
	catalog = catalog_open(test_arena, "", model->cpuid, NEW(test_arena, strings), &error);
	REQUIRE(catalog &&
			target_find(test_arena, catalog->machine,
				    &(struct target_request){ .all_cpus = true }, target, &error),
		"%s", error.message);
	selection->no_threshold = true;
	for (unsigned left = 1 + random_below(8); left; left--) {
		metrics = catalog_group(catalog, random_below(2) ? "TopdownL1" : "TopdownL2");
		PUSH(test_arena, selection->metrics,
		     metrics.count
			     ? metrics.at[random_below((unsigned)metrics.count)]->field[FIELD_NAME]
			     : "TopdownL1");
	}
	for (unsigned left = random_below(3) * random_below(6); left; left--)
		PUSH(test_arena, selection->events,
		     { arena_printf(test_arena, "r%x", 0x50 + random_below(16)) });
	request.machine = catalog->machine;
	request.graph = resolve(test_arena,
				&(struct resolve_request){ catalog, target, selection,
							   NEW(test_arena, struct refusals) },
				&error);
	REQUIRE(request.graph, "%s", error.message);
	request.options.time_scaling = !random_below(4);
	return request;
}

static const char *describe(const struct model *model, const struct plan *plan)
{
	struct out *out = out_gathering(test_arena);

	out_printf(out, "%s with %u counters:", model->cpuid, model->general);
	EACH(group, plan->groups) {
		out_printf(out, " pass %u%s {", group->pass, group->pinned ? " pinned" : "");
		EACH(event, group->members)
			out_printf(out, " %s", (*event)->name);
		out_raw(out, " }");
	}
	return out_gathered(out);
}

/* Whether a group, or with NULL a whole pass, fits beside the pinned groups. */
static bool fits_in_pass(struct model *model, const struct plan *plan, unsigned pass,
			 const struct group *only)
{
	members all = { 0 };

	EACH(group, plan->groups) {
		if (group->pass != pass || (only && group != only && !group->pinned))
			continue;
		if (!fits(model, group->members.at, group->members.count))
			return false;
		EACH(event, group->members)
			if ((*event)->constraints.rule.quantity != QUANTITY_TOPDOWN)
				PUSH(test_arena, all, *event);
	}
	return fits(model, all.at, all.count);
}

static bool is_placed(const struct plan *plan, const struct event *event)
{
	EACH(group, plan->groups)
		EACH(member, group->members)
			if (*member == event)
				return true;
	return false;
}

static void for_random_plans(bool passes, bool (*holds)(struct model *, const struct plan_request *,
							const struct plan *))
{
	for (int round = 0; round < ROUNDS; round++) {
		struct model model;
		struct plan_request request = random_request(&model);
		const struct plan *plan;

		request.options.passes = passes;
		plan = plan_make(test_arena, &request);
		REQUIRE(holds(&model, &request, plan), "%s", describe(&model, plan));
		arena_reset(test_arena);
	}
}

static bool is_sound(struct model *model, const struct plan_request *request,
		     const struct plan *plan)
{
	EACH(event, request->graph->events)
		if ((*event)->use.need == NEED_VALUE && !is_placed(plan, *event))
			return false;
	EACH(group, plan->groups)
		if (!fits_in_pass(model, plan, group->pass, request->options.passes ? NULL : group))
			return false;
	return true;
}

static bool is_thrifty(struct model *model, const struct plan_request *request,
		       const struct plan *plan)
{
	members needed = { 0 };

	EACH(event, request->graph->events)
		if ((*event)->use.need == NEED_VALUE &&
		    (*event)->constraints.rule.quantity != QUANTITY_TOPDOWN)
			PUSH(test_arena, needed, *event);
	return !fits(model, needed.at, needed.count) || fits_in_pass(model, plan, 0, NULL);
}

static bool has_no_event_twice_in_a_group(struct model *model, const struct plan_request *request,
					  const struct plan *plan)
{
	(void)model, (void)request;
	EACH(group, plan->groups)
		for (size_t i = 0; i < group->members.count; i++)
			for (size_t j = 0; j < i; j++)
				if (group->members.at[i] == group->members.at[j])
					return false;
	return true;
}

static bool is_repeatable(struct model *model, const struct plan_request *request,
			  const struct plan *plan)
{
	return same(describe(model, plan), describe(model, plan_make(test_arena, request)));
}

TEST(every_input_is_placed_and_every_group_fits)
{
	for_random_plans(false, is_sound);
}

TEST(every_pass_fits_at_once)
{
	for_random_plans(true, is_sound);
}

TEST(what_fits_at_once_is_not_multiplexed)
{
	for_random_plans(false, is_thrifty);
}

TEST(a_copy_is_in_another_group)
{
	for_random_plans(false, has_no_event_twice_in_a_group);
}

TEST(the_same_request_gives_the_same_plan)
{
	for_random_plans(false, is_repeatable);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT(every_input_is_placed_and_every_group_fits), UNIT(every_pass_fits_at_once),
		UNIT(what_fits_at_once_is_not_multiplexed),	  UNIT(a_copy_is_in_another_group),
		UNIT(the_same_request_gives_the_same_plan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
