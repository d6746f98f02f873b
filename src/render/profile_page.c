/* A profile as one self-contained page: the hotspots, a flame graph, the table and the source. */
#include "render/profile_page.h"

#include "base/text.h"
#include "profile/weights.h"
#include "render/rows.h"

#define LONGEST_FULL_NAME 80

static const char style[] =
	"<style>body{max-width:80rem}a{color:var(--c0);text-decoration:none}"
	"p,summary,.name,.path{overflow-wrap:anywhere}.verdict p{margin:.4rem 0}"
	".wide{overflow-x:auto}td{white-space:nowrap}.name{white-space:normal;min-width:14rem}"
	"tr.all{border-top:1px solid var(--line)}"
	".parts{display:flex;width:9rem;height:.8rem;border-radius:2px;overflow:hidden}"
	".legend{margin:.5rem 0}.legend span{margin-right:1rem;white-space:nowrap}"
	".legend i{display:inline-block;width:.8rem;height:.8rem;margin-right:.3rem}"
	"header{display:flex;flex-wrap:wrap;gap:0 1rem;align-items:baseline}header h2{flex:1}"
	"figcaption{white-space:pre-line;height:4.5em;overflow:auto;overflow-wrap:anywhere}"
	".flame{--from:0;--span:1;position:relative;height:calc(var(--rows)*20px);"
	"max-height:min(70vh,600px);overflow:hidden auto}"
	".flame div{position:absolute;top:calc(var(--d)*20px);height:19px;"
	"left:max(0%,(var(--x) - var(--from))/var(--span)*100%);"
	"right:max(0%,100% - (var(--x) + var(--w) - var(--from))/var(--span)*100%);"
	"font-size:12px;line-height:19px;color:#111;text-indent:4px;white-space:nowrap;"
	"overflow:hidden;text-overflow:ellipsis;box-shadow:inset -1px 0 Canvas;cursor:pointer}"
	".flame div:hover{filter:brightness(.9)}.inlined{font-style:italic}.faded{opacity:.25}"
	"details{margin:.5rem 0}summary{cursor:pointer}"
	".source{font-size:13px}.source td{padding:0 .6rem}.source th.n{white-space:nowrap}"
	".source .parts{width:6rem}.gap td{height:.6rem;border-bottom:1px dotted var(--line)}"
	".source td.code{width:100%;font-family:ui-monospace,monospace;white-space:pre;tab-size:4;"
	"background:rgb(245 130 50/min(var(--heat)*1.2,.55))}";

struct page_table {
	struct page *page;
	const struct profile_table *table;
	double total; /* of the lead */
	VEC(const struct output *) outputs;
	VEC(const struct tally *) tallies;
	reason_list absences, doubts;
};

static void write_title(struct page *page)
{
	const struct profile_table *table = page->functions;
	struct renderer *r = page->r;
	strings notes = reason_texts(r->arena, *table->results->notes);

	html_start(r->out);
	out_raw(r->out, style);
	write_hue_styles(r->out);
	html_element(r->out, "</style><title>hwmetric profile: ", r->options.title, "</title>\n");
	html_element(r->out, "<h1>Profile of ", r->options.title, "</h1>\n");
	html_origin(r, table->weights->run.request.machine);
	html_element(r->out, " &middot; ", profile_summary(r->scratch, table), "</p>\n");
	EACH(note, notes)
		html_element(r->out, "<p><b>Note:</b> ", *note, ".</p>\n");
}

void write_function_name(struct out *out, const struct profile_function *function)
{
	if (strlen(function->name) <= LONGEST_FULL_NAME) {
		out_html(out, function->name);
		return;
	}
	html_element(out, "<span title='", function->name, "'>");
	html_element(out, "", function->short_name, "</span>");
}

/* With a link to its listing, if there is one. */
static void write_function(struct page *page, size_t row)
{
	bool is_link = has_listing(page, row);

	if (is_link)
		out_printf(page->r->out, "<a href=#f%zu>", row);
	write_function_name(page->r->out, page->functions->rows[row].function);
	out_raw(page->r->out, is_link ? "</a>" : "");
}

static void write_hotspots(struct page *page, hotspot_list hotspots)
{
	struct renderer *r = page->r;
	struct map advised = { 0 };

	EACH(hotspot, hotspots) {
		const struct node *node = hotspot->tree ? node_to_name(hotspot->tree) : NULL;
		const char *advice = node ? node->output->metric->entry->field[FIELD_ADVICE] : NULL;

		if (!hotspot->tree) /* the table says all there is */
			continue;
		out_raw(r->out, "<div class=verdict><p><b>");
		write_function(page, hotspot->bucket);
		html_element(r->out, "</b> ", hotspot_text(r->scratch, page->functions, hotspot),
			     ". ");
		if (verdict_text(r->scratch, hotspot->tree))
			html_element(r->out, "", verdict_text(r->scratch, hotspot->tree), ".");
		if (advice && map_add(r->scratch, &advised, advice))
			html_element(r->out, "<p><b>Try:</b> ", advice, ".");
		out_raw(r->out, "</div>\n");
	}
}

static void choose_columns(struct page_table *t)
{
	struct renderer *r = t->page->r;

	EACH(output, r->graph->outputs)
		if (!output->by_default || !is_topdown_share(output) || r->options.verbose)
			PUSH(r->arena, t->outputs, output);
	EACH(shown, r->graph->shown)
		if (shown->tally == r->graph->time || shows_count(r, t->table, shown))
			PUSH(r->arena, t->tallies, shown->tally);
}

static void write_heading(struct out *out, const char *name, const char *unit)
{
	html_element(out, "<th class=n>", name, "");
	if (*unit_in_heading(unit))
		html_element(out, "<br>", unit_in_heading(unit), "");
}

static void write_headings(struct page_table *t)
{
	struct renderer *r = t->page->r;

	out_printf(r->out, "<tr><th class=n>%s<th>%s",
		   t->table->lead == r->graph->time ? "time" : "share",
		   t->table->results->kind->name);
	out_raw(r->out, t->page->has_topdown ? "<th>top-down<th>bottleneck" : "");
	EACH(output, t->outputs)
		write_heading(r->out, metric_full_name(r->scratch, (*output)->metric),
			      (*output)->metric->unit);
	EACH(tally, t->tallies)
		write_heading(r->out, (*tally)->name, (*tally)->unit);
	out_raw(r->out, "</tr>\n");
}

static void write_cell(struct page_table *t, const char *title, struct profile_cell cell)
{
	struct renderer *r = t->page->r;

	if (cell.reason) {
		causes_add(r->arena, &t->absences, title, cell.reason);
		out_raw(r->out, "<td class='n dim'>n/a");
		return;
	}
	if (cell.doubt)
		causes_add(r->arena, &t->doubts, title, cell.doubt);
	html_element(r->out, cell.doubt ? "<td class='n doubt'>?" : "<td class=n>", cell.text, "");
}

static void write_values(struct page_table *t, const struct results *results, size_t bucket)
{
	struct renderer *r = t->page->r;

	if (t->page->has_topdown)
		write_topdown_cells(t->page, results, bucket);
	EACH(output, t->outputs)
		write_cell(t, metric_full_name(r->arena, (*output)->metric),
			   cell_of_metric(r->scratch, results_value(results, bucket, *output)));
	EACH(tally, t->tallies)
		write_cell(
			t, (*tally)->name,
			cell_of_count(r->scratch, *tally, results_count(results, bucket, *tally)));
	out_raw(r->out, "</tr>\n");
	arena_reset(r->scratch);
}

static void write_row(struct page_table *t, size_t row)
{
	const struct results *results = t->table->results;
	const struct bucket *bucket = &results->buckets.at[row];
	const struct profile_row *own = &t->table->rows[row];
	double margin = share_margin(results_count(results, row, t->table->lead), t->total);
	struct renderer *r = t->page->r;

	html_element(r->out, "<tr><td class=n>", share_text(r->scratch, own->share, margin),
		     "<td class=name>");
	if (t->table == t->page->functions) {
		write_function(t->page, row);
		html_element(r->out, " <span class=dim>", own->function->module, "</span>");
	} else {
		out_html(r->out, bucket->label);
	}
	if (bucket->cgroup)
		html_element(r->out, " <span class=dim>", bucket->cgroup, "</span>");
	write_values(t, results, row);
}

static void write_rows(struct page_table *t)
{
	const struct results *results = t->table->results, *whole = t->table->whole;
	size_t rest = t->table->left_out + results->buckets.count;
	struct renderer *r = t->page->r;
	double rest_share = t->total > 0;

	for (size_t row = 0; row < results->buckets.count; row++) {
		if (!row_has_share(t->table, row))
			continue;
		write_row(t, row);
		rest_share -= t->table->rows[row].share;
		rest--;
	}
	if (rest)
		out_printf(r->out, "<tr class=dim><td class=n>%s<td>(%zu other%s)</tr>\n",
			   share_text(r->scratch, MAX(rest_share, 0), 0), rest, plural(rest));
	for (size_t i = 0; i < whole->buckets.count; i++) {
		double value = results_count(whole, i, t->table->lead)->value;

		html_element(r->out, "<tr class=all><td class=n>",
			     t->total > 0 ? share_text(r->scratch, value / t->total, 0) : "", "");
		html_element(r->out, "<td class=name>(all) ",
			     or_else(whole->buckets.at[i].cgroup, ""), "");
		write_values(t, t->table->totals, i);
	}
}

static void write_reasons(struct renderer *r, const char *open, reason_list reasons)
{
	EACH(reason, reasons)
		html_element(r->out, open, reason_text(r->scratch, *reason), ".</p>\n");
}

static void write_table(struct page *page, const struct profile_table *table)
{
	struct page_table t = { .page = page,
				.table = table,
				.total = total_of(table, table->lead) };
	struct out *out = page->r->out;

	choose_columns(&t);
	out_printf(out, "<h2>By %s</h2>\n<div class=wide><table>", table->results->kind->name);
	write_headings(&t);
	write_rows(&t);
	out_raw(out, "</table></div>\n");
	write_hue_legend(page);
	out_raw(out, "<p class=dim>A row has only its own samples, not those of what it calls. "
		     "&plusmn; is a 95% interval.</p>\n");
	write_reasons(page->r, "<p class=dim>No value: ", t.absences);
	write_reasons(page->r, "<p class=doubt>In doubt (?): ", t.doubts);
}

void render_profile_page(struct renderer *r, const struct profile_table *functions,
			 const struct profile_table *table)
{
	hotspot_list hotspots = profile_hotspots(r->arena, functions);
	struct page page = { .r = r,
			     .has_topdown = has_topdown(r->graph),
			     .functions = functions,
			     .annotated = annotated_rows(functions) };

	page.annotations = NEW_ARRAY(r->arena, struct annotation, page.annotated);
	for (size_t row = 0; row < page.annotated; row++)
		page.annotations[row] = annotation_of(r->arena, functions, row);
	write_title(&page);
	write_hotspots(&page, hotspots);
	write_flame_graphs(&page);
	write_table(&page, table);
	write_listings(&page, hotspots);
	out_raw(r->out, "</html>\n");
}
