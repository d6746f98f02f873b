#include "plan/plan.h"

#include "base/text.h"
#include "plan/pack.h"
#include "plan/reading.h"
#include "plan/sites.h"
#include "tool/tool.h"

typedef VEC(struct group) group_list;

/* The events that share a PMU's counters and are counted at the same sites. */
struct lot {
	const struct event *first;
	enum source source;
	members events;
	group_list groups;
	unsigned turns; /* under --passes, how many passes it needs */
};

struct planner {
	struct arena *arena;
	const struct plan_request *request;
	struct plan *plan;
	VEC(struct lot *) lots;
};

/* A software event stays in the group it was written in, if that is for one core PMU. */
static const struct event *host_of(const struct graph *graph, const struct event *event)
{
	const struct event *host = NULL;

	if (!event->use.written || event->pmu->kind != PMU_SOFTWARE ||
	    pmus_core(event->pmu->machine).count != 1)
		return event;
	EACH(other, graph->events)
		if (!host && (*other)->use.scope == event->use.scope && (*other)->use.need &&
		    (*other)->pmu->kind == PMU_CORE && (*other)->use.cgroup == event->use.cgroup &&
		    !(*other)->use.cpus.count && !event->use.cpus.count)
			host = *other;
	return host ? host : event;
}

static const char *lot_key(const struct planner *planner, const struct event *event)
{
	const struct pmu *pmu = event->pmu;
	enum source source = source_of(event, planner->request->target);

	return arena_printf(
		planner->arena, "%s %d %d %s %d %p",
		pmu->kind == PMU_SOFTWARE ? "software" : pmu->name, source, event->use.cgroup,
		event->use.cpus.count ? cpuset_format(planner->arena, event->use.cpus) : "",
		event->use.per_pkg && pmu->kind != PMU_UNCORE,
		source == SOURCE_TOOL ? (const void *)provider_of(event->encoding.config[0])
				      : NULL);
}

static void sort_into_lots(struct planner *planner)
{
	const struct graph *graph = planner->request->graph;
	struct map by_key = { 0 };

	EACH(event, graph->events) {
		const struct event *host = (*event)->use.need ? host_of(graph, *event) : NULL;
		const char *key = host ? lot_key(planner, host) : NULL;
		struct lot *lot = key ? map_get(&by_key, key) : NULL;

		if (key && !lot) {
			lot = NEW(planner->arena, struct lot);
			*lot = (struct lot){ .first = host,
					     .source = source_of(host, planner->request->target) };
			map_put(planner->arena, &by_key, key, lot);
			PUSH(planner->arena, planner->lots, lot);
		}
		if (lot)
			PUSH(planner->arena, lot->events, *event);
	}
}

/* An event that must lead a group stands alone, unless it is one of those that slots must lead. */
static const char *scope_key(struct arena *arena, const struct event *event, bool alone)
{
	bool must_lead =
		!event->use.written && event->encoding.flags & (EVENT_PINNED | EVENT_EXCLUSIVE);
	bool is_of_slots = event->constraints.rule.quantity == QUANTITY_SLOTS ||
			   event->constraints.rule.quantity == QUANTITY_TOPDOWN;

	if (must_lead && is_of_slots)
		return arena_printf(arena, "slots %u %u", event->use.scope, event->encoding.flags);
	if (alone || must_lead)
		return event->identity;
	return event->use.scope ? arena_printf(arena, "%u", event->use.scope) : "";
}

/* The lot's events by scope, in their order. */
static bins scopes_of(struct arena *arena, const struct lot *lot, bool alone)
{
	struct map by_scope = { 0 };
	VEC(members *) found = { 0 };
	bins scopes = { 0 };

	EACH(event, lot->events) {
		const char *key = scope_key(arena, *event, alone);
		members *scope = map_get(&by_scope, key);

		if (!scope) {
			scope = NEW(arena, members);
			map_put(arena, &by_scope, key, scope);
			PUSH(arena, found, scope);
		}
		PUSH(arena, *scope, *event);
	}
	EACH(scope, found)
		PUSH(arena, scopes, **scope);
	return scopes;
}

static struct group *add_group(struct planner *planner, struct lot *lot, members events)
{
	PUSH(planner->arena, lot->groups,
	     { .members = events,
	       .source = lot->source,
	       .rivals = 1,
	       .clock = NO_INDEX,
	       .pinned = events.at[0]->encoding.flags & EVENT_PINNED,
	       .written = events.at[0]->use.written });
	return &lot->groups.at[lot->groups.count - 1];
}

/* What needs no counters is grouped only to be read at once. */
static void plan_unlimited(struct planner *planner, struct lot *lot)
{
	bool alone = lot->source == SOURCE_PERF ? planner->request->options.no_group
						: lot->source != SOURCE_TOOL;
	bins scopes = scopes_of(planner->arena, lot, alone);

	EACH(scope, scopes)
		for (size_t i = 0; i < scope->count; i += MAX_GROUP_SIZE)
			add_group(planner, lot,
				  (members){ scope->at + i, MIN(scope->count - i, MAX_GROUP_SIZE),
					     0 });
}

static void add_bins(struct planner *planner, struct lot *lot, const struct packer *p)
{
	EACH(bin, p->bins) {
		struct group *group = add_group(
			planner, lot, pack_with_leader(p, members_join(p->arena, p->base, *bin)));

		group->written = false;
		for (size_t i = 0; i < group->members.count; i++)
			if (group->members.at[i] == p->clock)
				group->clock = i;
	}
	planner->plan->left_out = members_join(p->arena, planner->plan->left_out, p->left_out);
}

static bool is_part_time(const struct planner *planner, const struct lot *lot)
{
	const struct event *event = lot->first;

	return lot->source == SOURCE_PERF && !target_has_cpus(planner->request->target) &&
	       (event->use.cpus.count ||
		(event->pmu->kind == PMU_CORE && pmus_core(event->pmu->machine).count > 1));
}

static bool is_as_written(const struct packer *p, members scope)
{
	const struct event *first = scope.at[0];

	return first->use.written ? !first->use.weak || pack_runs(p, scope)
				  : first->encoding.flags & (EVENT_PINNED | EVENT_EXCLUSIVE);
}

/* `resident` is what the planner itself keeps on the counters. */
static void plan_scopes(struct planner *planner, struct lot *lot, members resident)
{
	const struct plan_request *request = planner->request;
	struct packer shared = { .arena = planner->arena,
				 .request = request,
				 .resident = resident };
	bins scopes = scopes_of(planner->arena, lot, false);

	shared.limits = limits_guess(request->machine, (members){ &lot->first, 1, 1 });
	lot->groups.count = 0;
	EACH(scope, scopes)
		if (scope->at[0]->encoding.flags & EVENT_PINNED)
			shared.resident = members_join(planner->arena, shared.resident, *scope);
	EACH(scope, scopes) {
		struct packer p = shared;

		if (is_as_written(&p, *scope)) {
			add_group(planner, lot, pack_with_leader(&p, *scope))->pinned =
				scope->at[0]->encoding.flags & EVENT_PINNED;
			continue;
		}
		p.limits = limits_guess(request->machine, *scope);
		pack(&p, *scope);
		add_bins(planner, lot, &p);
	}
}

static unsigned count_rivals(const struct planner *planner, struct lot *lot, members resident)
{
	struct packer p = { .arena = planner->arena,
			    .request = planner->request,
			    .resident = resident };
	members all = { 0 };
	unsigned rivals = 0;

	EACH(group, lot->groups) {
		rivals += !group->pinned;
		if (all.count <= MAX_GROUP_SIZE)
			all = members_join(planner->arena, all, group->members);
	}
	p.limits = limits_guess(planner->request->machine, (members){ &lot->first, 1, 1 });
	return rivals > 1 && !pack_runs(&p, all) ? rivals : 1;
}

/* An event with a fixed counter that no written group needs; else one that takes a general one. */
static const struct event *presence_event(const struct planner *planner, struct lot *lot)
{
	static const enum quantity quantities[] = { QUANTITY_INSTRUCTIONS, QUANTITY_CYCLES,
						    QUANTITY_REFERENCE_CYCLES };
	struct packer p = { .arena = planner->arena, .request = planner->request };

	p.limits = limits_guess(planner->request->machine, (members){ &lot->first, 1, 1 });
	for (size_t i = 0; i < LENGTH(quantities); i++) {
		const struct event *event =
			pack_helper(&p, (members){ 0 }, lot->first, quantities[i]);
		bool fits = event->constraints.rule.fixed != NO_FIXED;

		p.resident = (members){ &event, 1, 1 };
		EACH(group, lot->groups)
			fits = fits && (!group->written || pack_runs(&p, group->members));
		if (fits)
			return event;
	}
	return pack_helper(&p, (members){ 0 }, lot->first, QUANTITY_INSTRUCTIONS);
}

/* Groups that run side by side, as written ones may, share a pass. */
static void assign_passes(const struct planner *planner, struct lot *lot)
{
	struct packer p = { .arena = planner->arena, .request = planner->request };
	members together = { 0 };

	p.limits = limits_guess(planner->request->machine, (members){ &lot->first, 1, 1 });
	EACH(group, lot->groups)
		if (group->pinned)
			p.resident = members_join(p.arena, p.resident, group->members);
	EACH(group, lot->groups) {
		if (group->pinned)
			continue;
		together = members_join(p.arena, together, group->members);
		if (!lot->turns || !pack_runs(&p, together)) {
			together = group->members;
			lot->turns++;
		}
		group->pass = lot->turns - 1;
	}
}

/* Whether no two of the groups fit side by side, so that their running times add up. */
static bool run_one_at_a_time(const struct planner *planner, struct lot *lot)
{
	struct packer p = { .arena = planner->arena, .request = planner->request };
	const struct group *end = lot->groups.at + lot->groups.count;

	p.limits = limits_guess(planner->request->machine, (members){ &lot->first, 1, 1 });
	EACH(group, lot->groups) {
		if (group->pinned)
			return false;
		for (const struct group *other = group + 1; other < end; other++)
			if (pack_allows(&p, group->members, other->members))
				return false;
	}
	return true;
}

/*
 * How long a task was on a core type is the sum of its groups' running times, unless they overlap.
 * Only then is it worth a pinned event, which takes a counter from other users.
 */
static bool needs_presence_event(const struct planner *planner, struct lot *lot)
{
	return is_part_time(planner, lot) && lot->first->pmu->kind == PMU_CORE &&
	       !planner->request->options.passes && !run_one_at_a_time(planner, lot);
}

static void plan_counters(struct planner *planner, struct lot *lot)
{
	members resident = { 0 };
	unsigned rivals;

	plan_scopes(planner, lot, resident);
	rivals = count_rivals(planner, lot, resident);
	if (rivals > 1 && needs_presence_event(planner, lot)) {
		PUSH(planner->arena, resident, presence_event(planner, lot));
		plan_scopes(planner, lot, resident);
		rivals = count_rivals(planner, lot, resident);
	}
	if (planner->request->options.passes && rivals > 1)
		assign_passes(planner, lot);
	else
		EACH(group, lot->groups)
			group->rivals = group->pinned ? 1 : rivals;
	if (resident.count)
		add_group(planner, lot, resident)->pinned = true;
}

/* A lot that needs fewer passes than another starts over, so that each pass has all of it. */
static void add_to_plan(struct planner *planner, const struct lot *lot, site_list sites,
			unsigned pass)
{
	struct plan *plan = planner->plan;
	size_t family = plan->groups.count;

	EACH(group, lot->groups) {
		struct group placed = *group;

		if (lot->turns && !group->pinned && group->pass != pass % lot->turns)
			continue;
		placed.sites = sites;
		placed.pass = pass;
		placed.family = family;
		placed.part_time = is_part_time(planner, lot);
		PUSH(planner->arena, plan->groups, placed);
	}
}

static int by_source(const void *a, const void *b)
{
	const struct lot *x = *(struct lot *const *)a, *y = *(struct lot *const *)b;

	return COMPARE(x->source == SOURCE_TOOL, y->source == SOURCE_TOOL);
}

struct plan *plan_make(struct arena *arena, const struct plan_request *request)
{
	struct planner planner = { arena, request, NEW(arena, struct plan), { 0 } };
	struct plan *plan = planner.plan;
	site_list *sites;

	sort_into_lots(&planner);
	SORT(arena, planner.lots, by_source);
	sites = NEW_ARRAY(arena, site_list, planner.lots.count);
	plan->passes = 1;
	for (size_t i = 0; i < planner.lots.count; i++) {
		struct lot *lot = planner.lots.at[i];

		sites[i] = sites_of(arena, lot->first, request->target);
		if (!sites[i].count)
			continue;
		if (lot->source == SOURCE_PERF && lot->first->pmu->kind != PMU_SOFTWARE)
			plan_counters(&planner, lot);
		else
			plan_unlimited(&planner, lot);
		plan->passes = MAX(plan->passes, lot->turns);
	}
	for (unsigned pass = 0; pass < plan->passes; pass++)
		for (size_t i = 0; i < planner.lots.count; i++)
			add_to_plan(&planner, planner.lots.at[i], sites[i], pass);
	readings_lay_out(plan);
	return plan;
}

/* A software event that was written in a core group goes where that group does. */
static const struct event *placed_by(const struct group *group)
{
	EACH(event, group->members)
		if ((*event)->pmu->kind != PMU_SOFTWARE)
			return *event;
	return group->members.at[0];
}

static site_list more_sites(struct arena *arena, const struct group *group,
			    const struct target *more)
{
	const struct event *event = placed_by(group);
	bool is_once = group->source == SOURCE_LATENCY ||
		       (group->source == SOURCE_TOOL &&
			provider_of(event->encoding.config[0])->places == TOOL_ONCE);

	if (more->cgroups.count ? event->use.cgroup != EACH_CGROUP : is_once)
		return (site_list){ 0 };
	return sites_of(arena, event, more);
}

struct plan *plan_for_more(struct arena *arena, const struct plan *plan, const struct target *more)
{
	struct plan *copy = NEW(arena, struct plan);
	site_list sites = { 0 };
	size_t family = 0;

	copy->passes = plan->passes;
	for (size_t i = 0; i < plan->groups.count; i++) {
		struct group group = plan->groups.at[i];

		if (group.family == i) {
			sites = more_sites(arena, &group, more);
			family = copy->groups.count;
		}
		group.sites = sites;
		group.family = family;
		if (sites.count)
			PUSH(arena, copy->groups, group);
	}
	readings_lay_out(copy);
	return copy;
}

bool group_needs_timer(const struct plan *plan, const struct group *group)
{
	return group->pinned || (group->part_time && group == &plan->groups.at[group->family]);
}

size_t plan_descriptors(const struct plan *plan)
{
	size_t most = 0, count = 0;

	EACH(group, plan->groups) {
		if (group > plan->groups.at && group->pass != group[-1].pass)
			count = 0;
		if (group->source != SOURCE_TOOL && group->source != SOURCE_LATENCY)
			count += group->sites.count *
				 (group->members.count + group_needs_timer(plan, group));
		most = MAX(most, count);
	}
	return most;
}
