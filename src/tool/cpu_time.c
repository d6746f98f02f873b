/*
 * user_time, system_time and steal_time.
 *
 * For CPUs they are the columns of /proc/stat. For tasks and cgroups the kernel's own figures will
 * not do: they move in ticks, a child's arrive only when it is reaped, and an orphan's never. So
 * the total is a task-clock, which is exact and covers the very tasks that other events do. Those
 * figures are only the evidence for how to split it.
 *
 * Say that the clock reads 107 ms, and /proc has 80 ms of user and 20 of system time. Then
 * user_time is 85.6 ms and system_time 21.4. Neither ever goes back, so what later evidence
 * corrects is made up for from the time that follows.
 */
#include "tool/cpu_time.h"

#include <assert.h>

#include "base/text.h"
#include "tool/clock.h"
#include "tool/controller.h"
#include "tool/process_tree.h"

enum {
	USER_TIME = TOOL_USER_TIME,
	SYSTEM_TIME = TOOL_SYSTEM_TIME,
	STEAL_TIME = 0x100
};

/* Polls keep the evidence of processes that are gone by the next reading. */
#define POLL_PERIOD (100 * MILLISECOND)

enum {
	/* Past this many clocks, cgroups make do with cpu.stat, which lags by a tick at most. */
	MAX_CGROUP_CLOCKS = 256,
	/* A CPU's time is coarse in a stretch of fewer ticks than this. */
	ENOUGH_TICKS = 10
};

/* Time that is split as one. */
struct account {
	struct cpu_times evidence;
	struct cpu_times split; /* adds up to the time given to it */
	const struct reason *caveat;
};

struct site_time {
	struct task_clock clock;
	bool known;	       /* its file has been read */
	struct cpu_times last; /* in that file */
	struct cpu_times own;  /* by that file, while counting */
	uint64_t last_steal, steal;
	struct account account;
};

struct cpu_time {
	const struct tool_group *group;
	struct site_time *sites;
	struct process_tree *tree; /* NULL unless the target is other tasks than ours */
	bool is_pooled;		   /* the first site's account stands for all */
	bool started;
	uint64_t read_at; /* by the time enabled */
};

static const struct reason *refusal(uint64_t code, const struct target *target)
{
	if (code == STEAL_TIME)
		return refuse_all_but_machine(target);
	return refuse_bpf_program(target);
}

static bool counts_cpus(const struct target *target)
{
	return target_has_cpus(target) && !target->cgroups.count;
}

static bool counts_all_cpus(const struct tool_group *group)
{
	return group->target->cpus.count == machine_online(group->machine).count;
}

/* Those of the clocks. */
static size_t descriptors(struct machine *machine, const struct target *target, size_t sites)
{
	size_t of_cgroups = sites * target->cpus.count;
	bool are_many = of_cgroups > MAX_CGROUP_CLOCKS || target->is_watched;

	if (!target_has_cpus(target))
		return sites;
	if (!target->cgroups.count)
		return 0;
	if (are_many && target->cpus.count == machine_online(machine).count)
		return 0;
	return of_cgroups;
}

static bool needs_clock(const struct tool_group *group, struct tool_site site)
{
	if (site.thread)
		return true;
	return site.cgroup && descriptors(group->machine, group->target, group->sites.count);
}

/* Whether the target is all of its process tree, and needs no value for each thread. */
static bool can_pool(const struct tool_group *group)
{
	if (group->per_thread && group->sites.count > 1)
		return false;
	return process_tree_is_whole_target(group->target);
}

static void *open_times(struct tool_group *group)
{
	struct cpu_time *t = NEW(group->arena, struct cpu_time);
	enum target_kind kind = group->target->kind;

	t->group = group;
	t->sites = NEW_ARRAY(group->arena, struct site_time, group->sites.count);
	for (size_t i = 0; i < group->sites.count; i++)
		if (needs_clock(group, group->sites.at[i]))
			t->sites[i].clock = task_clock_open(group, group->sites.at[i]);
	if (kind == TARGET_WORKLOAD || kind == TARGET_THREADS) {
		t->tree = process_tree_new(group->arena, group->proc, group->target);
		t->is_pooled = can_pool(group);
		group->poll_period = POLL_PERIOD;
	}
	return t;
}

static void take_own_times(const struct cpu_time *t, struct site_time *site, struct cpu_times now)
{
	if (t->group->on && site->known) {
		site->own.user += excess(now.user, site->last.user);
		site->own.system += excess(now.system, site->last.system);
	}
	site->last.user = MAX(site->last.user, now.user);
	site->last.system = MAX(site->last.system, now.system);
	site->known = true;
}

/* An offline CPU has no line, and keeps its times. */
static void update_cpus(struct cpu_time *t)
{
	enum {
		CPU,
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
	struct proc proc = t->group->proc;
	strings lines = text_split(proc.arena, proc_read(proc, "stat"), "\n");

	EACH(line, lines) {
		uint64_t column[COLUMNS];
		struct site_time *site;
		size_t index;

		if (!starts_with(*line, "cpu") || !is_digit((*line)[strlen("cpu")]) ||
		    !scan_columns(*line + strlen("cpu"), column, COLUMNS) ||
		    column[CPU] >= MAX_CPUS)
			continue;
		index = cpuset_find(t->group->target->cpus, (int)column[CPU]);
		if (index == NO_INDEX)
			continue;
		assert(t->group->sites.at[index].cpu == (int)column[CPU]);
		site = &t->sites[index];
		if (t->group->on && site->known)
			site->steal += excess(from_ticks(column[STEAL]), site->last_steal);
		site->last_steal = from_ticks(column[STEAL]);
		take_own_times(
			t, site,
			(struct cpu_times){ .user = from_ticks(column[USER] + column[NICE]),
					    .system = from_ticks(column[SYSTEM] + column[IRQ] +
								 column[SOFTIRQ]) });
		site->account.split = site->own;
	}
}

/* Of a cgroup, or of a thread without its descendants. */
static bool read_own_times(const struct tool_group *group, struct tool_site site,
			   struct cpu_times *times)
{
	struct task_stat stat;
	struct rusage usage;

	if (site.cgroup)
		return controller_cpu_times(
			group->proc, (struct controller){ .folder = site.cgroup->path }, times);
	if (!site.thread || site.thread->inherits) /* then it is on another's clock */
		return false;
	if (group->target->kind == TARGET_SELF) {
		if (getrusage(RUSAGE_THREAD, &usage))
			return false;
		*times = usage_from(&usage).times;
		return true;
	}
	if (!proc_task_stat(group->proc, site.thread->pid, site.thread->tid, &stat))
		return false;
	*times = stat.own.times;
	return true;
}

static uint64_t share_of(uint64_t time, uint64_t part, uint64_t whole)
{
	return MIN(time, (uint64_t)((double)time * ((double)part / (double)whole)));
}

/* With no evidence yet it is user time, as it is for the kernel. */
void cpu_times_extend(struct cpu_times *split, struct cpu_times evidence, uint64_t time)
{
	uint64_t total = cpu_total(*split) + time, seen = cpu_total(evidence);
	uint64_t due = seen ? share_of(total, evidence.system, seen) : 0;
	uint64_t system = MIN(excess(due, split->system), time);

	split->system += system;
	split->user += time - system;
	assert(cpu_total(*split) == total);
}

static void split_time(struct account *account, uint64_t time)
{
	cpu_times_extend(&account->split, account->evidence, time);
}

/* Split a clock's new time, and say if the evidence is too thin for that. */
static void settle(struct account *account, uint64_t time, uint64_t doubt)
{
	split_time(account, time);
	if (cpu_total(account->split) > 2 * cpu_total(account->evidence) + doubt)
		account->caveat = reason_of(REASON_SPLIT_GUESSED);
}

/* Without a clock, the evidence is all that there is. */
static void settle_by_evidence(struct account *account)
{
	split_time(account, excess(cpu_total(account->evidence), cpu_total(account->split)));
	account->caveat = reason_of(REASON_TIME_FROM_PROC);
}

static void settle_pool(struct cpu_time *t)
{
	struct site_time *first = &t->sites[0];
	uint64_t counted = 0, doubt = process_tree_doubt(t->tree);
	bool has_clocks = true;

	for (size_t i = 0; i < t->group->sites.count; i++) {
		struct site_time *site = &t->sites[i];

		/* A thread that ended before its clock was opened has used nothing since. */
		has_clocks &= site->clock.fds.count || !site->known;
		counted += site->clock.time;
	}
	first->account.evidence = t->tree->used.times;
	/* A set-uid program stops the clock. */
	if (!has_clocks || process_tree_was_missed(t->tree, counted))
		settle_by_evidence(&first->account);
	else
		settle(&first->account, excess(counted, cpu_total(first->account.split)), doubt);
}

/* What the process tree used beyond the target's own threads. */
static struct cpu_times others_times(const struct cpu_time *t)
{
	struct usage others = { 0 };

	if (t->tree)
		others = t->tree->used;
	for (size_t i = 0; i < t->group->sites.count; i++)
		others = usage_excess(others, (struct usage){ .times = t->sites[i].own });
	return others.times;
}

/* Time that a thread's own figures do not explain is its descendants', and split as theirs is. */
static void settle_site(struct cpu_time *t, size_t index, struct cpu_times others)
{
	struct site_time *site = &t->sites[index];
	struct account *account = &site->account;
	uint64_t borrowed = MIN(excess(site->clock.time, cpu_total(site->own)), cpu_total(others));
	uint64_t time = excess(site->clock.time, cpu_total(account->split));

	account->evidence = site->own;
	if (borrowed) {
		uint64_t system = share_of(borrowed, others.system, cpu_total(others));

		account->evidence.system += system;
		account->evidence.user += borrowed - system;
	}
	if (!site->clock.fds.count && !t->tree)
		account->split = site->own;
	else if (!site->clock.fds.count && site->known)
		settle_by_evidence(account);
	else if (t->tree)
		settle(account, time, process_tree_doubt(t->tree));
	else
		split_time(account, time);
}

/* A first thread that has ended stays in /proc while the others run, but takes no clock. */
static bool ended_before_start(const struct cpu_time *t, size_t index)
{
	const struct thread *thread = t->group->sites.at[index].thread;
	struct task_stat stat;

	if (!t->tree || t->sites[index].known || t->sites[index].clock.fds.count)
		return false;
	return proc_task_stat(t->group->proc, thread->pid, thread->tid, &stat) && stat.state == 'Z';
}

static void gather_evidence(struct cpu_time *t)
{
	const struct tool_group *group = t->group;

	if (t->tree)
		process_tree_update(t->tree, group->on, group->usage);
	for (size_t i = 0; i < group->sites.count; i++) {
		struct site_time *site = &t->sites[i];
		struct cpu_times now;

		if (t->is_pooled && (site->clock.fds.count || site->known))
			continue;
		if (!ended_before_start(t, i) && read_own_times(group, group->sites.at[i], &now))
			take_own_times(t, site, now);
	}
}

static void update_cpus_for_reading(struct cpu_time *t)
{
	uint64_t stretch = t->group->enabled - t->read_at;

	update_cpus(t);
	t->read_at = t->group->enabled;
	t->sites[0].account.caveat = NULL;
	/* The last stretch of a long run may be short, which is not worth a word. */
	if (stretch && stretch < from_ticks(ENOUGH_TICKS) && stretch == t->group->enabled)
		t->sites[0].account.caveat = reason_of(REASON_WHOLE_TICKS);
}

static void update(void *state)
{
	struct cpu_time *t = state;
	struct cpu_times others;

	if (counts_cpus(t->group->target)) {
		update_cpus_for_reading(t);
		return;
	}
	/* The clocks come first, to be read at nearly the moment that the other events were. */
	for (size_t i = 0; i < t->group->sites.count; i++)
		task_clock_advance(&t->sites[i].clock);
	gather_evidence(t);
	if (t->is_pooled) {
		settle_pool(t);
		return;
	}
	others = others_times(t);
	for (size_t i = 0; i < t->group->sites.count; i++)
		settle_site(t, i, others);
}

static void enable(void *state, bool on)
{
	struct cpu_time *t = state;
	bool waits_for_exec = t->group->start_on_exec && !t->started;

	t->started = true;
	for (size_t i = 0; !waits_for_exec && i < t->group->sites.count; i++)
		task_clock_enable(&t->sites[i].clock, on);
	if (counts_cpus(t->group->target))
		update_cpus(t);
	else
		gather_evidence(t);
}

static void poll_evidence(void *state)
{
	struct cpu_time *t = state;

	if (t->tree && process_tree_is_rested(t->tree))
		gather_evidence(t);
}

static struct tool_outcome read_times(void *state, size_t index, uint64_t *values)
{
	const struct cpu_time *t = state;
	const struct site_time *site = &t->sites[index];

	EACH(code, t->group->codes) {
		if (*code == USER_TIME)
			*values++ = site->account.split.user;
		else if (*code == SYSTEM_TIME)
			*values++ = site->account.split.system;
		else
			*values++ = site->steal;
	}
	if (t->group->sites.at[index].cgroup && !site->clock.fds.count &&
	    !counts_all_cpus(t->group))
		return (struct tool_outcome){ .absent = true,
					      .why = reason_of(REASON_CGROUP_TIME_BY_CPU) };
	return (struct tool_outcome){ .absent = !t->tree && !site->known,
				      .why = site->account.caveat };
}

const struct provider cpu_time_provider = {
	.codes = { { .first = USER_TIME, .count = 2 }, { .first = STEAL_TIME, .count = 1 } },
	.places = TOOL_EACH_THREAD_OR_CPU,
	.is_time = true,
	.refusal = refusal,
	.descriptors = descriptors,
	.open = open_times,
	.enable = enable,
	.poll = poll_evidence,
	.update = update,
	.read = read_times,
};
