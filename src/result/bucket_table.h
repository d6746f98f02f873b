/* Estimates, keyed by bucket. Rows can come and go during a run. */
#pragma once

#include "result/bucket.h"
#include "result/variation.h"

struct row {
	struct arena *arena;
	const char *key;
	struct bucket bucket;
	unsigned cgroup_order;
	struct estimate *stretch, *run; /* by event: since the last snapshot, and since the start */
	struct variation *stretch_variation,
		*run_variation;		   /* likewise; NULL until groups take turns */
	struct row_statistics *statistics; /* NULL until there is a second run */
	unsigned users;
};

typedef VEC(struct row *) row_list;

struct bucket_table;

/* With `forgets`, a row can be dropped again. That costs an arena for each. */
struct bucket_table *bucket_table_new(struct arena *arena, size_t events, bool forgets);
/* The bucket's row, which is added if it is new. Buckets of different cgroups differ in order. */
struct row *bucket_table_row(struct bucket_table *table, struct bucket bucket,
			     unsigned cgroup_order);
/* Drop the rows that have no users, if the table forgets. */
void bucket_table_prune(struct bucket_table *table);
/* In the order in which they are shown. Borrowed until a row is added or dropped. */
row_list bucket_table_rows(struct bucket_table *table);
