/* Functions with known shares of the work. The arguments are steps, each a word and a number. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Not static, so that the compiler makes no copies under other names. */
#define NAMED(function)                                       \
	__attribute__((noinline)) void function(long number); \
	void function(long number)

static void require(int condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(EXIT_FAILURE);
}

static long microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* These are macros so that the line, too, is that of the function which uses them. */
#define WORK(turns)                                         \
	for (volatile int turn = 0; turn < (turns); turn++) \
	continue
#define SPIN(ms)                                                             \
	for (long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 1000 * (ms); \
	     microseconds(CLOCK_THREAD_CPUTIME_ID) < end;)                   \
	WORK(500000)

NAMED(touch)
{
	long size = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, (size_t)(number * size), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	madvise(memory, (size_t)(number * size), MADV_NOHUGEPAGE);
	for (long i = 0; i < number; i++)
		((volatile char *)memory)[i * size] = 1; /* the line that faults */
	munmap(memory, (size_t)(number * size));
}

NAMED(spin)
{
	SPIN(number); /* the line that spins */
}

NAMED(other)
{
	SPIN(number);
	__asm__ volatile("nop"); /* or the linker may make one function of the two */
}

NAMED(caller)
{
	spin(number);
	__asm__ volatile(""); /* keeps that a call */
}

NAMED(call_getppid)
{
	while (number--)
		syscall(SYS_getppid);
}

NAMED(tick)
{
	while (microseconds(CLOCK_MONOTONIC) % number < number / 4)
		WORK(2000);
}

NAMED(tock)
{
	while (microseconds(CLOCK_MONOTONIC) % number >= number / 4)
		WORK(2000);
}

/* For a second, tick has the first quarter of every period and tock has the rest. */
static void beat(long period)
{
	for (long round = 0; round < 1000000 / period; round++) {
		tick(period);
		tock(period);
	}
}

/* Prints the thread's id, then waits for a byte or the end of the input. */
static void wait_for_input(long unused)
{
	char byte;

	(void)unused;
	dprintf(STDOUT_FILENO, "%ld\n", syscall(SYS_gettid));
	require(read(STDIN_FILENO, &byte, 1) >= 0, "read");
}

/* The remaining steps are run by each of `count` children in turn, and not by the parent. */
static void in_children(long count)
{
	while (count--) {
		pid_t child = fork();

		if (!child)
			return;
		require(child > 0 && waitpid(child, NULL, 0) == child, "fork");
	}
	exit(EXIT_SUCCESS);
}

static const struct {
	const char *word;
	void (*run)(long);
} steps[] = {
	{ "touch", touch },	     { "spin", spin },
	{ "other", other },	     { "caller", caller },
	{ "getppid", call_getppid }, { "beat", beat },
	{ "wait", wait_for_input },  { "children", in_children },
};

static void *run_steps(void *words);

static void *run_named(void *words)
{
	prctl(PR_SET_NAME, *(char **)words);
	return run_steps((char **)words + 1);
}

static void *run_steps(void *words)
{
	for (char **word = words; word[0] && word[1]; word += 2) {
		size_t i = 0, count = sizeof(steps) / sizeof(*steps);
		pthread_t thread;

		if (!strcmp(word[0], "thread")) { /* of that name, which runs the remaining steps */
			require(!pthread_create(&thread, NULL, run_named, word + 1), "thread");
			pthread_join(thread, NULL);
			break;
		}
		while (i < count && strcmp(steps[i].word, word[0]) != 0)
			i++;
		require(i < count, word[0]);
		steps[i].run(strtol(word[1], NULL, 10));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		run_steps(argv + 1);
	return EXIT_SUCCESS;
}
