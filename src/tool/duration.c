/* duration_time: how long counting has been on. */
#include "tool/tool.h"

static struct tool_outcome read_duration(void *state, size_t site, uint64_t *values)
{
	const struct tool_group *group = state;

	(void)site;
	for (size_t i = 0; i < group->codes.count; i++)
		values[i] = group->enabled;
	return (struct tool_outcome){ 0 };
}

const struct provider duration_provider = {
	.codes = { { .first = TOOL_DURATION, .count = 1 } },
	.places = TOOL_ONCE,
	.is_time = true,
	.is_global = true,
	.read = read_duration,
};
