/*
 * memory_*: levels in bytes, summed over a process's process tree, or over all processes. A process
 * that has ended shows nothing, so a process tree is polled, and keeps its last reading.
 */
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "count/system.h"
#include "tool/births.h"

#define POLL_PERIOD (50 * MILLISECOND)
/* A wrapper, such as a shell, outlives the program that it ran by at most about this long. */
#define WIND_DOWN (500 * MILLISECOND)

enum {
	FIRST_STATM = 0x300,  /* plus the column of statm */
	FIRST_ROLLUP = 0x400, /* plus the index in rollup_lines */
	PEAK_RSS = 0x500,

	STATM_COLUMNS = 7,
	PRIVATE_CLEAN = 8,
	PRIVATE_DIRTY = 9,
	USS = 22, /* has no line: it is the sum of those two */
	ROLLUP_VALUES,
	KIB = 1024
};

static const char *const rollup_lines[USS] = {
	"\nRss:",
	"\nPss:",
	"\nPss_Dirty:",
	"\nPss_Anon:",
	"\nPss_File:",
	"\nPss_Shmem:",
	"\nShared_Clean:",
	"\nShared_Dirty:",
	"\nPrivate_Clean:",
	"\nPrivate_Dirty:",
	"\nReferenced:",
	"\nAnonymous:",
	"\nKSM:",
	"\nLazyFree:",
	"\nAnonHugePages:",
	"\nShmemPmdMapped:",
	"\nFilePmdMapped:",
	"\nShared_Hugetlb:",
	"\nPrivate_Hugetlb:",
	"\nSwap:",
	"\nSwapPss:",
	"\nLocked:",
};

struct footprint {
	uint64_t statm[STATM_COLUMNS], rollup[ROLLUP_VALUES], peak;
	uint64_t largest; /* the resident size of a process, read with its peak */
	unsigned processes;
	bool denied; /* some process could not be read, for want of permission */
};

struct site_memory {
	bool known;
	struct footprint latest;
	struct footprint fuller; /* the last reading before one of its processes ended */
	uint64_t fuller_until;
	uint64_t largest_seen; /* while counting */
};

struct memory {
	const struct tool_group *group;
	bool needs_statm, needs_rollup, needs_peak;
	struct site_memory *sites;
	struct process_tree *tree; /* NULL if the target is CPUs */
	struct births *births;
	bool was_stopped;
	bool usage_has_others; /* the workload has reaped children that are not counted */
	bool hides_processes;  /* /proc does not list those of other users */
};

static const struct reason *refusal(uint64_t code, const struct target *target)
{
	if (target->kind == TARGET_BPF_PROGRAM)
		return refuse_bpf_program(target);
	if (target->cgroups.count)
		return reason_of(REASON_NOT_FOR_CGROUP);
	if (code == PEAK_RSS && target->kind == TARGET_CPUS)
		return reason_of(REASON_PEAKS_DO_NOT_ADD);
	return NULL;
}

static bool is_rollup(uint64_t code)
{
	return code >= FIRST_ROLLUP && code < FIRST_ROLLUP + ROLLUP_VALUES;
}

/* As far as our own smaps_rollup shows. */
static const struct reason *lack(const struct tool_group *group, uint64_t code)
{
	const char *own;

	if (!is_rollup(code) || code == FIRST_ROLLUP + USS)
		return NULL;
	own = proc_read(group->proc, "self/smaps_rollup");
	if (!own || strstr(own, rollup_lines[code - FIRST_ROLLUP]))
		return NULL;
	return reason_of(REASON_NOT_SUPPORTED);
}

static size_t descriptors(struct machine *machine, const struct target *target, size_t sites)
{
	(void)sites;
	return target_has_cpus(target) ? 0 : births_descriptors(machine, target);
}

static void need_code(struct memory *memory, uint64_t code)
{
	if (code == PEAK_RSS)
		memory->needs_peak = true;
	else if (is_rollup(code))
		memory->needs_rollup = true;
	else
		memory->needs_statm = true;
}

static void *open_memory(struct tool_group *group)
{
	struct memory *memory = NEW(group->arena, struct memory);

	memory->group = group;
	memory->sites = NEW_ARRAY(group->arena, struct site_memory, group->sites.count);
	EACH(code, group->codes)
		need_code(memory, *code);
	if (target_has_cpus(group->target)) {
		memory->hides_processes = !proc_read(group->proc, "1/statm");
		return memory;
	}
	memory->births = births_open(group);
	memory->tree = process_tree_new(group->arena, group->proc, group->target);
	group->poll_period = POLL_PERIOD;
	if (memory->needs_peak && group->target->kind == TARGET_WORKLOAD && !group->target->inherit)
		group->look_at = UINT64_MAX; /* only at the end */
	return memory;
}

static bool read_statm(struct proc proc, pid_t pid, struct footprint *own)
{
	if (!scan_columns(proc_read(proc, "%d/statm", pid), own->statm, STATM_COLUMNS))
		return false;
	for (size_t i = 0; i < STATM_COLUMNS; i++)
		own->statm[i] *= (uint64_t)sysconf(_SC_PAGESIZE);
	return own->statm[0]; /* a zombie's is all zeros */
}

static bool read_rollup(struct proc proc, pid_t pid, struct footprint *own)
{
	const char *text = proc_read(proc, "%d/smaps_rollup", pid);

	if (!text || !*text)
		return false;
	for (size_t i = 0; i < USS; i++)
		own->rollup[i] = number_after(text, rollup_lines[i]) * KIB;
	own->rollup[USS] = own->rollup[PRIVATE_CLEAN] + own->rollup[PRIVATE_DIRTY];
	return true;
}

static bool read_peak(struct proc proc, pid_t pid, struct footprint *own)
{
	const char *text = proc_read(proc, "%d/status", pid);

	if (!text)
		return false;
	own->peak = number_after(text, "\nVmHWM:") * KIB;
	own->largest = number_after(text, "\nVmRSS:") * KIB;
	return own->peak;
}

static bool read_process(const struct memory *memory, pid_t pid, struct footprint *own)
{
	struct proc proc = memory->group->proc;

	if (memory->needs_rollup && !read_rollup(proc, pid, own))
		return false;
	if (memory->needs_peak && !read_peak(proc, pid, own))
		return false;
	return !memory->needs_statm || read_statm(proc, pid, own);
}

/* Once a process's first thread has ended, only the others show its memory. */
static bool read_through_threads(const struct memory *memory, pid_t pid, struct footprint *own)
{
	struct proc proc = memory->group->proc;
	struct task_stat stat;
	strings names;
	uint64_t tid;

	if (!proc_task_stat(proc, pid, pid, &stat) || stat.state != 'Z')
		return false;
	if (!file_list(proc.arena, arena_printf(proc.arena, "%s/%d/task", proc.root, pid), &names))
		return false;
	EACH(name, names)
		if (parse_u64(*name, &tid) && (pid_t)tid != pid &&
		    read_process(memory, (pid_t)tid, own))
			return true;
	return false;
}

/* One that is gone, or a zombie, adds nothing. */
static void add_process(const struct memory *memory, pid_t pid, struct footprint *sum)
{
	struct footprint own = { 0 };

	errno = 0;
	if (!read_process(memory, pid, &own)) {
		bool denied = errno == EACCES || errno == EPERM;

		if (!read_through_threads(memory, pid, &own)) {
			sum->denied |= denied;
			return;
		}
	}
	for (size_t i = 0; i < STATM_COLUMNS; i++)
		sum->statm[i] += own.statm[i];
	for (size_t i = 0; i < ROLLUP_VALUES; i++)
		sum->rollup[i] += own.rollup[i];
	sum->peak = MAX(sum->peak, own.peak);
	sum->largest = MAX(sum->largest, own.largest);
	sum->processes++;
}

static void update_machine(struct memory *memory)
{
	struct proc proc = memory->group->proc;
	struct footprint sum = { .denied = memory->hides_processes };
	strings names;
	uint64_t pid;

	if (!file_list(proc.arena, proc.root, &names))
		return;
	EACH(name, names)
		if (parse_u64(*name, &pid))
			add_process(memory, (pid_t)pid, &sum);
	memory->sites[0].latest = sum;
	memory->sites[0].known = true;
}

static void take_reading(struct site_memory *site, struct footprint now)
{
	uint64_t time = system_now();

	if (now.processes < site->latest.processes && time > site->fuller_until) {
		site->fuller = site->latest;
		site->fuller_until = time + WIND_DOWN;
	} else if (now.processes >= site->fuller.processes) {
		site->fuller_until = 0;
	}
	now.peak = MAX(now.peak, site->latest.peak);
	site->largest_seen = MAX(site->largest_seen, now.largest);
	site->latest = now;
	site->known = true;
}

/* The process tree has ended, so its last reading stands, unless only a wrapper was left by then.
 */
static void keep_last_reading(const struct memory *memory, struct site_memory *site)
{
	uint64_t peak = site->latest.peak;

	if (system_now() < site->fuller_until)
		site->latest = site->fuller;
	site->latest.peak = peak;
	if (!memory->group->usage || memory->usage_has_others)
		return;
	site->latest.peak = MAX(peak, (uint64_t)memory->group->usage->ru_maxrss * KIB);
	site->known |= !memory->needs_statm && !memory->needs_rollup;
}

static void update_families(struct memory *memory)
{
	const struct tool_group *group = memory->group;

	process_tree_update(memory->tree, false, group->usage);
	for (size_t i = 0; i < group->sites.count; i++) {
		struct site_memory *site = &memory->sites[i];
		struct footprint sum = { 0 };

		EACH(member, memory->tree->members)
			if (member->root == group->sites.at[i].thread->pid && !member->left_out)
				add_process(memory, member->pid, &sum);
		if (sum.processes)
			take_reading(site, sum);
		site->latest.denied |= sum.denied;
		if (!sum.processes || group->usage)
			keep_last_reading(memory, site);
	}
}

/* A level is that of the last moment at which counting was on. */
static void update(void *state)
{
	struct memory *memory = state;

	if (memory->tree)
		births_deliver(memory->births, memory->tree);
	if (!memory->group->on)
		return;
	if (memory->tree)
		update_families(memory);
	else
		update_machine(memory);
}

static void enable(void *state, bool on)
{
	struct memory *memory = state;

	if (on)
		return;
	update(memory);
	memory->was_stopped = true;
}

/* The peak in a workload's exit usage is also that of the children that it has reaped. */
static void look_at_ended_workload(void *state)
{
	struct memory *memory = state;
	const struct tool_group *group = memory->group;
	struct task_stat stat;

	if (proc_task_stat(group->proc, group->target->threads.at[0].pid, 0, &stat))
		memory->usage_has_others = stat.reaped.faults > 0;
}

static void poll_families(void *state)
{
	struct memory *memory = state;

	if (!memory->tree)
		return;
	update(memory);
	/* The births of a long pause must not pile up. */
	if (!memory->group->on && process_tree_is_rested(memory->tree))
		process_tree_update(memory->tree, false, NULL);
}

/* The kernel keeps a process's peak from its start. One that we nearly saw is in our time. */
static bool peak_may_be_uncounted(const struct memory *memory, const struct site_memory *site)
{
	const struct tool_group *group = memory->group;

	if (group->target->kind == TARGET_SELF || (group->start_on_exec && !memory->was_stopped))
		return false;
	return site->latest.peak > site->largest_seen + site->largest_seen / 10;
}

static uint64_t value_of(const struct footprint *footprint, uint64_t code)
{
	if (code == PEAK_RSS)
		return footprint->peak;
	if (is_rollup(code))
		return footprint->rollup[code - FIRST_ROLLUP];
	return footprint->statm[code - FIRST_STATM];
}

static bool read_one_process(struct proc proc, pid_t pid, uint64_t code, uint64_t *value)
{
	struct tool_group group = { .proc = proc };
	struct memory memory = { .group = &group };
	struct footprint own = { 0 };

	need_code(&memory, code);
	add_process(&memory, pid, &own);
	*value = value_of(&own, code);
	return own.processes;
}

static struct tool_outcome read_memory(void *state, size_t index, uint64_t *values)
{
	const struct memory *memory = state;
	const struct site_memory *site = &memory->sites[index];
	struct tool_outcome outcome = { .absent = !site->known };

	EACH(code, memory->group->codes)
		*values++ = value_of(&site->latest, *code);
	if (site->latest.denied) {
		outcome.absent = true;
		outcome.why = reason_of(REASON_OTHERS_MEMORY);
	} else if (site->known && peak_may_be_uncounted(memory, site)) {
		outcome.why = reason_of(REASON_PEAK_OF_LIFETIME);
		outcome.is_of_all = true;
	}
	return outcome;
}

const struct provider memory_provider = {
	.codes = { { .first = FIRST_STATM, .count = STATM_COLUMNS },
		   { .first = FIRST_ROLLUP, .count = ROLLUP_VALUES },
		   { .first = PEAK_RSS, .count = 1 } },
	.places = TOOL_EACH_PROCESS,
	.is_level = true,
	.is_undivided = true,
	.refusal = refusal,
	.lack = lack,
	.descriptors = descriptors,
	.open = open_memory,
	.enable = enable,
	.poll = poll_families,
	.look = look_at_ended_workload,
	.update = update,
	.read = read_memory,
	.read_process = read_one_process,
};
