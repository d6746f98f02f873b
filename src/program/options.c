#include "program/options.h"

#include <assert.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>

#include "base/text.h"
#include "expr/spelling.h"

enum {
	FIRST_LONG = 256,
	HELP_COLUMN = 30
};

void options_add(struct arena *arena, option_list *list, const struct option_spec *specs,
		 size_t count)
{
	for (size_t i = 0; i < count; i++)
		PUSH(arena, *list, specs[i]);
}

/* Such as "  -o, --output FILE". */
static const char *synopsis(struct arena *arena, const struct option_spec *spec)
{
	const char *letter = spec->letter ? arena_printf(arena, "-%c,", spec->letter) : "";
	const char *argument = or_else(spec->argument, "");
	const char *gap = *argument && *argument != '[' ? " " : "";

	return arena_printf(arena, "  %3s --%s%s%s", letter, spec->name, gap, argument);
}

static void print_help(struct program *program, const struct command_line *line)
{
	struct arena *arena = program->arena;
	struct out *out = program->out;

	out_printf(out, "Usage: %s ", program->name);
	out_raw(out, line->usage);
	out_char(out, '\n');
	if (line->options.count && line->options.at[0].kind != OPTION_HEADING)
		out_char(out, '\n');
	EACH(spec, line->options) {
		if (spec->kind == OPTION_HEADING)
			out_printf(out, "\n%s\n", spec->help);
		else if (spec->help && spec->kind != OPTION_UNSUPPORTED)
			out_paragraph(out,
				      arena_printf(arena, "%-*s ", HELP_COLUMN - 1,
						   synopsis(arena, spec)),
				      HELP_COLUMN, spec->help);
	}
}

static bool add_names(struct arena *arena, const struct option_spec *spec, struct error *error)
{
	strings names = spelling_split_list(arena, optarg);

	if (!names.count)
		return FAIL(error, ERROR_USAGE, "--%s needs at least one name", spec->name);
	EACH(name, names)
		PUSH(arena, *(strings *)spec->value, *name);
	return true;
}

void options_hide(option_list list, const char *name)
{
	EACH(spec, list)
		if (same(spec->name, name))
			spec->help = NULL;
}

bool parse_time(const char *text, double usual, double *seconds)
{
	static const struct {
		char names[sizeof("m;min")];
		double seconds;
	} units[] = {
		{ "us", 1e-6 }, { "ms", 1e-3 }, { "s;sec", 1 }, { "m;min", 60 }, { "h", 3600 }
	};
	const char *unit;
	uint64_t whole;

	if (parse_u64(text, &whole)) {
		*seconds = (double)whole * usual;
		return true;
	}
	if (!is_digit(*text) && *text != '.')
		return false;
	unit = scan_double(text, seconds);
	if (unit == text || !isfinite(*seconds))
		return false;
	if (!*unit) {
		*seconds *= usual;
		return true;
	}
	for (size_t i = 0; i < LENGTH(units); i++) {
		if (list_has_name(units[i].names, unit)) {
			*seconds *= units[i].seconds;
			return true;
		}
	}
	return false;
}

static bool parse_whole_time(const char *text, double unit, unsigned *count)
{
	double seconds;

	if (!parse_time(text, unit, &seconds) || seconds / unit > INT_MAX + 0.5)
		return false;
	*count = (unsigned)(seconds / unit + 0.5);
	return fabs(seconds / unit - *count) < 1e-6;
}

bool parse_milliseconds(const char *text, unsigned *milliseconds)
{
	return parse_whole_time(text, 1e-3, milliseconds);
}

static bool set_time(const struct option_spec *spec, struct error *error)
{
	bool in_seconds = spec->kind == OPTION_SECONDS;

	if (parse_whole_time(optarg, in_seconds ? 1 : 1e-3, spec->value))
		return true;
	return FAIL(error, ERROR_USAGE,
		    "--%s takes a whole number of %s from 0 to %d, or a time such as %s, not '%s'",
		    spec->name, in_seconds ? "seconds" : "milliseconds", INT_MAX,
		    in_seconds ? "30s or 2m" : "250ms, 1.5s or 2m", optarg);
}

static bool apply(struct arena *arena, const struct option_spec *spec, bool negated,
		  struct error *error)
{
	uint64_t number;

	switch (spec->kind) {
	case OPTION_FLAG:
		*(bool *)spec->value = !negated;
		return true;
	case OPTION_COUNT:
		++*(unsigned *)spec->value;
		return true;
	case OPTION_NUMBER:
		if (!parse_u64(optarg, &number) || number > INT_MAX)
			return FAIL(error, ERROR_USAGE,
				    "--%s takes a whole number from 0 to %d, not '%s'", spec->name,
				    INT_MAX, optarg);
		*(unsigned *)spec->value = (unsigned)number;
		return true;
	case OPTION_MILLISECONDS:
	case OPTION_SECONDS:
		return set_time(spec, error);
	case OPTION_TEXT:
		*(const char **)spec->value = optarg;
		return true;
	case OPTION_LIST:
		PUSH(arena, *(strings *)spec->value, optarg);
		return true;
	case OPTION_NAMES:
		return add_names(arena, spec, error);
	case OPTION_CALL:
		return spec->call(spec, optarg, error);
	case OPTION_UNSUPPORTED:
		return FAIL(error, ERROR_USAGE, "perf's --%s is not supported: %s", spec->name,
			    spec->help);
	default:
		return true;
	}
}

/* Every start-up makes one for each flag, so this does without printf. */
static const char *negation(struct arena *arena, const char *name)
{
	char *negated;

	if (starts_with(name, "no-"))
		return name + strlen("no-");
	negated = arena_alloc(arena, 1, sizeof("no-") + strlen(name));
	stpcpy(stpcpy(negated, "no-"), name);
	return negated;
}

static int argument_rule(const struct option_spec *spec)
{
	if (!spec->argument)
		return no_argument;
	return *spec->argument == '[' ? optional_argument : required_argument;
}

/* An option's code is twice its index, or one more for its negation, from FIRST_LONG. */
static const struct option *long_options(struct arena *arena, const option_list *options)
{
	struct option *all = NEW_ARRAY(arena, struct option, 2 * options->count + 2), *next = all;

	EACH(spec, *options) {
		int code = FIRST_LONG + 2 * (int)(spec - options->at);

		if (!spec->name)
			continue;
		*next++ = (struct option){ .name = spec->name,
					   .has_arg = argument_rule(spec),
					   .val = code };
		if (spec->kind == OPTION_FLAG || spec->kind == OPTION_IGNORED)
			*next++ = (struct option){ .name = negation(arena, spec->name),
						   .val = code + 1 };
	}
	*next = (struct option){ .name = "help", .val = 'h' };
	return all;
}

static const char *short_options(struct arena *arena, const struct command_line *line)
{
	char *letters = arena_alloc(arena, 1, sizeof("+:h") + 2 * line->options.count);
	char *next = stpcpy(letters, line->stop_at_word ? "+:h" : ":h");

	EACH(spec, line->options) {
		if (!spec->letter)
			continue;
		*next++ = spec->letter;
		if (spec->argument)
			*next++ = ':';
	}
	return letters;
}

static bool fail_unknown(struct arena *arena, const option_list *options, int code,
			 const char *word, struct error *error)
{
	const char *name = arena_text(arena, word, strcspn(word, "="));
	strings known = { 0 };

	if (code == ':')
		return FAIL(error, ERROR_USAGE, "%s needs a value", word);
	if (optopt >= FIRST_LONG)
		return FAIL(error, ERROR_USAGE, "%s takes no value", name);
	if (optopt)
		return FAIL(error, ERROR_USAGE, "unknown option -%c; --help lists the options",
			    optopt);
	EACH(spec, *options)
		if (spec->name)
			PUSH(arena, known, arena_printf(arena, "--%s", spec->name));
	return FAIL(error, ERROR_USAGE, "unknown or ambiguous option %s%s", name,
		    suggest_names(arena, name, known));
}

static const struct option_spec *spec_of(const option_list *options, int code)
{
	if (code >= FIRST_LONG) {
		size_t index = (size_t)(code - FIRST_LONG) / 2;

		assert(index < options->count);
		return &options->at[index];
	}
	EACH(spec, *options)
		if (spec->letter == code)
			return spec;
	return NULL;
}

char **options_parse(struct program *program, const struct command_line *line, int argc,
		     char **argv, int *status)
{
	struct arena *arena = program->arena;
	const char *letters = short_options(arena, line);
	const struct option *longs = long_options(arena, &line->options);
	struct error error;
	int code;

	optind = opterr = *status = 0;
	while ((code = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		const struct option_spec *spec = spec_of(&line->options, code);
		bool negated = code >= FIRST_LONG && code % 2, good;

		if (code == 'h') {
			print_help(program, line);
			return NULL;
		}
		if (spec)
			good = apply(arena, spec, negated, &error);
		else
			good = fail_unknown(arena, &line->options, code, argv[optind - 1], &error);
		if (!good) {
			*status = program_fail(program, &error);
			return NULL;
		}
	}
	return argv + optind;
}
