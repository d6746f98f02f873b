/* What a caller must be told: notes, doubts, and that it is in a forked child. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define METRICS(names) OPTIONS(.metrics = (names), .events_path = test_tables())
#define FAULTS OPTIONS(.events = "page-faults")

/* For a child, which cannot fail a test but by its status. */
#define REQUIRE(condition)               \
	do {                             \
		if (!(condition))        \
			_exit(__LINE__); \
	} while (0)

static void keep_value(void *kept, const struct hwmetric_value *value)
{
	*(struct hwmetric_value *)kept = *value;
}

static void keep_region_value(void *kept, const char *region, unsigned long long calls,
			      const struct hwmetric_value *value)
{
	(void)region, (void)calls;
	keep_value(kept, value);
}

static bool handle_has_note(const struct hwmetric *h, const char *code)
{
	for (int i = 0; hwmetric_get_note(h, i); i++)
		if (!strcmp(hwmetric_get_note(h, i)->code, code))
			return true;
	return false;
}

static bool regions_have_note(const struct hwmetric_regions *r, const char *code)
{
	for (int i = 0; hwmetric_regions_note(r, i); i++)
		if (!strcmp(hwmetric_regions_note(r, i)->code, code))
			return true;
	return false;
}

static const struct {
	const char *metric, *code; /* NULL for none */
	bool is_doubt;
} cases[] = {
	{ .metric = "kilofaults" },
	{ .metric = "constant_here", .code = "not_measured" },
	{ .metric = "falls_back", .code = "fallback" },
	{ .metric = "builds_on_it", .code = "fallback" },
	{ .metric = "impossible_share", .code = "out_of_range", .is_doubt = true },
};

static void assert_caveat(const struct hwmetric_value *value, size_t i)
{
	assert_null(value->reason);
	assert_int_equal(value->in_doubt, cases[i].is_doubt);
	assert_int_equal(value->note != NULL, cases[i].code != NULL);
	if (cases[i].code)
		assert_string_equal(value->note_code, cases[i].code);
}

static void a_handle_has_every_caveat(void **state)
{
	(void)state;
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct hwmetric *h = open_handle(METRICS(cases[i].metric));

		hwmetric_start(h, NULL);
		touch_new_pages(10);
		read_first(h);
		assert_caveat(hwmetric_get(h, 0), i);
		assert_true(!cases[i].code || cases[i].is_doubt ||
			    handle_has_note(h, cases[i].code));
		assert_null(hwmetric_get_note(h, -1));
		hwmetric_close(h);
	}
}

static void regions_have_every_caveat(void **state)
{
	(void)state;
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct hwmetric_regions *r = open_regions(METRICS(cases[i].metric));
		struct hwmetric_value value = { .reason = "not visited" };

		hwmetric_begin(r, "work", NULL);
		touch_new_pages(10);
		hwmetric_end(r, "work", NULL);
		hwmetric_regions_read(r, keep_region_value, &value, NULL);
		assert_caveat(&value, i);
		assert_true(!cases[i].code || cases[i].is_doubt ||
			    regions_have_note(r, cases[i].code));
		assert_null(hwmetric_regions_note(r, -1));
		hwmetric_regions_close(r);
	}
}

static void the_callers_counts_are_checked_too(void **state)
{
	struct hwmetric_count counts[] = { { "page-faults", 10 } };
	struct hwmetric_value value = { 0 };

	(void)state;
	assert_int_equal(
		hwmetric_evaluate(METRICS("impossible_node"), counts, 1, keep_value, &value, NULL),
		0);
	assert_true(value.in_doubt);
	assert_int_equal(
		hwmetric_evaluate(METRICS("builds_on_it"), counts, 1, keep_value, &value, NULL), 0);
	assert_true(value.value == 20 && value.note_code);
	assert_string_equal(value.note_code, "fallback");
}

static void assert_child_passed(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void *enter_region(void *regions)
{
	hwmetric_begin(regions, "work", NULL);
	hwmetric_end(regions, "work", NULL);
	return NULL;
}

/* Like /proc for this process, but that its memory may not be read. */
static void lay_out_procfs(const char *folder)
{
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", getpid());
	umask(0);
	REQUIRE(!chmod(folder, 0755) && !chdir(folder) && !mkdir(pid, 0755) && !chdir(pid));
	REQUIRE(!symlink("/proc/self/stat", "stat") && !symlink("/proc/self/task", "task"));
	REQUIRE(creat("statm", 0) >= 0 && creat("smaps_rollup", 0) >= 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

/* Only a reading finds that out. */
static void read_memory_in_vain(const char *folder)
{
	const uid_t nobody = 65534;
	struct hwmetric_value value;
	struct hwmetric_regions *r;

	lay_out_procfs(folder);
	REQUIRE(geteuid() || !setuid(nobody));
	setenv("PROCFS_PATH", folder, 1);
	r = hwmetric_regions_open(OPTIONS(.events = "memory_rss"), NULL);
	REQUIRE(r && !regions_have_note(r, "needs_privilege"));
	run_on_thread(enter_region, r);
	REQUIRE(!hwmetric_regions_read(r, keep_region_value, &value, NULL));
	REQUIRE(regions_have_note(r, "needs_privilege"));
	_exit(0);
}

static void a_note_outlives_the_thread_that_it_arose_in(void **state)
{
	char folder[] = "/tmp/hwmetric-XXXXXX";
	pid_t child;

	(void)state;
	assert_non_null(mkdtemp(folder));
	child = fork();
	if (!child)
		read_memory_in_vain(folder);
	assert_child_passed(child);
	nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static bool is_refused(int result, const struct hwmetric_error *error)
{
	return result == -1 && strstr(error->message, "after fork");
}

static void a_child_cannot_touch_its_parents_handle(void **state)
{
	struct hwmetric *h = open_handle(FAULTS);
	struct hwmetric_error error;
	double before;
	pid_t child;

	(void)state;
	hwmetric_start(h, NULL);
	touch_new_pages(1000);
	child = fork();
	if (!child) {
		REQUIRE(is_refused(hwmetric_start(h, &error), &error));
		REQUIRE(is_refused(hwmetric_stop(h, &error), &error));
		REQUIRE(is_refused(hwmetric_read(h, &error), &error));
		REQUIRE(hwmetric_get(h, 0));
		hwmetric_close(h);
		h = hwmetric_open(FAULTS, NULL);
		REQUIRE(h && !hwmetric_start(h, NULL));
		touch_new_pages(100);
		REQUIRE(hwmetric_read(h, NULL) == 1 && hwmetric_get(h, 0)->value >= 100);
		_exit(0);
	}
	assert_child_passed(child);
	before = read_first(h);
	touch_new_pages(1000);
	assert_true(before >= 1000 && read_first(h) >= before + 1000);
	hwmetric_close(h);
}

static void use_in_child(struct hwmetric_regions *r)
{
	struct hwmetric_error error;
	struct hwmetric_value value;

	alarm(60);
	REQUIRE(is_refused(hwmetric_begin(r, "known", &error), &error));
	REQUIRE(is_refused(hwmetric_begin(r, "new", &error), &error));
	REQUIRE(is_refused(hwmetric_end(r, "open", &error), &error));
	REQUIRE(is_refused(hwmetric_regions_read(r, keep_region_value, &value, &error), &error));
	hwmetric_regions_close(r);
	_exit(0);
}

/* The lock is held during a visit, and in the child it stays so. */
static void fork_in_visit(void *regions, const char *region, unsigned long long calls,
			  const struct hwmetric_value *value)
{
	pid_t child = fork();

	(void)region, (void)calls, (void)value;
	if (!child)
		use_in_child(regions);
	assert_child_passed(child);
}

static void a_child_cannot_touch_its_parents_regions(void **state)
{
	struct hwmetric_regions *r = open_regions(FAULTS);

	(void)state;
	hwmetric_begin(r, "known", NULL);
	hwmetric_end(r, "known", NULL);
	hwmetric_begin(r, "open", NULL);
	hwmetric_regions_read(r, fork_in_visit, r, NULL);
	touch_new_pages(1000);
	assert_int_equal(hwmetric_end(r, "open", NULL), 0);
	assert_true(region_total(r, "open", "page-faults").value >= 1000);
	hwmetric_regions_close(r);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_handle_has_every_caveat),
		cmocka_unit_test(regions_have_every_caveat),
		cmocka_unit_test(the_callers_counts_are_checked_too),
		cmocka_unit_test(a_note_outlives_the_thread_that_it_arose_in),
		cmocka_unit_test(a_child_cannot_touch_its_parents_handle),
		cmocka_unit_test(a_child_cannot_touch_its_parents_regions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
