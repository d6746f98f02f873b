#include "program/inputs.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "count/workload.h"
#include "record/record.h"

void inputs_add(struct inputs *inputs, const char *role, const char *path)
{
	PUSH(inputs->arena, inputs->files,
	     { .path = path, .title = arena_printf(inputs->arena, "%s %s", role, path) });
}

static void add_mapfile(struct inputs *inputs, const char *folder)
{
	inputs_add(inputs, "the mapfile", file_join(inputs->arena, folder, "mapfile.csv"));
}

static void add_table(struct inputs *inputs, const struct table *table)
{
	EACH(file, table->files)
		inputs_add(inputs, "the table", file->path);
}

void inputs_add_tables(struct inputs *inputs, const struct catalog *catalog,
		       const char *events_path)
{
	strings paths = catalog_paths(inputs->arena, events_path);

	EACH(path, paths) {
		inputs_add(inputs, "the table", *path);
		add_mapfile(inputs, *path);
	}
	EACH(shelf, catalog->shelves) {
		const struct table *standard = shelf->table->standard;

		add_table(inputs, shelf->table);
		if (standard) {
			add_table(inputs, standard);
			add_mapfile(inputs, standard->folder);
		}
	}
}

void inputs_add_workload(struct inputs *inputs, const char *command)
{
	const char *program = command_path(inputs->arena, command);

	if (program)
		inputs_add(inputs, "the program", program);
	PUSH(inputs->arena, inputs->files,
	     { .path = "/proc/self/fd/0", .title = "the command's standard input" });
}

/* Only a regular file has contents to lose. */
static bool holds_data(const char *path, struct stat *status)
{
	return !stat(path, status) && S_ISREG(status->st_mode);
}

static bool holds_result(const char *path)
{
	static const char *const openings[] = {
		"# started on *",	    /* text and -x */
		"{\"*\" : *",		    /* -j */
		"{\"kind\":\"header\"*",    /* --format json */
		"version?kind?*",	    /* --format csv */
		"{\"format\":\"hwmetric-*", /* --save */
	};
	char start[64] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got;

	if (fd < 0)
		return false;
	got = read(fd, start, sizeof(start) - 1);
	close(fd);
	for (size_t i = 0; got > 0 && i < LENGTH(openings); i++)
		if (!fnmatch(openings[i], start, 0))
			return true;
	return false;
}

/* A result may well be named after an argument, as in `-o sort -- ./bench sort`. */
void inputs_add_arguments(struct inputs *inputs, char *const *arguments)
{
	for (; *arguments; arguments++)
		PUSH(inputs->arena, inputs->files,
		     { .path = *arguments,
		       .title = "a file that the command is given",
		       .is_argument = true });
}

static bool is_worth_keeping(const struct input *input, const struct stat *status)
{
	return !input->is_argument || (status->st_size && !holds_result(input->path));
}

bool inputs_check(const struct inputs *inputs, const char *path, struct error *error)
{
	struct stat output, status;

	if (!holds_data(path, &output))
		return true;
	EACH(input, inputs->files)
		if (!stat(input->path, &status) && is_same_file(&status, &output) &&
		    is_worth_keeping(input, &status))
			return FAIL(error, ERROR_INVALID, "writing %s would overwrite %s", path,
				    input->title);
	return true;
}

bool holds_recording(const char *path)
{
	struct stat status;

	return holds_data(path, &status) && is_recording(path);
}

bool check_is_no_recording(const char *path, struct error *error)
{
	if (holds_recording(path))
		return FAIL(
			error, ERROR_INVALID,
			"writing %s would overwrite a recording; remove it first, or choose another name",
			path);
	return true;
}

bool open_result_file(struct destination *destination, const struct inputs *inputs,
		      const char *path, bool append, struct error *error)
{
	if (!inputs_check(inputs, path, error) || !check_is_no_recording(path, error))
		return false;
	return destination_open(destination, inputs->arena, path, append, error);
}
