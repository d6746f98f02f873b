#include "measure/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_COPIED_MIB = 1024,
	CHUNK = 1 << 16
};

/* A terminal is no such stream, as the user sees each run ask. Nor is a pipe that has ended. */
static bool is_stream_with_data(void)
{
	struct pollfd ready = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;

	if (fstat(STDIN_FILENO, &status) || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return false;
	return poll(&ready, 1, 0) <= 0 || ready.revents != POLLHUP;
}

static void examine(struct series_input *input)
{
	input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (input->start >= 0)
		input->kind = INPUT_FILE;
	else if (is_stream_with_data())
		input->kind = INPUT_STREAM;
	else
		input->kind = INPUT_SETTLED;
}

void series_input_prepare(struct series_input *input, struct notes *notes)
{
	if (input->kind == INPUT_UNSEEN) {
		examine(input);
		return;
	}
	if (input->kind == INPUT_SETTLED)
		return;
	if (input->kind == INPUT_FILE && lseek(STDIN_FILENO, input->start, SEEK_SET) >= 0)
		return;
	NOTE(notes, REASON_INPUT_USED_UP);
	input->kind = INPUT_SETTLED;
}

/* Returns a file in memory, or -1 with errno set. */
static int copy_of_stream(struct arena *arena, int stream)
{
	int copy = arena_own_fd(arena, memfd_create("input", MFD_CLOEXEC));
	char *chunk = arena_reserve(arena, CHUNK);
	size_t size = 0;

	while (copy >= 0) {
		ssize_t got = read(stream, chunk, CHUNK);

		if (got <= 0)
			return got ? -1 : copy;
		size += (size_t)got;
		errno = EFBIG;
		if (size > (size_t)MAX_COPIED_MIB << 20 || write(copy, chunk, (size_t)got) != got)
			break;
	}
	return -1;
}

bool series_input_redirect(struct series_input *input, struct arena *arena, const char *path,
			   struct error *error)
{
	int fd = arena_own_fd(arena, open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC));
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) && S_ISDIR(status.st_mode))
		return FAIL(error, ERROR_FAILED, "cannot read %s: it is a folder", path);
	if (fd >= 0 && lseek(fd, 0, SEEK_CUR) < 0)
		fd = copy_of_stream(arena, fd);
	if (fd < 0 && errno == EFBIG)
		return FAIL(error, ERROR_FAILED,
			    "%s is too large to keep in memory (at most %d MiB); put it in a file",
			    path, MAX_COPIED_MIB);
	if (fd < 0 || dup2(fd, STDIN_FILENO) < 0 || fcntl(STDIN_FILENO, F_SETFD, 0))
		return FAIL(error, ERROR_FAILED, "cannot read %s: %m", path);
	*input = (struct series_input){ .kind = INPUT_FILE };
	return true;
}
