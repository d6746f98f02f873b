#include "tool/time_account.h"

#include <string.h>

enum {
	/* A cause with less than one part in so many of the time needs no note. */
	NOTABLE_PARTS = 20
};

void cpu_times_add_gain(struct cpu_times *sum, struct cpu_times now, struct cpu_times before)
{
	sum->user += excess(now.user, before.user);
	sum->system += excess(now.system, before.system);
}

/* Threads that have ended take no more time, however long the counting goes on. */
void account_begin_look(struct account *account, uint64_t span)
{
	account->was_over = account->is_over;
	account->is_over = true;
	account->span = account->was_over ? 0 : span;
	account->look = (struct look){ 0 };
	account->gone = (struct cpu_times){ 0 };
	account->has_stopped_thread = account->has_still_parent = account->has_busy_thread = false;
	memset(account->cpus, 0, sizeof(account->cpus));
}

/* A thread began or ended somewhere in the span, and is taken to have `lived` for so much of it. */
static void cut_span(struct account *account, uint64_t lived)
{
	double variance = square((double)account->span) / 12;

	account->split.variances[TIME_ELAPSED] += variance;
	account->split.stretch.ends_variance += variance;
	account->span = lived;
}

void account_take_figures(struct account *account, const struct task *task, bool is_alone)
{
	const struct thread_time *time = task->memo;
	uint64_t runnable = time->gain.runnable;

	account->looks += !task_has_ended(task) || !account->is_newcomer;
	account->is_over &= task_has_ended(task);
	account->has_busy_thread |= task_is_runnable(task) && thread_is_busy(task);
	account->look.has_news |= task->may_have_run;
	account->slice.on_cpus += time->gain.on_cpu;
	account->slice.runnable.value += (double)runnable;
	if (!is_alone || task->is_own || !account->span)
		return;
	if (task->seen == 1 && task_is_runnable(task))
		cut_span(account, runnable);
	else if (task->seen == 1 || task_has_ended(task))
		cut_span(account, runnable + excess(account->span, runnable) / 2);
}

static void take_wait(struct account *account, const struct task *task)
{
	const struct thread_time *time = task->memo;

	account->is_hidden |= time->blocking.is_hidden;
	account->has_stopped_thread |= time->blocking.is_stopped;
	/* One that has just run may only have missed a brief child. */
	account->has_still_parent |= time->blocking.is_parent && !task->may_have_run;
	look_add_blocked(&account->look, time->blocking, time->on_cpu);
}

static void take_runnable(struct account *account, const struct task *task)
{
	unsigned cpu = task->stat.cpu % CPU_BITS, bit = 1U << cpu % 8;

	account->look.runnable++;
	account->look.cpus += !(account->cpus[cpu / 8] & bit);
	account->cpus[cpu / 8] |= bit;
}

/* Beside a thread that is busy, one that only stirs now and then holds nothing up. */
size_t account_take_state(struct account *account, struct proc proc, const struct task *task)
{
	const struct thread_time *time = task->memo;
	size_t files = 0;

	if (!task_is_runnable(task)) {
		files = thread_find_cause(proc, task);
		take_wait(account, task);
	}
	if (account->has_busy_thread && thread_is_dozing(task)) {
		account->slice.dozers_on_cpus += time->gain.on_cpu;
		account->slice.dozers_runnable += time->gain.runnable;
	} else if (task_is_runnable(task)) {
		take_runnable(account, task);
	}
	return files;
}

void account_take_end(struct account *account, const struct task *task, bool is_alone)
{
	const struct thread_time *time = task->memo;
	struct guess end = thread_end(task, account->span, is_alone);

	account->look.has_news = true;
	account->slice.runnable.value += end.value;
	account->slice.runnable.variance += end.variance;
	if (!account->span)
		return;
	if (is_alone) {
		cut_span(account, account->span / 2);
	} else if (task->tid == task->pid) {
		cpu_times_add_gain(&account->gone, time->own, (struct cpu_times){ 0 });
		cpu_times_add_gain(&account->gone, time->reaped, (struct cpu_times){ 0 });
	}
}

void account_end_look(struct account *account)
{
	const struct look *look = &account->look;

	if (!account->span)
		return;
	if (!account->is_over) /* else none is left that could have reaped them */
		cpu_times_add_gain(&account->twice, account->gone, (struct cpu_times){ 0 });
	account->elapsed += account->span;
	split_take_look(&account->split, look, account->span);
	if (look->runnable || look->weights[BLOCKED_UNKNOWN] == 0)
		return;
	if (account->has_stopped_thread)
		account->stopped += account->span;
	else if (account->has_still_parent && look->claim == CLAIM_PARENT)
		account->behind_uncounted += account->span;
}

const struct reason *account_caveat(const struct account *account)
{
	uint64_t least = account->split.parts[TIME_ELAPSED] / NOTABLE_PARTS;

	if (account->is_hidden)
		return reason_of(REASON_WAITS_HIDDEN);
	if (account->stopped > MAX(least, account->behind_uncounted))
		return reason_of(REASON_WAS_STOPPED);
	if (account->behind_uncounted > least)
		return reason_of(REASON_WAITS_FOR_UNCOUNTED);
	return NULL;
}
