#include "count/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
	GRACE_MS = 5000,
	GRACE_STEP_MS = 10,
	SIGNAL_STATUS = 128,
	EXEC_FAILED = 127
};

int process_exit_fd(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, (long)pid, 0L);
}

static _Noreturn void be_child(char *const *argv, void (*before_exec)(void), int channel)
{
	ssize_t got;
	int cause;
	char go;

	if (before_exec)
		before_exec();
	while ((got = read(channel, &go, 1)) < 0 && errno == EINTR)
		continue;
	if (got == 1) {
		execvp(argv[0], argv);
		cause = errno;
		send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(EXEC_FAILED);
}

static void discard(void *state)
{
	struct workload *workload = state;

	if (workload->pid > 0 && !workload->ended) {
		kill(workload->pid, SIGKILL);
		workload_reap(workload, true);
	}
	if (workload->channel >= 0)
		close(workload->channel);
	if (workload->exit_fd >= 0)
		close(workload->exit_fd);
}

struct workload *workload_fork(struct arena *arena, char *const *argv, void (*before_exec)(void),
			       struct error *error)
{
	struct workload *workload = NEW(arena, struct workload);
	int ends[2];

	*workload = (struct workload){ .name = argv[0], .channel = -1, .exit_fd = -1 };
	arena_defer(arena, discard, workload);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
		error_set(error, ERROR_FAILED, "cannot start %s: %m", workload->name);
		return NULL;
	}
	workload->channel = ends[0];
	workload->pid = fork();
	if (!workload->pid) {
		close(ends[0]);
		be_child(argv, before_exec, ends[1]);
	}
	if (workload->pid < 0)
		error_set(error, ERROR_FAILED, "cannot start %s: %m", workload->name);
	close(ends[1]);
	if (workload->pid < 0)
		return NULL;
	workload->exit_fd = process_exit_fd(workload->pid);
	return workload;
}

bool workload_release(struct workload *workload, struct error *error)
{
	ssize_t got = send(workload->channel, "", 1, MSG_NOSIGNAL);
	int cause = 0;

	/* The channel closes with a good exec. */
	while (got == 1 && (got = read(workload->channel, &cause, sizeof(cause))) < 0 &&
	       errno == EINTR)
		got = 1;
	if (!got)
		return true;
	errno = cause ? cause : errno;
	return FAIL(error, ERROR_FAILED, "cannot run %s: %m", workload->name);
}

bool workload_reap(struct workload *workload, bool block)
{
	int status = 0;

	while (!workload->ended) {
		pid_t got = wait4(workload->pid, &status, block ? 0 : WNOHANG, &workload->usage);

		if (!got)
			return false;
		workload->ended = got > 0 || errno != EINTR;
		if (got < 0)
			workload->status = EXIT_FAILURE;
		else if (WIFSIGNALED(status))
			workload->status = SIGNAL_STATUS + WTERMSIG(status);
		else
			workload->status = WEXITSTATUS(status);
	}
	return true;
}

void workload_terminate(struct workload *workload)
{
	struct pollfd exit = { workload->exit_fd, POLLIN, 0 };

	if (workload_reap(workload, false))
		return;
	kill(workload->pid, SIGTERM);
	for (int waited = 0; waited < GRACE_MS && !workload_reap(workload, false);
	     waited += GRACE_STEP_MS)
		poll(&exit, 1, GRACE_STEP_MS);
	if (!workload->ended)
		kill(workload->pid, SIGKILL);
	workload_reap(workload, true);
}

static const char *find_program(struct arena *arena, const char *command, struct stat *status)
{
	strings folders = text_split(arena, or_else(getenv("PATH"), "/bin:/usr/bin"), ":");

	if (strchr(command, '/'))
		return stat(command, status) ? NULL : command;
	EACH(folder, folders) {
		const char *path = file_join(arena, *folder, command);

		if (!stat(path, status) && S_ISREG(status->st_mode) &&
		    status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))
			return path;
	}
	return NULL;
}

const char *command_path(struct arena *arena, const char *command)
{
	struct stat status;

	return find_program(arena, command, &status);
}

static bool is_script(struct arena *arena, const char *path)
{
	int fd = arena_own_fd(arena, open(path, O_RDONLY | O_CLOEXEC));
	char start[3] = "";

	return fd >= 0 && read(fd, start, 2) == 2 && same(start, "#!");
}

/* Other ways to gain privilege, such as file capabilities, show afterwards as time not counted. */
bool command_changes_identity(struct arena *arena, const char *command)
{
	struct stat status;
	const char *path = find_program(arena, command, &status);
	struct statvfs volume;

	if (!path || !((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
		       (status.st_mode & S_ISGID && status.st_gid != getegid())))
		return false;
	return !is_script(arena, path) && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
	       (statvfs(path, &volume) || !(volume.f_flag & ST_NOSUID));
}
