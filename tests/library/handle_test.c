#include <math.h>
#include <unistd.h>

#include "support.h"

#define FAULTS OPTIONS(.events = "page-faults")

static void counts_only_between_start_and_stop(void **state)
{
	struct hwmetric *h = open_handle(FAULTS);

	(void)state;
	touch_new_pages(10000);
	assert_int_equal(hwmetric_start(h, NULL), 0);
	touch_new_pages(1000);
	assert_int_equal(hwmetric_stop(h, NULL), 0);
	touch_new_pages(500);
	assert_faults(read_first(h), 1000);
	assert_true(read_first(h) == read_first(h));
	hwmetric_close(h);
}

static void reads_while_counting(void **state)
{
	struct hwmetric *h = open_handle(FAULTS);

	(void)state;
	hwmetric_start(h, NULL);
	for (uint64_t pages = 300; pages <= 900; pages += 300) {
		touch_new_pages(300);
		assert_faults(read_first(h), pages);
	}
	hwmetric_close(h);
}

static void start_counts_from_zero(void **state)
{
	struct hwmetric *h = open_handle(FAULTS);

	(void)state;
	for (int round = 0; round < 4; round++) {
		hwmetric_start(h, NULL);
		touch_new_pages(200);
		if (round % 2)
			hwmetric_stop(h, NULL);
		assert_faults(read_first(h), 200);
	}
	hwmetric_close(h);
}

static void time_stands_still_while_stopped(void **state)
{
	struct hwmetric *h = open_handle(OPTIONS(.events = "duration_time"));
	double nanoseconds;

	(void)state;
	hwmetric_start(h, NULL);
	usleep(20000);
	hwmetric_stop(h, NULL);
	nanoseconds = read_first(h);
	assert_true(nanoseconds >= 20e6);
	usleep(2000);
	hwmetric_stop(h, NULL);
	assert_true(read_first(h) == nanoseconds);
	hwmetric_close(h);
}

static void metrics_come_before_events(void **state)
{
	struct hwmetric *h = open_handle(
		OPTIONS(.metrics = "Faults", .events = "task-clock", .events_path = test_tables()));
	const struct hwmetric_value *metric, *event;

	(void)state;
	hwmetric_start(h, NULL);
	touch_new_pages(1000);
	hwmetric_stop(h, NULL);
	assert_int_equal(hwmetric_read(h, NULL), 2);
	metric = hwmetric_get(h, 0);
	event = hwmetric_get(h, 1);
	assert_true(is_named(metric, "kilofaults"));
	assert_string_equal(metric->unit, "k");
	assert_faults(round(metric->value * 1000), 1000);
	assert_true(metric->is_metric && metric->coverage == 1);
	assert_int_equal(metric->over_threshold, 1);
	assert_null(metric->pmu);
	assert_true(isnan(metric->low) && isnan(event->high));
	assert_true(is_named(event, "task-clock"));
	assert_string_equal(event->unit, "msec");
	assert_true(!event->is_metric && event->value > 0 && event->coverage == 1);
	assert_int_equal(event->over_threshold, -1);
	assert_null(hwmetric_get(h, 2));
	assert_null(hwmetric_get(h, -1));

	hwmetric_start(h, NULL);
	hwmetric_read(h, NULL);
	assert_int_equal(hwmetric_get(h, 0)->over_threshold, 0);
	hwmetric_close(h);
}

static void a_value_is_a_number_or_has_a_reason(void **state)
{
	struct hwmetric *h = open_handle(NULL);

	(void)state;
	for (int started = 0; started < 2; started++) {
		int count = hwmetric_read(h, NULL);

		assert_true(count >= 4);
		for (int i = 0; i < count; i++) {
			const struct hwmetric_value *value = hwmetric_get(h, i);

			assert_true(value->name && value->unit);
			assert_true(value->reason ? isnan(value->value) : isfinite(value->value));
			assert_true(value->coverage >= 0 && value->coverage <= 1);
		}
		hwmetric_start(h, NULL);
	}
	hwmetric_close(h);
}

static void *touch_elsewhere(void *unused)
{
	touch_new_pages(5000);
	return unused;
}

static void other_threads_are_not_counted(void **state)
{
	struct hwmetric *h = open_handle(FAULTS);

	(void)state;
	hwmetric_start(h, NULL);
	run_on_thread(touch_elsewhere, NULL);
	assert_true(read_first(h) < 1000);
	hwmetric_close(h);
}

struct attempt {
	int (*call)(struct hwmetric *, struct hwmetric_error *);
	struct hwmetric *handle;
	struct hwmetric_error *error;
	int result;
};

static void *make_attempt(void *context)
{
	struct attempt *attempt = context;

	attempt->result = attempt->call(attempt->handle, attempt->error);
	return NULL;
}

static int call_elsewhere(struct attempt attempt)
{
	run_on_thread(make_attempt, &attempt);
	return attempt.result;
}

static void misuse_is_explained(void **state)
{
	struct hwmetric *h = open_handle(FAULTS);
	struct hwmetric_error error;
	const struct attempt attempts[] = { { hwmetric_start, h, &error },
					    { hwmetric_stop, h, &error },
					    { hwmetric_read, h, &error } };

	(void)state;
	for (int i = 0; i < 3; i++) {
		assert_fails(call_elsewhere(attempts[i]),
			     "a handle can be used only on the thread that opened it");
		assert_fails(attempts[i].call(NULL, &error), "the handle is NULL");
		assert_int_equal(attempts[i].call(NULL, NULL), -1);
	}
	assert_null(hwmetric_get(NULL, 0));
	hwmetric_close(NULL);
	hwmetric_close(h);
}

static void assert_refused(const struct hwmetric_options *options, const char *part)
{
	struct hwmetric_error error = { "" }, again = { "" };

	assert_null(hwmetric_open(options, NULL));
	assert_null(hwmetric_open(options, &error));
	assert_contains(error.message, part);
	assert_null(hwmetric_regions_open(options, &again));
	assert_string_equal(again.message, error.message);
}

static void bad_options_are_explained(void **state)
{
	(void)state;
	assert_refused(&(struct hwmetric_options){ .events = "page-faults" }, "size must be set");
	assert_refused(OPTIONS(.metrics = "no_such_metric"), "no_such_metric");
	assert_refused(OPTIONS(.events = "no_such_event"), "no_such_event");
	assert_refused(OPTIONS(.events = "{page-faults"), "{page-faults");
	assert_refused(OPTIONS(.events_path = "/no/such/tables"), "/no/such/tables");
	assert_refused(OPTIONS(.cpu_model = "amdzen4"), "only to list and to evaluate");
}

static void a_long_message_is_cut(void **state)
{
	char name[5000] = "";

	(void)state;
	memset(name, 'x', sizeof(name) - 1);
	assert_refused(OPTIONS(.metrics = name), "xxxxxxxx");
}

static void a_later_header_works_unless_its_options_are_used(void **state)
{
	struct {
		struct hwmetric_options known;
		const char *later;
	} options = { { sizeof(options), .events = "page-faults" } };

	(void)state;
	hwmetric_close(open_handle(&options.known));
	options.later = "set";
	assert_refused(&options.known, "an option is set that libhwmetric");
}

static void options_are_copied(void **state)
{
	char events[] = "page-faults", metrics[] = "CPUs_utilized";
	struct hwmetric *h = open_handle(OPTIONS(.metrics = metrics, .events = events));

	(void)state;
	events[0] = metrics[0] = 'x';
	assert_int_equal(hwmetric_read(h, NULL), 2);
	assert_true(is_named(hwmetric_get(h, 0), "CPUs_utilized"));
	assert_true(is_named(hwmetric_get(h, 1), "page-faults"));
	hwmetric_close(h);
}

static void close_releases_the_counters(void **state)
{
	int before = open_descriptors();
	struct hwmetric *h = open_handle(NULL);

	(void)state;
	assert_true(open_descriptors() > before);
	hwmetric_close(h);
	assert_int_equal(open_descriptors(), before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_only_between_start_and_stop),
		cmocka_unit_test(reads_while_counting),
		cmocka_unit_test(start_counts_from_zero),
		cmocka_unit_test(time_stands_still_while_stopped),
		cmocka_unit_test(metrics_come_before_events),
		cmocka_unit_test(a_value_is_a_number_or_has_a_reason),
		cmocka_unit_test(other_threads_are_not_counted),
		cmocka_unit_test(misuse_is_explained),
		cmocka_unit_test(bad_options_are_explained),
		cmocka_unit_test(a_long_message_is_cut),
		cmocka_unit_test(a_later_header_works_unless_its_options_are_used),
		cmocka_unit_test(options_are_copied),
		cmocka_unit_test(close_releases_the_counters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
