/*
 * Takes the samples of a measurement's events, each on its own overflow. The events are those of an
 * ordinary plan, and are counted as usual too. All that run on one CPU write to one ring buffer.
 */
#pragma once

#include "sample/rate.h"
#include "sample/records.h"

/* One member of one group, for one cgroup. */
struct stream {
	unsigned group, member;
	int cgroup; /* among the target's, or -1 */
};

/* Where the records go, in the order of their times. What it is given is borrowed for the call. */
struct sample_sink {
	void *context;
	void (*sample)(void *context, struct stream stream, const struct sample *sample);
	void (*task)(void *context, const struct sideband *task);
};

struct sampler_totals {
	uint64_t taken;
	uint64_t lost; /* records for which a ring had no room, and samples that a PMU dropped */
	uint64_t throttles;	 /* times that the kernel stopped an event until the next tick */
	uint64_t throttled_time; /* in nanoseconds, summed over the CPUs */
};

struct sampler_request {
	struct sampling sampling; /* with a frequency */
	struct sample_sink sink;
	cpuset cpus;
};

/* Maps the rings, as large as the user's limit on locked memory allows. */
struct sampler *sampler_new(struct arena *arena, const struct sampler_request *request,
			    struct error *error);
struct sampling sampler_sampling(const struct sampler *sampler);
cpuset sampler_cpus(const struct sampler *sampler);
/* Readable when a CPU's ring is filling up. */
int sampler_wait_fd(const struct sampler *sampler, size_t index);

/* Make the attribute of a counting event that of a sampling one. */
void sampler_prepare(const struct sampler *sampler, const struct event *event,
		     struct perf_event_attr *attr);
/* Take the samples of an event that was opened with it. On failure the cause is in errno. */
bool sampler_attach(struct sampler *sampler, const struct event *event, struct stream stream,
		    int fd, int cpu);

struct tracking {
	const struct thread *thread; /* NULL for all tasks */
	struct stock *stock;	     /* may be NULL */
	int cpu;
	bool inherit, start_on_exec;
};

/*
 * Take the records of a task's forks, execs and new code on one CPU, until `arena` is freed. On
 * failure the cause is in errno.
 */
bool sampler_track(struct sampler *sampler, struct arena *arena, struct tracking tracking);

/* Samples are dropped until this is called, as those of trials are no part of the measurement. */
void sampler_start(struct sampler *sampler);
void sampler_drain(struct sampler *sampler);
/* The same, and learn of the losses that the kernel has had no occasion to tell of. */
void sampler_finish(struct sampler *sampler);
struct sampler_totals sampler_totals(const struct sampler *sampler);
