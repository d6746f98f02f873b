/* Waiting, while the counters get the polls that they ask for. */
#include <errno.h>

#include "measure/measurement.h"

/* A poll gives way to the caller's own work, such as a workload's end, for this long. */
#define POLL_PATIENCE (10 * MILLISECOND)

/* 0 if none is wanted. Tasks must be followed even while counting is off; CPUs need not be. */
static uint64_t poll_period(const struct measurement *m)
{
	uint64_t shortest = 0;

	if (!m->on && target_has_cpus(&m->target))
		return 0;
	EACH(part, m->parts) {
		uint64_t period = (*part)->counters ? counters_poll_period((*part)->counters) : 0;

		if (period && (!shortest || period < shortest))
			shortest = period;
	}
	return shortest;
}

void polls_restart(struct measurement *m)
{
	m->poll_step = 0;
	m->poll_at = poll_period(m) ? 0 : NEVER;
}

/* Often at first, so that a short run is seen too. */
void polls_run(struct measurement *m)
{
	uint64_t period;

	EACH(part, m->parts)
		counters_poll((*part)->counters);
	period = poll_period(m);
	m->poll_step = MIN(2 * m->poll_step + MILLISECOND, period);
	m->poll_at = period ? system_now() + m->poll_step : NEVER;
}

static uint64_t next_look(const struct measurement *m)
{
	uint64_t soonest = NEVER;

	EACH(part, m->parts)
		if ((*part)->counters)
			soonest = MIN(soonest, counters_next_look((*part)->counters));
	return soonest;
}

void looks_run(struct measurement *m, uint64_t due)
{
	EACH(part, m->parts)
		if ((*part)->counters)
			counters_look((*part)->counters, due);
}

static bool sleep_on(struct pollfd *fds, size_t count, uint64_t deadline, struct error *error)
{
	if (system_wait(fds, count, deadline) < 0 && errno != EINTR)
		return FAIL(error, ERROR_FAILED, "cannot wait: %m");
	return true;
}

static void gather_descriptors(struct measurement *m, const struct pollfd *fds, size_t count)
{
	m->waited.count = 0;
	for (size_t i = 0; i < count; i++)
		PUSH(m->arena, m->waited, { .fd = fds[i].fd, .events = fds[i].events });
	EACH(part, m->parts)
		if ((*part)->counters && counters_wait_fd((*part)->counters) >= 0)
			PUSH(m->arena, m->waited,
			     { .fd = counters_wait_fd((*part)->counters), .events = POLLIN });
}

bool measure_wait(struct measurement *m, uint64_t deadline, struct pollfd *fds, size_t count,
		  struct error *error)
{
	bool caller_is_ready = false, source_is_ready = false;
	uint64_t now;

	if (!m)
		return sleep_on(fds, count, deadline, error);
	gather_descriptors(m, fds, count);
	deadline = MIN(deadline, MIN(next_look(m), slices_due(m)));
	if (!sleep_on(m->waited.at, m->waited.count, MIN(deadline, m->poll_at), error))
		return false;
	for (size_t i = 0; i < count; i++) {
		fds[i].revents = m->waited.at[i].revents;
		caller_is_ready |= fds[i].revents != 0;
	}
	for (size_t i = count; i < m->waited.count; i++)
		source_is_ready |= m->waited.at[i].revents != 0;
	now = system_now();
	if (now >= slices_due(m) && (!caller_is_ready || now - slices_due(m) > POLL_PATIENCE))
		slices_run(m, now);
	if (!caller_is_ready && now >= next_look(m))
		looks_run(m, now);
	if (source_is_ready ||
	    (now >= m->poll_at && (!caller_is_ready || now - m->poll_at > POLL_PATIENCE)))
		polls_run(m);
	return true;
}
