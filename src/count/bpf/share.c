/* --bpf-counters: this run's own program credits shared counters to its tasks or cgroups. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "count/bpf/pool.h"

#define PIDFD_OF_THREAD O_EXCL

static bool check_request(const struct counters *counters, group_refs groups, struct error *error)
{
	if (groups.count > MAX_BPF_EVENTS)
		return FAIL(error, ERROR_FAILED,
			    "BPF counters serve at most %d events, and this needs %zu",
			    MAX_BPF_EVENTS, groups.count);
	if (counters->request.per_thread)
		return FAIL(error, ERROR_FAILED, "BPF counters do not tell threads apart");
	EACH(group, groups)
		if ((*group)->members.at[0]->constraints.rule.quantity == QUANTITY_TOPDOWN ||
		    (*group)->members.at[0]->use.written)
			return FAIL(error, ERROR_FAILED,
				    "BPF counters cannot form the group that %s needs",
				    (*group)->members.at[0]->name);
	return true;
}

static bool load(struct loader *l, struct error *error)
{
	const struct target *target = l->counters->request.target;

	l->settings.events = (__u32)l->groups.count;
	l->settings.by_task = !target_has_cpus(target);
	l->settings.by_cgroup = target->cgroups.count > 0;
	l->settings.inherit = target->inherit;
	for (size_t i = 0; i < l->groups.count; i++) {
		const struct event *event = l->groups.at[i]->members.at[0];
		int map = pool_join(l, event);

		if (map < 0 ||
		    l->bpf_map__reuse_fd(loader_map(l, arena_printf(l->arena, "counters%zu", i)),
					 map))
			return FAIL(error, ERROR_FAILED, "cannot share a counter for %s (%m)%s",
				    event->name, errno == EPERM ? ", which needs root" : "");
	}
	l->bpf_map__set_max_entries(loader_map(l, "sums"),
				    (__u32)(target->cgroups.count + 1) * l->settings.events);
	l->bpf_map__set_max_entries(loader_map(l, "cgroups"), (__u32)MAX(target->cgroups.count, 1));
	if (l->bpf_object__load(l->object) || !loader_store_settings(l) ||
	    !loader_attach(l, "hwmetric_switch") ||
	    (l->settings.by_task && !loader_attach(l, "hwmetric_fork")))
		return FAIL(error, ERROR_FAILED,
			    "the kernel refuses the BPF program that shares counters (%s)",
			    loader_complaint(l));
	return true;
}

static bool mark_threads(const struct loader *l, struct error *error)
{
	const struct target *target = l->counters->request.target;

	EACH(thread, target->threads) {
		__u32 mark = thread->with_process ? MARK_PROCESS : MARK_THREAD;
		int fd, cause;

		if (thread->with_process && thread->tid != thread->pid)
			continue;
		fd = (int)syscall(SYS_pidfd_open, (long)thread->tid,
				  (long)(thread->tid == thread->pid ? 0 : PIDFD_OF_THREAD));
		cause = fd < 0 || l->bpf_map_update_elem(loader_map_fd(l, "tasks"), &fd, &mark,
							 BPF_ANY)
				? errno
				: 0;
		if (fd >= 0)
			close(fd);
		errno = cause;
		if (cause)
			return FAIL(error, ERROR_FAILED, "cannot mark thread %d for BPF (%m)",
				    thread->tid);
	}
	return true;
}

/* In version 2 a cgroup's id is its inode number. */
static bool mark_cgroups(const struct loader *l, struct error *error)
{
	const struct target *target = l->counters->request.target;
	__u32 slot = 0;

	EACH(cgroup, target->cgroups) {
		struct statfs volume;
		struct stat status;

		slot++;
		if (statfs(cgroup->path, &volume) || volume.f_type != CGROUP2_SUPER_MAGIC ||
		    stat(cgroup->path, &status))
			return FAIL(error, ERROR_FAILED,
				    "BPF counters need version 2 cgroups, and %s is not one",
				    cgroup->path);
		if (l->bpf_map_update_elem(loader_map_fd(l, "cgroups"), &(__u64){ status.st_ino },
					   &slot, BPF_NOEXIST))
			return FAIL(error, ERROR_FAILED, "cannot mark the cgroup %s for BPF (%m)",
				    cgroup->name);
	}
	return true;
}

static void *open_groups(struct counters *counters, group_refs groups, struct open_failure *failure)
{
	struct error *error = &failure->error;
	struct loader *l = check_request(counters, groups, error)
				   ? loader_open(counters, groups, share_bpf, share_bpf_size, error)
				   : NULL;

	failure->cannot_share =
		!l || !load(l, error) || !mark_threads(l, error) || !mark_cgroups(l, error);
	return failure->cannot_share ? NULL : l;
}

/* A task that has not left its CPU has not been credited yet. */
static void catch_up(const struct loader *l)
{
	const struct count_request *request = &l->counters->request;
	cpuset cpus = target_has_cpus(request->target) ? request->target->cpus
						       : machine_online(request->machine);
	int program = l->bpf_program__fd(loader_program(l, "hwmetric_switch"));

	EACH(cpu, cpus) {
		struct bpf_test_run_opts options = { .sz = sizeof(options),
						     .flags = BPF_F_TEST_RUN_ON_CPU,
						     .cpu = (__u32)*cpu };

		l->bpf_prog_test_run_opts(program, &options);
	}
}

static void enable(void *state, bool on)
{
	struct loader *l = state;

	catch_up(l);
	l->settings.enabled = on;
	loader_store_settings(l);
}

static void read_groups(void *state, uint64_t *cells)
{
	const struct loader *l = state;

	catch_up(l);
	for (__u32 event = 0; event < l->groups.count; event++) {
		const struct group *group = l->groups.at[event];
		bool fetched = false;

		for (size_t i = 0; i < group->sites.count; i++) {
			const struct site *site = &group->sites.at[i];

			if (!i || site->cgroup != site[-1].cgroup)
				fetched = loader_fetch(
					l, (__u32)(site->cgroup + 1) * l->settings.events + event);
			loader_fill(l, fetched, site->cpu, reading_of(cells, group, i));
		}
	}
}

const struct source_ops bpf_shared_source = { open_groups, enable, NULL, read_groups };
