/*
 * From samples to estimates. A sample stands for its period, so the sum of a bucket's periods is
 * its count, and the sum of their squares is that count's variance. Two things are then made up
 * for:
 *
 * - Multiplexing. The events are counted as well as sampled, so the scale of the whole run is
 * known. It holds for a bucket whose work fell evenly into the groups' turns. Each group has a
 * clock, whose samples show whether it did; where they clearly show otherwise, they give the scale.
 * - Lost samples, which are taken to be like the others.
 * - Interrupts that come late, so that each sample stands for more than its period.
 *
 * What was counted and is in no sample for another reason is not shared out, since it was most
 * likely somewhere else: in the kernel, or in threads that ended before their first period did.
 */
#include "profile/weights.h"

#include <math.h>

/* With these added, no samples at all have a margin too, as by Poisson's law. */
#define PRIOR_SAMPLES 2.35
/* In standard deviations. */
#define CLEARLY_UNEVEN 3
/* A count is worth a note if this much of it, and at least so many periods, is in no sample. */
#define NOTABLE_UNSEEN 0.05
#define NOTABLE_PERIODS 20

void sample_sum_add(struct sample_sum *sum, struct sample_sum more)
{
	sum->samples += more.samples;
	sum->periods += more.periods;
	sum->squares += more.squares;
}

struct sample_sum samples_of_event(const struct weights *w, const struct event *event,
				   const struct sample_sum *slots)
{
	struct sample_sum sum = { 0 };

	EACH(copy, w->copies[event->index])
		sample_sum_add(&sum, slots[slot_of_member(w, copy->group, copy->member)]);
	return sum;
}

static struct sample_sum *slots_of_cgroup(const struct weights *w, int cgroup)
{
	return w->sampled + (size_t)(cgroup + 1) * w->slots;
}

/* A clock counts all the time, and only its samples heed what is excluded. */
bool counts_more_than_it_samples(const struct event *event)
{
	return event_is_clock(event) &&
	       event->encoding.flags & (EXCLUDE_USER | EXCLUDE_KERNEL | EXCLUDE_IDLE);
}

/* The kernel does not say whose samples were lost, but an event's count shows what it lacks. */
static double scale_for_losses(const struct weights *w, const struct event *event,
			       const struct event_weight *weight)
{
	struct sampler_totals totals = w->run.profile->totals;
	uint64_t peers =
		counts_more_than_it_samples(event) ? totals.taken : weight->sampled.samples;
	double most;

	if (weight->sampled.periods <= 0 || !peers)
		return 1;
	most = 1 + (double)totals.lost / (double)peers;
	return MAX(MIN(weight->counted / weight->sampled.periods, most), 1);
}

static void weigh_event(struct weights *w, int cgroup, const struct event *event,
			const struct estimate *whole)
{
	struct event_weight *weight = weight_of(w, cgroup, event);

	*weight = (struct event_weight){
		.whole = whole,
		.counted = whole->pooled,
		.sampled = samples_of_event(w, event, slots_of_cgroup(w, cgroup)),
		.takes_all = sampling_period(&w->run.profile->sampling, event) == 1,
	};
	weight->scale = scale_for_losses(w, event, weight);
	if (weight->counted > 0 && event->pmu->kind != PMU_SOFTWARE)
		weight->scale *= whole->value / weight->counted;
}

/* The period that the sample after the last would most likely have had. */
static double usual_period(const struct weights *w, const struct event *event,
			   const struct event_weight *weight)
{
	if (weight->sampled.periods > 0)
		return weight->sampled.squares / weight->sampled.periods;
	return MIN((double)sampling_period(&w->run.profile->sampling, event), weight->counted);
}

/* The part of an event's count that is in no sample; 0 if it is only a few periods. */
static double unseen_share(const struct weights *w, const struct event *event)
{
	double counted = 0, unseen = 0, period = 0;

	for (int cgroup = -1; cgroup < (int)w->run.request.target->cgroups.count; cgroup++) {
		const struct event_weight *weight = weight_of(w, cgroup, event);

		if (!weight->sampled.samples && !event_is_clock(event))
			continue;
		counted += weight->counted;
		unseen += weight->counted -
			  weight->sampled.periods * scale_for_losses(w, event, weight);
		period = MAX(period, usual_period(w, event, weight));
	}
	return unseen > NOTABLE_PERIODS * period && counted > 0 ? unseen / counted : 0;
}

/* If the clock saw all the time, no thread was too short: the event's interrupts came late. */
static bool interrupts_came_late(const struct weights *w, const struct event *event)
{
	const struct tally *time = w->run.request.graph->time;

	if (event->pmu->kind != PMU_CORE || unseen_share(w, event) <= NOTABLE_UNSEEN)
		return false;
	return !time->refusal && unseen_share(w, time->events.at[0]) <= NOTABLE_UNSEEN;
}

static void scale_to_count(struct weights *w, const struct event *event)
{
	for (int cgroup = -1; cgroup < (int)w->run.request.target->cgroups.count; cgroup++) {
		struct event_weight *weight = weight_of(w, cgroup, event);

		if (weight->whole && weight->sampled.periods > 0)
			weight->scale = weight->whole->value / weight->sampled.periods;
	}
}

static void count_threads(struct weights *w)
{
	EACH(count, w->run.profile->by_thread) {
		const struct group *group = &w->run.request.plan->groups.at[count->stream.group];
		const struct event *event = group->members.at[count->stream.member];

		if (event->index != NO_INDEX)
			weight_of(w, count->stream.cgroup, event)->threads++;
	}
}

struct weights *weights_new(struct arena *arena, const struct profiled_run *run)
{
	const struct graph *graph = run->request.graph;
	const struct plan *plan = run->request.plan;
	size_t cgroups = run->request.target->cgroups.count + 1;
	struct weights *w = NEW(arena, struct weights);

	w->run = *run;
	w->copies = copies_in_plan(arena, graph, plan);
	w->events = graph->events.count;
	w->first_slot = NEW_ARRAY(arena, size_t, plan->groups.count);
	for (size_t i = 0; i < plan->groups.count; i++) {
		w->first_slot[i] = w->slots;
		w->slots += plan->groups.at[i].members.count;
	}
	w->sampled = NEW_ARRAY(arena, struct sample_sum, cgroups * w->slots);
	w->of_event = NEW_ARRAY(arena, struct event_weight, cgroups * w->events);
	EACH(count, run->profile->by_stack) {
		struct stream stream = count->stream;
		struct sample_sum *slots = slots_of_cgroup(w, stream.cgroup);

		sample_sum_add(&slots[slot_of_member(w, stream.group, stream.member)], count->sum);
	}
	for (int cgroup = -1; cgroup < (int)run->request.target->cgroups.count; cgroup++) {
		const struct estimate *counted = aggregator_counted(run->counted, cgroup);

		if (!counted)
			continue;
		EACH(event, graph->events)
			weigh_event(w, cgroup, *event, &counted[(*event)->index]);
	}
	EACH(event, graph->events)
		if (interrupts_came_late(w, *event))
			scale_to_count(w, *event);
	count_threads(w);
	return w;
}

double weights_apply(const struct weights *w, const struct tally *tally,
		     const struct profile_count *count)
{
	const struct group *group = &w->run.request.plan->groups.at[count->stream.group];

	EACH(event, tally->events)
		if (*event == group->members.at[count->stream.member])
			return count->sum.periods *
			       weight_of(w, count->stream.cgroup, *event)->scale;
	return 0;
}

/* The samples of the clock of an event's family: in the groups that have it, and in the others. */
struct turns {
	struct sample_sum with, without;
};

static struct turns turns_of(const struct weights *w, const struct event *event,
			     const struct sample_sum *slots)
{
	const struct plan *plan = w->run.request.plan;
	const copy_list *copies = &w->copies[event->index];
	size_t family = plan->groups.at[copies->at[0].group].family;
	struct turns turns = { 0 };

	for (size_t i = family; i < plan->groups.count && plan->groups.at[i].family == family;
	     i++) {
		struct sample_sum *side = &turns.without;

		if (plan->groups.at[i].clock == NO_INDEX)
			continue;
		EACH(copy, *copies)
			if (copy->group == i)
				side = &turns.with;
		sample_sum_add(side, slots[slot_of_member(w, i, plan->groups.at[i].clock)]);
	}
	return turns;
}

/* How much of a bucket's work an event saw, over how much of the whole run's it saw. */
struct exposure {
	double ratio, relative_variance;
};

static struct exposure exposure_of(const struct weights *w, int cgroup, const struct event *event,
				   const struct sample_sum *slots)
{
	struct turns here = turns_of(w, event, slots);
	struct turns all = turns_of(w, event, slots_of_cgroup(w, cgroup));
	struct exposure even = { .ratio = 1 };
	double work = here.with.periods + here.without.periods, usual, own, noise;

	if (w->run.request.options.no_scale || all.with.periods <= 0 || all.without.periods <= 0 ||
	    work <= 0)
		return even;
	usual = all.with.periods / (all.with.periods + all.without.periods);
	own = here.with.periods / work;
	noise = (here.with.squares + here.without.squares) / (work * work);
	if (fabs(own - usual) < CLEARLY_UNEVEN * sqrt(usual * (1 - usual) * noise))
		return even;
	if (here.with.samples < LEAST_SAMPLES)
		return (struct exposure){ 0 };
	return (struct exposure){ .ratio = own / usual,
				  .relative_variance = (1 - own) / own * noise };
}

/* As where a hypervisor offers counters, but not their interrupts. */
static bool gave_no_samples(const struct weights *w, const struct event *event,
			    const struct event_weight *weight)
{
	uint64_t period = MAX(sampling_period(&w->run.profile->sampling, event), 1);

	return !weight->sampled.samples && !event_is_clock(event) &&
	       weight->counted > (double)(NOTABLE_PERIODS * period);
}

/* When an event was counted holds for every bucket; its value and its errors do not. */
static struct estimate circumstances_of(const struct estimate *whole)
{
	if (!whole)
		return (struct estimate){ 0 };
	return (struct estimate){ .enabled = whole->enabled,
				  .running = whole->running,
				  .covered = whole->covered,
				  .whole = whole->whole,
				  .unplaced = whole->unplaced,
				  .readings = whole->readings,
				  .cause = whole->cause,
				  .cpu = whole->cpu };
}

/* Samples are lost in bursts, so a bucket may have had all of those, or none. */
static double variance_of_losses(const struct weights *w, const struct event *event,
				 const struct event_weight *weight, struct sample_sum sum)
{
	double made_up, share, margin;

	if (sum.samples == weight->sampled.samples)
		return 0;
	made_up = weight->scale * weight->sampled.periods *
		  (1 - 1 / scale_for_losses(w, event, weight));
	share = sum.periods / weight->sampled.periods;
	margin = made_up * MAX(share, 1 - share);
	return margin * margin / 4;
}

struct estimate estimate_from_samples(const struct weights *w, int cgroup,
				      const struct event *event, const struct sample_sum *slots)
{
	const struct event_weight *weight = weight_of(w, cgroup, event);
	struct estimate estimate = circumstances_of(weight->whole);
	struct sample_sum sum = samples_of_event(w, event, slots);
	double period = usual_period(w, event, weight), scale;
	struct exposure exposure;

	if (!estimate.covered || cause_spoils(estimate.cause) || !w->copies[event->index].count)
		return estimate;
	exposure = exposure_of(w, cgroup, event, slots);
	if (gave_no_samples(w, event, weight)) {
		estimate.cause = CAUSE_NO_SAMPLES;
		return estimate;
	}
	if (exposure.ratio == 0) {
		estimate.cause = CAUSE_MISSED_TURNS;
		return estimate;
	}
	scale = weight->scale / exposure.ratio;
	estimate.value = scale * sum.periods;
	estimate.variance = scale * scale * (sum.squares + PRIOR_SAMPLES * period * period);
	if (weight->takes_all) /* only what is missing is in doubt */
		estimate.variance *= MAX(1 - 1 / scale, 0);
	estimate.variance += estimate.value * estimate.value * exposure.relative_variance;
	estimate.variance += variance_of_losses(w, event, weight, sum);
	return estimate;
}

/*
 * Every thread begins its first period as it starts. Threads that do the same are then sampled at
 * the same faults, so their errors of up to a period each add up, and do not cancel.
 */
double variance_of_repeats(const struct weights *w, int cgroup, const struct event *event)
{
	const struct event_weight *weight = weight_of(w, cgroup, event);
	double threads = (double)weight->threads;
	double period = weight->scale * usual_period(w, event, weight);

	if (event->pmu->kind != PMU_SOFTWARE || event_is_clock(event) || weight->takes_all ||
	    target_has_cpus(w->run.request.target))
		return 0;
	return threads * MAX(threads - 1, 0) * period * period / 4;
}

double weights_unseen_share(const struct weights *w, const struct event *event)
{
	return counts_more_than_it_samples(event) ? 0 : unseen_share(w, event);
}

static void note_unseen(const struct weights *w, const struct event *event)
{
	enum reason_code code = REASON_UNSEEN;
	double share = unseen_share(w, event);

	if (counts_more_than_it_samples(event)) {
		if (target_has_cpus(w->run.request.target) ||
		    !(event->encoding.flags & EXCLUDE_KERNEL))
			return;
		code = REASON_UNSEEN_IN_KERNEL;
	}
	if (share > NOTABLE_UNSEEN && !interrupts_came_late(w, event))
		NOTE(w->run.request.notes, code, .text = event->name,
		     .number = (int)(100 * share + 0.5));
}

double weights_throttled_share(const struct weights *w)
{
	double throttled = (double)w->run.profile->totals.throttled_time, sampled = 0;

	if (throttled == 0)
		return 0;
	for (int cgroup = -1; cgroup < (int)w->run.request.target->cgroups.count; cgroup++)
		EACH(clock, w->run.request.graph->time->events)
			sampled += weight_of(w, cgroup, *clock)->sampled.periods;
	return throttled / (throttled + sampled);
}

void weights_explain(const struct weights *w)
{
	struct sampler_totals totals = w->run.profile->totals;
	struct notes *notes = w->run.request.notes;

	if (totals.lost)
		NOTE(notes, REASON_SAMPLES_LOST, .number = (double)totals.lost,
		     .other = 100 * (double)totals.lost / (double)(totals.lost + totals.taken));
	if (totals.throttles)
		NOTE(notes, REASON_THROTTLED, .number = (double)totals.throttles);
	if (weights_throttled_share(w) > NOTABLE_UNSEEN) /* that is why some is in no sample */
		return;
	EACH(event, w->run.request.graph->events)
		if (w->copies[(*event)->index].count)
			note_unseen(w, *event);
}
