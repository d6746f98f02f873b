#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static bool read_fully(int fd, char *buffer, size_t room, size_t *used)
{
	while (*used < room) {
		ssize_t got = read(fd, buffer + *used, room - *used);

		if (!got)
			break;
		if (got > 0)
			*used += (size_t)got;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

/* `start` holds the `*used` bytes that have been read. A full buffer may not be the end. */
static char *read_rest(struct arena *arena, int fd, const char *start, size_t limit, size_t *used)
{
	for (;;) {
		struct stat status;
		size_t room;
		char *data;

		if (fstat(fd, &status))
			return NULL;
		if (*used > limit || (uint64_t)status.st_size > limit) {
			errno = EFBIG;
			return NULL;
		}
		if ((size_t)status.st_size >= *used)
			room = (size_t)status.st_size + 1;
		else /* a pipe, or a file of the kernel's */
			room = *used * 2;
		data = arena_alloc(arena, 1, room + 1);
		memcpy(data, start, *used);
		start = data;
		if (!read_fully(fd, data, room, used))
			return NULL;
		if (*used < room)
			return data;
	}
}

/* Most files are small ones of the kernel's, which give no size: ask only if there is more. */
static char *read_open(struct arena *arena, int fd, size_t limit, size_t *used)
{
	char first[4096];

	if (!read_fully(fd, first, sizeof(first), used))
		return NULL;
	if (*used < sizeof(first))
		return arena_text(arena, first, *used);
	return read_rest(arena, fd, first, limit, used);
}

static void free_keeping_errno(struct arena *arena)
{
	int cause = errno;

	arena_free(arena);
	errno = cause;
}

char *file_read(struct arena *arena, const char *path, size_t limit, size_t *size)
{
	struct arena *holder = arena_child(arena); /* closes the file even if memory runs short */
	int fd = arena_own_fd(holder, open(path, O_RDONLY | O_CLOEXEC));
	size_t used = 0;
	char *data = NULL;

	if (fd >= 0)
		data = read_open(arena, fd, limit, &used);
	free_keeping_errno(holder);
	if (size)
		*size = used;
	return data;
}

static bool read_names(struct arena *arena, int fd, strings *names)
{
	_Alignas(struct dirent64) char buffer[8192];
	ssize_t size;

	while ((size = getdents64(fd, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(buffer + at);

			if (entry->d_name[0] != '.')
				PUSH(arena, *names, text_copy(arena, entry->d_name));
			at += entry->d_reclen;
		}
	}
	return size == 0;
}

bool file_list(struct arena *arena, const char *path, strings *names)
{
	struct arena *holder = arena_child(arena);
	int fd = arena_own_fd(holder, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	bool good;

	*names = (strings){ 0 };
	good = fd >= 0 && read_names(arena, fd, names);
	if (good)
		SORT(holder, *names, compare_strings);
	free_keeping_errno(holder);
	return good;
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

bool file_is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *file_folder(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? arena_text(arena, path, (size_t)(slash - path)) : text_copy(arena, ".");
}

char *file_join(struct arena *arena, const char *folder, const char *name)
{
	return arena_printf(arena, "%s/%s", folder, name);
}
