/*
 * The processes that a target of tasks stands for, as inherited perf events see it: its own, and
 * those that they start from now on, but not the children that they have already.
 *
 * The family is found in /proc, so it is only as fresh as its last update. A member stays one when
 * it is orphaned. A process that is born and orphaned between two updates is missed, unless someone
 * who knows of it calls family_add_birth().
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

struct family {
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
struct family *family_new(struct arena *arena, struct proc proc, const struct target *target);
/* `exit_usage` is the workload's if it has been reaped, and otherwise NULL. */
void family_update(struct family *family, bool counting, const struct rusage *exit_usage);
/* Whether an update that is not needed now would keep their cost to about 1% of a CPU. */
bool family_is_rested(const struct family *family);
/* Take in a process of the family that updates may not find. */
void family_add_birth(struct family *family, pid_t pid, pid_t root);
/* Whether a target is all the threads of its family, so that `used` is the target's own. */
bool family_is_whole_target(const struct target *target);
/*
 * Whether the family used so much more than perf events saw of it, in `counted` nanoseconds, that
 * the kernel must have stopped counting a member.
 */
bool family_was_missed(const struct family *family, uint64_t counted);
/* How far the times that the family has used may be off, as /proc rounds them to ticks. */
uint64_t family_doubt(const struct family *family);
