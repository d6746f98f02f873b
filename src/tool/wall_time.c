/*
 * wall_*_time: the elapsed time, divided among what it was spent on. Tasks are followed thread by
 * thread; the machine and cgroups get the nearest that the kernel's totals give.
 */
#include "tool/wall_time.h"

#include "tool/controller.h"

struct wall_time {
	const struct tool_group *group;
	const struct time_source *source;
	void *state;
};

static bool needs_threads(uint64_t part)
{
	return part == TIME_FIRST_CAUSE + BLOCKED_ON_LOCK ||
	       part == TIME_FIRST_CAUSE + BLOCKED_ON_IPC ||
	       part == TIME_FIRST_CAUSE + BLOCKED_ON_TIMER || part == TIME_RUNNABLE;
}

static const struct reason *refusal(uint64_t code, const struct target *target)
{
	uint64_t part = code - FIRST_WALL_CODE;

	if (target->kind == TARGET_SELF && part >= TIME_FIRST_CAUSE &&
	    part < TIME_FIRST_CAUSE + BLOCKED_UNKNOWN)
		return reason_of(REASON_CANNOT_WATCH_SELF);
	if (target->kind != TARGET_CPUS)
		return refuse_bpf_program(target);
	if (!target->all_cpus)
		return reason_of(REASON_NOT_BY_CPU);
	if (part == TIME_THROTTLED && !target->cgroups.count)
		return reason_of(REASON_NEEDS_CGROUP);
	return needs_threads(part) ? reason_of(REASON_NEEDS_TASKS) : NULL;
}

static const struct reason *lack(const struct tool_group *group, uint64_t code)
{
	uint64_t part = code - FIRST_WALL_CODE;
	bool needs_pressure = part == TIME_WAITING || part == TIME_QUEUED ||
			      part == TIME_FIRST_CAUSE + BLOCKED_ON_DISK;

	if (!target_has_cpus(group->target) || !needs_pressure)
		return NULL;
	return pressure_lack(group->proc);
}

static size_t descriptors(struct machine *machine, const struct target *target, size_t sites)
{
	(void)machine;
	return target_has_cpus(target) ? 0 : time_of_tasks_clocks(sites);
}

static void *open_wall_time(struct tool_group *group)
{
	struct wall_time *w = NEW(group->arena, struct wall_time);

	w->group = group;
	w->source = target_has_cpus(group->target) ? &time_of_cpus : &time_of_tasks;
	w->state = w->source->open(group);
	return w;
}

static void enable(void *state, bool on)
{
	struct wall_time *w = state;

	w->source->enable(w->state, on);
}

static void look(void *state)
{
	struct wall_time *w = state;

	w->source->look(w->state);
}

static void update(void *state)
{
	struct wall_time *w = state;

	w->source->update(w->state);
}

static void fill_values(const struct wall_time *w, const struct time_parts *parts, uint64_t *values)
{
	EACH(code, w->group->codes)
		*values++ = parts->times[*code - FIRST_WALL_CODE];
	EACH(code, w->group->codes)
		*values++ = (uint64_t)(parts->variances[*code - FIRST_WALL_CODE] / VARIANCE_UNIT);
}

static struct tool_outcome read_wall_time(void *state, size_t site, uint64_t *values)
{
	struct wall_time *w = state;
	struct time_parts parts = { 0 };
	struct tool_outcome outcome = w->source->read(w->state, site, &parts);

	fill_values(w, &parts, values);
	outcome.is_of_all = true;
	return outcome;
}

static struct tool_outcome read_newcomer(void *state, const struct thread *thread, uint64_t *values)
{
	struct wall_time *w = state;
	struct time_parts parts = { 0 };
	struct tool_outcome outcome = w->source->read_newcomer(w->state, thread, &parts);

	if (!outcome.absent)
		fill_values(w, &parts, values);
	return outcome;
}

const struct provider wall_time_provider = {
	.codes = { { .first = FIRST_WALL_CODE, .count = TIME_PARTS } },
	.places = TOOL_EACH_THREAD,
	.is_time = true,
	.is_undivided = true,
	.is_sampled = true,
	.refusal = refusal,
	.lack = lack,
	.descriptors = descriptors,
	.open = open_wall_time,
	.enable = enable,
	.look = look,
	.update = update,
	.read = read_wall_time,
	.read_newcomer = read_newcomer,
};
