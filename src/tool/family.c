#include "tool/family.h"

#include "base/text.h"
#include "count/system.h"

/* Reading a file takes about 10 microseconds. */
#define REST_PER_FILE MILLISECOND
/* No page fault is handled more quickly than this, in nanoseconds. */
#define QUICKEST_FAULT 250
/* A workload's usage starts at its fork, and its counting only at its exec. */
#define TIME_BEFORE_EXEC (5 * MILLISECOND)
#define FAULTS_BEFORE_EXEC 1000

static const char *key_of(struct arena *arena, pid_t pid)
{
	return arena_printf(arena, "%d", pid);
}

static void add_member(struct family *family, struct member member)
{
	if (map_add(family->latest, &family->by_pid, key_of(family->latest, member.pid)))
		PUSH(family->latest, family->members, member);
}

/* Returns the number of files read. */
static size_t add_children(struct family *family, struct member parent, bool left_out)
{
	struct proc proc = family->proc;
	pid_list children = { 0 };
	size_t files = 0;

	if (parent.pid != parent.root || target_has_process(family->target, parent.pid)) {
		files = process_children(proc.arena, proc.root, parent.pid, &children);
	} else {
		EACH(thread, family->target->threads)
			if (thread->pid == parent.pid)
				files += thread_children(proc.arena, proc.root, thread, &children);
	}
	EACH(child, children)
		add_member(family, (struct member){ .pid = *child,
						    .root = parent.root,
						    .left_out = left_out });
	return files;
}

struct family *family_new(struct arena *arena, struct proc proc, const struct target *target)
{
	struct family *family = NEW(arena, struct family);
	size_t roots;

	family->target = target;
	family->proc = proc;
	family->latest = arena_child(arena);
	family->spare = arena_child(arena);
	EACH(thread, target->threads)
		add_member(family, (struct member){ .pid = thread->pid, .root = thread->pid });
	if (target->kind != TARGET_THREADS)
		return family;

	roots = family->members.count;
	for (size_t i = 0; target->inherit && i < roots; i++)
		add_children(family, family->members.at[i], true);
	family_update(family, false, NULL);
	family->rested_at = 0;
	return family;
}

static struct usage usage_of(const struct task_stat *stat)
{
	return usage_plus(stat->own, stat->reaped);
}

/* What has changed in one update. */
struct change {
	struct usage gained;
	struct usage moved; /* the part of that which was only handed to a parent by its child */
};

/* Returns whether the process is still there. */
static bool reread(struct family *family, struct member *member, struct change *change)
{
	struct task_stat now;

	if (!proc_task_stat(family->proc, member->pid, 0, &now))
		return false;
	if (member->seen && now.born != member->stat.born)
		return false;
	if (!member->left_out)
		change->gained = usage_plus(change->gained,
					    usage_excess(usage_of(&now), usage_of(&member->stat)));
	family->has_ticks |= cpu_total(usage_of(&now).times) > 0;
	member->stat = now;
	member->seen = true;
	return true;
}

/*
 * When a process is reaped, all that it ever used is added to its parent's figures. What was seen
 * of it before must not count again. `heirs` holds the members whose figures reach the family's.
 */
static void bury(struct family *family, const struct member *member, struct map *heirs,
		 struct change *change)
{
	struct arena *scratch = family->proc.arena;

	if (!map_get(heirs, key_of(scratch, member->stat.parent)))
		return;
	change->moved = usage_plus(change->moved, usage_of(&member->stat));
	family->has_strangers_usage |= member->left_out;
	map_add(scratch, heirs, key_of(scratch, member->pid));
}

/* Read the members again, and keep those that are left. */
static void review_members(struct family *family, const struct rusage *exit_usage,
			   struct change *change)
{
	struct arena *scratch = family->proc.arena, *arena = family->spare;
	member_list before = family->members, gone = { 0 };
	struct map heirs = { 0 };

	arena_reset(arena);
	family->spare = family->latest;
	family->latest = arena;
	family->members = (member_list){ 0 };
	family->by_pid = (struct map){ 0 };
	EACH(member, before) {
		if (exit_usage && member->pid == member->root) {
			change->gained = usage_plus(change->gained, usage_from(exit_usage));
			change->moved = usage_plus(change->moved, usage_of(&member->stat));
		} else if (reread(family, member, change)) {
			add_member(family, *member);
		} else {
			PUSH(scratch, gone, *member);
			continue;
		}
		if (!member->left_out)
			map_add(scratch, &heirs, key_of(scratch, member->pid));
	}
	EACH(member, gone)
		bury(family, member, &heirs, change);
}

void family_update(struct family *family, bool counting, const struct rusage *exit_usage)
{
	struct change change = { 0 };
	size_t files = family->members.count, known;

	review_members(family, exit_usage, &change);
	known = family->members.count;
	/* The list grows as it is walked, so the newcomers' children are found too. */
	for (size_t i = 0; family->target->inherit && i < family->members.count; i++) {
		if (i >= known)
			reread(family, &family->members.at[i], &change);
		if (!family->members.at[i].left_out)
			files += add_children(family, family->members.at[i], false);
	}
	/* A child that is reaped just after its parent was read shows there only next time. */
	change.gained = usage_excess(change.gained, family->yet_to_move);
	family->yet_to_move = usage_excess(change.moved, change.gained);
	if (counting)
		family->used = usage_plus(family->used, usage_excess(change.gained, change.moved));
	family->rested_at = system_now() + files * REST_PER_FILE;
}

bool family_is_rested(const struct family *family)
{
	return system_now() >= family->rested_at;
}

void family_add_birth(struct family *family, pid_t pid, pid_t root)
{
	add_member(family, (struct member){ .pid = pid, .root = root });
}

bool family_is_whole_target(const struct target *target)
{
	if (target->kind == TARGET_WORKLOAD)
		return target->inherit;
	EACH(thread, target->threads)
		if (!thread->with_process)
			return false;
	return target->kind == TARGET_THREADS && target->inherit;
}

uint64_t family_doubt(const struct family *family)
{
	enum {
		TIMES_IN_STAT = 4
	};
	uint64_t processes = 0;

	EACH(member, family->members)
		processes += member->pid == member->root || member->left_out;
	return from_ticks(TIMES_IN_STAT * MAX(processes, 1));
}

/*
 * Perf events end before a process gives back its memory, so they always see somewhat less than its
 * usage; but giving back takes less time than taking did. Page faults show a loss that is too short
 * to show in ticks.
 */
bool family_was_missed(const struct family *family, uint64_t counted)
{
	struct usage used = family->used;
	uint64_t doubt = family->has_ticks ? family_doubt(family) : 0;

	if (family->has_strangers_usage)
		return false;
	if (cpu_total(used.times) > 2 * counted + TIME_BEFORE_EXEC + doubt)
		return true;
	return excess(used.faults, FAULTS_BEFORE_EXEC) * QUICKEST_FAULT > counted;
}
