/* Where the time of a target of tasks went: this gathers the evidence that time_split.h weighs. */
#include <errno.h>

#include "base/map.h"
#include "base/text.h"
#include "tool/clock.h"
#include "tool/quota.h"
#include "tool/time_account.h"
#include "tool/wall_time.h"

/*
 * The mean time between looks grows with the run, so that a short one has some dozens. It is also
 * held to a multiple of what a look costs, which grows from 20 to 200 over the first second. With
 * so many threads that this would leave hardly any looks, the multiple is 50.
 */
#define SHORTEST_PERIOD (2 * MILLISECOND)
#define LONGEST_PERIOD (20 * MILLISECOND)
#define CROWDED_PERIOD (100 * MILLISECOND)
#define COST_OF_WAKING (2 * COST_OF_FILE)
enum {
	LOOKS_IN_RUN = 100,
	LEAST_REST = 20,
	MOST_REST = 200,
	CROWDED_REST = 50,
	LOOKS_IN_SLICE = 8,
	/* Fewer say too little of when a thread began and ended. */
	LEAST_LOOKS_AT_NEWCOMER = 4,
	/* Past this many threads, their own figures stand in for a clock each. */
	MAX_CLOCKS = 256
};

struct task_times {
	struct tool_group *group;
	struct tasks *tasks;
	VEC(struct task_clock) clocks; /* empty unless every thread has one */
	/* The target's own, and those of the newcomers that still live. */
	VEC(struct account *) accounts;
	struct id_map by_owner; /* if they are apart: by the id of their thread or process */
	bool is_apart;		/* each thread or process has its own */
	bool has_newcomers;
	bool is_over; /* all are */

	struct quota quota;
	pid_t last_runnable;
	uint64_t throttled; /* in the stretch in hand */
	struct machine_times machine;

	struct flow own_time; /* for which we were runnable ourselves */
	uint64_t own_delay;   /* in the stretch in hand */

	bool is_started, was_stopped, has_looked;
	unsigned looks_in_slice;
	uint64_t looked_at; /* by the time enabled */
	uint64_t span;	    /* that the last look stands for */
	uint64_t random;
};

size_t time_of_tasks_clocks(size_t threads)
{
	return threads > MAX_CLOCKS ? 0 : threads;
}

static void open_clocks(struct task_times *t)
{
	const struct tool_group *group = t->group;

	if (t->is_apart || !time_of_tasks_clocks(group->sites.count))
		return;
	EACH(site, group->sites) {
		struct task_clock clock = task_clock_open(group, *site);

		if (!clock.fds.count && errno == ESRCH) /* it has ended, or has inherited a clock */
			continue;
		if (!clock.fds.count) {
			t->clocks.count = 0;
			return;
		}
		PUSH(group->arena, t->clocks, clock);
	}
}

static struct account *add_account(struct task_times *t, pid_t owner)
{
	struct account *account = NEW(t->group->arena, struct account);

	PUSH(t->group->arena, t->accounts, account);
	if (t->is_apart)
		id_map_put(t->group->arena, &t->by_owner, (uint64_t)owner, account);
	return account;
}

static pid_t owner_of(const struct task_times *t, pid_t pid, pid_t tid)
{
	return t->group->by_process ? pid : tid;
}

/* NULL if it has none yet. */
static struct account *account_of(const struct task_times *t, pid_t pid, pid_t tid)
{
	if (!t->is_apart)
		return t->accounts.count ? t->accounts.at[0] : NULL;
	return id_map_get(&t->by_owner, (uint64_t)owner_of(t, pid, tid));
}

static struct account *account_of_task(const struct task_times *t, const struct task *task)
{
	return account_of(t, task->pid, task->tid);
}

static void *open_task_times(struct tool_group *group)
{
	struct task_times *t = NEW(group->arena, struct task_times);

	t->group = group;
	t->tasks = tasks_new(group, sizeof(struct thread_time));
	t->is_apart = group->per_thread;
	if (t->is_apart)
		tasks_keep_descendants_apart(t->tasks);
	for (size_t site = 0; site < group->sites.count; site++) {
		const struct thread *thread = group->sites.at[site].thread;

		if (!account_of(t, thread->pid, thread->tid))
			add_account(t, owner_of(t, thread->pid, thread->tid))->site = site;
	}
	t->quota.arena = arena_child(group->arena);
	t->random = system_now() | 1;
	open_clocks(t);
	if (group->target->kind == TARGET_THREADS) /* to know which children are from before */
		tasks_update(t->tasks);
	return t;
}

static void welcome_newcomers(struct task_times *t)
{
	EACH(each, t->tasks->all) {
		const struct task *task = *each;
		/* Of those that the last update added, some were gone before they could be read. */
		bool is_new = !task->is_own && task->seen == !task->is_gone;
		pid_t owner = owner_of(t, task->pid, task->tid);

		if (!is_new || (owner != task->tid && account_of_task(t, task)))
			continue;
		add_account(t, owner)->is_newcomer = true;
		t->has_newcomers = true;
	}
}

/* They can still be read, but nothing is added to them. */
static void retire_newcomers(struct task_times *t)
{
	size_t kept = 0;

	EACH(account, t->accounts)
		if (!(*account)->is_newcomer || !(*account)->is_over)
			t->accounts.at[kept++] = *account;
	t->accounts.count = kept;
}

/* A process's first thread is there until the last has gone, though it may have ended. */
static bool begins_or_ends_account(const struct task_times *t, const struct task *task)
{
	if (!t->group->by_process)
		return t->is_apart;
	return task->tid == task->pid &&
	       (task->seen == 1 || task->is_gone || task->stat.threads <= 1);
}

static void take_figures(struct task_times *t, const struct task *task)
{
	struct account *account = account_of_task(t, task);

	if (task->is_gone) {
		account_take_end(account, task, begins_or_ends_account(t, task));
		return;
	}
	thread_take_figures(task, t->span, t->tasks->lacks_schedule);
	account_take_figures(account, task, begins_or_ends_account(t, task));
}

static void take_state(struct task_times *t, const struct task *task)
{
	struct account *account = account_of_task(t, task);
	unsigned runnable = account->look.runnable;

	t->tasks->files_read += account_take_state(account, t->group->proc, task);
	if (account->look.runnable > runnable)
		t->last_runnable = task->pid;
}

static void take_states(struct task_times *t)
{
	EACH(task, t->tasks->all)
		if (!(*task)->is_gone)
			take_state(t, *task);
}

/* While we wait for a CPU, a workload has not yet been let go, or is not yet seen to have ended. */
static void take_own_delay(struct task_times *t, uint64_t span)
{
	uint64_t columns[2], gain;

	if (t->group->target->kind != TARGET_WORKLOAD ||
	    !scan_columns(proc_read(t->group->proc, "thread-self/schedstat"), columns,
			  LENGTH(columns)))
		return;
	gain = flow_take(&t->own_time, columns[0] + columns[1], span > 0);
	if (!t->has_looked || t->is_over)
		t->own_delay += gain;
}

/* The calling thread is always running when it looks at itself, which says nothing. */
static void look_at_tasks(struct task_times *t)
{
	uint64_t span = t->group->on ? excess(t->group->enabled, t->looked_at) : 0;
	bool is_self = t->group->target->kind == TARGET_SELF;

	t->looked_at = t->group->enabled;
	t->span = span;
	tasks_update(t->tasks);
	if (t->is_apart)
		welcome_newcomers(t);
	EACH(account, t->accounts)
		account_begin_look(*account, span);
	EACH(task, t->tasks->all)
		take_figures(t, *task);
	if (span && !is_self)
		take_states(t);
	t->is_over = true;
	EACH(account, t->accounts) {
		account_end_look(*account);
		t->is_over &= (*account)->is_over;
	}
	take_own_delay(t, span);
	t->has_looked |= span > 0;
}

/* A process's times have those of its threads that have ended, and of the children it has reaped.
 */
static void take_usage(struct task_times *t)
{
	EACH(each, t->tasks->all) {
		const struct task *task = *each;
		struct account *account = account_of_task(t, task);
		struct thread_time *time = task->memo;
		struct task_stat stat = task->stat;
		bool has_children = task_stands_with_process(t->tasks, task);

		if (task->is_gone)
			continue;
		if ((has_children || t->group->by_process) &&
		    (task->tid != task->pid ||
		     !proc_task_stat(t->group->proc, task->pid, 0, &stat)))
			continue;
		if (!has_children)
			stat.reaped = (struct usage){ 0 };
		if (t->group->on) {
			cpu_times_add_gain(&account->own, stat.own.times, time->own);
			cpu_times_add_gain(&account->reaped, stat.reaped.times, time->reaped);
		}
		time->own = stat.own.times;
		time->reaped = stat.reaped.times;
	}
}

/* What a child from before the counting has used is not the target's, but is reaped all the same.
 */
static struct cpu_times usage_of(const struct task_times *t, const struct account *account)
{
	struct cpu_times times = account->own;

	if (!tasks_leave_out_children(t->tasks))
		cpu_times_add_gain(&times, account->reaped, account->twice);
	return times;
}

/*
 * The clocks have the threads that were never seen, and are up to date. The threads' own figures
 * have the time before an exec and after a set-uid one. So whichever says more is believed.
 * Without clocks, the processes' times stand in for them, to a tick.
 */
static uint64_t take_cpu_time(struct task_times *t, struct account *account)
{
	uint64_t before = account->on_cpus, by_clocks = 0;

	account->by_threads += account->slice.on_cpus;
	EACH(clock, t->clocks) {
		task_clock_advance(clock);
		by_clocks += clock->time;
	}
	if (!t->clocks.count && (!t->is_apart || t->group->by_process))
		by_clocks = cpu_total(usage_of(t, account));
	account->on_cpus = MAX(account->on_cpus, MAX(by_clocks, account->by_threads));
	return account->on_cpus - before;
}

static void end_slice(struct task_times *t)
{
	take_usage(t);
	EACH(each, t->accounts) {
		struct account *account = *each;

		account->slice.on_cpus = take_cpu_time(t, account);
		account->slice.modes = usage_of(t, account);
		/* An orphan that no look has found keeps the target alive. */
		if (account->was_over)
			account->elapsed += MIN(account->slice.on_cpus, t->span);
		split_end_slice(&account->split, account->slice);
		account->slice = (struct slice_facts){ 0 };
	}
	t->looks_in_slice = 0;
}

/* Quotas and the host are looked into only once a run has lasted, which spares a short one. */
static void follow_limits(struct task_times *t)
{
	struct proc proc = t->group->proc;

	t->throttled += quota_take_throttled(&t->quota, proc);
	if (t->last_runnable)
		quota_follow_process(&t->quota, proc, t->last_runnable);
	t->last_runnable = 0;
	if (!cpu_total(t->machine.busy))
		machine_times_read(proc, &t->machine);
}

/* Anywhere from half the period to one and a half, so as not to keep step with the program. */
static void plan_look(struct task_times *t)
{
	uint64_t age = t->group->enabled;
	uint64_t rest = MIN(MAX(MOST_REST * (age / MILLISECOND) / 1000, LEAST_REST), MOST_REST);
	uint64_t cost = COST_OF_WAKING + t->tasks->files_read * COST_OF_FILE;
	uint64_t period = MIN(MAX(age / LOOKS_IN_RUN, SHORTEST_PERIOD), LONGEST_PERIOD);

	if (t->group->target->kind == TARGET_SELF)
		return;
	period = MAX(period, MIN(cost * rest, MAX(cost * CROWDED_REST, CROWDED_PERIOD)));
	/* Marsaglia's xorshift. */
	t->random ^= t->random << 13;
	t->random ^= t->random >> 7;
	t->random ^= t->random << 17;
	t->group->look_at = system_now() + period / 2 + t->random % period;
}

static void look(void *state)
{
	struct task_times *t = state;
	bool is_first = !t->has_looked;

	look_at_tasks(t);
	if (++t->looks_in_slice == LOOKS_IN_SLICE || t->is_over)
		end_slice(t);
	if ((is_first || !t->looks_in_slice) && !t->is_over)
		follow_limits(t);
	plan_look(t);
}

static struct cpu_times best_usage(const struct task_times *t, const struct account *account)
{
	const struct tool_group *group = t->group;
	struct cpu_times times = usage_of(t, account);
	bool is_of_all = group->target->inherit && !t->has_newcomers;

	/* The usage at the exit is finer than ticks, but is of the whole run. */
	if (group->usage && group->start_on_exec && !t->was_stopped && is_of_all &&
	    cpu_total(usage_from(group->usage).times) >= cpu_total(times))
		return usage_from(group->usage).times;
	return times;
}

static void update(void *state)
{
	struct task_times *t = state;
	struct machine_times before = t->machine;
	struct stretch_facts facts = { .tick = tick_length() };

	if (!t->group->on)
		return;
	/* What follows the look at a workload's end is our own time. */
	if (!t->group->usage || !t->is_over)
		look_at_tasks(t);
	end_slice(t);
	if (cpu_total(before.busy) && machine_times_read(t->group->proc, &t->machine))
		facts.stolen_share = stolen_share(before, t->machine);
	facts.throttled = t->throttled + quota_take_throttled(&t->quota, t->group->proc);
	EACH(each, t->accounts) {
		struct account *account = *each;

		facts.elapsed = account->elapsed;
		facts.own_delay = account->is_newcomer ? 0 : t->own_delay;
		facts.modes = best_usage(t, account);
		split_end_stretch(&account->split, facts);
		account->elapsed = 0;
	}
	t->throttled = t->own_delay = 0;
	retire_newcomers(t);
	if (!t->group->usage)
		follow_limits(t);
}

static void enable(void *state, bool on)
{
	struct task_times *t = state;
	bool waits_for_exec = t->group->start_on_exec && !t->is_started;

	t->is_started = true;
	if (!waits_for_exec)
		EACH(clock, t->clocks)
			task_clock_enable(clock, on);
	if (!on) {
		update(t);
		t->was_stopped = true;
		t->group->look_at = 0;
		return;
	}
	look_at_tasks(t);
	t->last_runnable = t->group->sites.at[0].thread->pid;
	if (!waits_for_exec) {
		take_usage(t);
		t->machine = (struct machine_times){ 0 };
		follow_limits(t);
		t->throttled = 0;
	}
	plan_look(t);
}

/* Why so much of the elapsed time is not in the shares that it would puzzle, or NULL. */
static const struct reason *why_shorter(const struct task_times *t, const struct account *account)
{
	uint64_t missing = excess(t->group->enabled, account->split.parts[TIME_ELAPSED]);

	if (t->is_apart || missing <= MAX(MILLISECOND, t->group->enabled / 20))
		return NULL;
	if (t->group->usage)
		return reason_of(REASON_SEEN_LATE);
	return account->is_over ? reason_of(REASON_ENDED_EARLY) : NULL;
}

static struct tool_outcome read_account(const struct task_times *t, const struct account *account,
					struct time_parts *parts)
{
	const struct reason *caveat = account_caveat(account);

	memcpy(parts->times, account->split.parts, sizeof(parts->times));
	memcpy(parts->variances, account->split.variances, sizeof(parts->variances));
	if (!account->looks)
		return (struct tool_outcome){ .absent = true };
	if (t->tasks->lacks_schedule)
		return (struct tool_outcome){ .why = reason_of(REASON_NO_SCHEDSTAT) };
	return (struct tool_outcome){ .why = caveat ? caveat : why_shorter(t, account) };
}

static struct tool_outcome read_task_times(void *state, size_t site, struct time_parts *parts)
{
	const struct task_times *t = state;
	const struct thread *thread = t->group->sites.at[site].thread;
	const struct account *account = account_of(t, thread->pid, thread->tid);

	if (account->is_newcomer) /* the thread has ended, and another has its id */
		return (struct tool_outcome){ .absent = true };
	if (account->site != site) /* the first has the time of them all */
		return (struct tool_outcome){ 0 };
	return read_account(t, account, parts);
}

static struct tool_outcome read_newcomer(void *state, const struct thread *thread,
					 struct time_parts *parts)
{
	const struct task_times *t = state;
	const struct account *account = account_of(t, thread->pid, thread->tid);

	if (owner_of(t, thread->pid, thread->tid) != thread->tid)
		return (struct tool_outcome){ .absent = true };
	if (!account || account->looks < LEAST_LOOKS_AT_NEWCOMER)
		return (struct tool_outcome){ .absent = true,
					      .why = reason_of(REASON_BRIEF_THREADS) };
	return read_account(t, account, parts);
}

const struct time_source time_of_tasks = {
	.open = open_task_times,
	.enable = enable,
	.look = look,
	.update = update,
	.read = read_task_times,
	.read_newcomer = read_newcomer,
};
