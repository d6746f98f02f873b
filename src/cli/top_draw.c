/* The pages of top's full screen. */
#include "base/text.h"
#include "cli/top_screen.h"

enum {
	NOTE_LINES = 2 /* the help page has them all, in full */
};

static uint64_t name_of(const struct top_row *row)
{
	return row->id ? 0 : text_hash(or_else(row->bucket.cgroup, row->name));
}

void screen_follow(struct top_screen *s, const struct top_row *row)
{
	s->followed_id = row->id;
	s->followed_name = name_of(row);
}

indexes screen_rows(struct top_screen *s)
{
	indexes rows = { 0 };

	if (!s->sheet)
		return rows;
	rows = top_table_order(s->frame, &s->view.table, s->sheet);
	if (s->options->display.ranking.top)
		rows.count = MIN(rows.count, s->options->display.ranking.top);
	for (size_t i = 0; s->follows && i < rows.count; i++) {
		const struct top_row *row = &s->sheet->rows.at[rows.at[i]];

		if (row->id == s->followed_id && name_of(row) == s->followed_name)
			s->cursor = i;
	}
	s->cursor = MIN(s->cursor, MAX(rows.count, 1) - 1);
	return rows;
}

static struct screen_line title_line(const struct top_screen *s, const char *title,
				     const char *hint)
{
	const char *text = arena_printf(s->frame, "hwmetric top: %s%s", title,
					s->is_paused ? " (paused)" : "");
	struct screen_line line = line_of(s->frame, text, STYLE_BOLD);
	size_t columns = terminal_size(s->terminal).columns;

	if (text_width(text) + 2 + text_width(hint) <= columns)
		PUSH(s->frame, line.pieces,
		     { .column = columns - text_width(hint), .text = hint, .style = STYLE_DIM });
	return line;
}

/* What says whose rows these are comes first. */
static strings notes_of(const struct top_screen *s)
{
	strings texts = { 0 };
	const char *remainder = s->sheet ? top_remainder(s->frame, s->sheet) : NULL;

	if (!s->sheet)
		return texts;
	EACH(note, *s->sheet->results->notes)
		if ((*note)->code == REASON_OWN_PROCESSES)
			PUSH(s->frame, texts, reason_text(s->frame, *note));
	if (remainder)
		PUSH(s->frame, texts, remainder);
	EACH(note, *s->sheet->results->notes)
		if ((*note)->code != REASON_OWN_PROCESSES)
			PUSH(s->frame, texts, reason_text(s->frame, *note));
	return texts;
}

/* The lines are always there, so that the table stays in its place. */
static void add_notes(const struct top_screen *s, screen_lines *lines)
{
	strings texts = notes_of(s);
	enum style style = STYLE_DIM;

	if (*s->complaint.message) {
		texts = text_split(s->frame, s->complaint.message, "\n");
		style = STYLE_BAD;
	}
	for (size_t i = 0; i < NOTE_LINES; i++) {
		const char *text = i < texts.count ? texts.at[i] : "";

		PUSH(s->frame, *lines, line_of(s->frame, text, style));
	}
	if (s->prompt) {
		const char *label = s->prompt == PROMPT_MATCH ? "Match" : "Metrics, as for -M";

		lines->at[lines->count - 1] = line_of(
			s->frame, arena_printf(s->frame, "%s: %s_", label, s->typed), STYLE_BOLD);
	}
}

/* Those of `rows` that are in sight, which the cursor always is. */
static indexes rows_in_sight(struct top_screen *s, indexes rows, size_t room)
{
	s->first_row = MIN(s->first_row, excess(rows.count, room));
	s->first_row = MIN(MAX(s->first_row, excess(s->cursor + 1, room)), s->cursor);
	if (!rows.count)
		return rows;
	return (indexes){ .at = rows.at + s->first_row,
			  .count = MIN(room, rows.count - s->first_row) };
}

static screen_lines table_page(struct top_screen *s)
{
	struct terminal_size size = terminal_size(s->terminal);
	struct arena *frame = s->frame;
	indexes rows = screen_rows(s);
	screen_lines lines = { 0 }, table;
	const char *title = "", *machine = "";

	if (s->sheet) {
		title = top_title(frame, &s->view.table, s->sheet, rows.count);
		machine = top_machine_line(frame, s->sheet);
	}
	PUSH(frame, lines, title_line(s, title, "h lists the keys"));
	PUSH(frame, lines, line_of(frame, machine, STYLE_PLAIN));
	add_notes(s, &lines);
	if (!s->sheet)
		return lines;
	rows = rows_in_sight(s, rows, MAX(excess(size.lines, lines.count + 1), 1));
	table = top_table_lines(frame, &s->view.table, s->sheet, rows, size.columns);
	if (rows.count)
		table.at[1 + s->cursor - s->first_row].is_inverse = true;
	EACH(line, table)
		PUSH(frame, lines, *line);
	return lines;
}

static void write_legend(const struct top_screen *s, struct out *out)
{
	EACH(column, s->view.table.columns)
		if (column->meaning)
			out_paragraph(out, arena_printf(s->frame, " %-10s", column->title), 11,
				      column->meaning);
	out_raw(out,
		" - and n/a have no value, ~ is rough, ? is in doubt, * is over its threshold\n\n");
}

static const char *help_text(struct top_screen *s)
{
	struct out *out = out_gathering(s->frame);
	strings notes = notes_of(s);

	out_char(out, '\n');
	out_raw(out, screen_key_list());
	out_char(out, '\n');
	if (s->sheet) {
		reason_list caveats =
			top_caveats(s->frame, &s->view.table, s->sheet, screen_rows(s));

		write_legend(s, out);
		EACH(caveat, caveats)
			PUSH(s->frame, notes, reason_text(s->frame, *caveat));
	}
	EACH(note, notes)
		out_paragraph(out, " note: ", 3, *note);
	return out_gathered(out);
}

static screen_lines text_page(struct top_screen *s, const char *title, const char *hint,
			      const char *text)
{
	screen_lines body = lines_of(s->frame, text), lines = { 0 };
	size_t room = excess(terminal_size(s->terminal).lines, 2);

	s->first_line = MIN(s->first_line, excess(body.count, room));
	PUSH(s->frame, lines, title_line(s, title, ""));
	for (size_t i = s->first_line; i < s->first_line + room; i++)
		PUSH(s->frame, lines, i < body.count ? body.at[i] : (struct screen_line){ 0 });
	if (s->first_line + room < body.count)
		hint = arena_printf(s->frame, "Down: more, %s", hint);
	PUSH(s->frame, lines, line_of(s->frame, hint, STYLE_PLAIN));
	lines.at[lines.count - 1].is_inverse = true;
	return lines;
}

/* The verdict is in sight even where the trees take more than the screen. */
static const char *detail_title(const struct top_screen *s)
{
	if (!*s->detail->verdict)
		return s->detail->title;
	return arena_printf(s->frame, "%s: %s", s->detail->title, s->detail->verdict);
}

static screen_lines page_lines(struct top_screen *s)
{
	switch (s->page) {
	case PAGE_HELP:
		return text_page(s, "keys", "Esc: back", help_text(s));
	case PAGE_DETAIL:
		return text_page(s, detail_title(s), "Enter: functions, Esc: back",
				 s->detail->text);
	case PAGE_FUNCTIONS:
		return text_page(s, s->detail->title, "Enter: again, Esc: back", s->functions);
	default:
		return table_page(s);
	}
}

void screen_draw(struct top_screen *s)
{
	terminal_show(s->terminal, s->frame, page_lines(s));
	arena_reset(s->frame);
}
