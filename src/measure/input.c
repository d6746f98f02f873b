#include "measure/input.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* A terminal is no such stream, as the user sees each run ask. Nor is a pipe that has ended. */
static bool is_stream_with_data(void)
{
	struct pollfd ready = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;

	if (fstat(STDIN_FILENO, &status) || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return false;
	return poll(&ready, 1, 0) <= 0 || ready.revents != POLLHUP;
}

static void examine(struct series_input *input)
{
	input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (input->start >= 0)
		input->kind = INPUT_FILE;
	else if (is_stream_with_data())
		input->kind = INPUT_STREAM;
	else
		input->kind = INPUT_SETTLED;
}

void series_input_prepare(struct series_input *input, struct notes *notes)
{
	if (input->kind == INPUT_UNSEEN) {
		examine(input);
		return;
	}
	if (input->kind == INPUT_SETTLED)
		return;
	if (input->kind == INPUT_FILE && lseek(STDIN_FILENO, input->start, SEEK_SET) >= 0)
		return;
	NOTE(notes, REASON_INPUT_USED_UP);
	input->kind = INPUT_SETTLED;
}
