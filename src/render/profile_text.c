/*
 * A profile as text, in 80 columns. Each row has its share, the values that were asked for, a
 * top-down bar, and last its name, which takes what room is left. Columns that do not fit go into
 * further tables.
 */
#include "base/text.h"
#include "render/profile.h"
#include "render/rows.h"
#include <assert.h>

#define LEAST_ROW_SHARE 0.002

enum {
	PAGE_WIDTH = 80,
	GAP = 2,
	SHARE_WIDTH = 6,
	MARGIN_WIDTH = 5,
	BAR_WIDTH = 20,
	LEAST_NAME_WIDTH = 28,
	MOST_COLUMN_WIDTH = 24,
};

/* The parts of the bar, in their order. Vendors' names for level 1 all have one of these words. */
static const struct {
	const char *word, *legend, *colour;
	char letter;
} parts[] = {
	{ .word = "retiring", .letter = '=', .colour = "32", .legend = "retiring" },
	{ .word = "front", .letter = 'F', .colour = "34", .legend = "front end" },
	{ .word = "spec", .letter = 'S', .colour = "33", .legend = "bad speculation" },
	{ .word = "back", .letter = 'B', .colour = "31", .legend = "back end" },
	{ .word = "", .letter = '.', .colour = "2", .legend = "other" },
};

static const char no_value[] = "n/a";

/* A count or a metric. */
struct column {
	const struct tally *tally;
	const struct output *output;
	struct heading heading;
	size_t width;
};

/* A row is a bucket of the table's results, or of its totals. */
struct text_row {
	const struct results *results;
	size_t bucket;
};

struct sheet {
	struct renderer *r;
	struct arena *arena;
	const struct profile_table *table;
	VEC(struct text_row) rows;
	VEC(struct column) columns;
	bool has_bars, has_partial_bar, part_is_used[LENGTH(parts)];
	double total;	   /* of the lead */
	double rest_share; /* of the buckets that have no row */
	size_t rest;
	reason_list absences, doubts;
};

static bool is_whole(const struct sheet *s, struct text_row row)
{
	return row.results == s->table->totals;
}

static const char *column_title(const struct sheet *s, const struct column *column)
{
	assert(column->tally || column->output);
	if (column->tally)
		return column->tally->name;
	return metric_full_name(s->arena, column->output->metric);
}

static const char *cell_text(struct sheet *s, const struct column *column, struct text_row row)
{
	struct profile_cell cell;

	if (column->tally)
		cell = cell_of_count(s->arena, column->tally,
				     results_count(row.results, row.bucket, column->tally));
	else
		cell = cell_of_metric(s->arena,
				      results_value(row.results, row.bucket, column->output));
	if (cell.reason) {
		causes_add(s->arena, &s->absences, column_title(s, column), cell.reason);
		return no_value;
	}
	if (!cell.doubt)
		return cell.text;
	causes_add(s->arena, &s->doubts, column_title(s, column), cell.doubt);
	return arena_printf(s->arena, "?%s", cell.text);
}

/* One that has no value in any row is only explained. */
static void add_column(struct sheet *s, struct column column)
{
	const char *title = column_title(s, &column);
	const char *unit =
		unit_in_heading(column.tally ? column.tally->unit : column.output->metric->unit);
	bool has_value = false;

	EACH(row, s->rows) {
		const char *text = cell_text(s, &column, *row);

		has_value |= text != no_value;
		column.width = MIN(MAX(column.width, text_width(text)), MOST_COLUMN_WIDTH);
	}
	if (!has_value)
		return;
	if (*unit)
		title = arena_printf(s->arena, "%s %s", title, unit);
	column.heading = heading_to_fit(s->arena, title, column.width);
	column.width = column.heading.width;
	PUSH(s->arena, s->columns, column);
}

static void choose_columns(struct sheet *s)
{
	const struct graph *graph = s->r->graph;

	s->has_bars = has_topdown(graph);
	EACH(output, graph->outputs)
		if (!output->by_default || !is_topdown_share(output) || s->r->options.verbose)
			add_column(s, (struct column){ .output = output });
	EACH(shown, graph->shown)
		if (shows_count(s->r, s->table, shown))
			add_column(s, (struct column){ .tally = shown->tally });
}

static void choose_rows(struct sheet *s)
{
	const struct profile_table *table = s->table;
	const struct results *results = table->results;

	s->total = total_of(table, table->lead);
	s->rest = table->left_out + results->buckets.count;
	s->rest_share = 1;
	for (size_t bucket = 0; bucket < results->buckets.count; bucket++) {
		if (!row_has_share(table, bucket))
			continue;
		if (table->rows[bucket].share < LEAST_ROW_SHARE && !table->shows_all &&
		    !s->r->options.verbose)
			break;
		PUSH(s->arena, s->rows, { .results = results, .bucket = bucket });
		s->rest--;
		s->rest_share -= table->rows[bucket].share;
	}
	for (size_t bucket = 0; bucket < table->whole->buckets.count; bucket++)
		PUSH(s->arena, s->rows, { .results = table->totals, .bucket = bucket });
}

static size_t part_of(const struct node *node)
{
	size_t part = 0;

	while (!strcasestr(node->output->metric->name, parts[part].word))
		part++;
	return part;
}

/* Estimates need not add up to 100%, so each part gets its share of what they do add up to. */
static void write_bar(struct sheet *s, struct text_row row)
{
	struct tree_choice choice = choose_tree(s->arena, row.results, row.bucket);
	const struct topdown *tree = choice.tree;
	double sizes[LENGTH(parts)] = { 0 }, sum = 0, so_far = 0;
	const struct reason *absence = tree ? NULL : reason_of(REASON_FEW_SAMPLES);
	int drawn = 0, width = BAR_WIDTH - choice.is_partial;

	for (size_t i = 0; tree && i < tree->nodes.count; i++) {
		const struct node *node = tree->nodes.at[i];

		if (node->output->level != 1)
			continue;
		if (node->value->reason)
			absence = node->value->reason;
		sizes[part_of(node)] += MAX(node->value->value, 0);
		sum += MAX(node->value->value, 0);
	}
	if (absence || sum <= 0) {
		if (absence)
			causes_add(s->arena, &s->absences, "top-down", absence);
		out_column(s->r->out, no_value, BAR_WIDTH);
		return;
	}
	for (size_t part = 0; part < LENGTH(parts); part++) {
		so_far += sizes[part];
		text_colour(s->r, parts[part].colour);
		for (; drawn + 0.5 < width * so_far / sum; drawn++) {
			out_char(s->r->out, parts[part].letter);
			s->part_is_used[part] = true;
		}
		text_colour(s->r, COLOUR_OFF);
	}
	if (choice.is_partial)
		out_char(s->r->out, '+');
	s->has_partial_bar |= choice.is_partial;
}

static void write_share(struct sheet *s, double share, double margin, bool in_doubt)
{
	struct out *out = s->r->out;
	char room[NUMBER_ROOM];
	const char *error = "";

	out_char(out, in_doubt ? '?' : ' ');
	out_column(out, format_fixed(room, 100 * share, 1, false), 1 - SHARE_WIDTH);
	out_raw(out, "% ");
	if (margin > 0)
		error = arena_printf(s->arena, "±%s",
				     format_fixed(room, 100 * margin, margin < 0.0995, false));
	text_colour(s->r, COLOUR_DIM);
	out_column(out, error, MARGIN_WIDTH - 1);
	text_colour(s->r, COLOUR_OFF);
}

static void write_row_share(struct sheet *s, struct text_row row)
{
	const struct results *sampled = is_whole(s, row) ? s->table->whole : row.results;
	const struct count *count = results_count(sampled, row.bucket, s->table->lead);
	bool in_doubt = count->doubt && !is_whole(s, row);

	if (in_doubt)
		causes_add(s->arena, &s->doubts, s->table->lead->name, count->doubt);
	write_share(s, s->total > 0 ? count->value / s->total : 0,
		    is_whole(s, row) ? 0 : share_margin(count, s->total), in_doubt);
}

static void write_name(struct sheet *s, struct text_row row, size_t room)
{
	const struct bucket *bucket = &row.results->buckets.at[row.bucket];
	const struct bucket_kind *kind = row.results->kind;
	const char *name = or_else(bucket->label, "(all)"), *aside = bucket->cgroup;

	if (kind->id == BY_FUNCTION) {
		const struct profile_function *function = s->table->rows[row.bucket].function;

		name = text_width(function->name) <= room ? function->name : function->short_name;
		if (!aside && !strstr(name, function->module))
			aside = function->module;
	}
	if (bucket->cgroup && *bucket->cgroup) {
		aside = text_to_fit(s->arena, aside, room / 2, true);
		name = text_to_fit(s->arena, name, room - GAP - text_width(aside),
				   kind->origin == ORIGIN_LINE);
	}
	name = text_to_fit(s->arena, name, room, kind->origin == ORIGIN_LINE);
	out_text(s->r->out, name);
	if (aside && *aside && text_width(name) + GAP + text_width(aside) <= room) {
		out_spaces(s->r->out, GAP);
		text_colour(s->r, COLOUR_DIM);
		out_text(s->r->out, aside);
		text_colour(s->r, COLOUR_OFF);
	}
	out_char(s->r->out, '\n');
}

/* Some of the columns, as one table. */
struct section {
	const struct column *first, *end;
	bool has_bars;
	size_t width; /* before the names */
};

static void write_headings(struct sheet *s, struct section section)
{
	struct out *out = s->r->out;
	bool is_time = s->table->lead == s->r->graph->time, has_two_lines = false;

	for (const struct column *column = section.first; column < section.end; column++)
		has_two_lines |= *column->heading.lines[0] != '\0';
	out_char(out, '\n');
	text_colour(s->r, COLOUR_BOLD);
	for (int line = !has_two_lines; line < 2; line++) {
		const char *share = is_time ? "time" : "share";

		out_column(out, line ? share : "", -1 - SHARE_WIDTH);
		out_spaces(out, MARGIN_WIDTH);
		for (const struct column *column = section.first; column < section.end; column++)
			out_column(out, column->heading.lines[line],
				   -(ptrdiff_t)(GAP + column->width));
		if (line) {
			out_spaces(out, GAP);
			if (section.has_bars)
				out_column(out, "top-down", BAR_WIDTH + GAP);
			out_raw(out, s->table->results->kind->name);
		}
		out_char(out, '\n');
	}
	text_colour(s->r, COLOUR_OFF);
}

static void write_rest(struct sheet *s, struct section section)
{
	write_share(s, s->total > 0 ? MAX(s->rest_share, 0) : 0, 0, false);
	out_spaces(s->r->out, (ptrdiff_t)section.width - 1 - SHARE_WIDTH - MARGIN_WIDTH);
	out_printf(s->r->out, "(%zu other%s)\n", s->rest, plural(s->rest));
}

static void write_section(struct sheet *s, struct section section)
{
	struct out *out = s->r->out;

	write_headings(s, section);
	EACH(row, s->rows) {
		if (is_whole(s, *row) && !row->bucket && s->rest)
			write_rest(s, section);
		write_row_share(s, *row);
		for (const struct column *column = section.first; column < section.end; column++)
			out_column(out,
				   text_to_fit(s->arena, cell_text(s, column, *row), column->width,
					       false),
				   -(ptrdiff_t)(GAP + column->width));
		out_spaces(out, GAP);
		if (section.has_bars) {
			write_bar(s, *row);
			out_spaces(out, GAP);
		}
		write_name(s, *row, PAGE_WIDTH - section.width);
	}
}

static void write_legend(struct sheet *s)
{
	strings used = { 0 };

	for (size_t part = 0; part < LENGTH(parts); part++)
		if (s->part_is_used[part])
			PUSH(s->arena, used,
			     arena_printf(s->arena, "%c %s", parts[part].letter,
					  parts[part].legend));
	if (s->has_partial_bar)
		PUSH(s->arena, used, "+ only the core type with most of the work, and -v has both");
	if (!used.count)
		return;
	text_colour(s->r, COLOUR_DIM);
	out_paragraph(s->r->out, "   top-down: ", 3, text_join(s->arena, used, ", "));
	text_colour(s->r, COLOUR_OFF);
}

static void write_sections(struct sheet *s)
{
	size_t next = 0;

	do {
		struct section section = { .has_bars = s->has_bars && !next,
					   .width = 1 + SHARE_WIDTH + MARGIN_WIDTH + GAP };
		size_t first = next;

		if (section.has_bars)
			section.width += BAR_WIDTH + GAP;
		while (next < s->columns.count) {
			size_t width = section.width + GAP + s->columns.at[next].width;

			if (next > first && width + LEAST_NAME_WIDTH > PAGE_WIDTH)
				break;
			section.width = width;
			next++;
		}
		if (next > first) {
			section.first = &s->columns.at[first];
			section.end = section.first + (next - first);
		}
		write_section(s, section);
		if (section.has_bars)
			write_legend(s);
	} while (next < s->columns.count);
}

static void write_title(struct sheet *s)
{
	out_char(s->r->out, '\n');
	out_paragraph(s->r->out, " Profile of ", 3, s->r->options.title);
	out_paragraph(s->r->out, " ", 3, profile_summary(s->arena, s->table));
}

static void write_reasons(struct sheet *s, const char *label, reason_list reasons)
{
	EACH(reason, reasons)
		out_paragraph(s->r->out, label, 3, reason_text(s->arena, *reason));
}

void render_profile_text(struct renderer *r, const struct profile_table *table,
			 hotspot_list hotspots)
{
	struct sheet s = { .r = r, .arena = r->scratch, .table = table };
	reason_list notes;

	r->notes = table->results->notes;
	notes = renderer_take_notes(r);
	choose_rows(&s);
	choose_columns(&s);
	write_title(&s);
	if (s.rows.count > table->whole->buckets.count) {
		write_sections(&s);
	} else {
		const struct reason *why = results_count(table->whole, 0, table->lead)->reason;

		s.absences = s.doubts = (reason_list){ 0 };
		causes_add(s.arena, &s.absences, table->lead->name,
			   why ? why : reason_of(REASON_FEW_SAMPLES));
	}
	render_hotspots(r, table, hotspots);
	if (s.absences.count || s.doubts.count || notes.count)
		out_char(r->out, '\n');
	write_reasons(&s, " no value: ", s.absences);
	write_reasons(&s, " in doubt (?): ", s.doubts);
	write_reasons(&s, " note: ", notes);
	out_char(r->out, '\n');
	r->blocks++;
	arena_reset(r->scratch);
}
