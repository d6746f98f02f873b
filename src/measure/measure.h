/*
 * One request, driven through resolve, plan, trial and count. The command line, the library and
 * the exporter all measure through this.
 */
#pragma once

#include "count/count.h"
#include "count/workload.h"
#include "measure/input.h"
#include "measure/relay.h"
#include "resolve/resolve.h"
#include "result/results.h"

#define START_DISABLED UINT64_MAX

struct timing {
	uint64_t interval, timeout, delay; /* nanoseconds; 0 for none */
	unsigned interval_count;	   /* 0 for no limit */
	unsigned repeats;		   /* 0 until stopped */
};

struct measure_request {
	const char *events_path; /* NULL for the environment's */
	const char *cpu_model;	 /* plan for a CPU that is not here; may be NULL */
	strings *warnings;	 /* about the tables, in the measurement's arena; may be NULL */
	struct selection selection;
	struct target_request target;
	struct plan_options plan;
	struct result_options result;
	struct timing timing;
	char *const *command;	/* may be NULL */
	const char *pre, *post; /* shell commands around each run; may be NULL */
	const char *control;	/* "fd:N[,N]" or "fifo:PATH[,PATH]"; may be NULL */
	bool no_user_read;	/* use read(2) even where rdpmc would do */
	bool sync, may_be_empty;
};

struct measurement {
	struct arena *arena, *scratch;
	struct measure_request request;
	struct catalog *catalog;
	struct machine *machine;
	struct target target;
	strings notes; /* what the user should know about the numbers */

	/* These change until the first counters are open. */
	struct verdicts verdicts;
	struct map vetted;
	struct arena
		*holder;   /* of the event that is kept open while trials are made; may be NULL */
	cpuset trial_cpus; /* where trials are made, besides the first CPU */
	struct graph *graph;
	struct plan *plan;

	struct digest *digest;
	uint64_t *cells;
	int status;   /* the last workload's, or 0 */
	bool stopped; /* by the stop descriptor */
};

/* Resolve and plan. Fails, saying why, if nothing that was asked for can be measured. */
struct measurement *measure_new(struct arena *arena, const struct measure_request *request,
				struct error *error);
/*
 * Open one pass's counters, which are closed with `arena`. The first call plans again until the
 * kernel takes the plan, and makes the digest and the cells.
 */
struct counters *measure_open(struct measurement *m, struct arena *arena, unsigned pass,
			      bool start_on_exec, struct error *error);
/* Whether a workload is counted with its children, from its start to its end. */
bool measure_covers_workload(const struct measurement *m);

struct run_hooks {
	void *context;
	struct series_input *input;
	/* Readable while there is a signal to take, which means that the user wants the run to end.
	 */
	int stop_fd;
	bool (*take_signal)(struct stop_signal *signal);

	/* Each of the rest may be NULL. */
	void (*before_exec)(void); /* in a child: undo what the program did to signals and limits */
	/* Before the first workload is let go. False ends the run, with the error filled. */
	bool (*start)(void *context, struct measurement *m, struct error *error);
	/* False asks for the end. A running workload still finishes, and its samples still come. */
	bool (*sample)(void *context, const struct sample *sample);
	void (*progress)(void *context, unsigned done, unsigned total);
};

/*
 * All the repeats, passes and intervals. Each sample goes to the digest, then to the hook. There is
 * none if a signal comes before the first workload starts.
 */
bool measure_run(struct measurement *m, const struct run_hooks *hooks, struct error *error);

/* One step down the top-down tree. */
struct drill_hooks {
	struct run_hooks run;
	bool (*level_done)(void *context, struct measurement *m, struct error *error);
};

/* Measure the request's metrics, then the children of what is over its threshold, and so on down.
 */
bool measure_drill(struct arena *arena, const struct measure_request *request,
		   const struct drill_hooks *hooks, struct error *error);
