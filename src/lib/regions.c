/*
 * Each thread opens the one plan for itself, and keeps its own totals. Beginning and ending a
 * region that the thread has seen before takes no lock and allocates nothing.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/text.h"
#include "lib/api.h"
#include "plan/reading.h"

enum {
	MAX_REGION_DEPTH = 1000
};

/* One thread's part of a region. Only that thread writes it. */
struct share {
	const char *name;
	struct share *next; /* of the same region */
	_Atomic uint64_t calls, cells[];
};

struct region {
	const char *name;
	struct share *shares;
	unsigned long long calls; /* at the last read */
};

struct frame {
	struct share *share;
	uint64_t *cells;
};

/* A thread's state. When the thread ends its counters close, and a later thread takes it over. */
struct worker {
	jmp_buf guard;
	struct arena *arena, *holder;
	struct hwmetric_regions *regions;
	struct worker *next;
	struct counters *counters; /* NULL while no thread has it */
	struct map shares;
	VEC(struct frame)
	stack; /* frames past `depth` keep their cells, and their share as a guess */
	size_t depth;
	uint64_t *now;
	struct notes notes; /* from its counters */
	size_t notes_shared;
};

struct hwmetric_regions {
	jmp_buf guard;
	pthread_mutex_t lock; /* for the guard, and all that is not a worker's own */
	pthread_key_t key;
	bool has_key;
	struct process_mark process;
	struct arena *arena;
	struct measurement *m;
	size_t cells;
	const bool *is_level; /* by cell: the latest value counts, not the difference */
	struct worker *workers;
	VEC(struct region *) all;
	struct map by_name;
	uint64_t *growth; /* room for one share's cells */
	struct text_cache texts;
	struct hwmetric_value *values;
	note_list notes;
};

/* Closing is not enough: a child's copies of the descriptors would keep them running. */
static void stop_counters(struct worker *worker)
{
	if (setjmp(worker->guard))
		return;
	if (worker->counters)
		counters_enable(worker->counters, false);
}

static void retire(void *state)
{
	struct worker *worker = state;

	if (is_forked_child(worker->regions->process))
		return;
	stop_counters(worker);
	pthread_mutex_lock(&worker->regions->lock);
	arena_reset(worker->holder);
	worker->counters = NULL;
	worker->depth = 0;
	pthread_mutex_unlock(&worker->regions->lock);
}

static bool open_regions(struct hwmetric_regions *r, const struct hwmetric_options *options,
			 struct error *error)
{
	struct setup setup;

	if (setjmp(r->guard))
		return FAIL(error, ERROR_FAILED, OUT_OF_MEMORY);
	if (!process_mark_set(r->arena, &r->process, error))
		return false;
	r->m = api_measure(r->arena, options, error);
	if (!r->m)
		return false;
	measure_close(r->m); /* the plan has been settled, and each thread opens it for itself */
	setup = measure_setup(r->m);
	r->cells = setup.plan->cells;
	r->is_level = readings_level_mask(r->arena, setup.plan);
	r->growth = readings_new(r->arena, setup.plan);
	r->texts.arena = r->arena;
	r->values = NEW_ARRAY(r->arena, struct hwmetric_value, api_value_count(setup.graph));
	api_update_notes(&r->texts, setup.notes, &r->notes);
	r->has_key = !pthread_key_create(&r->key, retire);
	return r->has_key ||
	       FAIL(error, ERROR_FAILED, "the process has no thread-specific key left");
}

struct hwmetric_regions *hwmetric_regions_open(const struct hwmetric_options *options,
					       struct hwmetric_error *error)
{
	struct hwmetric_regions *r = calloc(1, sizeof(*r));
	struct error cause = { ERROR_FAILED, OUT_OF_MEMORY };

	if (r && !pthread_mutex_init(&r->lock, NULL) && (r->arena = arena_new(&r->guard)) &&
	    open_regions(r, options, &cause))
		return r;
	hwmetric_regions_close(r);
	api_fail(error, "%s", cause.message);
	return NULL;
}

static struct worker *idle_worker(struct hwmetric_regions *r)
{
	struct worker *worker = r->workers;

	while (worker && worker->counters)
		worker = worker->next;
	if (worker)
		return worker;
	worker = NEW(r->arena, struct worker);
	worker->regions = r;
	worker->now = NEW_ARRAY(r->arena, uint64_t, r->cells);
	worker->arena = arena_new(&worker->guard);
	if (!worker->arena)
		arena_fail(r->arena);
	worker->notes.arena = worker->arena;
	worker->next = r->workers;
	return r->workers = worker;
}

static bool employ(struct worker *worker, struct error *error)
{
	struct counters *counters;

	if (setjmp(worker->guard))
		return FAIL(error, ERROR_FAILED, OUT_OF_MEMORY);
	if (!worker->holder)
		worker->holder = arena_child(worker->arena);
	arena_reset(worker->holder);
	counters = measure_open_thread(worker->regions->m, worker->holder, &worker->notes, error);
	if (!counters)
		return false;
	counters_enable(counters, true);
	if (pthread_setspecific(worker->regions->key, worker))
		return FAIL(error, ERROR_FAILED, OUT_OF_MEMORY);
	worker->counters = counters;
	return true;
}

static struct share *share_of(struct hwmetric_regions *r, struct worker *worker, const char *name)
{
	struct share *share = map_get(&worker->shares, name);
	struct region *region = map_get(&r->by_name, name);

	if (share)
		return share;
	if (!region) {
		region = CLONE(r->arena, (&(struct region){ .name = text_copy(r->arena, name) }));
		PUSH(r->arena, r->all, region);
		map_put(r->arena, &r->by_name, region->name, region);
	}
	share = arena_alloc(r->arena, 1, sizeof(*share) + r->cells * sizeof(*share->cells));
	share->name = region->name;
	share->next = region->shares;
	map_put(r->arena, &worker->shares, share->name, share);
	return region->shares = share;
}

static bool prepare_locked(struct hwmetric_regions *r, const char *name, struct error *error)
{
	struct worker *worker;

	if (setjmp(r->guard))
		return FAIL(error, ERROR_FAILED, OUT_OF_MEMORY);
	if (!pthread_getspecific(r->key) && !employ(idle_worker(r), error))
		return false;
	worker = pthread_getspecific(r->key);
	if (worker->depth == MAX_REGION_DEPTH)
		return FAIL(error, ERROR_USAGE, "regions are nested more than %d deep",
			    MAX_REGION_DEPTH);
	if (worker->depth == worker->stack.count)
		PUSH(r->arena, worker->stack, { .cells = NEW_ARRAY(r->arena, uint64_t, r->cells) });
	worker->stack.at[worker->depth].share = share_of(r, worker, name);
	return true;
}

/* Give the calling thread its counters, and its next frame the region. */
__attribute__((noinline)) static struct worker *
prepare(struct hwmetric_regions *r, const char *name, struct hwmetric_error *error)
{
	struct error cause;
	bool good;

	pthread_mutex_lock(&r->lock);
	good = prepare_locked(r, name, &cause);
	pthread_mutex_unlock(&r->lock);
	if (!good)
		api_fail(error, "%s", cause.message);
	return good ? pthread_getspecific(r->key) : NULL;
}

static bool is_ready(struct worker *worker, const char *name)
{
	struct frame *frame = worker && worker->depth < worker->stack.count
				      ? &worker->stack.at[worker->depth]
				      : NULL;

	if (frame && !(frame->share && same(frame->share->name, name)))
		frame->share = map_get(&worker->shares, name);
	return frame && frame->share;
}

static int share_notes_locked(struct worker *worker, struct hwmetric_error *error)
{
	if (setjmp(worker->regions->guard))
		return api_fail(error, OUT_OF_MEMORY);
	for (; worker->notes_shared < worker->notes.all.count; worker->notes_shared++)
		measure_add_note(worker->regions->m, worker->notes.all.at[worker->notes_shared]);
	return 0;
}

__attribute__((noinline)) static int share_notes(struct worker *worker,
						 struct hwmetric_error *error)
{
	int result;

	pthread_mutex_lock(&worker->regions->lock);
	result = share_notes_locked(worker, error);
	pthread_mutex_unlock(&worker->regions->lock);
	return result;
}

/* Only events that are read from files allocate. */
static int take_reading(struct worker *worker, uint64_t *cells, struct hwmetric_error *error)
{
	if (setjmp(worker->guard))
		return api_fail(error, OUT_OF_MEMORY);
	counters_read(worker->counters, cells);
	if (worker->notes_shared < worker->notes.all.count)
		return share_notes(worker, error);
	return 0;
}

int hwmetric_begin(struct hwmetric_regions *regions, const char *name, struct hwmetric_error *error)
{
	struct worker *worker;

	if (!regions || !name)
		return api_fail(error, "the regions or the name is NULL");
	if (is_forked_child(regions->process))
		return api_fail(error, IN_FORKED_CHILD);
	worker = pthread_getspecific(regions->key);
	if (!is_ready(worker, name) && !(worker = prepare(regions, name, error)))
		return -1;
	if (take_reading(worker, worker->stack.at[worker->depth].cells, error))
		return -1;
	worker->depth++;
	return 0;
}

static void store(_Atomic uint64_t *cell, uint64_t value)
{
	atomic_store_explicit(cell, value, memory_order_relaxed);
}

static uint64_t load(_Atomic uint64_t *cell)
{
	return atomic_load_explicit(cell, memory_order_relaxed);
}

int hwmetric_end(struct hwmetric_regions *regions, const char *name, struct hwmetric_error *error)
{
	struct worker *worker = regions && name ? pthread_getspecific(regions->key) : NULL;
	const struct frame *frame;

	if (regions && is_forked_child(regions->process))
		return api_fail(error, IN_FORKED_CHILD);
	if (!worker || !worker->depth)
		return api_fail(error, "the region '%s' ends, but none has begun on this thread",
				or_else(name, "(NULL)"));
	if (take_reading(worker, worker->now, error))
		return -1;
	frame = &worker->stack.at[worker->depth - 1];
	if (!same(frame->share->name, name))
		return api_fail(error, "the region '%s' ends inside '%s'", name,
				frame->share->name);
	for (size_t i = 0; i < regions->cells; i++) {
		uint64_t now = worker->now[i], before = MIN(frame->cells[i], now);

		store(&frame->share->cells[i],
		      regions->is_level[i] ? now : load(&frame->share->cells[i]) + now - before);
	}
	store(&frame->share->calls, load(&frame->share->calls) + 1);
	worker->depth--;
	return 0;
}

/* A region is a bucket. Each thread's share of it is scaled by its own times. */
static void add_region(struct hwmetric_regions *r, size_t index)
{
	struct region *region = r->all.at[index];
	struct bucket bucket = { .label = region->name, .id = { (int)index + 1 } };

	region->calls = 0;
	for (struct share *share = region->shares; share; share = share->next) {
		region->calls += load(&share->calls);
		for (size_t i = 0; i < r->cells; i++)
			r->growth[i] = load(&share->cells[i]);
		measure_add_work(r->m, bucket, r->growth);
	}
}

static int read_locked(struct hwmetric_regions *r, hwmetric_region_fn *visit, void *context,
		       struct hwmetric_error *error)
{
	const struct results *results;

	if (setjmp(r->guard))
		return api_fail(error, OUT_OF_MEMORY);
	measure_forget_work(r->m);
	for (size_t i = 0; i < r->all.count; i++)
		add_region(r, i);
	results = measure_total(r->m);
	api_update_notes(&r->texts, results->notes, &r->notes);
	for (size_t bucket = 0; bucket < results->buckets.count; bucket++) {
		int id = results->buckets.at[bucket].id[0];
		const struct region *region = id ? r->all.at[id - 1] : NULL;

		if (!region || !region->calls)
			continue;
		api_fill_values(&r->texts, results, bucket, r->values);
		for (size_t i = 0; i < api_value_count(results->graph); i++)
			visit(context, region->name, region->calls, &r->values[i]);
	}
	return 0;
}

const struct hwmetric_note *hwmetric_regions_note(const struct hwmetric_regions *regions, int index)
{
	if (!regions || index < 0 || (size_t)index >= regions->notes.count)
		return NULL;
	return &regions->notes.at[index];
}

int hwmetric_regions_read(struct hwmetric_regions *regions, hwmetric_region_fn *visit,
			  void *context, struct hwmetric_error *error)
{
	int result;

	if (!regions || !visit)
		return api_fail(error, "the regions or the function is NULL");
	if (is_forked_child(regions->process))
		return api_fail(error, IN_FORKED_CHILD);
	pthread_mutex_lock(&regions->lock);
	result = read_locked(regions, visit, context, error);
	pthread_mutex_unlock(&regions->lock);
	return result;
}

void hwmetric_regions_close(struct hwmetric_regions *regions)
{
	if (!regions || is_forked_child(regions->process))
		return;
	if (regions->has_key)
		pthread_key_delete(regions->key);
	for (struct worker *worker = regions->workers; worker; worker = worker->next) {
		stop_counters(worker);
		arena_free(worker->arena);
	}
	arena_free(regions->arena);
	pthread_mutex_destroy(&regions->lock);
	free(regions);
}
