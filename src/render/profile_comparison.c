#include "render/profile_comparison.h"

#include <math.h>

#include "base/text.h"
#include "render/comparison_forms.h"
#include "render/profile.h"

enum {
	PAGE_WIDTH = 80,
	INDENT = 2,
	CATEGORY_INDENT = 8,
	GAP = 2,
	/* Of those that rose, and of those that fell. */
	MOST_ROWS = 15,
};

enum cell {
	CELL_A,
	CELL_B,
	CELL_CHANGE,
	CELL_PERCENT,
	CELLS
};

struct change_line {
	const char *heading;			  /* of the lines from here on; may be NULL */
	const struct compared_function *function; /* NULL for the total */
	double change;
	const char *cells[CELLS];
	const char *category; /* may be NULL */
};

typedef VEC(struct change_line) change_lines;

struct change_table {
	struct arena *arena;
	const struct profile_difference *difference;
	size_t side;
	change_lines lines;
	size_t undecided, left_out;
};

static const char *change_text(struct arena *arena, struct amount change)
{
	return arena_printf(arena, "%s%s", change.value > 0 ? "+" : "",
			    estimate_text(arena, change.value, change.margin));
}

static const char *category_text(const struct change_table *t,
				 const struct compared_function *function)
{
	struct category_change next = category_of_change(function, t->side, NULL), last = next;
	strings path = { 0 };

	for (; next.output; next = category_of_change(function, t->side, next.output)) {
		PUSH(t->arena, path, next.output->metric->name);
		last = next;
	}
	if (!path.count || !t->difference->is_of_time)
		return NULL;
	return arena_printf(t->arena, "%s in %s", change_text(t->arena, last.change),
			    text_join(t->arena, path, " > "));
}

static struct change_line line_of(struct arena *arena, struct amount before, struct amount after)
{
	struct amount change = amount_change(before, after);
	struct change_line line = { .change = change.value };

	line.cells[CELL_A] = amount_text(arena, before.value);
	line.cells[CELL_B] = amount_text(arena, after.value);
	line.cells[CELL_CHANGE] = change_text(arena, change);
	line.cells[CELL_PERCENT] = before.value == 0 && after.value > 0 ? "new" : "";
	if (before.value > 0)
		line.cells[CELL_PERCENT] = percent_text(arena, change.value / before.value);
	return line;
}

static int largest_first(const void *a, const void *b)
{
	return COMPARE(fabs(((const struct change_line *)b)->change),
		       fabs(((const struct change_line *)a)->change));
}

static void add_changed(struct change_table *t, int sign, const char *heading)
{
	change_lines lines = { 0 };

	EACH(each, t->difference->functions) {
		const struct compared_function *function = *each;
		struct change_line line =
			line_of(t->arena, function->sides[0].lead, function->sides[t->side].lead);

		if (!function->row || function->row->changes[t->side].answer != ANSWER_CHANGED ||
		    sign * line.change <= 0)
			continue;
		line.function = function;
		line.category = category_text(t, function);
		PUSH(t->arena, lines, line);
	}
	SORT(t->arena, lines, largest_first);
	t->undecided -= lines.count;
	t->left_out += lines.count - MIN(lines.count, MOST_ROWS);
	for (size_t i = 0; i < MIN(lines.count, MOST_ROWS); i++) {
		lines.at[i].heading = i ? NULL : heading;
		PUSH(t->arena, t->lines, lines.at[i]);
	}
}

static struct change_table table_of(struct arena *arena,
				    const struct profile_difference *difference, size_t side)
{
	struct change_table t = { .arena = arena,
				  .difference = difference,
				  .side = side,
				  .undecided = difference->functions.count };
	struct change_line total = line_of(arena, (struct amount){ .value = difference->totals[0] },
					   (struct amount){ .value = difference->totals[side] });

	add_changed(&t, 1, difference->is_of_time ? "Slower" : "More");
	add_changed(&t, -1, difference->is_of_time ? "Faster" : "Fewer");
	total.heading = "In all";
	PUSH(arena, t.lines, total);
	return t;
}

static const char *name_of(struct arena *arena, const struct compared_function *function,
			   size_t room)
{
	const char *name;

	if (!function)
		return "(all)";
	name = text_width(function->name) <= room ? function->name : function->short_name;
	if (function->cgroup)
		name = arena_printf(arena, "%s in %s", name, function->cgroup);
	return text_to_fit(arena, name, room, false);
}

static void write_cells(struct out *out, const char *const cells[CELLS], const size_t *widths)
{
	for (enum cell cell = 0; cell < CELLS; cell++)
		out_column(out, cells[cell], -(ptrdiff_t)(GAP + widths[cell]));
	out_spaces(out, GAP);
}

static void write_text(struct out *out, const struct change_table *t, const char *label)
{
	const char *heading[CELLS] = { "A", label, "change", "" };
	size_t widths[CELLS], taken = GAP;

	for (enum cell cell = 0; cell < CELLS; cell++) {
		widths[cell] = text_width(heading[cell]);
		EACH(line, t->lines)
			widths[cell] = MAX(widths[cell], text_width(line->cells[cell]));
		taken += GAP + widths[cell];
	}
	write_cells(out, heading, widths);
	out_raw(out, "function\n");
	EACH(line, t->lines) {
		if (line->heading)
			out_printf(out, "%s\n", line->heading);
		write_cells(out, line->cells, widths);
		out_text(out, name_of(t->arena, line->function,
				      PAGE_WIDTH - MIN(taken, PAGE_WIDTH - INDENT)));
		out_char(out, '\n');
		if (line->category)
			out_paragraph(out, "      of which ", CATEGORY_INDENT, line->category);
	}
}

static void write_markdown(struct out *out, const struct change_table *t, const char *label)
{
	out_printf(out, "\n| Function | A | %s | Change | %% | Of which |\n", label);
	out_raw(out, "|---|--:|--:|--:|--:|---|\n");
	EACH(line, t->lines) {
		out_raw(out, "| ");
		out_markdown(out, name_of(t->arena, line->function, PAGE_WIDTH));
		for (enum cell cell = 0; cell < CELLS; cell++)
			out_printf(out, " | %s", line->cells[cell]);
		out_raw(out, " | ");
		out_markdown(out, or_else(line->category, ""));
		out_raw(out, " |\n");
	}
	out_char(out, '\n');
}

static void say(struct out *out, const struct comparison_view *view, const char *text)
{
	if (view->format == COMPARISON_TEXT) {
		out_paragraph(out, "", INDENT, text);
		return;
	}
	out_raw(out, "- ");
	out_markdown(out, text);
	out_char(out, '\n');
}

static void write_side(struct out *out, const struct comparison_view *view,
		       const struct change_table *t)
{
	const struct tally *lead = t->difference->lead;
	const char *label = view->comparison->sides.at[t->side].label;

	out_char(out, '\n');
	say(out, view,
	    arena_printf(t->arena, "From A to %s, %s%s%s:", label, lead->name,
			 *lead->unit ? " in " : "", lead->unit));
	if (view->format == COMPARISON_TEXT)
		write_text(out, t, label);
	else
		write_markdown(out, t, label);
	if (t->left_out)
		say(out, view,
		    arena_printf(t->arena, "%zu more changed by less; --format=csv has them.",
				 t->left_out));
	if (t->undecided)
		say(out, view,
		    arena_printf(t->arena, "The samples show no change in %zu%s function%s.",
				 t->undecided, t->lines.count > 1 ? " other" : "",
				 plural(t->undecided)));
}

void render_profile_comparison(struct arena *arena, struct out *out,
			       const struct comparison_view *view,
			       const struct profile_difference *difference)
{
	const struct comparison *c = view->comparison;
	labelled_notes notes = comparison_notes(arena, c);

	if (view->format == COMPARISON_JSON || view->format == COMPARISON_CSV) {
		render_comparison(arena, out, view);
		return;
	}
	for (size_t i = 0; i < c->sides.count; i++)
		say(out, view,
		    arena_printf(arena, "%s: %s, a profile of %s s", c->sides.at[i].label,
				 c->sides.at[i].title,
				 amount_text(arena, c->rows.at[0]->observed[i].values.at[0])));
	for (size_t side = 1; side < c->sides.count; side++) {
		struct change_table table = table_of(arena, difference, side);

		write_side(out, view, &table);
	}
	out_char(out, '\n');
	EACH(note, notes)
		say(out, view, arena_printf(arena, "note: %s", labelled_note_text(arena, note)));
}
