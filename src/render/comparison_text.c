/* A comparison for people, as text or Markdown: the time first, then a table for each side. */
#include <math.h>

#include "base/text.h"
#include "base/wording.h"
#include "render/comparison_forms.h"

enum {
	PAGE_WIDTH = 80,
	INDENT = 2,
	GAP = 2
};

enum cell {
	CELL_NAME,
	CELL_A,
	CELL_B,
	CELL_CHANGE,
	CELL_INTERVAL,
	CELLS
};

struct line {
	const struct change *change;
	const char *cells[CELLS];
};

struct table_of_side {
	VEC(struct line) lines; /* by answer */
	reason_list absences;	/* with the names of the rows that have no answer */
	size_t zeros;		/* rows that are left out */
	bool has_chance, has_caveat;
};

static bool is_zero(const struct observed *observed)
{
	EACH(value, observed->values)
		if (*value != 0)
			return false;
	return true;
}

static bool has_caveat(const struct observed *observed)
{
	return observed->doubt || observed->reason || observed->coverage < FULL_COVERAGE;
}

static struct line line_of(struct arena *arena, const struct compared *row, size_t side)
{
	const struct change *change = &row->changes[side];
	const char *name = compared_title(arena, row), *unit = row->unit;
	double a = observed_summary(arena, &row->observed[0]).mean;
	double b = observed_summary(arena, &row->observed[side]).mean;
	struct line line = { .change = change };

	if (same(row->name, ELAPSED)) {
		struct time_unit time = time_unit_for(MIN(a, b));

		unit = time.name;
		a *= time.per_second;
		b *= time.per_second;
	}
	if (*unit)
		name = arena_printf(arena, "%s (%s)", name, unit);
	if (has_caveat(&row->observed[0]) || has_caveat(&row->observed[side]))
		name = arena_printf(arena, "%s !", name);
	line.cells[CELL_NAME] = name;
	line.cells[CELL_A] = amount_text(arena, a);
	line.cells[CELL_B] = amount_text(arena, b);
	line.cells[CELL_CHANGE] = percent_text(arena, change->ratio.change);
	line.cells[CELL_INTERVAL] = interval_text(arena, &change->ratio);
	if (change->reason) {
		line.cells[CELL_CHANGE] = "from 0";
		line.cells[CELL_INTERVAL] = "";
	}
	if (change->may_be_chance)
		line.cells[CELL_INTERVAL] = arena_printf(arena, "%s ?", line.cells[CELL_INTERVAL]);
	return line;
}

/* The factor, up or down, by which it changed at the least. */
static double sure_factor(const struct change *change)
{
	if (change->ratio.low > 0)
		return 1 + change->ratio.low;
	return change->ratio.high > -1 ? 1 / (1 + change->ratio.high) : INFINITY;
}

static int by_answer(const void *first, const void *second)
{
	const struct change *a = ((const struct line *)first)->change;
	const struct change *b = ((const struct line *)second)->change;
	bool a_differs = ratio_is_significant(&a->ratio),
	     b_differs = ratio_is_significant(&b->ratio);

	if (a->answer != b->answer)
		return COMPARE(a->answer, b->answer);
	if (!a_differs || !b_differs)
		return COMPARE(b_differs, a_differs);
	return COMPARE(sure_factor(b), sure_factor(a));
}

/* With the side that has no value, if the other has one and the reason does not say. */
static const char *absent_title(struct arena *arena, const struct comparison *c,
				const struct compared *row, size_t side)
{
	const char *title = compared_title(arena, row);
	bool a_has = row->observed[0].values.count, b_has = row->observed[side].values.count;

	if (a_has == b_has || row->changes[side].reason->code == REASON_ONE_SIDE_ONLY)
		return title;
	return arena_printf(arena, "%s of %s", title, c->sides.at[a_has ? side : 0].label);
}

static struct table_of_side table_of(struct arena *arena, const struct comparison_view *view,
				     size_t side)
{
	struct table_of_side table = { 0 };

	EACH(each, view->comparison->rows) {
		const struct compared *row = *each;
		const struct observed *a = &row->observed[0], *b = &row->observed[side];
		const struct change *change = &row->changes[side];

		if (change->answer == ANSWER_NONE) {
			if (a->values.count || a->reason || b->values.count || b->reason)
				causes_add(arena, &table.absences,
					   absent_title(arena, view->comparison, row, side),
					   change->reason);
		} else if (is_zero(a) && is_zero(b) && !view->show_zeros) {
			table.zeros++;
		} else {
			PUSH(arena, table.lines, line_of(arena, row, side));
			table.has_chance |= change->may_be_chance;
			table.has_caveat |= has_caveat(a) || has_caveat(b);
		}
	}
	SORT(arena, table.lines, by_answer);
	return table;
}

static const char *answer_title(struct arena *arena, const struct comparison *c, enum answer answer)
{
	if (answer == ANSWER_UNCHANGED)
		return arena_printf(arena, "Unchanged within %g%%", 100 * c->margin);
	return answer == ANSWER_CHANGED ? "Changed" : "Cannot tell";
}

static strings footnotes(struct arena *arena, const struct table_of_side *table)
{
	strings notes = { 0 };

	EACH(absence, table->absences)
		PUSH(arena, notes,
		     arena_printf(arena, "Not compared: %s", reason_text(arena, *absence)));
	if (table->zeros)
		PUSH(arena, notes,
		     arena_printf(arena, "Zero on both sides: %zu row%s, which --show-zeros lists.",
				  table->zeros, plural(table->zeros)));
	if (table->has_chance)
		PUSH(arena, notes, "? Among so many rows, this one may differ by chance.");
	if (table->has_caveat)
		PUSH(arena, notes, "! An estimate, or in doubt: see the notes.");
	return notes;
}

/* A name that is too long for its column gets a line of its own. */
static void write_line(struct out *out, const char *const cells[CELLS], const size_t *widths)
{
	if (text_width(cells[CELL_NAME]) > widths[CELL_NAME]) {
		out_paragraph(out, "  ", INDENT, cells[CELL_NAME]);
		out_spaces(out, (ptrdiff_t)(INDENT + widths[CELL_NAME]));
	} else {
		out_spaces(out, INDENT);
		out_column(out, cells[CELL_NAME], (ptrdiff_t)widths[CELL_NAME]);
	}
	for (enum cell cell = CELL_A; cell < CELL_INTERVAL; cell++)
		out_column(out, cells[cell], -(ptrdiff_t)(GAP + widths[cell]));
	if (*cells[CELL_INTERVAL])
		out_printf(out, " %s", cells[CELL_INTERVAL]);
	out_char(out, '\n');
}

static void widen(size_t *widths, const char *const cells[CELLS])
{
	for (enum cell cell = 0; cell < CELLS; cell++)
		widths[cell] = MAX(widths[cell], text_width(cells[cell]));
}

static void write_table(struct arena *arena, struct out *out, const struct comparison_view *view,
			size_t side)
{
	const struct comparison *c = view->comparison;
	const char *heading[CELLS] = { "", "A", c->sides.at[side].label, "change",
				       "[95% interval]" };
	struct table_of_side table = table_of(arena, view, side);
	strings notes = footnotes(arena, &table);
	size_t widths[CELLS] = { 0 }, taken = INDENT + 1;

	widen(widths, heading);
	EACH(line, table.lines)
		widen(widths, line->cells);
	for (enum cell cell = CELL_A; cell < CELLS; cell++)
		taken += widths[cell] + (cell < CELL_INTERVAL ? GAP : 0);
	widths[CELL_NAME] = MIN(widths[CELL_NAME], PAGE_WIDTH - MIN(taken, PAGE_WIDTH));
	out_char(out, '\n');
	write_line(out, heading, widths);
	EACH(line, table.lines) {
		if (line == table.lines.at || line[-1].change->answer != line->change->answer)
			out_printf(out, "%s\n", answer_title(arena, c, line->change->answer));
		write_line(out, line->cells, widths);
	}
	EACH(note, notes)
		out_paragraph(out, "", INDENT, *note);
}

void write_comparison_text(struct arena *arena, struct out *out, const struct comparison_view *view)
{
	const struct comparison *c = view->comparison;
	labelled_notes notes = comparison_notes(arena, c);

	for (size_t i = 0; i < c->sides.count; i++) {
		const char *label = arena_printf(arena, "%s: ", c->sides.at[i].label);

		out_paragraph(out, label, strlen(label), c->sides.at[i].title);
		out_paragraph(out, arena_printf(arena, "%*s", (int)strlen(label), ""),
			      strlen(label), time_summary(arena, c, i));
	}
	out_char(out, '\n');
	for (size_t side = 1; side < c->sides.count; side++)
		out_paragraph(out, "", INDENT, time_verdict(arena, c, side));
	for (size_t side = 1; side < c->sides.count; side++)
		write_table(arena, out, view, side);
	if (notes.count)
		out_char(out, '\n');
	EACH(note, notes)
		out_paragraph(out, "note: ", INDENT, labelled_note_text(arena, note));
}

static void write_item(struct out *out, const char *text)
{
	out_raw(out, "- ");
	out_markdown(out, text);
	out_char(out, '\n');
}

static void write_markdown_table(struct arena *arena, struct out *out,
				 const struct comparison_view *view, size_t side)
{
	const struct comparison *c = view->comparison;
	struct table_of_side table = table_of(arena, view, side);
	strings notes = footnotes(arena, &table);

	out_printf(out, "\n**%s**\n", time_verdict(arena, c, side));
	out_printf(out, "\n| Name | A | %s | Change [95%% interval] | Answer |\n",
		   c->sides.at[side].label);
	out_raw(out, "|---|--:|--:|---|---|\n");
	EACH(line, table.lines) {
		out_raw(out, "| ");
		out_markdown(out, line->cells[CELL_NAME]);
		out_printf(out, " | %s | %s | %s %s | %s |\n", line->cells[CELL_A],
			   line->cells[CELL_B], line->cells[CELL_CHANGE],
			   line->cells[CELL_INTERVAL],
			   answer_title(arena, c, line->change->answer));
	}
	if (notes.count)
		out_char(out, '\n');
	EACH(note, notes)
		write_item(out, *note);
}

void write_comparison_markdown(struct arena *arena, struct out *out,
			       const struct comparison_view *view)
{
	const struct comparison *c = view->comparison;
	labelled_notes notes = comparison_notes(arena, c);

	for (size_t i = 0; i < c->sides.count; i++) {
		out_printf(out, "- **%s**: ", c->sides.at[i].label);
		out_markdown(out, c->sides.at[i].title);
		out_printf(out, " (%s)\n", time_summary(arena, c, i));
	}
	for (size_t side = 1; side < c->sides.count; side++)
		write_markdown_table(arena, out, view, side);
	if (notes.count || view->rulings.count)
		out_raw(out, "\nNotes:\n\n");
	EACH(ruling, view->rulings)
		write_item(out, ruling_text(arena, c, ruling));
	EACH(note, notes)
		write_item(out, labelled_note_text(arena, note));
}
