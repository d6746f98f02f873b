/* The system calls. Each event has a real descriptor, so limits and mmap work as usual. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fake.h"

static struct fake_event *by_fd[MAX_EVENTS];
static struct fake_event *active[MAX_EVENTS]; /* the leaders that are on, oldest first */
static size_t active_count;
static uint64_t now; /* in milliseconds */

static void catch_up(void)
{
	struct stat clock;

	if (stat(fake_path("clock"), &clock))
		return;
	fake_advance(active, active_count, now, (uint64_t)clock.st_size);
	now = (uint64_t)clock.st_size;
}

static void glimpse(struct fake_event *leader)
{
	if (leader->on && leader->enabled == 0 && !leader->attr.enable_on_exec)
		fake_glimpse(active, active_count, leader);
}

static void switch_group(struct fake_event *leader, bool on)
{
	size_t kept = 0;

	catch_up();
	if (on == leader->on)
		return;
	glimpse(leader);
	for (size_t i = 0; i < active_count; i++)
		if (active[i] != leader)
			active[kept++] = active[i];
	active_count = kept;
	leader->on = on;
	if (on) {
		active[active_count++] = leader;
		leader->failed = false;
	}
}

static void log_open(const struct fake_event *event, int leader, int cause)
{
	const char *pmu = json_string_value(json_object_get(event->pmu, "name"));
	FILE *log = fopen(fake_path("log"), "ae");

	if (!log)
		return;
	fprintf(log,
		"{\"pmu\": \"%s\", \"code\": %llu, \"config1\": %llu, \"pid\": %d, \"cpu\": %d, "
		"\"fd\": %d, \"leader\": %d, \"user_only\": %d, \"pinned\": %d, "
		"\"host_only\": %d, \"errno\": %d}\n",
		pmu ? pmu : "", (unsigned long long)event->code,
		(unsigned long long)event->attr.config1, event->pid, event->cpu, event->fd, leader,
		(int)event->attr.exclude_kernel, (int)event->attr.pinned,
		(int)event->attr.exclude_guest, cause);
	fclose(log);
}

static int check_group(const struct fake_event *event, const struct fake_event *leader)
{
	if (leader->cpu != event->cpu || leader->pid != event->pid)
		return EINVAL;
	for (size_t i = 0; i < leader->size; i++)
		if (event->pmu && leader->members[i]->pmu && leader->members[i]->pmu != event->pmu)
			return EINVAL;
	if (fake_is_topdown(event) && (double)leader->code != fake_number(event->pmu, "slots", -1))
		return EINVAL;
	return fake_fits_alone(leader) ? 0 : EINVAL;
}

/* A sampling event finds the PMU's "latencies" in its ring from the start. */
static bool fill_ring(const struct fake_event *event)
{
	const json_t *latencies = json_object_get(event->pmu, "latencies");
	struct perf_event_mmap_page page = { 0 };
	off_t data = sysconf(_SC_PAGESIZE);

	for (size_t i = 0; i < json_array_size(latencies); i++) {
		struct {
			struct perf_event_header header;
			union perf_sample_weight weight;
		} sample = { { PERF_RECORD_SAMPLE, 0, sizeof(sample) }, { 0 } };

		sample.weight.var3_w = (uint16_t)json_integer_value(json_array_get(latencies, i));
		if (pwrite(event->fd, &sample, sizeof(sample), data + (off_t)page.data_head) < 0)
			return false;
		page.data_head += sizeof(sample);
	}
	return pwrite(event->fd, &page, sizeof(page), 0) > 0;
}

static int give_descriptor(struct fake_event *event)
{
	event->fd = memfd_create("event", MFD_CLOEXEC);
	if (event->fd < 0)
		return errno;
	if (event->fd >= MAX_EVENTS || ftruncate(event->fd, 1 << 22) ||
	    (event->attr.sample_type && !fill_ring(event)))
		abort();
	by_fd[event->fd] = event;
	return 0;
}

static int join(struct fake_event *event, struct fake_event *leader)
{
	int cause = fake_is_offline(event->cpu, now) ? ENODEV : fake_identify(event);

	if (cause || leader->size == MAX_MEMBERS)
		return cause ? cause : E2BIG;
	leader->members[leader->size++] = event;
	cause = check_group(event, leader);
	cause = cause ? cause : give_descriptor(event);
	leader->size -= cause != 0;
	return cause;
}

int system_open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
		      unsigned long flags)
{
	struct fake_event *event = malloc(sizeof(*event));
	int cause;

	if (!event)
		return -1;
	*event = (struct fake_event){
		.fd = -1, .cpu = cpu, .pid = flags & PERF_FLAG_PID_CGROUP ? -1 : pid, .attr = *attr
	};
	cause = join(event, leader < 0 ? event : by_fd[leader]);
	log_open(event, leader, cause);
	if (cause) {
		free(event);
		errno = cause;
		return -1;
	}
	fake_queue(event);
	/* No time passes before the workload starts, so that is as good as waiting for its exec. */
	if (leader < 0 && (!attr->disabled || attr->enable_on_exec))
		switch_group(event, true);
	return event->fd;
}

ssize_t system_read_event(int fd, void *buffer, size_t size)
{
	struct fake_event *leader = by_fd[fd];
	uint64_t words[3 + MAX_MEMBERS] = { leader->size };
	size_t needed = (3 + leader->size) * sizeof(*words);
	off_t takes = (off_t)fake_number(fake_kernel(), "read_takes", 0);

	if (takes && truncate(fake_path("clock"), (off_t)now + takes))
		return -1;
	catch_up();
	glimpse(leader);
	if (leader->failed)
		return 0;
	if (size < needed) {
		errno = ENOSPC;
		return -1;
	}
	words[1] = (uint64_t)(leader->enabled + 0.5);
	words[2] = (uint64_t)(leader->running + 0.5);
	for (size_t i = 0; i < leader->size; i++)
		words[3 + i] = (uint64_t)(leader->members[i]->count + 0.5);
	memcpy(buffer, words, needed);
	return (ssize_t)needed;
}

int system_control_event(int fd, unsigned long request, const void *argument)
{
	off_t takes = (off_t)fake_number(fake_kernel(), "switch_takes", 0);

	(void)argument;
	if (request != PERF_EVENT_IOC_ENABLE && request != PERF_EVENT_IOC_DISABLE) {
		errno = EINVAL;
		return -1;
	}
	switch_group(by_fd[fd], request == PERF_EVENT_IOC_ENABLE);
	return takes ? truncate(fake_path("clock"), (off_t)now + takes) : 0;
}

void system_close_event(int fd)
{
	struct fake_event *event = by_fd[fd];

	switch_group(event, false);
	for (size_t i = 0; i < MAX_EVENTS; i++) {
		struct fake_event *leader = by_fd[i];
		size_t kept = 0;

		if (!leader)
			continue;
		for (size_t m = 0; m < leader->size; m++)
			if (leader->members[m] != event)
				leader->members[kept++] = leader->members[m];
		leader->size = kept;
	}
	by_fd[fd] = NULL;
	free(event);
	close(fd);
}

int system_wait(struct pollfd *fds, size_t count, uint64_t deadline)
{
	uint64_t until = (deadline - SECOND + MILLISECOND - 1) / MILLISECOND;
	int ready;

	if (deadline == UINT64_MAX)
		return poll(fds, count, -1);
	if (deadline <= system_now())
		return poll(fds, count, 0);
	if (!json_is_true(json_object_get(fake_kernel(), "waits_pass")))
		return poll(fds, count, (int)(until - now));
	ready = poll(fds, count, 0);
	return ready ? ready : truncate(fake_path("clock"), (off_t)until);
}

uint64_t system_now(void)
{
	catch_up();
	return SECOND + now * MILLISECOND;
}
