/*
 * A sample means something only after the record that mapped its code, and that may be in another
 * CPU's ring. The rings' ends cannot be read at one instant, so the sample may be seen and the
 * mapping not yet. So the ends are read twice. Whatever led to a record before a first end had been
 * written by then, and so lies before a second end. Records are taken in order of time from all
 * that lies before the second ends, until the first ends are reached. The rest stay for next time.
 *
 * This needs no clock and no queue: records are read where the kernel put them.
 */
#include "sample/merge.h"

#include <string.h>

#include "sample/records.h"

struct lane {
	const struct ring *ring;
	uint64_t tail, first_end, second_end;
	uint64_t time; /* of the record at the tail */
};

struct merger {
	struct lane *lanes;
	size_t count;
	struct lane **heap; /* those that have a record, the earliest first */
	size_t waiting;
	char *joined; /* for a record that wraps around its ring's end */
};

struct merger *merger_new(struct arena *arena, const struct ring *rings, size_t count)
{
	struct merger *merger = NEW(arena, struct merger);

	*merger = (struct merger){ .lanes = NEW_ARRAY(arena, struct lane, count),
				   .count = count,
				   .heap = NEW_ARRAY(arena, struct lane *, count),
				   .joined = arena_reserve(arena, UINT16_MAX) };
	for (size_t i = 0; i < count; i++)
		merger->lanes[i].ring = &rings[i];
	return merger;
}

/* The record at the tail; NULL if there is none, or if what is there is no record. */
static const struct perf_event_header *next_record(struct merger *merger, const struct lane *lane)
{
	const struct ring *ring = lane->ring;
	size_t start = lane->tail & (ring->size - 1), until_wrap = ring->size - start;
	uint64_t written = lane->second_end - lane->tail;
	const struct perf_event_header *record;

	if (written < sizeof(*record) || written > ring->size || start % sizeof(uint64_t))
		return NULL;
	record = (const void *)(ring->data + start);
	if (record->size < sizeof(*record) || record->size > written)
		return NULL;
	if (record->size <= until_wrap)
		return record;
	memcpy(merger->joined, record, until_wrap);
	memcpy(merger->joined + until_wrap, ring->data, record->size - until_wrap);
	return (const void *)merger->joined;
}

/* Returns whether the lane has a record. Nothing after a damaged one can be found again. */
static bool look_ahead(struct merger *merger, struct lane *lane)
{
	const struct perf_event_header *record = next_record(merger, lane);

	if (record)
		lane->time = record_time(record);
	else
		lane->tail = lane->second_end;
	return record;
}

static void sift_down(struct merger *merger, size_t at)
{
	struct lane **heap = merger->heap;

	for (size_t child = 2 * at + 1; child < merger->waiting; child = 2 * at + 1) {
		struct lane *parent = heap[at];

		if (child + 1 < merger->waiting && heap[child + 1]->time < heap[child]->time)
			child++;
		if (parent->time <= heap[child]->time)
			return;
		heap[at] = heap[child];
		heap[child] = parent;
		at = child;
	}
}

static bool is_due(const struct lane *lane)
{
	return lane->tail < lane->first_end;
}

static uint64_t end_of(const struct lane *lane)
{
	return __atomic_load_n(&lane->ring->page->data_head, __ATOMIC_ACQUIRE);
}

static void release(const struct lane *lane)
{
	__atomic_store_n(&lane->ring->page->data_tail, lane->tail, __ATOMIC_RELEASE);
}

/* Returns how many lanes have records that are due. */
static size_t begin_round(struct merger *merger)
{
	struct lane *lanes = merger->lanes;
	size_t due = 0;

	for (size_t i = 0; i < merger->count; i++)
		lanes[i].first_end = end_of(&lanes[i]);
	for (size_t i = 0; i < merger->count; i++)
		lanes[i].second_end = end_of(&lanes[i]);
	merger->waiting = 0;
	for (size_t i = 0; i < merger->count; i++) {
		if (look_ahead(merger, &lanes[i]))
			merger->heap[merger->waiting++] = &lanes[i];
		release(&lanes[i]);
		due += is_due(&lanes[i]);
	}
	for (size_t i = merger->waiting / 2; i--;)
		sift_down(merger, i);
	return due;
}

void merger_drain(struct merger *merger, record_taker *take, void *context)
{
	size_t due = begin_round(merger);

	while (due && merger->waiting) {
		struct lane *lane = merger->heap[0];
		const struct perf_event_header *record = next_record(merger, lane);
		bool was_due = is_due(lane);

		take(context, (size_t)(lane - merger->lanes), record);
		lane->tail += record->size;
		if (!look_ahead(merger, lane))
			merger->heap[0] = merger->heap[--merger->waiting];
		release(lane);
		sift_down(merger, 0);
		if (was_due && !is_due(lane))
			due--;
	}
}
