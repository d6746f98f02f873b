/*
 * Text with a row for each bucket and a column for each value, and last the verdict. On a terminal,
 * columns that do not fit go into further panels. Under -I the header comes back whenever it has
 * changed or may have scrolled away.
 */
#include <assert.h>

#include "base/text.h"
#include "render/fit.h"
#include "render/text.h"

enum {
	MANY_BUCKETS = 5,
	GAP = 2,
	HEADER_EVERY = 20, /* rows */
	LEAST_INTERVAL_WIDTH = 6,
	USUAL_WIDTH = 80,
	USUAL_VERDICT_WIDTH = 15,
	MOST_LABEL_WIDTH = 32, /* on a terminal */
};

/* What keeps one block of a run like the last. */
struct table_memory {
	size_t label_width, *number_widths, *trust_widths; /* by shown count, then output */
	uint64_t header;				   /* the hash of the last one */
	size_t rows_since_header;
};

struct table_column {
	struct cell *cells; /* by row */
	const char *title;
	struct heading heading;
	size_t trust_width; /* of what follows the number */
};

struct sheet {
	struct page *page;
	struct renderer *r;
	struct table_memory *memory;
	indexes rows; /* buckets */
	VEC(struct table_column) columns;
	const char **verdicts; /* by row; NULL if no row has one */
	size_t verdict_width;
	bool has_marks, has_coverage;
};

/* The columns from `first` up to `end`. */
struct panel {
	size_t first, end;
	bool has_verdicts;
};

static indexes rows_of(const struct renderer *r, const struct results *results)
{
	indexes rows = { 0 };

	for (size_t bucket = 0; bucket < results->buckets.count; bucket++)
		if (r->options.metric_only ? bucket_has_metrics(results, bucket)
					   : !bucket_is_empty(r, results, bucket))
			PUSH(r->scratch, rows, bucket);
	return rows;
}

bool wants_table(const struct renderer *r, const struct results *results)
{
	if (r->options.metric_only || r->table)
		return true;
	if (r->options.verbose)
		return false;
	return r->options.is_ranked || rows_of(r, results).count >= MANY_BUCKETS;
}

static struct table_memory *memory_of(struct renderer *r)
{
	size_t columns = r->graph->shown.count + r->graph->outputs.count;

	if (!r->table) {
		r->table = NEW(r->arena, struct table_memory);
		r->table->number_widths = NEW_ARRAY(r->arena, size_t, columns);
		r->table->trust_widths = NEW_ARRAY(r->arena, size_t, columns);
	}
	return r->table;
}

/* Whether the cell alone is a reason to have its column. */
static bool is_worth_column(const struct sheet *s, struct column column, size_t row,
			    const struct cell *cell)
{
	const struct results *results = s->page->results;

	if (!*cell->number)
		return false;
	if (s->r->options.metric_only)
		return true;
	if (column.tally)
		return !column.tally->refusal;
	assert(column.output);
	return !metric_refusal(column.output->metric) &&
	       !is_minor_default(column.output,
				 results_value(results, s->rows.at[row], column.output));
}

static void explain_absence(struct sheet *s, struct column column, const struct reason *absence)
{
	if (column.output)
		add_metric_absence(s->page, column.output, absence);
	else
		causes_add(s->r->scratch, &s->page->absences, column.tally->name, absence);
}

static void add_column(struct sheet *s, struct column column, size_t index)
{
	struct arena *arena = s->r->scratch;
	struct cell *cells = NEW_ARRAY(arena, struct cell, s->rows.count);
	size_t *number = &s->memory->number_widths[index], *trust = &s->memory->trust_widths[index];
	bool is_wanted = false;

	if (s->page->results->is_interval)
		*number = MAX(*number, LEAST_INTERVAL_WIDTH);
	for (size_t row = 0; row < s->rows.count; row++) {
		struct cell *cell = &cells[row];

		*cell = cell_at(arena, &s->r->options, s->page->results, s->rows.at[row], column);
		if (cell->absence)
			explain_absence(s, column, cell->absence);
		is_wanted |= is_worth_column(s, column, row, cell);
		s->has_marks |= cell->mark;
		s->has_coverage |= starts_with(cell->trust, " (");
		*number = MAX(*number, text_width(cell->number));
		*trust = MAX(*trust, text_width(cell->trust) + (cell->mark ? 1 : 0));
	}
	if (is_wanted)
		PUSH(arena, s->columns,
		     { .cells = cells,
		       .title = column_title(arena, column),
		       .heading.width = *number + *trust,
		       .trust_width = *trust });
}

static void add_columns(struct sheet *s)
{
	const struct graph *graph = s->r->graph;

	for (size_t i = 0; i < graph->shown.count && !s->r->options.metric_only; i++)
		if (graph->shown.at[i].asked)
			add_column(s, (struct column){ .tally = graph->shown.at[i].tally }, i);
	for (size_t i = 0; i < graph->outputs.count; i++)
		add_column(s, (struct column){ .output = &graph->outputs.at[i] },
			   graph->shown.count + i);
}

static void add_verdicts(struct sheet *s)
{
	const char **verdicts = NEW_ARRAY(s->r->scratch, const char *, s->rows.count);

	for (size_t row = 0; row < s->rows.count && !s->r->options.no_verdict; row++) {
		verdicts[row] = verdict_cell(s->r->scratch, s->page->results, s->rows.at[row]);
		s->verdict_width = MAX(s->verdict_width, text_width(verdicts[row]));
	}
	if (s->verdict_width)
		s->verdicts = verdicts;
}

static const char *label_of(const struct sheet *s, size_t row)
{
	struct arena *arena = s->r->scratch;
	const char *label = bucket_title(arena, &s->page->results->buckets.at[s->rows.at[row]]);

	return s->r->options.width ? text_to_fit(arena, label, MOST_LABEL_WIDTH, true) : label;
}

static size_t start_width(const struct sheet *s)
{
	return (s->page->results->is_interval ? TIME_WIDTH : 0) + 1 + s->memory->label_width;
}

/* Titles stay on one line if there is room for that. */
static void set_headings(struct sheet *s)
{
	size_t used = start_width(s) + (s->verdicts ? GAP + USUAL_VERDICT_WIDTH : 0);
	bool has_room;

	EACH(column, s->columns)
		used += GAP + MAX(column->heading.width, text_width(column->title));
	has_room = used <= (s->r->options.width ? s->r->options.width : USUAL_WIDTH);
	EACH(column, s->columns) {
		if (has_room)
			column->heading =
				(struct heading){ .lines = { "", column->title },
						  .width = MAX(column->heading.width,
							       text_width(column->title)) };
		else
			column->heading =
				heading_to_fit(s->r->scratch, column->title, column->heading.width);
	}
}

static struct panel panel_from(const struct sheet *s, size_t first)
{
	size_t room = s->r->options.width ? s->r->options.width : SIZE_MAX, used = start_width(s);
	struct panel panel = { .first = first, .end = first };

	while (panel.end < s->columns.count) {
		size_t width = GAP + s->columns.at[panel.end].heading.width;

		if (used + width > room && panel.end > first)
			return panel;
		used += width;
		panel.end++;
	}
	if (s->verdicts && used + GAP + s->verdict_width > room && panel.end > first + 1)
		panel.end--; /* the verdict takes a column with it */
	else
		panel.has_verdicts = s->verdicts;
	return panel;
}

static void end_line(struct out *out, struct out *line)
{
	const char *text = out_gathered(line);
	size_t length = strlen(text);

	while (length && text[length - 1] == ' ')
		length--;
	if (!length)
		return;
	out_bytes(out, text, length);
	out_char(out, '\n');
}

static const char *header_of(const struct sheet *s, struct panel panel)
{
	struct out *header = out_gathering(s->r->scratch);

	for (size_t part = 0; part < 2; part++) {
		struct out *line = out_gathering(s->r->scratch);
		bool has_time = part && s->page->results->is_interval;

		out_column(line, has_time ? "time" : "", has_time ? -TIME_WIDTH : 0);
		out_spaces(line, (ptrdiff_t)start_width(s) - (has_time ? TIME_WIDTH : 0));
		for (size_t i = panel.first; i < panel.end; i++) {
			const struct heading *heading = &s->columns.at[i].heading;

			out_column(line, heading->lines[part], -(ptrdiff_t)(GAP + heading->width));
		}
		if (part && panel.has_verdicts)
			out_raw(line, "  bottleneck");
		end_line(header, line);
	}
	return out_gathered(header);
}

static void write_header(struct sheet *s, struct panel panel)
{
	struct table_memory *memory = s->memory;
	const char *header = header_of(s, panel);
	uint64_t hash = text_hash(header);
	bool is_interval = s->page->results->is_interval;

	if (is_interval && !s->r->options.clear && hash == memory->header &&
	    memory->rows_since_header + s->rows.count <= HEADER_EVERY)
		return;
	if (!is_interval)
		out_char(s->r->out, '\n');
	out_raw(s->r->out, header);
	memory->header = hash;
	memory->rows_since_header = 0;
}

static const char *colour_of(char mark)
{
	if (mark == '?')
		return COLOUR_ODD;
	return mark == '*' ? COLOUR_BAD : NULL;
}

/* Spaces are owed until something follows them. */
static void write_cell(struct sheet *s, const struct table_column *column, size_t row,
		       ptrdiff_t *owed)
{
	const struct cell *cell = &column->cells[row];
	size_t before = column->heading.width - column->trust_width - text_width(cell->number);
	const char *colour = colour_of(cell->mark);
	struct out *out = s->r->out;

	*owed += (ptrdiff_t)(GAP + before);
	if (*cell->number) {
		out_spaces(out, *owed);
		*owed = 0;
	}
	text_colour(s->r, colour);
	out_raw(out, cell->number);
	out_raw(out, cell->trust);
	if (cell->mark)
		out_char(out, cell->mark);
	text_colour(s->r, colour ? COLOUR_OFF : NULL);
	*owed += (ptrdiff_t)(column->trust_width - text_width(cell->trust)) - (cell->mark ? 1 : 0);
}

static void write_row(struct sheet *s, struct panel panel, size_t row)
{
	const struct results *results = s->page->results;
	const char *label = label_of(s, row);
	ptrdiff_t owed = (ptrdiff_t)(s->memory->label_width - text_width(label));
	struct out *out = s->r->out;
	char room[NUMBER_ROOM];

	if (results->is_interval)
		out_column(out, format_fixed(room, (double)results->time * 1e-9, 6, false),
			   -TIME_WIDTH);
	out_char(out, ' ');
	out_text(out, label);
	for (size_t i = panel.first; i < panel.end; i++)
		write_cell(s, &s->columns.at[i], row, &owed);
	if (panel.has_verdicts && *s->verdicts[row]) {
		out_spaces(out, owed + GAP);
		out_text(out, s->verdicts[row]);
	}
	out_char(out, '\n');
	s->memory->rows_since_header++;
}

void write_table(struct page *page)
{
	struct renderer *r = page->r;
	struct sheet s = {
		.page = page, .r = r, .memory = memory_of(r), .rows = rows_of(r, page->results)
	};

	for (size_t row = 0; row < s.rows.count; row++)
		s.memory->label_width = MAX(s.memory->label_width, text_width(label_of(&s, row)));
	add_columns(&s);
	add_verdicts(&s);
	set_headings(&s);
	for (size_t first = 0; first < s.columns.count;) {
		struct panel panel = panel_from(&s, first);

		write_header(&s, panel);
		for (size_t row = 0; row < s.rows.count; row++)
			write_row(&s, panel, row);
		first = panel.end;
	}
	if (page->results->is_interval)
		return;
	if (r->left_out)
		out_printf(r->out, " and %zu more\n", r->left_out);
	if (s.has_marks)
		out_raw(r->out, "\n * is over its threshold, ~ may be, and ? is in doubt\n");
	if (s.has_coverage)
		out_raw(r->out, " In brackets is how much of the time it was counted\n");
}
