/*
 * A process that makes threads in one of several ways, and knows how many calls of getppid() they
 * make. It prints a line when it has begun. The calls start at a line on standard input; when they
 * are done it prints their number, and at the end of its input it exits.
 *
 *     burst N     makes N threads as fast as it can, which each wait for the line
 *     churn N     N threads keep making short-lived ones
 *     chain N     N chains, in which each thread starts its successor and ends
 *     family N    the same with processes, each of which waits for its successor
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CALLS = 10,
	TURNS = 50, /* of a churn or a chain, once the calls have started */
	MOST_GENERATIONS = 300,
	STACK = 1 << 17
};

static struct {
	atomic_bool go;
	atomic_long calls, unfinished;
} * shared;
static int gate[2];

static void make_calls(void)
{
	for (int i = 0; i < CALLS; i++)
		syscall(SYS_getppid);
	shared->calls += CALLS;
}

static pthread_t start(void *(*run)(void *), long argument, int detach_state)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK);
	pthread_attr_setdetachstate(&attributes, detach_state);
	while (pthread_create(&thread, &attributes, run, (void *)argument))
		usleep(1000);
	pthread_attr_destroy(&attributes);
	return thread;
}

static void *wait_and_call(void *unused)
{
	char byte;

	if (read(gate[0], &byte, 1) < 0)
		err(EXIT_FAILURE, "read");
	make_calls();
	shared->unfinished--;
	return unused;
}

static void *burst(void *count)
{
	for (long i = 0; i < (long)count; i++)
		start(wait_and_call, 0, PTHREAD_CREATE_DETACHED);
	return NULL;
}

static void *call_if_due(void *is_due)
{
	if (is_due)
		make_calls();
	return NULL;
}

static void *churn(void *unused)
{
	for (int turns = 0; turns < TURNS;) {
		bool is_due = shared->go;

		pthread_join(start(call_if_due, is_due, PTHREAD_CREATE_JOINABLE), NULL);
		turns += is_due;
	}
	shared->unfinished--;
	return unused;
}

static void *chain(void *turns)
{
	bool is_due = shared->go;

	if (is_due)
		make_calls();
	if ((long)turns + is_due < TURNS)
		start(chain, (long)turns + is_due, PTHREAD_CREATE_DETACHED);
	else
		shared->unfinished--;
	return NULL;
}

static void *family(void *unused)
{
	if (fork())
		return unused;
	close(gate[1]);
	for (int born = 1; born < MOST_GENERATIONS && !shared->go; born++) {
		usleep(500);
		shared->unfinished++;
		if (fork())
			break;
	}
	wait_and_call(NULL);
	wait(NULL);
	_exit(EXIT_SUCCESS);
}

/* A thread that has said that it is done, or has been joined, is still there for a moment. */
static bool is_alone(void)
{
	struct stat threads;

	return stat("/proc/self/task", &threads) || threads.st_nlink <= 3;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (!count || shared == MAP_FAILED || pipe(gate))
		errx(EXIT_FAILURE, "usage: threads burst|churn|chain|family N");
	shared->unfinished = count;
	puts("begun");
	fflush(stdout);
	if (strcmp(argv[1], "burst") == 0) {
		start(burst, count, PTHREAD_CREATE_DETACHED);
		count = 0;
	}
	while (count--) {
		if (strcmp(argv[1], "family") == 0)
			family(NULL);
		else
			start(strcmp(argv[1], "churn") == 0 ? churn : chain, 0,
			      PTHREAD_CREATE_DETACHED);
	}
	getchar();
	shared->go = true;
	close(gate[1]);
	while (shared->unfinished || !is_alone())
		usleep(1000);
	printf("%ld\n", (long)shared->calls);
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return EXIT_SUCCESS;
}
