/*
 * Events are opened on the target's threads, the *roots*, and inherited by those that are born
 * later. A read gives only the total of a root's *lineage*. It is shared out by these means:
 *
 * - As a thread ends, the kernel writes its final counts to rings (exits.c). That is exact.
 * - Once all its descendants have ended, a root's count is the total less theirs. So is that.
 * - Until then, a thread needs a *shadow*: a copy of the events that is its alone. That of a born
 *   thread is opened when we hear of the birth, and lacks what it did before.
 *
 * Where final counts are not to be had, nothing is inherited, and a born thread has only its
 * shadow. Shadows have a price, and shadow.c opens only those that will be needed.
 */
#include <string.h>

#include "base/text.h"
#include "count/census_state.h"
#include "count/stock.h"
#include "count/thread_log.h"
#include "machine/tasks.h"
#include "plan/threads.h"
#include "tool/clock.h"

static const struct group *clock_group(struct arena *arena, struct plan *plan)
{
	struct event event = { .encoding.type = PERF_TYPE_SOFTWARE,
			       .encoding.config = { PERF_COUNT_SW_TASK_CLOCK },
			       .encoding.flags = EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR };
	struct group *group = NEW(arena, struct group);

	PUSH(arena, group->members, CLONE(arena, &event));
	PUSH(arena, group->sites, { .cpu = -1, .thread = 0, .cgroup = -1 });
	readings_make_room(plan, group);
	return group;
}

static void find_slots(struct census *census)
{
	const struct count_request *request = &census->counters->request;
	const struct group *largest = clock_group(census->arena, census->plan);

	PUSH(census->arena, census->slots, { .group = largest, .is_free = true });
	for (size_t i = 0; i < census->plan->groups.count; i++) {
		const struct group *group = &census->plan->groups.at[i];

		if (group->pass != request->pass)
			continue;
		census->has_times |= is_of_cpu_time(group);
		if (group->source != SOURCE_PERF)
			continue;
		census->has_hardware |= !group_is_free(group);
		if (group->members.count > largest->members.count)
			largest = group;
		for (size_t site = 0; site < group->sites.count; site++)
			PUSH(census->arena, census->slots,
			     { .group = group,
			       .site = site,
			       .whole = &request->plan->groups.at[i],
			       .is_free = group_is_free(group) });
	}
	census->buffer = reading_new(census->arena, largest);
}

static struct tracked *track(struct census *census, struct thread thread)
{
	struct tracked *tracked = NEW(census->arena, struct tracked);

	*tracked = (struct tracked){ .thread = thread,
				     .shares = NEW_ARRAY(census->arena, struct share,
							 census->slots.count),
				     .cells = readings_new(census->arena, census->plan),
				     .birth = NO_INDEX };
	id_map_put(census->arena, &census->by_tid, (uint64_t)thread.tid, tracked);
	return tracked;
}

static void close_clock(void *instance)
{
	instance_close(instance);
}

static struct instance *open_clock(const struct census *census, struct tracked *root)
{
	struct instance *clock = NEW(census->arena, struct instance);
	struct counters alone = *census->counters;
	struct target target = *alone.request.target;
	struct open_failure unused;

	target.threads = (thread_list){ .at = &root->thread, .count = 1 };
	alone.request.target = &target;
	*clock = instance_new(census->arena, census->slots.at[CLOCK_SLOT].group, 0, census->buffer);
	arena_defer(census->arena, close_clock, clock);
	return instance_open(clock, &alone, &unused) ? clock : NULL;
}

static struct tracked *add_root(struct census *census, const struct thread *thread)
{
	struct tracked *root = track(census, *thread);

	root->root = root;
	root->lineages = NEW_ARRAY(census->arena, struct lineage, census->slots.count);
	for (size_t i = 0; i < census->slots.count; i++)
		root->lineages[i] = (struct lineage){
			.census = census,
			.root = root,
			.slot = i,
			.ended = reading_new(census->arena, census->slots.at[i].group),
		};
	root->lineages[CLOCK_SLOT].instance = open_clock(census, root);
	return root;
}

static void find_lineages(struct census *census)
{
	instance_list instances = perf_instances(census->counters->state[SOURCE_PERF]);

	EACH(instance, instances) {
		if (!instance_is_open(instance))
			continue;
		for (size_t i = 0; i < census->slots.count; i++) {
			const struct slot *slot = &census->slots.at[i];

			if (slot->whole == instance->group &&
			    slot->site == instance->site % slot->group->sites.count)
				census->roots.at[instance_site(instance).thread]
					->lineages[i]
					.instance = instance;
		}
	}
}

/* Whether a thread that we have just heard of may have done anything that counts. */
static bool may_be_counted(const struct census *census, const struct tracked *tracked)
{
	const struct counters *counters = census->counters;

	return counters->started || counters->request.start_on_exec || !tracked->has_ended;
}

struct tracked *census_add_born(struct census *census, struct thread thread, struct tracked *root)
{
	struct tracked *born = track(census, thread);

	born->root = root;
	born->times_known = true;
	PUSH(census->arena, census->born, born);
	census->has_births = true;
	census->has_child_processes |= thread.tid == thread.pid;
	return born;
}

/* Those that were born during an attach, before there was a log. */
static void find_heirs(struct census *census)
{
	const struct count_request *request = &census->counters->request;
	struct task_finder finder =
		task_finder_new(census->scratch, request->machine->procfs, request->target);
	task_listing tasks = tasks_find(&finder, census->scratch);

	EACH(task, tasks)
		if (task->is_wanted && !id_map_get(&census->by_tid, (uint64_t)task->tid))
			census_add_born(census, task_describe(census->arena, finder.procfs, *task),
					NULL);
	arena_reset(census->scratch);
}

/* Those that ended before counting began did nothing, and may have gone before we listened. */
static void welcome_born(struct census *census, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < census->born.count; i++) {
		struct tracked *born = census->born.at[i];

		shadows_for_born(census, born);
		born->was_counted = may_be_counted(census, born);
		if (born->was_counted)
			census->born.at[kept++] = born;
		else
			shadows_drop(census, born);
	}
	census->born.count = kept;
}

struct census *census_open(struct counters *counters)
{
	const struct count_request *request = &counters->request;
	struct census *census;

	if (!needs_census(request))
		return NULL;
	census = NEW(counters->arena, struct census);
	*census = (struct census){ .counters = counters,
				   .arena = counters->arena,
				   .scratch = arena_child(counters->arena),
				   .plan = plan_for_one_thread(counters->arena, request->plan) };
	find_slots(census);
	EACH(thread, request->target->threads)
		PUSH(census->arena, census->roots,
		     thread->inherits ? NULL : add_root(census, thread));
	find_lineages(census);
	exits_listen(census);
	census->log = thread_log_open(counters, shadows_are_needed(census) || census->has_hardware);
	EACH(root, census->roots) {
		if (!*root)
			continue;
		shadows_for_root(census, *root);
		(*root)->was_counted = may_be_counted(census, *root);
	}
	if (request->stock)
		find_heirs(census);
	welcome_born(census, 0);
	return census;
}

static void take_news(struct census *census, const struct thread_news *news)
{
	struct tracked *known = id_map_get(&census->by_tid, (uint64_t)news->tid);
	const struct tracked *parent = id_map_get(&census->by_tid, (uint64_t)news->parent);
	struct thread thread = { .tid = news->tid, .pid = news->pid, .name = "" };

	if (known && news->kind == NEWS_NAME)
		known->thread.name = text_copy(census->arena, news->name);
	if (known && news->kind == NEWS_END)
		known->has_ended = true;
	if (news->kind != NEWS_BIRTH)
		return;
	/* find_heirs() has seen it. Otherwise it only has the tid of one that has ended. */
	if (known && !known->root && !known->has_ended) {
		known->root = parent ? parent->root : NULL;
		return;
	}
	if (parent)
		thread.name = parent->thread.name;
	census_add_born(census, thread, parent ? parent->root : NULL);
}

void census_read_log(struct census *census)
{
	news_list all = census->log ? thread_log_take(census->log) : (news_list){ 0 };

	EACH(news, all)
		take_news(census, news);
}

static void catch_up(struct census *census)
{
	size_t known = census->born.count;

	exits_drain(census);
	/* After the exits, so that it has their last names. */
	census_read_log(census);
	welcome_born(census, known);
}

void census_poll(struct census *census)
{
	if (!census)
		return;
	catch_up(census);
	thread_times_gather(census, false);
}

void census_insist(struct census *census, bool on)
{
	for (size_t i = 0; census && i < census->roots.count; i++) {
		const struct tracked *root = census->roots.at[i];

		if (root && root->lineages[CLOCK_SLOT].instance)
			instance_switch(root->lineages[CLOCK_SLOT].instance, on);
	}
}

void census_switch(struct census *census, bool on)
{
	if (!census)
		return;
	if (census->counters->started || !census->counters->request.start_on_exec) {
		census_insist(census, on);
		EACH(root, census->roots)
			if (*root)
				shadows_switch(census, *root, on);
		EACH(born, census->born)
			shadows_switch(census, *born, on);
	}
	thread_times_gather(census, true);
}

/* A total is a root's own and its ended descendants' only if none lived while it was read. */
static void find_unsettled(struct census *census)
{
	bool knows_births = census->log && !thread_log_has_gaps(census->log);

	if (!knows_births)
		NOTE(census->counters->request.notes, REASON_THREADS_UNHEARD);
	for (size_t i = 0; i < census->slots.count; i++) {
		bool any_root = !knows_births || (census->has_gaps && census->has_births);

		EACH(born, census->born) {
			if ((*born)->shares[i].is_final)
				continue;
			if ((*born)->root)
				(*born)->root->lineages[i].is_unsettled = true;
			else
				any_root = true;
		}
		EACH(root, census->roots)
			if (*root && any_root)
				(*root)->lineages[i].is_unsettled = true;
	}
}

static void read_root(struct census *census, size_t thread, uint64_t *cells)
{
	struct tracked *root = census->roots.at[thread];
	const struct instance *clock = root->lineages[CLOCK_SLOT].instance;

	if (clock) {
		clock->last->state = clock->state;
		share_of_root(census, root, CLOCK_SLOT, clock->last);
	}
	for (size_t i = CLOCK_SLOT + 1; i < census->slots.count; i++) {
		const struct slot *slot = &census->slots.at[i];
		struct reading *reading = reading_of(
			cells, slot->whole, thread * slot->group->sites.count + slot->site);

		if (!root->lineages[i].instance)
			continue;
		share_of_root(census, root, i, reading);
		memcpy(reading, reading_in(root, slot), reading_bytes(slot->group));
	}
}

void census_note(const struct census *census, enum reason_code code, const struct group *group)
{
	struct reason note = *reason_of(code);

	EACH(event, group->members)
		PUSH(census->scratch, note.names, (*event)->name);
	notes_add(census->counters->request.notes, &note);
	arena_reset(census->scratch);
}

static void share_out_tool_reading(struct census *census, const struct group *group, size_t site,
				   struct reading *reading)
{
	struct tracked *root = census->roots.at[group->sites.at[site].thread];
	const struct provider *provider = provider_of(group->members.at[0]->encoding.config[0]);
	/* The provider's own split is the better, if there is one thread and one reading. */
	bool is_own = !census->has_births && !census->counters->request.reads_running_tasks;
	bool has_others = provider->places == TOOL_EACH_PROCESS ? census->has_child_processes
								: census->has_births;
	/* Of several threads, each is looked at by itself. */
	bool is_apart = provider->places == TOOL_EACH_THREAD && group->sites.count > 1;

	if (provider->read_newcomer)
		return;
	if (has_others && provider->places != TOOL_ONCE && !is_of_cpu_time(group))
		census_note(census, REASON_FIRST_THREADS_ONLY, group);
	if (!root && is_apart)
		return;
	if (!root)
		reading->state =
			provider->places == TOOL_EACH_PROCESS ? reading->state : READING_NONE;
	else if (is_of_cpu_time(group) && root->lineages[CLOCK_SLOT].instance && !is_own)
		thread_times_read(census, root, group, reading);
	else if (provider->places != TOOL_ONCE && has_others && !is_apart &&
		 reading->state == READING_GOOD)
		reading->state = READING_SHARED;
}

static void read_born(struct census *census, struct tracked *born)
{
	for (size_t i = 0; i < census->slots.count; i++)
		share_of_born(census, born, i);
	EACH(group, census->plan->groups) {
		if (group->source == SOURCE_PERF || group->pass != census->counters->request.pass)
			continue;
		if (is_of_cpu_time(group))
			thread_times_read(census, born, group, reading_of(born->cells, group, 0));
		else
			tools_read_newcomer(census->counters, group, &born->thread, born->cells);
	}
}

static void list_born(struct census *census)
{
	size_t kept = 0;

	census->listed.count = 0;
	EACH(each, census->born) {
		struct tracked *born = *each;
		bool is_final = born->finals == census->slots.count ||
				(born->has_ended && census->has_gaps);

		read_born(census, born);
		if (born->birth == NO_INDEX)
			born->birth = census->births_listed++;
		PUSH(census->arena, census->listed,
		     { .thread = born->thread,
		       .birth = born->birth,
		       .cells = born->cells,
		       .is_final = is_final });
		if (is_final)
			shadows_drop(census, born);
		else
			census->born.at[kept++] = born;
	}
	census->born.count = kept;
}

void census_read(struct census *census, uint64_t *cells)
{
	const struct count_request *request;

	if (!census)
		return;
	request = &census->counters->request;
	EACH(root, census->roots)
		if (*root && (*root)->lineages[CLOCK_SLOT].instance)
			instance_read((*root)->lineages[CLOCK_SLOT].instance, census->counters->on);
	census->is_reading = true;
	catch_up(census);
	census->is_reading = false;
	find_unsettled(census);
	if (census->has_births && !request->hears_exits)
		NOTE(request->notes, REASON_NO_FINAL_COUNTS);
	thread_times_gather(census, true);
	for (size_t i = 0; i < census->roots.count; i++)
		if (census->roots.at[i])
			read_root(census, i, cells);
	EACH(group, request->plan->groups) {
		if (group->source != SOURCE_TOOL || group->pass != request->pass)
			continue;
		for (size_t site = 0; site < group->sites.count; site++)
			share_out_tool_reading(census, group, site, reading_of(cells, group, site));
	}
	list_born(census);
}

born_list census_born(const struct census *census)
{
	return census ? census->listed : (born_list){ 0 };
}
