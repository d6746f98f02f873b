/* Counting with perf_event_open: one descriptor an event and site, and one read a group. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#include "count/source.h"
#include "count/user_read.h"

/*
 * If a running target forks while its group is being built, a member is refused, or the child keeps
 * a shorter group that makes every read fail. The group is then built again.
 */
enum {
	BUILD_TRIES = 200
};

/* An inherited group cannot be read while a fork is copying it. */
#define FORK_PATIENCE SECOND
#define BRIEF_PATIENCE (5 * MILLISECOND)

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

/* One group at one site. */
struct instance {
	const struct group *group;
	struct site site;
	size_t at; /* of its reading in a sample */
	int *fds;
	size_t opened;
	int timer;	   /* a software event that keeps the time enabled for it, or -1 */
	bool missed_turns; /* between its last two readings */
	enum reading_state state;
	uint64_t *last, *base; /* the kernel's latest reading, and the one that counts as zero */
	uint64_t *buffer;      /* shared by all, and large enough for any */
	struct user_pages *pages;
};

struct watched_cgroup {
	int fd;
	ino_t inode;
	bool removed;
};

struct perf {
	struct counters *counters;
	VEC(struct instance) instances;
	struct watched_cgroup *cgroups;
	uint64_t read_at, polled_at; /* by the time enabled */
	uint64_t topdown_period;     /* 0 if no group has topdown events */
	bool has_pinned;
};

static void close_instance(struct instance *instance)
{
	/* The members of a closed leader would each go on the counters alone, so it goes last. */
	while (instance->opened)
		system_close_event(instance->fds[--instance->opened]);
	if (instance->timer >= 0)
		system_close_event(instance->timer);
	instance->timer = -1;
}

static void close_all(void *state)
{
	struct perf *perf = state;

	EACH(instance, perf->instances)
		close_instance(instance);
}

static int open_at_site(const struct perf *perf, struct site site, struct perf_event_attr *attr,
			int leader)
{
	const struct count_request *request = &perf->counters->request;

	attr->disabled = leader < 0;
	attr->enable_on_exec = leader < 0 && request->start_on_exec;
	attr->inherit = site.thread >= 0 && request->target->inherit;
	if (site.cgroup >= 0)
		return system_open_event(attr, perf->cgroups[site.cgroup].fd, site.cpu, leader,
					 PERF_FLAG_PID_CGROUP);
	if (site.thread >= 0)
		return system_open_event(attr, request->target->threads.at[site.thread].tid,
					 site.cpu, leader, 0);
	return system_open_event(attr, -1, site.cpu, leader, 0);
}

static int open_timer(const struct perf *perf, struct site site)
{
	struct event dummy = { .type = PERF_TYPE_SOFTWARE,
			       .config = { PERF_COUNT_SW_DUMMY },
			       .flags = EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR };
	union attribute a = attribute_of(&dummy);

	return open_at_site(perf, site, &a.attr, -1);
}

static bool open_member(const struct perf *perf, struct instance *instance)
{
	const struct event *event = instance->group->members.at[instance->opened];
	union attribute a = attribute_of(event);
	bool leads = !instance->opened;
	int fd;

	a.attr.pinned = leads && instance->group->pinned;
	a.attr.exclusive = leads && event->flags & EVENT_EXCLUSIVE;
	if (perf->counters->request.target->kind == TARGET_SELF)
		user_read_request(event, &a.attr);
	fd = open_at_site(perf, instance->site, &a.attr, leads ? -1 : instance->fds[0]);
	if (fd < 0)
		return false;
	if (event->filter && system_control_event(fd, PERF_EVENT_IOC_SET_FILTER, event->filter)) {
		system_close_event(fd);
		errno = EBADMSG;
		return false;
	}
	instance->fds[instance->opened++] = fd;
	return true;
}

static void check_cgroups(struct perf *perf)
{
	const struct target *target = perf->counters->request.target;

	for (size_t i = 0; i < target->cgroups.count; i++) {
		struct stat status;

		perf->cgroups[i].removed |= stat(target->cgroups.at[i].path, &status) ||
					    status.st_ino != perf->cgroups[i].inode;
	}
}

static ssize_t read_patiently(const struct instance *instance, uint64_t patience)
{
	size_t size = reading_size(instance->group) * sizeof(uint64_t);
	uint64_t give_up = 0;
	ssize_t got;

	while ((got = system_read_event(instance->fds[0], instance->buffer, size)) < 0 &&
	       (errno == ECHILD || errno == EINTR)) {
		give_up = give_up ? give_up : system_now() + patience;
		if (system_now() > give_up)
			break;
		sched_yield();
	}
	return got;
}

/* Whether a refusal says that the site has gone since it was listed, and nothing of the event. */
static bool site_is_gone(struct perf *perf, struct instance *instance, int cause)
{
	if (cause == ENOENT && instance->site.cgroup >= 0)
		check_cgroups(perf);
	if (cause == ENODEV && instance->site.cpu >= 0 && instance != perf->instances.at &&
	    instance[-1].group == instance->group)
		instance->state = READING_OFFLINE;
	return cause == ESRCH || instance->state ||
	       (instance->site.cgroup >= 0 && perf->cgroups[instance->site.cgroup].removed);
}

static bool open_instance(struct perf *perf, struct instance *instance,
			  struct open_failure *failure)
{
	const struct target *target = perf->counters->request.target;
	const members *all = &instance->group->members;
	bool may_race = target->kind == TARGET_THREADS && target->inherit && all->count > 1;

	for (int tries = may_race ? BUILD_TRIES : 1; !site_is_gone(perf, instance, 0);
	     close_instance(instance)) {
		while (instance->opened < all->count && open_member(perf, instance))
			continue;
		if (instance->opened == all->count) {
			if (!--tries || read_patiently(instance, BRIEF_PATIENCE) >= 0)
				break;
			continue;
		}
		refuse_event(failure, all->at[instance->opened], instance->site);
		if (site_is_gone(perf, instance, failure->cause)) {
			close_instance(instance);
			return true;
		}
		if (failure->cause != EINVAL || !instance->opened || !--tries)
			return false;
	}
	if (group_needs_timer(perf->counters->request.plan, instance->group))
		instance->timer = open_timer(perf, instance->site);
	else if (target->kind == TARGET_SELF && !perf->counters->request.no_user_read)
		instance->pages =
			user_read_map(perf->counters->arena, instance->group, instance->fds);
	return true;
}

static bool open_cgroups(struct perf *perf, struct open_failure *failure)
{
	const struct target *target = perf->counters->request.target;
	struct arena *arena = perf->counters->arena;

	perf->cgroups = NEW_ARRAY(arena, struct watched_cgroup, target->cgroups.count);
	for (size_t i = 0; i < target->cgroups.count; i++) {
		const char *path = target->cgroups.at[i].path;
		int fd = arena_own_fd(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
		struct stat status = { 0 };

		if (fd < 0 ? errno != ENOENT : fstat(fd, &status))
			return FAIL(&failure->error, ERROR_FAILED, "cannot open the cgroup %s: %m",
				    path);
		perf->cgroups[i] = (struct watched_cgroup){ fd, status.st_ino, fd < 0 };
	}
	return true;
}

static int by_cpu(const void *a, const void *b)
{
	const struct instance *x = a, *y = b;

	return COMPARE(x->site.cpu, y->site.cpu);
}

static bool has_fractions(const struct group *group)
{
	EACH(event, group->members)
		if ((*event)->rule.duty == DUTY_TOPDOWN)
			return true;
	return false;
}

static void *open_groups(struct counters *counters, group_refs groups, struct open_failure *failure)
{
	struct arena *arena = counters->arena;
	struct perf *perf = NEW(arena, struct perf);
	size_t largest = 0;
	uint64_t *buffer;

	EACH(group, groups)
		largest = MAX(largest, reading_size(*group));
	buffer = NEW_ARRAY(arena, uint64_t, largest);
	perf->counters = counters;
	if (!open_cgroups(perf, failure))
		return NULL;
	EACH(ref, groups) {
		const struct group *group = *ref;

		for (size_t site = 0; site < group->sites.count; site++)
			PUSH(arena, perf->instances,
			     { .group = group,
			       .timer = -1,
			       .buffer = buffer,
			       .site = group->sites.at[site],
			       .at = reading_at(group, site),
			       .fds = NEW_ARRAY(arena, int, group->members.count),
			       .last = NEW_ARRAY(arena, uint64_t, reading_size(group)),
			       .base = NEW_ARRAY(arena, uint64_t, reading_size(group)) });
		if (has_fractions(group))
			perf->topdown_period = QUICK_POLL;
		perf->has_pinned |= group->pinned;
	}
	arena_defer(arena, close_all, perf);
	EACH(instance, perf->instances)
		if (!open_instance(perf, instance, failure))
			return NULL;
	/* A CPU's groups are then read close together in time. */
	SORT(arena, perf->instances, by_cpu);
	return perf;
}

/* A timer runs within its group's time, so that the skew between them is not taken for a loss. */
static void switch_instance(const struct instance *instance, bool on)
{
	unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	if (instance->timer >= 0 && !on)
		system_control_event(instance->timer, request, NULL);
	if (instance->opened)
		system_control_event(instance->fds[0], request, NULL);
	if (instance->timer >= 0 && on)
		system_control_event(instance->timer, request, NULL);
}

/* The kernel takes a group apart when its CPU goes offline. Each member still has its count. */
static void read_apart(struct instance *instance)
{
	uint64_t alone[CELL_VALUES + 1];

	for (size_t i = 0; i < instance->opened; i++) {
		if (system_read_event(instance->fds[i], alone, sizeof(alone)) != sizeof(alone))
			continue;
		instance->last[CELL_VALUES + i] = alone[CELL_VALUES];
		if (!i)
			memcpy(instance->last, alone, CELL_VALUES * sizeof(*alone));
	}
}

static void keep_reading(struct instance *instance)
{
	const uint64_t *now = instance->buffer, *last = instance->last;

	instance->missed_turns =
		now[CELL_ENABLED] - now[CELL_RUNNING] > last[CELL_ENABLED] - last[CELL_RUNNING];
	memcpy(instance->last, now, reading_size(instance->group) * sizeof(*now));
	if (instance->state == READING_UNREADABLE || instance->state == READING_STARVED)
		instance->state = READING_GOOD;
}

static void read_group(struct instance *instance)
{
	size_t size = reading_size(instance->group) * sizeof(uint64_t);
	bool failed_before = instance->state == READING_UNREADABLE;
	ssize_t got = read_patiently(instance, failed_before ? BRIEF_PATIENCE : FORK_PATIENCE);

	if (got == (ssize_t)size) {
		keep_reading(instance);
	} else if (got > 0) {
		if (instance->state != READING_OFFLINE)
			read_apart(instance);
		instance->state = READING_OFFLINE;
	} else {
		instance->state = got < 0 ? READING_UNREADABLE : READING_STARVED;
	}
}

/*
 * An evicted group reads as empty until it is enabled again. If it is evicted again at once, its
 * last reading stands for the whole time, which the timer tells.
 */
static void read_timed(struct instance *instance, bool on)
{
	uint64_t timer[CELL_VALUES + 1];

	if (system_read_event(instance->timer, timer, sizeof(timer)) != sizeof(timer))
		timer[CELL_ENABLED] = 0;
	read_group(instance);
	if (instance->state == READING_STARVED) {
		system_control_event(instance->fds[0], PERF_EVENT_IOC_ENABLE, NULL);
		read_group(instance);
		if (!on)
			system_control_event(instance->fds[0], PERF_EVENT_IOC_DISABLE, NULL);
	}
	instance->last[CELL_ENABLED] = MAX(instance->last[CELL_ENABLED], timer[CELL_ENABLED]);
	if (instance->state == READING_STARVED &&
	    instance->last[CELL_RUNNING] > instance->base[CELL_RUNNING])
		instance->state = READING_GOOD;
}

static void read_instance(struct instance *instance, bool on)
{
	if (instance->timer >= 0)
		read_timed(instance, on);
	else if (instance->opened)
		read_group(instance);
}

/* What a trial counted is not part of the measurement. */
static bool end_trial(struct instance *instance)
{
	bool ran;

	switch_instance(instance, false);
	read_instance(instance, false);
	ran = instance->state != READING_STARVED &&
	      (instance->last[CELL_RUNNING] || !instance->last[CELL_ENABLED]);
	if (instance->state == READING_STARVED)
		instance->state = READING_GOOD;
	memcpy(instance->base, instance->last, reading_size(instance->group) * sizeof(uint64_t));
	return ran;
}

int perf_verify(void *state, cpuset known)
{
	struct perf *perf = state;
	int starved = -1;

	EACH(instance, perf->instances)
		if (instance->group->pinned)
			switch_instance(instance, true);
	for (int pinned = 0; pinned < 2; pinned++) {
		EACH(instance, perf->instances) {
			if (instance->group->pinned != pinned ||
			    (!pinned && instance->group->members.at[0]->pmu->kind != PMU_CORE))
				continue;
			if (!pinned)
				switch_instance(instance, true);
			if (!end_trial(instance) && starved < 0 &&
			    !cpuset_has(known, instance->site.cpu))
				starved = instance->site.cpu;
		}
	}
	return starved;
}

static void enable(void *state, bool on)
{
	struct perf *perf = state;

	if (perf->counters->request.start_on_exec && !perf->counters->started)
		return;
	EACH(instance, perf->instances) {
		/* The kernel resets the fractions only when it reads them running. */
		if (!on && has_fractions(instance->group))
			read_instance(instance, true);
		switch_instance(instance, on);
	}
}

static void poll_topdown(struct perf *perf, uint64_t now)
{
	bool missed_turns = false;
	uint64_t cost;

	EACH(instance, perf->instances) {
		if (!has_fractions(instance->group))
			continue;
		read_instance(instance, true);
		missed_turns |= instance->missed_turns && instance->site.thread < 0;
	}
	perf->polled_at = now;
	cost = counters_time_enabled(perf->counters) - now;
	perf->topdown_period =
		missed_turns ? MAX(QUICK_POLL, POLL_COST_RATIO * cost) : 2 * perf->topdown_period;
	perf->topdown_period = MIN(perf->topdown_period, SLOW_POLL);
}

static void poll_groups(void *state)
{
	struct perf *perf = state;
	uint64_t now = counters_time_enabled(perf->counters);

	if (!perf->counters->on || now < MILLISECOND)
		return;
	if (perf->topdown_period &&
	    now - MAX(perf->read_at, perf->polled_at) >= perf->topdown_period / 2)
		poll_topdown(perf, now);
	/* A copy that was evicted in a child does not show in a read, so all are enabled anew. */
	EACH(instance, perf->instances) {
		if (!instance->group->pinned || !instance->opened)
			continue;
		system_control_event(instance->fds[0], PERF_EVENT_IOC_ENABLE, NULL);
		read_instance(instance, true);
	}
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

static void read_groups(void *state, uint64_t *cells)
{
	struct perf *perf = state;
	bool for_cpus = perf->counters->request.target->kind == TARGET_CPUS;
	uint64_t now = for_cpus || perf->topdown_period ? counters_time_enabled(perf->counters) : 0;
	uint64_t span = now - MAX(perf->read_at, perf->polled_at);

	check_cgroups(perf);
	perf->counters->read_in_user_space = true;
	EACH(instance, perf->instances) {
		uint64_t *reading = cells + instance->at, before = instance->last[CELL_ENABLED];
		int cgroup = instance->site.cgroup;

		if (!instance->pages || !user_read(instance->pages, instance->last)) {
			perf->counters->read_in_user_space = false;
			read_instance(instance, perf->counters->on);
		}
		/* The clock of a CPU's events stops for good when it goes offline. */
		if (for_cpus && cgroup < 0 && !instance->state && span > 10 * MILLISECOND &&
		    instance->last[CELL_ENABLED] == before)
			instance->state = READING_OFFLINE;
		for (size_t i = CELL_ENABLED; i < reading_size(instance->group); i++)
			reading[i] = instance->last[i] - instance->base[i];
		reading[CELL_STATE] = cgroup >= 0 && perf->cgroups[cgroup].removed
					      ? READING_REMOVED
					      : instance->state;
	}
	perf->read_at = now;
}

const struct source_ops perf_source = { .open = open_groups,
					.enable = enable,
					.poll = poll_groups,
					.read = read_groups,
					.poll_period = poll_period };
