#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program/program.h"

enum {
	PATIENCE_SECONDS = 5
};

struct sink {
	int fd;
	bool impatient, examined;
};

static bool has_reader(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* Returns 0 once the descriptor can take more, or an errno. */
static int wait_for_room(const struct sink *sink)
{
	struct pollfd ready = { .fd = sink->fd, .events = POLLOUT };

	for (;;) {
		int polled = poll(&ready, 1, sink->impatient ? PATIENCE_SECONDS * 1000 : -1);

		if (polled > 0)
			return 0;
		if (!polled)
			return ETIMEDOUT;
		if (errno != EINTR)
			return errno;
	}
}

static int write_all(void *context, const char *data, size_t size)
{
	struct sink *sink = context;
	bool must_wait;

	if (sink->impatient && !sink->examined)
		sink->impatient = has_reader(sink->fd);
	sink->examined = true;
	must_wait = sink->impatient;
	while (size) {
		int cause = must_wait ? wait_for_room(sink) : 0;
		ssize_t written;

		if (cause)
			return cause;
		/* A pipe that is ready takes PIPE_BUF bytes without blocking. */
		written = write(sink->fd, data, sink->impatient ? MIN(size, PIPE_BUF) : size);
		if (written >= 0) {
			data += written;
			size -= (size_t)written;
		} else if (errno == EINTR || errno == EAGAIN) {
			must_wait = true;
		} else {
			return errno;
		}
	}
	return 0;
}

struct out *output_to_fd(struct arena *arena, int fd, bool impatient)
{
	struct sink sink = { .fd = fd, .impatient = impatient };

	return out_new(arena, write_all, CLONE(arena, &sink));
}

bool output_finish(struct out *out, const char *name, struct error *error)
{
	errno = out_flush(out);
	if (errno == ETIMEDOUT)
		return FAIL(error, ERROR_FAILED,
			    "cannot write %s: its reader has taken nothing for %d seconds", name,
			    PATIENCE_SECONDS);
	if (errno)
		return FAIL(error, ERROR_FAILED, "cannot write %s: %m", name);
	return true;
}
