/* The profile command: stat, with buckets that are known only from samples. */
#include <unistd.h>

#include "base/text.h"
#include "cli/profile_view.h"
#include "cli/stat.h"
#include "profile/profiler.h"
#include "record/profile.h"

struct profile_command {
	struct program *program;
	struct request_options asked;
	struct display display;
	struct profile_view view;
	const char *save, *html, *delay;
	unsigned timeout;
	bool dry_run;

	struct destination recording, page;
};

static bool refuse(const struct option_spec *spec, const char *argument, struct error *error)
{
	(void)argument;
	return FAIL(error, ERROR_INVALID, "profile takes no --%s: %s", spec->name,
		    (const char *)spec->value);
}

/* Options of stat and of perf record that a user may well try. */
static void add_refused(struct arena *arena, option_list *options)
{
	static const struct {
		const char *name;
		char letter;
		const char *argument, *instead;
	} refused[] = {
		{ "interval-print", 'I', "MS",
		  "it sums a whole run; choose a stretch with -D and --timeout" },
		{ "interval-count", 0, "N",
		  "it sums a whole run; choose a stretch with -D and --timeout" },
		{ "repeat", 'r', "N",
		  "for more samples, repeat the command in a shell loop, or raise -F" },
		{ "passes", 0, NULL, "it makes up for multiplexing in each bucket instead" },
		{ "drill", 0, NULL, "'hwmetric stat --drill' ends with a profile" },
		{ "topdown", 0, NULL, "that is its default; for numbers, use -M TopdownL1" },
		{ "detailed", 'd', NULL, "use -M Cache,TLB" },
		{ "bpf-prog", 'b', "PROG",
		  "BPF programs are only counted; -a samples them with the rest" },
		{ "bpf-counters", 0, NULL, "counters that runs share give no samples" },
		{ "per-thread", 0, NULL, "use --by thread" },
		{ "per-process", 0, NULL, "use --by process" },
		{ "call-graph", 0, "METHOD",
		  "-g takes call chains by frame pointer, the only method" },
	};
	const struct bucket_kind *kind;

	for (size_t i = 0; i < LENGTH(refused); i++)
		PUSH(arena, *options,
		     { refused[i].name, refused[i].letter, OPTION_CALL, (void *)refused[i].instead,
		       refused[i].argument, .call = refuse });
	for (size_t i = 0; (kind = bucket_kind_at(i)); i++)
		if (kind->basis == BUCKETS_OF_CPUS)
			PUSH(arena, *options,
			     { kind->option, kind->letter, OPTION_CALL,
			       "its buckets are those of --by; choose CPUs with -C", kind->argument,
			       .call = refuse });
}

static void add_own_options(struct profile_command *c, option_list *options)
{
	struct measure_request *request = &c->asked.request;
	const struct option_spec specs[] = {
		{ "pid", 'p', OPTION_TEXT, &request->target.pids, "LIST", "running processes" },
		{ "tid", 't', OPTION_TEXT, &request->target.tids, "LIST", "running threads" },
		{ "children", 0, OPTION_FLAG, &request->target.children, NULL,
		  "and the descendants that they have already" },
		{ "no-inherit", 'i', OPTION_FLAG, &request->target.no_inherit, NULL,
		  "not their children" },
		{ .kind = OPTION_HEADING, .help = "How to sample" },
		{ "call-chains", 'g', OPTION_FLAG, &request->sampling.call_chains, NULL,
		  "take each sample's callers, by frame pointer" },
		{ "freq", 'F', OPTION_NUMBER, &request->sampling.frequency, "HZ",
		  "samples a second of the time and of each hardware event" },
		{ "count", 'c', OPTION_NUMBER, &request->sampling.period, "N",
		  "sample every Nth event instead; the time keeps to -F" },
		{ "timeout", 0, OPTION_MILLISECONDS, &c->timeout, "MS",
		  "stop after MS milliseconds" },
		{ "delay", 'D', OPTION_TEXT, &c->delay, "MS",
		  "start after MS milliseconds; with -1, when --control says" },
		{ "control", 0, OPTION_TEXT, &request->control, "CHANNEL",
		  "take enable and disable from fd:N[,ACK] or fifo:PATH[,ACK]" },
		{ "html", 0, OPTION_TEXT, &c->html, "PAGE",
		  "also write a page with a flame graph and the source; implies -g" },
		{ "save", 0, OPTION_TEXT, &c->save, "FILE",
		  "keep the profile with its names, for report and compare" },
		{ "dry-run", 0, OPTION_FLAG, &c->dry_run, NULL, "print the plan and run nothing" },
	};

	OPTIONS_ADD(c->asked.arena, options, specs);
}

static char **parse(struct profile_command *c, int argc, char **argv, int *status)
{
	struct command_line line = {
		.stop_at_word = true,
		.usage =
			"profile [OPTIONS] [-- COMMAND...]\n\n"
			"Samples while COMMAND runs, or until Ctrl-C, and prints the metrics of each\n"
			"function to standard error. --format=folded gives stacks for flame graphs."
	};

	request_options_add_events(&c->asked, &line.options);
	request_options_add_targets(&c->asked, &line.options);
	add_own_options(c, &line.options);
	profile_view_add_options(&c->view, c->asked.arena, &line.options);
	display_add_options(&c->display, c->program, &line.options);
	options_hide(line.options, "summary");
	options_hide(line.options, "no-csv-summary");
	options_hide(line.options, "table");
	add_refused(c->asked.arena, &line.options);
	return options_parse(c->program, &line, argc, argv, status);
}

static bool finish_options(struct profile_command *c, struct error *error)
{
	struct measure_request *request = &c->asked.request;

	if (!profile_view_check(&c->view, &c->display, error))
		return false;
	if (!stat_read_delay(c->delay, &request->timing.delay, error))
		return false;
	if (c->save && same(c->save, c->display.path))
		return FAIL(error, ERROR_INVALID, "--save and -o name the same file");
	request->timing.timeout = c->timeout * MILLISECOND;
	request->sampling.call_chains |= c->view.folded || c->html;
	c->display.render.title = stat_title(c->asked.arena, request);
	c->display.render.has_cgroups = request->target.cgroups.count;
	return request_options_finish(&c->asked, error);
}

static struct inputs inputs_at_risk(struct profile_command *c, struct setup setup)
{
	struct inputs inputs = { .arena = c->program->arena };

	if (!c->display.path && !c->save && !c->html)
		return inputs;
	inputs_add_tables(&inputs, setup.catalog, setup.request->events_path);
	if (setup.request->command)
		inputs_add_workload(&inputs, setup.request->command[0]);
	return inputs;
}

static bool open_page(struct profile_command *c, const struct inputs *inputs, struct error *error)
{
	if (!open_result_file(&c->page, inputs, c->html, false, error))
		return false;
	if (!c->display.quiet && destinations_collide(&c->page, &c->display.output))
		return FAIL(error, ERROR_INVALID, "--html and the output name the same file, %s",
			    c->html);
	return true;
}

static bool open_outputs(void *context, struct measurement *m, struct error *error)
{
	struct profile_command *c = context;
	struct setup setup = measure_setup(m);
	struct inputs inputs = inputs_at_risk(c, setup);

	c->display.render.cpuid = setup.machine->cpuid;
	if (!profile_view_suits(&c->display, setup.graph, error))
		return false;
	if (!display_open(&c->display, STDERR_FILENO, &inputs, error))
		return false;
	display_announce(&c->display, setup.request);
	if (c->html && !open_page(c, &inputs, error))
		return false;
	if (!c->save)
		return true;
	if (!inputs_check(&inputs, c->save, error) ||
	    !destination_open(&c->recording, c->program->arena, c->save, false, error))
		return false;
	if (c->html && destinations_collide(&c->recording, &c->page))
		return FAIL(error, ERROR_INVALID, "--save and --html name the same file, %s",
			    c->save);
	if (!c->display.quiet && destinations_collide(&c->recording, &c->display.output))
		return FAIL(error, ERROR_INVALID, "--save and the output name the same file, %s",
			    c->save);
	return true;
}

static bool print_plan(struct profile_command *c, struct measurement *m, struct error *error)
{
	enum output_format format = c->display.render.format;
	struct setup setup = measure_setup(m);
	struct inputs inputs = inputs_at_risk(c, setup);

	if (!display_open(&c->display, STDOUT_FILENO, &inputs, error))
		return false;
	measure_explain_plan(m);
	render_plan(c->program->arena, c->display.output.out, setup.graph, setup.plan, *setup.notes,
		    format == FORMAT_JSON || format == FORMAT_PERF_JSON);
	return destination_flush(&c->display.output, error);
}

static bool save(struct profile_command *c, struct profiler *profiler, struct error *error)
{
	struct arena *arena = c->program->arena;
	struct setup setup = measure_setup(profiler->m);
	struct out *out = c->recording.out;
	struct header header = { .title = c->display.render.title,
				 .catalog = setup.catalog,
				 .target = *setup.target,
				 .selection = setup.request->selection,
				 .refusals = *setup.refusals,
				 .plan = (struct plan *)setup.plan, /* only a reader changes it */
				 .result = setup.request->result,
				 .has_sections = true,
				 .notes.all = *setup.notes };

	profile_view_add_source(arena, &profiler->run, profiler->collector);
	record_header(arena, out, &header, setup.graph);
	record_profile(arena, out, profiler->run.profile, c->view.kind);
	record_snapshot(out, setup.plan, &profiler->snapshot);
	record_end(out);
	return destination_flush(&c->recording, error);
}

/* The display and the recording fail apart from each other. */
static int run(struct profile_command *c, struct profiler *profiler, const struct run_hooks *hooks)
{
	struct error error;
	int status;

	if (!profiler_run(profiler, hooks, &error))
		return program_fail(c->program, &error);
	status = status_or_signal(measure_status(profiler->m));
	if (!profiler->has_profile)
		return status;
	if (c->save && !save(c, profiler, &error))
		status = program_fail(c->program, &error);
	if (!profile_view_show(&c->view, &c->display, &profiler->run, profiler->collector, &error))
		status = program_fail(c->program, &error);
	if (c->html && !profile_view_write_page(&c->view, &c->display, &profiler->run,
						profiler->collector, &c->page, &error))
		status = program_fail(c->program, &error);
	return status;
}

int command_profile(struct program *program, int argc, char **argv)
{
	struct profile_command c = { .program = program,
				     .asked = { .arena = program->arena,
						.request.timing.repeats = 1 } };
	struct run_hooks hooks = { .context = &c, .start = open_outputs };
	struct profiler *profiler;
	strings warnings = { 0 };
	struct error error;
	int status;
	char **words = parse(&c, argc, argv, &status);

	if (!words)
		return status;
	if (*words)
		c.asked.request.command = words;
	c.asked.request.warnings = &warnings;
	if (!finish_options(&c, &error) || !prepare_to_run(program, &hooks, &error))
		return program_fail(program, &error);
	profiler = profiler_new(program->arena, &c.asked.request, (strings){ 0 }, &error);
	program_warn_all(program, &warnings);
	if (!profiler)
		return program_fail(program, &error);
	if (!c.dry_run)
		return run(&c, profiler, &hooks);
	if (!print_plan(&c, profiler->m, &error))
		return program_fail(program, &error);
	return status_or_signal(0);
}
