#include "tool/thread_time.h"

#include "count/system.h"

/* How long the past takes to fade. */
#define MEMORY (50 * MILLISECOND)
/* Shares of the recent time: runnable, to be busy; and on a CPU, to be dozing. */
#define LEAST_BUSY 0.75
#define MOST_DOZING 0.1
enum {
	/* A thread that no more looks than this find is one of a kind that is often missed. */
	BRIEF_LIFE = 3,
	/* One that has not been idle at any of so many looks has woken for good. */
	DOZING_LOOKS = 8
};

/* The kernel tells of a wait when it is over, so some of it may be from before the counting. */
static uint64_t runnable_gained(const struct task *task, uint64_t gain, uint64_t span)
{
	struct thread_time *time = task->memo;

	time->room += span;
	if (task->seen == 1) {
		time->first_gain = (double)gain;
		time->first_credit = task_is_runnable(task) ? (double)span / 2 : 0;
		return gain;
	}
	gain = MIN(gain, time->room);
	time->room -= gain;
	return gain;
}

static void remember(struct thread_time *time, uint64_t span)
{
	double kept = (double)MEMORY / (double)(MEMORY + span);

	time->recent.span = time->recent.span * kept + (double)span;
	time->recent.on_cpu = time->recent.on_cpu * kept + (double)time->gain.on_cpu;
	time->recent.runnable = time->recent.runnable * kept + (double)time->gain.runnable;
	if (time->dozes_for)
		time->dozes_for--;
}

void thread_take_figures(const struct task *task, uint64_t span, bool lacks_schedule)
{
	struct thread_time *time = task->memo, before = *time;
	struct schedule schedule = task->schedule;
	bool stayed_runnable = before.was_runnable && task_is_runnable(task);

	if (lacks_schedule)
		schedule.on_cpu = cpu_total(task->stat.own.times);
	time->on_cpu = schedule.on_cpu;
	time->turns = schedule.turns;
	/* With no new turn it has hardly blocked, and if it has, its next gains make up for this.
	 */
	if (stayed_runnable && schedule.turns == before.turns)
		time->runnable += span;
	time->runnable = MAX(time->runnable, schedule.on_cpu + schedule.queued);
	time->was_runnable = task_is_runnable(task);
	time->gain = (struct thread_gain){ 0 };
	if (!span)
		return;
	time->gain.on_cpu = excess(time->on_cpu, before.on_cpu);
	time->gain.runnable = runnable_gained(task, time->runnable - before.runnable, span);
	if (!stayed_runnable)
		time->untold = 0;
	else if (schedule.turns != before.turns)
		time->untold = excess(span, time->gain.runnable);
	remember(time, span);
}

/* A wait that is over before it can be read is taken to be like the thread's last in that state. */
size_t thread_find_cause(struct proc proc, const struct task *task)
{
	struct thread_time *time = task->memo;
	struct blocking *last = &time->last_found[task->stat.state == 'D'];
	size_t files = 0;

	if (task->may_have_run || time->blocking.claim == CLAIM_NONE || time->blocking.was_missed) {
		time->blocking = blocking_of(proc, task);
		files = 2;
		if (!time->blocking.was_missed)
			*last = time->blocking;
		else if (last->claim != CLAIM_NONE)
			time->blocking = *last;
	}
	time->dozes_for = time->blocking.claim == CLAIM_WORK ? 0 : DOZING_LOOKS;
	return files;
}

/*
 * A thread's last moments are not seen: if it was runnable at its last look, they are half a span
 * on average. A brief thread also stands for those like it that no look found, so its first moments
 * are counted in the same way, and not by its own figures.
 */
struct guess thread_end(const struct task *task, uint64_t span, bool is_alone)
{
	const struct thread_time *time = task->memo;
	double credit = time->was_runnable ? (double)span / 2 : 0, untold = (double)time->untold;
	struct guess end = { .value = credit + untold,
			     .variance = square(credit) / 3 + square(untold) / 4 };

	if (!span)
		return (struct guess){ 0 };
	if (is_alone || task->is_own || task->seen > BRIEF_LIFE)
		return end;
	end.value += time->first_credit - time->first_gain;
	end.variance += (square(time->first_credit + credit) + square(time->first_gain)) / 2;
	return end;
}

bool thread_is_busy(const struct task *task)
{
	const struct thread_time *time = task->memo;

	return task->seen > 1 && time->recent.runnable > LEAST_BUSY * time->recent.span &&
	       !thread_is_dozing(task);
}

bool thread_is_dozing(const struct task *task)
{
	const struct thread_time *time = task->memo;

	return time->dozes_for && task->seen > BRIEF_LIFE &&
	       time->recent.on_cpu < MOST_DOZING * time->recent.span;
}
