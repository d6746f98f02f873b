/* hwmetric_list and hwmetric_evaluate, which count nothing. */
#include <math.h>
#include <stdio.h>

#include "support.h"

#define COUNTS(...)                                                      \
	(const struct hwmetric_count[]){ __VA_ARGS__ },                  \
		sizeof((const struct hwmetric_count[]){ __VA_ARGS__ }) / \
			sizeof(struct hwmetric_count)
#define KEEP(buffer, text) snprintf(buffer, sizeof(buffer), "%s", (text) ? (text) : "")

#define IPC OPTIONS(.metrics = "insn_per_cycle", .cpu_model = "amdzen4")
#define OWN(name) OPTIONS(.metrics = (name), .events_path = test_tables(), .cpu_model = "skylake")

struct answer {
	double value;
	int visits, over_threshold;
	char reason[256], common_name[32];
};

static void keep_value(void *context, const struct hwmetric_value *value)
{
	struct answer *answer = context;

	answer->value = value->value;
	answer->over_threshold = value->over_threshold;
	answer->visits++;
	KEEP(answer->reason, value->reason);
	KEEP(answer->common_name, value->common_name);
}

static struct answer evaluate(const struct hwmetric_options *options,
			      const struct hwmetric_count *counts, size_t count)
{
	struct hwmetric_error error;
	struct answer answer = { 0 };

	if (hwmetric_evaluate(options, counts, count, keep_value, &answer, &error))
		fail_msg("%s", error.message);
	assert_int_equal(answer.visits, 1);
	assert_int_equal(!!isnan(answer.value), !!*answer.reason);
	return answer;
}

static void evaluates_a_metric_and_its_threshold(void **state)
{
	struct answer fast = evaluate(IPC, COUNTS({ "instructions", 3e9 }, { "cpu-cycles", 2e9 }));
	struct answer slow = evaluate(IPC, COUNTS({ "INSTRUCTIONS", 1 }, { "cpu\\-cycles", 4 }));

	(void)state;
	assert_true(fast.value == 1.5 && slow.value == 0.25);
	assert_int_equal(fast.over_threshold, 0);
	assert_int_equal(slow.over_threshold, 1);
}

static void applies_the_scale_and_takes_seconds(void **state)
{
	struct answer answer = evaluate(OPTIONS(.metrics = "net_rx_bandwidth"),
					COUNTS({ "net_rx_bytes", 8e6 }, { "duration_time", 2 }));

	(void)state;
	assert_float_equal(answer.value, 4, 1e-6);
	assert_int_equal(answer.over_threshold, -1);
}

static void takes_literals_and_source_counts(void **state)
{
	const struct hwmetric_options *options = OWN("faults_per_thread");
	const struct hwmetric_count faults = { "page-faults", 12 };

	(void)state;
	assert_true(evaluate(options, COUNTS(faults, { "#smt_on", 1 })).value == 6);
	assert_true(evaluate(options, COUNTS(faults, { "#SMT_on", 0 })).value == 12);
	assert_true(evaluate(OWN("faults_per_source"),
			     COUNTS(faults, { "source_count:page-faults", 4 }))
			    .value == 3);
}

static void names_what_is_missing(void **state)
{
	struct answer count = evaluate(IPC, COUNTS({ "instructions", 1 }));
	struct answer literal = evaluate(OWN("faults_per_thread"), COUNTS({ "page-faults", 1 }));
	struct answer zero = evaluate(IPC, COUNTS({ "instructions", 1 }, { "cpu-cycles", 0 }));

	(void)state;
	assert_contains(count.reason, "cpu-cycles");
	assert_contains(literal.reason, "smt_on");
	assert_true(isnan(zero.value));
	assert_true(isnan(evaluate(IPC, NULL, 0).value));
}

static void misuse_is_explained(void **state)
{
	struct hwmetric_error error;
	struct answer answer = { 0 };

	(void)state;
	assert_fails(hwmetric_evaluate(NULL, NULL, 0, keep_value, &answer, &error),
		     "to evaluate, the options name metrics and no events");
	assert_fails(hwmetric_evaluate(IPC, NULL, 1, keep_value, &answer, &error),
		     "the function or the counts are NULL");
	assert_fails(hwmetric_evaluate(IPC, NULL, 0, NULL, NULL, &error),
		     "the function or the counts are NULL");
	assert_fails(hwmetric_evaluate(IPC, COUNTS({ "a", 1 }, { "b", NAN }), keep_value, &answer,
				       &error),
		     "count 1 has no name, or a value that is not finite");
	assert_fails(hwmetric_evaluate(IPC, COUNTS({ NULL, 1 }), keep_value, &answer, &error),
		     "count 0 has no name, or a value that is not finite");
	assert_fails(hwmetric_list(NULL, NULL, NULL, &error), "the function is NULL");
	assert_int_equal(hwmetric_evaluate(OWN("no_such"), NULL, 0, keep_value, &answer, &error),
			 -1);
	assert_contains(error.message, "no_such");
	assert_int_equal(answer.visits, 0);
}

struct found {
	const char *name;
	int visits;
	enum hwmetric_kind kind;
	char description[256], groups[256], formula[256], unavailable[256];
};

static void keep_definition(void *context, const struct hwmetric_definition *definition)
{
	struct found *found = context;

	if (strcmp(definition->name, found->name) != 0)
		return;
	found->visits++;
	found->kind = definition->kind;
	KEEP(found->description, definition->description);
	KEEP(found->groups, definition->groups);
	KEEP(found->formula, definition->formula);
	KEEP(found->unavailable, definition->unavailable);
}

static struct found find(const struct hwmetric_options *options, const char *name)
{
	struct found found = { .name = name };

	assert_int_equal(hwmetric_list(options, keep_definition, &found, NULL), 0);
	return found;
}

static void lists_events_metrics_and_groups(void **state)
{
	const struct hwmetric_options *options = OPTIONS(.events_path = test_tables());
	struct found event = find(NULL, "task-clock"), metric = find(options, "kilofaults"),
		     group = find(options, "Faults");

	(void)state;
	assert_true(event.visits == 1 && event.kind == HWMETRIC_EVENT);
	assert_true(group.visits == 1 && group.kind == HWMETRIC_GROUP);
	assert_true(metric.visits == 1 && metric.kind == HWMETRIC_METRIC);
	assert_string_equal(metric.description, "Thousands of page faults");
	assert_string_equal(metric.groups, "Faults");
	assert_string_equal(metric.formula, "page\\-faults / 1000");
	assert_int_equal(find(NULL, "kilofaults").visits, 0);
}

static void lists_another_cpu(void **state)
{
	struct found found = find(OPTIONS(.cpu_model = "neoverse-n2-v2"), "TopdownL1");
	struct hwmetric_error error;

	(void)state;
	assert_true(found.visits == 1 && found.kind == HWMETRIC_GROUP);
	assert_string_equal(found.unavailable, "");
	assert_int_equal(
		hwmetric_list(OPTIONS(.cpu_model = "no-such-cpu"), keep_definition, &found, &error),
		-1);
	assert_contains(error.message, "no-such-cpu");
}

static void gives_common_names(void **state)
{
	static const char *const names[] = { "ipc", "tma_info_thread_ipc" };

	(void)state;
	for (size_t i = 0; i < 2; i++) {
		struct answer answer = evaluate(
			OPTIONS(.metrics = names[i], .cpu_model = "skylake"),
			COUNTS({ "inst_retired.any", 300 }, { "cpu_clk_unhalted.thread", 100 }));

		assert_true(answer.value == 3);
		assert_string_equal(answer.common_name, "ipc");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(evaluates_a_metric_and_its_threshold),
		cmocka_unit_test(applies_the_scale_and_takes_seconds),
		cmocka_unit_test(takes_literals_and_source_counts),
		cmocka_unit_test(names_what_is_missing),
		cmocka_unit_test(gives_common_names),
		cmocka_unit_test(misuse_is_explained),
		cmocka_unit_test(lists_events_metrics_and_groups),
		cmocka_unit_test(lists_another_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
