/* Shared by the files of this folder. */
#pragma once

#include "measure/measure.h"

struct part {
	struct arena *arena;
	const struct target *target;
	const struct plan *plan;
	uint64_t *cells;
	uint64_t *slice; /* NULL until the first */
	struct feed *feed;
	struct arena *counting;	   /* holds the counters */
	struct counters *counters; /* NULL while they are closed */
};

struct slicing {
	uint64_t since;	    /* when counting was switched on */
	uint64_t slice_at;  /* NEVER if none is wanted */
	uint64_t resume_at; /* 0 unless groups are paused */
	uint64_t cost;	    /* of a slice */
	uint64_t draws;	    /* random numbers so far */
	unsigned pauses_left, even_slices;
	bool is_off;	  /* for a run that will have no snapshot */
	bool takes_turns; /* some group does, or has done */
	void (*hook)(void *context, const uint64_t *cells); /* for the first part's; may be NULL */
	void *context;
};

struct measurement {
	struct arena *arena, *scratch;
	struct measure_request request;
	struct catalog *catalog;
	struct machine *machine;
	struct target target;
	struct notes notes;

	/* These change until the first counters are open. */
	struct refusals refusals;
	struct map vetted;
	struct arena *holder; /* of the event that is kept open during the trials; may be NULL */
	cpuset trial_cpus;    /* where trials are made, besides the first CPU */
	bool is_hopeful;      /* core events and groups are left untried, until one fails */
	struct graph *graph;
	struct plan *plan;

	struct sampler *sampler;       /* NULL unless the selection is sampled */
	struct aggregator *aggregator; /* NULL until then */
	struct part *first;
	struct roster *roster; /* of the first part; NULL unless it is of threads */
	VEC(struct part *) parts;
	bool on;
	bool was_on;	    /* in the pass in hand */
	uint64_t lag;	    /* spent in reading, starting and stopping since the last snapshot */
	uint64_t opened_at; /* by parts_clock() */
	uint64_t poll_at, poll_step;
	struct slicing slicing;
	VEC(struct pollfd) waited;

	unsigned runs; /* that have ended */
	int status;    /* the last workload's, or 0 */
	bool stopped;  /* by a signal */
};

/* measure.c */
bool measure_open_pass(struct measurement *m, unsigned pass, bool start_on_exec,
		       struct error *error);
/* Say why counters would not open, once the plan is settled. Returns false. */
bool measure_fail_to_open(struct measurement *m, const struct open_failure *failure,
			  struct error *error);

/* parts.c */
struct count_request part_request(struct measurement *m, const struct plan *plan,
				  const struct target *target);
struct part *part_new(struct measurement *m, struct arena *arena, const struct plan *plan,
		      const struct target *target);
/* The time; or 0 for the calling thread, whose counts must not include a look at the clock. */
uint64_t parts_clock(const struct measurement *m);
/* The two halves of measure_read(). Passes are read one by one, and make one snapshot. */
void parts_read(struct measurement *m);
void parts_report(struct measurement *m, struct snapshot *snapshot);

/* sampling.c */
bool sampling_prepare(struct measurement *m, struct error *error);

/* wait.c */
void polls_restart(struct measurement *m);
void polls_run(struct measurement *m);
/* Take the looks that are due by that time; with NEVER, all that are wanted. */
void looks_run(struct measurement *m, uint64_t due);

/* slices.c */
/* After counting has been switched on or off. */
void slices_switch(struct measurement *m);
uint64_t slices_due(const struct measurement *m);
void slices_run(struct measurement *m, uint64_t now);
/* Before anything that may take long, such as printing. */
void slices_end_pause(struct measurement *m);

/* refusal.c: learning from the kernel's refusals. */
bool refusal_learn(struct measurement *m, const struct open_failure *failure, struct error *error);
/* Try each new event by itself. `learned` is set if the request must be resolved again. */
bool refusal_vet(struct measurement *m, bool *learned, struct error *error);

/* notes.c */
bool check_measurable(struct measurement *m, struct error *error);
const char *advice_without_counters(const struct measurement *m);
