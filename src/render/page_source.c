/* The hot lines of the hot functions, among their neighbours, on a profile's page. */
#include "base/text.h"
#include "render/profile_page.h"

struct listing {
	struct page *page;
	const struct annotation *annotation;
	bool has_inlined; /* some line has code that is not its own */
};

static void write_share_cell(struct out *out, double share)
{
	out_raw(out, "<td class=n>");
	if (share >= 0.0005)
		out_printf(out, "%.1f%%", 100 * share);
}

/* A line's margin is in its title, as two more columns would leave its text no room. */
static void write_trust(struct listing *listing, const struct annotated_line *line)
{
	struct renderer *r = listing->page->r;
	const struct count *count = results_count(listing->annotation->results, line->bucket,
						  listing->page->functions->lead);
	const char *text;

	if (count->reason) {
		text = reason_text(r->scratch, count->reason);
		out_raw(r->out, " class=dim");
	} else {
		text = share_text(r->scratch, line->with_inlined,
				  share_margin(count, listing->annotation->total));
	}
	html_element(r->out, " title='", text, "'");
}

/* Tabs are for the browser to expand, and would otherwise be shown as control characters. */
static void write_code(struct renderer *r, const char *text)
{
	char *rest = text_copy(r->scratch, text);

	while (rest) {
		out_html(r->out, strsep(&rest, "\t"));
		out_raw(r->out, rest ? "\t" : "");
	}
}

static void write_line(struct listing *listing, const struct annotated_line *line)
{
	struct page *page = listing->page;
	struct out *out = page->r->out;
	bool is_sampled = line->with_inlined > 0;

	out_raw(out, "<tr");
	if (is_sampled)
		write_trust(listing, line);
	out_printf(out, " style='--heat:%.3f'>", line->with_inlined);
	write_share_cell(out, line->own);
	if (listing->has_inlined)
		write_share_cell(out, line->with_inlined);
	if (page->has_topdown && is_sampled)
		write_topdown_cells(page, listing->annotation->results, line->bucket);
	else if (page->has_topdown)
		out_raw(out, "<td><td>");
	out_printf(out, "<td class='n dim'>%u<td class=code>", line->source.line);
	write_code(page->r, or_else(line->source.text, ""));
	out_raw(out, "</tr>\n");
}

static void write_file_heading(struct listing *listing, const struct annotated_line *line)
{
	struct out *out = listing->page->r->out;

	out_raw(out, "<tr><th class=n>own");
	out_raw(out, listing->has_inlined ? "<th class=n>with inlined" : "");
	out_raw(out, listing->page->has_topdown ? "<th>top-down<th>bottleneck" : "");
	html_element(out, "<th class=n>line<th class=path>", line->source.file, "");
	if (!line->source.text)
		out_raw(out, " (no text: it could not be read, or is newer than the program)");
	out_raw(out, "</tr>\n");
}

static void write_lines(struct page *page, const struct annotation *annotation)
{
	struct listing listing = { .page = page, .annotation = annotation };
	const struct source_line *last = NULL;

	EACH(line, annotation->lines)
		listing.has_inlined |= line->with_inlined > line->own;
	EACH(line, annotation->lines) {
		if (!line->source.text && line->with_inlined <= 0)
			continue;
		if (!last || !same(last->file, line->source.file))
			write_file_heading(&listing, line);
		else if (last->text && last->line + 1 != line->source.line)
			out_raw(page->r->out, "<tr class=gap><td colspan=6></tr>\n");
		write_line(&listing, line);
		last = &line->source;
		arena_reset(page->r->scratch);
	}
}

static void write_listing(struct page *page, size_t row, bool is_open)
{
	const struct profile_table *table = page->functions;
	const struct profile_function *function = table->rows[row].function;
	const struct annotation *annotation = &page->annotations[row];
	struct out *out = page->r->out;

	out_printf(out, "<details%s><summary><b>", is_open ? " open" : "");
	write_function_name(out, function);
	html_element(out, "</b> <span class=dim>", function->module, " ");
	out_html(out, or_else(table->results->buckets.at[row].cgroup, ""));
	out_printf(out, " &middot; %.1f%% of ", 100 * table->rows[row].share);
	html_element(out, "", lead_name(table), "</span></summary>\n");
	out_printf(out, "<div class=wide id=f%zu><table class=source>\n", row);
	write_lines(page, annotation);
	out_raw(out, "</table></div>");
	if (annotation->shown < 0.995)
		out_printf(out, "<p class=dim>The other %.0f%% is on cooler lines, or on none.</p>",
			   100 * (1 - annotation->shown));
	out_raw(out, "</details>\n");
}

bool has_listing(const struct page *page, size_t row)
{
	return row < page->annotated && page->annotations[row].lines.count;
}

void write_listings(struct page *page, hotspot_list hotspots)
{
	struct out *out = page->r->out;
	bool has_any = false;

	out_raw(out, "<h2>Source</h2>\n");
	for (size_t row = 0; row < page->annotated; row++) {
		bool is_hotspot = false;

		if (!has_listing(page, row))
			continue;
		EACH(hotspot, hotspots)
			is_hotspot |= hotspot->bucket == row;
		write_listing(page, row, is_hotspot || !has_any);
		has_any = true;
	}
	if (has_any)
		out_raw(out,
			"<p class=dim>A line's shares are of its function. A sample may land a "
			"few instructions after the one that caused it.</p>\n");
	else
		out_raw(out, "<p class=dim>No hot function has a hot line. For lines, compile with "
			     "-g, or install the debug files.</p>\n");
}
