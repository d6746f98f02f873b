/* What each kind of source gives to counters.c. */
#pragma once

#include "count/count.h"
#include "plan/reading.h"

typedef VEC(const struct group *) group_refs;

struct counters {
	struct arena *arena;
	struct count_request request;
	const struct plan *plan; /* as it is opened: the request's, unless that is sampled */
	struct spread *spread;	 /* NULL unless it is */
	void *state[SOURCE_COUNT];
	bool on, started, ended;
	bool read_in_user_space; /* the last time */
	uint64_t since, before;	 /* when it was last enabled, and how long it was on before that */
	uint64_t poll_period;
	int wait_fd;		 /* an epoll set, or -1 */
	struct escapes *escapes; /* may be NULL */
	struct census *census;	 /* may be NULL */
	struct rusage usage;
};

struct source_ops {
	/* Returns the source's state, which lives in the counters' arena; NULL on failure. */
	void *(*open)(struct counters *counters, group_refs groups, struct open_failure *failure);
	/* Called before counters->on changes. */
	void (*enable)(void *state, bool on);
	void (*poll)(void *state); /* may be NULL */
	void (*read)(void *state, uint64_t *cells);
	/* For a source whose wish changes as it goes. May be NULL; 0 for no polls. */
	uint64_t (*poll_period)(const void *state);
	/* For a source that keeps its own times, as counters_next_look() says. Both may be NULL. */
	uint64_t (*next_look)(const void *state);
	void (*look)(void *state, uint64_t due);
	/* Switch the inherited events again, and do nothing else. May be NULL. */
	void (*insist)(void *state, bool on);
};

extern const struct source_ops perf_source, tool_source, latency_source, bpf_program_source,
	bpf_shared_source;

/* After a read: fill a newcomer's reading of a group of tool events, or mark it as having none. */
void tools_read_newcomer(const struct counters *counters, const struct group *group,
			 const struct thread *thread, uint64_t *cells);

uint64_t counters_time_enabled(const struct counters *counters);
void counters_want_polls(struct counters *counters, uint64_t period);
/* Have counters_poll() called whenever `fd` has new input, as well as at the usual times. */
void counters_want_wakeups(struct counters *counters, int fd);
int perf_verify(void *state, cpuset known);

/* Newer kernels' attributes have more configuration words than the headers may know. */
union attribute {
	struct perf_event_attr attr;
	uint64_t words[18];
};

/* For a disabled leader that is read as a group, with both times. */
union attribute attribute_of(const struct event *event);
/* Close an event with the arena. Returns `fd`, which may be negative. */
int own_event(struct arena *arena, int fd);
/* Fill `failure` from errno. Returns false. */
bool refuse_event(struct open_failure *failure, const struct event *event, struct site site);
