#include "cli/stat.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/core_pmu.h"
#include "measure/notes.h"
#include "record/record.h"

struct session {
	struct program *program;
	struct stat_options *options;
	struct measurement *m;
	struct out *recording;
	size_t notes_saved;
	bool progressing, has_samples;
};

static void save_header(struct session *s)
{
	const struct measurement *m = s->m;
	const struct display *display = &s->options->display;
	struct header header = { display->render.title,
				 m->catalog,
				 m->target,
				 m->request.selection,
				 m->verdicts,
				 m->plan,
				 m->request.result,
				 display->render.has_intervals,
				 display->render.has_repeats,
				 display->summary,
				 measure_covers_workload(m),
				 m->notes };

	record_header(m->arena, s->recording, &header, m->graph);
	s->notes_saved = m->notes.count;
}

/* Files are opened only now that the run is sure to start, so that a mistake overwrites none. */
static bool on_start(void *context, struct measurement *m, struct error *error)
{
	struct session *s = context;
	struct stat_options *o = s->options;

	s->m = m;
	program_warn_all(s->program, o->what.request.warnings);
	if (o->display.render.metric_only && !m->graph->outputs.count)
		return FAIL(error, ERROR_INVALID, "--metric-only has no metrics to show; add -M");
	o->display.render.cpuid = m->machine->cpuid;
	if (!o->display.out && !display_open(&o->display, STDERR_FILENO, error))
		return false;
	display_start(&o->display, m->graph, &m->notes);
	if (!o->save)
		return true;
	s->recording = output_to_file(m->arena, o->save, false, error);
	if (s->recording)
		save_header(s);
	return s->recording && output_finish(s->recording, o->save, error);
}

static void end_progress(struct session *s)
{
	if (s->progressing)
		display_end_progress(s->program);
	s->progressing = false;
}

static bool on_sample(void *context, const struct sample *sample, struct error *error)
{
	struct session *s = context;
	struct stat_options *o = s->options;

	end_progress(s);
	s->has_samples = true;
	if (s->recording) {
		for (; s->notes_saved < s->m->notes.count; s->notes_saved++)
			record_note(s->recording, s->m->notes.at[s->notes_saved]);
		record_sample(s->recording, s->m->plan, sample);
		if (!output_finish(s->recording, o->save, error))
			return false;
	}
	return !o->interval || display_show(&o->display, digest_interval(s->m->digest), error);
}

static void on_progress(void *context, unsigned done, unsigned total)
{
	struct session *s = context;

	s->progressing =
		s->options->what.request.plan.passes && total != 1 && !s->options->display.quiet;
	if (s->progressing)
		display_progress(s->program, "pass", done, total);
}

static void thaw(void *fd)
{
	if (pwrite((int)(intptr_t)fd, "0", 1, 0) < 0)
		return; /* nothing more can be done on the way out */
}

/* With the counters frozen during an SMI, its cost is what they miss. The setting is put back. */
static bool freeze_on_smi(struct measurement *m, struct error *error)
{
	const char *file = core_freeze_on_smi_file(m->machine);
	const char *path = arena_printf(m->arena, "%s/%s", m->machine->sysfs, file);
	int fd;

	if (machine_number(m->machine, 0, "sys/%s", file))
		return true;
	fd = arena_own_fd(m->arena, open(path, O_WRONLY | O_CLOEXEC));
	if (fd < 0 || write(fd, "1", 1) != 1)
		return FAIL(error, ERROR_FAILED, "--smi-cost cannot set %s: %m", path);
	arena_defer(m->arena, thaw, (void *)(intptr_t)fd);
	return true;
}

static bool print_plan(struct session *s, struct error *error)
{
	struct display *display = &s->options->display;
	enum output_format format = display->render.format;

	if (!display_open(display, STDOUT_FILENO, error))
		return false;
	notes_add(s->m);
	render_plan(s->m->arena, display->out, s->m->graph, s->m->plan, s->m->notes,
		    format == FORMAT_JSON || format == FORMAT_PERF_JSON);
	return output_finish(display->out, display->name, error);
}

static bool run(struct session *s, const struct run_hooks *hooks, struct error *error)
{
	struct stat_options *o = s->options;
	struct error later;
	bool good = (!o->smi_cost || freeze_on_smi(s->m, error)) && measure_run(s->m, hooks, error);

	end_progress(s);
	/* What was measured before a failure is still shown. */
	if (s->has_samples && (!o->interval || o->display.summary))
		good &= display_show(&o->display, digest_total(s->m->digest),
				     good ? error : &later);
	if (!good || !s->recording)
		return good;
	record_end(s->recording);
	return output_finish(s->recording, o->save, error);
}

int command_stat(struct program *program, int argc, char **argv)
{
	struct stat_options options;
	struct session s = { .program = program, .options = &options };
	struct run_hooks hooks = { &s, -1, process_restore, on_start, on_sample, on_progress };
	strings warnings = { 0 };
	struct error error;
	int status;

	if (argc > 1 && same(argv[1], "report"))
		return command_report(program, argc - 1, argv + 1);
	if (!stat_options_parse(program, argc, argv, &options, &status))
		return status;
	options.what.request.warnings = &warnings;
	process_raise_descriptor_limit();
	hooks.stop_fd = process_catch_signals(&error);
	if (hooks.stop_fd < 0)
		return program_fail(program, &error);
	if (options.drill)
		return stat_drill(program, &options, &hooks);
	s.m = measure_new(program->arena, &options.what.request, &error);
	program_warn_all(program, &warnings);
	if (!s.m || !(options.dry_run ? print_plan(&s, &error) : run(&s, &hooks, &error)))
		return program_fail(program, &error);
	return process_signal() ? STATUS_SIGNAL + process_signal() : s.m->status;
}
