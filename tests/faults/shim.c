/* Chooses the step that fails, and writes the report. */
#include "shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const fault_names[] = {
	[FAULT_NONE] = "none",
	[FAULT_ALLOCATION] = "allocation",
	[FAULT_EXHAUSTION] = "exhaustion",
	[FAULT_CALL] = "call",
	[FAULT_INTERRUPTION] = "interruption",
	[FAULT_CHILD_CALL] = "child-call",
};

static struct {
	enum fault fault;
	long step;
	_Atomic long steps;
	pid_t pid;
	int report;
	bool skip_waits;
} shim;

static _Thread_local bool busy __attribute__((tls_model("initial-exec")));

void *shim_next(void **cache, const char *name)
{
	if (!*cache)
		*cache = dlsym(RTLD_NEXT, name);
	return *cache;
}

bool shim_has_started(void)
{
	return shim.pid;
}

bool shim_fails_allocations(void)
{
	return shim.fault == FAULT_ALLOCATION || shim.fault == FAULT_EXHAUSTION;
}

bool shim_in_child(void)
{
	return shim_has_started() && getpid() != shim.pid;
}

bool shim_skips_waits(void)
{
	return shim.skip_waits;
}

void shim_report(const char *key, long value)
{
	char line[128];
	int length = snprintf(line, sizeof(line), "%s %ld\n", key, value);

	busy = true;
	if (write(shim.report, line, (size_t)length) != length)
		abort();
	busy = false;
}

bool shim_fails(enum fault kind, const char *name, long detail)
{
	char key[64];

	if (busy || kind != shim.fault)
		return false;
	if (++shim.steps != shim.step)
		return kind == FAULT_EXHAUSTION && shim.steps > shim.step;
	snprintf(key, sizeof(key), "failed:%s", name);
	shim_report(key, detail);
	return true;
}

__attribute__((constructor)) static void start(void)
{
	const char *report = getenv("SHIM_REPORT"), *fault = getenv("SHIM_FAULT");
	const char *step = getenv("SHIM_STEP");

	if (!report || !fault || !step)
		abort();
	shim.report = open(report, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
	shim.step = strtol(step, NULL, 10);
	shim.skip_waits = getenv("SHIM_SKIP_WAITS");
	shim.pid = getpid();
	unsetenv("LD_PRELOAD");
	for (size_t i = 0; i < sizeof(fault_names) / sizeof(*fault_names); i++)
		if (!strcmp(fault, fault_names[i]))
			shim.fault = (enum fault)i;
}

__attribute__((destructor)) static void finish(void)
{
	siginfo_t child;

	shim.fault = FAULT_NONE;
	shim_report("steps", shim.steps);
	shim_report("children",
		    !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) || errno != ECHILD);
	calls_report();
	heap_report();
}
