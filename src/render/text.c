/* Text for people. */
#include "base/text.h"
#include "base/wording.h"
#include "render/text.h"
#include "result/topdown.h"

enum {
	VALUE_WIDTH = 18,
	MAX_UNIT_WIDTH = 14,
	MAX_NAME_WIDTH = 36,
	NAMES_IN_REASON = 6
};

void text_colour(struct renderer *r, const char *code)
{
	if (r->options.colour && code)
		out_printf(r->out, "\033[%sm", code);
}

static void write_percent(struct out *out, const char *before, double share, const char *after)
{
	out_raw(out, before);
	out_fixed(out, 100 * share, share > 0.99 || share < 0.1 ? 1 : 0);
	out_raw(out, after);
}

void text_trust(struct renderer *r, const struct metric_value *value)
{
	text_colour(r, COLOUR_DIM);
	if (r->options.has_repeats && !value->reason && !value->bounds.known) {
		out_raw(r->out, "  +-");
		out_fixed(r->out, 100 * value->spread, 1);
		out_char(r->out, '%');
	}
	if (!value->reason && value->coverage < FULL_COVERAGE &&
	    (r->options.verbose || !value->bounds.known))
		write_percent(r->out, "  (counted ", value->coverage,
			      value->together ? "%, together)" : "%)");
	text_colour(r, COLOUR_OFF);
}

static bool is_shown(const struct renderer *r, const struct shown *shown)
{
	return shown->asked || r->options.verbose;
}

static bool is_in_tree(const struct results *results, const struct output *output)
{
	if (results->is_interval)
		return false;
	if (!output->of_time)
		return is_topdown_share(output);
	EACH(node, results->graph->outputs) /* the parallelism is at its foot */
		if (node->of_time && is_topdown_share(node))
			return true;
	return false;
}

static void widen(ptrdiff_t *width, const char *text, size_t most)
{
	*width = MAX(*width, (ptrdiff_t)MIN(text_width(text), most));
}

static struct widths measure_widths(struct renderer *r, const struct results *results,
				    bool of_counts, bool of_metrics)
{
	struct widths widths = { 0 };

	EACH(bucket, results->buckets)
		widen(&widths.bucket, bucket_title(r->scratch, bucket), SIZE_MAX);
	EACH(shown, r->graph->shown) {
		if (!of_counts || !is_shown(r, shown))
			continue;
		widen(&widths.unit, shown->tally->unit, MAX_UNIT_WIDTH);
		widen(&widths.name, shown->tally->name, MAX_NAME_WIDTH);
	}
	EACH(output, r->graph->outputs) {
		if (!of_metrics || is_in_tree(results, output) || is_ratio(output))
			continue;
		widen(&widths.unit, output->metric->unit, MAX_UNIT_WIDTH);
		widen(&widths.name, metric_full_name(r->scratch, output->metric), MAX_NAME_WIDTH);
	}
	return widths;
}

void add_metric_absence(struct page *page, const struct output *output, const struct reason *reason)
{
	const char *name = reason->names.count ? reason->names.at[0] : output->metric->name;

	causes_add(page->r->scratch, &page->absences, name, reason);
}

static void write_start(struct page *page, size_t bucket)
{
	char room[NUMBER_ROOM];

	if (!page->results->is_interval)
		return;
	out_column(page->r->out, format_fixed(room, (double)page->results->time * 1e-9, 6, false),
		   -TIME_WIDTH);
	out_char(page->r->out, ' ');
	out_column(page->r->out, bucket_title(page->r->scratch, &page->results->buckets.at[bucket]),
		   page->counts.bucket);
}

static void write_cells(struct out *out, const struct widths *widths, const char *value,
			const char *unit, const char *name, bool more)
{
	out_column(out, value, -VALUE_WIDTH);
	out_char(out, ' ');
	out_column(out, unit, widths->unit);
	out_raw(out, widths->unit ? "  " : " ");
	out_column(out, name, more ? widths->name : 0);
}

static const char *format_metric(char room[NUMBER_ROOM], const struct renderer *r,
				 const struct metric_value *value)
{
	if (value->reason)
		return "n/a";
	return format_fixed(room, value->value, metric_decimals(value), r->options.grouped_digits);
}

static const char *metric_margin(struct renderer *r, const struct metric_value *value)
{
	return margin_text(r->scratch, value->bounds, value->value, metric_decimals(value));
}

/* Where a row has no room for words. */
static const char *metric_with_margin(struct renderer *r, const struct metric_value *value)
{
	char room[NUMBER_ROOM];

	return arena_printf(r->scratch, "%s%s%s%s", format_metric(room, r, value),
			    value->doubt ? "?" : "", value->bounds.known ? " " : "",
			    metric_margin(r, value));
}

static void write_ratios(struct page *page, size_t bucket, const indexes *beside)
{
	struct renderer *r = page->r;

	EACH(index, *beside) {
		const struct output *output = &r->graph->outputs.at[*index];
		const struct metric_value *value = results_value(page->results, bucket, output);

		if (!is_ratio(output))
			continue;
		out_printf(r->out, "  # %s", metric_with_margin(r, value));
		out_text(r->out,
			 arena_printf(r->scratch, "%s%s %s", *output->metric->unit ? " " : "",
				      output->metric->unit, output->metric->name));
		if (value->reason)
			add_metric_absence(page, output, value->reason);
	}
}

static void write_count(struct page *page, size_t bucket, size_t shown)
{
	struct renderer *r = page->r;
	const struct tally *tally = r->graph->shown.at[shown].tally;
	const struct count *count = results_count(page->results, bucket, tally);
	bool good = count->state == COUNT_GOOD;
	bool partial = good && count_coverage(count) < FULL_COVERAGE;
	bool visiting = good && count->time_share < 1;
	bool elsewhere = count->state == COUNT_IDLE && count->time_share == 0;
	const char *value = count_absence(count);
	char room[NUMBER_ROOM];

	if (good)
		value = format_fixed(room, count_number(tally, count), count_decimals(tally),
				     r->options.grouped_digits);
	write_start(page, bucket);
	write_cells(r->out, &page->counts, value, tally->unit, tally->name,
		    partial || visiting || count->doubt || count->bounds.known ||
			    r->options.has_repeats);
	if (count->bounds.known)
		out_printf(r->out, "  %s", count_margin_text(r->scratch, tally, count));
	write_ratios(page, bucket, &r->layout.beside[shown]);
	if (good && r->options.has_repeats && !count->bounds.known)
		out_printf(r->out, "  ( +- %5s%% )",
			   format_fixed(room, 100 * count->spread, 2, false));
	if (partial)
		write_percent(r->out, "  (counted ", count_coverage(count), "%)");
	if (visiting)
		write_percent(r->out, "  (", count->time_share, "% of the time here)");
	if (count->doubt)
		out_raw(r->out, "  (in doubt)");
	if (count->state == COUNT_IDLE)
		out_raw(r->out, elsewhere ? "  (did not run here)" : "  (idle)");
	else if (!good)
		causes_add(r->scratch, &page->absences, tally->name, count->reason);
	out_char(r->out, '\n');
}

static void write_metric(struct page *page, size_t bucket, const struct output *output)
{
	struct renderer *r = page->r;
	const struct metric_value *value = results_value(page->results, bucket, output);
	bool bad = value->threshold == THRESHOLD_BAD && !value->doubt;
	char room[NUMBER_ROOM];

	write_start(page, bucket);
	text_colour(r, bad ? COLOUR_BAD : NULL);
	write_cells(r->out, &page->metrics, format_metric(room, r, value), output->metric->unit,
		    metric_full_name(r->scratch, output->metric),
		    bad || value->doubt || value->bounds.known || value->undecided ||
			    r->options.has_repeats ||
			    (!value->reason && value->coverage < FULL_COVERAGE));
	if (value->bounds.known)
		out_printf(r->out, "  %s", metric_margin(r, value));
	if (value->doubt)
		out_printf(r->out, "  %s", doubt_mark(value->doubt));
	else if (bad)
		out_raw(r->out, page->results->is_interval ? "  *" : "  <- past its threshold");
	else if (value->undecided)
		out_raw(r->out,
			page->results->is_interval ? "  ~" : "  <- may be past its threshold");
	text_trust(r, value);
	out_char(r->out, '\n');
}

static void write_bucket(struct page *page, size_t bucket)
{
	struct renderer *r = page->r;
	const struct results *results = page->results;
	bool gap = !results->is_interval;

	if (gap && page->counts.bucket) {
		out_raw(r->out, "\n ");
		out_text(r->out, bucket_title(r->scratch, &results->buckets.at[bucket]));
	}
	if (!results->is_interval)
		render_trees(r, results, bucket, true);
	for (size_t i = 0; i < r->graph->shown.count; i++) {
		const struct shown *shown = &r->graph->shown.at[i];

		if (!is_shown(r, shown) ||
		    !count_is_printed(r, results_count(results, bucket, shown->tally), bucket))
			continue;
		if (gap)
			out_char(r->out, '\n');
		gap = false;
		write_count(page, bucket, i);
	}
	gap = gap || (!results->is_interval && !page->counts.bucket);
	EACH(output, r->graph->outputs) {
		const struct metric_value *value = results_value(results, bucket, output);

		if (value->present && value->reason && !is_ratio(output))
			add_metric_absence(page, output, value->reason);
		if (!value->present || is_in_tree(results, output) || is_ratio(output) ||
		    is_minor_default(output, value))
			continue;
		if (gap)
			out_char(r->out, '\n');
		gap = false;
		write_metric(page, bucket, output);
	}
	if (!results->is_interval)
		render_trees(r, results, bucket, false);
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
		out_printf(r->out, "(%s%s) run %zu\n", seconds < times->elapsed ? "" : "+",
			   format_fixed(room, seconds - times->elapsed, 6, false), i + 1);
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

static void explain_margins(struct renderer *r, double coverage)
{
	char room[NUMBER_ROOM];

	out_paragraph(
		r->out, " note: ", 3,
		arena_printf(r->scratch,
			     "± is a 95%% interval: events took turns on the counters, some for "
			     "only %s%% of the time; --passes counts them all the time",
			     format_fixed(room, 100 * coverage, coverage < 0.1, false)));
}

static void write_buckets(struct page *page)
{
	for (size_t bucket = 0; bucket < page->results->buckets.count; bucket++)
		if (!bucket_is_empty(page->r, page->results, bucket))
			write_bucket(page, bucket);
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
	struct page page = { .r = r,
			     .results = results,
			     .coverage = least_coverage(results),
			     .counts = measure_widths(r, results, true, results->is_interval),
			     .metrics = measure_widths(r, results, results->is_interval, true) };
	strings notes = reason_texts(r->scratch, renderer_take_notes(r));
	bool explain = !results->is_interval && page.coverage < FULL_COVERAGE;

	if (!results->is_interval && r->options.title)
		write_title(r, results);
	if (wants_table(r, results))
		write_table(&page);
	else
		write_buckets(&page);
	page.doubts = doubts_of(r->scratch, r, results);
	if (!results->is_interval) {
		write_times(r, results);
		if (page.absences.count || page.doubts.count || notes.count || explain)
			out_char(r->out, '\n');
	}
	write_causes(&page, "no value", page.absences);
	write_causes(&page, "in doubt", page.doubts);
	if (explain)
		explain_margins(r, page.coverage);
	EACH(note, notes)
		out_paragraph(r->out, results->is_interval ? "# note: " : " note: ", 3, *note);
	if (!results->is_interval)
		out_char(r->out, '\n');
}
