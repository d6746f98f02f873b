#include "machine/tasks.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
	MAX_TASK_FILE = 4096,
	MAX_CHILDREN_FILE = 16 << 20
};

static void add_ids(struct arena *arena, strings names, pid_list *ids)
{
	uint64_t id;

	EACH(name, names)
		if (parse_u64(*name, &id))
			PUSH(arena, *ids, (pid_t)id);
}

static pid_list ids_in(struct arena *arena, const char *folder)
{
	pid_list ids = { 0 };
	strings names;

	file_list(arena, folder, &names);
	add_ids(arena, names, &ids);
	return ids;
}

pid_list processes_all(struct arena *arena, const char *procfs)
{
	return ids_in(arena, procfs);
}

pid_list process_threads(struct arena *arena, const char *procfs, pid_t pid)
{
	return ids_in(arena, arena_printf(arena, "%s/%d/task", procfs, pid));
}

size_t thread_children(struct arena *arena, const char *procfs, const struct thread *thread,
		       pid_list *children)
{
	const char *path =
		arena_printf(arena, "%s/%d/task/%d/children", procfs, thread->pid, thread->tid);
	const char *text = file_read(arena, path, MAX_CHILDREN_FILE, NULL);

	add_ids(arena, text_split(arena, text, " "), children);
	return 1;
}

size_t process_children(struct arena *arena, const char *procfs, pid_t pid, pid_list *children)
{
	pid_list tids = process_threads(arena, procfs, pid);

	EACH(tid, tids)
		thread_children(arena, procfs, &(struct thread){ .tid = *tid, .pid = pid },
				children);
	return 1 + tids.count;
}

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
		if (*child == getpid() || process_has_ended(scratch, finder->procfs, *child))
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
	pid_list tids = process_threads(scratch, finder->procfs, pid);

	EACH(tid, tids) {
		struct listed_task task = { .tid = *tid, .pid = pid, .is_wanted = true };

		add_task(finder, scratch, task, tasks);
	}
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

bool thread_has_ended(struct arena *scratch, const char *procfs, pid_t tid)
{
	char state = task_state(scratch, procfs, tid);

	return state == 'Z' || state == 'X';
}

/* The first thread can end before the rest, and stays listed until they have. */
bool process_has_ended(struct arena *scratch, const char *procfs, pid_t pid)
{
	return thread_has_ended(scratch, procfs, pid) &&
	       process_threads(scratch, procfs, pid).count <= 1;
}

/* After three averages, the file has "runnable/all last_id". */
struct task_load task_load(struct arena *arena, const char *procfs)
{
	struct arena *scratch = arena_child(arena);
	const char *path = file_join(scratch, procfs, "loadavg");
	strings fields = text_split(scratch, file_read(scratch, path, MAX_TASK_FILE, NULL), " /");
	struct task_load load = { 0 };

	if (fields.count > 5) {
		parse_u64(fields.at[3], &load.runnable);
		parse_u64(fields.at[5], &load.last_id);
	}
	arena_free(scratch);
	return load;
}
