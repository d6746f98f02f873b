#include "tool/quota.h"

#include "base/file.h"
#include "base/text.h"

static bool has_quota(struct proc proc, struct controller cpu)
{
	const char *text =
		controller_read(proc, cpu, cpu.is_version_1 ? "cpu.cfs_quota_us" : "cpu.max");

	return text && is_digit(text[1]); /* else it is -1 or max */
}

/* A quota holds for all the cgroups below its own, but only its own counts the time. */
void quota_follow(struct quota *quota, struct proc proc, struct controller cpu)
{
	while (cpu.folder) {
		struct limit limit = { .cpu = cpu };
		bool is_top = strlen(cpu.folder) <= cpu.mount_length;

		if ((quota->expects_changes && !is_top) || has_quota(proc, cpu)) {
			limit.cpu.folder = text_copy(quota->arena, cpu.folder);
			PUSH(quota->arena, quota->limits, limit);
		}
		if (is_top)
			break;
		cpu.folder = file_folder(proc.arena, cpu.folder);
	}
	quota_take_throttled(quota, proc);
}

void quota_follow_process(struct quota *quota, struct proc proc, pid_t pid)
{
	const char *membership = proc_read(proc, "%d/cgroup", pid);

	if (!membership || same(membership, quota->membership))
		return;
	arena_reset(quota->arena);
	*quota = (struct quota){ .arena = quota->arena,
				 .membership = text_copy(quota->arena, membership) };
	quota_follow(quota, proc, controller_of_process(proc.arena, proc, pid, "cpu"));
}

/* Nested quotas can throttle over the same moments, so the tightest stands for all. */
uint64_t quota_take_throttled(struct quota *quota, struct proc proc)
{
	uint64_t most = 0;

	EACH(limit, quota->limits) {
		struct throttling throttling;
		uint64_t gain;

		if (!controller_throttling(proc, limit->cpu, &throttling))
			continue;
		gain = flow_take(&limit->throttled, throttling.time, true);
		most = MAX(most, gain);
	}
	return most;
}

bool machine_times_read(struct proc proc, struct machine_times *times)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IOWAIT,
		IRQ,
		SOFTIRQ,
		STEAL,
		COLUMNS
	};
	const char *text = proc_read(proc, "stat");
	uint64_t column[COLUMNS];

	if (!text || !starts_with(text, "cpu ") ||
	    !scan_columns(text + strlen("cpu"), column, COLUMNS))
		return false;
	*times = (struct machine_times){
		.busy.user = from_ticks(column[USER] + column[NICE]),
		.busy.system = from_ticks(column[SYSTEM] + column[IRQ] + column[SOFTIRQ]),
		.stolen = from_ticks(column[STEAL]),
	};
	return true;
}

/* One tick may be only the rounding of far less. */
double stolen_share(struct machine_times before, struct machine_times now)
{
	uint64_t stolen = excess(now.stolen, before.stolen);
	uint64_t busy = excess(cpu_total(now.busy), cpu_total(before.busy));

	if (stolen <= from_ticks(1))
		return 0;
	return (double)stolen / (double)(stolen + busy);
}
