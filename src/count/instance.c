#include "count/instance.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "count/census.h"
#include "count/stock.h"
#include "count/user_read.h"
#include "sample/sampler.h"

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

static const struct event dummy_event = { .encoding.type = PERF_TYPE_SOFTWARE,
					  .encoding.config = { PERF_COUNT_SW_DUMMY },
					  .encoding.flags = EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR };

/* How the kernel gives a group of one. */
struct lone_reading {
	uint64_t count, enabled, running, value;
};

struct instance instance_new(struct arena *arena, const struct group *group, size_t site,
			     struct reading *buffer)
{
	return (struct instance){ .group = group,
				  .site = site,
				  .cgroup_fd = -1,
				  .cpu = group->sites.at[site].cpu,
				  .fds = NEW_ARRAY(arena, int, group->members.count),
				  .timer = -1,
				  .last = reading_new(arena, group),
				  .zero = reading_new(arena, group),
				  .buffer = buffer };
}

bool group_is_free(const struct group *group)
{
	EACH(event, group->members)
		if ((*event)->encoding.type != PERF_TYPE_SOFTWARE &&
		    (*event)->encoding.type != PERF_TYPE_TRACEPOINT)
			return false;
	return true;
}

/* The members of a closed leader would each go on the counters alone, so it goes last. */
static void close_members(struct instance *instance)
{
	while (instance->opened)
		system_close_event(instance->fds[--instance->opened]);
}

void instance_close(struct instance *instance)
{
	close_members(instance);
	EACH(copy, instance->copies)
		close_members(copy);
	instance->copies.count = 0;
	if (instance->timer >= 0)
		system_close_event(instance->timer);
	instance->timer = -1;
}

static int open_at_site(const struct instance *instance, const struct count_request *request,
			struct perf_event_attr *attr, int leader)
{
	struct site site = instance_site(instance);

	attr->disabled = leader < 0;
	attr->enable_on_exec = leader < 0 && request->start_on_exec;
	attr->inherit = site.thread >= 0 && events_are_inherited(request);
	attr->inherit_stat = attr->inherit && request->hears_exits;
	if (site.cgroup >= 0)
		return system_open_event(attr, instance->cgroup_fd, site.cpu, leader,
					 PERF_FLAG_PID_CGROUP);
	if (site.thread >= 0)
		return stock_open(request->stock, attr, &request->target->threads.at[site.thread],
				  instance->cpu, leader);
	return system_open_event(attr, -1, site.cpu, leader, 0);
}

static int open_timer(const struct instance *instance, const struct count_request *request)
{
	union attribute a = attribute_of(&dummy_event);
	struct instance place = *instance;

	/* Bound to a CPU, it would wait while a child is on another, and lose time as groups do. */
	if (instance->group->is_inherited)
		place.cpu = -1;
	return open_at_site(&place, request, &a.attr, -1);
}

static bool open_member(struct instance *instance, const struct count_request *request)
{
	const struct event *event = instance->group->members.at[instance->opened];
	union attribute a = attribute_of(event);
	bool leads = !instance->opened;
	int fd;

	a.attr.pinned = leads && instance->group->pinned;
	a.attr.exclusive = leads && event->encoding.flags & EVENT_EXCLUSIVE;
	if (request->target->kind == TARGET_SELF)
		user_read_request(event, &a.attr);
	if (request->sampler)
		sampler_prepare(request->sampler, event, &a.attr);
	fd = open_at_site(instance, request, &a.attr, leads ? -1 : instance->fds[0]);
	if (fd < 0)
		return false;
	if (event->encoding.filter &&
	    system_control_event(fd, PERF_EVENT_IOC_SET_FILTER, event->encoding.filter)) {
		system_close_event(fd);
		errno = EBADMSG;
		return false;
	}
	instance->fds[instance->opened++] = fd;
	return true;
}

static bool open_members(struct instance *instance, const struct count_request *request,
			 struct open_failure *failure)
{
	members all = instance->group->members;

	while (instance->opened < all.count)
		if (!open_member(instance, request))
			return refuse_event(failure, all.at[instance->opened],
					    instance_site(instance));
	return true;
}

static ssize_t read_patiently(const struct instance *instance, uint64_t patience)
{
	size_t size = reading_bytes(instance->group);
	uint64_t give_up = 0;

	for (;;) {
		ssize_t got = system_read_event(instance->fds[0], instance->buffer, size);

		if (got >= 0 || (errno != ECHILD && errno != EINTR))
			return got;
		if (!give_up)
			give_up = system_now() + patience;
		if (system_now() > give_up)
			return got;
		sched_yield();
	}
}

/* A member gets EINVAL if the task has forked since its leader, and ENODEV if it is ending. */
static bool lost_race(const struct instance *instance, int cause)
{
	return instance->opened && (cause == EINVAL || cause == ENODEV);
}

/* A group from the stock is known to be whole in every task that has it. */
static bool may_race(const struct instance *instance, const struct count_request *request)
{
	const struct target *target = request->target;

	if (target->kind != TARGET_THREADS || instance->group->members.count == 1)
		return false;
	return !stock_has(request->stock, target->threads.at[instance_site(instance).thread].tid);
}

static bool build_group(struct instance *instance, const struct count_request *request,
			struct open_failure *failure)
{
	for (int tries_left = may_race(instance, request) ? BUILD_TRIES : 0;; tries_left--) {
		bool opened = open_members(instance, request, failure);
		bool try_again = tries_left > 0;

		if (opened && (!try_again || read_patiently(instance, BRIEF_PATIENCE) >= 0))
			return true;
		if (!opened && !lost_race(instance, failure->cause))
			try_again = false;
		instance_close(instance);
		if (!try_again)
			return false;
	}
}

/*
 * As a thread ends, its groups are taken apart from the end, and each member writes what is left of
 * its group. A kernel may detach the writer first, so the last is one that counts nothing.
 */
static const struct group *with_reporter(struct arena *arena, const struct group *group)
{
	struct group *longer = CLONE(arena, group);

	if (group->members.count == 1)
		return group;
	longer->members = (members){ 0 };
	EACH(event, group->members)
		PUSH(arena, longer->members, *event);
	PUSH(arena, longer->members, &dummy_event);
	return longer;
}

static bool is_counted_on(const struct instance *instance, int cpu)
{
	const struct pmu *pmu = instance->group->members.at[0]->pmu;

	if (instance->cpu >= 0)
		return cpu == instance->cpu;
	return !pmu || pmu->kind != PMU_CORE || !pmu->cpus.count || cpuset_has(pmu->cpus, cpu);
}

static bool build_copies(struct instance *instance, const struct counters *counters,
			 struct open_failure *failure)
{
	const struct group *group = with_reporter(counters->arena, instance->group);
	struct reading *buffer = reading_new(counters->arena, group);
	cpuset online = machine_online(counters->request.machine);

	EACH(cpu, online) {
		struct instance copy;

		if (!is_counted_on(instance, *cpu))
			continue;
		copy = instance_new(counters->arena, group, instance->site, buffer);
		copy.cpu = *cpu;
		if (!build_group(&copy, &counters->request, failure)) {
			if (failure->event == &dummy_event)
				failure->event = group->members.at[0];
			instance_close(instance);
			return false;
		}
		PUSH(counters->arena, instance->copies, copy);
	}
	return true;
}

static bool attach_to_sampler(const struct instance *instance, const struct counters *counters,
			      struct open_failure *failure)
{
	struct site site = instance_site(instance);
	struct stream stream = { .group = (unsigned)(instance->group - counters->plan->groups.at),
				 .cgroup = site.cgroup };

	for (; stream.member < instance->opened; stream.member++) {
		const struct event *event = instance->group->members.at[stream.member];

		if (!sampler_attach(counters->request.sampler, event, stream,
				    instance->fds[stream.member], site.cpu))
			return refuse_event(failure, event, site);
	}
	return true;
}

bool instance_open(struct instance *instance, const struct counters *counters,
		   struct open_failure *failure)
{
	const struct count_request *request = &counters->request;
	bool by_cpu = request->hears_exits;

	if (by_cpu ? !build_copies(instance, counters, failure)
		   : !build_group(instance, request, failure))
		return false;
	if (request->sampler && !attach_to_sampler(instance, counters, failure)) {
		instance_close(instance);
		return false;
	}
	if (group_needs_timer(counters->plan, instance->group) ||
	    (by_cpu && !group_is_free(instance->group)))
		instance->timer = open_timer(instance, request);
	else if (request->target->kind == TARGET_SELF && !request->no_user_read)
		instance->pages = user_read_map(counters->arena, instance->group, instance->fds);
	return true;
}

static void control_leaders(const struct instance *instance, unsigned long request)
{
	if (instance->opened)
		system_control_event(instance->fds[0], request, NULL);
	EACH(copy, instance->copies)
		system_control_event(copy->fds[0], request, NULL);
}

void instance_pause(const struct instance *instance, bool is_paused)
{
	control_leaders(instance, is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE);
}

/* A timer runs within its group's time, so that the skew between them is not taken for a loss. */
void instance_switch(const struct instance *instance, bool on)
{
	unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	if (instance->timer >= 0 && !on)
		system_control_event(instance->timer, request, NULL);
	control_leaders(instance, request);
	if (instance->timer >= 0 && on)
		system_control_event(instance->timer, request, NULL);
}

static bool read_alone(int fd, struct lone_reading *reading)
{
	return system_read_event(fd, reading, sizeof(*reading)) == sizeof(*reading);
}

/* The kernel takes a group apart when its CPU goes offline. Each member still has its count. */
static void read_apart(struct instance *instance)
{
	for (size_t i = 0; i < instance->opened; i++) {
		struct lone_reading alone;

		if (!read_alone(instance->fds[i], &alone))
			continue;
		instance->last->values[i] = alone.value;
		if (i == 0) {
			instance->last->enabled = alone.enabled;
			instance->last->running = alone.running;
		}
	}
}

static void keep_reading(struct instance *instance)
{
	const struct reading *now = instance->buffer, *last = instance->last;

	instance->missed_turns = now->enabled - now->running > last->enabled - last->running;
	memcpy(instance->last, now, reading_bytes(instance->group));
	if (instance->state == READING_UNREADABLE || instance->state == READING_STARVED)
		instance->state = READING_GOOD;
}

static void read_leader(struct instance *instance)
{
	bool failed_before = instance->state == READING_UNREADABLE;
	ssize_t got = read_patiently(instance, failed_before ? BRIEF_PATIENCE : FORK_PATIENCE);

	if (got == (ssize_t)reading_bytes(instance->group)) {
		keep_reading(instance);
	} else if (got > 0) {
		if (instance->state != READING_OFFLINE)
			read_apart(instance);
		instance->state = READING_OFFLINE;
	} else {
		instance->state = got < 0 ? READING_UNREADABLE : READING_STARVED;
	}
}

/* Kernels differ in a copy's time enabled while its task is on other CPUs, so that is not used. */
static void read_copies(struct instance *instance)
{
	memset(instance->last, 0, reading_bytes(instance->group));
	instance->state = READING_GOOD;
	EACH(copy, instance->copies) {
		read_leader(copy);
		reading_add(instance->group, instance->last, copy->last);
		instance->state = MAX(instance->state, copy->state);
	}
	instance->last->enabled = instance->last->running;
}

static void read_group(struct instance *instance)
{
	if (instance->copies.count)
		read_copies(instance);
	else
		read_leader(instance);
}

/*
 * Some kernels start and stop software events a little apart from the hardware's. So a group that
 * has a timer only for its children's sake keeps its own time, until it misses a turn.
 */
static bool goes_by_timer(const struct instance *instance)
{
	const struct group *group = instance->group;

	if (!group->is_inherited || group->pinned || group->part_time || group->rivals > 1)
		return true;
	return instance->last->running < instance->last->enabled;
}

/*
 * An evicted group reads as empty until it is enabled again. If it is evicted again at once, its
 * last reading stands for the whole time, which the timer tells.
 */
static void read_timed(struct instance *instance, bool on)
{
	struct lone_reading timer;

	if (!read_alone(instance->timer, &timer))
		timer.enabled = 0;
	read_group(instance);
	if (instance->state == READING_STARVED) {
		control_leaders(instance, PERF_EVENT_IOC_ENABLE);
		read_group(instance);
		if (!on)
			control_leaders(instance, PERF_EVENT_IOC_DISABLE);
	}
	if (goes_by_timer(instance))
		instance->last->enabled = MAX(instance->last->enabled, timer.enabled);
	if (instance->state == READING_STARVED && instance->last->running > instance->zero->running)
		instance->state = READING_GOOD;
}

void instance_read(struct instance *instance, bool on)
{
	if (instance->timer >= 0)
		read_timed(instance, on);
	else if (instance_is_open(instance))
		read_group(instance);
}

/* A copy that was evicted in a child does not show in a read, so all are enabled anew. */
void instance_revive(struct instance *instance)
{
	if (!instance_is_open(instance))
		return;
	control_leaders(instance, PERF_EVENT_IOC_ENABLE);
	instance_read(instance, true);
}

static uint64_t own_time(const struct instance *instance)
{
	return instance->last->enabled - instance->zero->enabled + instance->paused;
}

uint64_t instance_time_enabled(const struct instance *instance)
{
	uint64_t time = own_time(instance);

	if (instance->timed_sibling)
		time = MAX(time, own_time(instance->timed_sibling));
	if (instance->timekeeper)
		time = MAX(time, own_time(instance->timekeeper));
	return time;
}

void instance_settle_time(struct instance *instance)
{
	instance->paused += instance_time_enabled(instance) - own_time(instance);
	instance->timekeeper = NULL;
}
