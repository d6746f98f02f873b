#include <errno.h>
#include <sys/epoll.h>
#include <time.h>

#include "count/census.h"
#include "count/escapes.h"
#include "count/source.h"
#include "machine/tasks.h"
#include "sample/spread.h"

/* In the order of reading: tools come last, so that their time covers the others'. */
static const struct {
	enum source source;
	const struct source_ops *ops;
} sources[] = {
	{ SOURCE_PERF, &perf_source },
	{ SOURCE_BPF_PROGRAM, &bpf_program_source },
	{ SOURCE_BPF_SHARED, &bpf_shared_source },
	{ SOURCE_LATENCY, &latency_source },
	{ SOURCE_TOOL, &tool_source },
};

enum {
	CONFIG3_WORD = 16,
	CONFIG4_WORD = 17,
	/* A trial asks for samples, since the kernel may refuse those, but ends before the first.
	 */
	TRIAL_PERIOD = 1 << 30,
	INSISTENCE = 4,
	MOST_INSISTENCE = 48,
	INSIST_PAUSE_NS = 50000
};

union attribute attribute_of(const struct event *event)
{
	union attribute a = { .words = { [CONFIG3_WORD] = event->encoding.config[3],
					 [CONFIG4_WORD] = event->encoding.config[4] } };

	a.attr.size = sizeof(a.words); /* an older kernel takes this if the words it lacks are 0 */
	a.attr.type = event->encoding.type;
	a.attr.config = event->encoding.config[0];
	a.attr.config1 = event->encoding.config[1];
	a.attr.config2 = event->encoding.config[2];
	a.attr.bp_type = event->encoding.breakpoint_access;
	a.attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	a.attr.disabled = true;
	a.attr.exclude_user = !!(event->encoding.flags & EXCLUDE_USER);
	a.attr.exclude_kernel = !!(event->encoding.flags & EXCLUDE_KERNEL);
	a.attr.exclude_hv = !!(event->encoding.flags & EXCLUDE_HYPERVISOR);
	a.attr.exclude_guest = !!(event->encoding.flags & EXCLUDE_GUEST);
	a.attr.exclude_host = !!(event->encoding.flags & EXCLUDE_HOST);
	a.attr.exclude_idle = !!(event->encoding.flags & EXCLUDE_IDLE);
	a.attr.sample_period = event->use.sampled ? TRIAL_PERIOD : 0;
	a.attr.precise_ip = event->use.precision;
	return a;
}

static void close_event(void *fd)
{
	system_close_event((int)(intptr_t)fd);
}

int own_event(struct arena *arena, int fd)
{
	if (fd >= 0)
		arena_defer(arena, close_event, (void *)(intptr_t)fd);
	return fd;
}

bool refuse_event(struct open_failure *failure, const struct event *event, struct site site)
{
	failure->event = event;
	failure->site = site;
	failure->cause = errno;
	return false;
}

struct counters *counters_open(struct arena *arena, const struct count_request *request,
			       struct open_failure *failure)
{
	struct counters *counters = NEW(arena, struct counters);

	counters->arena = arena;
	counters->request = *request;
	counters->wait_fd = -1;
	failure->event = NULL;
	failure->lack = NULL;
	failure->cannot_share = false;
	counters->plan = request->plan;
	if (request->sampler) {
		counters->spread = spread_open(counters, failure);
		if (!counters->spread)
			return NULL;
		counters->plan = spread_plan(counters->spread);
	}
	for (size_t i = 0; i < LENGTH(sources); i++) {
		enum source source = sources[i].source;
		group_refs groups = { 0 };

		EACH(group, counters->plan->groups)
			if (group->source == source && group->pass == request->pass)
				PUSH(arena, groups, group);
		if (groups.count &&
		    !(counters->state[source] = sources[i].ops->open(counters, groups, failure)))
			return NULL;
	}
	counters->escapes = escapes_open(counters);
	counters->census = census_open(counters);
	return counters;
}

const struct count_request *counters_request(const struct counters *counters)
{
	return &counters->request;
}

born_list counters_born(const struct counters *counters)
{
	return census_born(counters->census);
}

int counters_verify(struct counters *counters, cpuset known)
{
	const struct target *target = counters->request.target;

	/* A cgroup's events are off until one of its tasks runs, so they would give no verdict. */
	if (!counters->state[SOURCE_PERF] || target->kind != TARGET_CPUS || target->cgroups.count)
		return -1;
	return perf_verify(counters->state[SOURCE_PERF], known);
}

uint64_t counters_time_enabled(const struct counters *counters)
{
	return counters->before + (counters->on ? system_now() - counters->since : 0);
}

static bool may_be_forking(const struct counters *counters)
{
	const struct target *target = counters->request.target;

	if (!target->inherit || target_has_cpus(target) || target->every_task || counters->ended)
		return false;
	return counters->started || !counters->request.start_on_exec;
}

static void switch_again(struct counters *counters, bool on)
{
	nanosleep(&(struct timespec){ .tv_nsec = INSIST_PAUSE_NS }, NULL);
	for (size_t i = 0; i < LENGTH(sources); i++)
		if (counters->state[sources[i].source] && sources[i].ops->insist)
			sources[i].ops->insist(counters->state[sources[i].source], on);
	census_insist(counters->census, on);
}

/*
 * A switch misses a copy that a fork is making just then, and all that later inherit from that.
 * Each further switch mends those, and can miss only the heir of one that is forking again. For a
 * task that does little else, that is about every other time, so we go on while tasks are born.
 */
static void insist(struct counters *counters, bool on)
{
	const char *procfs = counters->request.machine->procfs;
	uint64_t last_id = task_load(counters->arena, procfs).last_id;

	for (int switches = 0; switches < MOST_INSISTENCE; switches += INSISTENCE) {
		uint64_t id_before = last_id;

		for (int i = 0; i < INSISTENCE; i++)
			switch_again(counters, on);
		last_id = task_load(counters->arena, procfs).last_id;
		if (last_id == id_before)
			return;
	}
}

/*
 * Groups are switched one after another, so each is on for less than the time from the first switch
 * to the last. A watch is scaled up by that time, again and again, so it takes the mean of theirs.
 */
static void switch_sources(struct counters *counters, bool on)
{
	bool by_mean = counters->request.target->is_watched && counters->state[SOURCE_PERF];
	uint64_t start = by_mean ? system_now() : 0, half;

	for (size_t i = 0; i < LENGTH(sources); i++)
		if (counters->state[sources[i].source])
			sources[i].ops->enable(counters->state[sources[i].source], on);
	half = by_mean ? (system_now() - start) / 2 : 0;
	counters->since += half;
	counters->before = counters_time_enabled(counters);
}

void counters_enable(struct counters *counters, bool on)
{
	if (on == counters->on)
		return;
	census_poll(counters->census);
	if (on && counters->spread)
		sampler_start(counters->request.sampler);
	if (on) {
		counters->since = system_now();
	} else {
		escapes_switch(counters->escapes);
		census_switch(counters->census, on);
	}
	switch_sources(counters, on);
	if (on) {
		census_switch(counters->census, on);
		escapes_switch(counters->escapes);
	}
	if (may_be_forking(counters))
		insist(counters, on);
	counters->on = on;
	counters->started = true;
}

void counters_want_polls(struct counters *counters, uint64_t period)
{
	counters->poll_period = counters->poll_period ? MIN(counters->poll_period, period) : period;
}

uint64_t counters_poll_period(const struct counters *counters)
{
	uint64_t shortest = counters->poll_period;

	for (size_t i = 0; i < LENGTH(sources); i++) {
		const void *state = counters->state[sources[i].source];
		uint64_t period = 0;

		if (state && sources[i].ops->poll_period)
			period = sources[i].ops->poll_period(state);
		if (period && (!shortest || period < shortest))
			shortest = period;
	}
	return shortest;
}

void counters_want_wakeups(struct counters *counters, int fd)
{
	/* By edge, since an event whose tasks have ended stays ready for good. */
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };

	if (counters->wait_fd < 0)
		counters->wait_fd = arena_own_fd(counters->arena, epoll_create1(EPOLL_CLOEXEC));
	epoll_ctl(counters->wait_fd, EPOLL_CTL_ADD, fd, &wanted);
}

int counters_wait_fd(const struct counters *counters)
{
	return counters->wait_fd;
}

void counters_poll(struct counters *counters)
{
	struct epoll_event ready[64];

	if (counters->wait_fd >= 0)
		epoll_wait(counters->wait_fd, ready, LENGTH(ready), 0);
	census_poll(counters->census);
	if (counters->spread)
		sampler_drain(counters->request.sampler);
	escapes_look(counters->escapes);
	for (size_t i = 0; i < LENGTH(sources); i++)
		if (counters->state[sources[i].source] && sources[i].ops->poll)
			sources[i].ops->poll(counters->state[sources[i].source]);
}

uint64_t counters_next_look(const struct counters *counters)
{
	uint64_t soonest = census_next_look(counters->census);

	for (size_t i = 0; i < LENGTH(sources); i++) {
		const void *state = counters->state[sources[i].source];

		if (state && sources[i].ops->next_look)
			soonest = MIN(soonest, sources[i].ops->next_look(state));
	}
	return soonest;
}

void counters_look(struct counters *counters, uint64_t due)
{
	census_look(counters->census, MIN(due, system_now()));
	for (size_t i = 0; i < LENGTH(sources); i++)
		if (counters->state[sources[i].source] && sources[i].ops->look)
			sources[i].ops->look(counters->state[sources[i].source], due);
}

void counters_set_usage(struct counters *counters, const struct rusage *usage)
{
	counters->usage = *usage;
	counters->ended = true;
}

bool counters_read_in_user_space(const struct counters *counters)
{
	return counters->read_in_user_space;
}

void counters_read(struct counters *counters, uint64_t *cells)
{
	uint64_t *opened = counters->spread ? spread_cells(counters->spread) : cells;

	escapes_look(counters->escapes);
	census_poll(counters->census);
	for (size_t i = 0; i < LENGTH(sources); i++)
		if (counters->state[sources[i].source])
			sources[i].ops->read(counters->state[sources[i].source], opened);
	if (counters->spread)
		spread_gather(counters->spread, cells);
	escapes_tell(counters->escapes, cells);
	census_read(counters->census, cells);
}
