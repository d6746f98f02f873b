/* The ring buffer into which the kernel writes an event's samples. */
#pragma once

#include <linux/perf_event.h>

#include "base/cpuset.h"

/* Enough for the counts of the largest group. */
#define RING_RECORD_MAX 1024

struct ring {
	struct perf_event_mmap_page *page;
	const char *data;
	size_t size; /* a power of two */
};

/* Map `pages` pages of data, a power of two. On failure the cause is in errno. */
bool ring_map(struct arena *arena, int fd, size_t pages, struct ring *ring);
/* Hand over each record that has been written, cut to RING_RECORD_MAX, and free its room. */
void ring_drain(const struct ring *ring, void (*take)(void *, const struct perf_event_header *),
		void *context);
/* The same. Returns false if the ring was so full that records may have been lost. */
bool ring_drain_whole(const struct ring *ring,
		      void (*take)(void *, const struct perf_event_header *), void *context);
/* Have an event write to the ring of another, which has the same CPU; or if none, the same task. */
bool ring_redirect(int fd, int ring_fd);

/* A ring for each CPU, which the events of any number of tasks can write to. */
struct cpu_ring {
	int cpu, fd;
	struct ring ring;
};

typedef VEC(struct cpu_ring) cpu_ring_list;

/* For an event that counts nothing, is on, and can write to such a ring. */
struct perf_event_attr ring_attribute(void);
/* A descriptor is ready at each record if `at_once`, and otherwise when its ring is half full. */
bool cpu_rings_open(struct arena *arena, cpuset cpus, size_t pages, bool at_once,
		    cpu_ring_list *rings);

/* Retirement latencies, from samples of the type PERF_SAMPLE_WEIGHT_STRUCT alone. */
struct latencies {
	uint64_t count, sum, least, most;
};

void latencies_take(void *latencies, const struct perf_event_header *record);
