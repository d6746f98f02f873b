/* The loops of a run: repeats, passes and intervals, and the wait for whatever ends them. */
#include "measure/run.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/tasks.h"
#include "measure/control.h"
#include "measure/measurement.h"
#include "plan/reading.h"

/* How often an end is looked for that no descriptor announces. */
#define CHECK_PERIOD (100 * MILLISECOND)

/* Fewer can agree by chance. */
#define LEAST_RUNS_FOR_PRECISION 5

/* Of the command: one for each pass of each run. */
struct executions {
	unsigned all, failed;
};

struct run {
	struct measurement *m;
	const struct run_hooks *hooks;
	struct error *error;
	struct control control;
	bool changes_identity;
	bool end_is_asked; /* by the snapshot hook */
	bool is_warming_up;
	bool target_is_gone; /* -p or -t has nothing left to count */
	struct executions so_far, reported;

	/* Of the pass in hand. */
	struct arena *arena;
	unsigned pass, intervals;
	struct workload *workload;
	struct relay relay;
	bool counting; /* false while a --pre or --post command runs */
	size_t living; /* the first of the target's threads that may not have ended */
	uint64_t start, enable_at, interval_at, end_at;
};

static bool fork_command(struct run *run, char *const *argv)
{
	run->workload = workload_fork(run->arena, argv, run->hooks->before_exec, run->error);
	return run->workload;
}

/* Closes the counters, and forgets the workload. */
static void clear_pass(struct run *run)
{
	measure_close(run->m);
	arena_reset(run->arena);
	run->workload = NULL;
	run->counting = false;
	run->relay = (struct relay){ 0 };
}

static void read_counters(struct run *run)
{
	struct measurement *m = run->m;

	parts_read(m);
	EACH(group, m->plan->groups) {
		if (group->pass > run->pass)
			readings_mark(m->first->cells, group, READING_SKIPPED);
		else if (run->changes_identity && group->source == SOURCE_PERF)
			readings_mark(m->first->cells, group, READING_PRIVILEGED);
	}
}

static struct precision check_precision(struct run *run, const struct snapshot *snapshot)
{
	const struct measure_request *request = &run->m->request;
	const struct results *total = measure_total(run->m);
	struct precision reached = precision_of(total);
	bool is_last = snapshot->ends_run && total->runs == request->timing.repeats;
	bool has_runs = !request->command || total->runs >= LEAST_RUNS_FOR_PRECISION;

	if (reached.margin <= request->timing.precision)
		run->end_is_asked |= has_runs;
	else if (is_last && !run->end_is_asked && isfinite(reached.margin))
		NOTE(&run->m->notes, REASON_PRECISION_NOT_REACHED, .text = reached.name,
		     .number = 100 * reached.margin);
	return reached;
}

static void deliver(struct run *run, struct snapshot *snapshot)
{
	const struct run_hooks *hooks = run->hooks;
	bool seeks_precision = run->m->request.timing.precision > 0;
	struct precision reached = { 0 };

	parts_report(run->m, snapshot);
	if (seeks_precision)
		reached = check_precision(run, snapshot);
	if (hooks->snapshot && !hooks->snapshot(hooks->context, snapshot))
		run->end_is_asked = true;
	if (seeks_precision && hooks->nearing)
		hooks->nearing(hooks->context, run->m->runs, reached);
}

static bool has_ended(struct run *run, const struct thread *thread)
{
	struct arena *scratch = run->m->scratch;
	const char *procfs = run->m->machine->procfs;
	bool ended;

	if (thread->with_process)
		ended = process_has_ended(scratch, procfs, thread->pid);
	else
		ended = thread_has_ended(scratch, procfs, thread->tid);
	arena_reset(scratch);
	return ended;
}

static bool is_attached(const struct run *run)
{
	const struct target_request *target = &run->m->request.target;

	return target->pids || target->tids;
}

static bool watches_threads(const struct run *run)
{
	return !run->workload && is_attached(run);
}

static bool threads_have_ended(struct run *run)
{
	const struct target *target = &run->m->target;

	while (run->living < target->threads.count &&
	       has_ended(run, &target->threads.at[run->living]))
		run->living++;
	return run->living == target->threads.count;
}

static bool target_has_ended(struct run *run)
{
	if (watches_threads(run))
		return threads_have_ended(run);
	return run->workload && workload_reap(run->workload, false);
}

/* Returns whether the user has asked for the end, now or before. */
static bool take_signals(struct run *run)
{
	struct measurement *m = run->m;
	struct stop_signal signal;

	while (run->hooks->take_signal(&signal)) {
		m->stopped = true;
		if (run->workload)
			relay_signal(&run->relay, m->scratch, m->machine, run->workload, signal);
		arena_reset(m->scratch);
	}
	return m->stopped;
}

/* Until `deadline` at the latest. Signals and control commands are dealt with on the way. */
static bool sleep_until(struct run *run, uint64_t deadline)
{
	enum {
		STOP,
		CONTROL,
		EXIT
	};
	struct pollfd fds[] = {
		[STOP] = { .fd = run->hooks->stop_fd, .events = POLLIN },
		[CONTROL] = { .fd = run->counting ? run->control.fd : -1, .events = POLLIN },
		[EXIT] = { .fd = run->workload ? run->workload->exit_fd : -1, .events = POLLIN },
	};
	bool must_check = run->workload ? run->workload->exit_fd < 0 : watches_threads(run);
	uint64_t now = system_now();

	if (run->relay.terminate_at)
		deadline = MIN(deadline, run->relay.terminate_at);
	/* The longer a run has lasted, the less it matters to see its end at once. */
	if (must_check) {
		uint64_t lasted = now - MIN(now, run->start);

		deadline = MIN(deadline, now + MIN(MILLISECOND + lasted / 100, CHECK_PERIOD));
	}
	if (!measure_wait(run->m, deadline, fds, LENGTH(fds), run->error))
		return false;
	/* Reaping it takes the last of its figures out of /proc. */
	if (fds[EXIT].revents && run->counting)
		looks_run(run->m, NEVER);
	if (fds[CONTROL].revents)
		control_serve(&run->control, run->m);
	if (take_signals(run) && run->workload)
		relay_tick(&run->relay, run->workload, system_now());
	return true;
}

/* A --pre or --post command gets signals as the workload does. `command` may be NULL. */
static bool run_shell(struct run *run, const char *option, const char *command)
{
	char *argv[] = { "/bin/sh", "-c", (char *)command, NULL };
	int status;

	if (!command || take_signals(run))
		return true;
	if (!fork_command(run, argv) || !workload_release(run->workload, run->error))
		return false;
	run->start = system_now();
	while (!workload_reap(run->workload, false) && !relay_insists(&run->relay))
		if (!sleep_until(run, NEVER))
			return false;
	workload_terminate(run->workload);
	status = run->workload->status;
	clear_pass(run);
	if (status && !take_signals(run))
		return FAIL(run->error, ERROR_FAILED, "the %s command ended with status %d", option,
			    status);
	return true;
}

/* Intervals end at multiples of their length from the start, so lateness does not add up. */
static void end_interval(struct run *run, uint64_t now)
{
	uint64_t length = run->m->request.timing.interval;

	run->m->lag += system_now() - now;
	read_counters(run);
	run->interval_at += ((now - run->interval_at) / length + 1) * length;
	deliver(run, &(struct snapshot){ .time = now - run->start });
}

/* A workload is cut short only if the user has said so: not for a signal, nor for our own trouble.
 */
static bool pass_is_over(struct run *run, uint64_t now)
{
	if (target_has_ended(run) || run->control.stop || now >= run->end_at)
		return true;
	if (run->workload)
		return relay_insists(&run->relay);
	return run->m->stopped;
}

static bool wait_for_end(struct run *run)
{
	const struct timing *timing = &run->m->request.timing;

	while (run->workload || !run->end_is_asked) {
		uint64_t now;

		if (!sleep_until(run, MIN(MIN(run->enable_at, run->interval_at), run->end_at)))
			return false;
		now = system_now();
		if (pass_is_over(run, now))
			break;
		if (now >= run->enable_at) {
			measure_enable(run->m, true);
			run->enable_at = NEVER;
		}
		if (now >= run->interval_at) {
			if (++run->intervals == timing->interval_count)
				break;
			end_interval(run, now);
		}
	}
	return true;
}

static bool open_pass(struct run *run)
{
	struct measurement *m = run->m;
	bool first = !m->aggregator, counts_workload = m->target.kind == TARGET_WORKLOAD;

	if (m->request.command) {
		if (!series_input_prepare(run->hooks->input, &m->notes, run->error) ||
		    !fork_command(run, m->request.command))
			return false;
		if (counts_workload)
			m->target.threads.at[0].tid = m->target.threads.at[0].pid =
				run->workload->pid;
	}
	if (!measure_open_pass(m, run->pass, counts_workload && !m->request.timing.delay,
			       run->error))
		return false;
	run->counting = true;
	if (first && run->hooks->start && !run->hooks->start(run->hooks->context, m, run->error))
		return false;
	if (m->request.sync)
		sync();
	return true;
}

static bool start_pass(struct run *run)
{
	const struct timing *timing = &run->m->request.timing;
	uint64_t delay = timing->delay == START_DISABLED ? 0 : timing->delay;

	run->m->was_on = false;
	if (!timing->delay)
		measure_enable(run->m, true);
	run->start = system_now();
	run->enable_at = delay ? run->start + delay : NEVER;
	run->start += delay;
	run->interval_at = timing->interval ? run->start + timing->interval : NEVER;
	run->end_at = timing->timeout ? run->start + timing->timeout : NEVER;
	run->intervals = 0;
	run->living = 0;
	if (run->workload && !workload_release(run->workload, run->error))
		return false;
	polls_run(run->m);
	return true;
}

/* That of a command which SIGTERM ended, even if ours caught the signal or had to be killed. */
#define STATUS_TIMED_OUT (128 + SIGTERM)

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

/* What makes the pass in hand less than a whole measurement of its target. */
static void note_shortfalls(struct run *run)
{
	struct measurement *m = run->m;
	const struct timing *timing = &m->request.timing;

	if (timing->delay && !m->was_on)
		NOTE(&m->notes, REASON_NEVER_STARTED);
	if (!is_attached(run) || !threads_have_ended(run))
		return;
	run->target_is_gone = true;
	if (run->workload || timing->repeats != 1 || m->plan->passes > 1)
		NOTE(&m->notes, REASON_TARGET_ENDED);
}

/* Reads the counters, adds the pass's times to `snapshot`, and ends a workload that still runs. */
static void finish_pass(struct run *run, struct snapshot *snapshot)
{
	struct workload *workload = run->workload;
	uint64_t now = system_now();
	bool whole = workload && workload->ended;

	if (whole)
		counters_set_usage(run->m->first->counters, &workload->usage);
	read_counters(run);
	snapshot->time += now - MIN(now, run->start);
	if (!run->is_warming_up) {
		note_shortfalls(run);
		run->so_far.all++;
		run->so_far.failed += whole && workload->status;
	}
	if (!workload)
		return;
	workload_terminate(workload);
	snapshot->times.user += seconds(workload->usage.ru_utime);
	snapshot->times.system += seconds(workload->usage.ru_stime);
	snapshot->times.has_usage = whole;
	if (whole && !snapshot->status)
		snapshot->status = workload->status;
	if (whole)
		run->m->status = workload->status;
	else
		run->m->status = now >= run->end_at ? STATUS_TIMED_OUT : 0;
}

/* Goes on to the next pass, unless a signal comes before this one's workload is let go. */
static bool run_pass(struct run *run, struct snapshot *snapshot)
{
	const struct measure_request *request = &run->m->request;

	if (!run_shell(run, or_else(request->pre_option, "--pre"), request->pre))
		return false;
	if (take_signals(run))
		return true;
	if (!open_pass(run))
		return take_signals(run) &&
		       run->workload; /* the signal ended it while it was held */
	if (take_signals(run) && run->workload)
		return true;
	if (!start_pass(run) || !wait_for_end(run))
		return false;
	finish_pass(run, snapshot);
	clear_pass(run);
	run->pass++;
	return run_shell(run, "--post", request->post);
}

static bool is_stopped(struct run *run)
{
	return take_signals(run) || run->control.stop || run->end_is_asked || run->target_is_gone;
}

static bool run_once(struct run *run, unsigned repeat)
{
	const struct run_hooks *hooks = run->hooks;
	struct measurement *m = run->m;
	struct snapshot snapshot = { .ends_run = true };

	run->pass = 0;
	do {
		if (hooks->progress)
			hooks->progress(hooks->context, repeat * m->plan->passes + run->pass,
					m->request.timing.repeats * m->plan->passes);
		if (!run_pass(run, &snapshot))
			return false;
	} while (run->pass < m->plan->passes && !is_stopped(run));
	/* A run that was cut short would spoil the mean of the others. */
	if (!run->pass || (is_stopped(run) && repeat))
		return true;
	m->runs++;
	run->reported = run->so_far;
	snapshot.time /= run->pass;
	snapshot.times.elapsed = (double)snapshot.time * 1e-9;
	snapshot.times.user /= run->pass;
	snapshot.times.system /= run->pass;
	deliver(run, &snapshot);
	return true;
}

bool measure_run(struct measurement *m, const struct run_hooks *hooks, struct error *error)
{
	struct arena *arena = arena_child(m->arena);
	struct run run = { .m = m, .hooks = hooks, .error = error, .arena = arena_child(arena) };
	unsigned repeats = m->request.timing.repeats;
	bool good = control_open(arena, m->request.control, &run.control, error);

	run.changes_identity = m->target.kind == TARGET_WORKLOAD &&
			       command_changes_identity(arena, m->request.command[0]);
	m->slicing.is_off = run.is_warming_up = true;
	for (unsigned i = 0; good && i < m->request.timing.warmups && !is_stopped(&run); i++) {
		run.pass = 0;
		good = run_pass(&run, &(struct snapshot){ 0 });
	}
	m->slicing.is_off = run.is_warming_up = false;
	m->slicing.hook = hooks->slice;
	m->slicing.context = hooks->context;
	for (unsigned repeat = 0; good && !is_stopped(&run); repeat++) {
		good = run_once(&run, repeat);
		if (repeat + 1 == repeats)
			break;
	}
	/* The exit status tells only of the last. */
	if (run.reported.failed && run.reported.all > 1)
		NOTE(&m->notes, REASON_RUNS_FAILED, .number = run.reported.failed,
		     .other = run.reported.all);
	measure_close(m);
	arena_free(arena);
	return good;
}

bool measure_shell(struct measurement *m, const struct run_hooks *hooks, const char *option,
		   const char *command, struct error *error)
{
	struct run run = { .m = m, .hooks = hooks, .error = error, .arena = arena_child(m->arena) };
	bool good = run_shell(&run, option, command);

	arena_free(run.arena);
	return good;
}

int measure_status(const struct measurement *m)
{
	return m->status;
}
