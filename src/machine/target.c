#include "machine/target.h"

#include <limits.h>
#include <regex.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/tasks.h"

enum {
	MAX_PROC_FILE = 16 << 20,
	LINKS_OF_A_LEAF = 2 /* a folder has one more for each folder in it */
};

static bool find_cpus(struct arena *arena, struct machine *machine, const char *list,
		      struct target *target, struct error *error)
{
	cpuset online = machine_online(machine);

	target->cpus = online;
	if (!list)
		return true;
	if (!cpuset_parse(arena, list, &target->cpus) || !target->cpus.count)
		return FAIL(error, ERROR_USAGE,
			    "'%s' is not a list of CPUs; the online CPUs are %s", list,
			    cpuset_format(arena, online));
	EACH(cpu, target->cpus) {
		if (cpuset_has(online, *cpu))
			continue;
		error_set(error, ERROR_USAGE, "CPU %d is not online; the online CPUs are %s", *cpu,
			  cpuset_format(arena, online));
		error->perf_says = "No supported events found.";
		return false;
	}
	return true;
}

struct thread_search {
	struct arena *arena;
	const char *procfs;
	struct target *target;
	struct map seen;
};

static bool add_thread(struct thread_search *search, pid_t tid, bool with_process)
{
	struct arena *arena = search->arena;
	const char *number = arena_printf(arena, "%d", tid);
	const char *folder = file_join(arena, search->procfs, number);
	const char *status =
		file_read(arena, file_join(arena, folder, "status"), MAX_PROC_FILE, NULL);
	const char *group = status ? strstr(status, "\nTgid:\t") : NULL;
	size_t size;
	const char *name = file_read(arena, file_join(arena, folder, "comm"), MAX_PROC_FILE, &size);
	uint64_t process;

	if (!name || !group || !scan_u64(group + strlen("\nTgid:\t"), &process))
		return false;
	if (map_add(arena, &search->seen, number))
		PUSH(arena, search->target->threads,
		     { .tid = tid,
		       .pid = (pid_t)process,
		       .name = arena_text(arena, name, size ? size - 1 : 0),
		       .with_process = with_process });
	return true;
}

static bool add_process(struct thread_search *search, pid_t pid)
{
	pid_list tids = process_threads(search->arena, search->procfs, pid);
	bool found = false;

	EACH(tid, tids)
		found |= add_thread(search, *tid, true);
	return found;
}

static bool add_listed(struct thread_search *search, const char *list, bool processes,
		       struct error *error)
{
	strings ids = text_split(search->arena, list, ", \n");
	const char *what = processes ? "process" : "thread";

	if (list && !ids.count)
		return FAIL(error, ERROR_USAGE, "the list of %s ids is empty", what);
	EACH(id, ids) {
		uint64_t number;
		bool found;

		if (!parse_u64(*id, &number) || number > INT_MAX)
			return FAIL(error, ERROR_USAGE, "'%s' is not a %s id", *id, what);
		if (processes)
			found = add_process(search, (pid_t)number);
		else
			found = add_thread(search, (pid_t)number, false);
		if (!found)
			return FAIL(error, ERROR_FAILED, "there is no %s %d", what, (int)number);
	}
	return true;
}

bool target_has_process(const struct target *target, pid_t pid)
{
	if (target->kind == TARGET_WORKLOAD)
		return true;
	EACH(thread, target->threads)
		if (thread->pid == pid && thread->with_process)
			return true;
	return false;
}

/* Perf events pass only to children that are born later. hwmetric itself is never taken. */
static void find_children(struct thread_search *search, bool take)
{
	struct target *target = search->target;

	/* The list grows as it is walked, so the children's children are found too. */
	for (size_t i = 0; i < target->threads.count; i++) {
		pid_list children = { 0 };

		thread_children(search->arena, search->procfs, &target->threads.at[i], &children);
		EACH(child, children) {
			const char *pid = arena_printf(search->arena, "%d", *child);

			if (*child == getpid() ||
			    process_has_ended(search->arena, search->procfs, *child))
				continue;
			if (take)
				add_process(search, *child);
			else if (!map_get(&search->seen, pid))
				target->children_left_out++;
		}
	}
}

static int by_tid(const void *a, const void *b)
{
	const struct thread *x = a, *y = b;

	return COMPARE(x->tid, y->tid);
}

static bool find_threads(struct arena *arena, struct machine *machine,
			 const struct target_request *request, struct target *target,
			 struct error *error)
{
	struct thread_search search = { .arena = arena,
					.procfs = or_else(machine->procfs, "/proc"),
					.target = target };
	pid_list everyone = { 0 };

	target->kind = TARGET_THREADS;
	target->with_children = request->children;
	target->every_task = !request->pids && !request->tids;
	if (target->every_task)
		everyone = processes_all(arena, search.procfs);
	EACH(pid, everyone)
		add_process(&search, *pid);
	if (!add_listed(&search, request->pids, true, error) ||
	    !add_listed(&search, request->tids, false, error))
		return false;
	if (request->children &&
	    !file_exists(file_join(arena, search.procfs, "thread-self/children")))
		return FAIL(error, ERROR_FAILED,
			    "--children needs a kernel that lists them (CONFIG_PROC_CHILDREN)");
	if (request->children || (target->inherit && !target->every_task))
		find_children(&search, request->children);
	if (!target->threads.count)
		return FAIL(error, ERROR_FAILED, "%s lists no threads", search.procfs);
	SORT(arena, target->threads, by_tid);
	return true;
}

const char *cgroup_root(struct arena *arena, struct machine *machine)
{
	strings lines = text_split(arena, machine_read(machine, "proc/mounts"), "\n");
	const char *unified = NULL;

	EACH(line, lines) {
		strings words = text_split(arena, *line, " ");

		if (words.count < 4)
			continue;
		if (same(words.at[2], "cgroup") &&
		    strings_have(text_split(arena, words.at[3], ","), "perf_event"))
			return words.at[1];
		if (same(words.at[2], "cgroup2") && !unified)
			unified = words.at[1];
	}
	return unified;
}

static void list_cgroups(struct arena *arena, const char *root, const char *name, strings *all)
{
	strings children;

	file_list(arena, file_join(arena, root, name), &children);
	EACH(child, children) {
		const char *path = *name ? file_join(arena, name, *child) : *child;
		struct stat status;

		if (stat(file_join(arena, root, path), &status) || !S_ISDIR(status.st_mode))
			continue;
		PUSH(arena, *all, path);
		if (status.st_nlink != LINKS_OF_A_LEAF)
			list_cgroups(arena, root, path, all);
	}
}

struct cgroup_search {
	struct arena *arena;
	const char *root;
	struct target *target;
	struct map seen;
	bool are_patterns;
	strings all; /* listed when a pattern first needs it */
};

static void add_cgroup(struct cgroup_search *search, const char *name)
{
	const char *key = name;

	if (search->are_patterns) /* else events refer to each spelling */
		key = text_join(search->arena, text_split(search->arena, name, "/"), "/");
	if (*name && map_add(search->arena, &search->seen, key))
		PUSH(search->arena, search->target->cgroups,
		     { .name = name, .path = file_join(search->arena, search->root, name) });
}

static void free_pattern(void *compiled)
{
	regfree(compiled);
}

/* A pattern must match a whole path, in its case. Returns whether it matched any. */
static bool add_matching_cgroups(struct cgroup_search *search, const char *pattern)
{
	regex_t *compiled = NEW(search->arena, regex_t);
	bool found = false;

	if (*pattern == '/')
		pattern++;
	if (!pattern_is_valid(pattern) || regcomp(compiled, pattern, REG_EXTENDED))
		return false;
	arena_defer(search->arena, free_pattern, compiled);
	if (!search->all.count)
		list_cgroups(search->arena, search->root, "", &search->all);
	EACH(name, search->all) {
		regmatch_t match;

		if (regexec(compiled, *name, 1, &match, 0) || match.rm_so || (*name)[match.rm_eo])
			continue;
		add_cgroup(search, *name);
		found = true;
	}
	return found;
}

static bool find_cgroups(struct arena *arena, struct machine *machine,
			 const struct target_request *request, struct target *target,
			 struct error *error)
{
	const char *root = cgroup_root(arena, machine);
	struct cgroup_search search = { .arena = arena,
					.root = root,
					.target = target,
					.are_patterns = request->cgroups_are_patterns };

	if (!root)
		return FAIL(error, ERROR_FAILED, "no cgroup file system is mounted");
	EACH(name, request->cgroups) {
		bool found = file_is_folder(file_join(arena, root, *name));

		if (found)
			add_cgroup(&search, *name);
		else if (request->cgroups_are_patterns)
			found = add_matching_cgroups(&search, *name);
		if (!found && !request->allow_no_cgroups)
			return FAIL(error, ERROR_FAILED, "there is no cgroup '%s' in %s", *name,
				    root);
	}
	return true;
}

bool target_find(struct arena *arena, struct machine *machine, const struct target_request *request,
		 struct target *target, struct error *error)
{
	bool tasks = request->pids || request->tids;
	bool cpus = request->all_cpus || request->cpus || request->cgroups.count;

	*target = (struct target){ .inherit = !request->no_inherit && !request->self,
				   .is_watched = request->is_watched,
				   .bpf_program = request->bpf_program };
	if (tasks && (request->cgroups.count || request->bpf_program))
		return FAIL(error, ERROR_INVALID, "-p and -t cannot be used with a cgroup or -b");
	if (request->cpus && (tasks || request->every_thread))
		return FAIL(
			error, ERROR_INVALID,
			"-C cannot be used with -p, -t, --per-thread or --per-process: a thread is counted on every CPU");
	if (request->tids && request->by_process)
		return FAIL(error, ERROR_INVALID,
			    "-t counts only part of a process; use -p, or --per-thread");
	if (request->children && !tasks)
		return FAIL(error, ERROR_INVALID, "--children needs -p or -t");
	if (request->bpf_program && request->cgroups.count)
		return FAIL(error, ERROR_INVALID, "-b cannot be used with a cgroup");
	if (tasks ||
	    (request->every_thread && !request->cgroups.count && (cpus || !request->has_workload)))
		return find_threads(arena, machine, request, target, error);
	if (request->self || (request->has_workload && !cpus && !request->bpf_program)) {
		target->kind = request->self ? TARGET_SELF : TARGET_WORKLOAD;
		PUSH(arena, target->threads, { .pid = request->self ? getpid() : 0, .name = "" });
		return true;
	}
	target->kind = request->bpf_program ? TARGET_BPF_PROGRAM : TARGET_CPUS;
	target->all_cpus = request->all_cpus || !request->cpus;
	if (!find_cpus(arena, machine, request->cpus, target, error))
		return false;
	return !request->cgroups.count || find_cgroups(arena, machine, request, target, error);
}
