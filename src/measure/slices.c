/*
 * When the groups that take turns are read between snapshots, and shuffled. result/slicer.h and
 * count/shuffle.h say what for.
 */
#include "base/chance.h"
#include "measure/measurement.h"
#include "measure/roster.h"
#include "plan/reading.h"

/* A slice lasts a rotation or more, and grows with the run: 128 are enough to judge it by. */
#define SHORTEST_SLICE (32 * MILLISECOND)
#define LONGEST_SLICE SECOND
#define SLICES_OF_A_RUN 128
/* Slices take at most this small a share of the time. */
#define COST_RATIO 200
/* Groups that fit the counters take turns only if another tool comes. */
#define QUIET_SLICE (250 * MILLISECOND)

/* Slices that each end in a pause, once they have looked alike; and otherwise one in so many. */
#define PAUSES_ON_SUSPICION 24
#define SLICES_FOR_A_PAUSE 32

struct rotation {
	uint64_t turn, length; /* the longest of each; both 0 if no group needs counters */
};

static struct rotation rotation_of(const struct plan *plan)
{
	struct rotation longest = { 0 };

	EACH(group, plan->groups) {
		uint64_t turn;

		if (!group_needs_counters(group))
			continue;
		turn = pmu_turn(group->members.at[0]->pmu);
		longest.turn = MAX(longest.turn, turn);
		longest.length = MAX(longest.length, turn * group->rivals);
	}
	return longest;
}

static bool has_rivals(const struct plan *plan)
{
	EACH(group, plan->groups)
		if (group->rivals > 1)
			return true;
	return false;
}

bool measure_takes_slices(const struct measurement *m)
{
	/* The rows of a command's threads are pieced together only at a snapshot. */
	if (m->target.kind == TARGET_SELF || (m->request.target.every_thread && m->first))
		return false;
	/* A profile's samples show how the turns fell, and its recording has one reading. */
	if (m->request.selection.sampled)
		return false;
	if (m->plan->passes > 1 || m->request.result.no_scale)
		return false;
	EACH(group, m->plan->groups)
		if (group_needs_counters(group))
			return true;
	return false;
}

static uint64_t draw(struct slicing *slicing)
{
	return chance_of(slicing->draws++);
}

/* The length varies, or slices could themselves beat with the program. */
static void schedule(struct measurement *m, uint64_t now)
{
	struct slicing *slicing = &m->slicing;
	uint64_t length = MIN((now - slicing->since) / SLICES_OF_A_RUN, LONGEST_SLICE);

	if (slicing->takes_turns)
		length = MAX(length, MAX(rotation_of(m->plan).length, SHORTEST_SLICE));
	else
		length = MAX(length, QUIET_SLICE);
	length = MAX(length, COST_RATIO * slicing->cost);
	slicing->slice_at = now + length + draw(slicing) % (length / 2);
}

void slices_switch(struct measurement *m)
{
	struct slicing *slicing = &m->slicing;

	slices_end_pause(m);
	slicing->slice_at = NEVER;
	if (!m->on || slicing->is_off || !measure_takes_slices(m))
		return;
	slicing->since = system_now();
	slicing->takes_turns |= has_rivals(m->plan);
	schedule(m, slicing->since);
}

void slices_end_pause(struct measurement *m)
{
	if (!m->slicing.resume_at)
		return;
	EACH(part, m->parts)
		if ((*part)->counters)
			counters_resume((*part)->counters);
	m->slicing.resume_at = 0;
}

uint64_t slices_due(const struct measurement *m)
{
	if (!m->on)
		return NEVER;
	return m->slicing.resume_at ? m->slicing.resume_at : m->slicing.slice_at;
}

/* A task's group on one core type always misses the time that the task is on the other. */
static bool missed_turns(const struct part *part)
{
	EACH(group, part->plan->groups) {
		for (size_t site = 0; !group->part_time && site < group->sites.count; site++) {
			const struct reading *reading = reading_of(part->slice, group, site);

			if (reading->running < reading->enabled)
				return true;
		}
	}
	return false;
}

static void take_slice(struct measurement *m, struct part *part)
{
	struct slicing *slicing = &m->slicing;

	if (!part->slice)
		part->slice = readings_new(part->arena, part->plan);
	if (part == m->first && m->roster)
		roster_read_slice(m->roster, part->counters, part->slice);
	else
		counters_read_slice(part->counters, part->slice);
	slicing->takes_turns |= missed_turns(part);
	if (!slicing->takes_turns)
		return;
	feed_slice(part->feed, part->slice);
	if (slicing->hook && part == m->first)
		slicing->hook(slicing->context, part->slice);
}

/* A pause of one to two turns puts the rotation back by one, half of the time. */
static void start_pause(struct measurement *m, uint64_t now)
{
	uint64_t turn = rotation_of(m->plan).turn, chance = draw(&m->slicing);

	EACH(part, m->parts)
		counters_pause((*part)->counters, chance);
	assert(turn > 0);
	m->slicing.resume_at = now + turn + draw(&m->slicing) % turn;
}

/*
 * Even turns are the most accurate, unless the program is in step with them. Then its slices look
 * alike; and so do those of steady work, which a pause cannot harm.
 */
static bool wants_pause(struct measurement *m)
{
	struct slicing *slicing = &m->slicing;

	EACH(part, m->parts)
		if (feed_looks_steady((*part)->feed))
			slicing->pauses_left = PAUSES_ON_SUSPICION;
	if (!slicing->pauses_left)
		return ++slicing->even_slices % SLICES_FOR_A_PAUSE == 0;
	slicing->pauses_left--;
	return true;
}

void slices_run(struct measurement *m, uint64_t now)
{
	struct slicing *slicing = &m->slicing;
	uint64_t cost;

	if (slicing->resume_at) {
		slices_end_pause(m);
		return;
	}
	EACH(part, m->parts)
		take_slice(m, *part);
	/* If we wake late, so might the end of a pause. */
	if (has_rivals(m->plan) && wants_pause(m) &&
	    now - slicing->slice_at <= rotation_of(m->plan).turn / 2 + MILLISECOND)
		start_pause(m, now);
	/* Being put off the CPU is no cost, so one slow slice can only double it. */
	cost = system_now() - now;
	slicing->cost = MIN(cost, 2 * slicing->cost + SHORTEST_SLICE / COST_RATIO);
	schedule(m, now);
}
