/*
 * Events of one group are counted over the same moments, so a ratio or a difference of them has
 * no error from their being sampled at different times.
 */
#include "plan/pack.h"

struct gathering {
	struct packer *p;
	size_t *bin_of; /* by event; NO_INDEX if it is in none of these bins */
	bool *locked;	/* by event: a metric that is gathered has it */
};

static members without(struct arena *arena, members bin, const struct event *event)
{
	members rest = { NEW_ARRAY(arena, const struct event *, bin.count), 0, bin.count };

	EACH(member, bin)
		if (*member != event)
			rest.at[rest.count++] = *member;
	return rest;
}

static bool is_movable(const struct gathering *g, const struct event *event)
{
	return event->index != NO_INDEX && !g->locked[event->index] &&
	       !event->constraints.rule.fixed_only;
}

/* Move `event` into bin `to`, if need be in exchange for one that is not among `inputs`. */
static bool move(struct gathering *g, const struct event *event, size_t to, members inputs)
{
	struct packer *p = g->p;
	size_t from = g->bin_of[event->index];
	members *target = &p->bins.at[to], source = without(p->arena, p->bins.at[from], event);
	members moved = { &event, 1, 1 }, back = { 0 }, rest = *target;

	for (size_t i = 0;
	     !source.count || !pack_allows(p, rest, moved) || !pack_allows(p, source, back); i++) {
		while (i < target->count &&
		       (!is_movable(g, target->at[i]) || members_have(inputs, target->at[i])))
			i++;
		if (i >= target->count || !source.count)
			return false;
		back = (members){ &target->at[i], 1, 1 };
		rest = without(p->arena, *target, target->at[i]);
	}
	if (back.count)
		g->bin_of[back.at[0]->index] = from;
	g->bin_of[event->index] = to;
	p->bins.at[from] = members_join(p->arena, source, back);
	*target = members_join(p->arena, rest, moved);
	return true;
}

/* The bin that holds the inputs that cannot move, else most of them; NO_INDEX if there are two. */
static size_t home_of(const struct gathering *g, members inputs)
{
	size_t home = NO_INDEX, most = 0;
	bool forced = false;

	EACH(input, inputs) {
		size_t bin = g->bin_of[(*input)->index], here = 0;

		EACH(other, inputs)
			here += g->bin_of[(*other)->index] == bin;
		if (!is_movable(g, *input) && forced && bin != home)
			return NO_INDEX;
		if (!is_movable(g, *input) || (!forced && here > most))
			home = bin;
		forced |= !is_movable(g, *input);
		most = MAX(most, here);
	}
	return home;
}

static void gather(struct gathering *g, members inputs)
{
	size_t home = pack_allows(g->p, inputs, (members){ 0 }) ? home_of(g, inputs) : NO_INDEX;

	if (home == NO_INDEX)
		return;
	EACH(input, inputs)
		if (g->bin_of[(*input)->index] != home && !move(g, *input, home, inputs))
			return;
	EACH(input, inputs)
		g->locked[(*input)->index] = true;
}

static int by_size(const void *a, const void *b)
{
	const members *x = a, *y = b;

	return COMPARE(x->count, y->count);
}

void gather_inputs(struct packer *p)
{
	const struct graph *graph = p->request->graph;
	struct gathering g = { p, NEW_ARRAY(p->arena, size_t, graph->events.count),
			       NEW_ARRAY(p->arena, bool, graph->events.count) };
	bins wishes = { 0 };

	for (size_t i = 0; i < graph->events.count; i++)
		g.bin_of[i] = NO_INDEX;
	for (size_t bin = 0; bin < p->bins.count; bin++)
		EACH(event, p->bins.at[bin])
			if ((*event)->index != NO_INDEX)
				g.bin_of[(*event)->index] = bin;
	EACH(output, graph->outputs) {
		members inputs = { 0 };

		EACH(tally, output->inputs)
			EACH(event, (*tally)->events)
				if (g.bin_of[(*event)->index] != NO_INDEX &&
				    !members_have(inputs, *event))
					PUSH(p->arena, inputs, *event);
		if (inputs.count > 1)
			PUSH(p->arena, wishes, inputs);
	}
	SORT(p->arena, wishes, by_size);
	EACH(inputs, wishes)
		gather(&g, *inputs);
}
