/*
 * One request, driven through resolve, plan, trial and count. The command line, the library and
 * the exporter all measure through this: they open it, wait on it, and read it.
 */
#pragma once

#include <poll.h>

#include "count/count.h"
#include "resolve/resolve.h"
#include "result/aggregator.h"
#include "sample/sampler.h"

#define NEVER UINT64_MAX
#define START_DISABLED UINT64_MAX

struct timing {
	uint64_t interval, timeout, delay; /* nanoseconds; 0 for none */
	unsigned interval_count;	   /* 0 for no limit */
	double precision; /* end once the values are this certain; 0 for no such end */
	unsigned repeats; /* 0 until stopped */
	unsigned warmups; /* runs before those, which give no snapshot */
};

struct measure_request {
	const char *events_path; /* NULL for the environment's */
	const char *cpu_model;	 /* plan for a CPU that is not here; may be NULL */
	strings *warnings;	 /* about the tables, in the measurement's arena; may be NULL */
	struct selection selection;
	enum selection_share share; /* of that, what this measurement counts */
	struct target_request target;
	struct plan_options plan;
	struct result_options result;
	struct timing timing;
	/* These two are for a selection that is sampled. */
	struct sampling sampling;
	struct sample_sink sink;
	char *const *command;	/* may be NULL */
	const char *pre, *post; /* shell commands around each run; may be NULL */
	const char *pre_option; /* what messages call `pre`; NULL for --pre */
	const char *control;	/* "fd:N[,N]" or "fifo:PATH[,PATH]"; may be NULL */
	bool no_user_read;	/* use read(2) even where rdpmc would do */
	/* Start with the first cgroup alone, for a caller that adds and removes the others. */
	bool first_cgroup_only;
	/* Whether the caller has an event's counts by other means, so that none are planned. */
	bool (*is_supplied)(const struct event *event, const struct target *target); /* or NULL */
	/* Nothing depends on the plan until it is open, so opening it can stand for some trials. */
	bool opens_next;
	bool vets_all;	/* the caller must know of every refusal before it opens, even a slow one */
	bool user_only; /* count as a user does who may not count the kernel, to match a recording
			 */
	bool sync, may_be_empty;
};

struct measurement;

/* Resolve and plan. Fails, saying why, if nothing that was asked for can be measured. */
struct measurement *measure_new(struct arena *arena, const struct measure_request *request,
				struct error *error);

/* What a measurement has come to. The graph and the plan may change until it is first opened. */
struct setup {
	const struct measure_request *request;
	struct catalog *catalog;
	struct machine *machine;
	const struct target *target;
	const struct refusals *refusals;
	const struct graph *graph;
	const struct plan *plan;
	const reason_list *notes; /* the results have them too */
};

struct setup measure_setup(const struct measurement *m);
/* Add the notes on the plan, as opening does, for a caller that will not open it. */
void measure_explain_plan(struct measurement *m);

/* Open the counters, disabled. The first call plans again until the kernel takes the plan. */
bool measure_open(struct measurement *m, struct error *error);
void measure_close(struct measurement *m);
void measure_enable(struct measurement *m, bool on);
/*
 * The one wait. Sleep until `deadline` at the latest, or until one of the caller's descriptors is
 * ready, and do what the counters need meanwhile. It may return sooner. `m` may be NULL.
 */
bool measure_wait(struct measurement *m, uint64_t deadline, struct pollfd *fds, size_t count,
		  struct error *error);
/* Count from zero again. */
void measure_restart(struct measurement *m);
/* Read the counters, and so end an interval. */
void measure_read(struct measurement *m);
/* Whether measure_wait() may read the groups between snapshots. */
bool measure_takes_slices(const struct measurement *m);
bool measure_read_in_user_space(const struct measurement *m);
/* Results are borrowed until the next call on the measurement. */
const struct results *measure_interval(struct measurement *m);
const struct results *measure_total(struct measurement *m);

/* For a profile. Each is NULL until the measurement is first opened. */
struct sampler *measure_sampler(const struct measurement *m);
struct aggregator *measure_aggregator(const struct measurement *m);
/* While it is open: its target, with any threads that were found on attaching. */
const struct target *measure_opened_target(const struct measurement *m);
/* More can be added to these. */
struct notes *measure_notes(struct measurement *m);

/* A part is a target with counters of its own. Adding or removing one does not disturb the rest. */
struct part;

/* That of the request's target, once it is open; NULL if it has been removed. */
struct part *measure_first_part(const struct measurement *m);
/* More cgroups or threads, for a measurement of the same kind that is open. `more` is copied. */
struct part *measure_add(struct measurement *m, const struct target *more, struct error *error);
/* What it counted since the last read is lost. */
void measure_remove(struct measurement *m, struct part *part);
/* Whether a CPU has gone offline since the open. Its counters stay frozen even if it returns. */
bool measure_lost_cpu(const struct measurement *m);

/*
 * For regions: counters for the calling thread, which the caller reads into arrays of the plan's
 * cells and closes with `arena`. What they grew by then goes to a bucket of the caller's naming.
 * They are read with no lock, so their notes go to `notes`, until the caller hands them on.
 */
struct counters *measure_open_thread(struct measurement *m, struct arena *arena,
				     struct notes *notes, struct error *error);
void measure_add_note(struct measurement *m, const struct reason *note);
void measure_forget_work(struct measurement *m);
void measure_add_work(struct measurement *m, struct bucket bucket, const uint64_t *growth);
