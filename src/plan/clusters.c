#include "plan/clusters.h"

#include <math.h>

/* Sets of events of which those that share a bin must go on doing so. */
struct links {
	member_lists varying; /* by result */
	member_lists others;
};

/*
 * What follows the clock is as well known from any group, so it binds no other event. The first
 * level of top-down keeps it all the same, so that its shares add up exactly.
 */
static struct links links_of(const struct packer *p)
{
	member_lists results = placed_inputs(p);
	struct links links = { 0 };

	PUSH(p->arena, links.others, placed_inputs_of_first_level(p));
	EACH(inputs, results) {
		members varying = { 0 }, steady = { 0 };

		EACH(input, *inputs) {
			if (follows_clock(p, *input))
				PUSH(p->arena, steady, *input);
			else
				PUSH(p->arena, varying, *input);
		}
		if (varying.count)
			PUSH(p->arena, links.varying, varying);
		if (steady.count > 1)
			PUSH(p->arena, links.others, steady);
	}
	return links;
}

static bool have_any_in_common(members a, members b)
{
	EACH(event, a)
		if (members_have(b, *event))
			return true;
	return false;
}

/* Make one list of all those that have any of `events`. The others are left empty. */
static void link_up(struct arena *arena, member_lists lists, members events)
{
	members *first = NULL;

	EACH(list, lists) {
		if (!have_any_in_common(*list, events))
			continue;
		if (!first) {
			first = list;
			continue;
		}
		*first = members_join(arena, *first, *list);
		*list = NO_MEMBERS;
	}
}

static void split_bin(struct arena *arena, members bin, struct links links, cluster_list *clusters)
{
	member_lists lists = { 0 };
	members with_slots = { 0 };

	EACH(event, bin) {
		PUSH(arena, lists, ONLY(*event));
		if (event_counts(*event, QUANTITY_SLOTS) || event_counts(*event, QUANTITY_TOPDOWN))
			PUSH(arena, with_slots, *event);
	}
	link_up(arena, lists, with_slots);
	EACH(events, links.varying)
		link_up(arena, lists, *events);
	EACH(events, links.others)
		link_up(arena, lists, *events);
	EACH(list, lists) {
		struct cluster cluster = { .events = *list };

		if (list->count)
			PUSH(arena, *clusters, CLONE(arena, &cluster));
	}
}

/* Errors of like size that are independent add as squares: n of them make one of sqrt(n). */
static void add_weights(cluster_list clusters, members inputs)
{
	double sources = 0;

	EACH(cluster, clusters)
		sources += have_any_in_common((*cluster)->events, inputs);
	EACH(cluster, clusters)
		if (have_any_in_common((*cluster)->events, inputs))
			(*cluster)->weight += 1 / sqrt(sources);
}

cluster_list clusters_of(const struct packer *p)
{
	struct links links = links_of(p);
	cluster_list clusters = { 0 };

	EACH(bin, p->bins)
		split_bin(p->arena, *bin, links, &clusters);
	EACH(inputs, links.varying)
		add_weights(clusters, *inputs);
	return clusters;
}
