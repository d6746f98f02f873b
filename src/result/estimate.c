#include "result/estimate.h"

#include "tool/tool.h"

/* The guess: turns vary by half of their mean, and two are nothing like the rest. */
#define TURN_VARIANCE 0.25
#define ODD_TURNS 2

copy_list *copies_in_plan(struct arena *arena, const struct graph *graph, const struct plan *plan)
{
	copy_list *copies = NEW_ARRAY(arena, copy_list, graph->events.count);

	for (size_t group = 0; group < plan->groups.count; group++) {
		members all = plan->groups.at[group].members;

		for (size_t member = 0; member < all.count; member++) {
			size_t event = all.at[member]->index;

			if (event == NO_INDEX)
				continue;
			assert(event < graph->events.count);
			PUSH(arena, copies[event], { .group = group, .member = member });
		}
	}
	return copies;
}

struct estimator estimator_new(struct arena *arena, const struct result_request *request)
{
	return (struct estimator){ .request = request,
				   .copies = copies_in_plan(arena, request->graph, request->plan),
				   .scaler = scaler_new(arena, request) };
}

bool cause_spoils(int cause)
{
	return cause != READING_GOOD && cause != READING_OFFLINE && cause != READING_REMOVED;
}

static void add_cause(struct estimate *estimate, int cause, int cpu)
{
	bool is_worse = cause_spoils(cause) && !cause_spoils(estimate->cause);

	if (cause && (!estimate->cause || is_worse)) {
		estimate->cause = cause;
		estimate->cpu = cpu;
	}
}

/* The copies of an event at one site, added up. */
struct pool {
	uint64_t enabled, running, whole, unplaced;
	double count, share;
	double variance; /* of sampling, as its source tells it */
	double turns;
	struct disagreement disagreement;
	unsigned usable;
	bool is_uneven, is_brief;
	int cause, doubt;
};

static bool leaves_doubt(int state)
{
	return state == READING_LATE || state == READING_CAUGHT_UP || state == READING_SHARED;
}

static double variance_of(const struct group *group, const struct reading *gain, size_t member)
{
	size_t counted = group_counted(group).count;

	if (!group->has_variances || member >= counted)
		return 0;
	return (double)gain->values[counted + member] * VARIANCE_UNIT;
}

static bool is_brief(const struct group *group, size_t site, const struct scaling *scaling)
{
	if (group->rivals < 2 || group->sites.at[site].thread < 0)
		return false;
	return scaling->enabled < group->rivals * pmu_turn(group->members.at[0]->pmu);
}

static struct pool pool_copies(const struct estimator *e, const struct event *event, size_t site,
			       const uint64_t *growth, const uint64_t *now)
{
	const struct plan *plan = e->request->plan;
	struct pool pool = { 0 };

	EACH(copy, e->copies[event->index]) {
		const struct group *group = &plan->groups.at[copy->group];
		const struct scaling *scaling = scaling_of(e->scaler, copy->group, site);
		const struct reading *latest = reading_of(now, group, site);
		const struct reading *gain = reading_of(growth, group, site);
		int cause = scaling->set_aside ? CAUSE_STRAY_PASS : (int)latest->state;
		/* A pass that never came to this core type saw all that there was to see on it. */
		bool never_came = group->part_time && !scaling->enabled && plan->passes > 1;

		if (leaves_doubt(cause)) {
			/* A thread's start concerns only the stretch in which the state came. */
			if (cause == READING_SHARED || gain->state)
				pool.doubt = cause;
			cause = READING_GOOD;
		}
		if (cause)
			pool.cause = cause;
		if (cause_spoils(cause))
			continue;
		pool.usable++;
		pool.enabled += scaling->enabled;
		pool.whole += scaling->whole;
		pool.unplaced += scaling->unplaced;
		pool.running += gain->running;
		pool.count += (double)(event->use.is_level ? latest : gain)->values[copy->member];
		pool.variance += variance_of(group, gain, copy->member);
		if (gain->running || never_came)
			pool.share += scaling->share;
		pool.turns += scaling->turns;
		pool.is_uneven |= scaling->is_uneven;
		pool.is_brief = is_brief(group, site, scaling);
		pool.disagreement = scaling->disagreement;
	}
	if (pool.usable && cause_spoils(pool.cause)) /* the other copies stand in */
		pool.cause = READING_GOOD;
	return pool;
}

/* A count of 0 is taken for one that might as well have been 1. */
static void add_error(struct estimate *sum, struct pool pool)
{
	double value = MAX(pool.count, 1) / pool.share, turns = MAX(pool.turns, 1);
	double squared = value * value * unseen_weight(pool.share);

	if (pool.variance == 0)
		sum->seen += pool.count / MAX(pool.share, 1);
	sum->variance += pool.variance / (pool.share * pool.share);
	sum->pooled += pool.count;
	if (pool.share < FULL_COVERAGE)
		sum->turns += pool.turns;
	sum->guess += squared * (TURN_VARIANCE + ODD_TURNS / turns) / turns;
	sum->proven += squared * pool.disagreement.variance;
	sum->witnesses = MAX(sum->witnesses, pool.disagreement.groups);
}

static void add_pool(struct estimate *sum, struct pool pool, struct site site, bool as_read)
{
	uint64_t enabled = pool.enabled / MAX(pool.usable, 1);

	sum->readings++;
	sum->is_uneven |= pool.is_uneven;
	sum->doubt = MAX(sum->doubt, pool.doubt);
	add_cause(sum, pool.cause, site.cpu);
	sum->enabled += enabled;
	sum->whole += pool.whole / MAX(pool.usable, 1);
	sum->unplaced += pool.unplaced / MAX(pool.usable, 1);
	sum->running += MIN(pool.running, enabled);
	if (pool.share > 0 && enabled) {
		sum->value += pool.count / (as_read ? MAX(pool.share, 1) : pool.share);
		sum->covered += enabled;
		if (pool.is_brief) {
			sum->brief_count += pool.count;
			sum->brief_running += pool.running;
		}
		if (!as_read)
			add_error(sum, pool);
	} else if (enabled && site.thread < 0 && site.cgroup < 0) {
		/* Threads are alike enough to stand in for one that was missed; CPUs are not. */
		add_cause(sum, CAUSE_NEVER_RAN, site.cpu);
	}
}

void estimator_add(const struct estimator *e, const uint64_t *growth, const uint64_t *now,
		   estimates_fn *estimates_at, void *context)
{
	scaler_update(e->scaler, growth);
	EACH(each, e->request->graph->events) {
		const struct event *event = *each;
		const copy_list *copies = &e->copies[event->index];
		bool as_read = event->use.is_level || e->request->options.no_scale;
		site_list sites;

		if (!copies->count)
			continue;
		sites = e->request->plan->groups.at[copies->at[0].group].sites;
		for (size_t site = 0; site < sites.count; site++) {
			struct pool pool = pool_copies(e, event, site, growth, now);

			if (pool.cause != READING_NONE)
				add_pool(&estimates_at(context, copies->at[0].group,
						       site)[event->index],
					 pool, sites.at[site], as_read);
		}
	}
}

double estimate_of_missed(const struct estimate *estimate)
{
	double missed = (double)(estimate->enabled - estimate->covered);

	if (estimate->brief_running)
		return missed * estimate->brief_count / (double)estimate->brief_running;
	return missed * estimate->value / (double)estimate->covered;
}

void estimate_extend(struct estimate *sum, const struct estimate *later, bool is_level)
{
	/* A turn that was missed in some intervals is made up for; one never had is not. */
	bool was_whole = sum->covered && sum->cause != CAUSE_NEVER_RAN;
	bool is_whole = later->covered && later->cause != CAUSE_NEVER_RAN;

	if (!later->readings) /* its target is gone */
		return;
	if (later->doubt)
		sum->doubt = later->doubt == READING_CAUGHT_UP ? READING_GOOD : later->doubt;
	if (sum->cause == READING_UNREADABLE || sum->cause == READING_NOT_APART ||
	    (sum->cause == CAUSE_NEVER_RAN && is_whole))
		sum->cause = READING_GOOD;
	if (later->cause != CAUSE_NEVER_RAN || !was_whole)
		add_cause(sum, later->cause, later->cpu);
	if (!is_level)
		sum->value += later->value;
	else if (later->covered)
		sum->value = later->value;
	sum->is_uneven |= later->is_uneven;
	sum->seen += later->seen;
	sum->pooled += later->pooled;
	sum->variance += later->variance;
	sum->turns += later->turns;
	sum->guess += later->guess;
	sum->proven += later->proven;
	sum->witnesses = MAX(sum->witnesses, later->witnesses);
	sum->enabled += later->enabled;
	sum->running += later->running;
	sum->covered += later->covered;
	sum->gaps += later->gaps;
	sum->brief_count += later->brief_count;
	sum->brief_running += later->brief_running;
	sum->whole += later->whole;
	sum->unplaced += later->unplaced;
	sum->readings = later->readings;
}
