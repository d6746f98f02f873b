#include "cli/stat.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/core_pmu.h"
#include "record/record.h"

/* The display and the recording fail apart from each other, and neither ends the workload. */
struct session {
	struct program *program;
	struct stat_options *options;
	struct measurement *m;
	struct destination recording;
	struct out *saved;	/* the recording's, or under --drill one that gathers a level */
	const char *last_level; /* the recording of the deepest level that has ended */
	size_t notes_saved;
	bool progressing, has_snapshots;
	bool is_saving, display_failed, recording_failed;
	struct error unsaid; /* why the display failed, if standard error could not take that */
};

bool prepare_to_run(struct program *program, struct run_hooks *hooks, struct error *error)
{
	process_raise_descriptor_limit();
	hooks->stop_fd = process_catch_signals(error);
	if (hooks->stop_fd < 0)
		return false;
	process_catch_hangups();
	hooks->take_signal = process_take_signal;
	hooks->before_exec = process_restore;
	hooks->input = NEW(program->arena, struct series_input);
	return true;
}

int status_or_signal(int status)
{
	return process_signal() ? STATUS_SIGNAL + process_signal() : status;
}

static void save_header(struct session *s)
{
	struct setup setup = measure_setup(s->m);
	const struct display *display = &s->options->display;
	struct header header = { .title = display->render.title,
				 .catalog = setup.catalog,
				 .target = *setup.target,
				 .selection = setup.request->selection,
				 .refusals = *setup.refusals,
				 .plan = (struct plan *)setup.plan, /* only a reader changes it */
				 .result = setup.request->result,
				 .has_intervals = display->render.has_intervals,
				 .has_repeats = display->render.has_repeats,
				 .has_summary = display->summary,
				 .has_sections = measure_takes_slices(s->m),
				 .notes.all = *setup.notes };

	s->saved = s->options->drill ? out_gathering(s->program->arena) : s->recording.out;
	record_header(s->program->arena, s->saved, &header, setup.graph);
	s->notes_saved = setup.notes->count;
}

static void save_notes(struct session *s)
{
	struct setup setup = measure_setup(s->m);

	while (s->notes_saved < setup.notes->count)
		record_note(s->program->arena, s->saved, setup.notes->at[s->notes_saved++]);
}

/* Each level of a drill counts those above it too, so the last one holds the whole path. */
static void end_level(struct session *s)
{
	if (s->is_saving && s->has_snapshots) {
		save_notes(s);
		record_end(s->saved);
		s->last_level = out_gathered(s->saved);
	}
	s->has_snapshots = false;
}

/* Finding them takes system calls, which a run that writes no file is spared. */
static struct inputs inputs_at_risk(const struct session *s)
{
	const struct measure_request *request = measure_setup(s->m).request;
	struct inputs inputs = { .arena = s->program->arena };

	if (!s->options->display.path && !s->options->save)
		return inputs;
	inputs_add_tables(&inputs, measure_setup(s->m).catalog, request->events_path);
	if (!request->command)
		return inputs;
	inputs_add_workload(&inputs, request->command[0]);
	if (s->options->save || !s->options->display.append)
		inputs_add_arguments(&inputs, request->command + 1);
	return inputs;
}

static bool open_outputs(struct session *s, struct error *error)
{
	struct stat_options *o = s->options;
	struct inputs inputs = inputs_at_risk(s);

	if (!display_open(&o->display, STDERR_FILENO, &inputs, error))
		return false;
	if (!o->save)
		return true;
	if (same(o->save, "-"))
		s->recording = destination_of(output_to_fd(s->program->arena, STDOUT_FILENO, true),
					      STDOUT_FILENO, "standard output");
	else if (!inputs_check(&inputs, o->save, error) ||
		 !destination_open(&s->recording, s->program->arena, o->save, false, error))
		return false;
	if (!o->display.quiet && destinations_collide(&s->recording, &o->display.output))
		return FAIL(error, ERROR_INVALID, "--save and the output name the same file, %s",
			    o->save);
	s->is_saving = true;
	return true;
}

/* Under --drill this comes once for each level. */
static bool on_start(void *context, struct measurement *m, struct error *error)
{
	struct session *s = context;
	struct stat_options *o = s->options;
	struct setup setup = measure_setup(m);

	end_level(s);
	s->m = m;
	program_warn_all(s->program, o->asked.request.warnings);
	if (o->display.render.metric_only && !o->display.render.as_perf &&
	    !setup.graph->outputs.count)
		return FAIL(error, ERROR_INVALID, "--metric-only has no metrics to show; add -M");
	if (!ranking_start(&o->display.ranking, s->program->arena, setup.graph, error))
		return false;
	o->display.machine = setup.machine;
	o->display.render.title = stat_title(s->program->arena, setup.request);
	o->display.render.cpuid = setup.machine->cpuid;
	if (o->display.render.format == FORMAT_PERF_TEXT && pmus_core(setup.machine).count)
		o->display.render.watchdog_on = machine_watchdog_on(setup.machine);
	if (!o->display.output.out && !open_outputs(s, error))
		return false;
	if (s->is_saving)
		save_header(s);
	display_start(&o->display, setup.graph);
	display_announce(&o->display, setup.request);
	return true;
}

static void end_progress(struct session *s)
{
	if (s->progressing)
		display_end_progress(s->program);
	s->progressing = false;
}

static void flush_recording(struct session *s)
{
	struct error error;

	if (destination_flush(&s->recording, &error))
		return;
	s->is_saving = false;
	s->recording_failed = true;
	program_say(s->program, "", error.message);
}

static void save_snapshot(struct session *s, const struct snapshot *snapshot)
{
	save_notes(s);
	record_snapshot(s->saved, measure_setup(s->m).plan, snapshot);
	if (!s->options->drill)
		flush_recording(s);
}

static void show(struct session *s, const struct results *results)
{
	struct error error;

	if (s->display_failed || display_show(&s->options->display, results, &error))
		return;
	s->display_failed = true;
	if (s->program->messages->failure)
		s->unsaid = error;
	else
		program_say(s->program, "", error.message);
}

static bool on_snapshot(void *context, const struct snapshot *snapshot)
{
	struct session *s = context;

	end_progress(s);
	s->has_snapshots = true;
	if (s->is_saving)
		save_snapshot(s, snapshot);
	if (s->options->interval)
		show(s, measure_interval(s->m));
	return !s->display_failed && !s->recording_failed;
}

/* It is flushed with the next snapshot, or when the buffer is full. */
static void on_slice(void *context, const uint64_t *cells)
{
	struct session *s = context;

	if (s->is_saving)
		record_slice(s->saved, measure_setup(s->m).plan, cells);
}

static void on_nearing(void *context, unsigned runs, struct precision precision)
{
	struct session *s = context;

	s->progressing = !s->options->display.quiet && !s->options->interval;
	if (s->progressing)
		display_precision(s->program, runs, precision);
}

static void on_progress(void *context, unsigned done, unsigned total)
{
	struct session *s = context;

	if (!s->options->asked.request.plan.passes || total == 1 || s->options->display.quiet)
		return;
	s->progressing = true;
	display_progress(s->program, "pass", done, total);
}

static void thaw(void *fd)
{
	if (pwrite((int)(intptr_t)fd, "0", 1, 0) < 0)
		return; /* nothing more can be done on the way out */
}

/* With the counters frozen during an SMI, its cost is what they miss. The setting is put back. */
static bool freeze_on_smi(struct arena *arena, struct machine *machine, struct error *error)
{
	const char *file = core_freeze_on_smi_file(machine);
	const char *path = arena_printf(arena, "%s/%s", machine->sysfs, file);
	int fd;

	if (machine_number(machine, 0, "sys/%s", file))
		return true;
	fd = arena_own_fd(arena, open(path, O_WRONLY | O_CLOEXEC));
	if (fd < 0 || write(fd, "1", 1) != 1)
		return FAIL(error, ERROR_FAILED, "--smi-cost cannot set %s: %m", path);
	arena_defer(arena, thaw, (void *)(intptr_t)fd);
	return true;
}

static bool print_plan(struct session *s, struct error *error)
{
	struct display *display = &s->options->display;
	enum output_format format = display->render.format;
	struct setup setup = measure_setup(s->m);
	struct inputs inputs = inputs_at_risk(s);

	if (!display_open(display, STDOUT_FILENO, &inputs, error))
		return false;
	measure_explain_plan(s->m);
	render_plan(s->program->arena, display->output.out, setup.graph, setup.plan, *setup.notes,
		    format == FORMAT_JSON || format == FORMAT_PERF_JSON);
	return destination_flush(&display->output, error);
}

static int fail(const struct session *s, const struct error *error)
{
	if (s->options->display.render.as_perf && error->perf_says) {
		out_raw(s->program->messages, "Error:\n");
		out_lines(s->program->messages, error->perf_says);
	}
	return program_fail(s->program, error);
}

static int run(struct session *s, const struct run_hooks *hooks)
{
	struct stat_options *o = s->options;
	struct error error;
	bool good;

	if (o->smi_cost && !freeze_on_smi(s->program->arena, measure_setup(s->m).machine, &error))
		return program_fail(s->program, &error);
	good = measure_run(s->m, hooks, &error);
	end_progress(s);
	/* What was measured before a failure is still shown. */
	if (s->has_snapshots && (!o->interval || o->display.summary))
		show(s, measure_total(s->m));
	if (good && s->has_snapshots && s->is_saving) {
		save_notes(s);
		record_end(s->saved);
		flush_recording(s);
	}
	if (*s->unsaid.message)
		program_say(s->program, "", s->unsaid.message);
	if (!good)
		return fail(s, &error);
	if (s->display_failed || s->recording_failed)
		return STATUS_FAILED;
	return status_or_signal(measure_status(s->m));
}

static int drill(struct session *s, const struct run_hooks *hooks)
{
	int status = stat_drill(s->program, s->options, hooks);

	end_level(s);
	if (s->last_level) {
		out_raw(s->recording.out, s->last_level);
		flush_recording(s);
	}
	return s->recording_failed ? STATUS_FAILED : status;
}

/* Standard output carries the recording, which the workload must not write into. */
static void restore_without_output(void)
{
	process_restore();
	dup2(STDERR_FILENO, STDOUT_FILENO);
}

int command_stat(struct program *program, int argc, char **argv)
{
	struct stat_options options;
	struct session s = { .program = program, .options = &options };
	struct run_hooks hooks = {
		.context = &s, .start = on_start, .snapshot = on_snapshot, .progress = on_progress
	};
	strings warnings = { 0 };
	struct error error;
	int status;

	if (argc > 1 && same(argv[1], "report"))
		return command_stat_report(program, argc - 1, argv + 1);
	if (!stat_options_parse(program, argc, argv, &options, &status))
		return status;
	options.asked.request.warnings = &warnings;
	if (!prepare_to_run(program, &hooks, &error))
		return program_fail(program, &error);
	if (same(options.save, "-"))
		hooks.before_exec = restore_without_output;
	hooks.slice = on_slice;
	if (options.drill)
		return drill(&s, &hooks);
	hooks.nearing = on_nearing;
	options.asked.request.opens_next = !options.dry_run;
	s.m = measure_new(program->arena, &options.asked.request, &error);
	program_warn_all(program, &warnings);
	if (!s.m)
		return fail(&s, &error);
	if (!options.dry_run)
		return run(&s, &hooks);
	if (!print_plan(&s, &error))
		return program_fail(program, &error);
	return status_or_signal(0);
}
