#include "count/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "tool/clock.h"

static void unmap(void *mapped)
{
	const struct ring *ring = mapped;

	munmap(ring->page, (size_t)(ring->data - (const char *)ring->page) + ring->size);
}

bool ring_map(struct arena *arena, int fd, size_t pages, struct ring *ring)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	struct ring *owned = NEW(arena, struct ring);
	char *mapped =
		mmap(NULL, (pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return false;
	*ring = *owned = (struct ring){ (void *)mapped, mapped + page_size, pages * page_size };
	arena_defer(arena, unmap, owned);
	return true;
}

static void copy_out(const struct ring *ring, uint64_t from, void *to, size_t size)
{
	size_t start = from & (ring->size - 1), first = MIN(size, ring->size - start);

	memcpy(to, ring->data + start, first);
	memcpy((char *)to + first, ring->data, size - first);
}

void ring_drain(const struct ring *ring, void (*take)(void *, const struct perf_event_header *),
		void *context)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	union {
		struct perf_event_header header;
		uint64_t words[RING_RECORD_MAX / sizeof(uint64_t)];
	} record;

	for (uint64_t tail = ring->page->data_tail; head - tail >= sizeof(record.header);
	     tail += record.header.size) {
		copy_out(ring, tail, &record, sizeof(record.header));
		if (record.header.size < sizeof(record.header) || record.header.size > head - tail)
			break;
		copy_out(ring, tail, &record,
			 MIN(MIN(record.header.size, sizeof(record)), ring->size));
		take(context, &record.header);
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

/* The kernel tells of a loss only with the next record that fits, and there may be none. */
bool ring_drain_whole(const struct ring *ring,
		      void (*take)(void *, const struct perf_event_header *), void *context)
{
	uint64_t tail = ring->page->data_tail;

	ring_drain(ring, take, context);
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - tail <
	       ring->size - RING_RECORD_MAX;
}

bool ring_redirect(int fd, int ring_fd)
{
	return !system_control_event(fd, PERF_EVENT_IOC_SET_OUTPUT, (void *)(intptr_t)ring_fd);
}

struct perf_event_attr ring_attribute(void)
{
	struct perf_event_attr attr = software_attribute(PERF_COUNT_SW_DUMMY);

	attr.disabled = false;
	attr.use_clockid = true;
	attr.clockid = CLOCK_MONOTONIC;
	return attr;
}

bool cpu_rings_open(struct arena *arena, cpuset cpus, size_t pages, bool at_once,
		    cpu_ring_list *rings)
{
	struct perf_event_attr attr = ring_attribute();

	attr.disabled = true;
	attr.watermark = at_once;
	attr.wakeup_watermark = at_once;
	EACH(cpu, cpus) {
		struct cpu_ring each = { .cpu = *cpu,
					 .fd = open_owned_event(arena, &attr, 0, *cpu, 0) };

		if (each.fd < 0 || !ring_map(arena, each.fd, pages, &each.ring))
			return false;
		PUSH(arena, *rings, each);
	}
	return true;
}

void latencies_take(void *latencies, const struct perf_event_header *record)
{
	struct latencies *all = latencies;
	union perf_sample_weight weight;

	if (record->type != PERF_RECORD_SAMPLE || record->size < sizeof(*record) + sizeof(weight))
		return;
	memcpy(&weight, record + 1, sizeof(weight));
	/* x86 puts the latency in the third field; hardware that does not measure it leaves 0. */
	if (!weight.var3_w)
		return;
	all->least = all->count ? MIN(all->least, weight.var3_w) : weight.var3_w;
	all->most = MAX(all->most, weight.var3_w);
	all->sum += weight.var3_w;
	all->count++;
}
