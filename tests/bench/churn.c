/*
 * bench-churn forks|switches|threads
 *
 * Does little but that, which is what counters make dearer. Prints the seconds that it took.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timing.h"

enum {
	BIRTHS = 200,
	ROUND_TRIPS = 2000
};

static bool make_processes(void)
{
	for (int i = 0; i < BIRTHS; i++) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		if (child < 0 || waitpid(child, NULL, 0) < 0)
			return false;
	}
	return true;
}

static void *do_nothing(void *nothing)
{
	return nothing;
}

static bool make_threads(void)
{
	for (int i = 0; i < BIRTHS; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
			return false;
	}
	return true;
}

static bool play(int to, int from)
{
	char ball = 0;

	for (int i = 0; i < ROUND_TRIPS; i++)
		if (write(to, &ball, 1) != 1 || read(from, &ball, 1) != 1)
			return false;
	return true;
}

static bool switch_to_and_fro(void)
{
	int there[2], back[2];
	pid_t child;

	if (pipe(there) || pipe(back))
		return false;
	child = fork();
	if (!child)
		_exit(!play(back[1], there[0]));
	return child > 0 && play(there[1], back[0]) && waitpid(child, NULL, 0) == child;
}

int main(int argc, char **argv)
{
	const char *work = argc == 2 ? argv[1] : "";
	double start = seconds_now();
	bool done = false;

	if (!strcmp(work, "forks"))
		done = make_processes();
	else if (!strcmp(work, "threads"))
		done = make_threads();
	else if (!strcmp(work, "switches"))
		done = switch_to_and_fro();
	if (done)
		printf("%f\n", seconds_now() - start);
	return !done;
}
