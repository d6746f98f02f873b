/*
 * Text with a row for each value. What follows a name is a list of remarks. If some row of a block
 * has no room for them, the block is tight: it has marks for words, and says once what its rows
 * share. On a terminal, a remark that still does not fit goes on a line of its own.
 */
#include "base/text.h"
#include "render/text.h"

enum {
	USUAL_WIDTH = 80,
	INTERVAL_VALUE_WIDTH = 15,
	MAX_UNIT_WIDTH = 14,
	MAX_NAME_WIDTH = 36,
	GAP = 2,
	INDENT = 2,
	HEADER_EVERY = 20, /* rows */
};

struct widths {
	ptrdiff_t unit, name;
	bool is_tight;
};

struct list {
	struct page *page;
	struct renderer *r;
	const struct results *results;
	struct arena *arena;
	ptrdiff_t bucket_width, value_width;
	struct widths counts, metrics; /* the same under -I, where their rows mingle */
	bool has_marks;
};

struct row {
	const char *value, *unit, *name;
	strings remarks;
	const char *colour; /* may be NULL */
};

static bool is_shown(const struct renderer *r, const struct shown *shown)
{
	return shown->asked || r->options.verbose;
}

static bool is_in_tree(const struct results *results, const struct output *output)
{
	if (!output->of_time || results->is_interval)
		return is_topdown_share(output);
	EACH(node, results->graph->outputs) /* the parallelism is at its foot */
		if (node->of_time && is_topdown_share(node))
			return true;
	return false;
}

static bool has_own_row(const struct list *l, size_t bucket, const struct output *output)
{
	const struct metric_value *value = results_value(l->results, bucket, output);

	return value->present && !is_in_tree(l->results, output) && !is_ratio(output) &&
	       !is_minor_default(output, value);
}

static bool has_count_row(const struct list *l, size_t bucket, const struct shown *shown)
{
	return is_shown(l->r, shown) &&
	       count_is_printed(l->r, results_count(l->results, bucket, shown->tally), bucket);
}

static const char *metric_text(const struct list *l, const struct metric_value *value)
{
	if (value->reason)
		return "n/a";
	return fixed_text(l->arena, value->value, metric_decimals(value),
			  l->r->options.grouped_digits);
}

static const char *metric_margin(const struct list *l, const struct metric_value *value)
{
	return margin_text(l->arena, value->bounds, value->value, metric_decimals(value));
}

static void remark(const struct list *l, struct row *row, const char *text)
{
	if (*text)
		PUSH(l->arena, row->remarks, text);
}

static void remark_ratios(const struct list *l, struct row *row, size_t bucket, size_t shown)
{
	EACH(index, l->r->layout.beside[shown]) {
		const struct output *output = &l->r->graph->outputs.at[*index];
		const struct metric_value *value = results_value(l->results, bucket, output);
		const char *unit = output->metric->unit;

		if (!is_ratio(output))
			continue;
		remark(l, row,
		       arena_printf(l->arena, "# %s%s%s%s%s%s %s", metric_text(l, value),
				    value->doubt ? "?" : "", value->bounds.known ? " " : "",
				    metric_margin(l, value), *unit ? " " : "", unit,
				    output->metric->name));
		if (value->reason)
			add_metric_absence(l->page, output, value->reason);
	}
}

static void remark_trust(const struct list *l, struct row *row, const struct count *count)
{
	bool is_implied = l->counts.is_tight && count->bounds.known && !l->r->options.verbose;

	if (l->r->options.has_repeats && !count->bounds.known)
		remark(l, row,
		       arena_printf(l->arena, "( +- %5s%% )",
				    fixed_text(l->arena, 100 * count->spread, 2, false)));
	if (count_coverage(count) < FULL_COVERAGE && !is_implied)
		remark(l, row, coverage_text(l->arena, count_coverage(count)));
	if (count->time_share < 1 && !l->counts.is_tight)
		remark(l, row,
		       arena_printf(l->arena, "(%s of the time here)",
				    percent_of(l->arena, count->time_share)));
}

static struct row count_row(const struct list *l, size_t bucket, size_t shown)
{
	const struct tally *tally = l->r->graph->shown.at[shown].tally;
	const struct count *count = results_count(l->results, bucket, tally);
	struct row row = { .value = count_absence(count),
			   .unit = tally->unit,
			   .name = tally->name };

	if (count->bounds.known)
		remark(l, &row, count_margin_text(l->arena, tally, count));
	remark_ratios(l, &row, bucket, shown);
	if (count->state == COUNT_GOOD) {
		row.value = fixed_text(l->arena, count_number(tally, count), count_decimals(tally),
				       l->r->options.grouped_digits);
		remark_trust(l, &row, count);
	}
	if (count->doubt)
		remark(l, &row, "(in doubt)");
	if (count->state == COUNT_IDLE)
		remark(l, &row, count->time_share == 0 ? "(did not run here)" : "(idle)");
	return row;
}

static const char *threshold_remark(const struct list *l, const struct metric_value *value)
{
	bool is_tight = l->metrics.is_tight;

	if (value->doubt)
		return doubt_mark(value->doubt);
	if (value->threshold == THRESHOLD_BAD)
		return is_tight ? "*" : "<- past its threshold";
	if (value->undecided)
		return is_tight ? "~" : "<- may be past its threshold";
	return "";
}

static struct row metric_row(const struct list *l, size_t bucket, const struct output *output)
{
	const struct metric_value *value = results_value(l->results, bucket, output);
	strings trust = trust_remarks(l->r, value);
	struct row row = { .value = metric_text(l, value),
			   .unit = output->metric->unit,
			   .name = metric_full_name(l->arena, output->metric) };

	if (value->threshold == THRESHOLD_BAD && !value->doubt)
		row.colour = COLOUR_BAD;
	if (value->bounds.known)
		remark(l, &row, metric_margin(l, value));
	remark(l, &row, threshold_remark(l, value));
	EACH(text, trust)
		remark(l, &row, *text);
	return row;
}

static size_t unit_column(const struct list *l)
{
	size_t start = l->results->is_interval ? TIME_WIDTH + 1 + (size_t)l->bucket_width : 0;

	return start + (size_t)l->value_width + 1;
}

static size_t remark_column(const struct list *l, const struct widths *widths,
			    const struct row *row)
{
	return unit_column(l) + MAX((size_t)widths->unit, text_width(row->unit)) +
	       (widths->unit ? GAP : 1) + MAX((size_t)widths->name, text_width(row->name));
}

/* How many columns the row's remarks lack, if they are aligned with the others. */
static ptrdiff_t overhang(const struct list *l, const struct widths *widths, const struct row *row)
{
	size_t room = l->r->options.width ? l->r->options.width : USUAL_WIDTH;
	size_t end = remark_column(l, widths, row);

	EACH(text, row->remarks)
		end += GAP + text_width(*text);
	return row->remarks.count && end > room ? (ptrdiff_t)(end - room) : 0;
}

static bool fits(const struct list *l, const struct widths *widths, struct row row)
{
	return !overhang(l, widths, &row);
}

static void decide_tightness(struct list *l)
{
	const struct graph *graph = l->r->graph;

	for (size_t bucket = 0; bucket < l->results->buckets.count; bucket++) {
		for (size_t i = 0; i < graph->shown.count && !l->counts.is_tight; i++)
			if (has_count_row(l, bucket, &graph->shown.at[i]))
				l->counts.is_tight = !fits(l, &l->counts, count_row(l, bucket, i));
		EACH(output, graph->outputs)
			if (!l->metrics.is_tight && has_own_row(l, bucket, output))
				l->metrics.is_tight =
					!fits(l, &l->metrics, metric_row(l, bucket, output));
	}
}

static void widen(ptrdiff_t *width, size_t taken, size_t most)
{
	*width = MAX(*width, (ptrdiff_t)MIN(taken, most));
}

/* They are the same for every block of a run, so that rows stay aligned. */
static void measure_widths(struct list *l)
{
	bool is_interval = l->results->is_interval;
	struct widths *metrics = is_interval ? &l->counts : &l->metrics;

	EACH(bucket, l->results->buckets)
		widen(&l->bucket_width, text_width(bucket_title(l->arena, bucket)), SIZE_MAX);
	EACH(shown, l->r->graph->shown) {
		if (!is_shown(l->r, shown))
			continue;
		widen(&l->counts.unit, text_width(shown->tally->unit), MAX_UNIT_WIDTH);
		widen(&l->counts.name, text_width(shown->tally->name), MAX_NAME_WIDTH);
	}
	EACH(output, l->r->graph->outputs) {
		bool is_node = is_in_tree(l->results, output);
		size_t indent = is_node ? INDENT * (size_t)MAX(output->level - 1, 0) : 0;

		if ((is_node && !is_interval) || is_ratio(output))
			continue;
		widen(&metrics->unit, is_node ? 1 : text_width(output->metric->unit),
		      MAX_UNIT_WIDTH);
		widen(&metrics->name,
		      indent + text_width(metric_full_name(l->arena, output->metric)),
		      MAX_NAME_WIDTH);
	}
	l->counts.is_tight = is_interval;
	l->metrics = *metrics;
	l->value_width = is_interval ? INTERVAL_VALUE_WIDTH : VALUE_WIDTH;
}

static void write_remarks(const struct list *l, const struct widths *widths, const struct row *row)
{
	ptrdiff_t padding = MAX(widths->name - (ptrdiff_t)text_width(row->name), 0);
	ptrdiff_t owed = MAX(padding - overhang(l, widths, row), 0);
	size_t column = remark_column(l, widths, row) - (size_t)(padding - owed);
	size_t room = l->r->options.width;
	struct out *out = l->r->out;

	EACH(text, row->remarks) {
		size_t width = GAP + text_width(*text);

		if (room && column + width > room) {
			out_char(out, '\n');
			column = unit_column(l) + (size_t)widths->unit + GAP;
			column = MIN(column, room - MIN(room, width));
			owed = (ptrdiff_t)column;
		}
		out_spaces(out, owed + GAP);
		out_text(out, *text);
		column += width;
		owed = 0;
	}
}

static void write_cells(const struct list *l, const struct widths *widths, const struct row *row)
{
	struct out *out = l->r->out;

	out_column(out, row->value, -l->value_width);
	out_char(out, ' ');
	out_column(out, row->unit, widths->unit);
	out_spaces(out, widths->unit ? GAP : 1);
	out_text(out, row->name);
}

static void write_row(struct list *l, size_t bucket, const struct widths *widths, struct row row)
{
	struct renderer *r = l->r;
	char room[NUMBER_ROOM];

	if (l->results->is_interval) {
		out_column(r->out, format_fixed(room, (double)l->results->time * 1e-9, 6, false),
			   -TIME_WIDTH);
		out_char(r->out, ' ');
		out_column(r->out, bucket_title(l->arena, &l->results->buckets.at[bucket]),
			   l->bucket_width);
		if (l->bucket_width && text_width(row.value) >= (size_t)l->value_width)
			out_char(r->out, ' ');
	}
	text_colour(r, row.colour);
	write_cells(l, widths, &row);
	write_remarks(l, widths, &row);
	text_colour(r, row.colour ? COLOUR_OFF : NULL);
	out_char(r->out, '\n');
	r->rows_since_header++;
}

/* What tight rows leave out: how a task's time was divided between the core types. */
static void write_time_shares(const struct list *l, size_t bucket)
{
	strings pmus = { 0 }, shares = { 0 };

	EACH(shown, l->r->graph->shown) {
		const struct count *count = results_count(l->results, bucket, shown->tally);
		const char *pmu;

		if (!is_shown(l->r, shown) || count->state != COUNT_GOOD || count->time_share >= 1)
			continue;
		pmu = tally_pmu(l->arena, shown->tally);
		if (strings_have(pmus, pmu))
			continue;
		PUSH(l->arena, pmus, pmu);
		PUSH(l->arena, shares,
		     arena_printf(l->arena, "%s of the time on %s",
				  percent_of(l->arena, count->time_share), pmu));
	}
	if (shares.count)
		out_paragraph(l->r->out, l->results->is_interval ? "# it ran " : "\n It ran ", 3,
			      text_join(l->arena, shares, ", and "));
}

/* Returns whether there were any. */
static bool write_counts(struct list *l, size_t bucket, bool gap)
{
	const struct graph *graph = l->r->graph;
	bool any = false;

	for (size_t i = 0; i < graph->shown.count; i++) {
		const struct tally *tally = graph->shown.at[i].tally;
		const struct count *count = results_count(l->results, bucket, tally);

		if (!has_count_row(l, bucket, &graph->shown.at[i]))
			continue;
		if (gap && !any)
			out_char(l->r->out, '\n');
		any = true;
		write_row(l, bucket, &l->counts, count_row(l, bucket, i));
		if (count->state != COUNT_GOOD && count->state != COUNT_IDLE)
			causes_add(l->arena, &l->page->absences, tally->name, count->reason);
	}
	if (any && l->counts.is_tight)
		write_time_shares(l, bucket);
	return any;
}

static void write_metrics(struct list *l, size_t bucket, bool gap)
{
	bool has_marks = false;

	EACH(output, l->r->graph->outputs) {
		const struct metric_value *value = results_value(l->results, bucket, output);

		if (value->present && value->reason && !is_ratio(output))
			add_metric_absence(l->page, output, value->reason);
		if (!has_own_row(l, bucket, output))
			continue;
		if (gap)
			out_char(l->r->out, '\n');
		gap = false;
		write_row(l, bucket, &l->metrics, metric_row(l, bucket, output));
		has_marks |=
			!value->doubt && (value->threshold == THRESHOLD_BAD || value->undecided);
	}
	if (!has_marks || !l->metrics.is_tight || l->has_marks || l->results->is_interval)
		return;
	out_spaces(l->r->out, VALUE_WIDTH + 1);
	out_raw(l->r->out, "(* is over its threshold, ~ may be)\n");
	l->has_marks = true;
}

static void write_bucket(struct list *l, size_t bucket)
{
	bool has_title = l->bucket_width > 0, has_counts;

	if (has_title) {
		out_raw(l->r->out, "\n ");
		out_text(l->r->out, bucket_title(l->arena, &l->results->buckets.at[bucket]));
	}
	render_trees(l->r, l->results, bucket, true);
	has_counts = write_counts(l, bucket, true);
	write_metrics(l, bucket, !has_counts || !has_title);
	render_trees(l->r, l->results, bucket, false);
}

static void write_nodes(struct list *l, size_t bucket, const struct topdown *tree)
{
	tree_rows rows = layout_tree(l->arena, tree);

	EACH(each, rows) {
		struct row row;

		if (each->heading)
			out_paragraph(l->r->out, "# ", 3, each->heading);
		if (is_minor_default(each->node->output, each->node->value))
			continue;
		row = metric_row(l, bucket, each->node->output);
		row.unit = "%";
		row.name = arena_printf(l->arena, "%*s%s", INDENT * each->depth, "", row.name);
		write_row(l, bucket, &l->metrics, row);
	}
}

static void write_bottleneck(const struct list *l, const struct finding *finding)
{
	const char *label = "# bottleneck: ";

	if (finding->pmu)
		label = arena_printf(l->arena, "# bottleneck on %s: ", finding->pmu);
	out_paragraph(l->r->out, label, 3,
		      text_join(l->arena, path_names(l->arena, finding->path), " > "));
}

/* Each row starts with the time and the bucket, so that it can be picked out with grep. */
static void write_interval_bucket(struct list *l, size_t bucket)
{
	topdown_list trees = topdown_trees(l->arena, l->results, bucket);
	finding_list findings = topdown_findings(l->arena, trees);

	write_counts(l, bucket, false);
	write_metrics(l, bucket, false);
	EACH(tree, trees)
		write_nodes(l, bucket, tree);
	EACH(finding, findings)
		if (finding->path.count && !l->r->options.no_verdict)
			write_bottleneck(l, finding);
}

static bool has_thresholds(const struct graph *graph)
{
	EACH(output, graph->outputs)
		if (output->threshold)
			return true;
	return false;
}

/* Intervals of several rows stand apart. The header comes back when it may have scrolled away. */
static void start_interval(const struct list *l)
{
	struct renderer *r = l->r;
	struct row titles = { .value = "value",
			      .unit = l->counts.unit >= 4 ? "unit" : "",
			      .name = "name" };

	if (r->blocks && !r->options.clear && r->rows_in_block > 1)
		out_char(r->out, '\n');
	if (r->blocks && !r->options.clear &&
	    r->rows_since_header + r->rows_in_block <= HEADER_EVERY)
		return;
	if (!r->blocks && has_thresholds(r->graph))
		out_raw(r->out, "# * is over its threshold, and ~ may be\n");
	out_char(r->out, '#');
	out_column(r->out, "time", -(TIME_WIDTH - 1));
	out_spaces(r->out, 1 + l->bucket_width);
	write_cells(l, &l->counts, &titles);
	out_char(r->out, '\n');
	r->rows_since_header = 0;
}

void write_list(struct page *page)
{
	struct renderer *r = page->r;
	struct list l = { .page = page, .r = r, .results = page->results, .arena = r->scratch };
	size_t rows_before;

	measure_widths(&l);
	if (l.results->is_interval)
		start_interval(&l);
	else
		decide_tightness(&l);
	rows_before = r->rows_since_header;
	for (size_t bucket = 0; bucket < l.results->buckets.count; bucket++) {
		if (bucket_is_empty(r, l.results, bucket))
			continue;
		if (l.results->is_interval)
			write_interval_bucket(&l, bucket);
		else
			write_bucket(&l, bucket);
	}
	r->rows_in_block = r->rows_since_header - rows_before;
}
