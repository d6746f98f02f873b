/*
 * pressure_*: the kernel's pressure stall information, for the machine or a cgroup. The kernel
 * keeps none for a process, so a target of tasks gets that of the cgroup which it starts in.
 */
#include "tool/controller.h"

enum {
	FIRST_CODE = 0x700, /* plus twice the resource, and one for "full" */
	CODES = 2 * PRESSURES
};

struct site_pressure {
	struct controller cgroup;
	bool is_machine, is_missing;
	struct flow flows[CODES];
};

struct pressures {
	const struct tool_group *group;
	struct site_pressure *sites;
	bool wanted[PRESSURES];
};

static const struct reason *refusal(uint64_t code, const struct target *target)
{
	(void)code;
	if (target->kind == TARGET_CPUS && !target->all_cpus)
		return reason_of(REASON_NOT_BY_CPU);
	return refuse_bpf_program(target);
}

static const struct reason *lack(const struct tool_group *group, uint64_t code)
{
	(void)code;
	return pressure_lack(group->proc);
}

static void *open_pressures(struct tool_group *group)
{
	struct pressures *p = NEW(group->arena, struct pressures);

	p->group = group;
	p->sites = NEW_ARRAY(group->arena, struct site_pressure, group->sites.count);
	EACH(code, group->codes)
		p->wanted[(*code - FIRST_CODE) / 2] = true;
	for (size_t i = 0; i < group->sites.count; i++) {
		struct tool_site site = group->sites.at[i];

		p->sites[i].is_machine = !site.cgroup && !site.thread;
		if (!p->sites[i].is_machine)
			p->sites[i].cgroup = controller_of_site(group, site, NULL);
	}
	return p;
}

static void update_site(const struct pressures *p, struct site_pressure *site)
{
	for (size_t resource = 0; resource < PRESSURES; resource++) {
		struct flow *some = &site->flows[2 * resource], *full = some + 1;
		struct stalls stalls;

		if (!p->wanted[resource])
			continue;
		if (!pressure_read(p->group->proc, site->is_machine ? NULL : &site->cgroup,
				   (enum pressure)resource, &stalls)) {
			site->is_missing |= !some->known;
			continue;
		}
		flow_take(some, stalls.some, p->group->on);
		flow_take(full, stalls.full, p->group->on);
	}
}

static void update(void *state)
{
	struct pressures *p = state;

	for (size_t i = 0; i < p->group->sites.count; i++)
		update_site(p, &p->sites[i]);
}

static void enable(void *state, bool on)
{
	(void)on;
	update(state);
}

static struct tool_outcome read_pressures(void *state, size_t index, uint64_t *values)
{
	const struct pressures *p = state;
	const struct site_pressure *site = &p->sites[index];

	EACH(code, p->group->codes)
		*values++ = site->flows[*code - FIRST_CODE].total;
	if (site->is_missing)
		return (struct tool_outcome){ .absent = true,
					      .why = reason_of(REASON_NO_CGROUP_FILE) };
	if (p->group->sites.at[index].thread)
		return (struct tool_outcome){ .why = reason_of(REASON_OF_WHOLE_CGROUP) };
	return (struct tool_outcome){ 0 };
}

const struct provider pressure_provider = {
	.codes = { { .first = FIRST_CODE, .count = CODES } },
	.places = TOOL_ONCE,
	.is_time = true,
	.is_undivided = true,
	.refusal = refusal,
	.lack = lack,
	.open = open_pressures,
	.enable = enable,
	.update = update,
	.read = read_pressures,
};
