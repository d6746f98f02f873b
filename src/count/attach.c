/*
 * Opening counters on running processes, so that every thread is counted once.
 *
 * Mostly it is enough to list the threads, open the counters, and see that a second listing has no
 * new one. If there is one, it may have inherited all of the events, some or none. holds.c can tell
 * which, but takes two more events for each thread and CPU while it works.
 */
#include <unistd.h>

#include "count/census.h"
#include "count/holds.h"
#include "count/source.h"
#include "plan/threads.h"

enum {
	PLAIN_TRIES = 2,
	HOLD_TRIES = 8,
	/* One listing can skip a thread. */
	CHECKS = 2
};

#define ATTACH_PATIENCE (15 * SECOND)

struct attach {
	struct arena *arena; /* the caller's, which has only what is open */
	struct arena *scratch;
	const struct count_request *request;
	struct open_failure *failure;
	struct task_finder finder;
};

/* The request's threads keep their places, and so their sites do. */
static struct count_request widened(const struct attach *a, struct arena *arena, thread_list more)
{
	struct count_request request = *a->request;
	struct target *target = CLONE(arena, request.target);
	struct id_map known = { 0 };

	target->threads = (thread_list){ 0 };
	EACH(thread, request.target->threads) {
		id_map_put(a->scratch, &known, (uint64_t)thread->tid, thread);
		PUSH(arena, target->threads, *thread);
	}
	EACH(thread, more) {
		struct thread own = *thread;

		if (id_map_get(&known, (uint64_t)thread->tid))
			continue;
		own.name = arena_printf(arena, "%s", thread->name);
		PUSH(arena, target->threads, own);
	}
	if (target->threads.count > request.target->threads.count) {
		request.target = target;
		request.plan = plan_for_target(arena, request.plan, target);
	}
	return request;
}

static struct counters *open_listed(struct attach *a, struct arena *arena, task_listing listed)
{
	struct id_map known = { 0 };
	struct count_request request;
	thread_list more = { 0 };

	EACH(thread, a->request->target->threads)
		id_map_put(a->scratch, &known, (uint64_t)thread->tid, thread);
	EACH(task, listed)
		if (task->is_wanted && !id_map_get(&known, (uint64_t)task->tid))
			PUSH(a->scratch, more, task_describe(a->scratch, a->finder.procfs, *task));
	request = widened(a, arena, more);
	return counters_open(arena, &request, a->failure);
}

static bool none_is_new(struct attach *a, task_listing listed)
{
	struct id_map known = { 0 };
	pid_list counted = { 0 };

	EACH(task, listed) {
		id_map_put(a->scratch, &known, (uint64_t)task->tid, task);
		if (task->is_wanted)
			PUSH(a->scratch, counted, task->tid);
	}
	for (int check = 0; check < CHECKS; check++) {
		task_listing now;

		if (check == CHECKS - 1)
			await_forks(a->scratch, a->finder.procfs, counted, NULL, NULL);
		now = tasks_find(&a->finder, a->scratch);
		EACH(task, now)
			if (!id_map_get(&known, (uint64_t)task->tid))
				return false;
	}
	return true;
}

/* Our own thread is the model, as it will neither fork nor end meanwhile. */
static bool teach(const struct attach *a, struct stock *stock)
{
	struct arena *arena = arena_child(a->scratch);
	struct count_request request = *a->request;
	struct target model = *request.target;
	struct open_failure unused;
	bool opened;

	model.threads = (thread_list){ 0 };
	model.with_children = false;
	PUSH(arena, model.threads, { .tid = gettid(), .pid = getpid(), .name = "" });
	request.target = &model;
	request.plan = plan_for_target(arena, request.plan, &model);
	request.notes = CLONE(arena, (&(struct notes){ .arena = arena }));
	request.stock = stock;
	opened = counters_open(arena, &request, &unused);
	arena_free(arena);
	return opened;
}

/* NULL if it cannot be done this way. */
static struct counters *open_by_holds(struct attach *a, uint64_t deadline)
{
	struct arena *arena = arena_child(a->arena), *holding = arena_child(a->scratch);
	struct stock *stock = stock_new(arena);
	struct counters *counters = NULL;
	thread_list threads;

	if (teach(a, stock) && holds_take(holding, &a->finder, machine_online(a->request->machine),
					  stock, deadline, &threads)) {
		struct count_request request = widened(a, arena, threads);

		request.stock = stock;
		counters = counters_open(arena, &request, a->failure);
	}
	arena_free(holding);
	if (!counters)
		arena_free(arena);
	return counters;
}

static struct counters *open_exactly(struct attach *a)
{
	uint64_t deadline = system_now() + ATTACH_PATIENCE;

	for (int tries = 1;; tries++) {
		struct arena *arena = arena_child(a->arena);
		task_listing listed = tasks_find(&a->finder, a->scratch);
		struct counters *counters = open_listed(a, arena, listed);

		/* Without inheritance, new threads are not meant to be counted. */
		if (!counters || !a->request->target->inherit || none_is_new(a, listed))
			return counters;
		if (tries == PLAIN_TRIES + HOLD_TRIES || system_now() >= deadline) {
			NOTE(a->request->notes, REASON_THREADS_MISSED);
			return counters;
		}
		arena_free(arena);
		/* Holds fail for want of descriptors or of a CPU. By then the births may be over.
		 */
		counters = tries >= PLAIN_TRIES ? open_by_holds(a, deadline) : NULL;
		if (counters)
			return counters;
	}
}

struct counters *counters_attach(struct arena *arena, const struct count_request *request,
				 struct open_failure *failure)
{
	const struct target *target = request->target;
	struct count_request full = *request;
	struct attach a = { .arena = arena, .request = &full, .failure = failure };
	struct counters *counters;

	full.hears_exits = needs_census(request) && exits_can_be_heard(arena, request);
	if (target->kind != TARGET_THREADS || target->every_task)
		return counters_open(arena, &full, failure);
	a.scratch = arena_child(arena);
	a.finder = task_finder_new(a.scratch, request->machine->procfs, target);
	counters = open_exactly(&a);
	arena_free(a.scratch);
	/* The caller knows only its own threads. */
	if (!counters && failure->event && failure->site.thread >= (int)target->threads.count)
		failure->site.thread = 0;
	return counters;
}
