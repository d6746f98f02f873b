#include "symbols/ranges.h"

#include <string.h>

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS
};

static size_t digit_of(uint64_t address, unsigned shift)
{
	return address >> shift & (DIGITS - 1);
}

static void sort_by_digit(const struct range *from, struct range *to, size_t count, unsigned shift)
{
	uint32_t next[DIGITS] = { 0 }, total = 0;

	for (size_t i = 0; i < count; i++)
		next[digit_of(from[i].start, shift)]++;
	for (size_t digit = 0; digit < DIGITS; digit++) {
		uint32_t with_digit = next[digit];

		next[digit] = total;
		total += with_digit;
	}
	for (size_t i = 0; i < count; i++)
		to[next[digit_of(from[i].start, shift)]++] = from[i];
}

/*
 * A radix sort. A large program has some 100,000 symbols, whose addresses differ in only three
 * digits, and the user is waiting while they are sorted.
 */
void ranges_sort(struct arena *arena, ranges *table)
{
	struct range *from = table->at, *to;
	struct arena *scratch;
	uint64_t differing = 0;
	bool is_sorted = true;

	for (size_t i = 1; i < table->count; i++) {
		differing |= from[i].start ^ from[0].start;
		if (from[i].start < from[i - 1].start)
			is_sorted = false;
	}
	if (is_sorted)
		return;
	scratch = arena_child(arena);
	to = arena_reserve(scratch, table->count * sizeof(*to));
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct range *emptied = from;

		if (!digit_of(differing, shift))
			continue;
		sort_by_digit(from, to, table->count, shift);
		from = to;
		to = emptied;
	}
	if (from != table->at)
		memcpy(table->at, from, table->count * sizeof(*from));
	arena_free(scratch);
}

/* A binary heap, with the winning range on top. */
struct heap {
	const struct range **at;
	size_t count;
};

/* Among equals, the one that starts later is inside the other. */
static bool wins(const struct range *a, const struct range *b)
{
	return a->rank != b->rank ? a->rank > b->rank : a->start > b->start;
}

static void heap_push(struct heap *heap, const struct range *range)
{
	size_t hole = heap->count++;

	while (hole && wins(range, heap->at[(hole - 1) / 2])) {
		heap->at[hole] = heap->at[(hole - 1) / 2];
		hole = (hole - 1) / 2;
	}
	heap->at[hole] = range;
}

static void heap_pop(struct heap *heap)
{
	const struct range *last = heap->at[--heap->count];
	size_t hole = 0;

	for (size_t child = 1; child < heap->count; child = hole * 2 + 1) {
		if (child + 1 < heap->count && wins(heap->at[child + 1], heap->at[child]))
			child++;
		if (!wins(heap->at[child], last))
			break;
		heap->at[hole] = heap->at[child];
		hole = child;
	}
	heap->at[hole] = last;
}

/*
 * Sweep upwards, keeping in a heap the ranges that have begun. The top one holds the addresses up
 * to its own end or the next start, whichever is sooner. So each range makes at most two pieces.
 */
ranges ranges_flatten(struct arena *arena, ranges table)
{
	struct arena *scratch = arena_child(arena);
	struct heap begun = { .at = arena_reserve(scratch, table.count * sizeof(struct range *)) };
	ranges flat = { .room = table.count * 2 };
	const struct range *previous = NULL;
	uint64_t position = 0;
	size_t next = 0;

	flat.at = arena_reserve(arena, flat.room * sizeof(*flat.at));
	ranges_sort(scratch, &table);
	while (next < table.count || begun.count) {
		struct range piece;

		if (!begun.count)
			position = table.at[next].start;
		while (next < table.count && table.at[next].start <= position)
			heap_push(&begun, &table.at[next++]);
		while (begun.count && begun.at[0]->end <= position)
			heap_pop(&begun);
		if (!begun.count)
			continue;
		piece = *begun.at[0];
		piece.start = position;
		if (next < table.count)
			piece.end = MIN(piece.end, table.at[next].start);
		if (begun.at[0] == previous)
			flat.at[flat.count - 1].end = piece.end;
		else
			PUSH(arena, flat, piece);
		previous = begun.at[0];
		position = piece.end;
	}
	arena_free(scratch);
	return flat;
}

const struct range *ranges_find(ranges flat, uint64_t address)
{
	size_t low = 0, high = flat.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (address < flat.at[middle].start)
			high = middle;
		else if (address >= flat.at[middle].end)
			low = middle + 1;
		else
			return &flat.at[middle];
	}
	return NULL;
}
