#include "measure/roster.h"

#include "base/text.h"
#include "plan/reading.h"
#include "plan/threads.h"
#include "result/newcomers.h"

struct listed_thread {
	uint64_t number;
	struct thread thread;
	uint64_t *cells;
	bool has_ended;
};

struct roster {
	struct arena *arena, *scratch;
	struct arena *of_pass; /* holds `wide_cells` and `by_birth` */
	const struct measurement *m;
	const struct plan *plan; /* for one thread */
	struct newcomer_feeds *feeds;
	bool may_run_again; /* as a comparison or a warm-up also makes it do */
	unsigned pass;

	VEC(struct listed_thread *) entries; /* in the order of their numbers */
	uint64_t numbers;
	struct id_map attached; /* by tid */
	struct map born;	/* by process, name and rank, if a command runs again */
	pid_t first_root;	/* the command's process in its first run */
	struct id_map children; /* the counterparts of this pass's processes, by pid */
	VEC(struct listed_thread *) by_birth;
	struct map ranks; /* how many of each name this pass has had */
	uint64_t *wide_cells;
	newcomer_list list;
};

struct roster *roster_new(struct measurement *m)
{
	struct roster *roster = NEW(m->arena, struct roster);

	*roster = (struct roster){
		.arena = m->arena,
		.scratch = arena_child(m->arena),
		.of_pass = arena_child(m->arena),
		.m = m,
		.first_root = m->target.threads.count ? m->target.threads.at[0].pid : 0,
		.plan = plan_for_one_thread(m->arena, m->plan),
		.feeds = newcomer_feeds_new(m->arena, m->aggregator, m->plan, &m->target),
		.may_run_again = !m->request.timing.interval || m->request.timing.repeats != 1 ||
				 m->plan->passes > 1,
	};
	return roster;
}

void roster_start_pass(struct roster *roster, unsigned pass)
{
	arena_reset(roster->of_pass);
	roster->pass = pass;
	roster->wide_cells = NULL;
	roster->by_birth.count = roster->by_birth.room = 0;
	roster->ranks = (struct map){ 0 };
	roster->children = (struct id_map){ 0 };
	if (pass == 0)
		EACH(entry, roster->entries)
			readings_copy(roster->plan, (*entry)->cells, NULL);
}

static struct listed_thread *add_entry(struct roster *roster, const struct thread *thread)
{
	struct listed_thread *entry = NEW(roster->arena, struct listed_thread);

	*entry = (struct listed_thread){ .number = roster->numbers++,
					 .thread = *thread,
					 .cells = readings_new(roster->arena, roster->plan) };
	entry->thread.name = text_copy(roster->arena, thread->name);
	PUSH(roster->arena, roster->entries, entry);
	return entry;
}

static struct listed_thread *entry_of_attached(struct roster *roster, const struct thread *thread)
{
	struct listed_thread *entry = id_map_get(&roster->attached, (uint64_t)thread->tid);

	if (!entry) {
		entry = add_entry(roster, thread);
		id_map_put(roster->arena, &roster->attached, (uint64_t)thread->tid, entry);
	}
	return entry;
}

/* The id that a thread's process had in the first run; 0 for a thread that starts a process. */
static pid_t first_pid_of(const struct roster *roster, const struct thread *thread)
{
	const struct listed_thread *child = id_map_get(&roster->children, (uint64_t)thread->pid);

	if (thread->tid == thread->pid)
		return 0;
	if (thread->pid == roster->m->target.threads.at[0].pid)
		return roster->first_root;
	return child ? child->thread.pid : thread->pid;
}

/* Each run of a command has other ids. A process's third "worker" is taken for that of the first.
 */
static struct listed_thread *counterpart_of(struct roster *roster, const struct thread *thread)
{
	pid_t pid = first_pid_of(roster, thread);
	const char *kin = arena_printf(roster->scratch, "%d %s", pid, thread->name), *key;
	unsigned *rank = map_get(&roster->ranks, kin);
	struct listed_thread *entry;

	if (!rank) {
		rank = NEW(roster->of_pass, unsigned);
		map_put(roster->of_pass, &roster->ranks, text_copy(roster->of_pass, kin), rank);
	}
	key = arena_printf(roster->scratch, "%u %s", (*rank)++, kin);
	entry = map_get(&roster->born, key);
	if (!entry) {
		entry = add_entry(roster, thread);
		entry->thread.pid = pid ? pid : thread->pid;
		map_put(roster->arena, &roster->born, text_copy(roster->arena, key), entry);
	}
	if (!pid)
		id_map_put(roster->of_pass, &roster->children, (uint64_t)thread->pid, entry);
	return entry;
}

static struct listed_thread *entry_of_born(struct roster *roster, const struct born_thread *born)
{
	bool has_counterparts = roster->may_run_again && roster->m->target.kind == TARGET_WORKLOAD;

	if (born->birth == roster->by_birth.count)
		PUSH(roster->of_pass, roster->by_birth,
		     has_counterparts ? counterpart_of(roster, &born->thread)
				      : add_entry(roster, &born->thread));
	assert(born->birth < roster->by_birth.count);
	return roster->by_birth.at[born->birth];
}

static void take_born(struct roster *roster, const struct born_thread *born)
{
	struct listed_thread *entry = entry_of_born(roster, born);

	if (!same(entry->thread.name, born->thread.name))
		entry->thread.name = text_copy(roster->arena, born->thread.name);
	entry->has_ended = born->is_final;
	EACH(group, roster->plan->groups)
		if (group->pass == roster->pass)
			memcpy(reading_of(entry->cells, group, 0),
			       reading_of(born->cells, group, 0),
			       group->sites.count * reading_bytes(group));
}

/* The sites that the measurement's own plan has come first, and the rest are newcomers'. */
static void copy_own_sites(const struct roster *roster, const struct plan *wide, size_t index,
			   uint64_t *cells)
{
	const struct group *own = &roster->m->plan->groups.at[index];

	memcpy(reading_of(cells, own, 0),
	       reading_of(roster->wide_cells, &wide->groups.at[index], 0),
	       own->sites.count * reading_bytes(own));
}

static void share_out(struct roster *roster, const struct count_request *wide, size_t index,
		      uint64_t *cells)
{
	const struct group *group = &wide->plan->groups.at[index];
	const struct group *own = &roster->m->plan->groups.at[index];
	const struct group *single = &roster->plan->groups.at[index];

	copy_own_sites(roster, wide->plan, index, cells);
	for (size_t i = roster->m->target.threads.count; i < wide->target->threads.count; i++)
		readings_mark(entry_of_attached(roster, &wide->target->threads.at[i])->cells,
			      single, READING_NONE);
	for (size_t site = own->sites.count; site < group->sites.count;
	     site += single->sites.count) {
		const struct thread *thread =
			&wide->target->threads.at[group->sites.at[site].thread];

		memcpy(reading_of(entry_of_attached(roster, thread)->cells, single, 0),
		       reading_of(roster->wide_cells, group, site),
		       single->sites.count * reading_bytes(single));
	}
}

void roster_read_slice(struct roster *roster, struct counters *counters, uint64_t *cells)
{
	const struct plan *opened = counters_request(counters)->plan;

	if (!roster->wide_cells)
		roster->wide_cells = readings_new(roster->of_pass, opened);
	counters_read_slice(counters, roster->wide_cells);
	for (size_t i = 0; i < opened->groups.count; i++)
		if (group_needs_counters(&opened->groups.at[i]))
			copy_own_sites(roster, opened, i, cells);
}

void roster_read(struct roster *roster, struct counters *counters, uint64_t *cells)
{
	const struct count_request *opened = counters_request(counters);
	born_list born;

	if (opened->plan == roster->m->plan) {
		counters_read(counters, cells);
	} else {
		if (!roster->wide_cells)
			roster->wide_cells = readings_new(roster->of_pass, opened->plan);
		counters_read(counters, roster->wide_cells);
		for (size_t i = 0; i < opened->plan->groups.count; i++)
			if (opened->plan->groups.at[i].pass == roster->pass)
				share_out(roster, opened, i, cells);
	}
	born = counters_born(counters);
	EACH(thread, born)
		take_born(roster, thread);
	arena_reset(roster->scratch);
}

/* What is so for the whole run is marked on the first part's readings. */
static void copy_marks(const struct roster *roster, const uint64_t *cells,
		       struct listed_thread *entry)
{
	for (size_t i = 0; i < roster->plan->groups.count; i++) {
		uint64_t state = reading_of(cells, &roster->m->plan->groups.at[i], 0)->state;

		if (state == READING_SKIPPED || state == READING_PRIVILEGED)
			readings_mark(entry->cells, &roster->plan->groups.at[i], state);
	}
}

/* One that has ended is listed for the last time, unless it must count as 0 in later runs. */
static newcomer_list list_entries(struct roster *roster, const uint64_t *cells)
{
	size_t kept = 0;

	roster->list.count = 0;
	EACH(each, roster->entries) {
		struct listed_thread *entry = *each;

		copy_marks(roster, cells, entry);
		PUSH(roster->arena, roster->list,
		     { .number = entry->number, .thread = entry->thread, .cells = entry->cells });
		if (!entry->has_ended || roster->may_run_again)
			roster->entries.at[kept++] = entry;
	}
	roster->entries.count = kept;
	return roster->list;
}

newcomer_list roster_report(struct roster *roster, const uint64_t *cells)
{
	newcomer_list list = list_entries(roster, cells);

	newcomer_feeds_take(roster->feeds, list);
	return list;
}

void roster_zero(struct roster *roster, const uint64_t *cells)
{
	newcomer_feeds_zero(roster->feeds, list_entries(roster, cells));
}
