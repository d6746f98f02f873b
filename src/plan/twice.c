/*
 * An estimate's error grows with the wait between its event's turns. So the clusters that weigh
 * most in the results get two turns in a rotation, half of it apart. They take the room that is
 * spare, and a group or two more if that gains more than the others lose.
 *
 * The cost of a plan is the sum of each cluster's weight times the turns that it waits. With two
 * counters, and weights of 8 for {a, b} and of 1 for each other event:
 *
 *     {a, b} {c, d} {e, f}            8 * 2 + 4 * 2 = 24
 *     {a, b} {c, d} {a, b} {e, f}     8 * 1 + 4 * 3 = 20
 */
#include "plan/clusters.h"

#define MOST_FURTHER_GROUPS 2
/* More groups must lower the cost to this share, as a short run then misses more of them. */
#define COST_WITH_FURTHER_GROUPS 0.95
/* Only so many clusters are considered, the best first, which bounds the time to plan. */
#define MOST_CANDIDATES 16

struct layout {
	member_lists bins;
	double cost;
};

static int largest_first(const void *a, const void *b)
{
	const struct cluster *x = *(struct cluster *const *)a, *y = *(struct cluster *const *)b;

	return COMPARE(y->events.count, x->events.count);
}

static int best_buy_first(const void *a, const void *b)
{
	const struct cluster *x = *(struct cluster *const *)a, *y = *(struct cluster *const *)b;

	return COMPARE(y->weight / (double)y->events.count, x->weight / (double)x->events.count);
}

static void fit_first(const struct packer *p, member_lists *bins, members events)
{
	EACH(bin, *bins) {
		if (pack_allows(p, *bin, events)) {
			*bin = members_join(p->arena, *bin, events);
			return;
		}
	}
	PUSH(p->arena, *bins, events);
}

/* `bins` begins with `twins` of them and then their copies, which are moved half a rotation on. */
static member_lists spread_out(struct arena *arena, member_lists bins, size_t twins)
{
	size_t middle = twins + bins.count / 2;
	member_lists order = { 0 };

	for (size_t i = 0; i < middle; i++)
		if (i < twins || i >= 2 * twins)
			PUSH(arena, order, bins.at[i]);
	for (size_t i = twins; i < bins.count; i++)
		if (i < 2 * twins || i >= middle)
			PUSH(arena, order, bins.at[i]);
	return order;
}

static double cost_of(cluster_list clusters, size_t bins)
{
	size_t whole_wait = bins - 1, half_wait = whole_wait / 2;
	double cost = 0;

	EACH(cluster, clusters)
		cost += (*cluster)->weight *
			(double)((*cluster)->is_twice ? half_wait : whole_wait);
	return cost;
}

static struct layout lay_out(const struct packer *p, cluster_list clusters)
{
	member_lists bins = { 0 };
	size_t twins;

	EACH(cluster, clusters)
		if ((*cluster)->is_twice)
			fit_first(p, &bins, (*cluster)->events);
	twins = bins.count;
	for (size_t i = 0; i < twins; i++)
		PUSH(p->arena, bins, bins.at[i]);
	EACH(cluster, clusters)
		if (!(*cluster)->is_twice)
			fit_first(p, &bins, (*cluster)->events);
	return (struct layout){ .bins = spread_out(p->arena, bins, twins),
				.cost = cost_of(clusters, bins.count) };
}

static bool has_too_many_descriptors(const struct packer *p, member_lists bins)
{
	size_t descriptors = 0;

	EACH(bin, bins)
		descriptors += p->base.count + bin->count;
	return target_has_cpus(p->request->target) && descriptors > MOST_DESCRIPTORS_OF_A_CPU;
}

/* Copy the best clusters for as long as all fit into `most_bins`. `plain` is the plan without. */
static struct layout copy_what_fits(const struct packer *p, cluster_list clusters,
				    struct layout plain, size_t most_bins)
{
	struct layout best = plain;
	cluster_list candidates = { 0 };

	EACH(cluster, clusters) {
		(*cluster)->is_twice = false;
		if ((*cluster)->weight > 0)
			PUSH(p->arena, candidates, *cluster);
	}
	SORT(p->arena, candidates, best_buy_first);
	candidates.count = MIN(candidates.count, MOST_CANDIDATES);
	EACH(candidate, candidates) {
		struct layout tried;

		(*candidate)->is_twice = true;
		tried = lay_out(p, clusters);
		if (tried.bins.count > most_bins || has_too_many_descriptors(p, tried.bins))
			(*candidate)->is_twice = false;
		else
			best = tried;
	}
	return best;
}

member_lists bins_with_second_turns(const struct packer *p)
{
	struct layout plain = { 0 }, best;
	cluster_list clusters;

	if (p->bins.count < 2 || has_too_many_descriptors(p, p->bins))
		return plain.bins;
	clusters = clusters_of(p);
	SORT(p->arena, clusters, largest_first);
	plain.cost = cost_of(clusters, p->bins.count);
	best = copy_what_fits(p, clusters, plain, p->bins.count);
	for (size_t more = 1; more <= MOST_FURTHER_GROUPS; more++) {
		struct layout longer = copy_what_fits(p, clusters, plain, p->bins.count + more);

		if (longer.cost < COST_WITH_FURTHER_GROUPS * best.cost)
			best = longer;
	}
	return best.bins;
}
