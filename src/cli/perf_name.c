/* Under the name perf: stat, list and the version are ours, and the rest is the real perf's. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "program/destination.h"

/* The release whose layout is printed. Tools choose their options by it. */
#define PERF_VERSION "7.3"
/*
 * A hash of the command, then each perf that has had it. Another copy of hwmetric, or a script
 * that leads back here, would otherwise pass it round for ever.
 */
#define TRIED_VARIABLE "HWMETRIC_PERF_TRIED"

bool is_named_perf(const char *path)
{
	return same(file_name(path), "perf");
}

static const char *file_identity(struct arena *arena, const struct stat *file)
{
	return arena_printf(arena, "%llx.%llx", (unsigned long long)file->st_dev,
			    (unsigned long long)file->st_ino);
}

/* The real perf may well start `perf` again, as `perf test` does, but not with these words. */
static strings tried_for(struct arena *arena, char **words)
{
	strings tried = text_split(arena, getenv(TRIED_VARIABLE), " "), command = { 0 };
	const char *key;

	for (; *words; words++)
		PUSH(arena, command, *words);
	key = arena_printf(arena, "%llx",
			   (unsigned long long)text_hash(text_join(arena, command, "\n")));
	if (tried.count && same(tried.at[0], key))
		return tried;
	tried = (strings){ 0 };
	PUSH(arena, tried, key);
	return tried;
}

/* The folders of PATH after the first that has this program as perf; all of them if none has. */
static strings later_perfs(struct arena *arena, const struct stat *self)
{
	char *rest = text_copy(arena, or_else(getenv("PATH"), "/bin:/usr/bin"));
	strings found = { 0 };
	bool is_past_self = false;

	while (rest) {
		const char *folder = strsep(&rest, ":");
		const char *path = file_join(arena, *folder ? folder : ".", "perf");
		struct stat file;

		if (stat(path, &file) || !S_ISREG(file.st_mode) || access(path, X_OK))
			continue;
		if (!is_same_file(&file, self)) {
			PUSH(arena, found, path);
		} else if (!is_past_self) {
			is_past_self = true;
			found.count = 0;
		}
	}
	return found;
}

/* Returns only if it fails. */
static bool hand_over(struct arena *arena, char **argv, struct error *error)
{
	strings tried = tried_for(arena, argv + 1), candidates;
	struct stat self, file;

	if (stat("/proc/self/exe", &self) && stat(or_else(command_path(arena, argv[0]), ""), &self))
		return FAIL(error, ERROR_FAILED, "cannot tell the real perf from this program: %m");
	strings_add_once(arena, &tried, file_identity(arena, &self));
	candidates = later_perfs(arena, &self);
	EACH(path, candidates) {
		if (stat(*path, &file) || strings_have(tried, file_identity(arena, &file)))
			continue;
		PUSH(arena, tried, file_identity(arena, &file));
		argv[0] = text_copy(arena, *path);
		if (!setenv(TRIED_VARIABLE, text_join(arena, tried, " "), true))
			execv(*path, argv);
		return FAIL(error, ERROR_FAILED, "cannot run %s: %m", *path);
	}
	return FAIL(error, ERROR_FAILED,
		    "'perf%s%s' needs the real perf, and there is none further along PATH.\n"
		    "This perf is hwmetric, which stands in for 'perf stat' and 'perf list'.",
		    argv[1] ? " " : "", or_else(argv[1], ""));
}

/* There is never a pager here. */
static bool is_about_pager(const char *word)
{
	return same(word, "--no-pager") || same(word, "--paginate") || same(word, "-p");
}

int command_perf(struct program *program, int argc, char **argv)
{
	struct error error;
	int first = 1;

	program->as_perf = true;
	while (is_about_pager(argv[first]))
		first++;
	if (same(argv[first], "stat"))
		return command_stat(program, argc - first, argv + first);
	if (same(argv[first], "list"))
		return command_list(program, argc - first, argv + first);
	if (same(argv[first], "--version") || same(argv[first], "-v") ||
	    (same(argv[first], "version") && !argv[first + 1])) {
		out_raw(program->out, "perf version " PERF_VERSION ".0\n");
		return 0;
	}
	hand_over(program->arena, argv, &error);
	return program_fail(program, &error);
}
