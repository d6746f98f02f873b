#include "machine/tasks.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
	MAX_TASK_FILE = 4096
};

static void take_process(struct task_finder *finder, pid_t pid)
{
	if (id_map_get(&finder->is_taken, (uint64_t)pid))
		return;
	id_map_put(finder->arena, &finder->is_taken, (uint64_t)pid, finder->target);
	PUSH(finder->arena, finder->processes, pid);
}

struct task_finder task_finder_new(struct arena *arena, const char *procfs,
				   const struct target *target)
{
	struct task_finder finder = { .arena = arena, .procfs = procfs, .target = target };

	EACH(thread, target->threads)
		if (thread->with_process)
			take_process(&finder, thread->pid);
	return finder;
}

/* hwmetric itself is never taken, and nor is the command that only times the run. */
static void add_task(struct task_finder *finder, struct arena *scratch, struct listed_task task,
		     task_listing *tasks)
{
	pid_list children = { 0 };

	PUSH(scratch, *tasks, task);
	if (task.pid == getpid() || (!finder->target->inherit && !finder->target->with_children))
		return;
	thread_children(scratch, finder->procfs,
			&(struct thread){ .tid = task.tid, .pid = task.pid }, &children);
	EACH(child, children) {
		if (*child == getpid() || process_is_zombie(scratch, finder->procfs, *child))
			continue;
		if (finder->target->with_children)
			take_process(finder, *child);
		else if (!id_map_get(&finder->is_taken, (uint64_t)*child))
			PUSH(scratch, *tasks, { .tid = *child, .pid = *child });
	}
}

static void add_process(struct task_finder *finder, struct arena *scratch, pid_t pid,
			task_listing *tasks)
{
	strings names;
	uint64_t tid;

	file_list(scratch, arena_printf(scratch, "%s/%d/task", finder->procfs, pid), &names);
	EACH(name, names)
		if (parse_u64(*name, &tid))
			add_task(finder, scratch,
				 (struct listed_task){
					 .tid = (pid_t)tid, .pid = pid, .is_wanted = true },
				 tasks);
}

task_listing tasks_find(struct task_finder *finder, struct arena *scratch)
{
	task_listing tasks = { 0 };

	EACH(thread, finder->target->threads)
		if (!id_map_get(&finder->is_taken, (uint64_t)thread->pid))
			add_task(finder, scratch,
				 (struct listed_task){ .tid = thread->tid,
						       .pid = thread->pid,
						       .is_wanted = true },
				 &tasks);
	/* The list grows as it is walked, so the children's children are found too. */
	for (size_t i = 0; i < finder->processes.count; i++)
		add_process(finder, scratch, finder->processes.at[i], &tasks);
	return tasks;
}

/* Below "task", a file is the thread's own rather than its process's. */
static const char *read_own(struct arena *arena, const char *procfs, pid_t tid, const char *name)
{
	return file_read(arena, arena_printf(arena, "%s/%d/task/%d/%s", procfs, tid, tid, name),
			 MAX_TASK_FILE, NULL);
}

struct thread task_describe(struct arena *arena, const char *procfs, struct listed_task task)
{
	const char *line = or_else(read_own(arena, procfs, task.tid, "comm"), "\n");

	return (struct thread){ .tid = task.tid,
				.pid = task.pid,
				.name = arena_text(arena, line, MAX(strlen(line), 1) - 1),
				.with_process = true };
}

bool task_run_time(struct arena *scratch, const char *procfs, pid_t tid, uint64_t *time)
{
	const char *text = read_own(scratch, procfs, tid, "schedstat");

	return text && scan_u64(text, time);
}

char task_state(struct arena *scratch, const char *procfs, pid_t tid)
{
	const char *stat = read_own(scratch, procfs, tid, "stat");
	const char *name_end = stat ? strrchr(stat, ')') : NULL;

	if (!name_end || !name_end[1])
		return 'X';
	return name_end[2];
}

bool process_is_zombie(struct arena *scratch, const char *procfs, pid_t pid)
{
	strings threads;

	if (task_state(scratch, procfs, pid) != 'Z')
		return false;
	file_list(scratch, arena_printf(scratch, "%s/%d/task", procfs, pid), &threads);
	return threads.count <= 1;
}
