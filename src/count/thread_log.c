#include "count/thread_log.h"

#include <errno.h>
#include <string.h>

#include "count/ring.h"
#include "count/stock.h"
#include "tool/clock.h"

enum {
	RING_PAGES = 64
};

struct thread_log {
	struct arena *arena, *scratch;
	cpu_ring_list rings;
	news_list news;
	size_t handed_over; /* of those, by the last call */
	bool has_gaps, allows_swaps;
};

static int open_tap(const struct counters *counters, struct thread_log *log,
		    const struct thread *thread, int cpu)
{
	struct perf_event_attr attr = ring_attribute();
	struct stock *stock = counters->request.stock;
	int fd;

	attr.inherit = true;
	attr.task = true;
	attr.comm = true;
	attr.sample_id_all = true;
	/*
	 * At a switch between related tasks the kernel may swap their events, and then swap the
	 * counts back in the order of their lists. Since 6.12, asking for this keeps it from that.
	 */
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_READ;
	fd = stock_open(stock, &attr, thread, cpu, -1);
	if (fd < 0 && errno == EINVAL) {
		log->allows_swaps = true;
		attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		fd = stock_open(stock, &attr, thread, cpu, -1);
	}
	return keep_if_spare(log->arena, fd);
}

static bool open_taps(const struct counters *counters, struct thread_log *log)
{
	EACH(thread, counters->request.target->threads) {
		EACH(ring, log->rings) {
			int fd = open_tap(counters, log, thread, ring->cpu);

			if (fd < 0 && errno == ESRCH)
				break;
			if (fd < 0 || !ring_redirect(fd, ring->fd))
				return false;
		}
	}
	return true;
}

struct thread_log *thread_log_open(struct counters *counters, bool at_once)
{
	struct arena *arena = arena_child(counters->arena);
	struct thread_log *log = NEW(arena, struct thread_log);
	cpuset cpus = machine_online(counters->request.machine);

	log->arena = arena;
	log->scratch = arena_child(arena);
	if (!cpu_rings_open(arena, cpus, RING_PAGES, at_once, &log->rings) ||
	    !open_taps(counters, log)) {
		arena_free(arena);
		return NULL;
	}
	EACH(ring, log->rings)
		counters_want_wakeups(counters, ring->fd);
	return log;
}

/* A record ends with the pid and tid of the task that wrote it, and the time. */
static void take_record(void *context, const struct perf_event_header *header)
{
	enum {
		TRAILER = 16
	};
	struct thread_log *log = context;
	const char *body = (const char *)(header + 1), *end = (const char *)header + header->size;
	struct thread_news news = { 0 };
	uint32_t ids[4];

	if ((header->type != PERF_RECORD_FORK && header->type != PERF_RECORD_EXIT &&
	     header->type != PERF_RECORD_COMM) ||
	    header->size < sizeof(*header) + sizeof(ids) + TRAILER ||
	    header->size > RING_RECORD_MAX)
		return;
	memcpy(ids, body, sizeof(ids));
	memcpy(&news.time, end - sizeof(news.time), sizeof(news.time));
	news.pid = (pid_t)ids[0];
	if (header->type != PERF_RECORD_COMM) {
		news.kind = header->type == PERF_RECORD_FORK ? NEWS_BIRTH : NEWS_END;
		news.tid = (pid_t)ids[2];
		news.parent = (pid_t)ids[3];
	} else {
		news.kind = NEWS_NAME;
		news.tid = (pid_t)ids[1];
		memcpy(news.name, body + 2 * sizeof(*ids), sizeof(news.name) - 1);
	}
	PUSH(log->arena, log->news, news);
}

static void drain(struct thread_log *log)
{
	EACH(each, log->rings)
		log->has_gaps |= !ring_drain_whole(&each->ring, take_record, log);
}

static int by_time(const void *a, const void *b)
{
	const struct thread_news *x = a, *y = b;

	return COMPARE(x->time, y->time);
}

/* What led to a record may have come to another CPU's ring after that was read, so read twice. */
news_list thread_log_take(struct thread_log *log)
{
	uint64_t latest = 0;

	log->news.count -= log->handed_over;
	if (log->news.count)
		memmove(log->news.at, log->news.at + log->handed_over,
			log->news.count * sizeof(*log->news.at));
	drain(log);
	EACH(news, log->news)
		latest = MAX(latest, news->time);
	drain(log);
	SORT(log->scratch, log->news, by_time);
	arena_reset(log->scratch);
	log->handed_over = 0;
	while (log->handed_over < log->news.count && log->news.at[log->handed_over].time <= latest)
		log->handed_over++;
	return (news_list){ .at = log->news.at, .count = log->handed_over };
}

bool thread_log_has_gaps(const struct thread_log *log)
{
	return log->has_gaps;
}

bool thread_log_stops_swaps(const struct thread_log *log)
{
	return !log->allows_swaps;
}
