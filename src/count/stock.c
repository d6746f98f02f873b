#include "count/stock.h"

#include <errno.h>
#include <string.h>

#include "base/map.h"

struct call {
	const struct perf_event_attr *attr;
	int cpu;
	size_t leader; /* an earlier call, or NO_INDEX */
	int fd;	       /* that it gave when it was learned */
};

/* One thread's events, by call. */
struct supply {
	size_t opened;
	int *fds;
	bool *taken;
};

struct stock {
	struct arena *arena;
	VEC(struct call) calls;
	bool has_learned;
	struct id_map supplies; /* by tid */
};

struct stock *stock_new(struct arena *arena)
{
	struct stock *stock = NEW(arena, struct stock);

	stock->arena = arena;
	return stock;
}

static void learn(struct stock *stock, const struct perf_event_attr *attr, int cpu, int leader,
		  int fd)
{
	struct call call = { .attr = arena_copy(stock->arena, attr, attr->size),
			     .cpu = cpu,
			     .leader = NO_INDEX,
			     .fd = fd };

	for (size_t i = 0; i < stock->calls.count; i++)
		if (stock->calls.at[i].fd == leader)
			call.leader = i;
	PUSH(stock->arena, stock->calls, call);
}

static void close_rest(void *state)
{
	struct supply *supply = state;

	while (supply->opened)
		if (!supply->taken[--supply->opened])
			system_close_event(supply->fds[supply->opened]);
}

static int leader_of(const struct call *call, const struct supply *supply)
{
	return call->leader == NO_INDEX ? -1 : supply->fds[call->leader];
}

bool stock_fill(struct stock *stock, struct arena *arena, pid_t tid)
{
	struct supply *supply = NEW(stock->arena, struct supply);

	stock->has_learned = true;
	supply->fds = NEW_ARRAY(arena, int, stock->calls.count);
	supply->taken = NEW_ARRAY(arena, bool, stock->calls.count);
	id_map_put(stock->arena, &stock->supplies, (uint64_t)tid, supply);
	arena_defer(arena, close_rest, supply);
	EACH(call, stock->calls) {
		int fd = system_open_event(call->attr, tid, call->cpu, leader_of(call, supply), 0);

		if (fd < 0)
			return false;
		supply->fds[supply->opened++] = fd;
	}
	return true;
}

bool stock_has(const struct stock *stock, pid_t tid)
{
	const struct supply *supply = stock ? id_map_get(&stock->supplies, (uint64_t)tid) : NULL;

	return supply && supply->opened;
}

static int take(const struct stock *stock, const struct perf_event_attr *attr, pid_t tid, int cpu,
		int leader)
{
	struct supply *supply = id_map_get(&stock->supplies, (uint64_t)tid);

	for (size_t i = 0; i < supply->opened; i++) {
		const struct call *call = &stock->calls.at[i];

		if (supply->taken[i] || call->cpu != cpu || leader_of(call, supply) != leader ||
		    call->attr->size != attr->size || memcmp(call->attr, attr, attr->size) != 0)
			continue;
		supply->taken[i] = true;
		return supply->fds[i];
	}
	return -1;
}

int stock_open(struct stock *stock, const struct perf_event_attr *attr, const struct thread *thread,
	       int cpu, int leader)
{
	int fd = -1;

	if (thread->inherits) {
		errno = ESRCH;
		return -1;
	}
	if (stock_has(stock, thread->tid))
		fd = take(stock, attr, thread->tid, cpu, leader);
	if (fd < 0)
		fd = system_open_event(attr, thread->tid, cpu, leader, 0);
	if (fd >= 0 && stock && !stock->has_learned)
		learn(stock, attr, cpu, leader, fd);
	return fd;
}
