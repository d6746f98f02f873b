/*
 * A *hold* is all the events of a measurement on one thread, between two marks (marks.h). Tasks
 * that the thread makes later inherit it, and closing it takes it from them all again.
 *
 * Each round lists the tasks, and takes a hold on every one that is not known to have any. That is
 * done at once, since a thread may be about to hand over to another and end. Once they have run,
 * their marks show what they had inherited:
 *
 *     nothing           the new hold stays
 *     a whole hold      the new one would count the task twice, and is let go
 *     part of a hold    that hold is let go, and the next round takes its thread again
 *
 * When a listing has only tasks that had a hold already, so will all tasks from then on. So the
 * rounds come to an end even though the births do not.
 */
#include "count/holds.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "count/marks.h"

enum {
	/* One listing can skip a thread. */
	CLEAN_ROUNDS = 3,
	/* The first change of a run time may be for time before we looked. */
	RUN_TIME_CHANGES = 2,
	PAUSE_NS = 100000
};

#define FORK_PATIENCE (200 * MILLISECOND)

struct hold {
	struct arena *arena; /* NULL once it has been let go */
	struct listed_task task;
};

struct holds {
	struct arena *arena, *round, *scratch;
	struct task_finder *finder;
	struct stock *stock;
	struct marks *marks;
	uint64_t deadline;
	VEC(struct hold *) all;
	struct id_map by_tid; /* the latest of each thread */
	struct id_map ended;
};

static void pause_briefly(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
}

struct suspect {
	pid_t tid;
	uint64_t run_time;
	unsigned looks_changed; /* the first look counts too */
};

/* A fork takes little CPU time, and never sleeps in a way that a signal could end. */
static bool may_be_forking(struct arena *scratch, const char *procfs, struct suspect *suspect)
{
	char state = task_state(scratch, procfs, suspect->tid);
	uint64_t time;

	if ((state != 'R' && state != 'D') || !task_run_time(scratch, procfs, suspect->tid, &time))
		return false;
	suspect->looks_changed += time != suspect->run_time;
	suspect->run_time = time;
	return suspect->looks_changed <= RUN_TIME_CHANGES;
}

void await_forks(struct arena *arena, const char *procfs, pid_list tids,
		 bool (*meanwhile)(void *context), void *context)
{
	struct suspect *suspects = NEW_ARRAY(arena, struct suspect, tids.count);
	struct arena *scratch = arena_child(arena);
	uint64_t give_up = system_now() + FORK_PATIENCE;
	size_t left = tids.count;

	for (size_t i = 0; i < left; i++)
		suspects[i].tid = tids.at[i];
	while (left && system_now() < give_up) {
		size_t kept = 0;

		for (size_t i = 0; i < left; i++) {
			if (may_be_forking(scratch, procfs, &suspects[i]))
				suspects[kept++] = suspects[i];
			arena_reset(scratch);
			if (meanwhile && !meanwhile(context))
				return;
		}
		left = kept;
		if (left)
			pause_briefly();
	}
}

static bool can_go_on(void *state)
{
	struct holds *h = state;

	return marks_update(h->marks) && system_now() < h->deadline;
}

static void let_go(struct hold *hold)
{
	arena_free(hold->arena);
	hold->arena = NULL;
}

static struct hold *own_hold(const struct holds *h, pid_t tid)
{
	struct hold *hold = id_map_get(&h->by_tid, (uint64_t)tid);

	return hold && hold->arena ? hold : NULL;
}

static bool is_inherited(const struct mark *mark, pid_t tid)
{
	return mark->hold->arena && mark->hold->task.tid != tid;
}

static bool inherits_whole(const struct holds *h, pid_t tid)
{
	mark_list shown = marks_shown(h->marks, tid);

	EACH(mark, shown)
		if (is_inherited(*mark, tid) && (*mark)->is_after)
			return true;
	return false;
}

static bool shows_whole(mark_list shown, const struct hold *hold)
{
	EACH(mark, shown)
		if ((*mark)->hold == hold && (*mark)->is_after)
			return true;
	return false;
}

/* Returns whether there were any. */
static bool let_go_of_parts(const struct holds *h, pid_t tid)
{
	mark_list shown = marks_shown(h->marks, tid);
	bool found = false;

	EACH(mark, shown) {
		if (!is_inherited(*mark, tid) || shows_whole(shown, (*mark)->hold))
			continue;
		/*
		 * Counting is off, so a task that has ended did no harm; unless it passed on a hold
		 * of its own as well, with which its heirs would seem to be in order.
		 */
		if (!own_hold(h, tid) && task_state(h->round, h->finder->procfs, tid) == 'X')
			return false;
		let_go((*mark)->hold);
		found = true;
	}
	return found;
}

/* Fails only if trying again is of no use. */
static bool take_hold(struct holds *h, struct listed_task task)
{
	struct hold *hold = NEW(h->arena, struct hold);
	struct mark before = { .hold = hold }, after = { .hold = hold, .is_after = true };
	bool is_whole;
	int cause;

	*hold = (struct hold){ .arena = arena_child(h->arena), .task = task };
	is_whole = marks_put(h->marks, hold->arena, task.tid, before);
	if (is_whole)
		is_whole = stock_fill(h->stock, hold->arena, task.tid);
	if (is_whole)
		is_whole = marks_put(h->marks, hold->arena, task.tid, after);
	if (is_whole) {
		PUSH(h->arena, h->all, hold);
		id_map_put(h->arena, &h->by_tid, (uint64_t)task.tid, hold);
		return true;
	}
	cause = errno;
	let_go(hold);
	if (cause == ESRCH)
		id_map_put(h->arena, &h->ended, (uint64_t)task.tid, hold);
	/* A group's member is refused if the thread forks or ends after the leader is opened. */
	return cause == ESRCH || cause == EINVAL || cause == ENODEV;
}

static bool await_first_run(struct holds *h, pid_t tid)
{
	for (;;) {
		uint64_t time = 0;
		bool is_there = task_run_time(h->scratch, h->finder->procfs, tid, &time);
		/* Stolen time is taken off, so a thread that has run and now sleeps can have none.
		 */
		bool has_run =
			time || !strchr("RD", task_state(h->scratch, h->finder->procfs, tid));

		arena_reset(h->scratch);
		if (!can_go_on(h))
			return false;
		if (!is_there || has_run)
			return true;
		pause_briefly();
	}
}

static bool is_settled(const struct holds *h, pid_t tid)
{
	return own_hold(h, tid) || id_map_get(&h->ended, (uint64_t)tid) || inherits_whole(h, tid);
}

/* Returns whether each of the tasks had what it needs when it was listed. */
static bool judge(struct holds *h, task_listing tasks)
{
	pid_list held = { 0 };
	bool is_clean = true;

	EACH(task, tasks)
		if (own_hold(h, task->tid) && inherits_whole(h, task->tid))
			let_go(own_hold(h, task->tid));
	EACH(task, tasks) {
		if (let_go_of_parts(h, task->tid))
			is_clean = false;
		if (task->is_wanted && !inherits_whole(h, task->tid))
			is_clean = false;
	}
	EACH(task, tasks)
		if (own_hold(h, task->tid))
			PUSH(h->round, held, task->tid);
	await_forks(h->round, h->finder->procfs, held, can_go_on, h);
	return is_clean;
}

static bool run_round(struct holds *h, task_listing listed, bool *is_clean)
{
	task_listing unknown = { 0 };

	/* The latest come last, and are the likeliest to end soon. */
	for (size_t i = listed.count; i--;) {
		struct listed_task task = listed.at[i];

		if (!can_go_on(h))
			return false;
		if (is_settled(h, task.tid))
			continue;
		if (task.is_wanted && !take_hold(h, task))
			return false;
		PUSH(h->round, unknown, task);
	}
	EACH(task, unknown)
		if (!await_first_run(h, task->tid))
			return false;
	*is_clean = judge(h, unknown);
	return can_go_on(h);
}

/* A thread that has ended is among them if it has a hold, which others may have inherited. */
static thread_list list_threads(const struct holds *h, task_listing listed)
{
	const char *procfs = h->finder->procfs;
	thread_list threads = { 0 };

	EACH(hold, h->all)
		if ((*hold)->arena)
			PUSH(h->arena, threads, task_describe(h->arena, procfs, (*hold)->task));
	EACH(task, listed) {
		struct thread heir;

		if (own_hold(h, task->tid) || !inherits_whole(h, task->tid))
			continue;
		heir = task_describe(h->arena, procfs, *task);
		heir.inherits = true;
		PUSH(h->arena, threads, heir);
	}
	return threads;
}

bool holds_take(struct arena *arena, struct task_finder *finder, cpuset cpus, struct stock *stock,
		uint64_t deadline, thread_list *threads)
{
	struct holds h = { .arena = arena,
			   .round = arena_child(arena),
			   .scratch = arena_child(arena),
			   .finder = finder,
			   .stock = stock,
			   .marks = marks_open(arena, cpus),
			   .deadline = deadline };
	task_listing listed = { 0 };

	if (!h.marks)
		return false;
	for (unsigned clean_rounds = 0; clean_rounds < CLEAN_ROUNDS;) {
		bool is_clean;

		arena_reset(h.round);
		listed = tasks_find(finder, h.round);
		if (!run_round(&h, listed, &is_clean))
			return false;
		clean_rounds = is_clean ? clean_rounds + 1 : 0;
	}
	*threads = list_threads(&h, listed);
	return true;
}
