#include "measure/access.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "count/count.h"
#include "tool/proc.h"

int access_try(struct machine *machine, const struct target *target, struct site site,
	       bool with_kernel)
{
	struct event probe = { .pmu = pmu_named(machine, "software"),
			       .encoding.type = PERF_TYPE_SOFTWARE,
			       .encoding.config = { PERF_COUNT_SW_DUMMY },
			       .encoding.flags =
				       with_kernel ? 0 : EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR };

	return event_try(&probe, target, site);
}

const struct reason *access_denial(struct arena *arena, struct machine *machine,
				   const struct target *target, int cause)
{
	const char *status = or_else(machine_read(machine, "proc/self/status"), "");
	long paranoia = machine_paranoia(machine);

	if (cause == ENOSYS && !strstr(status, "Seccomp:\t2") &&
	    !machine_read(machine, "proc/sys/kernel/perf_event_paranoid"))
		return reason_of(REASON_NO_PERF_EVENTS);
	if (cause != EACCES)
		return reason_of(REASON_BLOCKED);
	/* The levels above 2 are the distributions' own, and older than CAP_PERFMON. */
	if (paranoia > 2 && status_has_capability(status, CAP_PERFMON))
		return NEW_REASON(arena, REASON_PARANOID_PAST_PERFMON, .number = (double)paranoia);
	if (paranoia > 2 && target_has_cpus(target))
		return NEW_REASON(arena, REASON_PARANOID_ALL_CPUS, .number = (double)paranoia);
	if (paranoia > 0 && target_has_cpus(target))
		return NEW_REASON(arena, REASON_PARANOID_CPUS, .number = (double)paranoia);
	if (paranoia > 2)
		return NEW_REASON(arena, REASON_PARANOID, .number = (double)paranoia);
	if (target->kind == TARGET_THREADS)
		return reason_of(REASON_NOT_OWNER);
	return reason_of(REASON_DENIED);
}

const char *access_why_no_counters(void)
{
	if (host_is_guest())
		return "it is a virtual machine, whose host can turn on a virtual PMU (in QEMU, -cpu host)";
	return "the kernel has no driver for this CPU's PMU, or this is a virtual machine without one";
}
