/* Work of a known size. The arguments are steps, each a word and a number: touch 100 sleep 5. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The tests put their breakpoints here. */
#define WATCHED ((void *)0x10000000)

static void require(int condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(EXIT_FAILURE);
}

static volatile char *map(void *address, size_t size, int flags)
{
	void *memory = mmap(address, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static void touch(long pages)
{
	long size = sysconf(_SC_PAGESIZE);
	volatile char *memory = map(NULL, (size_t)((pages + 1) * size), 0);

	for (long i = 0; i < pages; i++)
		memory[i * size] = 1;
}

static void store(long times)
{
	volatile char *memory = map(WATCHED, 1, MAP_FIXED);

	while (times--)
		*memory = 1;
}

static void call_getppid(long times)
{
	while (times--)
		syscall(SYS_getppid);
}

static void call_getsid(long argument)
{
	syscall(SYS_getsid, argument);
}

static void spin(long milliseconds)
{
	struct timespec used;

	do {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds);
}

static void rest(long milliseconds)
{
	nanosleep(&(struct timespec){ milliseconds / 1000, milliseconds % 1000 * 1000000 }, NULL);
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

/* Leaves a child that has ended unreaped for this long. */
static void linger(long milliseconds)
{
	siginfo_t child;

	require(!waitid(P_ALL, 0, &child, WEXITED | WNOWAIT), "waitid");
	rest(milliseconds);
}

static const struct {
	const char *word;
	void (*run)(long);
} steps[] = {
	{ "touch", touch },
	{ "store", store },
	{ "getppid", call_getppid },
	{ "getsid", call_getsid },
	{ "spin", spin },
	{ "sleep", rest },
	{ "wait", wait_for_input },
	{ "children", in_children },
	{ "linger", linger },
};

static void *run_steps(void *words)
{
	for (char **word = words; word[0] && word[1]; word += 2) {
		size_t i = 0, count = sizeof(steps) / sizeof(*steps);
		pthread_t thread;

		if (!strcmp(word[0], "thread")) { /* runs the remaining steps */
			require(!pthread_create(&thread, NULL, run_steps, word + 2), "thread");
			pthread_join(thread, NULL);
			break;
		}
		if (!strcmp(word[0], "successor")) { /* the same, and this thread ends */
			require(!pthread_create(&thread, NULL, run_steps, word + 2), "thread");
			pthread_exit(NULL);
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
