#include "count/system.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int system_open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
		      unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, attr, (long)pid, (long)cpu, (long)leader,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

ssize_t system_read_event(int fd, void *buffer, size_t size)
{
	return read(fd, buffer, size);
}

int system_control_event(int fd, unsigned long request, const void *argument)
{
	return ioctl(fd, request, argument);
}

void system_close_event(int fd)
{
	close(fd);
}

int system_wait(struct pollfd *fds, size_t count, uint64_t deadline)
{
	uint64_t now, span;

	if (deadline == UINT64_MAX)
		return ppoll(fds, count, NULL, NULL);
	now = system_now();
	span = deadline > now ? deadline - now : 0;
	return ppoll(fds, count,
		     &(struct timespec){ .tv_sec = (time_t)(span / SECOND),
					 .tv_nsec = (long)(span % SECOND) },
		     NULL);
}

uint64_t system_now(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}
