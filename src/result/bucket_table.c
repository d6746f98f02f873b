#include "result/bucket_table.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

struct bucket_table {
	struct arena *arena;
	struct arena *index; /* holds `by_key`, which is made anew when rows are dropped */
	size_t events;
	bool forgets, sorted;
	row_list rows;
	struct map by_key;
};

struct bucket_table *bucket_table_new(struct arena *arena, size_t events, bool forgets)
{
	struct bucket_table *table = NEW(arena, struct bucket_table);

	*table = (struct bucket_table){ .arena = arena,
					.index = forgets ? arena_child(arena) : arena,
					.events = events,
					.forgets = forgets };
	return table;
}

static const char *copy_if_set(struct arena *arena, const char *text)
{
	return text ? text_copy(arena, text) : NULL;
}

static struct row *add_row(struct bucket_table *table, const char *key, struct bucket bucket,
			   unsigned cgroup_order)
{
	struct arena *arena = table->forgets ? arena_child(table->arena) : table->arena;
	struct row *row = NEW(arena, struct row);

	bucket.label = copy_if_set(arena, bucket.label);
	bucket.cgroup = copy_if_set(arena, bucket.cgroup);
	*row = (struct row){ .arena = arena,
			     .key = text_copy(arena, key),
			     .bucket = bucket,
			     .cgroup_order = cgroup_order,
			     .stretch = NEW_ARRAY(arena, struct estimate, table->events),
			     .run = NEW_ARRAY(arena, struct estimate, table->events) };
	PUSH(table->arena, table->rows, row);
	map_put(table->index, &table->by_key, row->key, row);
	table->sorted = false;
	return row;
}

/* A bucket's ids tell it from the others of its kind; its label only names it. */
struct row *bucket_table_row(struct bucket_table *table, struct bucket bucket,
			     unsigned cgroup_order)
{
	char key[5 * sizeof("-2147483648")];
	struct row *row;

	snprintf(key, sizeof(key), "%u %d %d %d %d", cgroup_order, bucket.id[0], bucket.id[1],
		 bucket.id[2], bucket.id[3]);
	row = map_get(&table->by_key, key);
	return row ? row : add_row(table, key, bucket, cgroup_order);
}

void bucket_table_prune(struct bucket_table *table)
{
	size_t kept = 0;

	if (!table->forgets)
		return;
	EACH(row, table->rows) {
		if ((*row)->users)
			table->rows.at[kept++] = *row;
		else
			arena_free((*row)->arena);
	}
	if (kept == table->rows.count)
		return;
	table->rows.count = kept;
	table->by_key = (struct map){ 0 };
	arena_reset(table->index);
	EACH(row, table->rows)
		map_put(table->index, &table->by_key, (*row)->key, *row);
}

static int by_place(const void *a, const void *b)
{
	const struct row *x = *(struct row *const *)a, *y = *(struct row *const *)b;

	for (size_t i = 0; i < LENGTH(x->bucket.id); i++)
		if (x->bucket.id[i] != y->bucket.id[i])
			return COMPARE(x->bucket.id[i], y->bucket.id[i]);
	return COMPARE(x->cgroup_order, y->cgroup_order);
}

row_list bucket_table_rows(struct bucket_table *table)
{
	if (!table->sorted && table->rows.count > 1)
		qsort(table->rows.at, table->rows.count, sizeof(struct row *), by_place);
	table->sorted = true;
	return table->rows;
}
