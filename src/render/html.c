#include "render/html.h"

#include "base/text.h"
#include "render/rows.h"

static const char head[] =
	"<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>"
	"<meta name=viewport content='width=device-width,initial-scale=1'><style>"
	":root{color-scheme:light dark;--dim:#667085;--line:#d0d5dd;--bad:#d92d20;--c0:#2970ff;--c1:#e04f16;"
	"--c2:#099250;--c3:#9e4fe0;--c4:#ca8504;--c5:#0e9384;--c6:#dd2590;--c7:#667085}"
	"@media(prefers-color-scheme:dark){:root{--dim:#98a2b3;--line:#475467;--bad:#f97066}}"
	"body{font:15px/1.45 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem}"
	"h1{font-size:1.4rem;margin:0;overflow-wrap:anywhere}h2{font-size:1.1rem;margin:1.8rem 0 .5rem}"
	"table{border-collapse:collapse;width:100%}td,th{padding:.2rem .6rem;text-align:left}"
	"th{color:var(--dim);font-weight:500;border-bottom:1px solid var(--line)}"
	".n{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}"
	".dim{color:var(--dim)}.bad{color:var(--bad);font-weight:600}.key{margin-right:1rem;font-weight:600}"
	".doubt{color:var(--c4)}circle.doubt{fill:none;stroke:var(--c4);stroke-width:2}"
	".bar{width:35%}.bar div{height:.8rem;background:var(--c0);border-radius:2px}"
	".bad .bar div{background:var(--bad)}"
	".verdict{border-left:4px solid var(--bad);padding:.1rem 1rem;margin:1rem 0}"
	".charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(18rem,1fr));gap:1rem}"
	"figure{margin:0}svg text{font-size:13px;fill:var(--dim)}.axis{fill:none;stroke:var(--line)}"
	".line{fill:none;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}</style>";

void html_start(struct out *out)
{
	out_raw(out, head);
}

void html_element(struct out *out, const char *open, const char *text, const char *close)
{
	out_raw(out, open);
	out_html(out, text);
	out_raw(out, close);
}

static void write_reason(struct renderer *r, const char *open, const struct reason *reason)
{
	html_element(r->out, open, reason_text(r->scratch, reason), "</tr>\n");
}

static void write_margin(struct out *out, const char *margin)
{
	if (*margin)
		html_element(out, " <span class=dim>", margin, "</span>");
}

/* Ends the row, and gives a doubt the next. */
static void write_coverage(struct renderer *r, double coverage, const char *how,
			   const struct reason *doubt)
{
	struct out *out = r->out;

	out_raw(out, "<td class='n dim'>");
	out_fixed(out, 100 * coverage, 0);
	out_printf(out, "%%%s</tr>\n", coverage < FULL_COVERAGE ? how : "");
	if (doubt)
		write_reason(r, "<tr class=doubt><td><td colspan=3>In doubt: ", doubt);
}

/* `row` is NULL for a metric that is in no tree. */
static void write_metric(struct renderer *r, const struct output *output,
			 const struct metric_value *value, const struct tree_row *row)
{
	const struct node *node = row ? row->node : NULL;
	bool bad = value->threshold == THRESHOLD_BAD && !value->doubt && !is_useful_work(output);
	struct out *out = r->out;
	char room[NUMBER_ROOM];

	out_printf(out, "<tr%s><td style='padding-left:%d.6rem' title='", bad ? " class=bad" : "",
		   row ? row->depth : 0);
	html_element(out, "", or_else(output->metric->entry->field[FIELD_BRIEF], ""), "'>");
	out_html(out, node ? output->metric->name : metric_full_name(r->scratch, output->metric));
	if (value->reason) {
		write_reason(r, "<td class=n>n/a<td class=dim colspan=2>", value->reason);
		return;
	}
	html_element(out, "<td class=n>", format_fixed(room, value->value, node ? 1 : 2, true),
		     node ? "%" : "");
	out_raw(out, value->doubt ? "?" : "");
	write_margin(out, margin_text(r->scratch, value->bounds, value->value, node ? 1 : 2));
	if (!node)
		html_element(out, "<td>", output->metric->unit, "");
	else if (value->doubt)
		html_element(out, "<td class=doubt>", doubt_mark(value->doubt), "");
	else
		out_printf(out, "<td class=bar><div style='width:%.1f%%'></div>",
			   MAX(value->value, 0));
	write_coverage(r, value->coverage, value->together ? "" : ", inputs at different times",
		       value->doubt);
}

static void write_verdict(struct renderer *r, const struct topdown *tree)
{
	struct out *out = r->out;
	const struct metric *metric = tree->bottleneck ? tree->bottleneck->output->metric : NULL;

	if (tree->verdict)
		html_element(out,
			     tree->is_under_time ? "<p>No pipeline bottleneck is named: "
						 : "<p>No bottleneck is named: ",
			     reason_text(r->scratch, tree->verdict), ".</p>\n");
	if (!metric || tree->goes_on)
		return;
	html_element(out, "<div class=verdict><p><b>Bottleneck: ", metric->name, ".</b> ");
	if (metric->entry->field[FIELD_BRIEF])
		html_element(out, "", metric->entry->field[FIELD_BRIEF], ".");
	if (tree->open_below)
		html_element(out, " Below it, ", reason_text(r->scratch, tree->open_below), ".");
	if (metric->entry->field[FIELD_ADVICE])
		html_element(out, "<p><b>Try:</b> ", metric->entry->field[FIELD_ADVICE], ".");
	out_raw(out, "</div>\n");
}

static void start_table(struct renderer *r, const char *title, const struct bucket *bucket,
			const char *third)
{
	html_element(r->out, "<h2>", title, " <span class=dim>");
	html_element(r->out, "", bucket_title(r->scratch, bucket), "</span></h2>\n");
	out_printf(r->out, "<table><tr><th>Name<th class=n>Value<th>%s<th class=n>Counted</tr>\n",
		   third);
}

static void write_tree(struct renderer *r, const struct topdown *tree, const char *title,
		       const struct bucket *bucket)
{
	tree_rows rows = layout_tree(r->scratch, tree);

	start_table(r, title, bucket, "Red is over its threshold");
	EACH(row, rows) {
		if (row->heading)
			html_element(r->out, "<tr><th colspan=4>", row->heading, "</tr>\n");
		write_metric(r, row->node->output, row->node->value, row);
	}
	out_raw(r->out, "</table>\n");
	write_verdict(r, tree);
}

static void write_metrics(struct renderer *r, const struct results *results, size_t bucket)
{
	topdown_list trees = topdown_trees(r->scratch, results, bucket);
	bool started = false;

	EACH(tree, trees)
		write_tree(r, tree, tree_title(r->scratch, trees, tree),
			   &results->buckets.at[bucket]);
	EACH(output, r->graph->outputs) {
		if (is_topdown_share(output) || !results_value(results, bucket, output)->present)
			continue;
		if (!started)
			start_table(r, "Metrics", &results->buckets.at[bucket], "Unit");
		started = true;
		write_metric(r, output, results_value(results, bucket, output), NULL);
	}
	if (started)
		out_raw(r->out, "</table>\n");
}

static void write_counts(struct renderer *r, const struct results *results, size_t bucket)
{
	char room[NUMBER_ROOM];

	start_table(r, "Counts", &results->buckets.at[bucket], "Unit");
	EACH(shown, r->graph->shown) {
		const struct tally *tally = shown->tally;
		const struct count *count = results_count(results, bucket, tally);

		if (!count_is_printed(r, count, bucket))
			continue;
		html_element(r->out, "<tr><td>", tally->name, "<td class=n>");
		if (count->reason) {
			write_reason(r, "n/a<td class=dim colspan=2>", count->reason);
			continue;
		}
		out_raw(r->out, format_fixed(room, count_number(tally, count),
					     count_decimals(tally), true));
		out_raw(r->out, count->doubt ? "?" : "");
		write_margin(r->out, count_margin_text(r->scratch, tally, count));
		html_element(r->out, "<td>", tally->unit, "");
		write_coverage(r, count_coverage(count), "", count->doubt);
	}
	out_raw(r->out, "</table>\n");
}

static bool is_of_model(const struct entry *entry)
{
	return entry && entry->table && entry->table->scope == SCOPE_MODEL;
}

/* Arm CPUs give no name, but their table has one. */
static const char *table_name_of(const struct graph *graph)
{
	EACH(tally, graph->tallies)
		if (is_of_model((*tally)->entry))
			return (*tally)->entry->table->folder;
	EACH(metric, graph->metrics)
		if (is_of_model((*metric)->entry))
			return (*metric)->entry->table->folder;
	return NULL;
}

void html_origin(struct renderer *r, struct machine *machine)
{
	struct origin_of_run origin = machine_origin(machine);
	const char *cpu = or_else(origin.cpu_name, table_name_of(r->graph));

	out_raw(r->out, "<p class=dim>");
	if (origin.host)
		html_element(r->out, "", origin.host, " &middot; ");
	if (origin.date)
		html_element(r->out, "", origin.date, " &middot; ");
	if (origin.kernel)
		html_element(r->out, "Linux ", origin.kernel, " &middot; ");
	if (cpu)
		html_element(r->out, "", cpu, " &middot; ");
	out_html(r->out, machine->cpuid);
}

void render_html(struct renderer *r, struct machine *machine, const struct results *total,
		 const struct timeline *timeline)
{
	strings notes = reason_texts(r->arena, *total->notes);
	struct out *out = r->out;

	html_start(out);
	html_element(out, "<title>hwmetric: ", r->options.title, "</title>\n");
	html_element(out, "<h1>", r->options.title, "</h1>\n");
	html_origin(r, machine);
	out_printf(out, " &middot; %.3f s &middot; %u run%s</p>\n", total->times.elapsed,
		   total->runs, plural(total->runs));
	EACH(note, notes)
		html_element(out, "<p><b>Note:</b> ", *note, ".</p>\n");
	for (size_t bucket = 0; bucket < total->buckets.count; bucket++)
		write_metrics(r, total, bucket);
	out_raw(out, "<h2>Over time</h2>\n");
	render_charts(r, total, timeline);
	for (size_t bucket = 0; bucket < total->buckets.count; bucket++)
		write_counts(r, total, bucket);
	out_raw(out,
		"<p class=dim>&ldquo;Counted&rdquo; is the share of the run for which the inputs were on the "
		"counters; the rest is estimated, and &plusmn; is a 95% interval.</p></html>\n");
}
