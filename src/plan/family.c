#include "plan/family.h"

#include "plan/pack.h"
#include "tool/tool.h"

static bool must_lead(const struct event *event)
{
	return !event->use.written && event->encoding.flags & (EVENT_PINNED | EVENT_EXCLUSIVE);
}

/* An event that must lead a group stands alone, unless it is one of those that slots must lead. */
static const char *scope_key(struct arena *arena, const struct event *event, bool alone)
{
	bool is_of_slots =
		event_counts(event, QUANTITY_SLOTS) || event_counts(event, QUANTITY_TOPDOWN);

	if (must_lead(event) && is_of_slots)
		return arena_printf(arena, "slots %u %u", event->use.scope, event->encoding.flags);
	if (alone || must_lead(event))
		return event->identity;
	return event->use.scope ? arena_printf(arena, "%u", event->use.scope) : "";
}

/* The family's events by scope, in their order. */
static member_lists scopes_of(const struct family_plan *f, bool each_alone)
{
	struct map by_key = { 0 };
	VEC(members *) found = { 0 };
	member_lists scopes = { 0 };

	EACH(event, f->events) {
		const char *key = scope_key(f->arena, *event, each_alone);
		members *scope = map_get(&by_key, key);

		if (!scope) {
			scope = NEW(f->arena, members);
			map_put(f->arena, &by_key, key, scope);
			PUSH(f->arena, found, scope);
		}
		PUSH(f->arena, *scope, *event);
	}
	EACH(scope, found)
		PUSH(f->arena, scopes, **scope);
	return scopes;
}

static struct group *add_group(struct family_plan *f, members events)
{
	PUSH(f->arena, f->groups,
	     { .members = events,
	       .source = f->source,
	       .rivals = 1,
	       .clock = NO_INDEX,
	       .pinned = events.at[0]->encoding.flags & EVENT_PINNED,
	       .written = events.at[0]->use.written });
	return &f->groups.at[f->groups.count - 1];
}

/* What needs no counters is grouped only to be read at once. */
static void plan_without_counters(struct family_plan *f)
{
	bool each_alone = f->source != SOURCE_TOOL;
	member_lists scopes;

	if (f->source == SOURCE_PERF)
		each_alone = f->request->options.no_group;
	scopes = scopes_of(f, each_alone);
	EACH(scope, scopes)
		for (size_t i = 0; i < scope->count; i += MAX_GROUP_SIZE)
			add_group(f, (members){ .at = scope->at + i,
						.count = MIN(scope->count - i, MAX_GROUP_SIZE) });
	if (f->source != SOURCE_TOOL || !provider_of(f->first->encoding.config[0])->is_sampled)
		return;
	EACH(group, f->groups) {
		group->members = members_with_variances(f->arena, group->members);
		group->has_variances = true;
	}
}

static struct packer new_packer(struct family_plan *f, members resident)
{
	return (struct packer){ .arena = f->arena,
				.request = f->request,
				.limits = limits_guess(ONLY(f->first)),
				.resident = resident };
}

static void add_bins(struct family_plan *f, const struct packer *p)
{
	EACH(bin, p->bins) {
		members all = members_led_by_slots(f->arena, members_join(f->arena, p->base, *bin));
		struct group *group = add_group(f, all);

		group->written = false;
		for (size_t i = 0; i < all.count; i++)
			if (all.at[i] == p->clock)
				group->clock = i;
	}
	f->left_out = members_join(f->arena, f->left_out, p->left_out);
}

static bool stays_whole(const struct packer *p, members scope)
{
	const struct use *use = &scope.at[0]->use;

	if (!use->written)
		return must_lead(scope.at[0]);
	return !use->weak || pack_runs(p, scope);
}

/* `resident` is what the planner itself pins, besides what the user does. */
static void plan_scopes(struct family_plan *f, members resident)
{
	member_lists scopes = scopes_of(f, false);

	f->groups.count = 0;
	f->left_out = NO_MEMBERS;
	EACH(scope, scopes)
		if (scope->at[0]->encoding.flags & EVENT_PINNED)
			resident = members_join(f->arena, resident, *scope);
	EACH(scope, scopes) {
		struct packer p = new_packer(f, resident);

		if (stays_whole(&p, *scope)) {
			struct group *group = add_group(f, members_led_by_slots(f->arena, *scope));

			group->pinned = scope->at[0]->encoding.flags & EVENT_PINNED;
			continue;
		}
		p.limits = limits_guess(*scope);
		pack(&p, *scope);
		add_bins(f, &p);
	}
}

/* How many groups take turns; 1 if they all run side by side. */
static unsigned count_rivals(struct family_plan *f, members resident)
{
	struct packer p = new_packer(f, resident);
	members all = { 0 };
	unsigned rivals = 0;

	EACH(group, f->groups) {
		rivals += !group->pinned;
		if (all.count <= MAX_GROUP_SIZE)
			all = members_join(f->arena, all, group->members);
	}
	if (rivals <= 1 || pack_runs(&p, all))
		return 1;
	return rivals;
}

bool family_is_part_time(const struct family_plan *f)
{
	const struct pmu *pmu = f->first->pmu;

	if (f->source != SOURCE_PERF || target_has_cpus(f->request->target))
		return false;
	return f->first->use.cpus.count ||
	       (pmu->kind == PMU_CORE && pmus_core(pmu->machine).count > 1);
}

/* Whether no two of the groups fit side by side, so that their running times add up. */
static bool run_one_at_a_time(struct family_plan *f)
{
	struct packer p = new_packer(f, NO_MEMBERS);
	const struct group *end = f->groups.at + f->groups.count;

	EACH(group, f->groups) {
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
static bool needs_presence_event(struct family_plan *f)
{
	if (!family_is_part_time(f) || f->first->pmu->kind != PMU_CORE ||
	    f->request->options.passes)
		return false;
	return !run_one_at_a_time(f);
}

static bool written_groups_run_beside(struct family_plan *f, const struct event *event)
{
	struct packer p = new_packer(f, ONLY(event));

	EACH(group, f->groups)
		if (group->written && !pack_runs(&p, group->members))
			return false;
	return true;
}

/* The request's own event if it has one, which is then exact. */
static const struct event *presence_of(struct family_plan *f, enum quantity quantity)
{
	members unscoped = { 0 };

	EACH(event, f->events)
		if (!(*event)->use.scope && !must_lead(*event))
			PUSH(f->arena, unscoped, *event);
	return helper_event(f->arena, unscoped, f->first, quantity);
}

/* An event with a fixed counter that no written group needs; else one that takes a general one. */
static const struct event *presence_event(struct family_plan *f)
{
	static const enum quantity choices[] = { QUANTITY_INSTRUCTIONS, QUANTITY_CYCLES,
						 QUANTITY_REFERENCE_CYCLES };

	for (size_t i = 0; i < LENGTH(choices); i++) {
		const struct event *event = presence_of(f, choices[i]);

		if (fixed_counter_bit(event) && written_groups_run_beside(f, event))
			return event;
	}
	return presence_of(f, QUANTITY_INSTRUCTIONS);
}

/* Groups that run side by side, as written ones may, share a pass. */
static void assign_passes(struct family_plan *f)
{
	struct packer p = new_packer(f, NO_MEMBERS);
	members together = { 0 };

	EACH(group, f->groups)
		if (group->pinned)
			p.resident = members_join(f->arena, p.resident, group->members);
	EACH(group, f->groups) {
		if (group->pinned)
			continue;
		together = members_join(f->arena, together, group->members);
		if (!f->passes || !pack_runs(&p, together)) {
			together = group->members;
			f->passes++;
		}
		group->pass = f->passes - 1;
	}
}

static void plan_on_counters(struct family_plan *f)
{
	members resident = { 0 };
	unsigned rivals;

	plan_scopes(f, resident);
	rivals = count_rivals(f, resident);
	if (rivals > 1 && needs_presence_event(f)) {
		PUSH(f->arena, resident, presence_event(f));
		plan_scopes(f, resident);
		rivals = count_rivals(f, resident);
	}
	if (f->request->options.passes && rivals > 1)
		assign_passes(f);
	else
		EACH(group, f->groups)
			group->rivals = group->pinned ? 1 : rivals;
	if (resident.count)
		add_group(f, resident)->pinned = true;
}

void family_plan_groups(struct family_plan *f)
{
	if (f->source == SOURCE_PERF && f->first->pmu->kind != PMU_SOFTWARE)
		plan_on_counters(f);
	else
		plan_without_counters(f);
}
