/* The kernel's own events, which need no PMU. */
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "selftest/suite.h"

#define BUSY_TIME (20 * MILLISECOND)

enum {
	PAGES = 500,
	STRAY_FAULTS = 25, /* on the stack, and on code that runs for the first time */
	NAPS = 20
};

static struct probe *open_event(struct suite *suite, const char *name)
{
	struct probe_request request = { .events = one_name(suite, name), .scope = SCOPE_THREAD };

	return probe_open(suite->arena, &suite->tables, &request);
}

/* In a guest, task-clock runs on while the host has the CPU, and the thread's CPU time may not. */
static void check_task_clock(struct suite *suite)
{
	struct check *check = check_add(
		suite, (struct check){ .id = "software.task_clock",
				       .name = "task-clock",
				       .unit = "ms",
				       .meaning = "The kernel's clocks disagree, so every rate and "
						  "every scaled count is in doubt." });
	struct probe *probe = open_event(suite, check->name);
	uint64_t began = system_now(), end;
	struct figure figure;

	probe_start(probe);
	end = work_time() + BUSY_TIME;
	while (work_time() < end)
		continue;
	figure = probe_finish(probe).at[0];
	if (!check_uses(suite, check, figure))
		return;
	check_observe(suite, check,
		      (struct observation){ .label = "while busy",
					    .value = figure.value / MILLISECOND,
					    .low = 0.95 * BUSY_TIME / MILLISECOND,
					    .high = 1.05 * (double)(system_now() - began) /
						    MILLISECOND });
}

/* A sanitizer's look at each page would be a fault of its own. */
__attribute__((no_sanitize("address"))) static void touch(volatile char *start, size_t page)
{
	for (size_t i = 0; i < PAGES; i++)
		start[i * page] = 1;
}

/* Counts while each page of a new buffer is touched. Returns why it could not, or NULL. */
static const char *touch_pages(struct suite *suite, struct probe_request request, figures *counted)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	struct buffer buffer = buffer_map(suite->arena, PAGES * page);
	struct probe *probe;

	if (buffer.reason)
		return buffer.reason;
	probe = probe_open(suite->arena, &suite->tables, &request);
	probe_start(probe);
	touch(buffer.start, page);
	*counted = probe_finish(probe);
	return NULL;
}

static void check_page_faults(struct suite *suite)
{
	struct check *count = check_add(
		suite, (struct check){ .id = "software.page_faults",
				       .name = "page-faults",
				       .meaning = "The event does not count one fault for each new "
						  "page: the tables may give it a wrong code." });
	struct check *rate = check_add(
		suite, (struct check){ .id = "software.metric",
				       .name = "page_faults_per_second",
				       .meaning = "The metric is not its count over its time: its "
						  "formula or its scale is wrong." });
	struct probe_request request = { .events = one_name(suite, count->name),
					 .metrics = one_name(suite, rate->name),
					 .scope = SCOPE_THREAD };
	struct figure faults, clock, metric;
	const char *obstacle;
	figures counted;

	PUSH(suite->arena, request.events, "task-clock");
	obstacle = touch_pages(suite, request, &counted);
	if (obstacle) {
		check_skip(count, obstacle);
		check_skip(rate, obstacle);
		return;
	}
	faults = figure_named(counted, count->name);
	clock = figure_named(counted, "task-clock");
	metric = figure_named(counted, rate->name);
	if (check_uses(suite, count, faults))
		check_observe(suite, count,
			      (struct observation){ .label = "for new pages",
						    .value = faults.value,
						    .low = PAGES,
						    .high = PAGES + STRAY_FAULTS });
	if (check_uses(suite, rate, metric) && check_uses(suite, rate, clock))
		check_observe(suite, rate,
			      near_to("times the seconds", metric.value * clock.value / SECOND,
				      PAGES, 0.1));
}

static long switches_so_far(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* The kernel's other record is read just inside the counting, and just outside it. */
static void check_switches(struct suite *suite)
{
	struct check *check = check_add(
		suite,
		(struct check){ .id = "software.context_switches",
				.name = "context-switches",
				.meaning = "The event disagrees with getrusage(): the tables "
					   "may give it a wrong code." });
	struct probe *probe = open_event(suite, check->name);
	long outside = switches_so_far(), inside;
	struct figure figure;

	probe_start(probe);
	inside = switches_so_far();
	for (int i = 0; i < NAPS; i++)
		nanosleep(&(struct timespec){ .tv_nsec = MILLISECOND / 2 }, NULL);
	inside = switches_so_far() - inside;
	figure = probe_finish(probe).at[0];
	outside = switches_so_far() - outside;
	if (!check_uses(suite, check, figure))
		return;
	check_observe(suite, check,
		      (struct observation){ .label = "while napping",
					    .value = figure.value,
					    .low = (double)inside,
					    .high = (double)outside });
}

void family_software(struct suite *suite)
{
	check_task_clock(suite);
	check_page_faults(suite);
	check_switches(suite);
}
