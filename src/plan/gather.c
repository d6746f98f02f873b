/*
 * Events of one group are counted over the same moments, so a ratio or a difference of them has
 * no error from their being counted at different times. The first level of top-down is served first
 * and as one, since its shares name the bottleneck and must add up. Then come the metrics with the
 * fewest inputs. What has been gathered for one is not moved for another. A metric whose inputs
 * cannot all share a group comes last, and gathers some of them.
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
	if (g->p->bins.at[from].count > 1 && exchange(g, event, to, NULL)) /* no bin is emptied */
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

static bool gather(struct gathering *g, members inputs)
{
	size_t home = home_of(g, inputs);

	if (home == NO_INDEX || !pack_allows(g->p, inputs, NO_MEMBERS))
		return false;
	EACH(input, inputs)
		if (g->bin_of[(*input)->index] != home && !move(g, *input, home, inputs))
			return false;
	EACH(input, inputs)
		g->locked[(*input)->index] = true;
	return true;
}

/* As many as fit of the inputs that are still free and that vary, in the formula's order. */
static void gather_part(struct gathering *g, members inputs)
{
	members part = { 0 };

	EACH(input, inputs)
		if (is_movable(g, *input) && !follows_clock(g->p, *input) &&
		    pack_allows(g->p, part, ONLY(*input)))
			PUSH(g->p->arena, part, *input);
	if (part.count > 1)
		gather(g, part);
}

static int by_size(const void *a, const void *b)
{
	const members *x = a, *y = b;

	return COMPARE(x->count, y->count);
}

void gather_inputs(struct packer *p)
{
	size_t events = p->request->graph->events.count;
	struct gathering g = { .p = p,
			       .bin_of = bins_by_event(p),
			       .locked = NEW_ARRAY(p->arena, bool, events) };
	member_lists wishes = placed_inputs(p), unmet = { 0 };
	members first_level = placed_inputs_of_first_level(p);

	if (!gather(&g, first_level))
		gather_part(&g, first_level);
	SORT(p->arena, wishes, by_size);
	EACH(inputs, wishes)
		if (inputs->count > 1 && !gather(&g, *inputs))
			PUSH(p->arena, unmet, *inputs);
	EACH(inputs, unmet)
		gather_part(&g, *inputs);
}
