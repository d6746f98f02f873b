#include "result/estimate.h"

#include <string.h>

struct estimator estimator_new(struct arena *arena, const struct digest_request *request,
			       const struct bucket_map *map)
{
	const struct graph *graph = request->graph;
	const struct plan *plan = request->plan;
	struct estimator e = { .request = request,
			       .map = map,
			       .arena = arena,
			       .named_reasons = NEW_ARRAY(arena, struct map, graph->tallies.count),
			       .copies = NEW_ARRAY(arena, copy_list, graph->events.count),
			       .scaler = scaler_new(arena, request),
			       .silent = NEW_ARRAY(arena, bool, graph->events.count) };

	for (size_t g = 0; g < plan->groups.count; g++)
		for (size_t m = 0; m < plan->groups.at[g].members.count; m++)
			if (plan->groups.at[g].members.at[m]->index != NO_INDEX)
				PUSH(arena, e.copies[plan->groups.at[g].members.at[m]->index],
				     { g, m });
	return e;
}

bool cause_spoils(int cause)
{
	return cause != READING_GOOD && cause != READING_OFFLINE && cause != READING_REMOVED;
}

static void add_cause(struct estimate *estimate, int cause, int cpu)
{
	if (cause &&
	    (!estimate->cause || (cause_spoils(cause) && !cause_spoils(estimate->cause)))) {
		estimate->cause = cause;
		estimate->cpu = cpu;
	}
}

/* An event in several groups or passes is the sum of its counts over the sum of their shares. */
static void add_site(const struct estimator *e, const struct event *event, size_t site,
		     const uint64_t *cells, const uint64_t *delta, struct estimate *sum)
{
	const copy_list *copies = &e->copies[event->index];
	const struct plan *plan = e->request->plan;
	const struct group *groups = plan->groups.at;
	struct site place = groups[copies->at[0].group].sites.at[site];
	uint64_t enabled = 0, running = 0, whole = 0, usable = 0;
	double count = 0, share = 0;
	int state = READING_GOOD;

	EACH(copy, *copies) {
		const struct group *group = &groups[copy->group];
		const struct scaling *scaling = scaling_of(e->scaler, copy->group, site);
		const struct reading *now = reading_of(cells, group, site);
		const struct reading *growth = reading_of(delta, group, site);
		int cause = scaling->set_aside ? CAUSE_STRAY_PASS : (int)now->state;

		if (cause)
			state = cause;
		if (cause_spoils(cause))
			continue;
		usable++;
		enabled += scaling->enabled;
		whole += scaling->whole;
		running += growth->running;
		count += (double)(event->is_level ? now : growth)->values[copy->member];
		/* A pass that never came to this core type saw all that there was to see on it. */
		if (growth->running || (group->part_time && !scaling->enabled && plan->passes > 1))
			share += scaling->share;
	}
	sum->readings++;
	add_cause(sum, usable && cause_spoils(state) ? READING_GOOD : state, place.cpu);
	enabled /= MAX(usable, 1);
	sum->enabled += enabled;
	sum->whole += whole / MAX(usable, 1);
	sum->running += MIN(running, enabled);
	if (share > 0 && enabled) {
		bool as_read = event->is_level || e->request->options.no_scale;

		sum->value += count / (as_read ? MAX(share, 1) : share);
		sum->covered += enabled;
	} else if (enabled && place.thread < 0 && place.cgroup < 0) {
		/* Threads are alike enough to stand in for one that was missed; CPUs are not. */
		add_cause(sum, CAUSE_NEVER_RAN, place.cpu);
	}
}

void estimate_all(const struct estimator *e, const uint64_t *delta, const uint64_t *cells,
		  struct estimate *estimates)
{
	const struct plan *plan = e->request->plan;
	const event_list *events = &e->request->graph->events;

	memset(estimates, 0, e->map->buckets.count * events->count * sizeof(*estimates));
	scaler_update(e->scaler, delta);
	for (size_t i = 0; i < events->count; i++) {
		size_t group = e->copies[i].count ? e->copies[i].at[0].group : NO_INDEX;

		for (size_t site = 0;
		     group != NO_INDEX && site < plan->groups.at[group].sites.count; site++)
			add_site(e, events->at[i], site, cells, delta,
				 &estimates[e->map->of_site[group][site] * events->count + i]);
	}
}

void estimate_extend(struct estimate *sum, const struct estimate *later, bool is_level)
{
	/* A turn that was missed in some intervals is made up for; one never had is not. */
	bool was_whole = sum->covered && sum->cause != CAUSE_NEVER_RAN;

	if (sum->cause == READING_UNREADABLE ||
	    (sum->cause == CAUSE_NEVER_RAN && later->covered && later->cause != CAUSE_NEVER_RAN))
		sum->cause = READING_GOOD;
	if (later->cause != CAUSE_NEVER_RAN || !was_whole)
		add_cause(sum, later->cause, later->cpu);
	if (!is_level || later->covered)
		sum->value = later->value + (is_level ? 0 : sum->value);
	sum->enabled += later->enabled;
	sum->running += later->running;
	sum->covered += later->covered;
	sum->whole += later->whole;
	sum->readings = later->readings;
}
