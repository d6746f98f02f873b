/* The system calls of counting. Tests link a fake kernel in place of system.c. */
#pragma once

#include <linux/perf_event.h>
#include <poll.h>
#include <stdint.h>
#include <sys/types.h>

#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL

/* These return what the system calls do, with the cause of a failure in errno. */
int system_open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
		      unsigned long flags);
ssize_t system_read_event(int fd, void *buffer, size_t size);
int system_control_event(int fd, unsigned long request, const void *argument);
void system_close_event(int fd);
/* As poll(2), until a time of system_now(), or for good if that is UINT64_MAX. */
int system_wait(struct pollfd *fds, size_t count, uint64_t deadline);
/* Monotonic nanoseconds. */
uint64_t system_now(void);
