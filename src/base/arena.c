#include "base/arena.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under AddressSanitizer each object is a block of its own, so that overruns are seen. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define OWN_BLOCK_FROM 1
#else
#define OWN_BLOCK_FROM 4096
#endif

#define HUGE_PAGE ((size_t)2 << 20)
#define HUGE_PAGES 4

enum {
	LEAST_BLOCK = 16384,
	LARGEST_BLOCK = 1 << 20,
	ALIGNMENT = 8
};

struct block {
	struct block *next;
	_Alignas(ALIGNMENT) char data[];
};

struct deferred {
	struct deferred *next;
	void (*release)(void *);
	void *resource;
};

struct arena {
	jmp_buf *guard;
	struct arena *children, *sibling;
	struct arena **link; /* what points to it in its parent's list */
	struct block *blocks;
	struct deferred *deferred;
	char *free, *end;
	size_t held; /* in the blocks that it carves */
	_Alignas(ALIGNMENT) char first[4096];
};

struct arena *arena_new(jmp_buf *guard)
{
	struct arena *arena = malloc(sizeof(*arena));

	if (!arena)
		return NULL;
	memset(arena, 0, offsetof(struct arena, first));
	arena->guard = guard;
	arena_reset(arena);
	return arena;
}

struct arena *arena_child(struct arena *parent)
{
	struct arena *child = arena_new(parent->guard);

	if (!child)
		arena_fail(parent);
	child->sibling = parent->children;
	if (child->sibling)
		child->sibling->link = &child->sibling;
	child->link = &parent->children;
	parent->children = child;
	return child;
}

void arena_reset(struct arena *arena)
{
	for (struct arena *child = arena->children, *next; child; child = next) {
		next = child->sibling;
		arena_free(child);
	}
	for (; arena->deferred; arena->deferred = arena->deferred->next)
		arena->deferred->release(arena->deferred->resource);
	while (arena->blocks) {
		struct block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	arena->held = 0;
	arena->free = arena->first;
	arena->end = arena->first + sizeof(arena->first);
}

void arena_free(struct arena *arena)
{
	if (!arena)
		return;
	arena_reset(arena);
	if (arena->link)
		*arena->link = arena->sibling;
	if (arena->sibling)
		arena->sibling->link = arena->link;
	free(arena);
}

void arena_fail(struct arena *arena)
{
	longjmp(*arena->guard, 1);
}

static char *add_block(struct arena *arena, size_t size, bool zeroed)
{
	size_t whole = sizeof(struct block) + size;
	struct block *block = zeroed ? calloc(1, whole) : malloc(whole);

	if (!block)
		return NULL;
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void arena_expect_much(struct arena *arena)
{
	char *block = arena_reserve(arena, (HUGE_PAGES + 1) * HUGE_PAGE);

	arena->free = block + -(uintptr_t)block % HUGE_PAGE;
	arena->end = arena->free + HUGE_PAGES * HUGE_PAGE;
	madvise(arena->free, HUGE_PAGES * HUGE_PAGE, MADV_HUGEPAGE);
}

static bool has_room_to_spare(const struct arena *arena, size_t size)
{
	return OWN_BLOCK_FROM > 1 && (size_t)(arena->end - arena->free) > size + LARGEST_BLOCK;
}

static void *try_alloc(struct arena *arena, size_t size)
{
	size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	char *memory = arena->free;

	if (size >= OWN_BLOCK_FROM && !has_room_to_spare(arena, size))
		return add_block(arena, size, true);
	if (padded > (size_t)(arena->end - memory)) {
		size_t room = MIN(MAX(arena->held / 4, LEAST_BLOCK), LARGEST_BLOCK);

		memory = add_block(arena, room, false);
		if (!memory)
			return NULL;
		arena->held += room;
		arena->end = memory + room;
	}
	arena->free = memory + padded;
	return memset(memory, 0, size);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t total;
	void *memory = NULL;

	if (!__builtin_mul_overflow(count, size, &total) && total < SIZE_MAX / 4)
		memory = try_alloc(arena, total);
	if (!memory)
		arena_fail(arena);
	return memory;
}

void *arena_reserve(struct arena *arena, size_t size)
{
	void *memory = size < SIZE_MAX / 4 ? add_block(arena, size, false) : NULL;

	if (!memory)
		arena_fail(arena);
	return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, 1, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, 1, length + 1);

	return length ? memcpy(copy, text, length) : copy;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
	char small[256], *text;
	va_list again;
	size_t length;

	va_copy(again, args);
	length = (size_t)vsnprintf(small, sizeof(small), format, again);
	va_end(again);
	if (length < sizeof(small))
		return arena_text(arena, small, length);
	text = arena_alloc(arena, 1, length + 1);
	vsnprintf(text, length + 1, format, args);
	return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = arena_vprintf(arena, format, args);
	va_end(args);
	return text;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *resource)
{
	struct deferred *deferred = try_alloc(arena, sizeof(*deferred));

	if (!deferred) {
		release(resource);
		arena_fail(arena);
	}
	*deferred = (struct deferred){ .next = arena->deferred,
				       .release = release,
				       .resource = resource };
	arena->deferred = deferred;
}

static void close_fd(void *fd)
{
	close((int)(intptr_t)fd);
}

int arena_own_fd(struct arena *arena, int fd)
{
	if (fd >= 0)
		arena_defer(arena, close_fd, (void *)(intptr_t)fd);
	return fd;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *room, size_t size)
{
	size_t more_room = count * 2 + 4;
	void *larger = arena_alloc(arena, more_room, size);

	assert(items || !count);
	if (items)
		memcpy(larger, items, count * size);
	*room = more_room;
	return larger;
}

struct sorting {
	char *spare;
	size_t size;
	int (*compare)(const void *, const void *);
};

/* Merge the sorted runs from `items` to `middle`, and from there to `end`. */
static void merge(const struct sorting *s, char *items, char *middle, const char *end)
{
	size_t left_size = (size_t)(middle - items);
	char *left = memcpy(s->spare, items, left_size), *right = middle;
	const char *left_end = left + left_size;

	/* Once the left run is used up, the rest of the right one is in its place. */
	for (char *out = items; left < left_end; out += s->size) {
		if (right < end && s->compare(left, right) > 0) {
			memcpy(out, right, s->size);
			right += s->size;
		} else {
			memcpy(out, left, s->size);
			left += s->size;
		}
	}
}

static void merge_sort(const struct sorting *s, char *items, size_t count)
{
	size_t half = count / 2;
	char *middle = items + half * s->size;

	if (count < 2)
		return;
	merge_sort(s, items, half);
	merge_sort(s, middle, count - half);
	/* Halves that are in order already cost one comparison, and tables mostly are. */
	if (s->compare(middle - s->size, middle) > 0)
		merge(s, items, middle, items + count * s->size);
}

void arena_sort(struct arena *arena, void *items, size_t count, size_t size,
		int (*compare)(const void *, const void *))
{
	struct sorting sorting = { .size = size, .compare = compare };

	if (count < 2)
		return;
	sorting.spare = arena_alloc(arena, count / 2, size);
	merge_sort(&sorting, items, count);
}
