/*
 * cgroup_*: a cgroup's memory, and how its CPU quota has held it back. A target of tasks gets those
 * of the cgroup which it starts in. Levels, counts and times each need a provider, and share the
 * rest.
 */
#include "base/text.h"
#include "tool/controller.h"

enum {
	MEMORY = 0x800,
	MEMORY_ANON,
	MEMORY_FILE,
	PERIODS,
	THROTTLED_PERIODS,
	THROTTLED_TIME,

	FIRST_CODE = MEMORY,
	CODES = THROTTLED_TIME + 1 - FIRST_CODE
};

struct site_cgroup {
	struct controller controller;
	bool known;
	struct flow values[CODES]; /* a level is the last reading */
};

struct cgroups {
	const struct tool_group *group;
	bool of_memory;
	struct site_cgroup *sites;
};

static const struct reason *refusal(uint64_t code, const struct target *target)
{
	(void)code;
	if (target->kind == TARGET_CPUS && !target->cgroups.count)
		return reason_of(REASON_NEEDS_CGROUP);
	if (target->kind == TARGET_CPUS && !target->all_cpus)
		return reason_of(REASON_NOT_BY_CPU);
	return refuse_bpf_program(target);
}

static void *open_cgroups(struct tool_group *group)
{
	struct cgroups *c = NEW(group->arena, struct cgroups);

	c->group = group;
	c->of_memory = group->codes.at[0] <= MEMORY_FILE;
	c->sites = NEW_ARRAY(group->arena, struct site_cgroup, group->sites.count);
	for (size_t i = 0; i < group->sites.count; i++)
		if (group->sites.at[i].cgroup || group->sites.at[i].thread)
			c->sites[i].controller = controller_of_site(
				group, group->sites.at[i], c->of_memory ? "memory" : "cpu");
	return c;
}

static void take(const struct cgroups *c, struct site_cgroup *site, int code, uint64_t value)
{
	flow_take(&site->values[code - FIRST_CODE], value, c->group->on);
	site->known = true;
}

static void update_memory(const struct cgroups *c, struct site_cgroup *site)
{
	struct proc proc = c->group->proc;
	bool old = site->controller.is_version_1;
	const char *usage = controller_read(proc, site->controller,
					    old ? "memory.usage_in_bytes" : "memory.current");
	const char *stat = controller_read(proc, site->controller, "memory.stat");

	if (!usage || !stat)
		return;
	take(c, site, MEMORY, number_after(usage, "\n"));
	take(c, site, MEMORY_ANON, number_after(stat, old ? "\ntotal_rss " : "\nanon "));
	take(c, site, MEMORY_FILE, number_after(stat, old ? "\ntotal_cache " : "\nfile "));
}

static void update_quota(const struct cgroups *c, struct site_cgroup *site)
{
	struct throttling throttling;

	if (!controller_throttling(c->group->proc, site->controller, &throttling))
		return;
	take(c, site, PERIODS, throttling.periods);
	take(c, site, THROTTLED_PERIODS, throttling.throttled_periods);
	take(c, site, THROTTLED_TIME, throttling.time);
}

/* A level is that of the last moment at which counting was on. */
static void update(void *state)
{
	struct cgroups *c = state;

	for (size_t i = 0; i < c->group->sites.count; i++) {
		if (!c->of_memory)
			update_quota(c, &c->sites[i]);
		else if (c->group->on)
			update_memory(c, &c->sites[i]);
	}
}

static void enable(void *state, bool on)
{
	(void)on;
	update(state);
}

static struct tool_outcome read_cgroups(void *state, size_t index, uint64_t *values)
{
	const struct cgroups *c = state;
	const struct site_cgroup *site = &c->sites[index];

	EACH(code, c->group->codes) {
		const struct flow *value = &site->values[*code - FIRST_CODE];

		*values++ = c->of_memory ? value->last : value->total;
	}
	if (!site->known)
		return (struct tool_outcome){ .absent = true,
					      .why = reason_of(REASON_NO_CGROUP_FILE) };
	if (c->group->sites.at[index].thread)
		return (struct tool_outcome){ .why = reason_of(REASON_OF_WHOLE_CGROUP) };
	return (struct tool_outcome){ 0 };
}

#define SHARED_MEMBERS                                                                       \
	.places = TOOL_ONCE, .is_undivided = true, .refusal = refusal, .open = open_cgroups, \
	.enable = enable, .update = update, .read = read_cgroups

const struct provider cgroup_memory_provider = {
	.codes = { { .first = MEMORY, .count = 3 } },
	.is_level = true,
	SHARED_MEMBERS,
};

const struct provider cgroup_quota_provider = {
	.codes = { { .first = PERIODS, .count = 2 } },
	SHARED_MEMBERS,
};

const struct provider cgroup_throttled_provider = {
	.codes = { { .first = THROTTLED_TIME, .count = 1 } },
	.is_time = true,
	SHARED_MEMBERS,
};
