/*
 * The processes that a target of tasks stands for, as inherited perf events see it: its own, and
 * those that they start from now on, but not the children that they have already.
 *
 * The process tree is found in /proc, so it is only as fresh as its last update. A member stays one
 * when it is orphaned. A process that is born and orphaned between two updates is missed, unless
 * someone who knows of it calls process_tree_add_birth().
 */
#pragma once

#include "tool/proc.h"

struct member {
	pid_t pid;
	pid_t root;    /* the target's process that it is, or descends from */
	bool left_out; /* a child from before; known only so as to discount it when it is reaped */
	bool seen;     /* `stat` has been read */
	struct task_stat stat;
};

typedef VEC(struct member) member_list;

struct process_tree {
	member_list members; /* a parent before its children */
	struct usage used;   /* by the members, between updates that were told to count */

	/* Private. */
	const struct target *target;
	struct proc proc;
	struct map by_pid;
	struct arena *latest, *spare; /* the members' arena, and that of the next update */
	struct usage yet_to_move;
	bool has_ticks;		  /* `used` rests on more than the exit usage */
	bool has_strangers_usage; /* a child that was left out has been reaped by a member */
	uint64_t rested_at;
};

/* What is read goes into `proc`'s arena, which the caller may reset between calls. */
struct process_tree *process_tree_new(struct arena *arena, struct proc proc,
				      const struct target *target);
/* `exit_usage` is the workload's if it has been reaped, and otherwise NULL. */
void process_tree_update(struct process_tree *tree, bool counting, const struct rusage *exit_usage);
/* Whether an update that is not needed now would keep their cost to about 1% of a CPU. */
bool process_tree_is_rested(const struct process_tree *tree);
/* Take in a process of the process tree that updates may not find. */
void process_tree_add_birth(struct process_tree *tree, pid_t pid, pid_t root);
/* Whether a target is all the threads of its process tree, so that `used` is the target's own. */
bool process_tree_is_whole_target(const struct target *target);
/*
 * Whether the process tree used so much more than perf events saw of it, in `counted` nanoseconds,
 * that the kernel must have stopped counting a member.
 */
bool process_tree_was_missed(const struct process_tree *tree, uint64_t counted);
/* How far the times that the process tree has used may be off, as /proc rounds them to ticks. */
uint64_t process_tree_doubt(const struct process_tree *tree);
