#include "result/refine.h"

#include <math.h>

/* In a gap between turns, an event's rate is presumed to be off by half. */
#define GAP_ERROR 0.5
/* Copies that together saw this much of the work need no mending. */
#define NEARLY_ALL 0.99
/* Sets an event's own series of signs apart from the groups'. */
#define OWN_SERIES (1ULL << 32)

/* An event's copies at one site. All but `slices` are sums, with each copy weighted by its share.
 */
struct findings {
	double share;
	double shift;	  /* from the plain estimate to the better one */
	double held_back; /* the part of a shift that seems right, but its group did not take */
	double unseen;	  /* what was counted in gaps, by the plain estimate */
	double gaps;	  /* their nanoseconds */
	struct replicates errors;
	unsigned slices;
};

static struct findings gather(const struct estimator *e, const struct slicer *slicer,
			      const struct event *event, size_t site, const uint64_t *growth)
{
	struct findings all = { 0 };

	EACH(copy, e->copies[event->index]) {
		const struct group *group = &e->request->plan->groups.at[copy->group];
		const struct scaling *scaling = scaling_of(e->scaler, copy->group, site);
		struct finding found = slicer_finding(slicer, copy->group, site, copy->member);
		double count = (double)reading_of(growth, group, site)->values[copy->member];
		double shift = found.rate * (double)scaling->enabled * scaling->share - count;

		all.share += scaling->share;
		if (!scaling->enabled || scaling->is_uneven)
			continue;
		all.unseen += count * found.unseen / (double)scaling->enabled;
		all.gaps += found.unseen * scaling->share;
		if (!found.slices)
			continue;
		all.shift += found.weight * shift;
		all.held_back += (1 - found.weight) * sqrt(found.phased) * shift;
		replicates_add(&all.errors, found.errors, scaling->share);
		all.slices = MAX(all.slices, found.slices);
	}
	return all;
}

static void refine(const struct event *event, struct findings all, struct estimate *estimate,
		   struct variation *variation)
{
	struct replicates own = replicates_signs(OWN_SERIES + event->index, 0);

	if (all.share < NEARLY_ALL)
		estimate->value += all.shift / all.share;
	replicates_add(&all.errors, &own, all.held_back);
	replicates_add(&variation->errors, &all.errors, sqrt(unseen_weight(all.share)) / all.share);
	variation->squares = replicates_variance(&variation->errors);
	variation->slices = MAX(variation->slices, all.slices);
}

static void allow_for_gaps(struct findings all, struct estimate *estimate)
{
	if (all.share >= NEARLY_ALL)
		return;
	estimate->variance += pow(GAP_ERROR * all.unseen / all.share, 2);
	estimate->gaps += (uint64_t)(all.gaps / all.share);
}

void refine_estimates(const struct estimator *e, const struct slicer *slicer,
		      const uint64_t *growth, sums_fn *sums_at, void *context)
{
	EACH(each, e->request->graph->events) {
		const struct event *event = *each;
		const copy_list *copies = &e->copies[event->index];
		size_t group = copies->count ? copies->at[0].group : NO_INDEX;

		if (group == NO_INDEX || event->use.is_level)
			continue;
		for (size_t site = 0; site < e->request->plan->groups.at[group].sites.count;
		     site++) {
			struct findings all = gather(e, slicer, event, site, growth);
			struct site_sums sums;

			if (all.share == 0 || (!all.slices && all.gaps == 0))
				continue;
			sums = sums_at(context, group, site);
			allow_for_gaps(all, &sums.estimates[event->index]);
			if (all.slices)
				refine(event, all, &sums.estimates[event->index],
				       &sums.variations[event->index]);
		}
	}
}
