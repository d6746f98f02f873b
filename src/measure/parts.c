/* The counters of an open measurement: a part for each target, all summed in one table. */
#include <errno.h>

#include "base/text.h"
#include "measure/measurement.h"
#include "measure/roster.h"
#include "plan/reading.h"

static bool reads_running_tasks(const struct measurement *m)
{
	const struct measure_request *request = &m->request;

	return m->target.kind != TARGET_WORKLOAD || request->timing.interval ||
	       request->timing.timeout || request->control;
}

/* A lag is given in these steps, so that recordings need not store the usual, tiny one. */
#define LAG_STEP (5 * MILLISECOND)

struct count_request part_request(struct measurement *m, const struct plan *plan,
				  const struct target *target)
{
	return (struct count_request){ .plan = plan,
				       .target = target,
				       .machine = m->machine,
				       .first_turn = m->runs,
				       .sample_latency = m->request.selection.sample_latency,
				       .latency_mode = m->request.selection.latency_mode,
				       .no_user_read = m->request.no_user_read,
				       .per_thread = m->request.target.every_thread,
				       .by_process = m->request.target.by_process,
				       .reads_running_tasks = reads_running_tasks(m),
				       .sampler = m->sampler,
				       .notes = &m->notes };
}

struct part *part_new(struct measurement *m, struct arena *arena, const struct plan *plan,
		      const struct target *target)
{
	struct part *part = NEW(arena, struct part);

	*part = (struct part){ .arena = arena,
			       .target = target,
			       .plan = plan,
			       .cells = readings_new(arena, plan),
			       .feed = aggregator_add_feed(m->aggregator, arena, plan, target) };
	PUSH(m->arena, m->parts, part);
	return part;
}

struct part *measure_first_part(const struct measurement *m)
{
	return m->first;
}

static const struct target *copy_target(struct arena *arena, const struct target *target)
{
	struct target *copy = CLONE(arena, target);

	copy->cpus.at = arena_copy(arena, target->cpus.at, target->cpus.count * sizeof(int));
	copy->threads.count = copy->threads.room = 0;
	copy->cgroups.count = copy->cgroups.room = 0;
	EACH(thread, target->threads) {
		struct thread own = *thread;

		own.name = text_copy(arena, thread->name);
		PUSH(arena, copy->threads, own);
	}
	EACH(cgroup, target->cgroups)
		PUSH(arena, copy->cgroups,
		     { .name = text_copy(arena, cgroup->name),
		       .path = text_copy(arena, cgroup->path) });
	return copy;
}

/* How many more parts will come is not known, so this tells what one takes. */
static void fail_to_add(struct measurement *m, const struct count_request *request,
			const struct open_failure *failure, struct error *error)
{
	struct rlimit limit = { 0 };

	if (failure->cause != EMFILE) {
		measure_fail_to_open(m, failure, error);
		return;
	}
	getrlimit(RLIMIT_NOFILE, &limit);
	error_set(error, ERROR_FAILED,
		  "each needs about %zu file descriptors, and the limit is %llu for all; raise it "
		  "with 'ulimit -n' or systemd's LimitNOFILE, or count fewer events",
		  plan_descriptors(request->plan) + request->target->cgroups.count,
		  (unsigned long long)limit.rlim_cur);
}

struct part *measure_add(struct measurement *m, const struct target *more, struct error *error)
{
	struct arena *arena = arena_child(m->arena), *counting = arena_child(arena);
	const struct target *target = copy_target(arena, more);
	const struct plan *plan = plan_for_more(arena, m->plan, target);
	struct count_request request = part_request(m, plan, target);
	struct open_failure failure = { 0 };
	struct counters *counters = counters_open(counting, &request, &failure);
	struct part *part;

	assert(m->aggregator && m->plan->passes == 1);
	if (!counters) {
		fail_to_add(m, &request, &failure, error);
		arena_free(arena);
		return NULL;
	}
	part = part_new(m, arena, plan, target);
	part->counting = counting;
	part->counters = counters;
	counters_enable(counters, m->on);
	return part;
}

void measure_remove(struct measurement *m, struct part *part)
{
	size_t kept = 0;

	EACH(other, m->parts)
		if (*other != part)
			m->parts.at[kept++] = *other;
	assert(kept + 1 == m->parts.count);
	m->parts.count = kept;
	aggregator_remove_feed(m->aggregator, part->feed);
	if (part != m->first) {
		arena_free(part->arena);
		return;
	}
	arena_free(part->counting); /* its plan stays, as the pattern of the others */
	m->first = NULL;
	m->roster = NULL;
}

void measure_close(struct measurement *m)
{
	for (size_t i = m->parts.count; i--;)
		if (m->parts.at[i] != m->first)
			measure_remove(m, m->parts.at[i]);
	if (m->first) {
		arena_reset(m->first->counting);
		m->first->counters = NULL;
	}
	m->on = false;
	m->poll_at = NEVER;
	slices_switch(m);
}

uint64_t parts_clock(const struct measurement *m)
{
	return m->target.kind == TARGET_SELF ? 0 : system_now();
}

void measure_enable(struct measurement *m, bool on)
{
	uint64_t start = parts_clock(m);

	if (on == m->on)
		return;
	EACH(part, m->parts)
		counters_enable((*part)->counters, on);
	m->on = on;
	m->was_on |= on;
	polls_restart(m);
	slices_switch(m);
	m->lag += parts_clock(m) - start;
}

void parts_read(struct measurement *m)
{
	uint64_t start = parts_clock(m);

	EACH(part, m->parts) {
		if (*part == m->first && m->roster)
			roster_read(m->roster, (*part)->counters, (*part)->cells);
		else
			counters_read((*part)->counters, (*part)->cells);
	}
	m->lag += parts_clock(m) - start;
	slices_end_pause(m);
}

void parts_report(struct measurement *m, struct snapshot *snapshot)
{
	snapshot->cells = m->first ? m->first->cells : NULL;
	snapshot->lag = m->lag - m->lag % LAG_STEP;
	m->lag = 0;
	EACH(part, m->parts)
		aggregator_take(m->aggregator, (*part)->feed, (*part)->cells);
	if (m->roster)
		snapshot->newcomers = roster_report(m->roster, snapshot->cells);
	aggregator_end_stretch(m->aggregator, snapshot);
}

void measure_read(struct measurement *m)
{
	struct snapshot snapshot = { .time = parts_clock(m) - m->opened_at };

	parts_read(m);
	parts_report(m, &snapshot);
}

void measure_restart(struct measurement *m)
{
	aggregator_restart(m->aggregator);
	parts_read(m);
	EACH(part, m->parts)
		feed_zero((*part)->feed, (*part)->cells);
	if (m->roster)
		roster_zero(m->roster, m->first->cells);
}

bool measure_read_in_user_space(const struct measurement *m)
{
	return counters_read_in_user_space(m->first->counters);
}

bool measure_lost_cpu(const struct measurement *m)
{
	EACH(part, m->parts)
		if (readings_have_state((*part)->plan, (*part)->cells, READING_OFFLINE))
			return true;
	return false;
}

const struct results *measure_interval(struct measurement *m)
{
	return aggregator_interval(m->aggregator);
}

const struct results *measure_total(struct measurement *m)
{
	return aggregator_total(m->aggregator);
}

struct counters *measure_open_thread(struct measurement *m, struct arena *arena,
				     struct notes *notes, struct error *error)
{
	struct count_request request = part_request(m, m->plan, &m->target);
	struct open_failure failure;
	struct counters *counters;

	request.notes = notes;
	counters = counters_open(arena, &request, &failure);
	if (!counters)
		measure_fail_to_open(m, &failure, error);
	return counters;
}

void measure_add_note(struct measurement *m, const struct reason *note)
{
	notes_add(&m->notes, note);
}

void measure_forget_work(struct measurement *m)
{
	aggregator_restart(m->aggregator);
}

void measure_add_work(struct measurement *m, struct bucket bucket, const uint64_t *growth)
{
	aggregator_add_work(m->aggregator, m->first->feed, bucket, growth);
}
