#include "exporter/textfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "program/destination.h"

enum {
	MAX_LINKS = 40
};

/* Only root can give a file away, so the group is tried by itself too. */
static bool copy_owner(int fd, const struct stat *old)
{
	return !fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, (uid_t)-1, old->st_gid);
}

static const char *draft_of(struct arena *arena, const char *path)
{
	return arena_printf(arena, "%s.%d.tmp", path, getpid());
}

/* systemd lets the service write in one folder, which it names in the environment. */
static bool fail_to_create(const char *draft, struct error *error)
{
	const char *folder = getenv("RUNTIME_DIRECTORY");

	if (!folder || (errno != EROFS && errno != EACCES))
		return FAIL(error, ERROR_FAILED, "cannot write %s: %m", draft);
	return FAIL(error, ERROR_FAILED,
		    "cannot write %s: %m; this service may write in %s, so make the file a "
		    "symbolic link to %s/hwmetric.prom",
		    draft, folder, folder);
}

/* Writes `page` beside `path`, with the mode and as far as possible the owner of the file there. */
static bool write_draft(struct arena *arena, const char *path, const char *draft, const char *page,
			struct error *error)
{
	struct stat old;
	struct out *out;
	int fd;

	unlink(draft); /* a killed exporter may have had our process id */
	fd = arena_own_fd(arena, open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
	if (fd < 0)
		return fail_to_create(draft, error);
	if (!stat(path, &old)) {
		copy_owner(fd, &old);
		fchmod(fd, old.st_mode & ACCESSPERMS);
	}
	out = output_to_fd(arena, fd, false);
	out_raw(out, page);
	return output_finish(out, draft, error);
}

bool textfile_replace(struct arena *scratch, const char *path, const char *page,
		      struct error *error)
{
	const char *draft = draft_of(scratch, path);

	if (write_draft(scratch, path, draft, page, error)) {
		if (!rename(draft, path))
			return true;
		error_set(error, ERROR_FAILED, "cannot replace %s: %m", path);
	}
	unlink(draft);
	return false;
}

/* Unlike realpath(), this follows a link to a file that is not there yet. */
static const char *follow_links(struct arena *arena, const char *path)
{
	for (int links = 0; links < MAX_LINKS; links++) {
		char room[PATH_MAX];
		ssize_t length = readlink(path, room, sizeof(room));
		const char *target;

		if (length < 0)
			break;
		target = arena_text(arena, room, (size_t)length);
		path = *target == '/' ? target : file_join(arena, file_folder(arena, path), target);
	}
	return path;
}

static bool check_can_replace(struct arena *scratch, const char *path, const char *page,
			      struct error *error)
{
	const char *draft = draft_of(scratch, path);
	bool good = write_draft(scratch, path, draft, page, error);

	unlink(draft);
	return good;
}

const char *textfile_start(struct arena *arena, const char *path, const char *page,
			   struct error *error)
{
	struct stat status;
	bool exists = !stat(path, &status), good;
	struct arena *scratch;

	if (exists && (!S_ISREG(status.st_mode) || inherited_descriptor(path) >= 0)) {
		error_set(error, ERROR_INVALID,
			  "--textfile replaces its file, so %s must be a regular file of its own",
			  path);
		return NULL;
	}
	path = follow_links(arena, path);
	scratch = arena_child(arena);
	if (exists && status.st_size)
		good = check_can_replace(scratch, path, page, error);
	else
		good = textfile_replace(scratch, path, page, error);
	arena_free(scratch);
	return good ? path : NULL;
}
