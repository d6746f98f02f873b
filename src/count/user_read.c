#include "count/user_read.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef volatile struct perf_event_mmap_page page;

struct user_pages {
	size_t count;
	page *at[MAX_GROUP_SIZE];
};

void user_read_request(const struct event *event, struct perf_event_attr *attr)
{
	struct format format;

	if (event->pmu->kind == PMU_CORE && pmu_format(event->pmu, "rdpmc", &format) &&
	    format.word == 1 &&
	    machine_number(event->pmu->machine, 0, "proc/sys/kernel/perf_user_access"))
		attr->config1 |= format.bits;
}

static void unmap(void *mapped)
{
	munmap(mapped, (size_t)sysconf(_SC_PAGESIZE));
}

struct user_pages *user_read_map(struct arena *arena, const struct group *group, const int *fds)
{
	struct user_pages *pages = NEW(arena, struct user_pages);

	/* On a hybrid CPU a thread that moves could read a counter that its new core lacks, and
	 * fault. */
	if (group->members.count > MAX_GROUP_SIZE || group->part_time)
		return NULL;
	EACH(event, group->members) /* topdown events would come packed, as fractions */
		if (!host_reads_counters || (*event)->pmu->kind != PMU_CORE ||
		    (*event)->constraints.rule.quantity == QUANTITY_TOPDOWN)
			return NULL;
	for (; pages->count < group->members.count; pages->count++) {
		void *mapped = mmap(NULL, (size_t)sysconf(_SC_PAGESIZE), PROT_READ, MAP_SHARED,
				    fds[pages->count], 0);

		if (mapped == MAP_FAILED)
			return NULL;
		arena_defer(arena, unmap, mapped);
		pages->at[pages->count] = mapped;
	}
	return pages;
}

/* The time since the kernel last wrote the page. */
static uint64_t time_since_update(page *p)
{
	uint64_t cycles = host_read_clock(), shift = p->time_shift, multiplier = p->time_mult;

	if (p->cap_user_time_short)
		cycles = p->time_cycles + ((cycles - p->time_cycles) & p->time_mask);
	return p->time_offset + (cycles >> shift) * multiplier +
	       ((cycles & ((1ULL << shift) - 1)) * multiplier >> shift);
}

static bool read_value(page *p, uint64_t *value)
{
	uint32_t index = p->index;
	unsigned unused_bits = 64U - p->pmc_width;

	/* The index is 0 while the event is off the counters, or if access is turned off. */
	if (!p->cap_user_rdpmc || !index || unused_bits >= 64)
		return false;
	*value = (uint64_t)(p->offset + ((int64_t)(host_read_counter(index - 1) << unused_bits) >>
					 unused_bits));
	return true;
}

/* The kernel adds to a page's lock whenever it writes the page. */
bool user_read(const struct user_pages *pages, struct reading *reading)
{
	uint64_t values[MAX_GROUP_SIZE], enabled, running, passed;
	page *leader = pages->at[0];
	uint32_t locks, after;

	do {
		locks = after = 0;
		for (size_t i = 0; i < pages->count; i++)
			locks += pages->at[i]->lock;
		atomic_signal_fence(memory_order_seq_cst);
		enabled = leader->time_enabled;
		running = leader->time_running;
		/* Without a clock the times stand still, which only a multiplexed group minds. */
		if (!leader->cap_user_time && enabled != running)
			return false;
		passed = leader->cap_user_time ? time_since_update(leader) : 0;
		for (size_t i = 0; i < pages->count; i++)
			if (!read_value(pages->at[i], &values[i]))
				return false;
		atomic_signal_fence(memory_order_seq_cst);
		for (size_t i = 0; i < pages->count; i++)
			after += pages->at[i]->lock;
	} while (after != locks);
	/* The times must move on, or a stretch between two reads would look as if it never ran. */
	reading->enabled = MAX(enabled + passed, reading->enabled + 1);
	reading->running = reading->enabled - (enabled - running);
	memcpy(reading->values, values, pages->count * sizeof(*values));
	return true;
}
