#include "tool/proc.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "count/system.h"

enum {
	MAX_PROC_FILE = 64 << 20
};

/* The fields of a task's stat file, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_MINOR_FAULTS = 10,
	STAT_REAPED_MINOR_FAULTS,
	STAT_MAJOR_FAULTS,
	STAT_REAPED_MAJOR_FAULTS,
	STAT_USER,
	STAT_SYSTEM,
	STAT_REAPED_USER,
	STAT_REAPED_SYSTEM,
	STAT_THREADS = 20,
	STAT_BORN = 22,
	STAT_CPU = 39
};

const char *proc_read(struct proc proc, const char *format, ...)
{
	const char *name;
	va_list args;

	va_start(args, format);
	name = arena_vprintf(proc.arena, format, args);
	va_end(args);
	return file_read(proc.arena, file_join(proc.arena, proc.root, name), MAX_PROC_FILE, NULL);
}

/* The kernel checks each folder on the way, which is much of the cost of so small a file. */
const char *proc_read_thread(struct proc proc, pid_t pid, pid_t tid, const char *name)
{
	if (tid == pid)
		return proc_read(proc, "%d/%s", pid, name);
	return proc_read(proc, "%d/task/%d/%s", pid, tid, name);
}

bool scan_columns(const char *text, uint64_t *columns, size_t count)
{
	for (size_t i = 0; text && i < count; i++)
		text = scan_u64(text + strspn(text, " \t"), &columns[i]);
	return text;
}

bool status_has_capability(const char *status, int capability)
{
	const char *line = status ? strstr(status, "CapEff:") : NULL;

	return line && strtoull(line + strlen("CapEff:"), NULL, 16) >> capability & 1;
}

uint64_t number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);
	uint64_t number;

	if (!at || !scan_columns(at + strlen(label), &number, 1))
		return 0;
	return number;
}

uint64_t from_ticks(uint64_t ticks)
{
	return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* The coarse clocks move at each tick. */
uint64_t tick_length(void)
{
	struct timespec step = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &step);
	return (uint64_t)step.tv_nsec;
}

bool proc_task_stat(struct proc proc, pid_t pid, pid_t tid, struct task_stat *stat)
{
	if (tid)
		return task_stat_parse(proc_read(proc, "%d/task/%d/stat", pid, tid), stat);
	return task_stat_parse(proc_read(proc, "%d/stat", pid), stat);
}

bool task_stat_parse(const char *text, struct task_stat *stat)
{
	uint64_t field[STAT_CPU + 1] = { 0 };
	char state = 0;

	if (!text)
		return false;
	text = strrchr(text, ')'); /* the name before it may hold anything */
	for (int i = STAT_STATE; text && i <= STAT_CPU; i++) {
		text = strchr(text + 1, ' ');
		if (text && i == STAT_STATE)
			state = text[1];
		if (text)
			scan_u64(text + 1, &field[i]); /* those that matter are never negative */
	}
	if (!text)
		return false;
	*stat = (struct task_stat){
		.state = state,
		.parent = (pid_t)field[STAT_PARENT],
		.threads = (unsigned)field[STAT_THREADS],
		.cpu = (unsigned)field[STAT_CPU],
		.major_faults = field[STAT_MAJOR_FAULTS],
		.born = field[STAT_BORN],
		.own.times.user = from_ticks(field[STAT_USER]),
		.own.times.system = from_ticks(field[STAT_SYSTEM]),
		.own.faults = field[STAT_MINOR_FAULTS] + field[STAT_MAJOR_FAULTS],
		.reaped.times.user = from_ticks(field[STAT_REAPED_USER]),
		.reaped.times.system = from_ticks(field[STAT_REAPED_SYSTEM]),
		.reaped.faults = field[STAT_REAPED_MINOR_FAULTS] + field[STAT_REAPED_MAJOR_FAULTS],
	};
	return true;
}

static uint64_t from_timeval(struct timeval time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
}

struct usage usage_from(const struct rusage *usage)
{
	return (struct usage){
		.times.user = from_timeval(usage->ru_utime),
		.times.system = from_timeval(usage->ru_stime),
		.faults = (uint64_t)(usage->ru_minflt + usage->ru_majflt),
	};
}
