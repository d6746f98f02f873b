/* The kernel's word of the threads that a target starts, and of the names that they take. */
#pragma once

#include "count/source.h"

enum news_kind {
	NEWS_BIRTH,
	NEWS_NAME,
	NEWS_END
};

struct thread_news {
	enum news_kind kind;
	uint64_t time;
	pid_t tid, pid;
	pid_t parent; /* at a birth, the thread that has made it */
	char name[16];
};

typedef VEC(struct thread_news) news_list;

/* With `at_once` the counters are polled at each piece of news. NULL if the kernel refuses. */
struct thread_log *thread_log_open(struct counters *counters, bool at_once);
/* All the news from before this call, in order. It is borrowed until the next. */
news_list thread_log_take(struct thread_log *log);
/* Whether some news may have been lost. */
bool thread_log_has_gaps(const struct thread_log *log);
/* Whether it keeps the kernel from swapping the events of two tasks, as it can since 6.12. */
bool thread_log_stops_swaps(const struct thread_log *log);
