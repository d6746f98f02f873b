/* Counts that the library reads in user space, with rdpmc or mrs, against those from read(2). */
#include "selftest/suite.h"

#define TURNS 1000000
#define MARGIN 0.001 /* for interrupts, as in counts.c */

static void check_event(struct suite *suite, const char *name)
{
	struct check *check = check_add(
		suite, (struct check){ .id = "rdpmc",
				       .name = name,
				       .meaning = "A counter reads differently in user space: the "
						  "kernel or a hypervisor misstates its index or "
						  "width. The library's counts are wrong." });
	struct probe_request request = { .events = one_name(suite, name) };
	struct figure direct = work_exactly(suite, request, TURNS), by_kernel;

	if (!check_uses(suite, check, direct))
		return;
	if (!direct.read_in_user_space) {
		check_skip(check, "counters are not read in user space here: that needs a single "
				  "core type, and the PMU's rdpmc file or kernel.perf_user_access "
				  "to allow it");
		return;
	}
	request.no_user_read = true;
	by_kernel = work_exactly(suite, request, TURNS);
	if (check_uses(suite, check, by_kernel))
		check_observe(suite, check,
			      near_to("beside read(2)", direct.value, by_kernel.value, MARGIN));
}

/* Intel has a fixed counter for the first, which is addressed in another way than the second's. */
void family_rdpmc(struct suite *suite)
{
	check_event(suite, "instructions");
	check_event(suite, "branches");
}
