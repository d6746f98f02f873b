/* What a column shows of a row. */
#include "base/text.h"
#include "render/top_columns.h"

/* A brief number is marked as rough if its interval is wider than this, in its last digit. */
#define ROUGH_DIGITS 10

static const struct {
	char letter;
	enum style style;
} bar_parts[BAR_PARTS] = {
	{ 'R', STYLE_RETIRING },
	{ 'S', STYLE_SPECULATION },
	{ 'F', STYLE_FRONTEND },
	{ 'B', STYLE_BACKEND },
};

static uint64_t time_behind(const struct results *results, size_t row, const struct output *output)
{
	uint64_t time = 0;

	EACH(tally, output->inputs)
		if ((*tally)->events.at[0]->pmu->kind == PMU_CORE)
			time = MAX(time, results_count(results, row, *tally)->enabled);
	return time;
}

/* Of a hybrid CPU's, that of the core type on which the row ran the longest. */
static struct column main_value(const struct sort_key *key, const struct results *results,
				size_t row)
{
	struct column best = { .tally = key->tallies.count ? key->tallies.at[0] : NULL };

	EACH(output, key->outputs)
		if (!best.output ||
		    time_behind(results, row, *output) > time_behind(results, row, best.output))
			best.output = *output;
	return best;
}

const struct metric_value *top_metric_at(const struct sort_key *key, const struct results *results,
					 size_t row)
{
	const struct metric_value *value =
		results_value(results, row, main_value(key, results, row).output);

	return value->present && !value->reason ? value : NULL;
}

bool top_number(struct arena *arena, const struct results *results, size_t bucket, const char *name,
		double *number)
{
	const struct metric_value *value;
	struct sort_key key;

	if (!top_find_metric(arena, results->graph, name, &key))
		return false;
	value = top_metric_at(&key, results, bucket);
	*number = value ? value->value : 0;
	return value;
}

static struct screen_line brief_cell(struct arena *arena, const struct top_column *column,
				     const struct results *results, size_t row)
{
	const struct metric_value *value = top_metric_at(column->keys, results, row);
	double digit = 1;
	enum style style = STYLE_PLAIN;
	const char *mark = "", *number;

	if (!value)
		return line_of(arena, "-", STYLE_DIM);
	for (int i = 0; i < column->decimals; i++)
		digit /= 10;
	if (column->scale * bounds_margin(value->bounds, value->value) > ROUGH_DIGITS * digit) {
		mark = "~";
		style = STYLE_DIM;
	}
	if (value->doubt) {
		mark = "?";
		style = STYLE_ODD;
	}
	number = fixed_text(arena, column->scale * value->value, column->decimals, false);
	return line_of(arena, arena_printf(arena, "%s%s", mark, number), style);
}

static enum style style_of_mark(char mark)
{
	if (mark == '?')
		return STYLE_ODD;
	return mark == '*' ? STYLE_BAD : STYLE_PLAIN;
}

static struct screen_line value_cell(struct arena *arena, const struct top_column *column,
				     const struct results *results, size_t row)
{
	static const struct render_options options = { .grouped_digits = true };
	struct cell cell =
		cell_at(arena, &options, results, row, main_value(column->keys, results, row));

	if (!*cell.number)
		return line_of(arena, "-", STYLE_DIM);
	return line_of(arena, arena_printf(arena, "%s%s%.1s", cell.number, cell.trust, &cell.mark),
		       style_of_mark(cell.mark));
}

/* What is left over, as for an SMT sibling, stays blank. */
static struct screen_line bar_cell(struct arena *arena, const struct top_column *column,
				   const struct results *results, size_t row)
{
	struct screen_line line = { 0 };
	size_t start = 0;
	double sum = 0;

	for (size_t part = 0; part < BAR_PARTS; part++) {
		const struct metric_value *value = top_metric_at(&column->keys[part], results, row);
		size_t end;
		char *letters;

		if (!value || value->doubt)
			return line_of(arena, value ? "?" : "", STYLE_ODD);
		sum += MAX(value->value, 0);
		end = MIN((size_t)(sum * BAR_WIDTH / 100 + 0.5), BAR_WIDTH);
		letters = arena_alloc(arena, 1, end - start + 1);
		memset(letters, bar_parts[part].letter, end - start);
		PUSH(arena, line.pieces,
		     { .column = start, .text = letters, .style = bar_parts[part].style });
		start = end;
	}
	return line;
}

const char *top_verdict(struct arena *arena, const struct top_sheet *sheet, size_t row)
{
	return sheet->rows.at[row].is_idle ? "" : verdict_cell(arena, sheet->results, row);
}

struct screen_line top_cell(struct arena *arena, const struct top_column *column,
			    const struct top_sheet *sheet, size_t row)
{
	const struct top_row *own = &sheet->rows.at[row];
	const char *verdict;

	switch (column->kind) {
	case COLUMN_ID:
		return line_of(arena, arena_printf(arena, "%d", own->id), STYLE_PLAIN);
	case COLUMN_NAME:
		return line_of(arena, own->name, own->is_idle ? STYLE_DIM : STYLE_PLAIN);
	case COLUMN_BRIEF:
		return brief_cell(arena, column, sheet->results, row);
	case COLUMN_VALUE:
		return value_cell(arena, column, sheet->results, row);
	case COLUMN_BAR:
		return bar_cell(arena, column, sheet->results, row);
	default:
		verdict = top_verdict(arena, sheet, row);
		return line_of(arena, verdict, *verdict == '(' ? STYLE_DIM : STYLE_PLAIN);
	}
}
