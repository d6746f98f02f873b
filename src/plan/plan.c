/*
 * Events compete for counters only with those of the same PMU that are counted at the same sites.
 * So they are sorted into such families, and each is planned by itself (family.c): what the user
 * wrote as a group stays one, and the rest are packed (pack.h, which has a worked example). The
 * plan lists the groups pass by pass, and within a pass family by family.
 */
#include "plan/plan.h"

#include "plan/family.h"
#include "plan/reading.h"
#include "plan/sites.h"
#include "tool/tool.h"

typedef VEC(struct family_plan *) family_list;

static bool can_host(const struct event *host, const struct event *guest)
{
	return host->pmu->kind == PMU_CORE && host->use.need && !host->use.cpus.count &&
	       host->use.scope == guest->use.scope && host->use.cgroup == guest->use.cgroup;
}

/* A software event stays in the group it was written in, if that is for one core PMU. */
static const struct event *host_of(const struct graph *graph, const struct event *event)
{
	if (!event->use.written || event->pmu->kind != PMU_SOFTWARE || event->use.cpus.count ||
	    pmus_core(event->pmu->machine).count != 1)
		return event;
	EACH(other, graph->events)
		if (can_host(*other, event))
			return *other;
	return event;
}

static const char *family_key(struct arena *arena, const struct event *event, enum source source)
{
	const char *pmu = event->pmu->kind == PMU_SOFTWARE ? "software" : event->pmu->name;
	const char *cpus = event->use.cpus.count ? cpuset_format(arena, event->use.cpus) : "";
	bool once_a_package = event->use.per_pkg && event->pmu->kind != PMU_UNCORE;
	const void *provider =
		source == SOURCE_TOOL ? provider_of(event->encoding.config[0]) : NULL;

	return arena_printf(arena, "%s %d %d %s %d %p", pmu, source, event->use.cgroup, cpus,
			    once_a_package, provider);
}

static int tools_last(const void *a, const void *b)
{
	const struct family_plan *x = *(struct family_plan *const *)a;
	const struct family_plan *y = *(struct family_plan *const *)b;

	return COMPARE(x->source == SOURCE_TOOL, y->source == SOURCE_TOOL);
}

static family_list sort_into_families(struct arena *arena, const struct plan_request *request)
{
	family_list families = { 0 };
	struct map by_key = { 0 };

	EACH(event, request->graph->events) {
		struct family_plan fresh = { .arena = arena, .request = request }, *family;
		const char *key;

		if (!(*event)->use.need)
			continue;
		fresh.first = host_of(request->graph, *event);
		fresh.source = source_of(fresh.first, request->target);
		key = family_key(arena, fresh.first, fresh.source);
		family = map_get(&by_key, key);
		if (!family) {
			family = CLONE(arena, &fresh);
			map_put(arena, &by_key, key, family);
			PUSH(arena, families, family);
		}
		PUSH(arena, family->events, *event);
	}
	SORT(arena, families, tools_last);
	return families;
}

static size_t tool_descriptors(const struct family_plan *family, site_list sites)
{
	const struct provider *provider;

	if (family->source != SOURCE_TOOL)
		return 0;
	provider = provider_of(family->first->encoding.config[0]);
	if (!provider->descriptors)
		return 0;
	return provider->descriptors(family->request->machine, family->request->target,
				     sites.count);
}

/*
 * Counts by thread have their times by other means. A sampled group is on every CPU and so always
 * seems to miss turns: it goes by a timer only if it is known to.
 */
static bool sums_children(const struct family_plan *family, const struct group *group)
{
	const struct plan_request *request = family->request;

	if (request->options.by_thread || (family->first->use.sampled && group->rivals == 1))
		return false;
	return request->target->inherit && !target_has_cpus(request->target);
}

/* A family that needs fewer passes than another starts over, so that each pass has some of it. */
static void add_to_pass(struct plan *plan, const struct family_plan *family, site_list sites,
			unsigned pass)
{
	size_t first = plan->groups.count;

	EACH(group, family->groups) {
		struct group placed = *group;

		if (family->passes && !group->pinned && group->pass != pass % family->passes)
			continue;
		placed.sites = sites;
		placed.pass = pass;
		placed.family = first;
		placed.tool_descriptors = tool_descriptors(family, sites);
		placed.part_time = family_is_part_time(family);
		placed.is_inherited = sums_children(family, group);
		PUSH(family->arena, plan->groups, placed);
	}
}

struct plan *plan_make(struct arena *arena, const struct plan_request *request)
{
	family_list families = sort_into_families(arena, request);
	site_list *sites = NEW_ARRAY(arena, site_list, families.count);
	struct plan *plan = NEW(arena, struct plan);

	plan->passes = 1;
	for (size_t i = 0; i < families.count; i++) {
		struct family_plan *family = families.at[i];

		sites[i] = sites_of(arena, family->first, request->target);
		if (!sites[i].count)
			continue;
		family_plan_groups(family);
		plan->passes = MAX(plan->passes, family->passes);
		plan->left_out = members_join(arena, plan->left_out, family->left_out);
	}
	for (unsigned pass = 0; pass < plan->passes; pass++)
		for (size_t i = 0; i < families.count; i++)
			add_to_pass(plan, families.at[i], sites[i], pass);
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

bool group_needs_counters(const struct group *group)
{
	enum pmu_kind kind = group->members.at[0]->pmu->kind;

	return group->source == SOURCE_PERF && (kind == PMU_CORE || kind == PMU_UNCORE);
}

bool group_needs_timer(const struct plan *plan, const struct group *group)
{
	if (group->pinned)
		return true;
	if (group != &plan->groups.at[group->family])
		return false;
	return group->part_time || (group->is_inherited && group_needs_counters(group));
}

size_t plan_descriptors(const struct plan *plan)
{
	size_t most = 0, count = 0;

	EACH(group, plan->groups) {
		if (group > plan->groups.at && group->pass != group[-1].pass)
			count = 0;
		count += group->tool_descriptors;
		if (group->source != SOURCE_TOOL && group->source != SOURCE_LATENCY)
			count += group->sites.count *
				 (group->members.count + group_needs_timer(plan, group));
		most = MAX(most, count);
	}
	return most;
}
