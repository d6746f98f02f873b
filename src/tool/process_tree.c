#include "tool/process_tree.h"

#include "base/text.h"
#include "count/system.h"
#include "machine/tasks.h"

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

static void add_member(struct process_tree *tree, struct member member)
{
	if (map_add(tree->latest, &tree->by_pid, key_of(tree->latest, member.pid)))
		PUSH(tree->latest, tree->members, member);
}

/* Returns the number of files read. */
static size_t add_children(struct process_tree *tree, struct member parent, bool left_out)
{
	struct proc proc = tree->proc;
	pid_list children = { 0 };
	size_t files = 0;

	if (parent.pid != parent.root || target_has_process(tree->target, parent.pid)) {
		files = process_children(proc.arena, proc.root, parent.pid, &children);
	} else {
		EACH(thread, tree->target->threads)
			if (thread->pid == parent.pid)
				files += thread_children(proc.arena, proc.root, thread, &children);
	}
	EACH(child, children)
		add_member(tree, (struct member){ .pid = *child,
						  .root = parent.root,
						  .left_out = left_out });
	return files;
}

struct process_tree *process_tree_new(struct arena *arena, struct proc proc,
				      const struct target *target)
{
	struct process_tree *tree = NEW(arena, struct process_tree);
	size_t roots;

	tree->target = target;
	tree->proc = proc;
	tree->latest = arena_child(arena);
	tree->spare = arena_child(arena);
	EACH(thread, target->threads)
		add_member(tree, (struct member){ .pid = thread->pid, .root = thread->pid });
	if (target->kind != TARGET_THREADS)
		return tree;

	roots = tree->members.count;
	for (size_t i = 0; target->inherit && i < roots; i++)
		add_children(tree, tree->members.at[i], true);
	process_tree_update(tree, false, NULL);
	tree->rested_at = 0;
	return tree;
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
static bool reread(struct process_tree *tree, struct member *member, struct change *change)
{
	struct task_stat now;

	if (!proc_task_stat(tree->proc, member->pid, 0, &now))
		return false;
	if (member->seen && now.born != member->stat.born)
		return false;
	if (!member->left_out)
		change->gained = usage_plus(change->gained,
					    usage_excess(usage_of(&now), usage_of(&member->stat)));
	tree->has_ticks |= cpu_total(usage_of(&now).times) > 0;
	member->stat = now;
	member->seen = true;
	return true;
}

/*
 * When a process is reaped, all that it ever used is added to its parent's figures. What was seen
 * of it before must not count again. `heirs` holds the members whose figures reach the process
 * tree's.
 */
static void bury(struct process_tree *tree, const struct member *member, struct map *heirs,
		 struct change *change)
{
	struct arena *scratch = tree->proc.arena;

	if (!map_get(heirs, key_of(scratch, member->stat.parent)))
		return;
	change->moved = usage_plus(change->moved, usage_of(&member->stat));
	tree->has_strangers_usage |= member->left_out;
	map_add(scratch, heirs, key_of(scratch, member->pid));
}

/* Read the members again, and keep those that are left. */
static void review_members(struct process_tree *tree, const struct rusage *exit_usage,
			   struct change *change)
{
	struct arena *scratch = tree->proc.arena, *arena = tree->spare;
	member_list before = tree->members, gone = { 0 };
	struct map heirs = { 0 };

	arena_reset(arena);
	tree->spare = tree->latest;
	tree->latest = arena;
	tree->members = (member_list){ 0 };
	tree->by_pid = (struct map){ 0 };
	EACH(member, before) {
		if (exit_usage && member->pid == member->root) {
			change->gained = usage_plus(change->gained, usage_from(exit_usage));
			change->moved = usage_plus(change->moved, usage_of(&member->stat));
		} else if (reread(tree, member, change)) {
			add_member(tree, *member);
		} else {
			PUSH(scratch, gone, *member);
			continue;
		}
		if (!member->left_out)
			map_add(scratch, &heirs, key_of(scratch, member->pid));
	}
	EACH(member, gone)
		bury(tree, member, &heirs, change);
}

void process_tree_update(struct process_tree *tree, bool counting, const struct rusage *exit_usage)
{
	struct change change = { 0 };
	size_t files = tree->members.count, known;

	review_members(tree, exit_usage, &change);
	known = tree->members.count;
	/* The list grows as it is walked, so the newcomers' children are found too. */
	for (size_t i = 0; tree->target->inherit && i < tree->members.count; i++) {
		if (i >= known)
			reread(tree, &tree->members.at[i], &change);
		if (!tree->members.at[i].left_out)
			files += add_children(tree, tree->members.at[i], false);
	}
	/* A child that is reaped just after its parent was read shows there only next time. */
	change.gained = usage_excess(change.gained, tree->yet_to_move);
	tree->yet_to_move = usage_excess(change.moved, change.gained);
	if (counting)
		tree->used = usage_plus(tree->used, usage_excess(change.gained, change.moved));
	tree->rested_at = system_now() + files * REST_PER_FILE;
}

bool process_tree_is_rested(const struct process_tree *tree)
{
	return system_now() >= tree->rested_at;
}

void process_tree_add_birth(struct process_tree *tree, pid_t pid, pid_t root)
{
	add_member(tree, (struct member){ .pid = pid, .root = root });
}

bool process_tree_is_whole_target(const struct target *target)
{
	if (target->kind == TARGET_WORKLOAD)
		return target->inherit;
	EACH(thread, target->threads)
		if (!thread->with_process)
			return false;
	return target->kind == TARGET_THREADS && target->inherit;
}

uint64_t process_tree_doubt(const struct process_tree *tree)
{
	enum {
		TIMES_IN_STAT = 4
	};
	uint64_t processes = 0;

	EACH(member, tree->members)
		processes += member->pid == member->root || member->left_out;
	return from_ticks(TIMES_IN_STAT * MAX(processes, 1));
}

/*
 * Perf events end before a process gives back its memory, so they always see somewhat less than its
 * usage; but giving back takes less time than taking did. Page faults show a loss that is too short
 * to show in ticks.
 */
bool process_tree_was_missed(const struct process_tree *tree, uint64_t counted)
{
	struct usage used = tree->used;
	uint64_t doubt = tree->has_ticks ? process_tree_doubt(tree) : 0;

	if (tree->has_strangers_usage)
		return false;
	if (cpu_total(used.times) > 2 * counted + TIME_BEFORE_EXEC + doubt)
		return true;
	return excess(used.faults, FAULTS_BEFORE_EXEC) * QUICKEST_FAULT > counted;
}
