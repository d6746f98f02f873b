/*
 * Asking the kernel. A group that opens may still never run, since opening ignores the counters
 * that others hold; so a trial enables it for a moment and looks at its running time. It
 * never pins the group, which would put other users' pinned groups in the error state for good.
 */
#include <errno.h>
#include <poll.h>
#include <sched.h>

#include "base/text.h"
#include "count/source.h"
#include "plan/fit.h"

/* Kernels rotate groups every 1 to 10 ms. */
enum {
	PATIENCE_MS = 40
};

enum outcome {
	REFUSED,
	DID_NOT_RUN,
	RAN
};

/* What is known of other users who hold counters that the tables promise. */
enum neighbours {
	NEIGHBOURS_UNSEEN,
	NEIGHBOURS_TAKE_TURNS,
	NEIGHBOURS_STAY,
};

struct trial {
	struct arena *arena;
	const struct target *target;
	const cpuset *cpus;
	cpu_set_t *allowed, *chosen; /* the caller's affinity, and room for another */
	const struct pmu *moved_to;
	enum neighbours neighbours;
};

#define AFFINITY_SIZE CPU_ALLOC_SIZE(MAX_CPUS)

static bool has_run(int leader)
{
	struct {
		uint64_t count, enabled, running, values[MAX_GROUP_SIZE];
	} reading;

	if (system_read_event(leader, &reading, sizeof(reading)) <= 0)
		return false;
	return reading.running || !reading.enabled;
}

static enum outcome watch_group(int leader, int patience_ms)
{
	bool ran;

	system_control_event(leader, PERF_EVENT_IOC_ENABLE, NULL);
	ran = has_run(leader);
	for (int waited = 0; !ran && waited < patience_ms; waited++) {
		poll(NULL, 0, 1);
		ran = has_run(leader);
	}
	system_control_event(leader, PERF_EVENT_IOC_DISABLE, NULL);
	return ran ? RAN : DID_NOT_RUN;
}

static enum outcome try_group(members events, int cpu, int patience_ms)
{
	enum outcome outcome = REFUSED;
	int fds[MAX_GROUP_SIZE];
	size_t opened = 0;

	for (; opened < events.count; opened++) {
		union attribute a = attribute_of(events.at[opened]);

		a.attr.disabled = !opened;
		fds[opened] =
			system_open_event(&a.attr, cpu < 0 ? 0 : -1, cpu, opened ? fds[0] : -1, 0);
		if (fds[opened] < 0)
			break;
	}
	if (opened && opened == events.count)
		outcome = watch_group(fds[0], patience_ms);
	while (opened)
		system_close_event(fds[--opened]);
	return outcome;
}

static const struct event *first_on_counters(members events)
{
	EACH(event, events)
		if ((*event)->pmu->kind != PMU_SOFTWARE)
			return *event;
	return events.at[0];
}

static bool tables_allow(members events)
{
	const struct event *first = first_on_counters(events);
	struct limits limits = limits_guess(ONLY(first));

	return limits_allow(&limits, events);
}

/* Whether others have all the counters, or are queuing for them ahead of us. */
static bool nothing_runs(members events, int cpu)
{
	EACH(event, events)
		if ((*event)->constraints.rule.fixed == NO_FIXED &&
		    !(*event)->constraints.rule.fixed_only && (*event)->pmu->kind != PMU_SOFTWARE)
			return try_group(ONLY(*event), cpu, 0) != RAN;
	return false;
}

/*
 * A group that the tables allow and that does not run at once is kept out by other users. On a CPU
 * it will get its turn if they take turns too, which one wait for the kernel's rotation shows. A
 * task's groups come after a CPU's and get what is left, unless nothing is; then they can only hope
 * that the others leave.
 */
static bool runs_at(struct trial *trial, members events, int cpu)
{
	enum outcome outcome = try_group(events, cpu, 0);

	if (outcome != DID_NOT_RUN)
		return outcome == RAN;
	if (!tables_allow(events))
		return false;
	if (trial->neighbours == NEIGHBOURS_TAKE_TURNS || nothing_runs(events, cpu))
		return true;
	if (cpu < 0 || trial->neighbours == NEIGHBOURS_STAY)
		return false;
	outcome = try_group(events, cpu, PATIENCE_MS);
	trial->neighbours = outcome == RAN ? NEIGHBOURS_TAKE_TURNS : NEIGHBOURS_STAY;
	return outcome == RAN;
}

static void restore_affinity(void *state)
{
	const struct trial *trial = state;

	sched_setaffinity(0, AFFINITY_SIZE, trial->allowed);
}

static bool move_to(struct trial *trial, cpuset cpus)
{
	if (!trial->allowed) {
		trial->allowed = arena_alloc(trial->arena, 1, AFFINITY_SIZE);
		trial->chosen = arena_alloc(trial->arena, 1, AFFINITY_SIZE);
		if (!sched_getaffinity(0, AFFINITY_SIZE, trial->allowed))
			arena_defer(trial->arena, restore_affinity, trial);
	}
	CPU_ZERO_S(AFFINITY_SIZE, trial->chosen);
	EACH(cpu, cpus)
		CPU_SET_S((size_t)*cpu, AFFINITY_SIZE, trial->chosen);
	return CPU_COUNT_S(AFFINITY_SIZE, trial->allowed) &&
	       !sched_setaffinity(0, AFFINITY_SIZE, trial->chosen);
}

/* Those of `cpus` on which the NMI watchdog holds a counter, if they are only some of them. */
static cpuset partly_watched(struct arena *arena, struct machine *machine, cpuset cpus)
{
	const char *mask;
	cpuset watched;

	if (!machine_watchdog_on(machine))
		return (cpuset){ 0 };
	mask = machine_read(machine, "proc/sys/kernel/watchdog_cpumask");
	if (!mask || !cpuset_parse(arena, mask, &watched))
		return (cpuset){ 0 };
	watched = cpuset_intersect(arena, watched, cpus);
	return watched.count < cpus.count ? watched : (cpuset){ 0 };
}

/*
 * A task's events for one core type run only while it is on such a core. The task may go to any of
 * those, so the trial is made where the fewest counters are free.
 */
static bool move_to_pmu(struct trial *trial, const struct pmu *pmu)
{
	bool hybrid = pmus_core(pmu->machine).count > 1;
	cpuset cpus, watched;

	if (pmu->kind != PMU_CORE || trial->moved_to == pmu)
		return true;
	cpus = hybrid ? pmu->cpus : machine_online(pmu->machine);
	watched = partly_watched(trial->arena, pmu->machine, cpus);
	if (!(watched.count && move_to(trial, watched)) && hybrid && !move_to(trial, cpus))
		return false;
	trial->moved_to = pmu;
	return true;
}

static bool runs(void *state, const struct event *const *at, size_t count)
{
	struct trial *trial = state;
	const struct target *target = trial->target;
	members events = { .at = (const struct event **)at, .count = count };
	const struct pmu *pmu = first_on_counters(events)->pmu;
	bool first = true;

	if (!target_has_cpus(target) && !move_to_pmu(trial, pmu))
		return try_group(events, -1, 0) != REFUSED;
	if (!target_has_cpus(target))
		return runs_at(trial, events, -1);
	if (pmu->kind == PMU_UNCORE && pmu->cpus.count)
		return runs_at(trial, events, pmu->cpus.at[0]);
	EACH(cpu, target->cpus) {
		if (pmu->cpus.count && !cpuset_has(pmu->cpus, *cpu))
			continue;
		if ((first || cpuset_has(*trial->cpus, *cpu)) && !runs_at(trial, events, *cpu))
			return false;
		first = false;
	}
	return true;
}

struct judge trial_judge(struct arena *arena, const struct target *target, const cpuset *cpus)
{
	struct trial trial = { .target = target, .cpus = cpus, .arena = arena };

	return (struct judge){ .runs = runs, .context = CLONE(arena, &trial) };
}

static int errno_of_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd = system_open_event(attr, pid, cpu, leader, 0);

	if (fd < 0)
		return errno;
	system_close_event(fd);
	return 0;
}

int event_try(const struct event *event, const struct target *target, struct site site)
{
	const struct machine *machine = event->pmu->machine;
	union attribute a = attribute_of(event), slots = a;
	pid_t pid = site.thread >= 0 ? target->threads.at[site.thread].tid : -1;
	int leader, cause;

	if (!event_counts(event, QUANTITY_TOPDOWN))
		return errno_of_open(&a.attr, pid, site.cpu, -1);
	slots.attr.config = machine->arch->code_for(machine->cpuid, QUANTITY_SLOTS);
	leader = system_open_event(&slots.attr, pid, site.cpu, -1, 0);
	if (leader < 0)
		return errno;
	cause = errno_of_open(&a.attr, pid, site.cpu, leader);
	system_close_event(leader);
	return cause;
}

void event_hold(struct arena *arena, const struct event *event, struct site site)
{
	union attribute a = attribute_of(event);

	own_event(arena, system_open_event(&a.attr, site.cpu < 0 ? 0 : -1, site.cpu, -1, 0));
}

/* With the pinned groups of its family, whose slots must lead. */
static members beside_pinned(struct arena *arena, const struct plan *plan,
			     const struct group *group)
{
	members all = { 0 };

	EACH(other, plan->groups)
		if (other->family == group->family && other->pinned)
			all = members_join(arena, all, other->members);
	return members_join(arena, all, group->members);
}

/* The first site has been tried in planning, and the other cgroups have the same CPUs. */
static int cpu_that_fails(struct trial *trial, members events, site_list sites, cpuset known)
{
	for (size_t i = 1; events.count <= MAX_GROUP_SIZE && i < sites.count; i++) {
		struct site site = sites.at[i];

		if (site.cgroup == sites.at[0].cgroup && !cpuset_has(known, site.cpu) &&
		    !runs_at(trial, events, site.cpu))
			return site.cpu;
	}
	return -1;
}

int trial_verify(struct arena *arena, const struct plan *plan, cpuset known)
{
	struct trial trial = { .arena = arena };

	EACH(group, plan->groups) {
		int cpu;

		if (group->source != SOURCE_PERF || group->pinned || group->written ||
		    group->members.at[0]->pmu->kind != PMU_CORE)
			continue;
		cpu = cpu_that_fails(&trial, beside_pinned(arena, plan, group), group->sites,
				     known);
		if (cpu >= 0)
			return cpu;
	}
	return -1;
}
