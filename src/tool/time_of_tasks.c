/* Where the time of a target of tasks went: this gathers the evidence that time_split.h weighs. */
#include <time.h>

#include "base/text.h"
#include "tool/clock.h"
#include "tool/quota.h"
#include "tool/wall_time.h"

/*
 * The mean time between looks grows with the run, so that a short one has some dozens. It is also
 * held to a multiple of what a look costs, which grows from 20 to 200 over the first second.
 */
#define SHORTEST_PERIOD (2 * MILLISECOND)
#define LONGEST_PERIOD (20 * MILLISECOND)
#define COST_OF_FILE (MILLISECOND / 100)
#define COST_OF_WAKING (2 * COST_OF_FILE)
enum {
	LOOKS_IN_RUN = 100,
	LEAST_REST = 20,
	MOST_REST = 200,
	LOOKS_IN_SLICE = 8,
	/* A thread that no more looks than this find is one of a kind that is often missed. */
	BRIEF_LIFE = 3,
	/* Past this many threads, their own figures stand in for a clock each. */
	MAX_CLOCKS = 256,
	CPU_BITS = 1024
};

/* What has been counted of one thread. */
struct memo {
	uint64_t on_cpu, runnable, turns;
	struct cpu_times own, reaped;
	struct cpu_times counted; /* of both of those, while counting */
	uint64_t room;	     /* of the time that was counted, what `runnable` has not yet taken */
	double first_excess; /* of what it had at its first look, over what that look stands for */
	uint64_t untold;     /* of the last span with a turn, what may be a wait that is not over */
	bool was_runnable;
	struct blocking blocking;
	struct blocking last_found[2]; /* by whether the wait was uninterruptible */
};

/* Time that is divided as one: the whole target's, or under --per-thread one thread's. */
struct account {
	struct time_split split;
	struct look look;
	uint64_t on_cpus; /* of the slice in hand, by the threads' own figures, as is the next */
	struct guess runnable;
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
	t->tasks = tasks_new(group, sizeof(struct memo));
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

/*
 * A thread's last moments are not seen: if it was runnable at its last look, they are half a span
 * on average. A brief thread also stands for those like it that no look found, so its first moments
 * are counted in the same way, and not by its own figures.
 */
static void take_end(struct account *account, const struct task *task, uint64_t span)
{
	const struct memo *memo = task->memo;
	double time = (double)span;

	account->look.has_news = true;
	if (memo->was_runnable)
		account->runnable.value += time / 2 + (double)memo->untold;
	if (span && !task->is_own && task->seen <= BRIEF_LIFE) {
		account->runnable.value -= memo->first_excess;
		account->runnable.variance += square(time) / 4;
	} else if (memo->was_runnable) {
		account->runnable.variance += square(time) / 12 + square((double)memo->untold) / 4;
	}
	if (!task->is_own && task->tid == task->pid)
		add_gain(&account->twice, memo->counted, (struct cpu_times){ 0 });
}

/* The kernel tells of a wait when it is over, so some of it may be from before the counting. */
static uint64_t take_runnable(const struct task *task, uint64_t gain, uint64_t span)
{
	struct memo *memo = task->memo;

	if (task->seen == 1) {
		memo->first_excess = (double)gain - (task_is_runnable(task) ? (double)span / 2 : 0);
		memo->room = span;
		return gain;
	}
	memo->room += span;
	gain = MIN(gain, memo->room);
	memo->room -= gain;
	return gain;
}

/* `span` is 0 if counting was off since the last look. */
static void take_figures(const struct task_times *t, const struct task *task, uint64_t span)
{
	struct account *account = account_of(t, task);
	struct memo *memo = task->memo, before = *memo;
	struct schedule schedule = task->schedule;
	uint64_t runnable;

	if (!schedule.turns && t->tasks->lacks_schedule)
		schedule.on_cpu = cpu_total(task->stat.own.times);
	memo->on_cpu = schedule.on_cpu;
	memo->turns = schedule.turns;
	/* With no new turn it has not blocked, whatever the kernel has yet to tell. */
	if (before.was_runnable && task_is_runnable(task) && schedule.turns == before.turns)
		memo->runnable += span;
	memo->runnable = MAX(memo->runnable, schedule.on_cpu + schedule.queued);
	memo->own = task->stat.own.times;
	if (task->tid == task->pid && t->tasks->follows_descendants)
		memo->reaped = task->stat.reaped.times;
	memo->was_runnable = task_is_runnable(task);
	account->was_seen = true;
	if (!span)
		return;
	runnable = take_runnable(task, memo->runnable - before.runnable, span);
	if (!before.was_runnable || !memo->was_runnable)
		memo->untold = 0;
	else if (memo->turns != before.turns)
		memo->untold = excess(span, runnable);
	account->runnable.value += (double)runnable;
	account->on_cpus += excess(memo->on_cpu, before.on_cpu);
	account->look.has_news |= task->may_have_run;
	add_gain(&account->own, memo->own, before.own);
	add_gain(&account->reaped, memo->reaped, before.reaped);
	add_gain(&memo->counted, memo->own, before.own);
	add_gain(&memo->counted, memo->reaped, before.reaped);
}

/* A wait that is over before it can be read is taken to be like the thread's last in that state. */
static void find_cause(struct proc proc, const struct task *task)
{
	struct memo *memo = task->memo;
	struct blocking *last = &memo->last_found[task->stat.state == 'D'];

	memo->blocking = blocking_of(proc, task);
	if (!memo->blocking.was_missed)
		*last = memo->blocking;
	else if (last->claim != CLAIM_NONE)
		memo->blocking = *last;
}

static void take_state(struct task_times *t, const struct task *task, uint8_t *cpus)
{
	struct account *account = account_of(t, task);
	struct memo *memo = task->memo;
	unsigned cpu = task->stat.cpu % CPU_BITS;

	if (task_is_runnable(task)) {
		account->look.runnable++;
		account->look.cpus += !cpus[cpu];
		cpus[cpu] = t->account_count == 1;
		t->last_runnable = task->pid;
		return;
	}
	if (task->may_have_run || memo->blocking.claim == CLAIM_NONE || memo->blocking.was_missed) {
		find_cause(t->group->proc, task);
		t->tasks->files_read += 2;
	}
	account->is_hidden |= memo->blocking.is_hidden;
	look_add_blocked(&account->look, memo->blocking, memo->on_cpu);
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
	uint8_t cpus[CPU_BITS] = { 0 };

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
	EACH(each, t->tasks->all) {
		const struct task *task = *each;

		if (task->is_gone) {
			take_end(account_of(t, task), task, span);
			continue;
		}
		account_of(t, task)->is_over &= task_has_ended(task);
		take_figures(t, task, span);
		if (span && !is_self)
			take_state(t, task, cpus);
	}
	for (size_t i = 0; span && i < t->account_count; i++)
		split_take_look(&t->accounts[i].split, &t->accounts[i].look, span);
	take_own_delay(t, span);
	t->has_looked |= span > 0;
}

/*
 * The clocks have the threads that were never seen, and are up to date. The threads' own figures
 * have the time before an exec and after a set-uid one. So whichever says more is believed.
 */
static uint64_t take_cpu_time(struct task_times *t, const struct account *account)
{
	uint64_t before = t->on_cpus, by_clocks = 0;

	t->by_threads += account->on_cpus;
	EACH(clock, t->clocks) {
		task_clock_advance(clock);
		by_clocks += clock->time;
	}
	t->on_cpus = MAX(t->on_cpus, MAX(by_clocks, t->by_threads));
	return t->on_cpus - before;
}

static void end_slice(struct task_times *t)
{
	for (size_t i = 0; i < t->account_count; i++) {
		struct account *account = &t->accounts[i];

		split_end_slice(&account->split, take_cpu_time(t, account), account->runnable);
		account->on_cpus = 0;
		account->runnable = (struct guess){ 0 };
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
	period = MAX(period, cost * rest);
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
	if (++t->looks_in_slice == LOOKS_IN_SLICE)
		end_slice(t);
	if ((is_first || !t->looks_in_slice) && !t->accounts[0].is_over)
		follow_limits(t);
	plan_look(t);
}

static double kernel_share(const struct task_times *t, const struct account *account)
{
	const struct tool_group *group = t->group;
	struct cpu_times times = account->own;

	add_gain(&times, account->reaped, account->twice);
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

	return t->group->usage && t->account_count == 1 && ours > MILLISECOND && ours > t->group->enabled / 20;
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
