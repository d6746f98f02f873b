/* Why an event cannot be counted for a request, or may mislead if it is. */
#include "base/text.h"
#include "machine/uncore.h"
#include "resolve/resolver.h"
#include "tool/tool.h"

static bool counts_whole_machine(const struct target *target, const struct event *event)
{
	return target->kind == TARGET_CPUS &&
	       (!target->cgroups.count || event->use.cgroup == NO_CGROUP);
}

static const struct reason *refusal_by_kernel(const struct resolver *r, const struct event *event)
{
	if (r->refusals->denied)
		return r->refusals->denied;
	if (event->pmu->kind == PMU_UNCORE && !counts_whole_machine(r->target, event))
		return reason_of(REASON_NEEDS_MACHINE);
	if (uncore_is_elsewhere(r->arena, event->pmu, r->target->cpus))
		return reason_of(REASON_OTHER_CPUS);
	if (r->refusals->user_only &&
	    (!(event->encoding.flags & EXCLUDE_KERNEL) || event_is_kernel_only(event)))
		return reason_of(REASON_NEEDS_KERNEL_MODE);
	return NULL;
}

const struct reason *event_refusal(const struct resolver *r, const struct event *event)
{
	const struct refusals *refusals = r->refusals;
	const struct reason *reason = map_get(&refusals->refused, event->identity);

	if (!reason)
		reason = map_get(&refusals->refused, event->key);
	if (!reason && r->selection->sampled)
		reason = why_not_sampled(event);
	if (!reason && event->pmu->kind == PMU_TOOL)
		reason = tool_refusal(event->encoding.config[0], r->target);
	else if (!reason)
		reason = refusal_by_kernel(r, event);
	if (reason)
		return reason;
	if (event->encoding.flags & EVENT_LATENCY && !r->selection->sample_latency)
		return event->use.latency < 0 ? reason_of(REASON_NO_TABLE_LATENCY) : NULL;
	if (refusals->recorded && !map_get(refusals->recorded, event->key))
		return reason_of(REASON_NOT_RECORDED);
	return NULL;
}

const struct reason *reason_from_error(struct arena *arena, const struct error *error)
{
	enum reason_code code = REASON_BAD_DEFINITION;

	if (error->code == REASON_UNKNOWN_EVENT || error->code == REASON_NO_COUNTERS ||
	    error->code == REASON_NOT_RECORDED)
		return reason_of(error->code);
	if (error->code == REASON_NO_PMU)
		code = REASON_NO_PMU_IN_WORDS;
	else if (error->code == REASON_NO_DRIVER)
		code = REASON_NO_DRIVER_IN_WORDS;
	return NEW_REASON(arena, code, .text = text_copy(arena, error->message));
}

/* Why an event that counts may not mean here what the formulas take it to. */
const struct reason *event_doubt(const struct resolver *r, const struct event *event)
{
	enum topdown_way way = r->selection->topdown;
	bool follows_tasks = !target_has_cpus(r->target) ||
			     (r->target->cgroups.count && event->use.cgroup != NO_CGROUP);

	/*
	 * At each task switch the kernel saves and restores the 8-bit fractions, so a burst of less
	 * than 1/510 of the slots so far is rounded away.
	 */
	if (event->constraints.rule.quantity == QUANTITY_TOPDOWN &&
	    (way == TOPDOWN_GENERAL || (way == TOPDOWN_AUTO && follows_tasks)))
		return reason_of(REASON_FRACTIONS);
	if (event->constraints.rule.whole_core && r->selection->split_instances)
		return reason_of(REASON_WHOLE_CORE);
	return NULL;
}
