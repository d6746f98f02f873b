/* Which groups are on the counters in each millisecond, and what they count there. */
#include <stdlib.h>

#include "fake.h"

struct usage {
	unsigned general;
	uint32_t fixed;
};

/* The groups that compete for one PMU on one CPU or in one task. */
struct context {
	const json_t *pmu;
	struct usage held;
	struct fake_event *groups[MAX_EVENTS];
	bool scheduled[MAX_EVENTS];
	size_t count;
};

static const json_t *pmu_of_group(const struct fake_event *leader)
{
	for (size_t i = 0; i < leader->size; i++)
		if (leader->members[i]->pmu)
			return leader->members[i]->pmu;
	return NULL;
}

bool fake_is_topdown(const struct fake_event *event)
{
	return fake_lists(json_object_get(event->pmu, "topdown"), event->code);
}

static bool place_event(const struct fake_event *event, struct usage *usage)
{
	const json_t *fixed = fake_lookup(event->pmu, "fixed", event->code);
	uint32_t bit = fixed ? 1U << json_integer_value(fixed) : 0;

	if (!event->pmu || fake_is_topdown(event))
		return true;
	if (bit & ~usage->fixed) {
		usage->fixed |= bit;
		return true;
	}
	return !fake_lists(json_object_get(event->pmu, "fixed_only"), event->code) &&
	       ++usage->general <= fake_number(event->pmu, "general", 0);
}

static bool place_group(const struct fake_event *leader, struct usage *usage)
{
	struct usage after = *usage;

	for (size_t i = 0; i < leader->size; i++)
		if (!place_event(leader->members[i], &after))
			return false;
	*usage = after;
	return true;
}

bool fake_fits_alone(const struct fake_event *leader)
{
	return place_group(leader, &(struct usage){ 0 });
}

/* A task runs on the PMU's first CPU. */
static struct usage held_by_others(const json_t *pmu, int cpu)
{
	json_int_t first = json_integer_value(json_array_get(json_object_get(pmu, "cpus"), 0));
	const json_t *held = fake_lookup(pmu, "held", (uint64_t)(cpu < 0 ? first : cpu));

	return (struct usage){ (unsigned)json_integer_value(held),
			       (uint32_t)fake_number(pmu, "held_fixed", 0) };
}

static struct context *context_of(struct fake_event *const *leaders, size_t count,
				  const struct fake_event *leader)
{
	static struct context context;

	context.pmu = pmu_of_group(leader);
	context.held = held_by_others(context.pmu, leader->cpu);
	context.count = 0;
	for (size_t i = 0; i < count; i++)
		if (leaders[i]->cpu == leader->cpu && leaders[i]->pid == leader->pid &&
		    pmu_of_group(leaders[i]) == context.pmu)
			context.groups[context.count++] = leaders[i];
	return &context;
}

void fake_queue(struct fake_event *leader)
{
	static uint64_t last;

	leader->place = ++last;
}

static int by_place(const void *a, const void *b)
{
	uint64_t x = (*(struct fake_event *const *)a)->place;
	uint64_t y = (*(struct fake_event *const *)b)->place;

	return (x > y) - (x < y);
}

/* Pinned groups go first. The others go in order, and stop at a misfit. */
static void schedule(struct context *context)
{
	struct usage usage = context->held;
	bool has_room = true;

	qsort(context->groups, context->count, sizeof(struct fake_event *), by_place);
	for (size_t i = 0; i < context->count; i++) {
		struct fake_event *group = context->groups[i];

		if (!group->attr.pinned)
			continue;
		context->scheduled[i] = !group->failed && place_group(group, &usage);
		group->failed = !context->scheduled[i];
	}
	for (size_t i = 0; i < context->count; i++) {
		if (context->groups[i]->attr.pinned)
			continue;
		has_room = has_room && place_group(context->groups[i], &usage);
		context->scheduled[i] = has_room;
	}
}

/* As in Linux, the first goes last, and a group that is off keeps its place. */
static void rotate(const struct context *context)
{
	for (size_t i = 0; i < context->count; i++) {
		if (!context->groups[i]->attr.pinned) {
			fake_queue(context->groups[i]);
			return;
		}
	}
}

static const json_t *repeated(const char *key, uint64_t millisecond)
{
	const json_t *values = json_object_get(fake_kernel(), key);
	size_t length = json_array_size(values);

	return length ? json_array_get(values, millisecond % length) : NULL;
}

/* "rhythm" says how busy the hardware is in each millisecond, and "phases" which of "kinds" runs.
 */
static double activity(const struct fake_event *event, uint64_t millisecond)
{
	const json_t *busy = repeated("rhythm", millisecond),
		     *phase = repeated("phases", millisecond);
	const json_t *factor = NULL;

	if (phase)
		factor = fake_lookup(json_object_get(fake_kernel(), "kinds"),
				     json_string_value(phase), event->code);
	return (busy ? json_number_value(busy) : 1) * (factor ? json_number_value(factor) : 1);
}

static void tick(struct context *context, uint64_t millisecond)
{
	const struct fake_event *first = context->groups[0];
	double share = first->pid < 0 ? 1 : fake_number(context->pmu, "task_share", 1);
	const json_t *others = repeated("others", millisecond);
	bool is_taken = context->pmu && json_integer_value(others);

	if (fake_is_offline(first->cpu, millisecond))
		return;
	if (millisecond >= (uint64_t)fake_number(context->pmu, "seized_at", 1e18))
		context->held.general = (unsigned)fake_number(context->pmu, "general", 0);
	schedule(context);
	for (size_t i = 0; i < context->count; i++) {
		struct fake_event *group = context->groups[i];

		group->enabled += MILLISECOND;
		if (!context->scheduled[i] || is_taken)
			continue;
		group->running += share * MILLISECOND;
		for (size_t m = 0; m < group->size; m++) {
			struct fake_event *member = group->members[m];

			member->count += member->rate / 1000 * share *
					 (context->pmu ? activity(member, millisecond) : 1);
		}
	}
	if (!is_taken && (millisecond + 1) % (uint64_t)fake_number(fake_kernel(), "turn", 1) == 0)
		rotate(context);
}

void fake_advance(struct fake_event *const *leaders, size_t count, uint64_t from, uint64_t to)
{
	for (size_t i = 0; i < count && from < to; i++) {
		struct context *context = context_of(leaders, count, leaders[i]);

		if (context->groups[0] != leaders[i])
			continue;
		for (uint64_t at = from; at < to; at++)
			tick(context, at);
	}
}

void fake_glimpse(struct fake_event *const *leaders, size_t count, struct fake_event *leader)
{
	struct context *context = context_of(leaders, count, leader);

	schedule(context);
	leader->enabled = 1;
	for (size_t i = 0; i < context->count; i++)
		if (context->groups[i] == leader)
			leader->running = context->scheduled[i];
}
