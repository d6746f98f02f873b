/* Signals and limits belong to the process, so their state is the one thing kept at file scope. */
#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "measure/relay.h"
#include "program/program.h"

enum {
	MAX_CHANGED = 7,
	QUEUE_LENGTH = 16
};

static struct {
	struct {
		int number;
		struct sigaction callers;
	} changed[MAX_CHANGED];
	size_t changed_count;
	struct rlimit descriptors;
	bool raised;

	/* The handler adds to this ring, and raises `stop_fd` by one for each signal. */
	volatile struct stop_signal queue[QUEUE_LENGTH];
	volatile sig_atomic_t head, tail, caught;
	int stop_fd;

	void (*tidy)(void *context);
	void *tidy_context;
} process;

static void on_stop(int number, siginfo_t *info, void *context)
{
	int saved = errno, next = (process.head + 1) % QUEUE_LENGTH;

	(void)context;
	process.caught = number;
	if (next == process.tail)
		return;
	process.queue[process.head].number = number;
	/* The kernel also sends SIGHUP when a terminal closes, but to the session's leader alone.
	 */
	process.queue[process.head].from_terminal = info->si_code == SI_KERNEL && number != SIGHUP;
	process.head = next;
	eventfd_write(process.stop_fd, 1);
	errno = saved;
}

static void change_action(int number, const struct sigaction *action)
{
	size_t i = process.changed_count++;

	assert(i < MAX_CHANGED);
	process.changed[i].number = number;
	sigaction(number, action, &process.changed[i].callers);
}

static void catch_signal(int number)
{
	struct sigaction action = { .sa_sigaction = on_stop, .sa_flags = SA_SIGINFO };

	sigfillset(&action.sa_mask);
	change_action(number, &action);
}

int process_catch_signals(struct error *error)
{
	process.stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
	if (process.stop_fd < 0) {
		error_set(error, ERROR_FAILED, "cannot wait for signals: %m");
		return -1;
	}
	catch_signal(SIGINT);
	catch_signal(SIGTERM);
	/* A failed write is to be reported, and a child to be waited for. */
	change_action(SIGPIPE, &(struct sigaction){ .sa_handler = SIG_IGN });
	change_action(SIGXFSZ, &(struct sigaction){ .sa_handler = SIG_IGN });
	change_action(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL });
	return process.stop_fd;
}

/* Under nohup, a hangup must go on meaning nothing. */
static void catch_unless_ignored(int number)
{
	struct sigaction callers;

	if (!sigaction(number, NULL, &callers) && callers.sa_handler != SIG_IGN)
		catch_signal(number);
}

void process_catch_hangups(void)
{
	catch_unless_ignored(SIGHUP);
	catch_unless_ignored(SIGQUIT);
}

/* The handler has been reset, so the signal has its usual effect once this returns. */
static void on_fatal(int number)
{
	if (process.tidy)
		process.tidy(process.tidy_context);
	raise(number);
}

/* An exec resets handlers, so children need nothing undone. */
void process_before_dying(void (*tidy)(void *context), void *context)
{
	static const int harmless[] = { SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
					SIGTTOU, SIGURG,  SIGWINCH };
	struct sigaction action = { .sa_handler = on_fatal, .sa_flags = (int)SA_RESETHAND }, old;
	sigset_t fatal;

	process.tidy_context = context;
	process.tidy = tidy;
	sigfillset(&fatal);
	for (size_t i = 0; i < LENGTH(harmless); i++)
		sigdelset(&fatal, harmless[i]);
	for (int number = 1; tidy && number < NSIG; number++)
		if (sigismember(&fatal, number) > 0 && !sigaction(number, NULL, &old) &&
		    old.sa_handler == SIG_DFL)
			sigaction(number, &action, NULL);
}

bool process_take_signal(struct stop_signal *signal)
{
	eventfd_t one;

	if (process.tail == process.head)
		return false;
	eventfd_read(process.stop_fd, &one);
	*signal = process.queue[process.tail];
	process.tail = (process.tail + 1) % QUEUE_LENGTH;
	return true;
}

int process_signal(void)
{
	return process.caught;
}

void process_raise_descriptor_limit(void)
{
	struct rlimit *callers = &process.descriptors, raised;

	if (getrlimit(RLIMIT_NOFILE, callers) || callers->rlim_cur >= callers->rlim_max)
		return;
	raised = (struct rlimit){ .rlim_cur = callers->rlim_max, .rlim_max = callers->rlim_max };
	process.raised = !setrlimit(RLIMIT_NOFILE, &raised);
}

void process_restore(void)
{
	for (size_t i = 0; i < process.changed_count; i++)
		sigaction(process.changed[i].number, &process.changed[i].callers, NULL);
	if (process.raised)
		setrlimit(RLIMIT_NOFILE, &process.descriptors);
}
