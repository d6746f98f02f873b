#include "measure/relay.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "count/system.h"

#define INTERRUPT_GRACE (5 * SECOND)

enum {
	MAX_STATUS_SIZE = 1 << 20
};

static bool mask_has_interrupt(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line && strtoull(line + strlen(label), NULL, 16) & 1U << (SIGINT - 1);
}

/* By a handler, or by blocking the signal and waiting for it. */
static bool handles_interrupt(struct arena *scratch, const struct machine *machine, pid_t pid)
{
	const char *path = arena_printf(scratch, "%s/%d/status", machine->procfs, pid);
	const char *status = file_read(scratch, path, MAX_STATUS_SIZE, NULL);

	if (!status)
		return false;
	return mask_has_interrupt(status, "\nSigCgt:") || mask_has_interrupt(status, "\nSigBlk:");
}

/*
 * A program that sends SIGINT may be imitating Ctrl-C for the whole group, or be telling us alone
 * to stop, as scripts do with perf. Nothing says which. A second SIGINT would break off a clean-up
 * in the first case, and a shell would ignore it in the second. So the workload gets SIGTERM, as
 * under perf, but only after a while if it could be cleaning up.
 */
static void relay_sent_interrupt(struct relay *relay, struct arena *scratch,
				 const struct machine *machine, pid_t pid)
{
	if (relay->terminate_at)
		return;
	relay->terminate_at = system_now();
	if (handles_interrupt(scratch, machine, pid))
		relay->terminate_at += INTERRUPT_GRACE;
}

void relay_signal(struct relay *relay, struct arena *scratch, const struct machine *machine,
		  const struct workload *workload, struct stop_signal signal)
{
	if (workload->ended)
		return;
	if (signal.from_terminal) {
		relay->interrupts += signal.number == SIGINT;
		/* Alone, a workload that starts a process group would have been in the foreground.
		 */
		if (getpgid(workload->pid) != getpgrp())
			kill(workload->pid, signal.number);
	} else if (signal.number == SIGINT) {
		relay_sent_interrupt(relay, scratch, machine, workload->pid);
	} else {
		kill(workload->pid, signal.number);
	}
}

void relay_tick(struct relay *relay, const struct workload *workload, uint64_t now)
{
	if (!relay->terminate_at || now < relay->terminate_at)
		return;
	relay->terminate_at = 0;
	if (!workload->ended)
		kill(workload->pid, SIGTERM);
}

bool relay_insists(const struct relay *relay)
{
	return relay->interrupts > 1;
}
