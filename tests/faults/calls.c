/* Fails libc's system calls, each with an error that the kernel can give it, and skips waits. */
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <time.h>

#include "shim.h"

enum {
	INTERRUPTIBLE = 1 << 0,
	OPENS = 1 << 1
};

#define SECOND 1000000000L

static long highest_descriptor;
static long long skipped; /* nanoseconds */

static bool refused(const char *name, long first, int cause, unsigned traits)
{
	bool in_child = shim_in_child();

	if (traits & INTERRUPTIBLE && !in_child && shim_fails(FAULT_INTERRUPTION, name, first))
		cause = EINTR;
	else if (!cause || !shim_fails(in_child ? FAULT_CHILD_CALL : FAULT_CALL, name, first))
		return false;
	errno = cause;
	return true;
}

static long noted(long result, unsigned traits)
{
	if (traits & OPENS && (int)result > highest_descriptor)
		highest_descriptor = (int)result;
	return result;
}

/* Arguments travel in registers, so one prototype serves every call. */
#define WRAP(name, cause, traits)                                                                \
	EXPORT long wrap_##name(long, long, long, long, long, long) __asm__(#name);              \
	long wrap_##name(long a, long b, long c, long d, long e, long f)                         \
	{                                                                                        \
		static void *cache;                                                              \
		long (*next)(long, ...) = shim_next(&cache, #name);                              \
                                                                                                 \
		return refused(#name, a, cause, traits) ? -1                                     \
							: noted(next(a, b, c, d, e, f), traits); \
	}

WRAP(access, ENOMEM, 0)
WRAP(epoll_create1, EMFILE, OPENS)
WRAP(epoll_ctl, ENOSPC, 0)
WRAP(eventfd, EMFILE, OPENS)
WRAP(execvp, ENOMEM, 0)
WRAP(fcntl64, EBADF, 0)
WRAP(fork, EAGAIN, 0)
WRAP(fstat64, EIO, 0)
WRAP(getdents64, EIO, 0)
WRAP(getrlimit64, EPERM, 0)
WRAP(ioctl, EIO, 0)
WRAP(lstat64, EIO, 0)
WRAP(mmap64, ENOMEM, 0)
WRAP(open64, ENFILE, OPENS)
WRAP(openat64, ENFILE, OPENS)
WRAP(poll, ENOMEM, INTERRUPTIBLE)
WRAP(prctl, EINVAL, 0)
WRAP(pread64, EIO, 0)
WRAP(read, EIO, INTERRUPTIBLE)
WRAP(readlink, EIO, 0)
WRAP(sched_getaffinity, EINVAL, 0)
WRAP(sched_setaffinity, EINVAL, 0)
WRAP(send, ENOBUFS, 0)
WRAP(setrlimit64, EPERM, 0)
WRAP(socketpair, ENFILE, 0)
WRAP(stat64, EIO, 0)
WRAP(statvfs64, EIO, 0)
WRAP(syscall, ENOMEM, OPENS) /* perf_event_open and pidfd_open */
WRAP(wait4, 0, INTERRUPTIBLE)
WRAP(write, ENOSPC, INTERRUPTIBLE)

EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		 const sigset_t *mask)
{
	static void *cache;
	__typeof__(ppoll) *next = shim_next(&cache, "ppoll");

	if (refused("ppoll", 0, ENOMEM, INTERRUPTIBLE))
		return -1;
	if (!timeout || !shim_skips_waits())
		return next(fds, count, timeout, mask);
	skipped += (long long)timeout->tv_sec * SECOND + timeout->tv_nsec;
	return next(fds, count, &(struct timespec){ 0 }, mask);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			  void *(*start)(void *), void *argument)
{
	static void *cache;
	__typeof__(pthread_create) *next = shim_next(&cache, "pthread_create");

	if (refused("pthread_create", 0, EAGAIN, 0))
		return EAGAIN;
	return next(thread, attributes, start, argument);
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
	static void *cache;
	__typeof__(clock_gettime) *next = shim_next(&cache, "clock_gettime");
	long long nanoseconds;

	if (next(clock, time))
		return -1;
	nanoseconds = time->tv_nsec + (clock == CLOCK_MONOTONIC ? skipped : 0);
	time->tv_sec += nanoseconds / SECOND;
	time->tv_nsec = nanoseconds % SECOND;
	return 0;
}

void calls_report(void)
{
	DIR *folder = opendir("/proc/self/fd");
	long count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	shim_report("descriptors_left", count);
	shim_report("descriptors_peak", highest_descriptor);
}
