#include "render/top_lines.h"

#include "base/text.h"
#include "render/fit.h"
#include "top/choice.h"

enum {
	LEAST_NUMBER_WIDTH = 5,
	LEAST_NAME_WIDTH = 12,
	LEAST_VERDICT_WIDTH = 15,
	TASK_NAME_WIDTH = 15,
	USUAL_TEXT_WIDTH = 19,
	MOST_TEXT_WIDTH = 60
};

/* In CPUs, and as a share of those that were busy. */
#define NOTABLE_REMAINDER 0.25

static const char *noun_of(struct arena *arena, const struct top_sheet *sheet)
{
	const struct bucket_kind *kind = sheet->results->kind;
	const char *noun = kind->id == BY_MACHINE ? "cgroup" : kind->name;

	if (kind->is_one_cpu)
		noun = "CPU";
	if (sheet->rows.count == 1)
		return noun;
	return arena_printf(arena, kind->is_process ? "%ses" : "%ss", noun);
}

const char *top_title(struct arena *arena, const struct top_table *table,
		      const struct top_sheet *sheet, size_t shown)
{
	const char *title =
		arena_printf(arena, "%zu %s in %s s", sheet->rows.count, noun_of(arena, sheet),
			     fixed_text(arena, (double)sheet->stretch * 1e-9, 1, false));

	if (shown < sheet->rows.count)
		title = arena_printf(arena, "%zu of %s", shown, title);
	if (table->match)
		title = arena_printf(arena, "%s, matching '%s'", title, table->match);
	return table->hides_idle ? arena_printf(arena, "%s, none idle", title) : title;
}

const char *top_machine_line(struct arena *arena, const struct top_sheet *sheet)
{
	const struct results *machine = sheet->machine;
	strings parts = { 0 };
	double number;

	if (!machine)
		return "";
	if (top_number(arena, machine, 0, cpu_use_name(machine->graph), &number))
		PUSH(arena, parts,
		     arena_printf(arena, "%s of %zu CPU%s busy",
				  fixed_text(arena, MIN(number, (double)sheet->cpus), 1, false),
				  sheet->cpus, plural(sheet->cpus)));
	if (top_number(arena, machine, 0, "waiting_for_cpu", &number))
		PUSH(arena, parts,
		     arena_printf(arena, "a task waited %s%%",
				  fixed_text(arena, number, 0, false)));
	if (top_number(arena, machine, 0, "memory_bandwidth", &number))
		PUSH(arena, parts,
		     arena_printf(arena, "memory %s MB/s", fixed_text(arena, number, 0, true)));
	if (top_number(arena, machine, 0, "package_power", &number))
		PUSH(arena, parts,
		     arena_printf(arena, "%s W", fixed_text(arena, number, 1, false)));
	return parts.count ? arena_printf(arena, "Machine: %s", text_join(arena, parts, ", ")) : "";
}

const char *top_remainder(struct arena *arena, const struct top_sheet *sheet)
{
	double busy, rest;

	if (!sheet->has_all_tasks || !sheet->machine || sheet->stretch < SECOND / 2 ||
	    !top_number(arena, sheet->machine, 0, cpu_use_name(sheet->machine->graph), &busy))
		return NULL;
	rest = busy;
	EACH(row, sheet->rows)
		rest -= (double)cpu_total(row->cpu_time) / (double)row->span;
	if (rest < NOTABLE_REMAINDER * MAX(busy, 1))
		return NULL;
	return arena_printf(arena,
			    "%s CPUs are in no row: tasks that ended or are hidden, or interrupts",
			    fixed_text(arena, rest, 1, false));
}

static void add_caveats(struct arena *arena, const struct top_column *column,
			const struct results *results, size_t row, reason_list *causes)
{
	EACH(output, column->keys[0].outputs) {
		const struct metric_value *value = results_value(results, row, *output);
		const struct reason *caveat = value->present ? value_caveat(value) : NULL;

		if (caveat && caveat->code != REASON_IDLE && caveat->code != REASON_NEVER_HERE)
			causes_add(arena, causes, column->title, caveat);
	}
	EACH(tally, column->keys[0].tallies) {
		const struct count *count = results_count(results, row, *tally);

		if (count_caveat(count) && count->state != COUNT_ELSEWHERE &&
		    count->state != COUNT_IDLE)
			causes_add(arena, causes, column->title, count_caveat(count));
	}
}

reason_list top_caveats(struct arena *arena, const struct top_table *table,
			const struct top_sheet *sheet, indexes rows)
{
	reason_list causes = { 0 };

	EACH(row, rows)
		EACH(column, table->columns)
			add_caveats(arena, column, sheet->results, *row, &causes);
	return causes;
}

static bool is_number(const struct top_column *column)
{
	return column->kind == COLUMN_ID || column->kind == COLUMN_BRIEF ||
	       column->kind == COLUMN_VALUE;
}

static bool is_label(const struct top_column *column)
{
	return column->kind == COLUMN_ID || column->kind == COLUMN_NAME;
}

/* One column, for the rows in hand. */
struct strip {
	const struct top_column *column;
	struct screen_line *cells; /* the title's, then the rows' */
	size_t width;		   /* 0 if it is out of sight */
};

typedef VEC(struct strip) strip_list;

static struct screen_line title_of(struct arena *arena, const struct top_table *table, size_t index)
{
	const struct top_column *column = &table->columns.at[index];
	bool is_rising =
		(column->kind == COLUMN_BRIEF || column->kind == COLUMN_VALUE) == table->reverse;

	if (index != table->sort)
		return line_of(arena, column->title, STYLE_PLAIN);
	return line_of(arena, arena_printf(arena, "%s%s", column->title, is_rising ? "▴" : "▾"),
		       STYLE_BOLD);
}

/* A column never gets narrower, so that the others stay where they are. */
static struct strip strip_of(struct arena *arena, struct top_table *table, size_t index,
			     const struct top_sheet *sheet, indexes rows)
{
	struct top_column *column = &table->columns.at[index];
	struct screen_line *cells = NEW_ARRAY(arena, struct screen_line, rows.count + 1);

	cells[0] = title_of(arena, table, index);
	for (size_t i = 0; i < rows.count; i++)
		cells[i + 1] = top_cell(arena, column, sheet, rows.at[i]);
	column->width = MAX(column->width, LEAST_NUMBER_WIDTH);
	for (size_t i = 0; i <= rows.count; i++)
		column->width = MAX(column->width, text_width(cells[i].pieces.at[0].text));
	return (struct strip){ .column = column, .cells = cells, .width = column->width };
}

static size_t least_width(const struct strip *strip)
{
	if (strip->column->kind == COLUMN_NAME)
		return MIN(strip->width, LEAST_NAME_WIDTH);
	if (strip->column->kind == COLUMN_VERDICT)
		return LEAST_VERDICT_WIDTH;
	return strip->width;
}

/* Returns the index past the last column that fits, and what room is left then. */
static size_t columns_that_fit(strip_list strips, size_t skipped, size_t *room)
{
	size_t passed = 0;

	for (size_t i = 0; i < strips.count; i++) {
		size_t needed = least_width(&strips.at[i]) + (i > 0);

		if (!is_label(strips.at[i].column) && passed++ < skipped)
			continue;
		if (needed > *room && passed > skipped + 1)
			return i;
		*room -= MIN(needed, *room);
	}
	return strips.count;
}

/* Room that is left over goes to the names and the verdicts. */
static void widen_strips(strip_list strips, size_t most, size_t *room)
{
	EACH(strip, strips) {
		size_t more = MIN(excess(MIN(strip->column->width, most), strip->width), *room);

		if (!strip->width)
			continue;
		strip->width += more;
		*room -= more;
	}
}

static void fit_strips(struct top_table *table, strip_list strips, size_t width)
{
	size_t labels = 1 + (strips.at[0].column->kind == COLUMN_ID), end, room;

	table->skipped = MIN(table->skipped, excess(table->sort, labels));
	for (;; table->skipped++) {
		room = width;
		end = columns_that_fit(strips, table->skipped, &room);
		if (table->sort < end)
			break;
	}
	for (size_t i = 0; i < strips.count; i++) {
		bool is_in_sight = i < labels || (i >= labels + table->skipped && i < end);

		strips.at[i].width = is_in_sight ? least_width(&strips.at[i]) : 0;
	}
	widen_strips(strips, TASK_NAME_WIDTH, &room);
	widen_strips(strips, USUAL_TEXT_WIDTH, &room);
	widen_strips(strips, MOST_TEXT_WIDTH, &room);
}

static void place_cell(struct arena *arena, struct screen_line *line, const struct strip *strip,
		       size_t index, size_t start)
{
	EACH(piece, strip->cells[index].pieces) {
		struct piece placed = *piece;
		bool is_path = strip->column->kind == COLUMN_NAME && strchr(piece->text, '/') &&
			       start == 0;

		placed.text = text_to_fit(arena, piece->text, strip->width, is_path);
		placed.column += start;
		if (is_number(strip->column))
			placed.column += strip->width - text_width(placed.text);
		PUSH(arena, line->pieces, placed);
	}
}

screen_lines top_table_lines(struct arena *arena, struct top_table *table,
			     const struct top_sheet *sheet, indexes rows, size_t width)
{
	strip_list strips = { 0 };
	screen_lines lines = { 0 };

	assert(table->columns.count);
	for (size_t i = 0; i < table->columns.count; i++)
		PUSH(arena, strips, strip_of(arena, table, i, sheet, rows));
	if (width)
		fit_strips(table, strips, width);
	for (size_t i = 0; i <= rows.count; i++) {
		struct screen_line line = { .is_inverse = i == 0 };
		size_t start = 0;

		EACH(strip, strips) {
			if (!strip->width)
				continue;
			place_cell(arena, &line, strip, i, start);
			start += strip->width + 1;
		}
		PUSH(arena, lines, line);
	}
	return lines;
}
