#include "program/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* A regular file, and the first result for it. */
struct replacement {
	const char *path;
	int fd;
	bool is_new, has_result;
	bool had_name; /* unlike a file that is reached through /proc alone */
	struct out *file;
	struct out *held; /* gathers the first result; NULL once that is in the file */
};

static bool writes_to(int fd, const struct stat *file)
{
	struct stat status;

	if (fstat(fd, &status) || !is_same_file(&status, file))
		return false;
	/* Our own descriptors all close on exec, so the others are the caller's. */
	return !(fcntl(fd, F_GETFD) & FD_CLOEXEC) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

int inherited_descriptor(const char *path)
{
	struct stat file;
	uint64_t number;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return -1;
	/* As in /dev/fd/3. */
	if (parse_u64(file_name(path), &number) && number <= INT_MAX &&
	    writes_to((int)number, &file))
		return (int)number;
	if (writes_to(STDOUT_FILENO, &file))
		return STDOUT_FILENO;
	return writes_to(STDERR_FILENO, &file) ? STDERR_FILENO : -1;
}

struct destination destination_of(struct out *out, int fd, const char *name)
{
	return (struct destination){ .out = out, .fd = fd, .name = name };
}

static int hold_or_write(void *context, const char *data, size_t size)
{
	struct replacement *r = context;

	if (!r->held)
		return r->file->sink(r->file->context, data, size);
	out_bytes(r->held, data, size);
	return 0;
}

static void remove_if_unused(void *context)
{
	const struct replacement *r = context;
	struct stat ours, named;

	if (!r->is_new || r->has_result || fstat(r->fd, &ours) || lstat(r->path, &named))
		return;
	if (is_same_file(&ours, &named) && !named.st_size)
		unlink(r->path);
}

static bool has_name(int fd)
{
	struct stat status;

	return fstat(fd, &status) || status.st_nlink;
}

static void protect(struct destination *d, struct arena *arena, bool is_new, bool append)
{
	struct replacement *r = NEW(arena, struct replacement);

	*r = (struct replacement){ .path = d->name, .fd = d->fd, .is_new = is_new, .file = d->out };
	r->had_name = has_name(r->fd);
	arena_defer(arena, remove_if_unused, r);
	if (!append)
		r->held = out_gathering(arena);
	d->replacement = r;
	d->out = out_new(arena, hold_or_write, r);
}

bool destination_open(struct destination *d, struct arena *arena, const char *path, bool append,
		      struct error *error)
{
	int flags = O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC | (append ? O_APPEND : 0);
	int fd = inherited_descriptor(path);
	struct stat status;
	bool is_new;

	/* Opening it again would write over what the caller and the workload put there. */
	if (fd >= 0) {
		*d = destination_of(output_to_fd(arena, fd, true), fd, path);
		return true;
	}
	is_new = !file_exists(path);
	fd = arena_own_fd(arena, open(path, flags, 0666));
	if (fd < 0 || fstat(fd, &status))
		return FAIL(error, ERROR_FAILED, "cannot write %s: %m", path);
	*d = destination_of(output_to_fd(arena, fd, true), fd, path);
	if (S_ISREG(status.st_mode))
		protect(d, arena, is_new, append);
	return true;
}

/* Empties the file, but only if `size` bytes will then fit in it. Returns 0 or an errno. */
static int make_room(int fd, size_t size)
{
	struct rlimit limit;
	struct stat status;

	if (fstat(fd, &status))
		return errno;
	if (!status.st_size)
		return 0;
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur)
		return EFBIG;
	/* Any other failure only means that this file system cannot tell beforehand. */
	if (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) &&
	    (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
		return errno;
	return ftruncate(fd, 0) ? errno : 0;
}

/* Returns 0 or an errno. */
static int replace(struct replacement *r)
{
	const char *result = out_gathered(r->held);
	size_t size = strlen(result);
	int cause;

	if (!size)
		return 0;
	cause = make_room(r->fd, size);
	if (cause)
		return cause;
	r->held = NULL;
	return hold_or_write(r, result, size);
}

/* A workload such as `make clean all` may have removed the file. Returns 0 or an errno. */
static int restore_name(const struct replacement *r)
{
	int fd, cause = 0;

	if (!r->had_name || has_name(r->fd))
		return 0;
	if (r->has_result)
		return ENOENT;
	fd = open(r->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
	if (fd < 0)
		return errno;
	if (dup3(fd, r->fd, O_CLOEXEC) < 0)
		cause = errno;
	close(fd);
	return cause;
}

bool destination_flush(struct destination *d, struct error *error)
{
	struct replacement *r = d->replacement;

	if (r && !d->out->failure)
		d->out->failure = restore_name(r);
	if (r && !out_flush(d->out)) {
		if (r->held)
			d->out->failure = replace(r);
		r->has_result |= !d->out->failure;
	}
	return output_finish(d->out, d->name, error);
}

bool destinations_collide(const struct destination *a, const struct destination *b)
{
	struct stat first, second;

	if (fstat(a->fd, &first) || fstat(b->fd, &second))
		return false;
	return is_same_file(&first, &second) && !S_ISCHR(first.st_mode);
}
