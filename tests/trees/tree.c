/*
 * A tree of processes and threads that keeps its own accounts. The arguments are steps, each a word
 * and a number. `fork N` and `thread N` start task N, which takes the steps up to its `end N`.
 *
 * A task reports to the FIFO "reports" when it parks and when it ends. A parked task waits for a
 * byte on its own FIFO, "gate-TID", so the test decides what runs while hwmetric counts.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_TASKS 64
#define MILLISECOND 1000000L
/* A task that its test has forgotten does not stay for ever. */
#define PARKING_LIMIT_MS 600000

static char *program;
static pthread_t threads[MAX_TASKS];

static void require(bool condition, const char *what)
{
	if (!condition)
		err(EXIT_FAILURE, "%s", what);
}

static long cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 * MILLISECOND + used.tv_nsec;
}

/* The figures are the thread's own since it was made, and an exec keeps them. */
static void report(long task)
{
	int fd = open("reports", O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	struct rusage usage;

	require(fd >= 0, "reports");
	getrusage(RUSAGE_THREAD, &usage);
	dprintf(fd, "%ld %ld %ld %ld\n", task, syscall(SYS_gettid),
		usage.ru_minflt + usage.ru_majflt, cpu_time());
	close(fd);
}

/* Any byte but 'g' ends the process. */
static void park(long task)
{
	struct pollfd gate = { .events = POLLIN };
	char name[32], byte;

	snprintf(name, sizeof(name), "gate-%ld", syscall(SYS_gettid));
	require(mkfifo(name, 0600) == 0 || errno == EEXIST, name);
	gate.fd = open(name, O_RDWR | O_CLOEXEC);
	require(gate.fd >= 0, name);
	report(task);
	if (poll(&gate, 1, PARKING_LIMIT_MS) != 1 || read(gate.fd, &byte, 1) != 1 || byte != 'g')
		_exit(EXIT_SUCCESS);
	close(gate.fd);
}

static void call_getppid(long times)
{
	while (times--)
		syscall(SYS_getppid);
}

static void touch(long pages)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)pages * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += page)
		((volatile char *)memory)[i] = 1;
	munmap(memory, size);
}

static void spin(long milliseconds)
{
	long until = cpu_time() + milliseconds * MILLISECOND;

	while (cpu_time() < until)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

static void rest(long milliseconds)
{
	usleep((useconds_t)milliseconds * 1000);
}

/* The kernel then discards children as they end, and adds their times to nobody's. */
static void ignore_children(long whether)
{
	signal(SIGCHLD, whether ? SIG_IGN : SIG_DFL);
}

/* Another thread may not have made the child yet. */
static void reap(long children)
{
	while (children > 0) {
		if (wait(NULL) > 0)
			children--;
		else
			rest(1);
	}
}

/* Another thread may not have made this one yet. */
static void join(long task)
{
	pthread_t thread;

	while (!(thread = __atomic_load_n(&threads[task], __ATOMIC_ACQUIRE)))
		rest(1);
	pthread_join(thread, NULL);
}

static const struct {
	const char *word;
	void (*run)(long);
} simple_steps[] = {
	{ "getppid", call_getppid },
	{ "touch", touch },
	{ "spin", spin },
	{ "sleep", rest },
	{ "park", park },
	{ "ignore", ignore_children },
	{ "reap", reap },
	{ "join", join },
};

static void run_simple_step(const char *word, long number)
{
	for (size_t i = 0; i < sizeof(simple_steps) / sizeof(*simple_steps); i++) {
		if (strcmp(word, simple_steps[i].word) == 0) {
			simple_steps[i].run(number);
			return;
		}
	}
	errx(EXIT_FAILURE, "there is no step '%s'", word);
}

/* The `end` step of the task that this step starts. */
static char **end_of_task(char **start)
{
	char **step = start;

	while (strcmp(step[0], "end") != 0 || strcmp(step[1], start[1]) != 0)
		step += 2;
	return step;
}

static void *run_steps(void *first);

static void start_thread(long task, char **steps)
{
	pthread_t thread;

	require(pthread_create(&thread, NULL, run_steps, steps) == 0, "pthread_create");
	__atomic_store_n(&threads[task], thread, __ATOMIC_RELEASE);
}

static void *run_steps(void *first)
{
	bool forked = false;

	for (char **step = first; step[0] && step[1]; step += 2) {
		long number = strtol(step[1], NULL, 10);

		if (strcmp(step[0], "end") == 0) {
			report(number);
			break;
		}
		if (strcmp(step[0], "exec") == 0) {
			step[1] = program;
			execv(program, step + 1);
			err(EXIT_FAILURE, "%s", program);
		} else if (strcmp(step[0], "thread") == 0) {
			start_thread(number, step + 2);
			step = end_of_task(step);
		} else if (strcmp(step[0], "fork") == 0) {
			pid_t child = fork();

			require(child >= 0, "fork");
			if (child == 0)
				forked = true;
			else
				step = end_of_task(step);
		} else {
			run_simple_step(step[0], number);
		}
	}
	if (forked)
		_exit(EXIT_SUCCESS);
	return NULL;
}

int main(int argc, char **argv)
{
	(void)argc;
	program = argv[0];
	run_steps(argv + 1);
	return EXIT_SUCCESS;
}
