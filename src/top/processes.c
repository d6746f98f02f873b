#include "top/processes.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "count/system.h"
#include "machine/tasks.h"
#include "top/threads.h"

static bool may_count_others(struct proc proc)
{
	const char *status = proc_read(proc, "self/status");

	return !geteuid() || status_has_capability(status, CAP_PERFMON) ||
	       status_has_capability(status, CAP_SYS_ADMIN);
}

struct process_table *process_table_new(struct arena *arena, const struct scan_request *request,
					void (*forget)(struct ledger *ledger))
{
	struct process_table *table = NEW(arena, struct process_table);

	*table = (struct process_table){
		.arena = arena,
		.proc = { .arena = arena_child(arena), .root = request->machine->procfs },
		.request = request,
		.forget = forget,
		.own_id = gettid(),
	};
	table->lacks_schedule = kernel_lacks_schedule(table->proc);
	table->sees_all = may_count_others(table->proc) || request->only.count;
	if (!table->sees_all)
		NOTE(request->notes, REASON_OWN_PROCESSES);
	return table;
}

static void drop_process(struct process_table *table, struct top_process *process)
{
	threads_drop_all(table, process);
	arena_free(process->arena);
}

static bool has_pending_thread(const struct top_process *process)
{
	EACH(thread, process->threads)
		if (thread_is_pending(*thread))
			return true;
	return false;
}

uint64_t task_age(const struct task_stat *stat)
{
	bool is_read;

	return excess(clock_read(CLOCK_BOOTTIME, &is_read), from_ticks(stat->born));
}

/* One that is older may be new to us because it has become the user's. */
static bool was_born_in(const struct top_process *process, uint64_t span)
{
	return task_age(&process->stat) <= span + 2 * from_ticks(1);
}

/* False if it is gone, or another has its id. */
static bool scan_process(struct process_table *table, struct top_process *process)
{
	uint64_t now = system_now(), born = process->stat.born, name = text_hash(process->name);
	bool is_new = !process->stat.state, is_there, is_zero;
	uint64_t on_cpu = clock_read(process->clock, &is_there);

	threads_drop_past(table, process);
	process->span = process->scanned_at ? now - process->scanned_at : 0;
	process->scanned_at = now;
	process->gain = excess(on_cpu, process->on_cpu);
	process->has_news = is_new || on_cpu != process->on_cpu || has_pending_thread(process);
	process->on_cpu = on_cpu;
	if (!is_there || !process->has_news)
		return is_there;
	if (!task_stat_with_name(proc_read(table->proc, "%d/stat", process->pid), &process->stat,
				 process->name))
		return false;
	if (!is_new && process->stat.born != born)
		return false;
	is_zero = is_new && (!process->span || !was_born_in(process, process->span));
	if (is_zero)
		process->span = process->gain = 0;
	threads_scan(table, process, is_zero, text_hash(process->name) != name);
	return true;
}

static bool is_shown(const struct process_table *table, pid_t pid)
{
	struct stat status;

	if (table->sees_all)
		return true;
	return !stat(arena_printf(table->proc.arena, "%s/%d", table->proc.root, pid), &status) &&
	       status.st_uid == geteuid();
}

/* NULL if it is gone already, or is not to be shown. */
static struct top_process *welcome(struct process_table *table, pid_t pid)
{
	struct top_process *process;
	struct arena *arena;
	clockid_t clock;

	if (!is_shown(table, pid) || clock_getcpuclockid(pid, &clock))
		return NULL;
	arena = arena_child(table->arena);
	process = NEW(arena, struct top_process);
	*process = (struct top_process){
		.arena = arena, .pid = pid, .clock = clock, .scanned_at = table->scanned_at
	};
	if (scan_process(table, process))
		return process;
	drop_process(table, process);
	return NULL;
}

static int by_pid(const void *a, const void *b)
{
	const struct top_process *const *x = a, *const *y = b;

	return COMPARE((*x)->pid, (*y)->pid);
}

static void scan_known(struct process_table *table)
{
	size_t kept = 0;

	EACH(process, table->all) {
		if (scan_process(table, *process))
			table->all.at[kept++] = *process;
		else
			drop_process(table, *process);
	}
	table->all.count = kept;
}

static void scan_newcomers(struct process_table *table, struct arena *scratch)
{
	size_t known = table->all.count;
	pid_list pids = table->request->only;

	if (!pids.count)
		pids = processes_all(scratch, table->proc.root);
	else if (table->scanned_at) /* whatever has one of those ids now is another process */
		return;
	EACH(pid, pids) {
		struct top_process wanted = { .pid = *pid }, *process = &wanted;

		if (known && bsearch(&process, table->all.at, known, sizeof(process), by_pid))
			continue;
		process = welcome(table, *pid);
		if (process)
			PUSH(table->arena, table->all, process);
	}
	if (table->all.count > known)
		SORT(scratch, table->all, by_pid);
}

void process_table_scan(struct process_table *table)
{
	struct arena *scratch = arena_child(table->arena);
	uint64_t start = system_now();

	scan_known(table);
	scan_newcomers(table, scratch);
	table->scanned_at = start;
	arena_reset(table->proc.arena);
	arena_free(scratch);
}
