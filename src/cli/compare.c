#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/display.h"
#include "record/replay.h"
#include "render/comparison.h"

#define SHELL_CHARACTERS "|&;<>()$`\\\"'*?[]#~={}!\n"

/* METRIC>2% holds when it rose by more than 2%, and METRIC<2% when it fell by more. */
struct condition {
	const char *text, *name;
	double sign, limit;
};

struct compare {
	struct program *program;
	struct request_options asked;
	unsigned runs, warmups;
	const char *format, *path;
	bool json, markdown, show_output, ignore_failure;
	strings condition_texts;
	VEC(struct condition) conditions;
	struct comparison comparison;
	struct inputs inputs;
	struct destination output;
};

static char **parse(struct compare *c, int argc, char **argv, int *status)
{
	struct command_line line = {
		.usage = "compare [OPTIONS] 'COMMAND A' 'COMMAND B'\n"
			 "       hwmetric compare [OPTIONS] RECORDING-A RECORDING-B\n\n"
			 "Runs the commands in turn, and gives each number's change from A to B."
	};
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "Comparing" },
		{ "repeat", 'r', OPTION_NUMBER, &c->runs, "N",
		  "runs of each command; 10 unless given" },
		{ "warmup", 'w', OPTION_NUMBER, &c->warmups, "N",
		  "runs of each before those; 1 unless given" },
		{ "passes", 0, OPTION_FLAG, &c->asked.request.plan.passes, NULL,
		  "run again rather than multiplex" },
		{ "fail-if", 0, OPTION_LIST, &c->condition_texts, "'NAME>2%'",
		  "exit with 1 if NAME rose significantly, by more than 2%; with <, if it fell" },
		{ "ignore-failure", 0, OPTION_FLAG, &c->ignore_failure, NULL,
		  "go on when a command fails" },
		{ "show-output", 0, OPTION_FLAG, &c->show_output, NULL,
		  "keep the commands' standard output" },
		{ "format", 0, OPTION_TEXT, &c->format, "FORMAT", "text, json or markdown" },
		{ "json", 'j', OPTION_FLAG, &c->json },
		{ "markdown", 0, OPTION_FLAG, &c->markdown },
		{ "output", 'o', OPTION_TEXT, &c->path, "FILE", "write to FILE" },
	};

	request_options_add_events(&c->asked, &line.options);
	OPTIONS_ADD(c->program->arena, &line.options, specs);
	return options_parse(c->program, &line, argc, argv, status);
}

static bool parse_condition(struct arena *arena, const char *text, struct condition *condition)
{
	const char *sign = strpbrk(text, "<>"), *number, *end;
	double percent;

	if (!sign || sign == text)
		return false;
	number = sign + 1 + strspn(sign + 1, " +-");
	end = scan_double(number, &percent);
	if (end == number || !same(text_trim(arena, end, strlen(end)), "%"))
		return false;
	*condition = (struct condition){ .text = text,
					 .name = text_trim(arena, text, (size_t)(sign - text)),
					 .sign = *sign == '>' ? 1 : -1,
					 .limit = percent / 100 };
	return true;
}

static bool read_conditions(struct compare *c, struct error *error)
{
	EACH(text, c->condition_texts) {
		struct condition condition;

		if (!parse_condition(c->program->arena, *text, &condition))
			return FAIL(error, ERROR_USAGE,
				    "--fail-if takes NAME>N%% or NAME<N%%, not '%s'", *text);
		PUSH(c->program->arena, c->conditions, condition);
	}
	return true;
}

/* A shell would add its own start-up to both sides, so it is used only where it is needed. */
static char *const *command_of(struct arena *arena, const char *text)
{
	strings words =
		strpbrk(text, SHELL_CHARACTERS) ? (strings){ 0 } : text_split(arena, text, " \t");

	if (!words.count) {
		PUSH(arena, words, "/bin/sh");
		PUSH(arena, words, "-c");
		PUSH(arena, words, text);
	}
	PUSH(arena, words, NULL);
	return (char *const *)words.at;
}

static void restore_and_silence(void)
{
	process_restore();
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
}

static bool keep_time(void *elapsed, const struct snapshot *snapshot)
{
	*(double *)elapsed = snapshot->times.elapsed;
	return true;
}

static bool open_output(struct compare *c, struct error *error)
{
	if (c->path)
		return open_result_file(&c->output, &c->inputs, c->path, false, error);
	c->output = destination_of(c->program->out, STDOUT_FILENO, "standard output");
	return true;
}

static struct measurement *plan_side(struct compare *c, const char *text, struct error *error)
{
	struct arena *arena = c->program->arena;
	struct measure_request *request = &c->asked.request;
	strings words = text_split(arena, text, " \t" SHELL_CHARACTERS);
	struct measurement *m;

	request->command = command_of(arena, text);
	m = measure_new(arena, request, error);
	if (!m)
		return NULL;
	inputs_add_tables(&c->inputs, measure_setup(m).catalog, request->events_path);
	inputs_add_workload(&c->inputs, request->command[0]);
	if (words.count) /* what a shell would run */
		inputs_add_workload(&c->inputs, words.at[0]);
	return m;
}

/* A B B A A B ...: each side goes first as often as second, so that drift hits both alike. */
static bool run_in_turns(struct compare *c, struct measurement *const sides[2], char **titles,
			 struct run_hooks hooks, struct error *error)
{
	unsigned total = 2 * (c->warmups + c->runs);
	double elapsed = 0;

	hooks.context = &elapsed;
	hooks.snapshot = keep_time;
	for (unsigned i = 0; i < total; i++) {
		int side = (int)((i + 1) / 2 % 2);
		bool is_warmup = i < 2 * c->warmups;

		display_progress(c->program, is_warmup ? "warm-up, run" : "run", i, total);
		if (!measure_run(sides[side], &hooks, error))
			return false;
		if (process_signal()) /* this run was cut short */
			break;
		if (measure_status(sides[side]) && !c->ignore_failure)
			return FAIL(
				error, ERROR_FAILED,
				"'%s' ended with status %d; --ignore-failure compares it all the same",
				titles[side], measure_status(sides[side]));
		if (!is_warmup)
			comparison_add(&c->comparison, side, measure_interval(sides[side]),
				       elapsed);
	}
	return true;
}

static bool run_commands(struct compare *c, char **titles, struct error *error)
{
	struct run_hooks hooks = { 0 };
	struct measurement *sides[2];

	if (!prepare_to_run(c->program, &hooks, error))
		return false;
	if (!c->show_output)
		hooks.before_exec = restore_and_silence;
	for (int side = 0; side < 2; side++) {
		sides[side] = plan_side(c, titles[side], error);
		if (!sides[side])
			return false;
	}
	return open_output(c, error) && run_in_turns(c, sides, titles, hooks, error);
}

/* Only whole runs are compared: a run's intervals are not independent of each other. */
static bool read_recording(struct compare *c, int side, const char *path, struct error *error)
{
	struct replay *replay = open_replay(c->program, path, &c->asked, error);
	struct snapshot snapshot;

	if (!replay)
		return false;
	inputs_add(&c->inputs, "the recording", path);
	inputs_add_tables(&c->inputs, replay->catalog, c->asked.request.events_path);
	while (replay_next(replay, &snapshot)) {
		const struct results *run;

		if (!snapshot.ends_run)
			continue;
		if (replay->recording->header.has_repeats)
			run = aggregator_interval(replay->aggregator);
		else
			run = aggregator_total(replay->aggregator);
		comparison_add(&c->comparison, side, run, snapshot.times.elapsed);
	}
	if (!c->comparison.runs[side])
		return FAIL(error, ERROR_FAILED, "%s holds no whole run", path);
	if (!replay->recording->complete)
		notes_add(&c->comparison.notes, replay_damage(replay));
	return true;
}

static bool read_recordings(struct compare *c, char **paths, struct error *error)
{
	c->asked.bucket_kind_given = true;
	for (int side = 0; side < 2; side++)
		if (!read_recording(c, side, paths[side], error))
			return false;
	return open_output(c, error);
}

static bool is_named(const struct compared *row, const char *name)
{
	return name_starts_with(row->name, name) && strchr(" :", row->name[strlen(name)]);
}

/* A condition that cannot be judged must not pass a build. */
static bool check_condition(const struct compare *c, const struct condition *condition,
			    struct error *error)
{
	strings names = { 0 };
	bool found = false;

	EACH(row, c->comparison.rows) {
		struct change change = comparison_change(*row);

		PUSH(c->program->arena, names, (*row)->name);
		if (!is_named(*row, condition->name))
			continue;
		found = true;
		if (!change.has_interval)
			return FAIL(error, ERROR_INVALID, "--fail-if '%s' cannot be judged: %s",
				    condition->text,
				    or_else(reason_text(c->program->arena, change.reason),
					    "it needs at least two runs of each side"));
		if (change.significant && condition->sign * change.share > condition->limit)
			return FAIL(error, ERROR_FAILED,
				    "failed: %s changed by %+.1f%%, and --fail-if is '%s'",
				    (*row)->name, 100 * change.share, condition->text);
	}
	if (found)
		return true;
	return FAIL(error, ERROR_UNKNOWN_METRIC, "--fail-if names %s, which was not measured%s",
		    condition->name, suggest_names(c->program->arena, condition->name, names));
}

static enum comparison_format chosen_format(const struct compare *c)
{
	if (c->json || same_name(c->format, "json"))
		return COMPARISON_JSON;
	if (c->markdown || same_name(c->format, "markdown"))
		return COMPARISON_MARKDOWN;
	return COMPARISON_TEXT;
}

static bool print(struct compare *c, char **titles, struct error *error)
{
	if (!c->comparison.runs[0] || !c->comparison.runs[1]) {
		program_say(c->program, "", "stopped before both commands had been measured");
		return true;
	}
	render_comparison(c->output.out, &c->comparison, (const char *const *)titles,
			  chosen_format(c));
	if (!destination_flush(&c->output, error))
		return false;
	EACH(note, c->comparison.notes.all)
		program_say(c->program, "note: ", reason_text(c->program->arena, *note));
	return true;
}

static bool compare(struct compare *c, char **words, struct error *error)
{
	bool recordings, good;

	if (!words[0] || !words[1] || words[2])
		return FAIL(error, ERROR_USAGE,
			    "compare takes two commands, each in quotes, or two recordings");
	if (c->format && !list_has_name("text;json;markdown", c->format))
		return FAIL(error, ERROR_USAGE, "--format takes text, json or markdown, not '%s'",
			    c->format);
	if (c->runs < 2)
		return FAIL(error, ERROR_INVALID,
			    "a comparison needs at least two runs of each command");
	recordings = is_recording(words[0]);
	if (recordings != is_recording(words[1]))
		return FAIL(error, ERROR_INVALID, "%s is a recording, but %s is not",
			    words[!recordings], words[recordings]);
	if (!read_conditions(c, error) || !request_options_finish(&c->asked, error))
		return false;
	good = recordings ? read_recordings(c, words, error) : run_commands(c, words, error);
	display_end_progress(c->program);
	if (!good || !print(c, words, error))
		return false;
	if (process_signal())
		return true;
	EACH(condition, c->conditions)
		if (!check_condition(c, condition, error))
			return false;
	return true;
}

int command_compare(struct program *program, int argc, char **argv)
{
	struct compare c = { .program = program,
			     .asked = { .arena = program->arena, .request.timing.repeats = 1 },
			     .runs = 10,
			     .warmups = 1,
			     .comparison = { .arena = program->arena,
					     .notes.arena = program->arena },
			     .inputs.arena = program->arena };
	struct error error;
	int status;
	char **words = parse(&c, argc, argv, &status);

	if (words && !compare(&c, words, &error))
		return program_fail(program, &error);
	return status_or_signal(status);
}
