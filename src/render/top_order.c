/* Which rows are shown, and in what order. */
#include "base/text.h"
#include "render/top_columns.h"

/* Rows go by `text` if they have one, and else by `number`, the largest first. */
struct rank {
	size_t row;
	bool is_known, is_reversed;
	const char *text;
	double number;
};

static int by_rank(const void *a, const void *b)
{
	const struct rank *x = a, *y = b;
	int order;

	if (!x->is_known || !y->is_known)
		return COMPARE(y->is_known, x->is_known);
	order = x->text ? compare_names(x->text, y->text) : COMPARE(y->number, x->number);
	return x->is_reversed ? -order : order;
}

static struct rank rank_of_value(const struct sort_key *key, const struct results *results,
				 size_t row)
{
	const struct metric_value *value;
	struct rank rank = { 0 };

	EACH(tally, key->tallies) {
		const struct count *count = results_count(results, row, *tally);

		rank.is_known |= count->state == COUNT_GOOD;
		rank.number += count->state == COUNT_GOOD ? count->value : 0;
	}
	value = key->outputs.count ? top_metric_at(key, results, row) : NULL;
	return value ? (struct rank){ .is_known = true, .number = value->value } : rank;
}

static struct rank rank_of(struct arena *arena, const struct top_column *column,
			   const struct top_sheet *sheet, size_t row)
{
	const struct top_row *own = &sheet->rows.at[row];
	struct rank rank = { .is_known = true };

	switch (column->kind) {
	case COLUMN_ID:
		rank.number = -own->id;
		break;
	case COLUMN_NAME:
		if (sheet->results->kind->basis == BUCKETS_OF_CPUS) /* CPU2 before CPU10 */
			rank.number = -(double)row;
		else
			rank.text = own->name;
		break;
	case COLUMN_VERDICT:
		rank.text = top_verdict(arena, sheet, row);
		rank.is_known = *rank.text && *rank.text != '(';
		break;
	default:
		rank = rank_of_value(column->keys, sheet->results, row);
		if (column->kind == COLUMN_BAR) /* the least retiring first */
			rank.number = -rank.number;
	}
	return rank;
}

static bool is_shown(const struct top_table *table, const struct top_row *row)
{
	const char *names[] = { row->name, row->bucket.label, row->bucket.cgroup };

	if (table->hides_idle && row->is_idle)
		return false;
	for (size_t i = 0; table->match && i < LENGTH(names); i++)
		if (names[i] && strcasestr(names[i], table->match))
			return true;
	return !table->match;
}

indexes top_table_order(struct arena *arena, const struct top_table *table,
			const struct top_sheet *sheet)
{
	VEC(struct rank) ranks = { 0 };
	indexes order = { 0 };

	for (size_t row = 0; row < sheet->rows.count; row++) {
		struct rank rank;

		if (!is_shown(table, &sheet->rows.at[row]))
			continue;
		rank = rank_of(arena, &table->columns.at[table->sort], sheet, row);
		rank.row = row;
		rank.is_reversed = table->reverse;
		PUSH(arena, ranks, rank);
	}
	SORT(arena, ranks, by_rank);
	EACH(rank, ranks)
		PUSH(arena, order, rank->row);
	return order;
}
