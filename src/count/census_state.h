/* Shared by the files of the census. census.c has the overview. */
#pragma once

#include "count/census.h"
#include "count/instance.h"
#include "count/ring.h"
#include "tool/proc.h"

/* One reading that every thread has: a group of perf events, at one of a thread's sites. */
struct slot {
	const struct group *group; /* in the plan for one thread */
	size_t site;
	const struct group *whole; /* the same in the counters' plan; NULL for the census's clock */
	bool is_free;		   /* another copy takes no counter from anyone */
};

/* What is known of one thread in one slot. */
struct share {
	struct instance *shadow; /* may be NULL */
	bool is_late;		 /* counting was on before the shadow was */
	struct reading *base;	 /* a root's, until then; may be NULL */
	struct reading *final;	 /* the sum of the copies that have ended; may be NULL */
	size_t copies_ended;
	bool is_final;	      /* that is all of them */
	bool was_shown;	      /* other than exactly */
	bool was_multiplexed; /* when it was */
};

/* A root's inherited group in one slot. */
struct lineage {
	struct census *census;
	struct tracked *root;
	size_t slot;
	struct instance *instance; /* NULL if it is not open */
	VEC(struct ring) exits;	   /* one for each of its copies; none if the kernel refused */
	struct reading *ended;	   /* the sum of the descendants that have ended */
	bool is_unsettled;	   /* in this reading, there is more than that and the root's own */
};

struct tracked {
	struct thread thread;
	struct tracked *root;	  /* itself if it is one; NULL if that is not known */
	struct lineage *lineages; /* by slot; NULL unless it is a root */
	struct share *shares;	  /* by slot */
	size_t finals;		  /* shares that are final */
	bool has_ended;
	bool was_counted;      /* else it ended before counting began */
	struct arena *shadows; /* may be NULL */
	uint64_t *cells;       /* of the plan for one thread, and then the clock's */
	uint64_t shadows_due;
	size_t birth; /* NO_INDEX until it is first listed */

	/* For its user and system time. */
	bool times_known;
	struct cpu_times in_proc, evidence, split;
};

typedef VEC(struct tracked *) tracked_list;

struct census {
	struct counters *counters;
	struct arena *arena, *scratch;
	struct plan *plan;	/* for one thread, with room for the clock */
	VEC(struct slot) slots; /* the clock is the first */
	struct reading *buffer;
	struct thread_log *log; /* may be NULL */
	tracked_list roots;	/* by the target's threads; NULL for one that inherits */
	tracked_list born;	/* until they have been listed as final */
	struct id_map by_tid;
	tracked_list young; /* that are yet to get their shadows, the oldest first */
	size_t births_listed;
	size_t exit_pages; /* of the next ring */
	bool has_gaps;	   /* some final counts will never come */
	bool is_reading;   /* the totals have been read, and are not shared out yet */
	bool has_hardware; /* some slot is not free */
	bool has_births, has_child_processes;
	born_list listed;

	bool has_times;
	struct cpu_times evidence; /* of all the threads */
	uint64_t rested_at;
};

enum {
	CLOCK_SLOT
};

static inline struct reading *reading_in(const struct tracked *tracked, const struct slot *slot)
{
	return reading_of(tracked->cells, slot->group, slot->site);
}

/* census.c */
struct tracked *census_add_born(struct census *census, struct thread thread, struct tracked *root);
void census_read_log(struct census *census);
/* About the events of a group. */
void census_note(const struct census *census, enum reason_code code, const struct group *group);

/* exits.c */
void exits_listen(struct census *census);
void exits_drain(struct census *census);

/* shadow.c */
bool shadows_are_needed(const struct census *census);
/* Either may find that the thread has ended. */
void shadows_for_root(struct census *census, struct tracked *root);
void shadows_for_born(struct census *census, struct tracked *born);
void shadows_switch(const struct census *census, const struct tracked *tracked, bool on);
void shadows_close(const struct census *census, struct tracked *tracked);
void shadows_drop(const struct census *census, struct tracked *tracked);
/* Fill a thread's reading in a slot. A root's needs the `total` of its lineage. */
void share_of_born(const struct census *census, struct tracked *born, size_t slot);
void share_of_root(const struct census *census, struct tracked *root, size_t slot,
		   const struct reading *total);

/* thread_times.c */
bool is_of_cpu_time(const struct group *group);
/* Look at /proc for the threads that live. Unless `now`, only if that keeps the cost low. */
void thread_times_gather(struct census *census, bool now);
/* Split the thread's clock, which has been read, into a group's user and system time. */
void thread_times_read(struct census *census, struct tracked *tracked, const struct group *group,
		       struct reading *reading);
