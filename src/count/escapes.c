#include "count/escapes.h"

#include <poll.h>
#include <sched.h>

#include "base/text.h"
#include "count/census.h"
#include "count/ring.h"
#include "tool/clock.h"
#include "tool/process_tree.h"

/* A process that we did not start takes its figures with it when it ends. */
#define POLL_PERIOD (100 * MILLISECOND)

struct escapes {
	struct counters *counters;
	struct arena *scratch;
	struct process_tree *tree; /* NULL if there is nothing to hold its usage against */
	int sentinel; /* an event that every descendant of a workload inherits, or -1 */
};

static int open_sentinel(const struct counters *counters)
{
	struct perf_event_attr attr = software_attribute(PERF_COUNT_SW_DUMMY);
	pid_t workload = counters->request.target->threads.at[0].pid;

	/* It is never enabled. It has a CPU only so that it can be mapped. */
	attr.inherit = true;
	return open_owned_event(counters->arena, &attr, workload, sched_getcpu(), 0);
}

/* An event hangs up once no task has a copy of it; and always, unless it is mapped. */
static bool descendants_live(const struct escapes *escapes)
{
	struct pollfd sentinel = { .fd = escapes->sentinel, .events = POLLIN };
	struct ring ring;

	if (sentinel.fd < 0 || !ring_map(escapes->scratch, sentinel.fd, 0, &ring))
		return false;
	return poll(&sentinel, 1, 0) == 0;
}

struct escapes *escapes_open(struct counters *counters)
{
	const struct target *target = counters->request.target;
	struct escapes *escapes;

	if (target->children_left_out)
		NOTE(counters->request.notes, REASON_CHILDREN_LEFT_OUT);
	if (!process_tree_is_whole_target(target) || target->every_task)
		return NULL;
	escapes = NEW(counters->arena, struct escapes);
	escapes->counters = counters;
	escapes->scratch = arena_child(counters->arena);
	escapes->sentinel = target->kind == TARGET_WORKLOAD ? open_sentinel(counters) : -1;
	if (!counters->state[SOURCE_PERF] || !events_are_inherited(&counters->request))
		return escapes;
	escapes->tree = process_tree_new(counters->arena,
					 (struct proc){ .arena = escapes->scratch,
							.root = counters->request.machine->procfs },
					 target);
	if (target->kind == TARGET_THREADS)
		counters_want_polls(counters, POLL_PERIOD);
	return escapes;
}

static void update_tree(struct escapes *escapes)
{
	const struct counters *counters = escapes->counters;
	bool reaped = counters->ended && counters->request.target->kind == TARGET_WORKLOAD;

	process_tree_update(escapes->tree, counters->on, reaped ? &counters->usage : NULL);
	arena_reset(escapes->scratch);
}

void escapes_switch(struct escapes *escapes)
{
	if (!escapes || !escapes->tree)
		return;
	/* A workload that waits for its exec has used next to nothing. */
	if (escapes->counters->started || !escapes->counters->request.start_on_exec)
		update_tree(escapes);
}

void escapes_look(struct escapes *escapes)
{
	if (!escapes || !escapes->tree)
		return;
	/* A workload's usage comes whole at its end, so a short run need not read /proc. */
	if (escapes->counters->request.target->kind == TARGET_WORKLOAD &&
	    !escapes->counters->ended && counters_time_enabled(escapes->counters) < POLL_PERIOD)
		return;
	if (escapes->counters->ended || process_tree_is_rested(escapes->tree))
		update_tree(escapes);
}

/* How long the target ran while perf events were on it. False if a reading is not sound. */
static bool find_time_counted(const struct count_request *request, const uint64_t *cells,
			      uint64_t *longest)
{
	*longest = 0;
	EACH(group, request->plan->groups) {
		uint64_t time = 0;

		if (group->source != SOURCE_PERF || group->pass != request->pass)
			continue;
		for (size_t site = 0; site < group->sites.count; site++) {
			const struct reading *reading = reading_of(cells, group, site);

			if (reading->state != READING_GOOD)
				return false;
			time += reading->enabled;
		}
		*longest = MAX(*longest, time);
	}
	return true;
}

void escapes_tell(struct escapes *escapes, const uint64_t *cells)
{
	const struct counters *counters;
	uint64_t counted;

	if (!escapes)
		return;
	counters = escapes->counters;
	if (counters->ended && descendants_live(escapes))
		NOTE(counters->request.notes, REASON_DESCENDANTS_RUNNING);
	arena_reset(escapes->scratch);
	/* The kernel says nothing when it drops a task's events, but the task's usage goes on. */
	if (escapes->tree && find_time_counted(&counters->request, cells, &counted) &&
	    process_tree_was_missed(escapes->tree, counted))
		NOTE(counters->request.notes, REASON_SET_UID_DESCENDANT);
}
