/* What is counted: CPUs, perhaps for some cgroups only, or threads. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "machine/machine.h"

enum target_kind {
	TARGET_WORKLOAD, /* a command that we start */
	TARGET_THREADS,	 /* threads that are running already */
	TARGET_SELF,	 /* the calling thread */
	TARGET_CPUS,
	TARGET_BPF_PROGRAM, /* CPUs, while a BPF program runs on them */
};

struct thread {
	pid_t tid, pid;
	const char *name;
	bool with_process; /* its whole process is counted, with the threads yet to come */
	bool inherits;	   /* it has the events of another of the target's, and needs none */
};

typedef VEC(struct thread) thread_list;
typedef VEC(pid_t) pid_list;

struct cgroup {
	const char *name, *path;
};

struct target {
	enum target_kind kind;
	cpuset cpus;
	bool all_cpus;	 /* -a was given, or implied */
	bool every_task; /* the threads are all those of the machine */
	bool is_example; /* it stands for whichever target suits an event, as in a listing */
	bool is_watched; /* it is counted for months, perhaps as one of thousands */
	bool inherit;
	bool with_children; /* the descendants that the threads have already are taken too */
	thread_list threads;
	VEC(struct cgroup) cgroups;
	const char *bpf_program;
	size_t children_left_out; /* that the threads had already, and that are not among them */
};

/* A target as the user gave it. Each string may be NULL. */
struct target_request {
	const char *cpus, *pids, *tids, *bpf_program;
	strings cgroups;
	bool cgroups_are_patterns, allow_no_cgroups, is_watched;
	bool all_cpus, every_thread, no_inherit, has_workload, self;
	bool by_process; /* with `every_thread`: their readings will be summed by process */
	bool children;	 /* the descendants that the tasks have already, too */
};

static inline bool target_has_cpus(const struct target *target)
{
	return target->kind == TARGET_CPUS || target->kind == TARGET_BPF_PROGRAM;
}

bool target_find(struct arena *arena, struct machine *machine, const struct target_request *request,
		 struct target *target, struct error *error);
/* Whether all of a process is counted, rather than some of its threads. */
bool target_has_process(const struct target *target, pid_t pid);
/* Where the hierarchy that has the perf_event controller is mounted, or NULL. */
const char *cgroup_root(struct arena *arena, struct machine *machine);
