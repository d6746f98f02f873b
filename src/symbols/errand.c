#include "symbols/errand.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "base/cpuset.h"
#include "machine/tasks.h"

struct errand {
	errand_work *work;
	void *state;
	pthread_t thread;
	jmp_buf guard;
	struct arena *arena;
	bool is_running, succeeded;
};

static void *run(void *context)
{
	struct errand *errand = context;

	if (setjmp(errand->guard))
		return NULL;
	errand->arena = arena_new(&errand->guard);
	if (!errand->arena)
		return NULL;
	errand->work(errand->arena, errand->state);
	errand->succeeded = true;
	return NULL;
}

bool errand_finish(struct errand *errand)
{
	if (!errand)
		return false;
	if (errand->is_running)
		pthread_join(errand->thread, NULL);
	errand->is_running = false;
	return errand->succeeded;
}

static void release(void *context)
{
	struct errand *errand = context;

	errand_finish(errand);
	arena_free(errand->arena);
}

/* Signals are for the main thread, which waits for them. */
struct errand *errand_start(struct arena *owner, errand_work *work, void *state)
{
	struct errand *errand = CLONE(owner, (&(struct errand){ .work = work, .state = state }));
	sigset_t all, before;

	arena_defer(owner, release, errand);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errand->is_running = !pthread_create(&errand->thread, NULL, run, errand);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return errand->is_running ? errand : NULL;
}

/* We are one of the tasks that can run, and are about to sleep. */
bool has_spare_cpu(struct arena *arena)
{
	struct arena *scratch = arena_child(arena);
	uint64_t runnable = task_load(scratch, "/proc").runnable;
	size_t size = CPU_ALLOC_SIZE(MAX_CPUS);
	cpu_set_t *allowed = arena_alloc(scratch, 1, size);
	bool has_spare = false;

	if (runnable && !sched_getaffinity(0, size, allowed))
		has_spare = runnable <= (uint64_t)CPU_COUNT_S(size, allowed);
	arena_free(scratch);
	return has_spare;
}
