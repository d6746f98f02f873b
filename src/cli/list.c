#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "program/inputs.h"
#include "render/listing.h"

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
	const char *cpu_model, *path;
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

static bool list(struct program *program, struct list_options *o, strings *warnings,
		 struct error *error)
{
	struct arena *arena = program->arena;
	const char *events_path = events_path_of(arena, o->paths);
	struct catalog *catalog = catalog_open(arena, events_path, o->cpu_model, warnings, error);
	struct destination output = destination_of(program->out, STDOUT_FILENO, "standard output");
	struct inspector *inspector;
	item_list items;

	if (!catalog)
		return false;
	inspector =
		inspector_new(arena, catalog, &(struct selection){ .no_threshold = true }, error);
	if (!inspector)
		return false;
	items = listing_make(inspector, &o->request);
	if (!catalog_check(catalog, error))
		return false;
	if (o->path) {
		struct inputs inputs = { .arena = arena };

		inputs_add_tables(&inputs, catalog, events_path);
		if (!open_result_file(&output, &inputs, o->path, false, error))
			return false;
	}
	o->style.names_only = o->request.names_only;
	render_listing(arena, output.out, items, &o->style);
	if (!items.count && !o->style.json && !o->style.names_only)
		program_say(program, "", "nothing matches");
	return destination_flush(&output, error);
}

int command_list(struct program *program, int argc, char **argv)
{
	struct list_options options = { .style.descriptions = true };
	strings warnings = { 0 };
	struct error error;
	int status;
	char **words = parse(program, argc, argv, &options, &status);
	bool good;

	if (!words)
		return status;
	select_words(program->arena, words, &options.request);
	good = list(program, &options, &warnings, &error);
	program_warn_all(program, &warnings);
	return good ? 0 : program_fail(program, &error);
}
