#include "base/text.h"
#include "base/wording.h"
#include "catalog/common.h"
#include "cli/cli.h"
#include "inspect/inspector.h"

struct explainer {
	struct arena *arena;
	struct out *out;
	struct catalog *catalog;
	struct resolver *resolver;
	struct map seen;
	VEC(const struct metric *) references; /* direct or not, each once */
	strings events;			       /* the names of those that the formulas use */
};

static void section(struct explainer *e, const char *title, const char *text)
{
	if (!text)
		return;
	out_printf(e->out, "\n%s\n", title);
	out_paragraph(e->out, "  ", 2, text);
}

static void add_references(struct explainer *e, const struct metric *metric)
{
	EACH(reference, metric->references) {
		if (!map_add(e->arena, &e->seen, reference->name))
			continue;
		if (reference->metric)
			PUSH(e->arena, e->references, reference->metric);
		else
			PUSH(e->arena, e->events, reference->name);
	}
}

static const char *readable(struct explainer *e, const char *formula)
{
	return resolve_usual_spelling(e->resolver, formula);
}

/* Each reference is unfolded once, however often it is used. */
static void write_formula(struct explainer *e, const struct metric *metric)
{
	const struct metric *shown = metric;

	/* A common name may only refer to the table's metric of that name. */
	if (metric->entry->common && same(metric->formula, metric->name) &&
	    metric->references.count)
		shown = metric->references.at[0].metric;
	section(e, "Formula", readable(e, shown->formula));
	add_references(e, shown);
	/* The list grows on the way. */
	for (size_t i = 0; i < e->references.count; i++) {
		const struct metric *other = e->references.at[i];

		out_paragraph(e->out, i ? "    " : "  where\n    ", 6,
			      arena_printf(e->arena, "%s = %s", other->name,
					   readable(e, other->formula)));
		add_references(e, other);
	}
	if (metric->note)
		out_paragraph(e->out, "  Here it is measured: ", 2,
			      reason_text(e->arena, metric->note));
}

static void write_event(struct explainer *e, const struct tally *tally)
{
	const char *encoding = event_encoding(e->arena, tally->events.at[0]);
	const struct entry *entry = tally->entry;

	out_raw(e->out, "  ");
	out_text(e->out, tally->name);
	out_char(e->out, '\n');
	if (entry && entry->field[FIELD_BRIEF])
		out_paragraph(e->out, "      ", 6, entry->field[FIELD_BRIEF]);
	if (tally->events.count > 1)
		encoding = arena_printf(e->arena, "%s and %zu more PMUs", encoding,
					tally->events.count - 1);
	if (entry && entry->field[FIELD_TERMS])
		encoding =
			arena_printf(e->arena, "%s, from %s", encoding, entry->field[FIELD_TERMS]);
	out_paragraph(e->out, "      ", 6, encoding);
}

/* Where it cannot be measured, the tables still say what it would count. */
static void write_event_names(struct explainer *e)
{
	EACH(name, e->events) {
		entries found = catalog_find(e->catalog, KIND_EVENT, *name);
		const char *terms = found.count ? found.at[0]->field[FIELD_TERMS] : NULL;

		out_paragraph(e->out, "  ", 6,
			      arena_printf(e->arena, "%s  %s", *name, or_else(terms, "")));
	}
}

static void write_events(struct explainer *e, const struct output *output)
{
	if (output->inputs.count || e->events.count)
		out_raw(e->out, "\nEvents\n");
	EACH(tally, output->inputs)
		write_event(e, *tally);
	if (!output->inputs.count)
		write_event_names(e);
}

static void write_place(struct explainer *e, const struct output *output)
{
	const struct entry *entry = output->metric->entry;
	strings path, children = { 0 };
	entries below;

	if (!output->level)
		return;
	path = resolve_path(e->catalog, entry);
	section(e, "In the top-down tree",
		arena_printf(e->arena, "level %d: %s", output->of_time ? 0 : output->level,
			     text_join(e->arena, path, " > ")));
	below = catalog_group(e->catalog, arena_printf(e->arena, "%s_group", output->metric->name));
	EACH(child, below)
		if (same((*child)->field[FIELD_PMU], entry->field[FIELD_PMU]))
			PUSH(e->arena, children, (*child)->field[FIELD_NAME]);
	if (children.count)
		out_paragraph(e->out, "  children: ", 4, text_join(e->arena, children, ", "));
}

static void write_next_steps(struct explainer *e, const struct entry *entry)
{
	strings steps = resolve_next_steps(e->catalog, entry);

	if (steps.count)
		section(e, "Next steps", text_join(e->arena, steps, ", "));
}

static void write_common(struct explainer *e, const struct output *output)
{
	const struct common_name *common = common_name_find(output->common_name);

	if (output->redefines_common)
		section(e, "Common name", "None: a layer has given this name another meaning.");
	if (!common)
		return;
	section(e, "Common name", arena_printf(e->arena, "%s: %s.", common->name, common->meaning));
	section(e, "How CPUs differ", common->differences);
}

static void write_metric(struct explainer *e, const struct output *output)
{
	const struct metric *metric = output->metric;
	const char *const *field = metric->entry->field;

	out_text(e->out, metric_full_name(e->arena, metric));
	if (metric->scale != 1)
		out_text(e->out,
			 arena_printf(e->arena, "  (%s; the formula times %g)",
				      *metric->unit ? metric->unit : "no unit", metric->scale));
	else if (*metric->unit)
		out_text(e->out, arena_printf(e->arena, "  (%s)", metric->unit));
	out_char(e->out, '\n');
	if (field[FIELD_LONG] || field[FIELD_BRIEF])
		out_paragraph(e->out, "  ", 2, or_else(field[FIELD_LONG], field[FIELD_BRIEF]));
	section(e, "Cannot be measured here", reason_text(e->arena, metric_refusal(metric)));
	write_common(e, output);
	if (*metric->formula)
		write_formula(e, metric);
	write_events(e, output);
	if (field[FIELD_THRESHOLD])
		section(e, "Threshold, on the unscaled value", readable(e, field[FIELD_THRESHOLD]));
	write_place(e, output);
	write_next_steps(e, metric->entry);
	section(e, "If it is the bottleneck", field[FIELD_ADVICE]);
	section(e, "Event to sample", field[FIELD_SAMPLE_EVENT]);
	if (field[FIELD_GROUPS])
		section(e, "Groups",
			text_join(e->arena, text_split(e->arena, field[FIELD_GROUPS], ";"), ", "));
	if (!*metric->formula)
		return;
	section(e, "Note", field[FIELD_NOTE]);
	section(e, "Defined in", entry_place(e->arena, metric->entry));
}

static bool explain(struct program *program, struct catalog *catalog,
		    const struct selection *selection, const char *name, struct error *error)
{
	struct inspector *inspector = inspector_new(program->arena, catalog, selection, error);
	struct resolve_request request;
	const struct graph *graph;

	if (!inspector)
		return false;
	PUSH(program->arena, inspector->selection.metrics, name);
	request = (struct resolve_request){ .catalog = catalog,
					    .target = &inspector->target,
					    .selection = &inspector->selection,
					    .refusals = &inspector->refusals };
	graph = resolve(program->arena, &request, error);
	if (!graph)
		return false;
	EACH(output, graph->outputs) {
		struct explainer e = { .arena = program->arena,
				       .out = program->out,
				       .catalog = catalog,
				       .resolver = inspector->resolver };

		if (e.out->used || e.out->flushed)
			out_raw(e.out, "\n\n");
		write_metric(&e, output);
	}
	return true;
}

int command_explain(struct program *program, int argc, char **argv)
{
	struct command_line line = {
		.usage =
			"explain [OPTIONS] METRIC|GROUP...\n\nShows what a metric means, and how it is worked out."
	};
	struct selection selection = { .keep_references = true };
	strings paths = { 0 }, warnings = { 0 };
	const char *model = NULL;
	const struct option_spec specs[] = {
		{ "cputype", 0, OPTION_TEXT, &selection.core_type, "TYPE",
		  "one core type of a hybrid CPU" },
		CPU_MODEL_OPTION(&model),
		EVENTS_PATH_OPTION(&paths),
	};
	struct catalog *catalog;
	struct error error;
	char **words;
	int status;
	bool good;

	OPTIONS_ADD(program->arena, &line.options, specs);
	words = options_parse(program, &line, argc, argv, &status);
	if (!words)
		return status;
	if (!*words) {
		error_set(&error, ERROR_USAGE,
			  "explain needs a metric; 'hwmetric list metric' shows them");
		return program_fail(program, &error);
	}
	catalog = catalog_open(program->arena, events_path_of(program->arena, paths), model,
			       &warnings, &error);
	good = catalog != NULL;
	for (; good && *words; words++)
		good = explain(program, catalog, &selection, *words, &error);
	program_warn_all(program, &warnings);
	return good ? 0 : program_fail(program, &error);
}
