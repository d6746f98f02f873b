/* From the words and the parameters of a command line to the sides of a comparison. */
#include <assert.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/compare.h"
#include "program/inputs.h"

enum {
	MAX_SIDES = 100,
	MAX_DECIMALS = 9
};

static bool fail_for_too_many(struct error *error)
{
	return FAIL(error, ERROR_INVALID, "a comparison has at most %d sides", MAX_SIDES);
}

/* A value may be empty, and "\," is a comma within one. */
bool parameter_of_list(struct arena *arena, const char *name, const char *list,
		       struct parameter *parameter, struct error *error)
{
	char *value = text_copy(arena, list), *end = value;

	if (!*name || !*list)
		return FAIL(error, ERROR_USAGE, "-L takes a name and its values, such as n=1,2,4");
	*parameter = (struct parameter){ .name = name };
	for (const char *c = list;; c++) {
		if (*c && *c != ',') {
			c += starts_with(c, "\\,");
			*end++ = *c;
			continue;
		}
		PUSH(arena, parameter->values, text_trim(arena, value, (size_t)(end - value)));
		end = value;
		if (!*c)
			return true;
	}
}

/* Raises `decimals` to those that the number is written with. */
static bool parse_number(const char *text, double *number, int *decimals)
{
	const char *digits = text + (*text == '-'), *end = scan_double(digits, number);
	const char *point = strchr(text, '.');

	if (end == digits || *end || !isfinite(*number))
		return false;
	if (digits != text)
		*number = -*number;
	if (point)
		*decimals = MAX(*decimals, (int)MIN(strlen(point + 1), MAX_DECIMALS));
	return true;
}

bool parameter_of_range(struct arena *arena, const char *name, const char *range, const char *step,
			struct parameter *parameter, struct error *error)
{
	const char *dots = strstr(range, "..");
	double from, to, stride = 1, steps;
	int decimals = 0;

	if (!*name || !dots ||
	    !parse_number(text_trim(arena, range, (size_t)(dots - range)), &from, &decimals) ||
	    !parse_number(text_trim(arena, dots + 2, strlen(dots + 2)), &to, &decimals) ||
	    to < from)
		return FAIL(error, ERROR_USAGE,
			    "-P takes a name and a rising range, such as n=1..8, not '%s=%s'", name,
			    range);
	if (step && (!parse_number(step, &stride, &decimals) || stride <= 0))
		return FAIL(error, ERROR_USAGE, "--step takes a number above 0, not '%s'", step);
	steps = (to - from) / stride + 1e-9;
	if (steps >= MAX_SIDES)
		return fail_for_too_many(error);
	*parameter = (struct parameter){ .name = name };
	for (int i = 0; i <= (int)steps; i++)
		PUSH(arena, parameter->values,
		     fixed_text(arena, from + i * stride, decimals, false));
	return true;
}

/* A pipe can be read only once, so it is not looked into: it could not be a program. */
static bool names_recording(const char *word)
{
	struct stat status;

	if (holds_recording(word))
		return true;
	if (stat(word, &status))
		return name_ends_with(word, ".hwm") && !strpbrk(word, " \t<>");
	if (S_ISFIFO(status.st_mode))
		return true;
	return name_ends_with(word, ".hwm") && access(word, X_OK);
}

struct expansion {
	const struct compare_options *options;
	struct arena *arena;
	const char **values; /* by parameter; NULL if the side in hand does not use it */
	bool *is_used;	     /* by parameter: some side does */
	side_specs *sides;
};

/* `text` may be NULL. */
static bool mentions(struct arena *arena, const char *text, const struct parameter *parameter)
{
	return text && strstr(text, arena_printf(arena, "{%s}", parameter->name));
}

/* In one pass, so that a value is not searched for parameters. `text` may be NULL. */
static const char *filled(const struct expansion *e, const char *text)
{
	strings pieces = { 0 };

	if (!text || !e->options->parameters.count)
		return text;
	while (*text) {
		size_t length = 1 + strcspn(text + 1, "{");
		const char *piece = arena_text(e->arena, text, length);

		for (size_t i = 0; i < e->options->parameters.count; i++) {
			const char *mark =
				arena_printf(e->arena, "{%s}", e->options->parameters.at[i].name);

			if (e->values[i] && starts_with(text, mark)) {
				piece = e->values[i];
				length = strlen(mark);
			}
		}
		PUSH(e->arena, pieces, piece);
		text += length;
	}
	return text_join(e->arena, pieces, "");
}

static bool uses(struct arena *arena, const struct side_spec *pattern,
		 const struct parameter *parameter)
{
	for (size_t i = 0; i < PER_COMMAND_KINDS; i++)
		if (mentions(arena, pattern->given[i], parameter))
			return true;
	return mentions(arena, pattern->word, parameter);
}

static void add_side(const struct expansion *e, const struct side_spec *pattern)
{
	struct side_spec side = { .word = filled(e, pattern->word),
				  .title = filled(e, pattern->title) };

	assert(side.word);
	side.is_recording = names_recording(side.word);
	for (size_t i = 0; i < PER_COMMAND_KINDS && !side.is_recording; i++)
		side.given[i] = filled(e, pattern->given[i]);
	for (size_t i = 0; i < e->options->parameters.count; i++) {
		const struct parameter *parameter = &e->options->parameters.at[i];

		if (e->values[i] && !mentions(e->arena, pattern->title, parameter))
			side.title = arena_printf(e->arena, "%s (%s=%s)", side.title,
						  parameter->name, e->values[i]);
	}
	PUSH(e->arena, *e->sides, side);
}

/* With each value of the parameters from `index` on. Stops once there are too many. */
static void expand(const struct expansion *e, const struct side_spec *pattern, size_t index)
{
	const struct parameter *parameter;

	if (e->sides->count > MAX_SIDES)
		return;
	if (index == e->options->parameters.count) {
		add_side(e, pattern);
		return;
	}
	parameter = &e->options->parameters.at[index];
	e->values[index] = NULL;
	if (!uses(e->arena, pattern, parameter)) {
		expand(e, pattern, index + 1);
		return;
	}
	e->is_used[index] = true;
	EACH(value, parameter->values) {
		e->values[index] = *value;
		expand(e, pattern, index + 1);
	}
}

static bool give_to_commands(const struct compare_options *o, enum per_command kind,
			     side_specs patterns, struct error *error)
{
	static const char options[][sizeof("prepare")] = {
		[PER_COMMAND_SETUP] = "setup", [PER_COMMAND_PREPARE] = "prepare",
		[PER_COMMAND_POST] = "post",   [PER_COMMAND_CLEANUP] = "cleanup",
		[PER_COMMAND_SAVE] = "save",   [PER_COMMAND_INPUT] = "input",
	};
	strings given = o->per_command[kind];
	size_t commands = 0;

	if (!given.count)
		return true;
	EACH(pattern, patterns)
		if (!pattern->is_recording)
			pattern->given[kind] = given.at[commands++ % given.count];
	if (!commands)
		return FAIL(error, ERROR_INVALID, "--%s needs a command to run", options[kind]);
	if (given.count != 1 && given.count != commands)
		return FAIL(
			error, ERROR_INVALID,
			"--%s is given %zu times for %zu command%s; give it once, or once for each",
			options[kind], given.count, commands, plural(commands));
	return true;
}

static bool make_patterns(const struct compare_options *o, side_specs *patterns,
			  struct error *error)
{
	for (size_t i = 0; i < o->words.count; i++)
		PUSH(o->asked.arena, *patterns,
		     { .word = o->words.at[i],
		       .title = i < o->names.count ? o->names.at[i] : o->words.at[i],
		       .is_recording = names_recording(o->words.at[i]) });
	for (enum per_command kind = 0; kind < PER_COMMAND_KINDS; kind++)
		if (!give_to_commands(o, kind, *patterns, error))
			return false;
	return true;
}

static bool check_parameters(const struct expansion *e, struct error *error)
{
	struct map seen = { 0 };

	for (size_t i = 0; i < e->options->parameters.count; i++) {
		const char *name = e->options->parameters.at[i].name;

		if (!map_add(e->arena, &seen, name))
			return FAIL(error, ERROR_INVALID, "the parameter %s is given twice", name);
		if (!e->is_used[i])
			return FAIL(error, ERROR_INVALID, "no command uses {%s}", name);
	}
	return true;
}

bool compare_sides(const struct compare_options *o, side_specs *sides, struct error *error)
{
	struct arena *arena = o->asked.arena;
	struct expansion e = { .options = o,
			       .arena = arena,
			       .values = NEW_ARRAY(arena, const char *, o->parameters.count),
			       .is_used = NEW_ARRAY(arena, bool, o->parameters.count),
			       .sides = sides };
	side_specs patterns = { 0 };

	if (!make_patterns(o, &patterns, error))
		return false;
	EACH(pattern, patterns)
		expand(&e, pattern, 0);
	if (sides->count > MAX_SIDES)
		return fail_for_too_many(error);
	if (!check_parameters(&e, error))
		return false;
	if (sides->count < 2)
		return FAIL(error, ERROR_USAGE,
			    "compare takes two commands or more, each in quotes, or recordings");
	if (o->names.count > sides->count)
		return FAIL(error, ERROR_INVALID, "there are %zu names for %zu sides",
			    o->names.count, sides->count);
	/* More names than words are for the sides that the parameters made. */
	for (size_t i = 0; o->names.count > o->words.count && i < o->names.count; i++)
		sides->at[i].title = o->names.at[i];
	return true;
}
