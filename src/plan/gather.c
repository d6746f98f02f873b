/*
 * Events of one group are counted over the same moments, so a ratio or a difference of them has
 * no error from their being counted at different times. The first level of top-down is served first
 * and as one, since its shares name the bottleneck and must add up. Then come the metrics with the
 * fewest inputs. What has been gathered for one is not moved for another.
 */
#include <assert.h>

#include "plan/pack.h"

struct gathering {
	struct packer *p;
	size_t *bin_of; /* by event; NO_INDEX if it is in none of these bins */
	bool *locked;	/* by event: a metric that is gathered has it */
};

static bool is_movable(const struct gathering *g, const struct event *event)
{
	if (event->index == NO_INDEX || event->constraints.rule.fixed_only)
		return false;
	return !g->locked[event->index];
}

/* Put `event` in bin `to`, and `other`, which may be NULL, where that was; if the tables allow. */
static bool exchange(struct gathering *g, const struct event *event, size_t to,
		     const struct event *other)
{
	struct packer *p = g->p;
	size_t from = g->bin_of[event->index];
	members source = members_without(p->arena, p->bins.at[from], event);
	members target = members_without(p->arena, p->bins.at[to], other);
	members back = other ? ONLY(other) : NO_MEMBERS;

	if (!pack_allows(p, target, ONLY(event)) || !pack_allows(p, source, back))
		return false;
	p->bins.at[from] = members_join(p->arena, source, back);
	p->bins.at[to] = members_join(p->arena, target, ONLY(event));
	g->bin_of[event->index] = to;
	if (other)
		g->bin_of[other->index] = from;
	return true;
}

/* Move `event` into bin `to`, if need be in exchange for one that is not among `inputs`. */
static bool move(struct gathering *g, const struct event *event, size_t to, members inputs)
{
	size_t from = g->bin_of[event->index];
	members there = g->p->bins.at[to];

	assert(from < g->p->bins.count && to < g->p->bins.count);
	if (g->p->bins.at[from].count == 1) /* first fit has found no room for it elsewhere */
		return false;
	if (exchange(g, event, to, NULL))
		return true;
	EACH(other, there)
		if (is_movable(g, *other) && !members_have(inputs, *other) &&
		    exchange(g, event, to, *other))
			return true;
	return false;
}

static size_t bin_with_most(const struct gathering *g, members inputs)
{
	size_t best = NO_INDEX, most = 0;

	EACH(input, inputs) {
		size_t bin = g->bin_of[(*input)->index], count = 0;

		EACH(other, inputs)
			count += g->bin_of[(*other)->index] == bin;
		if (count > most) {
			best = bin;
			most = count;
		}
	}
	return best;
}

/* The bin that holds the inputs that cannot move, else most of them; NO_INDEX if there are two. */
static size_t home_of(const struct gathering *g, members inputs)
{
	size_t home = NO_INDEX;

	EACH(input, inputs) {
		size_t bin = g->bin_of[(*input)->index];

		if (is_movable(g, *input))
			continue;
		if (home != NO_INDEX && home != bin)
			return NO_INDEX;
		home = bin;
	}
	return home != NO_INDEX ? home : bin_with_most(g, inputs);
}

static void gather(struct gathering *g, members inputs)
{
	size_t home = home_of(g, inputs);

	if (home == NO_INDEX || !pack_allows(g->p, inputs, NO_MEMBERS))
		return;
	EACH(input, inputs)
		if (g->bin_of[(*input)->index] != home && !move(g, *input, home, inputs))
			return;
	EACH(input, inputs)
		g->locked[(*input)->index] = true;
}

static void add_inputs(const struct gathering *g, const struct output *output, members *inputs)
{
	EACH(tally, output->inputs)
		EACH(event, (*tally)->events)
			if (g->bin_of[(*event)->index] != NO_INDEX &&
			    !members_have(*inputs, *event))
				PUSH(g->p->arena, *inputs, *event);
}

static void gather_first_level(struct gathering *g)
{
	members inputs = { 0 };

	EACH(output, g->p->request->graph->outputs)
		if (output->level == 1)
			add_inputs(g, output, &inputs);
	gather(g, inputs);
}

static int by_size(const void *a, const void *b)
{
	const members *x = a, *y = b;

	return COMPARE(x->count, y->count);
}

void gather_inputs(struct packer *p)
{
	const struct graph *graph = p->request->graph;
	struct gathering g = { .p = p,
			       .bin_of = NEW_ARRAY(p->arena, size_t, graph->events.count),
			       .locked = NEW_ARRAY(p->arena, bool, graph->events.count) };
	member_lists wishes = { 0 };

	for (size_t i = 0; i < graph->events.count; i++)
		g.bin_of[i] = NO_INDEX;
	for (size_t bin = 0; bin < p->bins.count; bin++)
		EACH(event, p->bins.at[bin])
			if ((*event)->index != NO_INDEX)
				g.bin_of[(*event)->index] = bin;
	EACH(output, graph->outputs) {
		members inputs = { 0 };

		add_inputs(&g, output, &inputs);
		if (inputs.count > 1)
			PUSH(p->arena, wishes, inputs);
	}
	gather_first_level(&g);
	SORT(p->arena, wishes, by_size);
	EACH(inputs, wishes)
		gather(&g, *inputs);
}
