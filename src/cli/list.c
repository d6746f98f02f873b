#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "inspect/measurable.h"
#include "program/inputs.h"
#include "render/listing.h"

enum {
	PERF_WIDTH = 78 /* where there is no terminal */
};

static const struct {
	const char *words;
	unsigned sections;
} selectors[] = {
	{ "hw;hardware", SECTION_HARDWARE },
	{ "cache;hwcache", SECTION_CACHE },
	{ "sw;software", SECTION_SOFTWARE | SECTION_TOOL },
	{ "tool", SECTION_TOOL },
	{ "pmu", SECTION_PMU },
	{ "tracepoint", SECTION_TRACEPOINT },
	{ "metric;metrics", SECTION_METRIC },
	{ "metricgroup;metricgroups", SECTION_GROUP },
	{ "sdt;pfm", 0 }, /* perf's, which name nothing that can be counted here */
};

struct list_options {
	struct listing_request request;
	struct listing_style style;
	strings paths;
	const char *cpu_model, *path, *format;
	char **words;
	bool only_measurable, as_perf;
};

static char **parse(struct program *program, int argc, char **argv, struct list_options *o,
		    int *status)
{
	struct command_line line = {
		.usage = "list [OPTIONS] [SELECTOR|WORD|GLOB]...\n\n"
			 "Selectors: hw, cache, sw, tool, pmu, tracepoint, metric, metricgroup."
	};
	const struct option_spec specs[] = {
		{ "json", 'j', OPTION_FLAG, &o->style.json, NULL, "perf's JSON format" },
		{ "format", 0, OPTION_TEXT, &o->format, "FORMAT",
		  "text; or perf, for exactly perf's layout" },
		{ "measurable", 0, OPTION_FLAG, &o->only_measurable, NULL,
		  "only what this machine can measure" },
		{ "desc", 'd', OPTION_FLAG, &o->style.descriptions, NULL,
		  "with descriptions, unless --no-desc" },
		{ "long-desc", 'v', OPTION_FLAG, &o->style.long_descriptions, NULL,
		  "with the long descriptions" },
		{ "details", 0, OPTION_FLAG, &o->style.details, NULL,
		  "with encodings and formulas" },
		{ "deprecated", 0, OPTION_FLAG, &o->request.deprecated, NULL,
		  "with deprecated events" },
		{ "unit", 0, OPTION_TEXT, &o->request.unit, "PMU", "only what is for this PMU" },
		{ "cputype", 0, OPTION_TEXT, &o->request.unit, "TYPE",
		  "only what is for this core type" },
		{ "raw-dump", 0, OPTION_FLAG, &o->request.names_only, NULL,
		  "only the names, on one line" },
		{ "output", 'o', OPTION_TEXT, &o->path, "FILE", "write to FILE" },
		{ "debug", 0, OPTION_IGNORED },
		CPU_MODEL_OPTION(&o->cpu_model),
		EVENTS_PATH_OPTION(&o->paths),
	};

	OPTIONS_ADD(program->arena, &line.options, specs);
	return options_parse(program, &line, argc, argv, status);
}

static void select_words(struct arena *arena, char **words, struct listing_request *request)
{
	request->sections = *words ? 0 : SECTION_ALL;
	for (; *words; words++) {
		size_t i = 0;

		while (i < LENGTH(selectors) && !list_has_name(selectors[i].words, *words))
			i++;
		if (i < LENGTH(selectors))
			request->sections |= selectors[i].sections;
		else
			PUSH(arena, request->patterns, *words);
	}
}

/* Scripts parse --no-desc, so that has perf's layout under any name. */
static bool choose_layout(const struct program *program, struct list_options *o,
			  struct error *error)
{
	bool is_bare = !o->style.descriptions && !o->style.json && !o->request.names_only;

	if (o->format && !list_has_name("text;perf", o->format))
		return FAIL(error, ERROR_USAGE, "--format takes text or perf, not '%s'", o->format);
	o->as_perf = o->format ? same_name(o->format, "perf") : program->as_perf || is_bare;
	o->style.names_only = o->request.names_only;
	return true;
}

/* perf takes COLUMNS only together with LINES. */
static size_t perf_width(void)
{
	struct winsize size = { 0 };
	uint64_t columns;

	if (getenv("LINES") && parse_u64(getenv("COLUMNS"), &columns) && columns > 1)
		return MIN(columns, UINT16_MAX) - 1;
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		return size.ws_col - 1U;
	return PERF_WIDTH;
}

static perf_items find_as_perf(struct inspector *inspector, const struct list_options *o)
{
	const struct listing_style *style = &o->style;
	struct perf_listing_request request = {
		.words = o->words,
		.unit = o->request.unit,
		.deprecated = o->request.deprecated,
		.only_measurable = o->only_measurable,
		.each_instance = style->json,
		.reads_tracepoints = style->json || style->details || style->long_descriptions,
	};

	return perf_listing_make(inspector, &request);
}

static item_list find(struct inspector *inspector, struct list_options *o)
{
	item_list items;

	select_words(inspector->arena, o->words, &o->request);
	items = listing_make(inspector, &o->request);
	return o->only_measurable ? listing_keep_measurable(inspector, items) : items;
}

static bool list(struct program *program, struct list_options *o, strings *warnings,
		 struct error *error)
{
	struct arena *arena = program->arena;
	const char *events_path = events_path_of(arena, o->paths);
	struct catalog *catalog = catalog_open(arena, events_path, o->cpu_model, warnings, error);
	struct destination output = destination_of(program->out, STDOUT_FILENO, "standard output");
	struct inspector *inspector;
	item_list items = { 0 };
	perf_items as_perf = { 0 };

	if (!catalog)
		return false;
	inspector =
		inspector_new(arena, catalog, &(struct selection){ .no_threshold = true }, error);
	if (!inspector)
		return false;
	if (o->as_perf)
		as_perf = find_as_perf(inspector, o);
	else
		items = find(inspector, o);
	if (!catalog_check(catalog, error))
		return false;
	if (o->path) {
		struct inputs inputs = { .arena = arena };

		inputs_add_tables(&inputs, catalog, events_path);
		if (!open_result_file(&output, &inputs, o->path, false, error))
			return false;
	}
	if (o->as_perf) {
		o->style.width = perf_width();
		render_perf_listing(arena, output.out, as_perf, &o->style);
	} else {
		render_listing(arena, output.out, items, &o->style);
	}
	if (!o->as_perf && !items.count && !o->style.json && !o->style.names_only)
		program_say(program, "",
			    arena_printf(arena, "nothing matches; %s", catalog_advice(catalog)));
	return destination_flush(&output, error);
}

int command_list(struct program *program, int argc, char **argv)
{
	struct list_options options = { .style.descriptions = true };
	strings warnings = { 0 };
	struct error error;
	int status;
	bool good;

	options.words = parse(program, argc, argv, &options, &status);
	if (!options.words)
		return status;
	good = choose_layout(program, &options, &error) &&
	       list(program, &options, &warnings, &error);
	program_warn_all(program, &warnings);
	return good ? 0 : program_fail(program, &error);
}
