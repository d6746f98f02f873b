#include "base/text.h"
#include "cli/cli.h"
#include "inspect/audit.h"
#include "render/selftest.h"

struct test_options {
	strings paths, families;
	const char *cpu_model, *format;
	bool warnings, hardware;
};

struct reporter {
	struct program *program;
	bool verbose;
};

static void report(void *context, bool is_fault, const char *text)
{
	const struct reporter *reporter = context;
	struct out *out = reporter->program->out;

	if (!is_fault && !reporter->verbose)
		return;
	out_raw(out, is_fault ? "fault: " : "warning: ");
	out_lines(out, text);
}

static int test_tables(struct program *program, const struct test_options *options)
{
	struct arena *arena = program->arena;
	struct reporter reporter = { .program = program, .verbose = options->warnings };
	struct audit_request request = {
		.paths = catalog_paths(arena, events_path_of(arena, options->paths)),
		.cpu_model = options->cpu_model,
		.report = report,
		.context = &reporter,
	};
	struct audit_totals totals;
	struct error error;

	if (!audit(arena, &request, &totals, &error))
		return program_fail(program, &error);
	out_printf(program->out,
		   "%zu tables, %zu events, %zu metrics: %zu fault%s, %zu warning%s\n",
		   totals.tables, totals.events, totals.metrics, totals.faults,
		   plural(totals.faults), totals.warnings, plural(totals.warnings));
	return totals.faults ? STATUS_FAILED : 0;
}

static void print_header(void *renderer, const struct selftest_header *header)
{
	render_selftest_header(renderer, header);
}

static void print_check(void *renderer, const struct check *check)
{
	render_selftest_check(renderer, check);
}

static int test_hardware(struct program *program, const struct test_options *options)
{
	struct selftest_renderer renderer = {
		.arena = program->arena,
		.out = program->out,
		.json = same_name(or_else(options->format, "text"), "json"),
	};
	strings warnings = { 0 };
	struct selftest_request request = {
		.events_path = events_path_of(program->arena, options->paths),
		.warnings = &warnings,
		.families = options->families,
		.context = &renderer,
		.begin = print_header,
		.report = print_check,
	};
	struct error error;

	process_raise_descriptor_limit();
	if (!selftest_run(program->arena, &request, &error))
		return program_fail(program, &error);
	render_selftest_end(&renderer);
	if (options->warnings)
		program_warn_all(program, &warnings);
	return renderer.totals[CHECK_FAIL] ? STATUS_FAILED : 0;
}

static bool check_options(const struct test_options *options, struct error *error)
{
	if (options->format && !list_has_name("text;json", options->format))
		return FAIL(error, ERROR_USAGE, "--format takes text or json, not '%s'",
			    options->format);
	if (!options->hardware && (options->format || options->families.count))
		return FAIL(error, ERROR_USAGE, "%s needs --hardware",
			    options->format ? "--format" : "--only");
	if (options->hardware && options->cpu_model)
		return FAIL(error, ERROR_INVALID,
			    "--hardware tests the CPU that is here, so it takes no --cpu-model");
	return true;
}

int command_test(struct program *program, int argc, char **argv)
{
	struct test_options options = { .warnings = true };
	struct command_line line = {
		.usage =
			"test [OPTIONS] [PATH]...\n\n"
			"Checks the compiled tables and the drop-ins: those at each PATH, or else those\n"
			"that the other commands would read. With --hardware, counts routines whose\n"
			"behaviour is known, to check this machine's counters and metrics."
	};
	const struct option_spec specs[] = {
		{ "warnings", 0, OPTION_FLAG, &options.warnings, NULL,
		  "list the warnings too, unless --no-warnings" },
		CPU_MODEL_OPTION(&options.cpu_model),
		EVENTS_PATH_OPTION(&options.paths),
		{ "hardware", 0, OPTION_FLAG, &options.hardware, NULL,
		  "check this machine, in a few seconds" },
		{ "only", 0, OPTION_NAMES, &options.families, "FAMILIES",
		  "with --hardware: such as counts,topdown" },
		{ "format", 0, OPTION_TEXT, &options.format, "FORMAT",
		  "with --hardware: text or json" },
	};
	struct error error;
	char **words;
	int status;

	OPTIONS_ADD(program->arena, &line.options, specs);
	words = options_parse(program, &line, argc, argv, &status);
	if (!words)
		return status;
	for (; *words; words++)
		PUSH(program->arena, options.paths, *words);
	if (!check_options(&options, &error))
		return program_fail(program, &error);
	if (options.hardware)
		return test_hardware(program, &options);
	return test_tables(program, &options);
}
