/* An event that the kernel refuses is kept with its reason, and the request is resolved again. */
#include <errno.h>

#include "base/text.h"
#include "measure/access.h"
#include "measure/measurement.h"
#include "plan/sites.h"

static bool is_denial(int cause)
{
	return cause == EACCES || cause == EPERM || cause == ENOSYS;
}

/* Whether the refusal is of the user or the target, not of this event. */
static bool learn_of_access(struct measurement *m, const struct open_failure *failure)
{
	struct refusals *refusals = &m->refusals;
	int cause = access_try(m->machine, &m->target, failure->site, false);

	if (is_denial(cause)) {
		refusals->denied = access_denial(m->arena, m->machine, &m->target, cause);
		return true;
	}
	if (refusals->user_only || !access_try(m->machine, &m->target, failure->site, true))
		return false;
	refusals->user_only = true;
	return true;
}

static const struct reason *explain(struct arena *arena, const struct event *event, int cause)
{
	bool has_levels = event->pmu->kind == PMU_CORE || event->pmu->kind == PMU_SOFTWARE;

	switch (cause) {
	case EACCES:
	case EPERM:
		return reason_of(REASON_NEEDS_PRIVILEGE);
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return reason_of(REASON_NOT_SUPPORTED);
	case ENOSPC:
		if (event->encoding.type == PERF_TYPE_BREAKPOINT)
			return reason_of(REASON_NO_BREAKPOINT);
		return reason_of(REASON_NO_FREE_COUNTER);
	case EBUSY:
		return reason_of(REASON_PMU_BUSY);
	case EBADMSG:
		return NEW_REASON(arena, REASON_BAD_FILTER, .text = event->encoding.filter);
	default:
		break;
	}
	if (cause == EINVAL && event->encoding.flags & EXCLUDES && !has_levels)
		return reason_of(REASON_NO_MODIFIERS);
	errno = cause;
	return NEW_REASON(arena, REASON_ENCODING_REFUSED, .text = arena_printf(arena, "%m"));
}

static bool opens_without_guest(struct measurement *m, const struct open_failure *failure)
{
	struct event host_only = *failure->event;

	if (failure->cause != EOPNOTSUPP || host_only.pmu->kind != PMU_CORE ||
	    m->refusals.exclude_guest)
		return false;
	host_only.encoding.flags |= EXCLUDE_GUEST;
	return !event_try(&host_only, &m->target, failure->site);
}

static bool opens_without_samples(struct measurement *m, const struct open_failure *failure)
{
	struct event counting = *failure->event;

	if (!counting.use.sampled || !event_try(&counting, &m->target, failure->site))
		return false;
	counting.use.sampled = false;
	return !event_try(&counting, &m->target, failure->site);
}

/* A written group is counted whole or not at all, which is how some tools count the counters. */
static void refuse_group(struct measurement *m, const struct event *misfit)
{
	map_put(m->arena, &m->refusals.refused, misfit->identity,
		reason_of(REASON_GROUP_TOO_LARGE));
	if (!misfit->use.written)
		return;
	EACH(each, m->graph->events) {
		const struct event *event = *each;

		if (event->use.scope != misfit->use.scope || event->pmu != misfit->pmu ||
		    event->use.refusal)
			continue;
		map_put(m->arena, &m->refusals.refused, event->identity,
			reason_of(event->index < misfit->index ? REASON_GROUP_NOT_WHOLE
							       : REASON_GROUP_TOO_LARGE));
	}
}

bool refusal_learn(struct measurement *m, const struct open_failure *failure, struct error *error)
{
	const struct event *event = failure->event;
	int cause = failure->cause;

	if (failure->lack) {
		map_put(m->arena, &m->refusals.refused, event->key, failure->lack);
		return true;
	}
	if (is_denial(cause) && learn_of_access(m, failure))
		return true;
	if (event->use.precision && map_add(m->arena, &m->refusals.imprecise, event->key)) {
		m->vetted = (struct map){ 0 };
		return true;
	}
	if (opens_without_guest(m, failure)) {
		m->refusals.exclude_guest = true;
		return true;
	}
	errno = cause;
	if (cause == EMFILE || cause == ENFILE || cause == ENOMEM || event->index == NO_INDEX)
		return FAIL(error, ERROR_FAILED, "cannot open %s: %m", event->name);
	if (opens_without_samples(m, failure))
		map_put(m->arena, &m->refusals.refused, event->key, reason_of(REASON_ONLY_COUNTS));
	else if ((cause == EINVAL || cause == E2BIG) &&
		 !event_try(event, &m->target, failure->site))
		refuse_group(m, event);
	else
		map_put(m->arena, &m->refusals.refused, event->key,
			explain(m->arena, event, cause));
	return true;
}

/* The first core event is tried all the same, as its refusal would be that of them all. */
static bool is_vetted_by_opening(const struct measurement *m, const struct event *event)
{
	if (!m->is_hopeful || !m->holder || event->pmu->kind != PMU_CORE)
		return false;
	return event->use.need == NEED_VALUE && !event->use.written &&
	       source_of(event, &m->target) == SOURCE_PERF;
}

/* Opening a software event can be slow, and planning does not depend on it. Sampling does. */
static bool needs_vetting(const struct measurement *m, const struct event *event)
{
	if (!event->use.need || event->pmu->kind == PMU_TOOL ||
	    event->encoding.flags & EVENT_LATENCY)
		return false;
	if (m->request.vets_all)
		return true;
	if (is_vetted_by_opening(m, event))
		return false;
	return event->pmu->kind != PMU_SOFTWARE || event->use.written || event->use.sampled ||
	       source_of(event, &m->target) != SOURCE_PERF;
}

/* Before a workload is forked its thread's id is 0, which is our own. */
static struct open_failure try_alone(struct measurement *m, const struct event *event)
{
	struct open_failure failure = { .event = event };
	site_list sites = sites_of(m->scratch, event, &m->target);

	if (sites.count) {
		failure.site = sites.at[0];
		failure.cause = event_try(event, &m->target, failure.site);
	}
	arena_reset(m->scratch);
	if (sites.count && !failure.cause && !m->holder && event->pmu->kind == PMU_CORE &&
	    event->constraints.rule.quantity != QUANTITY_TOPDOWN) {
		m->holder = arena_child(m->arena);
		event_hold(m->holder, event, failure.site);
	}
	return failure;
}

bool refusal_vet(struct measurement *m, bool *learned, struct error *error)
{
	struct refusals before = m->refusals;

	*learned = false;
	EACH(event, m->graph->events) {
		struct open_failure failure;

		if (!needs_vetting(m, *event) || !map_add(m->arena, &m->vetted, (*event)->key))
			continue;
		failure = try_alone(m, *event);
		if (!failure.cause || failure.cause == ESRCH)
			continue;
		*learned = true;
		m->is_hopeful = false;
		if (!refusal_learn(m, &failure, error))
			return false;
		/* These change every event, so the rest would be tried in vain. */
		if (m->refusals.denied || m->refusals.user_only != before.user_only ||
		    m->refusals.exclude_guest != before.exclude_guest)
			break;
	}
	return true;
}
