#include "measure/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "measure/measurement.h"

/* With its NUL, as perf sends it. */
static const char acknowledgement[] = "ack\n";

static const char commands[] = "enable;disable;ping;stop";

static bool open_end(struct arena *arena, bool fifo, const char *text, int *fd, struct error *error)
{
	uint64_t number;

	/* Holding a FIFO for writing too keeps it open between its writers. */
	if (fifo)
		*fd = arena_own_fd(arena, open(text, O_RDWR | O_NONBLOCK | O_CLOEXEC));
	else if (parse_u64(text, &number) && number <= INT_MAX && fcntl((int)number, F_GETFD) >= 0)
		*fd = (int)number;
	else
		errno = EBADF;
	if (*fd < 0)
		return FAIL(error, ERROR_USAGE, "--control: cannot use '%s': %m", text);
	return true;
}

bool control_open(struct arena *arena, const char *spec, struct control *control,
		  struct error *error)
{
	strings ends = { 0 };
	struct stat status;
	bool fifo;

	*control = (struct control){ .fd = -1, .ack_fd = -1 };
	if (!spec)
		return true;
	fifo = starts_with(spec, "fifo:");
	if (fifo || starts_with(spec, "fd:"))
		ends = text_split(arena, strchr(spec, ':') + 1, ",");
	if (!ends.count || ends.count > 2)
		return FAIL(error, ERROR_USAGE,
			    "--control takes fd:N[,ACK] or fifo:PATH[,ACK], not '%s'", spec);
	if (!open_end(arena, fifo, ends.at[0], &control->fd, error))
		return false;
	if (ends.count == 1)
		return true;
	if (fifo && !stat(ends.at[1], &status) && S_ISREG(status.st_mode))
		return FAIL(
			error, ERROR_USAGE,
			"--control would overwrite '%s', which is no FIFO; make one with mkfifo",
			ends.at[1]);
	return open_end(arena, fifo, ends.at[1], &control->ack_fd, error);
}

static void carry_out(struct control *control, struct measurement *m)
{
	const char *command = control->line;

	control->line[control->used] = '\0';
	control->used = 0;
	if (same(command, "enable") || same(command, "disable"))
		measure_enable(m, same(command, "enable"));
	control->stop |= same(command, "stop");
	/* It is answered all the same, or its sender would wait for ever. */
	if (*command && !list_has_name(commands, command))
		NOTE(&m->notes, REASON_UNKNOWN_COMMAND);
	if (*command && control->ack_fd >= 0 &&
	    write(control->ack_fd, acknowledgement, sizeof(acknowledgement)) < 0)
		control->ack_fd = -1;
}

void control_serve(struct control *control, struct measurement *m)
{
	char text[256];
	ssize_t got = read(control->fd, text, sizeof(text));

	if (!got || (got < 0 && errno != EAGAIN && errno != EINTR))
		control->fd = -1;
	for (ssize_t i = 0; i < got; i++) {
		if (!text[i] || text[i] == '\n')
			carry_out(control, m);
		else if (!is_space(text[i]) && control->used + 1 < sizeof(control->line))
			control->line[control->used++] = text[i];
	}
	control->line[control->used] = '\0';
	/* Some writers end a command with nothing at all. */
	if (control->used && list_has_name(commands, control->line))
		carry_out(control, m);
}
