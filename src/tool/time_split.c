#include "tool/time_split.h"

#include <assert.h>
#include <string.h>

#include "count/system.h"

/* Blocked time beyond this many times what the looks found of it has no known cause. */
#define MOST_EXTRAPOLATION 4
/* A running thread's schedstat is as old as the last tick. */
#define LONGEST_TICK (10 * MILLISECOND)

/*
 * Threads in the middle of their work count alike. Of those that only wait, the one that has done
 * the work is likelier to matter than a timer thread, so they count by the CPU time that they have
 * had.
 */
void look_add_blocked(struct look *look, struct blocking blocking, uint64_t cpu_time)
{
	if (blocking.claim == CLAIM_NONE || blocking.claim < look->claim)
		return;
	if (blocking.claim > look->claim)
		memset(look->weights, 0, sizeof(look->weights));
	look->claim = blocking.claim;
	look->weights[blocking.cause] += blocking.claim == CLAIM_WORK ? 1 : (double)cpu_time + 1;
}

void split_take_look(struct time_split *split, const struct look *look, uint64_t span)
{
	bool blocked_count = look->claim == CLAIM_WORK || !look->runnable;
	double time = (double)span, total = look->runnable;

	split->lag = look->runnable ? time + LONGEST_TICK : 0;
	for (size_t cause = 0; blocked_count && cause < BLOCKING_CAUSES; cause++)
		total += look->weights[cause];
	if (total == 0)
		return;
	for (size_t cause = 0; blocked_count && cause < BLOCKING_CAUSES; cause++)
		split->stretch.seen_blocked[cause] += time * look->weights[cause] / total;
	if (!look->runnable)
		return;
	split->slice.runnable += time * look->runnable;
	split->slice.elapsed += time * look->runnable / total;
	split->stretch.time_with_cpus += time;
	split->stretch.cpu_time += time * look->cpus;
}

void split_end_slice(struct time_split *split, uint64_t on_cpus, uint64_t runnable)
{
	if (split->slice.runnable > 0)
		split->worth = split->slice.elapsed / split->slice.runnable;
	if (split->worth == 0)
		split->worth = 1;
	split->stretch.on_cpus += (double)on_cpus;
	split->stretch.runnable += (double)runnable;
	split->stretch.running += (double)on_cpus * split->worth;
	split->stretch.with_waiting += (double)runnable * split->worth;
	split->stretch.seen_runnable += split->slice.elapsed;
	split->slice.runnable = split->slice.elapsed = 0;
}

/* Neither part ever goes back, so what later evidence corrects is made up for from what follows. */
void parts_add_running(uint64_t *parts, uint64_t running, double kernel_share)
{
	uint64_t due = (uint64_t)(kernel_share * (double)(parts[TIME_RUNNING] + running));
	uint64_t kernel = MIN(excess(due, parts[TIME_KERNEL]), running);

	parts[TIME_RUNNING] += running;
	parts[TIME_KERNEL] += kernel;
	parts[TIME_USER] += running - kernel;
}

/*
 * The kernel tells of a wait for a CPU only when it is over. So where the looks found more runnable
 * time than it has told of, that much is advanced, and taken off the next stretch.
 */
static double runnable_part(struct time_split *split)
{
	double told = MAX(split->stretch.with_waiting - split->ahead, split->stretch.running);

	split->ahead = MIN(MAX(split->stretch.seen_runnable - told, 0), split->lag);
	return told + split->ahead;
}

/* A cgroup's throttled time is summed over the CPUs on which it had something to run. */
static void add_waiting(struct time_split *split, uint64_t queued, uint64_t stolen,
			uint64_t cgroup_throttled)
{
	double cpus = 1;
	uint64_t throttled;

	if (split->stretch.time_with_cpus > 0)
		cpus = MAX(split->stretch.cpu_time / split->stretch.time_with_cpus, 1);
	throttled = MIN((uint64_t)((double)cgroup_throttled / cpus), queued);
	split->parts[TIME_WAITING] += queued + stolen;
	split->parts[TIME_QUEUED] += queued - throttled;
	split->parts[TIME_THROTTLED] += throttled;
	split->parts[TIME_STOLEN] += stolen;
}

static void add_blocked(struct time_split *split, uint64_t blocked)
{
	uint64_t left = blocked;
	double seen = 0, scale = 0;

	for (size_t cause = 0; cause < BLOCKING_CAUSES; cause++)
		seen += split->stretch.seen_blocked[cause];
	if (seen > 0)
		scale = MIN((double)blocked / seen, MOST_EXTRAPOLATION);
	for (size_t cause = 0; cause < BLOCKED_UNKNOWN; cause++) {
		uint64_t part = MIN((uint64_t)(split->stretch.seen_blocked[cause] * scale), left);

		split->parts[TIME_FIRST_CAUSE + cause] += part;
		left -= part;
	}
	split->parts[TIME_FIRST_CAUSE + BLOCKED_UNKNOWN] += left;
	split->parts[TIME_BLOCKED] += blocked;
}

void split_end_stretch(struct time_split *split, struct stretch_facts facts)
{
	uint64_t *parts = split->parts;
	double estimate = runnable_part(split);
	uint64_t runnable = MIN((uint64_t)estimate, facts.elapsed), on_cpu = 0, stolen;

	if (estimate > 0)
		on_cpu = MIN((uint64_t)((double)runnable * split->stretch.running / estimate),
			     runnable);
	stolen = MIN((uint64_t)((double)on_cpu * facts.stolen_share), on_cpu);
	parts_add_running(parts, on_cpu - stolen, facts.kernel_share);
	add_waiting(split, runnable - on_cpu, stolen, facts.throttled);
	add_blocked(split, facts.elapsed - runnable);
	parts[TIME_ELAPSED] += facts.elapsed;
	parts[TIME_ON_CPUS] += (uint64_t)split->stretch.on_cpus;
	parts[TIME_RUNNABLE] += (uint64_t)MAX(split->stretch.runnable, split->stretch.on_cpus);
	memset(&split->stretch, 0, sizeof(split->stretch));
	assert(parts[TIME_RUNNING] + parts[TIME_WAITING] + parts[TIME_BLOCKED] ==
	       parts[TIME_ELAPSED]);
}
