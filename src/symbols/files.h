/* Opens files that other programs have named, perhaps inside a container, and tells if they change.
 */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "base/arena.h"

/* Stands for this process's own root folder. */
#define OWN_ROOT (-1)

/*
 * Open for reading, with `root` as "/". Anything but a regular file is refused unopened, with
 * EINVAL: a FIFO would block, and opening a device can act on it. `flags` is 0 or O_NOFOLLOW.
 */
int open_regular(int root, const char *path, int flags, struct stat *status);
/* Whether the open file still has the contents that it had at `then`. */
bool is_unchanged(int fd, const struct stat *then);
/* From the start to `size` bytes or the end, with a NUL after; `*size` becomes what was read. */
char *read_start(struct arena *arena, int fd, size_t *size);

/* In ns since the epoch, as files are stamped. */
int64_t stamp_of(struct timespec time);
/* The stamp of a time of CLOCK_MONOTONIC, or if that is 0, of now. */
int64_t stamp_of_monotonic(uint64_t time);
int64_t stamp_of_boot(void);

/* The root folders of containers. All zeros is an empty list. */
struct root {
	dev_t device;	     /* with the inode, says which folder */
	ino_t inode, mounts; /* `mounts` is the mount namespace */
	int fd;
};

typedef VEC(struct root) roots;

/*
 * The root folder of a process, which stays open with the arena; OWN_ROOT if it is the same as
 * ours, or if the process is out of reach, which sets `*is_known` false.
 */
int root_of_process(struct arena *arena, roots *known, pid_t pid, bool *is_known);
