/*
 * Where the time of the machine or a cgroup went, as nearly as the kernel's totals tell.
 *
 * Waiting for a CPU is the time in which some task did (CPU pressure), and the disk has the time in
 * which all that had work were stalled on it (full I/O pressure). Of the rest, as much is running
 * as there was CPU time. What remains is idle, for reasons that the kernel does not keep.
 */
#include "base/text.h"
#include "tool/quota.h"
#include "tool/wall_time.h"

struct site_totals {
	bool is_machine, lacks_pressure;
	struct controller cgroup;
	struct quota quota;
	struct flow user, system, cpu_stalls, io_stalls;
	uint64_t parts[TIME_PARTS];
};

struct totals {
	const struct tool_group *group;
	struct site_totals *sites;
	struct machine_times machine;
	uint64_t updated_at; /* by the time enabled */
};

static void *open_totals(struct tool_group *group)
{
	struct totals *t = NEW(group->arena, struct totals);

	t->group = group;
	t->sites = NEW_ARRAY(group->arena, struct site_totals, group->sites.count);
	for (size_t i = 0; i < group->sites.count; i++) {
		struct site_totals *site = &t->sites[i];

		site->is_machine = !group->sites.at[i].cgroup;
		if (site->is_machine)
			continue;
		site->cgroup = controller_of_site(group, group->sites.at[i], NULL);
		site->quota.arena = group->arena;
		site->quota.expects_changes = group->target->is_watched;
		quota_follow(&site->quota, group->proc,
			     controller_of_site(group, group->sites.at[i], "cpu"));
	}
	return t;
}

/* Returns the CPU time since the last call. */
static uint64_t take_cpu_time(const struct totals *t, struct site_totals *site)
{
	struct cpu_times times = t->machine.busy;

	if (!site->is_machine) {
		if (!controller_cpu_times(t->group->proc, site->cgroup, &times))
			return 0;
	} else if (!cpu_total(times)) { /* /proc/stat could not be read */
		return 0;
	}
	return flow_take(&site->user, times.user, t->group->on) +
	       flow_take(&site->system, times.system, t->group->on);
}

/* The time since the last call in which some task waited for a CPU, or all for the disk. */
static uint64_t take_stalls(const struct totals *t, struct site_totals *site,
			    enum pressure resource)
{
	struct flow *flow = resource == PRESSURE_CPU ? &site->cpu_stalls : &site->io_stalls;
	struct stalls stalls;

	if (!pressure_read(t->group->proc, site->is_machine ? NULL : &site->cgroup, resource,
			   &stalls)) {
		site->lacks_pressure |= !flow->known;
		return 0;
	}
	return flow_take(flow, resource == PRESSURE_CPU ? stalls.some : stalls.full, t->group->on);
}

static void update_site(const struct totals *t, struct site_totals *site, uint64_t elapsed,
			double share_stolen)
{
	uint64_t *parts = site->parts, cpu_time = take_cpu_time(t, site);
	uint64_t queued = take_stalls(t, site, PRESSURE_CPU),
		 disk = take_stalls(t, site, PRESSURE_IO);
	uint64_t throttled = quota_take_throttled(&site->quota, t->group->proc);
	uint64_t all_cpu_time = site->user.total + site->system.total, on_cpu, stolen;

	/* Without pressure, throttling is the only wait that is known. */
	queued = MIN(site->lacks_pressure ? throttled : queued, elapsed);
	throttled = MIN(throttled, queued);
	disk = MIN(disk, elapsed - queued);
	/* The kernel leaves stolen time out of CPU time. */
	on_cpu = elapsed - queued - disk;
	if ((double)cpu_time < (double)on_cpu * (1 - share_stolen))
		on_cpu = MIN((uint64_t)((double)cpu_time / (1 - share_stolen)), on_cpu);
	stolen = MIN((uint64_t)((double)on_cpu * share_stolen), on_cpu);

	parts_add_running(parts, on_cpu - stolen,
			  all_cpu_time ? (double)site->system.total / (double)all_cpu_time : 0);
	parts[TIME_ELAPSED] += elapsed;
	parts[TIME_WAITING] += queued + stolen;
	parts[TIME_QUEUED] += queued - throttled;
	parts[TIME_THROTTLED] += throttled;
	parts[TIME_STOLEN] += stolen;
	parts[TIME_BLOCKED] += elapsed - queued - on_cpu;
	parts[TIME_FIRST_CAUSE + BLOCKED_ON_DISK] += disk;
	parts[TIME_FIRST_CAUSE + BLOCKED_UNKNOWN] += elapsed - queued - on_cpu - disk;
	parts[TIME_ON_CPUS] += cpu_time;
}

static void update(void *state)
{
	struct totals *t = state;
	struct machine_times before = t->machine;
	uint64_t elapsed = excess(t->group->enabled, t->updated_at);

	machine_times_read(t->group->proc, &t->machine);
	for (size_t i = 0; i < t->group->sites.count; i++)
		update_site(t, &t->sites[i], elapsed, stolen_share(before, t->machine));
	t->updated_at += elapsed;
}

static void enable(void *state, bool on)
{
	(void)on;
	update(state);
}

static struct tool_outcome read_totals(void *state, size_t index, struct time_parts *parts)
{
	const struct totals *t = state;
	const struct site_totals *site = &t->sites[index];
	/* Where the whole kernel has no pressure, the events that need it have been refused. */
	bool lacks_own_pressure = site->lacks_pressure && !pressure_lack(t->group->proc);

	memcpy(parts->times, site->parts, sizeof(parts->times));
	if (site->is_machine && !site->user.known)
		return (struct tool_outcome){ .absent = true };
	if (!site->user.known || lacks_own_pressure)
		return (struct tool_outcome){ .absent = true,
					      .why = reason_of(REASON_NO_CGROUP_FILE) };
	return (struct tool_outcome){ .why = reason_of(REASON_TIME_FROM_PRESSURE) };
}

const struct time_source time_of_cpus = {
	.open = open_totals,
	.enable = enable,
	.update = update,
	.read = read_totals,
};
