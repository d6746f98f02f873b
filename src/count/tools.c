/* The source of tool events. Each group has the events of one provider, which does the reading. */
#include <assert.h>
#include <errno.h>

#include "base/text.h"
#include "count/source.h"
#include "tool/clock.h"

struct open_group {
	const struct group *planned;
	const struct provider *provider;
	struct tool_group group;
	void *state;
};

struct tools {
	struct counters *counters;
	struct proc proc;
	VEC(struct open_group *) groups;
	struct task_clock clocks; /* all that the providers have opened for threads */
};

static struct tool_site describe_site(const struct target *target, struct site site)
{
	struct tool_site described = { .cpu = site.cpu };

	if (site.thread >= 0)
		described.thread = &target->threads.at[site.thread];
	if (site.cgroup >= 0)
		described.cgroup = &target->cgroups.at[site.cgroup];
	return described;
}

static struct open_group *describe_group(struct tools *tools, const struct group *planned)
{
	const struct count_request *request = &tools->counters->request;
	struct arena *arena = tools->counters->arena;
	struct open_group *open = NEW(arena, struct open_group);
	members counted = group_counted(planned);

	open->planned = planned;
	open->provider = provider_of(planned->members.at[0]->encoding.config[0]);
	open->group = (struct tool_group){
		.arena = arena,
		.proc = tools->proc,
		.machine = request->machine,
		.target = request->target,
		.stock = request->stock,
		.all_clocks = &tools->clocks,
		.per_thread = request->per_thread,
		.by_process = request->by_process,
		.start_on_exec = request->start_on_exec,
	};
	assert(planned->has_variances == open->provider->is_sampled);
	EACH(event, counted) {
		assert(provider_of((*event)->encoding.config[0]) == open->provider);
		PUSH(arena, open->group.codes, (*event)->encoding.config[0]);
	}
	EACH(site, planned->sites)
		PUSH(arena, open->group.sites, describe_site(request->target, *site));
	return open;
}

static bool check_offered(const struct open_group *open, struct open_failure *failure)
{
	members counted = group_counted(open->planned);

	if (!open->provider->lack)
		return true;
	EACH(event, counted) {
		failure->lack = open->provider->lack(&open->group, (*event)->encoding.config[0]);
		if (!failure->lack)
			continue;
		errno = EOPNOTSUPP;
		return refuse_event(failure, *event, open->planned->sites.at[0]);
	}
	return true;
}

static void *open_groups(struct counters *counters, group_refs groups, struct open_failure *failure)
{
	struct tools *tools = NEW(counters->arena, struct tools);

	tools->counters = counters;
	tools->proc = (struct proc){ .arena = arena_child(counters->arena),
				     .root = counters->request.machine->procfs };
	EACH(planned, groups) {
		struct open_group *open = describe_group(tools, *planned);

		if (!check_offered(open, failure))
			return NULL;
		open->state = &open->group;
		if (open->provider->open)
			open->state = open->provider->open(&open->group);
		arena_reset(tools->proc.arena);
		if (open->group.poll_period)
			counters_want_polls(counters, open->group.poll_period);
		EACH(fd, open->group.wait_fds)
			counters_want_wakeups(counters, *fd);
		PUSH(counters->arena, tools->groups, open);
	}
	return tools;
}

/* Tell the groups how things stand, before their providers are called. */
static void brief_groups(const struct tools *tools)
{
	const struct counters *counters = tools->counters;
	uint64_t enabled = counters_time_enabled(counters);

	EACH(open, tools->groups) {
		struct tool_group *group = &(*open)->group;

		group->on = counters->on;
		group->enabled = enabled;
		if (counters->ended && group->target->kind == TARGET_WORKLOAD)
			group->usage = &counters->usage;
	}
}

static void enable(void *state, bool on)
{
	struct tools *tools = state;

	brief_groups(tools);
	EACH(open, tools->groups)
		if ((*open)->provider->enable)
			(*open)->provider->enable((*open)->state, on);
	arena_reset(tools->proc.arena);
}

static void insist(void *state, bool on)
{
	const struct tools *tools = state;

	task_clock_enable(&tools->clocks, on);
}

static void poll_groups(void *state)
{
	struct tools *tools = state;

	brief_groups(tools);
	EACH(open, tools->groups)
		if ((*open)->provider->poll)
			(*open)->provider->poll((*open)->state);
	arena_reset(tools->proc.arena);
}

static uint64_t next_look(const void *state)
{
	const struct tools *tools = state;
	uint64_t soonest = UINT64_MAX;

	EACH(open, tools->groups)
		if ((*open)->group.look_at)
			soonest = MIN(soonest, (*open)->group.look_at);
	return soonest;
}

static void look(void *state, uint64_t due)
{
	struct tools *tools = state;

	brief_groups(tools);
	EACH(open, tools->groups)
		if ((*open)->group.look_at && (*open)->group.look_at <= due)
			(*open)->provider->look((*open)->state);
	arena_reset(tools->proc.arena);
}

static void tell_reason(const struct tools *tools, const struct open_group *open,
			const struct reason *why)
{
	struct reason note = *why;

	EACH(event, open->planned->members)
		PUSH(tools->proc.arena, note.names, (*event)->name);
	notes_add(tools->counters->request.notes, &note);
}

static void read_site(const struct tools *tools, struct open_group *open, size_t site,
		      uint64_t *cells)
{
	struct reading *reading = reading_of(cells, open->planned, site);
	struct tool_outcome outcome = open->provider->read(open->state, site, reading->values);

	reading->state = READING_GOOD;
	reading->enabled = reading->running = open->group.enabled;
	if (!open->group.enabled) /* nothing is missing before counting has started */
		return;
	if (outcome.absent)
		reading->state = READING_UNREADABLE;
	if (outcome.why && outcome.is_of_all)
		notes_add(tools->counters->request.notes, outcome.why);
	else if (outcome.why)
		tell_reason(tools, open, outcome.why);
}

static void read_groups(void *state, uint64_t *cells)
{
	struct tools *tools = state;

	brief_groups(tools);
	EACH(open, tools->groups) {
		if ((*open)->provider->update)
			(*open)->provider->update((*open)->state);
		for (size_t site = 0; site < (*open)->group.sites.count; site++)
			read_site(tools, *open, site, cells);
	}
	arena_reset(tools->proc.arena);
}

void tools_read_newcomer(const struct counters *counters, const struct group *group,
			 const struct thread *thread, uint64_t *cells)
{
	const struct tools *tools = counters->state[SOURCE_TOOL];
	const struct provider *provider = provider_of(group->members.at[0]->encoding.config[0]);
	struct reading *reading = reading_of(cells, group, 0);

	readings_mark(cells, group, READING_NONE);
	if (group->source != SOURCE_TOOL || !provider->read_newcomer)
		return;
	EACH(open, tools->groups) {
		struct tool_outcome outcome;

		if ((*open)->planned->members.at[0] != group->members.at[0])
			continue;
		outcome = provider->read_newcomer((*open)->state, thread, reading->values);
		if (outcome.why)
			notes_add(counters->request.notes, outcome.why);
		if (outcome.absent)
			return;
		reading->state = READING_GOOD;
		reading->enabled = reading->running = (*open)->group.enabled;
	}
}

const struct source_ops tool_source = {
	.open = open_groups,
	.enable = enable,
	.insist = insist,
	.poll = poll_groups,
	.next_look = next_look,
	.look = look,
	.read = read_groups,
};
