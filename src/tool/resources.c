/*
 * Disk bytes, major faults and the two kinds of context switch: what `time -v` gives, for any
 * target.
 *
 * The machine and cgroups have totals. Tasks have figures for each thread, which go when it does,
 * so they are polled. What a thread used after the last poll is lost, until a workload's usage at
 * its exit makes up for it.
 */
#include "base/text.h"
#include "count/system.h"
#include "tool/controller.h"
#include "tool/tasks.h"

#define POLL_PERIOD (20 * MILLISECOND)
/* Reading a file takes about 10 microseconds, so this keeps the polls to 1% of a CPU. */
#define REST_PER_FILE MILLISECOND

enum resource {
	DISK_READ,
	DISK_WRITTEN,
	MAJOR_FAULTS,
	VOLUNTARY_SWITCHES,
	INVOLUNTARY_SWITCHES,
	RESOURCES
};

enum {
	FIRST_CODE = 0x600, /* plus the resource */
	SECTOR = 512,
	KIB = 1024
};

struct site_resources {
	struct flow flows[RESOURCES];
	struct controller io, memory;
};

struct resources {
	struct tool_group *group;
	bool wanted[RESOURCES];
	struct site_resources *sites;
	struct tasks *tasks; /* NULL if the target is CPUs */
	uint64_t rested_at;
	bool was_stopped;
	bool has_lost; /* tasks have ended, and nothing has made up for them */
};

static const struct reason *refusal(uint64_t code, const struct target *target)
{
	if (target->kind != TARGET_CPUS)
		return refuse_bpf_program(target);
	if (code - FIRST_CODE >= VOLUNTARY_SWITCHES)
		return reason_of(REASON_NEEDS_TASKS);
	return target->all_cpus ? NULL : reason_of(REASON_NOT_BY_CPU);
}

static const struct reason *lack(const struct tool_group *group, uint64_t code)
{
	if (code - FIRST_CODE > DISK_WRITTEN || target_has_cpus(group->target))
		return NULL;
	return proc_read(group->proc, "self/io") ? NULL : reason_of(REASON_NOT_SUPPORTED);
}

static void *open_resources(struct tool_group *group)
{
	struct resources *r = NEW(group->arena, struct resources);

	r->group = group;
	r->sites = NEW_ARRAY(group->arena, struct site_resources, group->sites.count);
	EACH(code, group->codes)
		r->wanted[*code - FIRST_CODE] = true;
	if (!target_has_cpus(group->target)) {
		r->tasks = tasks_new(group, RESOURCES * sizeof(uint64_t));
		if (group->target->kind != TARGET_SELF)
			group->poll_period = POLL_PERIOD;
	}
	for (size_t i = 0; i < group->sites.count; i++) {
		if (!group->sites.at[i].cgroup)
			continue;
		r->sites[i].io = controller_of_site(group, group->sites.at[i], "blkio");
		r->sites[i].memory = controller_of_site(group, group->sites.at[i], "memory");
	}
	return r;
}

static void update_machine(const struct resources *r, struct site_resources *site)
{
	const char *text = proc_read(r->group->proc, "vmstat");
	bool on = r->group->on;

	if (!text || !strstr(text, "\npgpgin "))
		return;
	flow_take(&site->flows[DISK_READ], number_after(text, "\npgpgin ") * KIB, on);
	flow_take(&site->flows[DISK_WRITTEN], number_after(text, "\npgpgout ") * KIB, on);
	flow_take(&site->flows[MAJOR_FAULTS], number_after(text, "\npgmajfault "), on);
}

/* There is a figure for each device. */
static uint64_t sum_after(const char *text, const char *label)
{
	uint64_t sum = 0;

	for (text = strstr(text, label); text; text = strstr(text + 1, label))
		sum += number_after(text, label);
	return sum;
}

static void update_cgroup(const struct resources *r, struct site_resources *site)
{
	struct proc proc = r->group->proc;
	bool on = r->group->on, old = site->io.is_version_1;
	const char *io = controller_read(
		proc, site->io, old ? "blkio.throttle.io_service_bytes_recursive" : "io.stat");
	const char *memory = controller_read(proc, site->memory, "memory.stat");
	const char *faults = site->memory.is_version_1 ? "\ntotal_pgmajfault " : "\npgmajfault ";

	if (io) {
		flow_take(&site->flows[DISK_READ], sum_after(io, old ? " Read " : " rbytes="), on);
		flow_take(&site->flows[DISK_WRITTEN], sum_after(io, old ? " Write " : " wbytes="),
			  on);
	}
	if (memory)
		flow_take(&site->flows[MAJOR_FAULTS], number_after(memory, faults), on);
}

static void take_figure(const struct resources *r, const struct task *task, enum resource resource,
			uint64_t now)
{
	struct flow *flow = &r->sites[task->site].flows[resource];
	uint64_t *last = (uint64_t *)task->memo + resource;

	if (r->group->on)
		flow->total += excess(now, *last);
	flow->known = true;
	*last = now;
}

static void update_task(struct resources *r, const struct task *task)
{
	struct proc proc = r->group->proc;
	const char *io = NULL, *status = NULL;

	if (r->wanted[DISK_READ] || r->wanted[DISK_WRITTEN])
		io = proc_read(proc, "%d/task/%d/io", task->pid, task->tid);
	if (r->wanted[VOLUNTARY_SWITCHES] || r->wanted[INVOLUNTARY_SWITCHES])
		status = proc_read(proc, "%d/task/%d/status", task->pid, task->tid);
	r->tasks->files_read += !!io + 2 * !!status;
	take_figure(r, task, MAJOR_FAULTS, task->stat.major_faults);
	if (io) {
		take_figure(r, task, DISK_READ, number_after(io, "\nread_bytes:"));
		take_figure(r, task, DISK_WRITTEN, number_after(io, "\nwrite_bytes:"));
	}
	if (status) {
		take_figure(r, task, VOLUNTARY_SWITCHES,
			    number_after(status, "\nvoluntary_ctxt_switches:"));
		take_figure(r, task, INVOLUNTARY_SWITCHES,
			    number_after(status, "\nnonvoluntary_ctxt_switches:"));
	}
}

/* The usage is of the whole run and every descendant, so it holds only if all that was counted. */
static void make_up_from_usage(struct resources *r)
{
	const struct tool_group *group = r->group;
	const struct rusage *usage = group->usage;
	const uint64_t totals[RESOURCES] = {
		[DISK_READ] = (uint64_t)usage->ru_inblock * SECTOR,
		[DISK_WRITTEN] = (uint64_t)usage->ru_oublock * SECTOR,
		[MAJOR_FAULTS] = (uint64_t)usage->ru_majflt,
		[VOLUNTARY_SWITCHES] = (uint64_t)usage->ru_nvcsw,
		[INVOLUNTARY_SWITCHES] = (uint64_t)usage->ru_nivcsw,
	};

	if (!group->start_on_exec || r->was_stopped || !group->target->inherit)
		return;
	for (size_t i = 0; i < RESOURCES; i++) {
		r->sites[0].flows[i].total = MAX(r->sites[0].flows[i].total, totals[i]);
		r->sites[0].flows[i].known = true;
	}
	r->has_lost = false;
}

static void update_tasks(struct resources *r)
{
	tasks_update(r->tasks);
	EACH(each, r->tasks->all) {
		const struct task *task = *each;

		if (!task->is_gone && task->may_have_run)
			update_task(r, task);
		/* A zombie was seen whole. */
		r->has_lost |= task->is_gone && task->stat.state != 'Z' && r->group->on;
	}
	r->rested_at = system_now() + r->tasks->files_read * REST_PER_FILE;
	if (r->group->usage)
		make_up_from_usage(r);
}

static void update(void *state)
{
	struct resources *r = state;

	if (r->tasks) {
		update_tasks(r);
		return;
	}
	for (size_t i = 0; i < r->group->sites.count; i++) {
		if (r->group->sites.at[i].cgroup)
			update_cgroup(r, &r->sites[i]);
		else
			update_machine(r, &r->sites[i]);
	}
}

static void enable(void *state, bool on)
{
	struct resources *r = state;

	update(r);
	r->was_stopped |= !on;
	/* No look is due before the one at a workload's end. */
	r->group->look_at = on && r->tasks ? UINT64_MAX : 0;
}

static void poll_tasks(void *state)
{
	struct resources *r = state;

	if (r->tasks && system_now() >= r->rested_at)
		update_tasks(r);
}

static struct tool_outcome read_resources(void *state, size_t index, uint64_t *values)
{
	const struct resources *r = state;
	const struct site_resources *site = &r->sites[index];
	struct tool_outcome outcome = { 0 };

	EACH(code, r->group->codes) {
		*values++ = site->flows[*code - FIRST_CODE].total;
		outcome.absent |= !site->flows[*code - FIRST_CODE].known;
	}
	if (outcome.absent && r->group->sites.at[index].cgroup)
		outcome.why = reason_of(REASON_NO_CGROUP_FILE);
	else if (!outcome.absent && r->has_lost)
		outcome.why = reason_of(REASON_ENDED_UNSEEN);
	return outcome;
}

const struct provider resource_provider = {
	.codes = { { .first = FIRST_CODE, .count = RESOURCES } },
	.places = TOOL_EACH_THREAD,
	.is_undivided = true,
	.refusal = refusal,
	.lack = lack,
	.open = open_resources,
	.enable = enable,
	.poll = poll_tasks,
	.look = update,
	.update = update,
	.read = read_resources,
};
