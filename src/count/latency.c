/* Retirement latencies: sampled if that was asked for, else the table's. */
#include <errno.h>

#include "base/text.h"
#include "count/ring.h"
#include "count/source.h"

enum {
	RING_PAGES = 8,
	SAMPLES_PER_SECOND = 1000
};

#define DRAIN_PERIOD (200 * MILLISECOND)

struct tap {
	int fd;
	struct ring ring;
};

struct sampled {
	const struct group *group;
	VEC(struct tap) taps;
	struct latencies seen;
	bool noted;
};

struct sampler {
	struct counters *counters;
	VEC(struct sampled) events;
};

static void note(const struct sampler *sampler, const struct event *event, struct reason trouble)
{
	struct reason note = trouble;
	const char *name = event->name;

	if (event->use.latency >= 0)
		note = (struct reason){ .code = REASON_TABLE_LATENCY, .cause = &trouble };
	note.names = (strings){ .at = &name, .count = 1 };
	notes_add(sampler->counters->request.notes, &note);
}

/* An inherited event can be mapped only if it is bound to a CPU, so there is a tap on each. */
static bool open_tap(const struct sampler *sampler, struct sampled *sampled, pid_t pid, int cpu)
{
	const struct count_request *request = &sampler->counters->request;
	struct arena *arena = sampler->counters->arena;
	union attribute a = attribute_of(sampled->group->members.at[0]);
	struct tap tap;

	a.attr.read_format = 0;
	a.attr.sample_type = PERF_SAMPLE_WEIGHT_STRUCT;
	a.attr.freq = true;
	a.attr.sample_freq = SAMPLES_PER_SECOND;
	a.attr.precise_ip = 1;
	a.attr.inherit = pid >= 0 && request->target->inherit;
	a.attr.enable_on_exec = request->start_on_exec;
	tap.fd = own_event(arena, system_open_event(&a.attr, pid, cpu, -1, 0));
	if (tap.fd < 0 || !ring_map(arena, tap.fd, RING_PAGES, &tap.ring))
		return false;
	PUSH(arena, sampled->taps, tap);
	return true;
}

static bool open_taps(const struct sampler *sampler, struct sampled *sampled)
{
	const struct count_request *request = &sampler->counters->request;
	const struct target *target = request->target;
	const struct pmu *pmu = sampled->group->members.at[0]->pmu;
	cpuset cpus = target_has_cpus(target) ? target->cpus : machine_online(request->machine);

	EACH(cpu, cpus) {
		if (pmu->cpus.count && !cpuset_has(pmu->cpus, *cpu))
			continue;
		if (target_has_cpus(target) && !open_tap(sampler, sampled, -1, *cpu))
			return false;
		EACH(thread, target->threads)
			if (!open_tap(sampler, sampled, thread->tid, *cpu) && errno != ESRCH)
				return false;
	}
	return true;
}

static void *open_groups(struct counters *counters, group_refs groups, struct open_failure *failure)
{
	struct sampler *sampler = NEW(counters->arena, struct sampler);

	(void)failure;
	sampler->counters = counters;
	EACH(group, groups) {
		struct sampled sampled = { .group = *group };

		if (counters->request.sample_latency && !open_taps(sampler, &sampled))
			note(sampler, (*group)->members.at[0],
			     (struct reason){ .code = REASON_CANNOT_SAMPLE,
					      .text = arena_printf(counters->arena, "%m") });
		if (sampled.taps.count)
			counters_want_polls(counters, DRAIN_PERIOD);
		PUSH(counters->arena, sampler->events, sampled);
	}
	return sampler;
}

static void enable(void *state, bool on)
{
	struct sampler *sampler = state;

	if (sampler->counters->request.start_on_exec && !sampler->counters->started)
		return;
	EACH(sampled, sampler->events)
		EACH(tap, sampled->taps)
			system_control_event(
				tap->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, NULL);
}

static void drain(void *state)
{
	struct sampler *sampler = state;

	EACH(sampled, sampler->events)
		EACH(tap, sampled->taps)
			ring_drain(&tap->ring, latencies_take, &sampled->seen);
}

static double summarise(const struct latencies *seen, enum latency_mode mode)
{
	if (mode == LATENCY_MIN)
		return (double)seen->least;
	if (mode == LATENCY_MAX)
		return (double)seen->most;
	return (double)seen->sum / (double)seen->count;
}

static double latency_of(const struct sampler *sampler, struct sampled *sampled)
{
	const struct event *event = sampled->group->members.at[0];
	const struct latencies *seen = &sampled->seen;
	enum latency_mode mode = sampler->counters->request.latency_mode;

	if (seen->count)
		return summarise(seen, mode);
	if (sampled->taps.count && !sampled->noted)
		note(sampler, event, (struct reason){ .code = REASON_NO_SAMPLES });
	sampled->noted = true;
	return event->use.latency;
}

static void read_groups(void *state, uint64_t *cells)
{
	struct sampler *sampler = state;

	drain(sampler);
	EACH(sampled, sampler->events) {
		double latency = latency_of(sampler, sampled);

		for (size_t site = 0; site < sampled->group->sites.count; site++) {
			struct reading *reading = reading_of(cells, sampled->group, site);

			reading->state = latency < 0 ? READING_NO_SAMPLES : READING_GOOD;
			reading->enabled = reading->running =
				counters_time_enabled(sampler->counters);
			reading->values[0] = (uint64_t)(MAX(latency, 0) * LATENCY_UNIT + 0.5);
		}
	}
}

const struct source_ops latency_source = { open_groups, enable, drain, read_groups };
