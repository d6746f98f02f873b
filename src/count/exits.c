/*
 * The final counts of threads that have inherited their events.
 *
 * The kernel writes them to a ring, and lets an inherited event have one only if it is for one CPU.
 * So each group has a copy for each CPU, and a thread's counts are the sum of a record from each.
 * A ring bears one writer at a time, and the kernel's lock is the event's, so none is shared.
 */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "count/census_state.h"
#include "tool/clock.h"

enum {
	/* The rings share these pages, which any user may lock, but each has at least one. */
	PAGES = 1024,
	PAGES_PER_CPU = 64,
	MOST_PAGES_EACH = 64,
	/* Each is copied at every birth, at some microseconds. */
	MOST_EVENTS_PER_THREAD = 4096,
	MOST_EVENTS = 32768,
	STACK_BYTES = 16384
};

static bool are_affordable(const struct count_request *request)
{
	size_t threads = request->target->threads.count, events = threads; /* for the clock */

	EACH(group, request->plan->groups)
		if (group->source == SOURCE_PERF && group->pass == request->pass)
			events += threads * (group->members.count + (group->members.count > 1));
	events *= machine_online(request->machine).count;
	return events <= threads * MOST_EVENTS_PER_THREAD && events <= MOST_EVENTS &&
	       events <= (size_t)getdtablesize() / 4;
}

static void note_read(void *found, const struct perf_event_header *header)
{
	*(bool *)found |= header->type == PERF_RECORD_READ;
}

static int end_at_once(void *unused)
{
	(void)unused;
	return 0;
}

/* Many kernels write no final counts at all, and only a trial tells which. */
static bool kernel_writes_them(struct arena *arena, int cpu)
{
	struct perf_event_attr attr = software_attribute(PERF_COUNT_SW_DUMMY);
	_Alignas(16) char stack[STACK_BYTES];
	bool found = false;
	struct ring ring;
	pid_t child;
	int fd;

	/* With one that the child lacks, the kernel cannot swap our events for the child's. */
	open_owned_event(arena, &attr, 0, cpu, 0);
	attr.inherit = true;
	attr.inherit_stat = true;
	fd = open_owned_event(arena, &attr, 0, cpu, 0);
	if (fd < 0 || !ring_map(arena, fd, 1, &ring))
		return false;
	/* Unlike fork(), this runs no handlers of a program that has the library, and sends no
	 * signal. */
	child = clone(end_at_once, stack + sizeof(stack), 0, NULL);
	while (child > 0 && waitpid(child, NULL, __WALL) < 0 && errno == EINTR)
		continue;
	ring_drain(&ring, note_read, &found);
	return found;
}

bool exits_can_be_heard(struct arena *arena, const struct count_request *request)
{
	struct arena *trial = arena_child(arena);
	cpuset cpus = machine_online(request->machine);
	bool can = cpus.count && are_affordable(request) && kernel_writes_them(trial, cpus.at[0]);

	arena_free(trial);
	return can;
}

/* Only the last member sees its group whole. */
static bool listen_to(struct census *census, struct lineage *lineage, const struct instance *copy)
{
	int fd = copy->fds[copy->opened - 1];
	struct ring ring;

	while (!ring_map(census->arena, fd, census->exit_pages, &ring)) {
		if (census->exit_pages == 1)
			return false;
		census->exit_pages /= 2;
	}
	counters_want_wakeups(census->counters, fd);
	PUSH(census->arena, lineage->exits, ring);
	return true;
}

static bool listen_to_lineage(struct census *census, struct lineage *lineage)
{
	EACH(copy, lineage->instance->copies)
		if (!listen_to(census, lineage, copy))
			return false;
	return true;
}

void exits_listen(struct census *census)
{
	size_t cpus = machine_online(census->counters->request.machine).count;
	size_t rings = census->roots.count * census->slots.count * cpus;

	census->has_gaps = !census->counters->request.hears_exits;
	census->exit_pages = MOST_PAGES_EACH;
	while (census->exit_pages > 1 && census->exit_pages * rings > PAGES + PAGES_PER_CPU * cpus)
		census->exit_pages /= 2;
	EACH(root, census->roots) {
		for (size_t i = 0; *root && i < census->slots.count && !census->has_gaps; i++) {
			struct lineage *lineage = &(*root)->lineages[i];

			if (!lineage->instance || listen_to_lineage(census, lineage))
				continue;
			lineage->exits.count = 0;
			census->has_gaps = true;
		}
	}
}

static struct tracked *find_thread(struct lineage *lineage, pid_t pid, pid_t tid)
{
	struct census *census = lineage->census;
	struct tracked *born = id_map_get(&census->by_tid, (uint64_t)tid);

	if (!born || !born->root || born->lineages || born->shares[lineage->slot].is_final) {
		census_read_log(census);
		born = id_map_get(&census->by_tid, (uint64_t)tid);
	}
	if (born)
		return born;
	return census_add_born(census, (struct thread){ .tid = tid, .pid = pid, .name = "" },
			       lineage->root);
}

static void add_final(struct lineage *lineage, struct tracked *born, const struct reading *copy)
{
	struct census *census = lineage->census;
	const struct group *group = census->slots.at[lineage->slot].group;
	struct share *share = &born->shares[lineage->slot];

	/* A thread that calls exec takes the tid of its process, and seems never to end. */
	if (born->lineages || share->is_final)
		return;
	born->has_ended = true;
	if (!share->final)
		share->final = reading_new(census->arena, group);
	reading_add(group, share->final, copy);
	share->is_final = ++share->copies_ended == lineage->exits.count;
	if (share->is_final && ++born->finals == census->slots.count)
		shadows_close(census, born);
}

static void take_record(void *context, const struct perf_event_header *header)
{
	struct lineage *lineage = context;
	struct census *census = lineage->census;
	const struct group *group = census->slots.at[lineage->slot].group;
	uint32_t ids[2]; /* the pid and tid */
	struct tracked *born;

	if (header->type != PERF_RECORD_READ)
		return;
	lineage->is_unsettled = true;
	if (header->size < sizeof(*header) + sizeof(ids) + reading_bytes(group)) {
		census->has_gaps = true;
		return;
	}
	memcpy(ids, header + 1, sizeof(ids));
	born = find_thread(lineage, (pid_t)ids[0], (pid_t)ids[1]);
	memcpy(census->buffer, (const char *)(header + 1) + sizeof(ids), reading_bytes(group));
	census->buffer->state = READING_GOOD;
	census->buffer->enabled = census->buffer->running;
	reading_add(group, lineage->ended, census->buffer);
	add_final(lineage, born, census->buffer);
}

void exits_drain(struct census *census)
{
	EACH(root, census->roots) {
		for (size_t i = 0; *root && i < census->slots.count; i++) {
			struct lineage *lineage = &(*root)->lineages[i];

			EACH(ring, lineage->exits)
				if (!ring_drain_whole(ring, take_record, lineage))
					census->has_gaps = true;
			lineage->is_unsettled &= census->is_reading;
		}
	}
}
