/* The buffers that `test --hardware` runs through. */
#include "arch/routines.h"
#include "base/text.h"
#include "selftest/buffers.h"
#include "unit.h"

static struct buffers on_machine(const char *cache, const char *available_kibibytes)
{
	struct machine *machine = machine_empty(test_arena, "GenuineIntel-6-55-4");

	machine_add_file(machine, "sys/devices/system/cpu/online", "0-1");
	machine_add_file(machine, "sys/devices/system/cpu/cpu1/cache/index0/size", "32K");
	machine_add_file(machine, "sys/devices/system/cpu/cpu1/cache/index1/size", cache);
	machine_add_file(machine, "proc/meminfo",
			 arena_printf(test_arena, "MemTotal: 1 kB\nMemAvailable:   %s kB",
				      available_kibibytes));
	return (struct buffers){ .arena = test_arena, .machine = machine };
}

TEST(a_chain_visits_every_line_and_repeats_no_stride)
{
	struct buffers buffers = on_machine("1024K", "131072");
	const struct buffer *far = buffer_far(&buffers);
	size_t steps = 0, repeats = 0;
	ptrdiff_t stride = 0;
	char *at = far->start;

	assert_int_equal(far->size, 32 * MEBIBYTE);
	do {
		char *next = *(char **)at;

		repeats += next - at == stride;
		stride = next - at;
		at = next;
	} while (++steps <= far->size && at != far->start);
	assert_int_equal(steps, far->size / ROUTINE_LINE);
	assert_true(repeats < 10);
}

TEST(the_chase_makes_its_stated_loads)
{
	struct buffers buffers = on_machine("1024K", "131072");
	void *start = buffer_near(&buffers)->start, *at = start;

	if (!host_has_routines)
		skip();
	for (int i = 0; i < 3 * CHASE_LOADS; i++)
		at = *(void **)at;
	assert_ptr_equal(routine_chase(3, start), at);
}

TEST(the_jumps_go_on_from_their_seed)
{
	if (!host_has_routines)
		skip();
	assert_int_equal(routine_jump(1, 5), 5 * RANDOM_MULTIPLIER + 1);
	assert_int_equal(routine_jump(700, routine_jump(300, 5)), routine_jump(1000, 5));
}

TEST(the_far_buffer_outgrows_the_largest_cache)
{
	struct buffers buffers = on_machine("98304K", "16000000");

	assert_int_equal(buffer_far(&buffers)->size, 512 * MEBIBYTE);
	assert_null(buffer_why_cached(&buffers));
}

TEST(a_limit_on_a_cgroup_above_ours_is_kept)
{
	struct buffers buffers = on_machine("36608K", "16000000");

	machine_add_file(buffers.machine, "proc/self/cgroup", "1:cpu:/\n0::/outer/inner");
	machine_add_file(buffers.machine, "sys/fs/cgroup/outer/inner/memory.max", "max");
	machine_add_file(buffers.machine, "sys/fs/cgroup/outer/memory.max", "300000000");
	assert_int_equal(buffer_far(&buffers)->size, 64 * MEBIBYTE);
	assert_string_equal(buffer_why_cached(&buffers),
			    "a buffer of 64 MiB is too small beside a cache of 35 MiB");
}

TEST(nothing_is_taken_from_a_machine_that_is_short_of_memory)
{
	struct buffers buffers = on_machine("1024K", "100000");

	assert_string_equal(buffer_far(&buffers)->reason,
			    "too little memory is free to take 32 MiB");
	assert_string_equal(buffer_code(&buffers)->reason,
			    "too little memory is free to take 64 MiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT(a_chain_visits_every_line_and_repeats_no_stride),
		UNIT(the_chase_makes_its_stated_loads),
		UNIT(the_jumps_go_on_from_their_seed),
		UNIT(the_far_buffer_outgrows_the_largest_cache),
		UNIT(a_limit_on_a_cgroup_above_ours_is_kept),
		UNIT(nothing_is_taken_from_a_machine_that_is_short_of_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
