/* Reads the recordings, runs the commands, prints the comparison, and rules on the conditions. */
#include "cli/compare.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/compare_profiles.h"
#include "cli/display.h"
#include "count/workload.h"
#include "record/replay.h"

#define SHELL_CHARACTERS "|&;<>()$`\\\"'*?[]#~{}!\n"

enum {
	/* More than this for each run of a recording hardly narrow the interval. */
	RUNS_PER_RECORDED_RUN = 10,
	MAX_RULINGS_SAID = 10
};

/* Where a side's runs come from: a recording, or a measurement. */
struct source_of_runs {
	struct recording *recording;
	struct measurement *m;
	struct series_input *input;

	struct destination saved; /* its `out` is NULL without --save */
	size_t notes_saved;
};

struct compare {
	struct program *program;
	struct compare_options options;
	side_specs specs;
	struct source_of_runs *sources;	     /* by side */
	struct circumstances *circumstances; /* by side */
	struct comparison *comparison;
	struct compared_profiles profiles;
	struct rounds rounds;
	struct inputs inputs;
	struct destination output;
};

static bool check_conditions(struct compare *c, size_t side, const struct graph *graph,
			     struct error *error)
{
	EACH(condition, c->options.conditions) {
		if (condition_check(c->program->arena, condition, graph, error))
			continue;
		if (c->specs.at[side].is_recording)
			error_prefix(error, "%s", c->specs.at[side].word);
		return false;
	}
	return true;
}

/* Only whole runs are compared: a run's intervals are not independent of each other. */
static bool read_runs(struct compare *c, size_t side, struct replay *replay, struct error *error)
{
	const struct header *header = &replay->recording->header;
	struct snapshot snapshot;

	while (replay_next(replay, &snapshot)) {
		const struct results *run;

		if (!snapshot.ends_run)
			continue;
		if (snapshot.status && !c->options.ignore_failure)
			return FAIL(
				error, ERROR_FAILED,
				"a run in %s ended with status %d; --ignore-failure compares it all the same",
				c->specs.at[side].word, snapshot.status);
		c->comparison->sides.at[side].failed_runs += snapshot.status != 0;
		if (header->target.kind == TARGET_WORKLOAD && !snapshot.times.has_usage)
			c->comparison->sides.at[side].was_cut_short = true;
		if (header->has_repeats)
			run = aggregator_interval(replay->aggregator);
		else
			run = aggregator_total(replay->aggregator);
		comparison_add(c->comparison, side, run, snapshot.times.elapsed);
	}
	return true;
}

static bool read_recording(struct compare *c, size_t index, struct error *error)
{
	struct request_options asked = c->options.asked;
	struct side *side = &c->comparison->sides.at[index];
	struct recording *recording = c->sources[index].recording;
	const struct header *header = &recording->header;
	const char *path = c->specs.at[index].word;
	struct replay *replay;

	asked.bucket_kind_given = true; /* every side is summed in the same way */
	replay = start_replay(c->program, recording, &asked, error);
	if (!replay || !check_conditions(c, index, replay->graph, error))
		return false;
	c->circumstances[index] =
		(struct circumstances){ .machine = header->catalog->machine,
					.target = &header->target,
					.selection = &header->selection,
					.has_shell =
						header->title && strstr(header->title, "sh -c ") };
	inputs_add(&c->inputs, "the recording", path);
	inputs_add_tables(&c->inputs, replay->catalog, asked.request.events_path);
	side->is_recording = true;
	if (replay_is_profile(replay)
		    ? !profiles_read(&c->profiles, &c->options, replay, side, error)
		    : !read_runs(c, index, replay, error))
		return false;
	if (!side->runs && !side->is_profile)
		return FAIL(error, ERROR_FAILED, "%s holds no whole run", path);
	if (!replay->recording->complete)
		notes_add(&side->notes, replay_damage(replay));
	NOTE(&c->comparison->notes, REASON_OTHER_TIME);
	return true;
}

/* Commands are measured as the first recording was, in whatever the options leave open. */
static void follow_recording(struct compare *c, const struct header *header)
{
	struct measure_request *request = &c->options.asked.request;
	struct selection *selection = &request->selection;
	struct target_request *target = &request->target;

	if (!c->options.names_what_to_count) {
		selection->events = header->selection.events;
		selection->metrics = header->selection.metrics;
		selection->default_groups = header->selection.default_groups;
		request->plan.passes |= header->plan->passes > 1;
		request->may_be_empty = true;
	}
	request->user_only = header->refusals.user_only && !selection->modifiers;
	selection->modifiers = or_else(selection->modifiers, header->selection.modifiers);
	selection->core_type = or_else(selection->core_type, header->selection.core_type);
	if (target->all_cpus || target->cpus || target->cgroups.count)
		return;
	target->no_inherit = header->target.kind == TARGET_WORKLOAD && !header->target.inherit;
	if (header->target.kind != TARGET_CPUS)
		return;
	target->all_cpus = header->target.all_cpus;
	if (!target->all_cpus)
		target->cpus = cpuset_format(c->program->arena, header->target.cpus);
	EACH(cgroup, header->target.cgroups)
		PUSH(c->program->arena, target->cgroups, cgroup->name);
	target->cgroups_are_patterns = target->cgroups.count > 0;
	EACH(option, selection->events)
		target->cgroups_are_patterns &= !option->cgroups;
}

/* Unscaled counts depend on the plan, so they stand only if every recording has them. */
static void agree_on_scaling(struct compare *c)
{
	size_t recordings = 0, unscaled = 0;

	for (size_t side = 0; side < c->specs.count; side++) {
		struct recording *recording = c->sources[side].recording;

		if (!recording)
			continue;
		recordings++;
		unscaled += recording->header.result.no_scale;
		recording->header.result.no_scale = false;
	}
	if (recordings && unscaled == recordings)
		c->options.asked.request.result.no_scale = true;
}

/* What one recording merges, every side does, or their rows would not match. */
static bool open_recordings(struct compare *c, struct error *error)
{
	struct measure_request *request = &c->options.asked.request;

	for (size_t side = 0; side < c->specs.count; side++) {
		struct recording *recording;

		if (!c->specs.at[side].is_recording)
			continue;
		recording = recording_open(c->program->arena, c->specs.at[side].word, error);
		if (!recording)
			return false;
		c->sources[side].recording = recording;
		request->selection.hybrid_merge |= recording->header.selection.hybrid_merge;
	}
	agree_on_scaling(c);
	return true;
}

static bool says_how_to_count(const struct measure_request *request)
{
	const struct selection *selection = &request->selection;
	const struct target_request *target = &request->target;

	return selection->events.count || selection->modifiers || selection->core_type ||
	       target->all_cpus || target->cpus || target->cgroups.count || request->plan.passes;
}

static bool read_recordings(struct compare *c, struct error *error)
{
	const struct header *first = NULL;
	bool has_commands = false;

	if (!open_recordings(c, error))
		return false;
	for (size_t side = 0; side < c->specs.count; side++) {
		has_commands |= !c->sources[side].recording;
		if (!c->sources[side].recording)
			continue;
		if (!read_recording(c, side, error))
			return false;
		if (!first)
			first = &c->sources[side].recording->header;
	}
	if (!has_commands && says_how_to_count(&c->options.asked.request))
		NOTE(&c->comparison->notes, REASON_NOTHING_TO_RUN);
	if (first)
		follow_recording(c, first);
	return profiles_finish(&c->profiles, &c->options, c->comparison, error);
}

/* A shell adds its own start-up, so it is used only where it is needed. */
static bool needs_shell(struct arena *arena, const char *text)
{
	strings words = text_split(arena, text, " \t");

	if (!words.count || strpbrk(text, SHELL_CHARACTERS) || strchr(words.at[0], '='))
		return true;
	/* After a program, = is a character like any other. */
	return strchr(text, '=') && !command_path(arena, words.at[0]);
}

static char *const *command_of(struct arena *arena, const char *text)
{
	strings words = { 0 };

	if (needs_shell(arena, text)) {
		PUSH(arena, words, "/bin/sh");
		PUSH(arena, words, "-c");
		PUSH(arena, words, text);
	} else {
		words = text_split(arena, text, " \t");
	}
	PUSH(arena, words, NULL);
	return (char *const *)words.at;
}

static bool plan_command(struct compare *c, size_t side, struct error *error)
{
	struct arena *arena = c->program->arena;
	const struct side_spec *spec = &c->specs.at[side];
	struct measure_request request = c->options.asked.request;
	strings words = text_split(arena, spec->word, " \t" SHELL_CHARACTERS);
	struct measurement *m;
	struct setup setup;

	request.command = command_of(arena, spec->word);
	request.pre = spec->given[PER_COMMAND_PREPARE];
	request.pre_option = "--prepare";
	request.post = spec->given[PER_COMMAND_POST];
	request.vets_all = c->options.conditions.count > 0;
	m = measure_new(arena, &request, error);
	if (!m && c->options.conditions.count && error->kind == ERROR_FAILED)
		error->kind = ERROR_INVALID; /* which a gate must be able to tell from a failure */
	if (!m)
		return false;
	setup = measure_setup(m);
	c->sources[side].m = m;
	c->circumstances[side] =
		(struct circumstances){ .machine = setup.machine,
					.target = setup.target,
					.selection = &setup.request->selection,
					.has_shell = needs_shell(arena, spec->word) };
	inputs_add_tables(&c->inputs, setup.catalog, request.events_path);
	inputs_add_workload(&c->inputs, request.command[0]);
	if (words.count) /* what a shell would run */
		inputs_add_workload(&c->inputs, words.at[0]);
	PUSH(arena, c->rounds.contenders,
	     { .m = m,
	       .side = side,
	       .input = c->sources[side].input,
	       .setup = spec->given[PER_COMMAND_SETUP],
	       .cleanup = spec->given[PER_COMMAND_CLEANUP] });
	return check_conditions(c, side, setup.graph, error);
}

/* Where commands share a name, "runs.hwm" becomes "runs.A.hwm", "runs.B.hwm" and so on. */
static const char *path_to_save(const struct compare *c, size_t side)
{
	const char *path = c->specs.at[side].given[PER_COMMAND_SAVE];
	const char *ending = strrchr(file_name(path), '.');
	size_t sharers = 0;

	EACH(spec, c->specs)
		sharers += same(spec->given[PER_COMMAND_SAVE], path);
	if (sharers == 1)
		return path;
	ending = or_else(ending, path + strlen(path));
	return arena_printf(c->program->arena, "%.*s.%s%s", (int)(ending - path), path,
			    c->comparison->sides.at[side].label, ending);
}

static bool open_saved(struct compare *c, size_t side, struct error *error)
{
	struct destination *saved = &c->sources[side].saved;
	const char *path = path_to_save(c, side);

	if (!inputs_check(&c->inputs, path, error) ||
	    !destination_open(saved, c->program->arena, path, false, error))
		return false;
	if (destinations_collide(saved, &c->output))
		return FAIL(error, ERROR_INVALID, "--save and the output name the same file, %s",
			    path);
	for (size_t other = 0; other < side; other++)
		if (c->sources[other].saved.out &&
		    destinations_collide(saved, &c->sources[other].saved))
			return FAIL(error, ERROR_INVALID, "--save names %s for two commands", path);
	return true;
}

static bool open_outputs(struct compare *c, struct error *error)
{
	c->output = destination_of(c->program->out, STDOUT_FILENO, "standard output");
	if (c->options.path &&
	    !open_result_file(&c->output, &c->inputs, c->options.path, false, error))
		return false;
	for (size_t side = 0; side < c->specs.count; side++)
		if (c->specs.at[side].given[PER_COMMAND_SAVE] && !open_saved(c, side, error))
			return false;
	return true;
}

static void save_header(struct compare *c, size_t side, const struct setup *setup)
{
	struct arena *arena = c->program->arena;
	const char *shell = c->circumstances[side].has_shell ? "sh -c " : "";
	struct header header = { .title = arena_printf(arena, "'%s%s'", shell,
						       c->specs.at[side].word),
				 .catalog = setup->catalog,
				 .target = *setup->target,
				 .selection = setup->request->selection,
				 .refusals = *setup->refusals,
				 .plan = (struct plan *)setup->plan, /* only a reader changes it */
				 .result = setup->request->result,
				 .has_repeats = true };

	record_header(arena, c->sources[side].saved.out, &header, setup->graph);
}

static bool save_run(void *context, size_t side, const struct snapshot *snapshot,
		     struct error *error)
{
	struct compare *c = context;
	struct source_of_runs *source = &c->sources[side];
	struct setup setup = measure_setup(source->m);

	if (!source->saved.out)
		return true;
	if (c->comparison->sides.at[side].runs == 1)
		save_header(c, side, &setup);
	while (source->notes_saved < setup.notes->count)
		record_note(c->program->arena, source->saved.out,
			    setup.notes->at[source->notes_saved++]);
	record_snapshot(source->saved.out, setup.plan, snapshot);
	return destination_flush(&source->saved, error);
}

static bool end_recordings(struct compare *c, struct error *error)
{
	for (size_t side = 0; side < c->specs.count; side++) {
		struct destination *saved = &c->sources[side].saved;

		if (!saved->out || !c->comparison->sides.at[side].runs)
			continue;
		record_end(saved->out);
		if (!destination_flush(saved, error))
			return false;
		if (!same(saved->name, c->specs.at[side].given[PER_COMMAND_SAVE]))
			program_say(c->program, "saved ", saved->name);
	}
	return true;
}

static void show_progress(void *context, bool is_warmup, unsigned done, unsigned total)
{
	struct compare *c = context;

	display_progress(c->program, is_warmup ? "warm-up, run" : "run", done, total);
}

static void restore_and_silence(void)
{
	process_restore();
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
}

static struct looks planned_looks(const struct compare *c)
{
	const struct side *first = &c->comparison->sides.at[0];
	struct looks looks = c->options.looks;

	if (first->is_recording && !c->options.limits_runs)
		looks.last = MAX(looks.first,
				 MIN(looks.last, RUNS_PER_RECORDED_RUN * MAX(first->runs, 3)));
	return looks;
}

/* Sides that name the same input share it, as a pipe can be read only once. */
static bool find_inputs(struct compare *c, struct error *error)
{
	struct arena *arena = c->program->arena;
	struct series_input *own = NEW(arena, struct series_input);
	struct map by_path = { 0 };

	series_input_examine(own);
	for (size_t side = 0; side < c->specs.count; side++) {
		const char *const *given = c->specs.at[side].given;
		const char *path = given[PER_COMMAND_INPUT];
		struct series_input *input = path ? map_get(&by_path, path) : own;
		bool has_hook = given[PER_COMMAND_SETUP] || given[PER_COMMAND_PREPARE];

		if (!input) {
			input = NEW(arena, struct series_input);
			if (!series_input_name(input, arena, path, has_hook, error))
				return false;
			inputs_add(&c->inputs, "the input", path);
			map_put(arena, &by_path, path, input);
		}
		c->sources[side].input = input;
	}
	return true;
}

/* Everything that can be refused is, before the first run. */
static bool plan_commands(struct compare *c, struct error *error)
{
	const struct compare_options *o = &c->options;
	bool has_commands = false;

	EACH(spec, c->specs)
		has_commands |= !spec->is_recording;
	if (!has_commands)
		return true;
	c->rounds = (struct rounds){ .comparison = c->comparison,
				     .conditions = o->conditions,
				     .looks = planned_looks(c),
				     .warmups = o->warmups,
				     .ignore_failure = o->ignore_failure,
				     .seed = system_now(),
				     .context = c,
				     .keep = save_run,
				     .progress = show_progress };
	/* Before signals are caught, so that Ctrl-C ends a wait for a pipe. */
	if (!find_inputs(c, error))
		return false;
	if (!prepare_to_run(c->program, &c->rounds.run, error))
		return false;
	if (!o->show_output)
		c->rounds.run.before_exec = restore_and_silence;
	for (size_t side = 0; side < c->specs.count; side++)
		if (!c->specs.at[side].is_recording && !plan_command(c, side, error))
			return false;
	return true;
}

static bool run_commands(struct compare *c, struct error *error)
{
	bool good;

	if (!c->rounds.contenders.count)
		return true;
	good = measure_rounds(c->program->arena, &c->rounds, error);
	display_end_progress(c->program);
	return good && end_recordings(c, error);
}

static bool print(struct compare *c, ruling_list rulings, struct error *error)
{
	struct comparison_view view = { .comparison = c->comparison,
					.rulings = rulings,
					.format = c->options.format,
					.show_zeros = c->options.show_zeros };
	labelled_notes notes = comparison_notes(c->program->arena, c->comparison);

	if (c->profiles.difference)
		render_profile_comparison(c->program->arena, c->output.out, &view,
					  c->profiles.difference);
	else
		render_comparison(c->program->arena, c->output.out, &view);
	if (!destination_flush(&c->output, error))
		return false;
	if (view.format == COMPARISON_TEXT && !c->options.path)
		return true;
	EACH(note, notes)
		program_say(c->program, "note: ", labelled_note_text(c->program->arena, note));
	return true;
}

/* A condition that cannot be judged must not pass a build. */
static int announce(struct compare *c, ruling_list rulings)
{
	struct arena *arena = c->program->arena;
	size_t count = 0;

	EACH(ruling, rulings) {
		if (ruling->outcome == OUTCOME_PASSED || ++count > MAX_RULINGS_SAID)
			continue;
		program_say(c->program, "", ruling_text(arena, c->comparison, ruling));
	}
	if (count > MAX_RULINGS_SAID)
		program_say(c->program, "",
			    arena_printf(arena, "and %zu more", count - MAX_RULINGS_SAID));
	if (!count || rulings.at[0].outcome == OUTCOME_PASSED_UNSURE)
		return 0;
	return rulings.at[0].outcome == OUTCOME_CANNOT_BE_JUDGED ? STATUS_INVALID : STATUS_FAILED;
}

static bool gather(struct compare *c, struct error *error)
{
	struct arena *arena = c->program->arena;
	strings titles = { 0 };

	if (!compare_sides(&c->options, &c->specs, error))
		return false;
	EACH(spec, c->specs)
		PUSH(arena, titles, spec->title);
	c->sources = NEW_ARRAY(arena, struct source_of_runs, c->specs.count);
	c->circumstances = NEW_ARRAY(arena, struct circumstances, c->specs.count);
	c->comparison = comparison_new(arena, titles);
	c->comparison->margin = c->options.margin;
	if (!read_recordings(c, error) || !plan_commands(c, error))
		return false;
	note_differences(c->comparison, c->circumstances);
	return open_outputs(c, error) && run_commands(c, error);
}

int command_compare(struct program *program, int argc, char **argv)
{
	struct compare c = { .program = program, .inputs.arena = program->arena };
	struct error error;
	ruling_list rulings;
	int status;

	if (!compare_options_parse(program, argc, argv, &c.options, &status))
		return status;
	if (!gather(&c, &error))
		return program_fail(program, &error);
	EACH(side, c.comparison->sides) {
		if (side->runs)
			continue;
		program_say(program, "", "stopped before every command had been measured");
		return status_or_signal(STATUS_FAILED);
	}
	rulings = gate_rule(c.comparison, c.options.conditions);
	if (!print(&c, rulings, &error))
		return program_fail(program, &error);
	return process_signal() ? status_or_signal(0) : announce(&c, rulings);
}
