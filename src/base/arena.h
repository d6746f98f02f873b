/*
 * Things that die together are allocated together. An arena also owns descriptors and other
 * resources, through arena_defer(), so freeing it is the only clean-up that any path needs.
 *
 * Allocation does not return on failure: it jumps to the guard that the arena was made under.
 * Each entry to the program or the library sets one, frees its arena and reports the failure.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define NO_INDEX SIZE_MAX

struct arena;

/* NULL if memory is short. `guard` must be set whenever the arena or a child is allocated from. */
struct arena *arena_new(jmp_buf *guard);
/* An arena that is freed with `parent`, unless it is freed sooner. */
struct arena *arena_child(struct arena *parent);
void arena_free(struct arena *arena);
/* Release all that the arena holds, but keep a block for reuse. */
void arena_reset(struct arena *arena);
/* It will hold megabytes. One huge page costs less to fault in than a hundred small ones. */
void arena_expect_much(struct arena *arena);
_Noreturn void arena_fail(struct arena *arena);

/* Zeroed memory for `count` objects. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* The same for a large buffer, but not zeroed: pages that are never used are never touched. */
void *arena_reserve(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size)
	__attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *text, size_t length)
	__attribute__((returns_nonnull));
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list args) PRINTF(2, 0)
	__attribute__((nonnull(2)));

/* Call `release` when the arena is freed or reset, latest first; at once if memory is short. */
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);
/* Close `fd` with the arena. Returns `fd`, which may be negative. */
int arena_own_fd(struct arena *arena, int fd);

#define NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
#define CLONE(arena, pointer) arena_copy(arena, pointer, sizeof(*(pointer)))

/* A growing array in an arena. All zeros is an empty one. */
#define VEC(type)                   \
	struct {                    \
		type *at;           \
		size_t count, room; \
	}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *room, size_t size)
	__attribute__((returns_nonnull));

#define PUSH(arena, vec, ...)                                                            \
	do {                                                                             \
		__typeof__(*(vec).at) pushed_ = __VA_ARGS__;                             \
		if ((vec).count >= (vec).room)                                           \
			(vec).at = arena_grow(arena, (vec).at, (vec).count, &(vec).room, \
					      sizeof(pushed_));                          \
		(vec).at[(vec).count++] = pushed_;                                       \
	} while (0)

#define EACH(item, vec)                                                                       \
	for (__typeof__((vec).at + 0) item = (vec).at; item && item < (vec).at + (vec).count; \
	     item++)

typedef VEC(const char *) strings;
typedef VEC(size_t) indexes;

/* A stable sort. */
void arena_sort(struct arena *arena, void *items, size_t count, size_t size,
		int (*compare)(const void *, const void *));
#define SORT(arena, vec, compare) \
	arena_sort(arena, (vec).at, (vec).count, sizeof(*(vec).at), compare)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
