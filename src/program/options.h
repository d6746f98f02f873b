/* Command-line options as a table, which also gives the help. */
#pragma once

#include "program/program.h"

/* What an option does, and so what its `value` points to. */
enum option_kind {
	OPTION_HEADING,	     /* only in the help */
	OPTION_FLAG,	     /* bool; --no-NAME clears it */
	OPTION_COUNT,	     /* unsigned, one more each time */
	OPTION_NUMBER,	     /* unsigned */
	OPTION_MILLISECONDS, /* unsigned; the user may name another unit */
	OPTION_SECONDS,	     /* the same */
	OPTION_TEXT,	     /* const char * */
	OPTION_LIST,	     /* strings, one more each time */
	OPTION_NAMES,	     /* strings, split at commas */
	OPTION_CALL,	     /* given to `call` */
	OPTION_IGNORED,
	OPTION_UNSUPPORTED, /* one of perf's; the help text says what to do instead */
};

struct option_spec {
	const char *name; /* may be NULL */
	char letter;
	enum option_kind kind;
	void *value;
	const char *argument; /* its name in the help; in [brackets] if optional; NULL for none */
	const char *help;     /* NULL to leave it out of the help */
	bool (*call)(const struct option_spec *spec, const char *argument, struct error *error);
	int data; /* for `call` */
};

typedef VEC(struct option_spec) option_list;

struct command_line {
	const char *usage; /* what follows the program's name, then a description */
	option_list options;
	bool stop_at_word; /* the first word that is no option starts a command */
};

void options_add(struct arena *arena, option_list *list, const struct option_spec *specs,
		 size_t count);
#define OPTIONS_ADD(arena, list, specs) options_add(arena, list, specs, LENGTH(specs))

/* Leave one out of the help: a command that shares it with others may only refuse it. */
void options_hide(option_list list, const char *name);

/* Such as 250, 250ms, 1.5s, 2m or 1h, in seconds. A bare number is in `usual` seconds. */
bool parse_time(const char *text, double usual, double *seconds);
/* False unless it comes to whole milliseconds, and to no more than an int holds. */
bool parse_milliseconds(const char *text, unsigned *milliseconds);

/*
 * Returns the words that are no options, ending with NULL. If the command is over, because of an
 * error or --help, returns NULL and sets `status`.
 */
char **options_parse(struct program *program, const struct command_line *line, int argc,
		     char **argv, int *status);
