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

/* One group at one site. */
struct instance {
	const struct group *group;
	struct site site;
	size_t at; /* of its reading in a sample */
	int *fds;
	size_t opened;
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
};

static void close_instance(struct instance *instance)
{
	/* The members of a closed leader would each go on the counters alone, so it goes last. */
	while (instance->opened)
		system_close_event(instance->fds[--instance->opened]);
}

static void close_all(void *state)
{
	struct perf *perf = state;

	EACH(instance, perf->instances)
		close_instance(instance);
}

static bool open_member(const struct perf *perf, struct instance *instance)
{
	const struct count_request *request = &perf->counters->request;
	const struct target *target = request->target;
	const struct event *event = instance->group->members.at[instance->opened];
	struct site site = instance->site;
	union attribute a = attribute_of(event);
	bool leads = !instance->opened;
	pid_t pid = site.cgroup >= 0   ? perf->cgroups[site.cgroup].fd
		    : site.thread >= 0 ? target->threads.at[site.thread].tid
				       : -1;
	int fd;

	a.attr.disabled = leads;
	a.attr.inherit = site.thread >= 0 && target->inherit;
	a.attr.enable_on_exec = leads && request->start_on_exec;
	a.attr.pinned = leads && instance->group->pinned;
	a.attr.exclusive = leads && event->flags & EVENT_EXCLUSIVE;
	if (target->kind == TARGET_SELF)
		user_read_request(event, &a.attr);
	fd = system_open_event(&a.attr, pid, site.cpu, leads ? -1 : instance->fds[0],
			       site.cgroup >= 0 ? PERF_FLAG_PID_CGROUP : 0);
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
	if (target->kind == TARGET_SELF && !perf->counters->request.no_user_read)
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
			       .buffer = buffer,
			       .site = group->sites.at[site],
			       .at = reading_at(group, site),
			       .fds = NEW_ARRAY(arena, int, group->members.count),
			       .last = NEW_ARRAY(arena, uint64_t, reading_size(group)),
			       .base = NEW_ARRAY(arena, uint64_t, reading_size(group)) });
		/* Topdown events hold 8-bit fractions of the slots since the last read. */
		if (group->members.at[0]->rule.duty == DUTY_SLOTS && group->members.count > 1)
			counters_want_polls(counters, SECOND);
	}
	arena_defer(arena, close_all, perf);
	EACH(instance, perf->instances)
		if (!open_instance(perf, instance, failure))
			return NULL;
	/* A CPU's groups are then read close together in time. */
	SORT(arena, perf->instances, by_cpu);
	return perf;
}

static void switch_instance(const struct instance *instance, bool on)
{
	if (instance->opened)
		system_control_event(instance->fds[0],
				     on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, NULL);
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

static void read_instance(struct instance *instance)
{
	size_t size = reading_size(instance->group) * sizeof(uint64_t);
	ssize_t got;

	if (!instance->opened)
		return;
	got = read_patiently(instance, instance->state == READING_UNREADABLE ? BRIEF_PATIENCE
									     : FORK_PATIENCE);
	if (got == (ssize_t)size) {
		memcpy(instance->last, instance->buffer, size);
		instance->state =
			instance->state == READING_UNREADABLE ? READING_GOOD : instance->state;
		return;
	}
	if (got > 0 && instance->state != READING_OFFLINE)
		read_apart(instance);
	instance->state = got < 0 ? READING_UNREADABLE : got ? READING_OFFLINE : READING_STARVED;
}

/* What a trial counted is not part of the measurement. */
static bool end_trial(struct instance *instance)
{
	bool ran;

	switch_instance(instance, false);
	read_instance(instance);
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
	EACH(instance, perf->instances)
		switch_instance(instance, on);
}

static void poll_topdown(void *state)
{
	struct perf *perf = state;
	uint64_t now = counters_time_enabled(perf->counters);

	if (now - MAX(perf->read_at, perf->polled_at) < SECOND / 2)
		return;
	perf->polled_at = now;
	EACH(instance, perf->instances)
		if (instance->group->members.at[0]->rule.duty == DUTY_SLOTS)
			read_instance(instance);
}

static void read_groups(void *state, uint64_t *cells)
{
	struct perf *perf = state;
	bool for_cpus = perf->counters->request.target->kind == TARGET_CPUS;
	uint64_t now =
		for_cpus || perf->counters->poll_period ? counters_time_enabled(perf->counters) : 0;
	uint64_t span = now - MAX(perf->read_at, perf->polled_at);

	check_cgroups(perf);
	perf->counters->read_in_user_space = true;
	EACH(instance, perf->instances) {
		uint64_t *reading = cells + instance->at, before = instance->last[CELL_ENABLED];
		int cgroup = instance->site.cgroup;

		if (!instance->pages || !user_read(instance->pages, instance->last)) {
			perf->counters->read_in_user_space = false;
			read_instance(instance);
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

const struct source_ops perf_source = { open_groups, enable, poll_topdown, read_groups };
