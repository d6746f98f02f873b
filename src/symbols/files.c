#include "symbols/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

enum {
	MOST_ROOTS = 64
};

static int open_below(int root, const char *path, int flags)
{
	struct open_how how = { .flags = (unsigned)flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int fd;

	if (root == OWN_ROOT)
		return open(path, flags | O_CLOEXEC);
	fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	/* Before Linux 5.6, a container's absolute links cannot be followed as it would. */
	if (fd < 0 && errno == ENOSYS)
		return openat(root, path + strspn(path, "/"), flags | O_CLOEXEC);
	return fd;
}

static int open_if_regular(int root, const char *path, int flags, struct stat *status)
{
	int fd = open_below(root, path, flags);

	if (fd < 0)
		return -1;
	if (!fstat(fd, status) && S_ISREG(status->st_mode))
		return fd;
	close(fd);
	errno = EINVAL;
	return -1;
}

int open_regular(int root, const char *path, int flags, struct stat *status)
{
	int look = open_if_regular(root, path, flags | O_PATH, status);

	if (look < 0)
		return -1;
	close(look);
	return open_if_regular(root, path, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY, status);
}

bool is_unchanged(int fd, const struct stat *then)
{
	struct stat now;

	return !fstat(fd, &now) && now.st_size == then->st_size &&
	       stamp_of(now.st_mtim) == stamp_of(then->st_mtim);
}

char *read_start(struct arena *arena, int fd, size_t *size)
{
	char *data = arena_reserve(arena, *size + 1);
	size_t used = 0;

	while (used < *size) {
		ssize_t got = pread(fd, data + used, *size - used, (off_t)used);

		if (got <= 0)
			break;
		used += (size_t)got;
	}
	data[used] = '\0';
	*size = used;
	return data;
}

/* A file may claim any time, so this saturates, in 2255. */
int64_t stamp_of(struct timespec time)
{
	const int64_t limit = 9000000000;

	return MAX(MIN((int64_t)time.tv_sec, limit), -limit) * 1000000000 + time.tv_nsec;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return stamp_of(now);
}

int64_t stamp_of_monotonic(uint64_t time)
{
	uint64_t now = (uint64_t)read_clock(CLOCK_MONOTONIC);
	uint64_t age = time ? now - MIN(time, now) : 0;

	return read_clock(CLOCK_REALTIME) - (int64_t)age;
}

int64_t stamp_of_boot(void)
{
	return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME);
}

/* Both matter: chroot changes only the folder, and a private /tmp only the mounts. */
static bool identify_root(const char *process, struct root *root)
{
	struct stat folder, mounts;
	char path[64];

	snprintf(path, sizeof(path), "%s/root", process);
	if (stat(path, &folder))
		return false;
	snprintf(path, sizeof(path), "%s/ns/mnt", process);
	if (stat(path, &mounts))
		return false;
	*root = (struct root){ .device = folder.st_dev,
			       .inode = folder.st_ino,
			       .mounts = mounts.st_ino,
			       .fd = OWN_ROOT };
	return true;
}

int root_of_process(struct arena *arena, roots *known, pid_t pid, bool *is_known)
{
	struct root root;
	char path[64];

	if (!known->count && identify_root("/proc/self", &root))
		PUSH(arena, *known, root);
	snprintf(path, sizeof(path), "/proc/%d", pid);
	*is_known = identify_root(path, &root);
	if (!*is_known)
		return OWN_ROOT;
	EACH(other, *known)
		if (other->device == root.device && other->inode == root.inode &&
		    other->mounts == root.mounts)
			return other->fd;
	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	if (known->count < MOST_ROOTS)
		root.fd = arena_own_fd(arena, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
	*is_known = root.fd >= 0;
	if (*is_known)
		PUSH(arena, *known, root);
	return root.fd;
}
