/*
 * Programs whose time goes to one known place: waits SCENE MILLISECONDS. At its end each prints its
 * own accounts, in nanoseconds: the elapsed time, then the time on a CPU and the time waiting for
 * one, summed over the threads that work.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND 1000000LL

static long long start, end;
static atomic_llong on_cpu, queued;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void require(int condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(EXIT_FAILURE);
}

static long long time_by(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static long long now(void)
{
	return time_by(CLOCK_MONOTONIC);
}

static void spin_until(long long time)
{
	while (now() < time)
		continue;
}

static void sleep_until(long long time)
{
	struct timespec until = { time / (1000 * MILLISECOND), time % (1000 * MILLISECOND) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void add_own_accounts(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "re");
	char line[128], *rest;

	require(file && fgets(line, sizeof(line), file), "schedstat");
	fclose(file);
	strtoll(line, &rest, 10);
	queued += strtoll(rest, NULL, 10);
	on_cpu += time_by(CLOCK_THREAD_CPUTIME_ID);
}

static pthread_t start_thread(void *(*run)(void *))
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, run, NULL), "thread");
	return thread;
}

static void in_four_threads(void *(*run)(void *))
{
	pthread_t threads[4];

	for (size_t i = 0; i < 4; i++)
		threads[i] = start_thread(run);
	for (size_t i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void *spinner(void *unused)
{
	spin_until(end);
	add_own_accounts();
	return unused;
}

static void *idler(void *unused)
{
	pthread_mutex_lock(&mutex);
	while (now() < end)
		pthread_cond_wait(&never, &mutex);
	pthread_mutex_unlock(&mutex);
	return unused;
}

static void *ticker(void *unused)
{
	while (now() < end)
		sleep_until(now() + 50 * MILLISECOND);
	return unused;
}

static void *poller(void *unused)
{
	while (now() < end)
		sleep_until(now() + MILLISECOND);
	return unused;
}

static void *locker(void *unused)
{
	do {
		pthread_mutex_lock(&mutex);
		spin_until(now() + 10 * MILLISECOND);
		pthread_mutex_unlock(&mutex);
	} while (now() < end);
	add_own_accounts();
	return unused;
}

static void spin(void)
{
	spin_until(end);
}

static void four_spinners(void)
{
	in_four_threads(spinner);
}

static void busy_among_idle(void)
{
	for (int i = 0; i < 16; i++)
		start_thread(i % 4 ? idler : ticker);
	spin_until(end);
}

static void busy_among_pollers(void)
{
	for (int i = 0; i < 16; i++)
		start_thread(poller);
	spin_until(end);
}

static void *brief_spinner(void *unused)
{
	spin_until(now() + MILLISECOND);
	return unused;
}

static void brief_threads(void)
{
	while (now() < end)
		pthread_join(start_thread(brief_spinner), NULL);
}

static void asleep_among_idle(void)
{
	for (int i = 0; i < 16; i++)
		start_thread(idler);
	sleep_until(end);
}

static void held_lock(void)
{
	pthread_t waiter;

	pthread_mutex_lock(&mutex);
	waiter = start_thread(locker);
	sleep_until(end);
	pthread_mutex_unlock(&mutex);
	pthread_join(waiter, NULL);
}

static void four_on_one_lock(void)
{
	in_four_threads(locker);
}

/* It spins for 3 ms of each 10. */
static void duty_cycle(void)
{
	for (long long cycle = start; cycle < end; cycle += 10 * MILLISECOND) {
		spin_until(cycle + 3 * MILLISECOND);
		sleep_until(cycle + 10 * MILLISECOND);
	}
}

static void sync_often(void)
{
	static const char page[4096];
	int fd = open("synced", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	require(fd >= 0 && !unlink("synced"), "open");
	while (now() < end)
		require(write(fd, page, sizeof(page)) > 0 && !fsync(fd), "fsync");
	close(fd);
}

static const struct {
	const char *name;
	void (*run)(void);
} scenes[] = {
	{ "spin", spin },
	{ "four-spinners", four_spinners },
	{ "busy-among-idle", busy_among_idle },
	{ "busy-among-pollers", busy_among_pollers },
	{ "brief-threads", brief_threads },
	{ "asleep-among-idle", asleep_among_idle },
	{ "held-lock", held_lock },
	{ "four-on-one-lock", four_on_one_lock },
	{ "duty-cycle", duty_cycle },
	{ "fsync", sync_often },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(scenes[i].name, argv[1]) != 0)
			continue;
		start = now();
		end = start + strtol(argv[2], NULL, 10) * MILLISECOND;
		scenes[i].run();
		add_own_accounts();
		printf("%lld %lld %lld\n", now() - start, (long long)on_cpu, (long long)queued);
		return EXIT_SUCCESS;
	}
	return EXIT_FAILURE;
}
