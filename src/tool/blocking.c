/*
 * /proc/TID/syscall gives a blocked thread's system call with its arguments, which tell a mutex
 * from a condition variable and a pipe from a socket. It needs the right to trace the thread.
 * Without that, or for a call that is not known here, the name of the kernel function in wchan has
 * to do.
 */
#include "tool/blocking.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"

enum {
	ARGUMENTS = 6,
	PAGE_FAULT = -1, /* it is in no system call */
	CONTENDED = 2,	 /* the state of a mutex with waiters, in glibc and Rust */
	LINK_ROOM = 64
};

struct call {
	long number;
	uint64_t arguments[ARGUMENTS];
};

struct obstacles {
	bool is_denied, has_woken;
	bool is_named; /* by wchan */
};

/* The ways to wait, of which each has one cause and one claim. */
enum way {
	WAY_UNKNOWN,
	WAY_DISK,
	WAY_LOCK,
	WAY_CONDITION,
	WAY_TIMED_CONDITION,
	WAY_IPC,
	WAY_INNER_IPC,
	WAY_SLEEP,
	WAY_CHILD,
	WAY_SIGNAL,
	WAY_STOPPED,
};

static const struct blocking ways[] = {
	[WAY_UNKNOWN] = { .cause = BLOCKED_UNKNOWN, .claim = CLAIM_IDLE },
	[WAY_DISK] = { .cause = BLOCKED_ON_DISK, .claim = CLAIM_WORK },
	[WAY_LOCK] = { .cause = BLOCKED_ON_LOCK, .claim = CLAIM_WORK },
	[WAY_CONDITION] = { .cause = BLOCKED_ON_LOCK, .claim = CLAIM_IDLE },
	[WAY_TIMED_CONDITION] = { .cause = BLOCKED_ON_TIMER, .claim = CLAIM_IDLE },
	[WAY_IPC] = { .cause = BLOCKED_ON_IPC, .claim = CLAIM_OUTSIDE },
	[WAY_INNER_IPC] = { .cause = BLOCKED_ON_IPC, .claim = CLAIM_IDLE },
	[WAY_SLEEP] = { .cause = BLOCKED_ON_TIMER, .claim = CLAIM_OUTSIDE },
	[WAY_CHILD] = { .cause = BLOCKED_UNKNOWN, .claim = CLAIM_PARENT, .is_parent = true },
	[WAY_SIGNAL] = { .cause = BLOCKED_ON_TIMER, .claim = CLAIM_PARENT },
	[WAY_STOPPED] = { .cause = BLOCKED_UNKNOWN, .claim = CLAIM_OUTSIDE, .is_stopped = true },
};

/* Parts of the names of kernel functions. The first that matches decides. */
static const struct {
	char part[16];
	enum way way;
} functions[] = {
	{ "refrigerator", WAY_STOPPED },
	{ "freezer", WAY_STOPPED },
	{ "nanosleep", WAY_SLEEP },
	{ "do_wait", WAY_CHILD },
	{ "vfork", WAY_CHILD },
	{ "kernel_clone", WAY_CHILD },
	{ "sigsuspend", WAY_SIGNAL },
	{ "sigtimedwait", WAY_SIGNAL },
	{ "pause", WAY_SIGNAL },
	{ "futex", WAY_CONDITION },
	{ "locks_", WAY_LOCK },
	{ "flock", WAY_LOCK },
	{ "setlk", WAY_LOCK },
	{ "semtimedop", WAY_LOCK },
	{ "rwsem", WAY_LOCK },
	{ "mutex", WAY_LOCK },
	{ "mmap_", WAY_LOCK },
	{ "lock_mm", WAY_LOCK },
	{ "vma_start", WAY_LOCK },
	{ "pipe", WAY_IPC },
	{ "fifo", WAY_IPC },
	{ "wait_for_partn", WAY_IPC },
	{ "poll", WAY_IPC },
	{ "select", WAY_IPC },
	{ "unix_", WAY_IPC },
	{ "sk_", WAY_IPC },
	{ "sock", WAY_IPC },
	{ "inet_", WAY_IPC },
	{ "more_packets", WAY_IPC },
	{ "wait_woken", WAY_IPC },
	{ "tty", WAY_IPC },
	{ "eventfd", WAY_IPC },
	{ "msgrcv", WAY_IPC },
	{ "timerfd", WAY_SLEEP },
	{ "folio", WAY_DISK },
	{ "on_page", WAY_DISK },
	{ "lock_page", WAY_DISK },
	{ "buffer", WAY_DISK },
	{ "io_schedule", WAY_DISK },
	{ "io_wait", WAY_DISK },
	{ "blk", WAY_DISK },
	{ "bio_", WAY_DISK },
	{ "dio", WAY_DISK },
	{ "rq_qos", WAY_DISK },
	{ "dirty_pages", WAY_DISK },
	{ "wb_wait", WAY_DISK },
	{ "jbd2", WAY_DISK },
	{ "ext4", WAY_DISK },
	{ "transaction", WAY_DISK },
	{ "xfs", WAY_DISK },
	{ "xlog", WAY_DISK },
	{ "btrfs", WAY_DISK },
	{ "nfs", WAY_DISK },
	{ "rpc_wait", WAY_DISK },
	{ "getevents", WAY_DISK },
	{ "read_events", WAY_DISK },
};

/* False if the kernel will not say, or the thread has woken since its state was read. */
static bool read_call(struct proc proc, const struct task *task, struct call *call,
		      struct obstacles *obstacles)
{
	const char *text = proc_read_thread(proc, task->pid, task->tid, "syscall");
	uint64_t columns[1 + ARGUMENTS + 1]; /* the last is the stack pointer */

	obstacles->is_denied = !text && (errno == EACCES || errno == EPERM);
	obstacles->has_woken = text && starts_with(text, "running");
	if (text && starts_with(text, "-1")) {
		call->number = PAGE_FAULT;
		return true;
	}
	if (!scan_columns(text, columns, LENGTH(columns)))
		return false;
	/* A 32-bit program numbers its calls differently. */
	if (sizeof(long) > sizeof(uint32_t) && columns[1 + ARGUMENTS] <= UINT32_MAX)
		return false;
	call->number = (long)columns[0];
	memcpy(call->arguments, columns + 1, sizeof(call->arguments));
	return true;
}

static enum way way_of_function(struct proc proc, const struct task *task, bool *is_named)
{
	const char *name = proc_read_thread(proc, task->pid, task->tid, "wchan");

	*is_named = name && *name && !same(name, "0");
	for (size_t i = 0; *is_named && i < LENGTH(functions); i++)
		if (strstr(name, functions[i].part))
			return functions[i].way;
	return WAY_UNKNOWN;
}

/* Mutexes, condition variables and joins all wait on a futex, but expect different values in it. */
static enum way way_of_futex(const struct call *call)
{
	int operation = (int)call->arguments[1], command = operation & FUTEX_CMD_MASK;
	uint32_t expected = (uint32_t)call->arguments[2];
	bool has_timeout = call->arguments[3];

	if (command == FUTEX_LOCK_PI)
		return WAY_LOCK;
	/* musl's mutexes and robust ones set the top bit. */
	if (command == FUTEX_WAIT && !has_timeout &&
	    (expected == CONTENDED || (expected & FUTEX_WAITERS && expected != UINT32_MAX)))
		return WAY_LOCK;
	if (operation == FUTEX_WAIT_BITSET_PRIVATE && !has_timeout && expected == CONTENDED)
		return WAY_LOCK;
	/* A join expects the other thread's id, in a futex that is never private. */
	if (!(operation & FUTEX_PRIVATE_FLAG) && expected > CONTENDED)
		return WAY_CHILD;
	return has_timeout ? WAY_TIMED_CONDITION : WAY_CONDITION;
}

static const char *descriptor_name(struct proc proc, const char *process, uint64_t fd)
{
	const char *path = arena_printf(proc.arena, "%s/%s/fd/%d", proc.root, process, (int)fd);
	char *name = arena_alloc(proc.arena, 1, LINK_ROOM + 1);

	return readlink(path, name, LINK_ROOM) > 0 ? name : NULL;
}

/* A pipe that the program did not get from us is its own, and so is the other end. */
static enum way way_of_descriptor(struct proc proc, const struct task *task, uint64_t fd)
{
	const char *name = descriptor_name(proc, arena_printf(proc.arena, "%d", task->pid), fd);

	if (name && strstr(name, "[timerfd]"))
		return WAY_SLEEP;
	if (!name || !starts_with(name, "pipe:"))
		return WAY_IPC;
	for (uint64_t own = STDIN_FILENO; own <= STDERR_FILENO; own++)
		if (same(name, descriptor_name(proc, "self", own)))
			return WAY_IPC;
	return WAY_INNER_IPC;
}

static bool is_transfer(long number)
{
	return number == SYS_read || number == SYS_readv || number == SYS_write ||
	       number == SYS_writev || number == SYS_splice;
}

static bool is_file_work(long number)
{
	static const long calls[] = {
		PAGE_FAULT,    SYS_pread64,	    SYS_pwrite64,   SYS_preadv,
		SYS_pwritev,   SYS_fsync,	    SYS_fdatasync,  SYS_sync,
		SYS_syncfs,    SYS_msync,	    SYS_openat,	    SYS_unlinkat,
		SYS_ftruncate, SYS_fallocate,	    SYS_getdents64, SYS_statx,
		SYS_sendfile,  SYS_copy_file_range,
	};

	for (size_t i = 0; i < LENGTH(calls); i++)
		if (calls[i] == number)
			return true;
	return is_transfer(number);
}

/* With no descriptors, select and poll are ways to sleep. */
static enum way way_of_call(const struct call *call)
{
	switch (call->number) {
	case SYS_futex:
		return way_of_futex(call);
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		return WAY_SLEEP;
#ifdef SYS_select
	case SYS_select:
#endif
	case SYS_pselect6:
		return (int)call->arguments[0] ? WAY_IPC : WAY_SLEEP;
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_ppoll:
		if ((int)call->arguments[1])
			return WAY_IPC;
		return call->arguments[2] ? WAY_SLEEP : WAY_SIGNAL;
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
#ifdef SYS_accept
	case SYS_accept:
#endif
	case SYS_epoll_pwait:
	case SYS_accept4:
	case SYS_connect:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_mq_timedreceive:
	case SYS_mq_timedsend:
		return WAY_IPC;
	case SYS_flock:
	case SYS_fcntl:
		return WAY_LOCK;
	case SYS_wait4:
	case SYS_waitid:
		return WAY_CHILD;
#ifdef SYS_pause
	case SYS_pause:
#endif
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		return WAY_SIGNAL;
	default:
		return WAY_UNKNOWN;
	}
}

static enum way way_of(struct proc proc, const struct task *task, struct obstacles *obstacles)
{
	bool is_interruptible = task->stat.state == 'S';
	struct call call = { 0 };
	bool has_call = read_call(proc, task, &call, obstacles);
	enum way way = WAY_UNKNOWN;

	if (has_call && is_interruptible && is_transfer(call.number))
		return way_of_descriptor(proc, task, call.arguments[0]);
	if (has_call && is_interruptible)
		way = way_of_call(&call);
	if (way != WAY_UNKNOWN)
		return way;
	way = way_of_function(proc, task, &obstacles->is_named);
	if (way == WAY_UNKNOWN && has_call && !is_interruptible && is_file_work(call.number))
		return WAY_DISK;
	return way;
}

/* Even one that is not counted, as under -i. */
static bool has_any_child(struct proc proc, const struct task *task)
{
	const char *children;

	if (task->has_children)
		return true;
	children = proc_read(proc, "%d/task/%d/children", task->pid, task->tid);
	return children && *children;
}

struct blocking blocking_of(struct proc proc, const struct task *task)
{
	struct blocking blocking;
	struct obstacles obstacles = { 0 };
	enum way way;

	if (task_has_ended(task))
		return (struct blocking){ .cause = BLOCKED_UNKNOWN, .claim = CLAIM_NONE };
	if (task->stat.state == 'T' || task->stat.state == 't')
		return ways[WAY_STOPPED];
	way = way_of(proc, task, &obstacles);
	/* A parent, such as make, mostly listens to its children. */
	if (task->has_children && way == WAY_IPC)
		way = WAY_INNER_IPC;
	if (way == WAY_SIGNAL && has_any_child(proc, task))
		way = WAY_CHILD;
	blocking = ways[way];
	blocking.is_hidden = obstacles.is_denied && !obstacles.is_named;
	blocking.was_missed = obstacles.has_woken && way == WAY_UNKNOWN;
	return blocking;
}
