#include "tool/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "count/stock.h"

struct perf_event_attr software_attribute(uint64_t config)
{
	/* A clock counts time in the kernel even so. */
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
}

static void close_event(void *fd)
{
	system_close_event((int)(intptr_t)fd);
}

bool leaves_spare_descriptors(int fd)
{
	return fd + TOOL_SPARE_DESCRIPTORS <= getdtablesize();
}

int keep_if_spare(struct arena *arena, int fd)
{
	if (fd < 0)
		return -1;
	if (!leaves_spare_descriptors(fd)) {
		system_close_event(fd);
		errno = EMFILE;
		return -1;
	}
	arena_defer(arena, close_event, (void *)(intptr_t)fd);
	return fd;
}

int open_owned_event(struct arena *arena, const struct perf_event_attr *attr, pid_t pid, int cpu,
		     unsigned long flags)
{
	return keep_if_spare(arena, system_open_event(attr, pid, cpu, -1, flags));
}

static struct task_clock open_for_thread(const struct tool_group *group,
					 const struct thread *thread)
{
	struct perf_event_attr attr = software_attribute(PERF_COUNT_SW_TASK_CLOCK);
	struct task_clock clock = { 0 };
	int fd;

	attr.inherit = group->target->inherit;
	attr.enable_on_exec = group->start_on_exec;
	fd = keep_if_spare(group->arena, stock_open(group->stock, &attr, thread, -1, -1));
	if (fd < 0)
		return clock;
	PUSH(group->arena, clock.fds, fd);
	PUSH(group->arena, group->all_clocks->fds, fd);
	return clock;
}

static struct task_clock open_for_cgroup(const struct tool_group *group, const char *path)
{
	struct perf_event_attr attr = software_attribute(PERF_COUNT_SW_CPU_CLOCK);
	struct arena *arena = arena_child(group->arena);
	int folder = arena_own_fd(group->proc.arena, open(path, O_RDONLY | O_CLOEXEC));
	struct task_clock clock = { 0 };

	EACH(cpu, group->target->cpus) {
		int fd = open_owned_event(arena, &attr, folder, *cpu, PERF_FLAG_PID_CGROUP);

		if (fd < 0) {
			arena_free(arena);
			return (struct task_clock){ 0 };
		}
		PUSH(arena, clock.fds, fd);
	}
	return clock;
}

struct task_clock task_clock_open(const struct tool_group *group, struct tool_site site)
{
	if (site.cgroup)
		return open_for_cgroup(group, site.cgroup->path);
	return open_for_thread(group, site.thread);
}

void task_clock_enable(const struct task_clock *clock, bool on)
{
	EACH(fd, clock->fds)
		system_control_event(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
				     NULL);
}

void task_clock_advance(struct task_clock *clock)
{
	uint64_t time = 0;

	EACH(fd, clock->fds) {
		struct {
			uint64_t members, enabled, running, value;
		} reading;

		/* The next reading makes up for one that fails. */
		if (system_read_event(*fd, &reading, sizeof(reading)) != sizeof(reading))
			return;
		time += reading.value;
	}
	clock->time = MAX(clock->time, time);
}
