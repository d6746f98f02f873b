/* Reading the calling thread's own counters with no system call. */
#pragma once

#include "count/count.h"
#include "plan/reading.h"

/* Ask for user-space access, on a PMU that gives it only on request. */
void user_read_request(const struct event *event, struct perf_event_attr *attr);
/* NULL if the group can never be read this way. */
struct user_pages *user_read_map(struct arena *arena, const struct group *group, const int *fds);
/* Fill a reading's times and values; false if that takes a read() just now. */
bool user_read(const struct user_pages *pages, struct reading *reading);
