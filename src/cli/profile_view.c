#include "cli/profile_view.h"

#include "base/text.h"
#include "render/profile.h"

#define KIND_NAMES "function, line, file, module, thread or process"

void profile_view_add_options(struct profile_view *view, struct arena *arena, option_list *options)
{
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "How to sum a profile" },
		{ "by", 0, OPTION_TEXT, &view->by, "KIND", KIND_NAMES },
		{ "limit", 0, OPTION_NUMBER, &view->limit, "N",
		  "only the first N; text has 15 unless given" },
	};

	OPTIONS_ADD(arena, options, specs);
}

bool profile_view_check(struct profile_view *view, struct display *display, struct error *error)
{
	view->kind = view->by ? bucket_kind_of_samples(view->by) : bucket_kind_of(BY_FUNCTION);
	if (!view->kind)
		return FAIL(error, ERROR_USAGE, "--by takes " KIND_NAMES ", not '%s'", view->by);
	if (display->has_perf_layout && same_name(display->format, "perf"))
		return display_check(display, error);
	if (display->format && !list_has_name("text;json;csv;folded", display->format))
		return FAIL(error, ERROR_USAGE,
			    "--format takes text, json, csv or folded, not '%s'", display->format);
	view->shows_all = view->limit;
	view->folded = same_name(display->format, "folded");
	if (view->folded && (view->by || view->limit))
		return FAIL(error, ERROR_INVALID,
			    "--format=folded gives every call chain, and takes no --by or --limit");
	/* Like JSON, a file of folded stacks starts with no comment. */
	if (view->folded)
		display->format = "json";
	return display_check(display, error);
}

bool profile_view_suits(const struct display *display, const struct graph *graph,
			struct error *error)
{
	if (display->summary || display->render.table)
		return FAIL(error, ERROR_INVALID,
			    "a profile has no intervals or repeats, so no --summary or --table");
	if (display->render.metric_only && !graph->outputs.count)
		return FAIL(error, ERROR_INVALID, "--metric-only has no metrics to show; add -M");
	return true;
}

static bool show_folded(struct display *display, const struct profile_table *table,
			struct error *error)
{
	struct program *program = display->program;

	render_folded(program->arena, display->output.out, table);
	if (!destination_flush(&display->output, error))
		return false;
	EACH(note, *table->results->notes)
		program_say(program, "note: ", reason_text(program->arena, *note));
	return true;
}

static void add_source_of_row(struct collector *collector, const struct profile_table *table,
			      size_t row)
{
	collector_add_source(collector,
			     (size_t)(table->rows[row].function - table->profile->functions.at));
}

void profile_view_add_source(struct arena *arena, const struct profiled_run *run,
			     struct collector *collector)
{
	struct profiled_run unheard = *run;
	struct profile_table table;

	/* Whoever shows the profile will come upon the same notes. */
	unheard.request.notes = CLONE(arena, (&(struct notes){ .arena = arena }));
	table = profile_tabulate(arena, &unheard, bucket_kind_of(BY_FUNCTION), USUAL_PAGE_ROWS);
	collector_add_listings(collector, &table);
	for (size_t row = 0; row < MIN(table.results->buckets.count, USUAL_PROFILE_ROWS); row++)
		add_source_of_row(collector, &table, row);
}

static bool show_text(struct display *display, const struct profile_table *table,
		      struct collector *collector, struct error *error)
{
	hotspot_list hotspots = profile_hotspots(display->program->arena, table);

	if (collector)
		EACH(hotspot, hotspots)
			add_source_of_row(collector, table, hotspot->bucket);
	render_profile_text(display->renderer, table, hotspots);
	return destination_flush(&display->output, error);
}

bool profile_view_show(const struct profile_view *view, struct display *display,
		       const struct profiled_run *run, struct collector *collector,
		       struct error *error)
{
	bool is_text = display->render.format == FORMAT_TEXT;
	size_t most = view->limit;
	struct profile_table table;

	if (display->quiet)
		return destination_flush(&display->output, error);
	if (!most && (is_text || view->folded))
		most = USUAL_PROFILE_ROWS;
	if (collector && (view->folded || view->kind->origin == ORIGIN_LINE))
		collector_add_all_lines(collector);
	table = profile_tabulate(display->program->arena, run, view->kind, most);
	table.focus = view->focus;
	table.shows_all = view->shows_all;
	display_start(display, run->request.graph);
	if (view->folded)
		return show_folded(display, &table, error);
	if (is_text)
		return show_text(display, &table, collector, error);
	if (!display_show(display, table.results, error))
		return false;
	render_profile_totals(display->renderer, table.totals);
	return destination_flush(&display->output, error);
}

bool profile_view_write_page(const struct profile_view *view, const struct display *display,
			     const struct profiled_run *run, struct collector *collector,
			     struct destination *page, struct error *error)
{
	const struct bucket_kind *by_function = bucket_kind_of(BY_FUNCTION);
	size_t most = view->limit ? view->limit : USUAL_PAGE_ROWS;
	struct arena *arena = display->program->arena;
	struct profile_table functions, other;

	functions = profile_tabulate(arena, run, by_function,
				     view->kind == by_function ? most : USUAL_PAGE_ROWS);
	if (collector)
		collector_add_listings(collector, &functions);
	if (view->kind != by_function)
		other = profile_tabulate(arena, run, view->kind, most);
	render_profile_page(renderer_new(arena, page->out, &display->render, run->request.graph),
			    &functions, view->kind == by_function ? &functions : &other);
	return destination_flush(page, error);
}
