#include "selftest/buffers.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/routines.h"
#include "base/text.h"

#define NEAR_SIZE 4096
/* Arm machines seldom list their system cache, so the far buffer is large whatever sysfs says. */
#define FAR_USUAL (256 * MEBIBYTE)
#define FAR_LEAST (32 * MEBIBYTE)
#define FAR_MOST (1024 * MEBIBYTE)
#define FAR_OVER_CACHE 4

/* One line in each stretch holds code: 32,768 jumps, which is more than any branch target buffer.
 */
#define CODE_SIZE (64 * MEBIBYTE)
#define CODE_STRETCH 2048

static uint64_t next_random(uint64_t *state)
{
	*state = *state * RANDOM_MULTIPLIER + 1;
	return *state >> 32;
}

/* The size of the largest cache of any CPU, or 0. */
static size_t largest_cache(struct machine *machine)
{
	cpuset online = machine_online(machine);
	size_t largest = 0;

	EACH(cpu, online) {
		for (int index = 0;; index++) {
			const char *text = machine_read(
				machine, "sys/devices/system/cpu/cpu%d/cache/index%d/size", *cpu,
				index);
			uint64_t kibibytes;

			if (!text || !scan_u64(text, &kibibytes))
				break;
			largest = MAX(largest, (size_t)kibibytes << 10);
		}
	}
	return largest;
}

/* The lowest memory limit of this process's cgroup and those above it. */
static long cgroup_limit(struct arena *arena, struct machine *machine)
{
	strings lines = text_split(arena, machine_read(machine, "proc/self/cgroup"), "\n");
	long limit =
		machine_number(machine, LONG_MAX, "sys/fs/cgroup/memory/memory.limit_in_bytes");

	EACH(line, lines) {
		char *path, *slash;

		if (!starts_with(*line, "0::"))
			continue;
		path = arena_printf(arena, "%s/", *line + strlen("0::"));
		while ((slash = strrchr(path, '/'))) {
			long own;

			*slash = '\0';
			own = machine_number(machine, LONG_MAX, "sys/fs/cgroup%s/memory.max", path);
			limit = MIN(limit, own);
		}
	}
	return limit;
}

/* The most that one buffer may take: a quarter of the memory that is there for us. */
static size_t allowance(struct buffers *buffers)
{
	const char *label = "MemAvailable:";
	const char *line =
		strstr(or_else(machine_read(buffers->machine, "proc/meminfo"), ""), label);
	uint64_t room = (uint64_t)cgroup_limit(buffers->arena, buffers->machine);

	if (line) {
		uint64_t available = strtoull(line + strlen(label), NULL, 10) << 10;

		room = MIN(room, available);
	}
	return (size_t)(room / 4);
}

static void unmap(void *resource)
{
	const struct buffer *buffer = resource;

	munmap(buffer->start, buffer->size);
}

struct buffer buffer_map(struct arena *arena, size_t size)
{
	struct buffer *buffer = NEW(arena, struct buffer);
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		return (struct buffer){ .reason = arena_printf(arena, "cannot map %zu KiB: %m",
							       size >> 10) };
	*buffer = (struct buffer){ .start = start, .size = size, .next = start };
	arena_defer(arena, unmap, buffer);
	/* This fails only on a kernel that has no huge pages to give. */
	madvise(start, size, MADV_NOHUGEPAGE);
	return *buffer;
}

static struct buffer map_if_spare(struct buffers *buffers, size_t size)
{
	if (size <= allowance(buffers))
		return buffer_map(buffers->arena, size);
	return (struct buffer){ .reason = arena_printf(buffers->arena,
						       "too little memory is free to take %zu MiB",
						       size / MEBIBYTE) };
}

/*
 * Line n points to line (an + 1) modulo their number. With a power of two that is one cycle through
 * them all, with no stride for a prefetcher to find, and it can be written in order.
 */
static void link_lines(struct buffer *buffer)
{
	size_t lines = buffer->size / ROUTINE_LINE;

	assert(!(lines & (lines - 1)));
	for (size_t line = 0; line < lines; line++) {
		size_t next = (line * RANDOM_MULTIPLIER + 1) & (lines - 1);

		*(void **)(buffer->start + line * ROUTINE_LINE) =
			buffer->start + next * ROUTINE_LINE;
	}
}

static bool was_tried(const struct buffer *buffer)
{
	return buffer->start || buffer->reason;
}

struct buffer *buffer_near(struct buffers *buffers)
{
	if (!was_tried(&buffers->near)) {
		buffers->near = buffer_map(buffers->arena, NEAR_SIZE);
		link_lines(&buffers->near);
	}
	return &buffers->near;
}

static size_t far_size(struct buffers *buffers)
{
	size_t wanted = FAR_OVER_CACHE * largest_cache(buffers->machine);
	size_t allowed = allowance(buffers), size = FAR_USUAL;

	while (size < wanted && size < FAR_MOST)
		size *= 2;
	while (size > allowed && size > FAR_LEAST)
		size /= 2;
	return size;
}

struct buffer *buffer_far(struct buffers *buffers)
{
	if (!was_tried(&buffers->far)) {
		buffers->far = map_if_spare(buffers, far_size(buffers));
		link_lines(&buffers->far);
	}
	return &buffers->far;
}

const char *buffer_why_cached(struct buffers *buffers)
{
	const struct buffer *far = buffer_far(buffers);
	size_t cache = largest_cache(buffers->machine);

	if (far->reason || far->size >= 2 * cache)
		return far->reason;
	return arena_printf(buffers->arena,
			    "a buffer of %zu MiB is too small beside a cache of %zu MiB",
			    far->size / MEBIBYTE, cache / MEBIBYTE);
}

/* The lines are spread over the sets of the caches, and shuffled against the prefetchers. */
static void write_code(struct arena *arena, struct buffer *code)
{
	size_t count = code->size / CODE_STRETCH;
	char **lines = NEW_ARRAY(arena, char *, count + 1); /* NULL ends the run */
	uint64_t state = 1;

	for (size_t i = 0; i < count; i++) {
		size_t line = next_random(&state) % (CODE_STRETCH / ROUTINE_LINE);
		size_t place = next_random(&state) % (i + 1);

		lines[i] = lines[place];
		lines[place] = code->start + i * CODE_STRETCH + line * ROUTINE_LINE;
	}
	for (size_t i = 0; i < count; i++)
		routine_write_line(lines[i], lines[i + 1]);
	code->next = lines[0];
}

struct buffer *buffer_code(struct buffers *buffers)
{
	struct buffer *code = &buffers->code;

	if (was_tried(code))
		return code;
	*code = map_if_spare(buffers, CODE_SIZE);
	if (code->reason)
		return code;
	write_code(buffers->arena, code);
	if (mprotect(code->start, code->size, PROT_READ | PROT_EXEC))
		*code = (struct buffer){
			.reason = arena_printf(buffers->arena,
					       "this process may not run code that it made: %m")
		};
	return code;
}

size_t buffer_pages(const struct buffer *buffer)
{
	return buffer->size / (size_t)sysconf(_SC_PAGESIZE);
}
