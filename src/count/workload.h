/* A command that is forked at once, and held before its exec until its counters are open. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

struct workload {
	const char *name;
	pid_t pid;
	int channel; /* to let it go, and to hear why its exec failed */
	int exit_fd; /* readable once it has ended; -1 on a kernel without pidfd */
	bool ended;
	int status; /* as a shell gives it */
	struct rusage usage;
};

/* `before_exec` may be NULL. If the child is still there when the arena is freed, it is killed. */
struct workload *workload_fork(struct arena *arena, char *const *argv, void (*before_exec)(void),
			       struct error *error);
bool workload_release(struct workload *workload, struct error *error);
/* Whether it has ended; with `block`, wait until it has. */
bool workload_reap(struct workload *workload, bool block);
/* Ask it to end, then insist. */
void workload_terminate(struct workload *workload);
/* The file that running a command would execute, or NULL. */
const char *command_path(struct arena *arena, const char *command);
/* Whether running a command changes the user or group, which makes the kernel stop counting it. */
bool command_changes_identity(struct arena *arena, const char *command);
/* A descriptor that is readable once the process has ended, or -1. */
int process_exit_fd(pid_t pid);
