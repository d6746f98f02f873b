#include "tool/births.h"

#include <string.h>

#include "count/ring.h"
#include "count/stock.h"
#include "tool/clock.h"

enum {
	MAX_EVENTS = 256,
	RING_PAGES = 4 /* the kernel wakes us when it is half full */
};

struct tap {
	struct ring ring;
	pid_t root;
};

struct births {
	VEC(struct tap) taps;
};

struct delivery {
	struct process_tree *tree;
	pid_t root;
};

static void open_tap(struct tool_group *group, struct births *births, const struct thread *thread,
		     int cpu)
{
	struct perf_event_attr attr = software_attribute(PERF_COUNT_SW_DUMMY);
	struct tap tap = { .root = thread->pid };
	int fd;

	attr.disabled = false;
	attr.inherit = true;
	attr.task = true;
	fd = keep_if_spare(group->arena, stock_open(group->stock, &attr, thread, cpu, -1));
	if (fd < 0 || !ring_map(group->arena, fd, RING_PAGES, &tap.ring))
		return;
	PUSH(group->arena, births->taps, tap);
	PUSH(group->arena, group->wait_fds, fd);
}

size_t births_descriptors(struct machine *machine, const struct target *target)
{
	size_t events = target->threads.count * machine_online(machine).count;

	return target->inherit && events <= MAX_EVENTS ? events : 0;
}

struct births *births_open(struct tool_group *group)
{
	struct births *births = NEW(group->arena, struct births);
	const struct target *target = group->target;
	cpuset cpus = machine_online(group->machine);

	if (!births_descriptors(group->machine, target))
		return births;
	/* An inherited event can be mapped only if it is bound to a CPU. */
	EACH(thread, target->threads)
		EACH(cpu, cpus)
			open_tap(group, births, thread, *cpu);
	return births;
}

static void take_record(void *context, const struct perf_event_header *record)
{
	const struct delivery *delivery = context;
	struct {
		uint32_t pid, parent_pid, tid, parent_tid;
	} born;

	if (record->type != PERF_RECORD_FORK || record->size < sizeof(*record) + sizeof(born))
		return;
	memcpy(&born, record + 1, sizeof(born));
	if (born.pid == born.tid) /* else it is only a thread */
		process_tree_add_birth(delivery->tree, (pid_t)born.pid, delivery->root);
}

void births_deliver(struct births *births, struct process_tree *tree)
{
	EACH(tap, births->taps)
		ring_drain(&tap->ring, take_record,
			   &(struct delivery){ .tree = tree, .root = tap->root });
}
