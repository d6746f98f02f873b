/*
 * One thread's share of inherited events, and the shadows that tell it while others still run.
 *
 * Shadows are opened only if readings are taken while the target runs, or final counts may not
 * come. A hardware event's takes a counter, so a root gets those only once it has descendants. And
 * opening one on a running thread makes the kernel take its events off and on, by which a
 * tracepoint that is firing just then is missed or counted twice. So a thread that ends young never
 * gets any.
 */
#include <errno.h>
#include <string.h>

#include "count/census_state.h"
#include "count/thread_log.h"
#include "machine/tasks.h"
#include "tool/clock.h"

#define YOUTH (2 * MILLISECOND)

static void set_difference(const struct group *group, struct reading *rest,
			   const struct reading *whole, const struct reading *part)
{
	rest->state = whole->state;
	rest->enabled = excess(whole->enabled, part->enabled);
	rest->running = excess(whole->running, part->running);
	for (size_t i = 0; i < group->members.count; i++)
		rest->values[i] = excess(whole->values[i], part->values[i]);
}

static void close_shadow(void *instance)
{
	instance_close(instance);
}

static struct instance *open_alone(const struct census *census, struct tracked *tracked,
				   const struct slot *slot)
{
	struct counters alone = *census->counters;
	struct target target = *alone.request.target;
	struct instance *shadow = NEW(tracked->shadows, struct instance);
	struct open_failure failure = { 0 };

	/* It is not inherited, so no fork can disturb it, and there is no need to try again. */
	target.kind = TARGET_WORKLOAD;
	target.inherit = false;
	target.threads = (thread_list){ .at = &tracked->thread, .count = 1 };
	alone.request.target = &target;
	alone.request.hears_exits = false;
	alone.request.stock = NULL;
	alone.request.plan = census->plan;
	alone.request.start_on_exec &= !alone.started;
	*shadow = instance_new(tracked->shadows, slot->group, slot->site, census->buffer);
	arena_defer(tracked->shadows, close_shadow, shadow);
	if (instance_open(shadow, &alone, &failure) &&
	    leaves_spare_descriptors(shadow->fds[shadow->opened - 1]))
		return shadow;
	tracked->has_ended |= failure.cause == ESRCH;
	instance_close(shadow);
	return NULL;
}

static void shadow_open(struct census *census, struct tracked *tracked, size_t index)
{
	const struct counters *counters = census->counters;
	const struct slot *slot = &census->slots.at[index];
	struct share *share = &tracked->shares[index];
	struct lineage *lineage = tracked->lineages ? &tracked->lineages[index] : NULL;

	if (share->shadow || tracked->has_ended || (lineage && !lineage->instance))
		return;
	if (lineage && !counters->request.hears_exits) /* it is counted alone already */
		return;
	if (!tracked->shadows)
		tracked->shadows = arena_child(census->arena);
	share->shadow = open_alone(census, tracked, slot);
	if (!share->shadow)
		return;
	share->is_late = counters->on;
	if (lineage && counters->started) {
		instance_read(lineage->instance, counters->on);
		share->base = reading_new(census->arena, slot->group);
		set_difference(slot->group, share->base, lineage->instance->last, lineage->ended);
	}
	if (counters->on)
		instance_switch(share->shadow, true);
}

static void shadow_all(struct census *census, struct tracked *tracked)
{
	for (size_t i = 0; tracked && i < census->slots.count; i++)
		shadow_open(census, tracked, i);
}

bool shadows_are_needed(const struct census *census)
{
	return census->counters->request.reads_running_tasks || census->has_gaps;
}

void shadows_for_root(struct census *census, struct tracked *root)
{
	for (size_t i = 0; i < census->slots.count; i++)
		if (census->slots.at[i].is_free)
			shadow_open(census, root, i);
}

/*
 * A switch between two tasks whose events are all inherited may swap them, and then mix up the
 * counts of groups that have taken turns. Where the log cannot prevent that, one event of its own
 * does.
 */
static bool may_be_swapped(const struct census *census)
{
	return census->has_hardware && census->counters->request.hears_exits &&
	       !(census->log && thread_log_stops_swaps(census->log));
}

static void await_age(struct census *census, struct tracked *born)
{
	born->shadows_due = system_now() + YOUTH;
	PUSH(census->arena, census->young, born);
}

void shadows_for_born(struct census *census, struct tracked *born)
{
	if (!census->counters->on || may_be_swapped(census))
		shadow_open(census, born, CLOCK_SLOT);
	if (born->has_ended || !shadows_are_needed(census))
		return;
	shadow_all(census, born->root);
	for (size_t i = 0; !born->root && i < census->roots.count; i++)
		shadow_all(census, census->roots.at[i]);
	if (!census->counters->on || census->has_gaps)
		shadow_all(census, born);
	else
		await_age(census, born);
}

uint64_t census_next_look(const struct census *census)
{
	return census && census->young.count ? census->young.at[0]->shadows_due : UINT64_MAX;
}

/* One that has had little but a wait for a CPU may yet end young. */
static bool has_grown_up(struct census *census, const struct tracked *born)
{
	const char *procfs = census->counters->request.machine->procfs;
	uint64_t time = 0;
	bool is_young = task_run_time(census->scratch, procfs, born->thread.tid, &time) &&
			time < YOUTH &&
			task_state(census->scratch, procfs, born->thread.tid) == 'R';

	arena_reset(census->scratch);
	return !is_young;
}

void census_look(struct census *census, uint64_t due)
{
	size_t seen = 0;

	if (!census || census_next_look(census) > due)
		return;
	census_poll(census);
	while (seen < census->young.count && census->young.at[seen]->shadows_due <= due) {
		struct tracked *born = census->young.at[seen++];

		if (born->has_ended)
			continue;
		if (has_grown_up(census, born))
			shadow_all(census, born);
		else
			await_age(census, born);
	}
	census->young.count -= seen;
	memmove(census->young.at, census->young.at + seen,
		census->young.count * sizeof(struct tracked *));
}

void shadows_switch(const struct census *census, const struct tracked *tracked, bool on)
{
	for (size_t i = 0; i < census->slots.count; i++)
		if (tracked->shares[i].shadow)
			instance_switch(tracked->shares[i].shadow, on);
}

void shadows_drop(const struct census *census, struct tracked *tracked)
{
	for (size_t i = 0; i < census->slots.count; i++)
		tracked->shares[i].shadow = NULL;
	arena_free(tracked->shadows);
	tracked->shadows = NULL;
}

/* A shadow that has been shown multiplexed stays, as the thread's final count is of other turns. */
void shadows_close(const struct census *census, struct tracked *tracked)
{
	for (size_t i = 0; i < census->slots.count; i++)
		if (tracked->shares[i].was_multiplexed)
			return;
	shadows_drop(census, tracked);
}

static void read_shadow(const struct census *census, const struct slot *slot, struct share *share,
			struct reading *reading)
{
	instance_read(share->shadow, census->counters->on);
	memcpy(reading, share->shadow->last, reading_bytes(slot->group));
	if (share->base)
		reading_add(slot->group, reading, share->base);
	reading->state = share->shadow->state;
	if (reading->state == READING_GOOD && share->is_late)
		reading->state = READING_LATE;
	share->was_multiplexed |= reading->running < reading->enabled;
}

/* A final count has no timer beside it. The thread's clock has run for as long as that would. */
static void take_time_from_clock(const struct census *census, const struct tracked *tracked,
				 const struct slot *slot)
{
	const struct reading *clock = reading_in(tracked, &census->slots.at[CLOCK_SLOT]);
	struct reading *reading = reading_in(tracked, slot);

	if ((!slot->is_free || group_needs_timer(census->plan, slot->group)) && clock->enabled)
		reading->enabled = MAX(reading->running, clock->enabled);
}

void share_of_born(const struct census *census, struct tracked *born, size_t index)
{
	const struct slot *slot = &census->slots.at[index];
	struct share *share = &born->shares[index];
	struct reading *reading = reading_in(born, slot);

	if (share->is_final && !share->was_multiplexed) {
		memcpy(reading, share->final, reading_bytes(slot->group));
		reading->state = share->was_shown ? READING_CAUGHT_UP : READING_GOOD;
		take_time_from_clock(census, born, slot);
		return;
	}
	if (share->shadow)
		read_shadow(census, slot, share, reading);
	else
		reading->state = READING_NOT_APART;
	share->was_shown |= reading->state != READING_GOOD;
}

/* Counts never go back, so a root that has been shown with too much cannot be put right. */
void share_of_root(const struct census *census, struct tracked *root, size_t index,
		   const struct reading *total)
{
	const struct slot *slot = &census->slots.at[index];
	const struct lineage *lineage = &root->lineages[index];
	struct share *share = &root->shares[index];
	struct reading *reading = reading_in(root, slot);
	bool is_exact = !lineage->is_unsettled && !share->was_shown;

	if (!census->counters->request.hears_exits) {
		memcpy(reading, total, reading_bytes(slot->group));
		return;
	}
	if (!root->was_counted) {
		memset(reading, 0, reading_bytes(slot->group));
		return;
	}
	if (share->shadow && (!is_exact || slot->is_free)) {
		read_shadow(census, slot, share, reading);
		share->was_shown = true;
		return;
	}
	set_difference(slot->group, reading, total, lineage->ended);
	if (census->has_births)
		take_time_from_clock(census, root, slot);
	if (!is_exact && reading->state == READING_GOOD)
		reading->state = READING_SHARED;
	share->was_shown |= !is_exact;
}
