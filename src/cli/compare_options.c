#include <getopt.h>
#include <math.h>

#include "base/text.h"
#include "cli/compare.h"
#include "cli/display.h"

enum {
	FIRST_LOOK = 10,
	RUNS_TO_PASS = 30,
	LAST_LOOK = 1000,
	LAST_LOOK_FOR_CONDITIONS = 10000,
	SECONDS = 10,
	SECONDS_FOR_CONDITIONS = 60
};

struct range {
	const char *name, *text;
};

/* The options as they were typed. */
struct typed {
	struct compare_options *options;
	char **argv;
	unsigned runs, min_runs, max_runs;
	const char *max_time, *margin, *format, *step;
	bool json, markdown;
	strings conditions;
	VEC(struct range) ranges;
};

/* As hyperfine has them, the values of -L and -P are words of their own. NULL if none is left. */
static const char *take_word(const struct typed *typed)
{
	return typed->argv[optind] ? typed->argv[optind++] : NULL;
}

static bool add_list(const struct option_spec *spec, const char *argument, struct error *error)
{
	struct typed *typed = spec->value;
	struct arena *arena = typed->options->asked.arena;
	const char *equals = strchr(argument, '=');
	const char *list = equals ? equals + 1 : take_word(typed);
	struct parameter parameter;

	if (!parameter_of_list(arena, text_trim(arena, argument, strcspn(argument, "=")),
			       or_else(list, ""), &parameter, error))
		return false;
	PUSH(arena, typed->options->parameters, parameter);
	return true;
}

static bool add_range(const struct option_spec *spec, const char *argument, struct error *error)
{
	struct typed *typed = spec->value;
	struct arena *arena = typed->options->asked.arena;
	const char *equals = strchr(argument, '='), *text;

	(void)error;
	if (equals) {
		text = equals + 1;
	} else {
		const char *from = or_else(take_word(typed), "");

		text = arena_printf(arena, "%s..%s", from, or_else(take_word(typed), ""));
	}
	PUSH(arena, typed->ranges, { text_trim(arena, argument, strcspn(argument, "=")), text });
	return true;
}

static void add_running(struct typed *t, option_list *options)
{
	struct compare_options *o = t->options;
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "The runs" },
		{ "repeat", 'r', OPTION_NUMBER, &t->runs, "N",
		  "runs of each command; unless given, as many as it takes to tell" },
		{ "runs", 0, OPTION_NUMBER, &t->runs, "N" },
		{ "min-runs", 0, OPTION_NUMBER, &t->min_runs, "N",
		  "but at least N; 10, or 30 to find no change" },
		{ "max-runs", 0, OPTION_NUMBER, &t->max_runs, "N",
		  "and at most N; 1000, or with --fail-if 10000" },
		{ "max-time", 0, OPTION_TEXT, &t->max_time, "SECONDS",
		  "or for about this long; 10, or with --fail-if 60" },
		{ "warmup", 'w', OPTION_NUMBER, &o->warmups, "N", "runs of each before those; 1" },
		{ "passes", 0, OPTION_FLAG, &o->asked.request.plan.passes, NULL,
		  "run again rather than multiplex" },
		{ "ignore-failure", 'i', OPTION_FLAG, &o->ignore_failure, NULL,
		  "go on when a command fails" },
		{ "show-output", 0, OPTION_FLAG, &o->show_output, NULL,
		  "keep the commands' standard output" },
		{ .kind = OPTION_HEADING, .help = "Once for all the commands, or once for each" },
		{ "setup", 's', OPTION_LIST, &o->per_command[PER_COMMAND_SETUP], "COMMAND",
		  "run this before the runs" },
		{ "prepare", 'p', OPTION_LIST, &o->per_command[PER_COMMAND_PREPARE], "COMMAND",
		  "run this before each run" },
		{ "post", 0, OPTION_LIST, &o->per_command[PER_COMMAND_POST], "COMMAND",
		  "run this after each run" },
		{ "cleanup", 'c', OPTION_LIST, &o->per_command[PER_COMMAND_CLEANUP], "COMMAND",
		  "run this after the runs" },
		{ "input", 0, OPTION_LIST, &o->per_command[PER_COMMAND_INPUT], "FILE",
		  "the standard input of every run" },
		{ "save", 0, OPTION_LIST, &o->per_command[PER_COMMAND_SAVE], "FILE",
		  "keep each command's runs as a recording" },
		{ .kind = OPTION_HEADING, .help = "Names and parameters" },
		{ "name", 'n', OPTION_LIST, &o->names, "NAME", "a name for each side, in order" },
		{ "command-name", 0, OPTION_LIST, &o->names, "NAME" },
		{ "parameter-list", 'L', OPTION_CALL, t, "P=A,B",
		  "a side for each value, put in place of {P}", .call = add_list },
		{ "parameter-scan", 'P', OPTION_CALL, t, "P=1..8", "the same for a range",
		  .call = add_range },
		{ "step", 'D', OPTION_TEXT, &t->step, "N", "in steps of N; 1" },
		{ "parameter-step-size", 0, OPTION_TEXT, &t->step, "N" },
	};

	OPTIONS_ADD(o->asked.arena, options, specs);
}

static void add_answers(struct typed *t, option_list *options)
{
	struct compare_options *o = t->options;
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "The answer" },
		{ "fail-if", 0, OPTION_LIST, &t->conditions, "'NAME>2%'",
		  "exit with 1 if NAME rose by more than 2%; with <, if it fell" },
		{ "margin", 0, OPTION_TEXT, &t->margin, "N%",
		  "what is surely within this is unchanged; 2%" },
		{ "show-zeros", 0, OPTION_FLAG, &o->show_zeros, NULL,
		  "show the rows that are zero on both sides" },
		{ "format", 0, OPTION_TEXT, &t->format, "FORMAT", "text, json, csv or markdown" },
		{ "json", 'j', OPTION_FLAG, &t->json },
		{ "markdown", 0, OPTION_FLAG, &t->markdown },
		{ "output", 'o', OPTION_TEXT, &o->path, "FILE", "write to FILE" },
	};

	OPTIONS_ADD(o->asked.arena, options, specs);
}

/* A number that is not negative, and then `unit` or nothing. */
static bool parse_amount(struct arena *arena, const char *text, const char *unit, double *amount)
{
	const char *end = scan_double(text, amount);
	const char *rest = text_trim(arena, end, strlen(end));

	return end != text && isfinite(*amount) && *amount >= 0 && (!*rest || same(rest, unit));
}

static bool read_answers(const struct typed *t, struct error *error)
{
	struct compare_options *o = t->options;
	double percent = 100 * DEFAULT_MARGIN;

	if (t->format && !list_has_name("text;json;csv;markdown", t->format))
		return FAIL(error, ERROR_USAGE,
			    "--format takes text, json, csv or markdown, not '%s'", t->format);
	if (same_name(t->format, "csv"))
		o->format = COMPARISON_CSV;
	if (t->markdown || same_name(t->format, "markdown"))
		o->format = COMPARISON_MARKDOWN;
	if (t->json || same_name(t->format, "json"))
		o->format = COMPARISON_JSON;
	if (t->margin && !parse_amount(o->asked.arena, t->margin, "%", &percent))
		return FAIL(error, ERROR_USAGE, "--margin takes a percentage, not '%s'", t->margin);
	o->margin = percent / 100;
	EACH(text, t->conditions) {
		struct condition condition;

		if (!condition_parse(o->asked.arena, *text, &condition))
			return FAIL(error, ERROR_USAGE,
				    "--fail-if takes NAME>N%% or NAME<N%%, not '%s'", *text);
		PUSH(o->asked.arena, o->conditions, condition);
	}
	return true;
}

static bool read_looks(const struct typed *t, struct error *error)
{
	struct compare_options *o = t->options;
	struct looks *looks = &o->looks;
	bool has_min = t->min_runs != NOT_GIVEN, has_max = t->max_runs != NOT_GIVEN;
	unsigned last = o->conditions.count ? LAST_LOOK_FOR_CONDITIONS : LAST_LOOK;

	if (t->runs != NOT_GIVEN && (has_min || has_max || t->max_time))
		return FAIL(error, ERROR_INVALID,
			    "-r cannot be used with --min-runs, --max-runs or --max-time");
	looks->first = has_min ? t->min_runs : MIN(FIRST_LOOK, t->max_runs);
	looks->last = has_max ? t->max_runs : MAX(last, looks->first);
	if (t->runs != NOT_GIVEN)
		looks->first = looks->last = t->runs;
	looks->to_pass = has_min ? t->min_runs : RUNS_TO_PASS;
	o->limits_runs = has_max || t->runs != NOT_GIVEN;
	if (looks->first < 2)
		return FAIL(error, ERROR_INVALID,
			    "a comparison needs at least two runs of each command");
	if (looks->first > looks->last)
		return FAIL(error, ERROR_INVALID, "--min-runs is more than --max-runs");
	looks->seconds = o->conditions.count ? SECONDS_FOR_CONDITIONS : SECONDS;
	if (t->max_time && !parse_time(t->max_time, 1, &looks->seconds) &&
	    !parse_amount(o->asked.arena, t->max_time, "s", &looks->seconds))
		return FAIL(error, ERROR_USAGE,
			    "--max-time takes seconds, or a time such as 2m, not '%s'",
			    t->max_time);
	return true;
}

static bool read_ranges(const struct typed *t, struct error *error)
{
	struct compare_options *o = t->options;

	if (t->step && !t->ranges.count)
		return FAIL(error, ERROR_INVALID, "--step needs -P");
	EACH(range, t->ranges) {
		struct parameter parameter;

		if (!parameter_of_range(o->asked.arena, range->name, range->text, t->step,
					&parameter, error))
			return false;
		PUSH(o->asked.arena, o->parameters, parameter);
	}
	return true;
}

static bool finish(const struct typed *t, struct error *error)
{
	struct compare_options *o = t->options;
	const struct selection *selection = &o->asked.request.selection;

	if (!read_answers(t, error) || !read_looks(t, error) || !read_ranges(t, error))
		return false;
	o->names_what_to_count = selection->events.count || selection->metrics.count;
	return request_options_finish(&o->asked, error);
}

bool compare_options_parse(struct program *program, int argc, char **argv,
			   struct compare_options *o, int *status)
{
	struct command_line line = {
		.usage =
			"compare [OPTIONS] A B...\n\n"
			"Each side is a command in quotes, or a recording. Runs the commands in turn,\n"
			"and gives each number's change from A: changed, unchanged, or cannot tell."
	};
	struct typed typed = { .options = o,
			       .argv = argv,
			       .runs = NOT_GIVEN,
			       .min_runs = NOT_GIVEN,
			       .max_runs = NOT_GIVEN };
	struct error error;
	char **words;

	*o = (struct compare_options){
		.asked = { .arena = program->arena, .request.timing.repeats = 1 },
		.warmups = 1,
	};
	add_running(&typed, &line.options);
	add_answers(&typed, &line.options);
	request_options_add_events(&o->asked, &line.options);
	request_options_add_targets(&o->asked, &line.options);
	request_options_add_buckets(&o->asked, &line.options);
	words = options_parse(program, &line, argc, argv, status);
	if (!words)
		return false;
	for (; *words; words++)
		PUSH(program->arena, o->words, *words);
	if (finish(&typed, &error))
		return true;
	*status = program_fail(program, &error);
	return false;
}
