/*
 * Events that are opened on threads ahead of the counters that will own them.
 *
 * Counters open a whole target at once, source by source. An attach to a process that is making
 * threads has to go thread by thread instead, and undo some (attach.c). So the calls that the
 * counters make for one thread are learned, and made for each thread. The counters are then opened
 * as usual, and find their descriptors here.
 */
#pragma once

#include "count/system.h"
#include "machine/target.h"

/* It learns from the calls of stock_open(), until it is first filled. */
struct stock *stock_new(struct arena *arena);
/* Open what was learned on a thread. It stays until `arena` is freed. False leaves errno. */
bool stock_fill(struct stock *stock, struct arena *arena, pid_t tid);
/* Whether a thread's events come from the stock, which may be NULL. */
bool stock_has(const struct stock *stock, pid_t tid);
/*
 * As system_open_event(), and the caller owns the descriptor. `stock` may be NULL. A thread that
 * inherits its events gets ESRCH, as one that has ended does: there is nothing to open on either.
 */
int stock_open(struct stock *stock, const struct perf_event_attr *attr, const struct thread *thread,
	       int cpu, int leader);
