/* Text for people. */
#include "base/text.h"
#include "base/wording.h"
#include "render/text.h"
#include "result/topdown.h"

enum {
	NAMES_IN_REASON = 6
};

void text_colour(struct renderer *r, const char *code)
{
	if (r->options.colour && code)
		out_printf(r->out, "\033[%sm", code);
}

const char *percent_of(struct arena *arena, double share)
{
	return arena_printf(arena, "%s%%",
			    fixed_text(arena, 100 * share, share > 0.99 || share < 0.1, false));
}

const char *coverage_text(struct arena *arena, double coverage)
{
	return arena_printf(arena, "(counted %s)", percent_of(arena, coverage));
}

strings trust_remarks(struct renderer *r, const struct metric_value *value)
{
	strings remarks = { 0 };

	if (value->reason)
		return remarks;
	if (r->options.has_repeats && !value->bounds.known)
		PUSH(r->scratch, remarks,
		     arena_printf(r->scratch, "+-%s%%",
				  fixed_text(r->scratch, 100 * value->spread, 1, false)));
	if (value->coverage < FULL_COVERAGE && (r->options.verbose || !value->bounds.known))
		PUSH(r->scratch, remarks, coverage_text(r->scratch, value->coverage));
	return remarks;
}

void text_trust(struct renderer *r, const struct metric_value *value)
{
	strings remarks = trust_remarks(r, value);

	text_colour(r, COLOUR_DIM);
	EACH(remark, remarks)
		out_printf(r->out, "  %s", *remark);
	text_colour(r, COLOUR_OFF);
}

void add_metric_absence(struct page *page, const struct output *output, const struct reason *reason)
{
	const char *name = reason->names.count ? reason->names.at[0] : output->metric->name;

	causes_add(page->r->scratch, &page->absences, name, reason);
}

static void write_causes(struct page *page, const char *label, reason_list causes)
{
	struct renderer *r = page->r;
	bool is_interval = page->results->is_interval;

	EACH(cause, causes) {
		struct reason nameless = **cause;
		const char *text;

		nameless.names.count = 0;
		text = reason_text(r->scratch, &nameless);
		if (!map_get(&r->causes_said, text))
			map_add(r->arena, &r->causes_said, text_copy(r->arena, text));
		else if (is_interval) /* repeated, it would bury the intervals */
			continue;
		out_paragraph(r->out,
			      arena_printf(r->scratch, "%s %s: ", is_interval ? "#" : "", label), 3,
			      reason_text_naming(r->scratch, *cause, NAMES_IN_REASON));
	}
}

static void write_seconds(struct out *out, double seconds, const char *what)
{
	char room[NUMBER_ROOM];

	out_column(out, format_fixed(room, seconds, 9, false), -VALUE_WIDTH);
	out_printf(out, " seconds %s", what);
}

static void write_times(struct renderer *r, const struct results *results)
{
	const struct run_times *times = &results->times;
	char room[NUMBER_ROOM];

	out_char(r->out, '\n');
	for (size_t i = 0; r->options.table && i < results->elapsed_by_run.count; i++) {
		double seconds = results->elapsed_by_run.at[i];

		write_seconds(r->out, seconds, "");
		out_printf(r->out, "(%+.6f) run %zu\n", seconds - times->elapsed, i + 1);
	}
	write_seconds(r->out, times->elapsed, "time elapsed");
	if (r->options.has_repeats && times->elapsed > 0)
		out_printf(r->out, "  ( +- %5s%% )",
			   format_fixed(room, 100 * results->elapsed_error / times->elapsed, 2,
					false));
	out_char(r->out, '\n');
	if (!times->has_usage)
		return;
	write_seconds(r->out, times->user, "user");
	if (results->usage_is_not_targets)
		out_raw(r->out, "  (this and sys: of the command and its children)");
	out_char(r->out, '\n');
	write_seconds(r->out, times->system, "sys\n");
}

/* Of the least counted value that has an interval; 1 if there is none. */
static double least_coverage(const struct results *results)
{
	double least = 1;

	for (size_t i = 0; i < results->buckets.count * results->graph->outputs.count; i++)
		if (results->values[i].present && results->values[i].bounds.known)
			least = MIN(least, results->values[i].coverage);
	for (size_t i = 0; i < results->buckets.count * results->graph->tallies.count; i++)
		if (results->counts[i].bounds.known)
			least = MIN(least, count_coverage(&results->counts[i]));
	return least;
}

static void explain_margins(const struct page *page)
{
	struct renderer *r = page->r;
	double coverage = page->coverage;
	char room[NUMBER_ROOM];

	r->has_explained = true;
	out_paragraph(
		r->out, page->results->is_interval ? "# note: " : " note: ", 3,
		arena_printf(r->scratch,
			     "± is a 95%% interval: events took turns on the counters, some for "
			     "only %s%% of the time; --passes counts them all the time",
			     format_fixed(room, 100 * coverage, coverage < 0.1, false)));
}

static void write_title(struct renderer *r, const struct results *results)
{
	out_raw(r->out, "\n Performance counter stats for ");
	out_text(r->out, r->options.title);
	if (r->options.has_repeats)
		out_printf(r->out, " (%u run%s)", results->runs, plural(results->runs));
	out_raw(r->out, ":\n");
}

void render_text(struct renderer *r, const struct results *results)
{
	struct page page = { .r = r, .results = results, .coverage = least_coverage(results) };
	strings notes = reason_texts(r->scratch, renderer_take_notes(r));
	bool explain = page.coverage < FULL_COVERAGE && !(results->is_interval && r->has_explained);

	if (!results->is_interval && r->options.title)
		write_title(r, results);
	if (wants_table(r, results))
		write_table(&page);
	else
		write_list(&page);
	page.doubts = doubts_of(r->scratch, r, results);
	if (!results->is_interval) {
		write_times(r, results);
		if (page.absences.count || page.doubts.count || notes.count || explain)
			out_char(r->out, '\n');
	}
	write_causes(&page, "no value", page.absences);
	write_causes(&page, "in doubt", page.doubts);
	if (explain)
		explain_margins(&page);
	EACH(note, notes)
		out_paragraph(r->out, results->is_interval ? "# note: " : " note: ", 3, *note);
	if (!results->is_interval)
		out_char(r->out, '\n');
}
