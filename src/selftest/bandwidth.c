/* The memory controllers' bandwidth, against the bytes that were streamed. */
#include <time.h>

#include "arch/routines.h"
#include "selftest/suite.h"

#define LENGTH_OF_RUN (200 * MILLISECOND)
#define MEGABYTE 1e6
/* A cache that resists streaming keeps up to half of the buffer; prefetchers fetch a little more.
 */
#define LEAST_SHARE 0.45
#define MOST_SHARE 1.5

/* In MB/s. */
struct traffic {
	struct figure counted;
	double streamed;
};

static struct probe *open_metric(struct suite *suite, const char *name)
{
	struct probe_request request = { .metrics = one_name(suite, name),
					 .scope = SCOPE_ALL_CPUS };

	return probe_open(suite->arena, &suite->tables, &request);
}

/* The controllers count for the whole machine, so this is what the others are doing. */
static struct figure count_background(struct suite *suite, const char *name)
{
	struct probe *probe = open_metric(suite, name);

	probe_start(probe);
	nanosleep(&(struct timespec){ .tv_nsec = LENGTH_OF_RUN / 2 }, NULL);
	return probe_finish(probe).at[0];
}

static struct traffic count_stream(struct suite *suite, const char *name)
{
	const struct buffer *buffer = buffer_far(&suite->buffers);
	struct probe *probe = open_metric(suite, name);
	uint64_t began, passed;
	double bytes = 0;

	probe_start(probe);
	began = system_now();
	do {
		routine_stream(buffer->start, buffer->size / ROUTINE_LINE);
		bytes += (double)buffer->size;
		passed = system_now() - began;
	} while (passed < LENGTH_OF_RUN);
	return (struct traffic){ .counted = probe_finish(probe).at[0],
				 .streamed = bytes / MEGABYTE / ((double)passed / SECOND) };
}

static void check_bandwidth(struct suite *suite, const char *name)
{
	struct check *check = check_add(
		suite,
		(struct check){ .id = "bandwidth",
				.name = name,
				.unit = "MB/s",
				.meaning = "The metric is not the bytes that were read: some "
					   "channels are left out or counted twice, or an "
					   "event's code or scale is wrong." });
	struct figure background = count_background(suite, name);
	struct traffic traffic;
	const char *obstacle;

	if (!check_uses(suite, check, background))
		return;
	obstacle = buffer_why_cached(&suite->buffers);
	if (obstacle) {
		check_skip(check, obstacle);
		return;
	}
	traffic = count_stream(suite, name);
	if (!check_uses(suite, check, traffic.counted))
		return;
	if (background.value > traffic.streamed / 2) {
		check_skip(check, arena_printf(suite->arena,
					       "other programs read %.0f MB/s, which would hide a "
					       "stream of %.0f MB/s",
					       background.value, traffic.streamed));
		return;
	}
	check_observe(suite, check,
		      (struct observation){ .label = "in stream",
					    .value = traffic.counted.value - background.value,
					    .low = LEAST_SHARE * traffic.streamed,
					    .high = MOST_SHARE * traffic.streamed });
}

/* The total comes last among the names, as on some servers a read also writes a directory. */
void family_bandwidth(struct suite *suite)
{
	strings names = check_names(suite, "bandwidth", MEMORY_BANDWIDTH);

	if (names.count)
		check_bandwidth(suite, names.at[0]);
}
