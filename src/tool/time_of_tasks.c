/* Where the time of a target of tasks went: this gathers the evidence that time_split.h weighs. */
#include <errno.h>
#include <time.h>

#include "base/text.h"
#include "tool/clock.h"
#include "tool/quota.h"
#include "tool/thread_time.h"
#include "tool/wall_time.h"

/*
 * The mean time between looks grows with the run, so that a short one has some dozens. It is also
 * held to a multiple of what a look costs, which grows from 20 to 200 over the first second. With
 * so many threads that this would leave hardly any looks, the multiple is 50.
 */
#define SHORTEST_PERIOD (2 * MILLISECOND)
#define LONGEST_PERIOD (20 * MILLISECOND)
#define CROWDED_PERIOD (100 * MILLISECOND)
#define COST_OF_FILE (MILLISECOND / 100)
#define COST_OF_WAKING (2 * COST_OF_FILE)
enum {
	LOOKS_IN_RUN = 100,
	LEAST_REST = 20,
	MOST_REST = 200,
	CROWDED_REST = 50,
	LOOKS_IN_SLICE = 8,
	/* Past this many threads, their own figures stand in for a clock each. */
	MAX_CLOCKS = 256,
	CPU_BITS = 1024
};

/* Time that is divided as one: the whole target's, or under --per-thread one thread's. */
struct account {
	struct time_split split;
	struct look look;
	struct slice_facts slice;     /* in hand, by the threads' own figures */
	struct cpu_times own, reaped; /* the evidence for the kernel's share */
	struct cpu_times twice;	      /* of children, which is in both of those */
	bool was_seen, is_hidden;
	bool is_over;	  /* all of its threads had ended by the last look */
	uint64_t elapsed; /* of the stretch in hand */
};

struct task_times {
	struct tool_group *group;
	struct tasks *tasks;
	VEC(struct task_clock) clocks; /* empty unless every thread has one */
	uint64_t by_threads, on_cpus;  /* CPU time so far, and what has been given out */
	struct account *accounts;
	size_t account_count;

	struct quota quota;
	pid_t last_runnable;
	uint64_t throttled; /* in the stretch in hand */
	struct machine_times machine;

	struct flow own_time; /* for which we were runnable ourselves */
	uint64_t own_delay;   /* in the stretch in hand */

	bool is_started, was_stopped, has_looked;
	unsigned looks_in_slice;
	uint64_t looked_at; /* by the time enabled */
	uint64_t random;
};

size_t time_of_tasks_clocks(size_t threads)
{
	return threads > MAX_CLOCKS ? 0 : threads;
}

static void open_clocks(struct task_times *t)
{
	const struct tool_group *group = t->group;

	if (tasks_are_apart(group) || !time_of_tasks_clocks(group->sites.count))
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

static void *open_task_times(struct tool_group *group)
{
	struct task_times *t = NEW(group->arena, struct task_times);

	t->group = group;
	t->tasks = tasks_new(group, sizeof(struct thread_time));
	t->account_count = tasks_are_apart(group) ? group->sites.count : 1;
	t->accounts = NEW_ARRAY(group->arena, struct account, t->account_count);
	t->quota.arena = arena_child(group->arena);
	t->random = system_now() | 1;
	open_clocks(t);
	if (group->target->kind == TARGET_THREADS) /* to know which children are from before */
		tasks_update(t->tasks);
	return t;
}

static struct account *account_of(const struct task_times *t, const struct task *task)
{
	return &t->accounts[t->account_count > 1 ? task->site : 0];
}

static void add_gain(struct cpu_times *sum, struct cpu_times now, struct cpu_times before)
{
	sum->user += excess(now.user, before.user);
	sum->system += excess(now.system, before.system);
}

static void take_end(struct account *account, const struct task *task, uint64_t span)
{
	const struct thread_time *time = task->memo;
	struct guess end = thread_end(task, span);

	account->look.has_news = true;
	account->slice.runnable.value += end.value;
	account->slice.runnable.variance += end.variance;
	if (span && task->tid == task->pid) {
		add_gain(&account->twice, time->own, (struct cpu_times){ 0 });
		add_gain(&account->twice, time->reaped, (struct cpu_times){ 0 });
	}
}

static void take_figures(struct task_times *t, const struct task *task, uint64_t span)
{
	struct account *account = account_of(t, task);
	const struct thread_time *time = task->memo;

	thread_take_figures(t->tasks, task, span);
	account->was_seen = true;
	account->is_over &= task_has_ended(task);
	account->look.has_news |= task->may_have_run;
	account->slice.on_cpus += time->gain.on_cpu;
	account->slice.runnable.value += (double)time->gain.runnable;
}

/* Beside a thread that is busy, one that only stirs now and then holds nothing up. */
static void take_state(struct task_times *t, const struct task *task, bool beside_busy,
		       uint8_t *cpus)
{
	struct account *account = account_of(t, task);
	const struct thread_time *time = task->memo;
	unsigned cpu = task->stat.cpu % CPU_BITS;

	if (!task_is_runnable(task)) {
		t->tasks->files_read += thread_find_cause(t->group->proc, task);
		account->is_hidden |= time->blocking.is_hidden;
		look_add_blocked(&account->look, time->blocking, time->on_cpu);
	}
	if (beside_busy && thread_is_dozing(task)) {
		account->slice.dozers_on_cpus += time->gain.on_cpu;
		account->slice.dozers_runnable += time->gain.runnable;
	} else if (task_is_runnable(task)) {
		account->look.runnable++;
		account->look.cpus += !cpus[cpu];
		cpus[cpu] = t->account_count == 1;
		t->last_runnable = task->pid;
	}
}

static void take_states(struct task_times *t)
{
	uint8_t cpus[CPU_BITS] = { 0 };
	bool has_busy = false;

	EACH(task, t->tasks->all)
		has_busy |= task_is_runnable(*task) && thread_is_busy(*task);
	EACH(task, t->tasks->all)
		if (!(*task)->is_gone)
			take_state(t, *task, has_busy && t->account_count == 1, cpus);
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
	if (!t->has_looked || t->accounts[0].is_over)
		t->own_delay += gain;
}

/* The calling thread is always running when it looks at itself, which says nothing. */
static void look_at_tasks(struct task_times *t)
{
	uint64_t span = t->group->on ? excess(t->group->enabled, t->looked_at) : 0;
	bool is_self = t->group->target->kind == TARGET_SELF;

	t->looked_at = t->group->enabled;
	tasks_update(t->tasks);
	for (size_t i = 0; i < t->account_count; i++) {
		struct account *account = &t->accounts[i];

		/* A thread that is shown by itself has no time after its end. */
		if (!account->is_over || t->account_count == 1)
			account->elapsed += span;
		account->look = (struct look){ 0 };
		account->is_over = true;
	}
	EACH(task, t->tasks->all) {
		if ((*task)->is_gone)
			take_end(account_of(t, *task), *task, span);
		else
			take_figures(t, *task, span);
	}
	if (span && !is_self)
		take_states(t);
	for (size_t i = 0; span && i < t->account_count; i++)
		split_take_look(&t->accounts[i].split, &t->accounts[i].look, span);
	take_own_delay(t, span);
	t->has_looked |= span > 0;
}

/* A process's times have those of its threads that have ended, and of the children it has reaped.
 */
static void take_usage(struct task_times *t)
{
	EACH(each, t->tasks->all) {
		const struct task *task = *each;
		struct account *account = account_of(t, task);
		struct thread_time *time = task->memo;
		struct task_stat stat = task->stat;

		if (task->is_gone)
			continue;
		if (!task_stands_with_process(t->tasks, task))
			stat.reaped = (struct usage){ 0 };
		else if (task->tid != task->pid ||
			 !proc_task_stat(t->group->proc, task->pid, 0, &stat))
			continue;
		if (t->group->on) {
			add_gain(&account->own, stat.own.times, time->own);
			add_gain(&account->reaped, stat.reaped.times, time->reaped);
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
		add_gain(&times, account->reaped, account->twice);
	return times;
}

/*
 * The clocks have the threads that were never seen, and are up to date. The threads' own figures
 * have the time before an exec and after a set-uid one. So whichever says more is believed.
 * Without clocks, the processes' times stand in for them, to a tick.
 */
static uint64_t take_cpu_time(struct task_times *t, const struct account *account)
{
	uint64_t before = t->on_cpus, by_clocks = 0;

	t->by_threads += account->slice.on_cpus;
	EACH(clock, t->clocks) {
		task_clock_advance(clock);
		by_clocks += clock->time;
	}
	if (!t->clocks.count && t->account_count == 1)
		by_clocks = cpu_total(usage_of(t, account));
	t->on_cpus = MAX(t->on_cpus, MAX(by_clocks, t->by_threads));
	return t->on_cpus - before;
}

static void end_slice(struct task_times *t)
{
	take_usage(t);
	for (size_t i = 0; i < t->account_count; i++) {
		struct account *account = &t->accounts[i];

		account->slice.on_cpus = take_cpu_time(t, account);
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
	if (++t->looks_in_slice == LOOKS_IN_SLICE || t->accounts[0].is_over)
		end_slice(t);
	if ((is_first || !t->looks_in_slice) && !t->accounts[0].is_over)
		follow_limits(t);
	plan_look(t);
}

static double kernel_share(const struct task_times *t, const struct account *account)
{
	const struct tool_group *group = t->group;
	struct cpu_times times = usage_of(t, account);

	/* The usage at the exit is finer than ticks, but is of the whole run. */
	if (group->usage && group->start_on_exec && !t->was_stopped && group->target->inherit &&
	    cpu_total(usage_from(group->usage).times) >= cpu_total(times))
		times = usage_from(group->usage).times;
	return cpu_total(times) ? (double)times.system / (double)cpu_total(times) : 0;
}

/* The coarse clocks move at each tick. */
static uint64_t tick_length(void)
{
	struct timespec step = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &step);
	return (uint64_t)step.tv_nsec;
}

static void update(void *state)
{
	struct task_times *t = state;
	struct machine_times before = t->machine;
	struct stretch_facts facts = { .tick = tick_length() };

	if (!t->group->on)
		return;
	/* What follows the look at a workload's end is our own time. */
	if (!t->group->usage || !t->accounts[0].is_over)
		look_at_tasks(t);
	end_slice(t);
	if (cpu_total(before.busy) && machine_times_read(t->group->proc, &t->machine))
		facts.stolen_share = stolen_share(before, t->machine);
	facts.throttled = t->throttled + quota_take_throttled(&t->quota, t->group->proc);
	facts.own_delay = t->own_delay;
	t->throttled = t->own_delay = 0;
	for (size_t i = 0; i < t->account_count; i++) {
		struct account *account = &t->accounts[i];

		facts.elapsed = account->elapsed;
		facts.kernel_share = kernel_share(t, account);
		split_end_stretch(&account->split, facts);
		account->elapsed = 0;
	}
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

/* Whether so much of a workload's elapsed time was ours that the difference would puzzle. */
static bool was_late(const struct task_times *t, const struct account *account)
{
	uint64_t ours = excess(t->group->enabled, account->split.parts[TIME_ELAPSED]);

	return t->group->usage && t->account_count == 1 && ours > MILLISECOND &&
	       ours > t->group->enabled / 20;
}

static struct tool_outcome read_task_times(void *state, size_t site, struct time_parts *parts)
{
	const struct task_times *t = state;
	const struct account *account;

	if (site >= t->account_count) /* the first has the time of them all */
		return (struct tool_outcome){ 0 };
	account = &t->accounts[site];
	memcpy(parts->times, account->split.parts, sizeof(parts->times));
	memcpy(parts->variances, account->split.variances, sizeof(parts->variances));
	if (!account->was_seen)
		return (struct tool_outcome){ .absent = true };
	if (t->tasks->lacks_schedule)
		return (struct tool_outcome){ .why = reason_of(REASON_NO_SCHEDSTAT) };
	if (account->is_hidden)
		return (struct tool_outcome){ .why = reason_of(REASON_WAITS_HIDDEN) };
	if (was_late(t, account))
		return (struct tool_outcome){ .why = reason_of(REASON_SEEN_LATE) };
	return (struct tool_outcome){ 0 };
}

const struct time_source time_of_tasks = {
	.open = open_task_times,
	.enable = enable,
	.look = look,
	.update = update,
	.read = read_task_times,
};
