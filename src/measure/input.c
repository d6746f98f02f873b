#include "measure/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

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

void series_input_examine(struct series_input *input)
{
	input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (input->start >= 0)
		input->kind = INPUT_FILE;
	else if (is_stream_with_data())
		input->kind = INPUT_STREAM;
	else
		input->kind = INPUT_SETTLED;
}

/* It may have been given that number already, if ours was closed. */
static bool become_input(int fd)
{
	return dup2(fd, STDIN_FILENO) >= 0 && !fcntl(STDIN_FILENO, F_SETFD, 0);
}

static bool open_as_input(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	bool good = fd >= 0 && become_input(fd);

	if (fd > STDIN_FILENO)
		close(fd);
	return good;
}

static bool redirect(const struct series_input *input, struct error *error)
{
	bool good;

	if (input->kind == INPUT_NAMED)
		good = open_as_input(input->path);
	else
		good = !lseek(input->copy, 0, SEEK_SET) && become_input(input->copy);
	return good || FAIL(error, ERROR_FAILED, "cannot read %s: %m", input->path);
}

bool series_input_prepare(struct series_input *input, struct notes *notes, struct error *error)
{
	bool is_first = !input->was_used;

	input->was_used = true;
	if (input->kind == INPUT_UNSEEN) {
		series_input_examine(input);
		return true;
	}
	if (input->path)
		return redirect(input, error);
	if (input->kind == INPUT_SETTLED || (input->kind == INPUT_STREAM && is_first))
		return true;
	if (input->kind == INPUT_FILE && lseek(STDIN_FILENO, input->start, SEEK_SET) >= 0)
		return true;
	NOTE(notes, REASON_INPUT_USED_UP);
	input->kind = INPUT_SETTLED;
	return true;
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

/* Once a run has had its input, a name such as /dev/stdin would mean that, so it is copied too. */
static bool can_be_opened_again(int fd, const struct stat *status)
{
	struct stat own;

	if (lseek(fd, 0, SEEK_CUR) < 0)
		return false;
	return !S_ISREG(status->st_mode) || fstat(STDIN_FILENO, &own) ||
	       !is_same_file(&own, status);
}

bool series_input_name(struct series_input *input, struct arena *arena, const char *path,
		       bool may_come_later, struct error *error)
{
	int fd = arena_own_fd(arena, open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC));
	struct stat status;

	*input = (struct series_input){ .kind = INPUT_NAMED, .path = path };
	if (fd < 0 && errno == ENOENT && may_come_later)
		return true;
	if (fd < 0 || fstat(fd, &status))
		return FAIL(error, ERROR_FAILED, "cannot read %s: %m", path);
	if (S_ISDIR(status.st_mode))
		return FAIL(error, ERROR_FAILED, "cannot read %s: it is a folder", path);
	if (can_be_opened_again(fd, &status))
		return true;
	input->kind = INPUT_COPY;
	input->copy = copy_of_stream(arena, fd);
	if (input->copy < 0 && errno == EFBIG)
		return FAIL(error, ERROR_FAILED,
			    "%s is too large to keep in memory (at most %d MiB); put it in a file",
			    path, MAX_COPIED_MIB);
	return input->copy >= 0 || FAIL(error, ERROR_FAILED, "cannot read %s: %m", path);
}
