/* The source that counts with perf_event_open: an instance for each group and site. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "count/instance.h"
#include "count/shuffle.h"
#include "count/user_read.h"

/*
 * Topdown events hold 8-bit fractions of the slots since they were last read while running, and
 * each turn on the counters rounds them again. Groups that take turns are read often, but so that
 * it takes at most a hundredth of the time.
 */
#define SLOW_POLL SECOND
#define QUICK_POLL (16 * MILLISECOND)
#define POLL_COST_RATIO 100
/* A pinned group that lost its counters stays off until it is enabled again. */
#define PINNED_POLL (20 * MILLISECOND)
/* A CPU's clock that has not moved in this long has stopped. */
#define STOPPED_CLOCK (10 * MILLISECOND)

struct watched_cgroup {
	int fd;
	ino_t inode;
	bool removed;
};

struct perf {
	struct counters *counters;
	instance_list instances;
	struct watched_cgroup *cgroups;
	struct shuffle *shuffle;     /* NULL until the first pause */
	uint64_t read_at, polled_at; /* by the time enabled */
	uint64_t topdown_period;     /* 0 if no group has topdown events */
	bool has_pinned;
};

static void close_all(void *state)
{
	struct perf *perf = state;

	EACH(instance, perf->instances)
		instance_close(instance);
}

static bool open_cgroups(struct perf *perf, struct open_failure *failure)
{
	const struct target *target = perf->counters->request.target;
	struct arena *arena = perf->counters->arena;

	perf->cgroups = NEW_ARRAY(arena, struct watched_cgroup, target->cgroups.count);
	for (size_t i = 0; i < target->cgroups.count; i++) {
		const char *path = target->cgroups.at[i].path;
		int fd = arena_own_fd(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
		struct stat status;

		failure->cause = errno;
		if (fd < 0 && errno == ENOENT)
			perf->cgroups[i] = (struct watched_cgroup){ .fd = -1, .removed = true };
		else if (fd >= 0 && !fstat(fd, &status))
			perf->cgroups[i] =
				(struct watched_cgroup){ .fd = fd, .inode = status.st_ino };
		else
			return FAIL(&failure->error, ERROR_FAILED, "cannot open the cgroup %s: %m",
				    path);
	}
	return true;
}

static void check_cgroups(struct perf *perf)
{
	const struct target *target = perf->counters->request.target;

	for (size_t i = 0; i < target->cgroups.count; i++) {
		struct stat status;

		if (stat(target->cgroups.at[i].path, &status) ||
		    status.st_ino != perf->cgroups[i].inode)
			perf->cgroups[i].removed = true;
	}
}

static bool cgroup_is_removed(const struct perf *perf, const struct instance *instance)
{
	int cgroup = instance_site(instance).cgroup;

	return cgroup >= 0 && perf->cgroups[cgroup].removed;
}

/* A site that has gone since it was listed is no fault of the event's, and stays closed. */
static bool open_unless_gone(struct perf *perf, struct instance *instance,
			     struct open_failure *failure)
{
	struct site site = instance_site(instance);

	if (cgroup_is_removed(perf, instance) || instance_open(instance, perf->counters, failure))
		return true;
	if (failure->cause == ENOENT && site.cgroup >= 0)
		check_cgroups(perf);
	if (failure->cause == ENODEV && site.cpu >= 0 && instance->site > 0) {
		instance->state = READING_OFFLINE;
		return true;
	}
	return failure->cause == ESRCH || cgroup_is_removed(perf, instance);
}

static bool has_fractions(const struct group *group)
{
	EACH(event, group->members)
		if ((*event)->constraints.rule.quantity == QUANTITY_TOPDOWN)
			return true;
	return false;
}

static void add_instances(struct perf *perf, const struct group *group, struct reading *buffer)
{
	struct arena *arena = perf->counters->arena;

	for (size_t site = 0; site < group->sites.count; site++) {
		int cgroup = group->sites.at[site].cgroup;
		struct instance instance = instance_new(arena, group, site, buffer);

		if (cgroup >= 0)
			instance.cgroup_fd = perf->cgroups[cgroup].fd;
		PUSH(arena, perf->instances, instance);
	}
	if (has_fractions(group))
		perf->topdown_period = QUICK_POLL;
	perf->has_pinned |= group->pinned;
}

/* Groups take turns in the order in which they were opened. */
static bool open_some(struct perf *perf, bool early, struct open_failure *failure)
{
	const struct count_request *request = &perf->counters->request;

	EACH(instance, perf->instances) {
		const struct group *group = instance->group;
		size_t place = (size_t)(group - request->plan->groups.at) - group->family;
		bool is_early = place >= request->first_turn % MAX(group->rivals, 1);

		if (is_early == early && !open_unless_gone(perf, instance, failure))
			return false;
	}
	return true;
}

static int by_cpu(const void *a, const void *b)
{
	return COMPARE(instance_site(a).cpu, instance_site(b).cpu);
}

/* At each site, the first group of a family comes before the others. */
static void find_timed_siblings(struct perf *perf)
{
	const struct plan *plan = perf->counters->plan;
	struct instance **first_at =
		NEW_ARRAY(perf->counters->arena, struct instance *, perf->instances.count);

	EACH(instance, perf->instances) {
		const struct group *group = instance->group;

		if (!group->is_inherited || !group_needs_counters(group))
			continue;
		if (group == &plan->groups.at[group->family])
			first_at[instance->site] = instance;
		else
			instance->timed_sibling = first_at[instance->site];
	}
}

static void *open_groups(struct counters *counters, group_refs groups, struct open_failure *failure)
{
	struct arena *arena = counters->arena;
	struct perf *perf = NEW(arena, struct perf);
	const struct group *largest = groups.at[0];
	struct reading *buffer;

	perf->counters = counters;
	if (!open_cgroups(perf, failure))
		return NULL;
	EACH(group, groups)
		if ((*group)->members.count > largest->members.count)
			largest = *group;
	buffer = reading_new(arena, largest);
	EACH(group, groups)
		add_instances(perf, *group, buffer);
	arena_defer(arena, close_all, perf);
	if (!open_some(perf, true, failure) || !open_some(perf, false, failure))
		return NULL;
	/* A CPU's groups are then read close together in time. */
	SORT(arena, perf->instances, by_cpu);
	find_timed_siblings(perf);
	return perf;
}

instance_list perf_instances(void *state)
{
	const struct perf *perf = state;

	return perf ? perf->instances : (instance_list){ 0 };
}

/* What a trial counted is not part of the measurement. Returns whether the group ran. */
static bool end_trial(struct instance *instance)
{
	bool starved;

	instance_switch(instance, false);
	instance_read(instance, false);
	starved = instance->state == READING_STARVED;
	if (starved)
		instance->state = READING_GOOD;
	memcpy(instance->zero, instance->last, reading_bytes(instance->group));
	instance->reported_time = instance->last->enabled;
	return !starved && (instance->last->running || !instance->last->enabled);
}

static void note_failed_cpu(const struct instance *instance, cpuset known, int *failed)
{
	int cpu = instance_site(instance).cpu;

	if (*failed < 0 && !cpuset_has(known, cpu))
		*failed = cpu;
}

/* The pinned groups stay on while each of the others is tried beside them. */
int perf_verify(void *state, cpuset known)
{
	struct perf *perf = state;
	int failed = -1;

	EACH(instance, perf->instances)
		if (instance->group->pinned)
			instance_switch(instance, true);
	EACH(instance, perf->instances) {
		if (instance->group->pinned ||
		    instance->group->members.at[0]->pmu->kind != PMU_CORE)
			continue;
		instance_switch(instance, true);
		if (!end_trial(instance))
			note_failed_cpu(instance, known, &failed);
	}
	EACH(instance, perf->instances)
		if (instance->group->pinned && !end_trial(instance))
			note_failed_cpu(instance, known, &failed);
	return failed;
}

static void enable(void *state, bool on)
{
	struct perf *perf = state;

	if (perf->counters->request.start_on_exec && !perf->counters->started)
		return;
	EACH(instance, perf->instances) {
		/* The kernel resets the fractions only when it reads them running. */
		if (!on && perf->topdown_period && has_fractions(instance->group))
			instance_read(instance, true);
		instance_switch(instance, on);
	}
}

static void insist(void *state, bool on)
{
	struct perf *perf = state;

	EACH(instance, perf->instances)
		instance_switch(instance, on);
}

static void poll_topdown(struct perf *perf, uint64_t now)
{
	bool missed_turns = false;
	uint64_t cost;

	EACH(instance, perf->instances) {
		if (!has_fractions(instance->group))
			continue;
		instance_read(instance, true);
		missed_turns |= instance->missed_turns && instance_site(instance).thread < 0;
	}
	perf->polled_at = now;
	cost = counters_time_enabled(perf->counters) - now;
	if (missed_turns)
		perf->topdown_period = MAX(QUICK_POLL, POLL_COST_RATIO * cost);
	else
		perf->topdown_period *= 2;
	perf->topdown_period = MIN(perf->topdown_period, SLOW_POLL);
}

static void poll_groups(void *state)
{
	struct perf *perf = state;
	uint64_t now;

	if (!perf->counters->on || (!perf->topdown_period && !perf->has_pinned))
		return;
	now = counters_time_enabled(perf->counters);
	if (now < MILLISECOND)
		return;
	if (perf->topdown_period &&
	    now - MAX(perf->read_at, perf->polled_at) >= perf->topdown_period / 2)
		poll_topdown(perf, now);
	EACH(instance, perf->instances)
		if (instance->group->pinned)
			instance_revive(instance);
}

/* The period varies, or it could beat with the rotation and always find the same group running. */
static uint64_t poll_period(const void *state)
{
	const struct perf *perf = state;
	uint64_t half = perf->topdown_period / 2;
	uint64_t period = half ? half + perf->polled_at * 2654435761U % half : 0;

	if (perf->has_pinned && (!period || period > PINNED_POLL))
		return PINNED_POLL;
	return period;
}

static void report(const struct perf *perf, struct instance *instance, uint64_t *cells)
{
	struct reading *reading = reading_of(cells, instance->group, instance->site);
	const struct reading *last = instance->last, *zero = instance->zero;

	reading->state = cgroup_is_removed(perf, instance) ? READING_REMOVED : instance->state;
	reading->enabled = instance_time_enabled(instance);
	reading->running = last->running - zero->running;
	for (size_t i = 0; i < instance->group->members.count; i++)
		reading->values[i] = last->values[i] - zero->values[i];
}

static void read_groups(void *state, uint64_t *cells)
{
	struct perf *perf = state;
	struct counters *counters = perf->counters;
	bool for_cpus = counters->request.target->kind == TARGET_CPUS;
	uint64_t now = for_cpus || perf->topdown_period ? counters_time_enabled(counters) : 0;
	bool clocks_must_move = for_cpus && now - perf->read_at > STOPPED_CLOCK;

	check_cgroups(perf);
	counters->read_in_user_space = true;
	EACH(instance, perf->instances) {
		if (!instance->pages || !user_read(instance->pages, instance->last)) {
			counters->read_in_user_space = false;
			instance_read(instance, counters->on);
		}
		/* The clock of a CPU's events stops for good when it goes offline. */
		if (clocks_must_move && instance_site(instance).cgroup < 0 && !instance->state &&
		    instance->last->enabled == instance->reported_time)
			instance->state = READING_OFFLINE;
		instance->reported_time = instance->last->enabled;
	}
	EACH(instance, perf->instances)
		report(perf, instance, cells);
	perf->read_at = now;
}

void counters_read_slice(struct counters *counters, uint64_t *cells)
{
	struct perf *perf = counters->state[SOURCE_PERF];

	if (!perf)
		return;
	EACH(instance, perf->instances)
		if (group_needs_counters(instance->group))
			instance_read(instance, counters->on);
	EACH(instance, perf->instances)
		if (group_needs_counters(instance->group))
			report(perf, instance, cells);
}

void counters_pause(struct counters *counters, uint64_t chance)
{
	struct perf *perf = counters->state[SOURCE_PERF];

	if (!perf)
		return;
	if (!perf->shuffle)
		perf->shuffle =
			shuffle_new(counters->arena, perf->instances.at, perf->instances.count);
	shuffle_pause(perf->shuffle, chance);
}

void counters_resume(struct counters *counters)
{
	const struct perf *perf = counters->state[SOURCE_PERF];

	if (perf && perf->shuffle)
		shuffle_resume(perf->shuffle, counters->on);
}

const struct source_ops perf_source = { .open = open_groups,
					.enable = enable,
					.insist = insist,
					.poll = poll_groups,
					.read = read_groups,
					.poll_period = poll_period };
