/* What the results of a request take from the events in a packer's bins. */
#include "plan/pack.h"

size_t *bins_by_event(const struct packer *p)
{
	size_t events = p->request->graph->events.count;
	size_t *bin_of = NEW_ARRAY(p->arena, size_t, events);

	for (size_t i = 0; i < events; i++)
		bin_of[i] = NO_INDEX;
	for (size_t bin = 0; bin < p->bins.count; bin++)
		EACH(event, p->bins.at[bin])
			if ((*event)->index != NO_INDEX)
				bin_of[(*event)->index] = bin;
	return bin_of;
}

static void add_placed(struct arena *arena, const size_t *bin_of, const struct tally *tally,
		       members *inputs)
{
	EACH(event, tally->events)
		if (bin_of[(*event)->index] != NO_INDEX && !members_have(*inputs, *event))
			PUSH(arena, *inputs, *event);
}

member_lists placed_inputs(const struct packer *p)
{
	const struct graph *graph = p->request->graph;
	const size_t *bin_of = bins_by_event(p);
	member_lists lists = { 0 };

	EACH(output, graph->outputs) {
		members inputs = { 0 };

		EACH(tally, output->inputs)
			add_placed(p->arena, bin_of, *tally, &inputs);
		PUSH(p->arena, lists, inputs);
	}
	EACH(shown, graph->shown) {
		members inputs = { 0 };

		if (shown->asked)
			add_placed(p->arena, bin_of, shown->tally, &inputs);
		PUSH(p->arena, lists, inputs);
	}
	return lists;
}

members placed_inputs_of_first_level(const struct packer *p)
{
	const size_t *bin_of = bins_by_event(p);
	members inputs = { 0 };

	EACH(output, p->request->graph->outputs) {
		if (output->level != 1)
			continue;
		EACH(tally, output->inputs)
			add_placed(p->arena, bin_of, *tally, &inputs);
	}
	return inputs;
}

static bool counts_ticks(const struct event *event)
{
	return event->constraints.rule.is_other_clock || event_counts(event, QUANTITY_CYCLES) ||
	       event_counts(event, QUANTITY_REFERENCE_CYCLES) ||
	       event_counts(event, QUANTITY_SLOTS);
}

/* A task is counted only while it runs. A CPU may be idle, and also while its sibling is not. */
bool follows_clock(const struct packer *p, const struct event *event)
{
	if (!counts_ticks(event))
		return false;
	if (!target_has_cpus(p->request->target))
		return true;
	return p->clock &&
	       p->clock->constraints.rule.whole_core == event->constraints.rule.whole_core;
}
