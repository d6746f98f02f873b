#include "render/top_columns.h"

#include "base/text.h"
#include "top/choice.h"

static const struct {
	const char *title, *name, *meaning;
	int decimals;
} usual_numbers[] = {
	{ "WAIT%", "waiting_for_cpu", "of its time it waited for a CPU" },
	{ "DISK%", "blocked_on_disk", "of its time it waited for the disk" },
	{ "LOCK%", "blocked_on_lock", "of its time it waited for a lock" },
	{ "IPC", "ipc", "instructions in a cycle", 2 },
	{ "IPC", "insn_per_cycle", "instructions in a cycle", 2 },
};

/* In the order of the bar. */
static const char *const bar_parts[BAR_PARTS] = { "retiring", "bad_speculation", "frontend_bound",
						  "backend_bound" };

bool top_find_metric(struct arena *arena, const struct graph *graph, const char *name,
		     struct sort_key *key)
{
	struct error ignored;

	return sort_key_find(arena, graph, name, key, &ignored) && key->outputs.count;
}

static bool has_column(const struct top_table *table, const struct output *output)
{
	EACH(column, table->columns)
		EACH(other, column->keys[0].outputs)
			if (*other == output && column->kind != COLUMN_BAR)
				return true;
	return false;
}

static void add_value(struct arena *arena, struct top_table *table, struct column value)
{
	struct top_column column = { .kind = COLUMN_VALUE, .title = column_title(arena, value) };

	if (value.output)
		PUSH(arena, column.keys[0].outputs, value.output);
	else
		PUSH(arena, column.keys[0].tallies, (struct tally *)value.tally);
	PUSH(arena, table->columns, column);
}

static void add_asked(struct arena *arena, struct top_table *table, const struct graph *graph)
{
	EACH(shown, graph->shown)
		if (shown->asked)
			add_value(arena, table, (struct column){ .tally = shown->tally });
	EACH(output, graph->outputs)
		if (!has_column(table, output))
			add_value(arena, table, (struct column){ .output = output });
}

static void add_usual(struct arena *arena, struct top_table *table, const struct graph *graph)
{
	for (size_t i = 0; i < LENGTH(usual_numbers); i++) {
		struct top_column column = { .kind = COLUMN_BRIEF,
					     .title = usual_numbers[i].title,
					     .meaning = usual_numbers[i].meaning,
					     .scale = 1,
					     .decimals = usual_numbers[i].decimals };

		if (top_find_metric(arena, graph, usual_numbers[i].name, column.keys))
			PUSH(arena, table->columns, column);
	}
}

static void add_bar(struct arena *arena, struct top_table *table, const struct graph *graph)
{
	struct top_column bar = {
		.kind = COLUMN_BAR,
		.title = "TOP-DOWN",
		.meaning = "tenths of the pipeline: Retiring, bad Speculation, Front end, Back end",
		.width = BAR_WIDTH,
	};

	for (size_t part = 0; part < BAR_PARTS; part++)
		if (!top_find_metric(arena, graph, bar_parts[part], &bar.keys[part]))
			return;
	PUSH(arena, table->columns, bar);
}

static bool has_tree(const struct graph *graph)
{
	size_t tops = 0;

	EACH(output, graph->outputs)
		tops += output->level == 1;
	return tops > 1;
}

struct top_table top_table_new(struct arena *arena, struct setup setup, bool is_asked)
{
	const struct bucket_kind *kind = bucket_kind_of(setup.request->result.bucket_kind);
	struct top_column cpu_use = { .kind = COLUMN_BRIEF,
				      .title = "CPU%",
				      .meaning = "of one CPU",
				      .scale = 100,
				      .decimals = 1 };
	struct top_table table = { 0 };

	if (kind->basis == BUCKETS_OF_THREADS)
		PUSH(arena, table.columns,
		     { .kind = COLUMN_ID, .title = kind->is_process ? "PID" : "TID" });
	PUSH(arena, table.columns, { .kind = COLUMN_NAME, .title = "NAME" });
	if (top_find_metric(arena, setup.graph, cpu_use_name(setup.graph), cpu_use.keys)) {
		table.sort = table.columns.count;
		PUSH(arena, table.columns, cpu_use);
	}
	if (is_asked)
		add_asked(arena, &table, setup.graph);
	else
		add_usual(arena, &table, setup.graph);
	add_bar(arena, &table, setup.graph);
	if (has_tree(setup.graph))
		PUSH(arena, table.columns, { .kind = COLUMN_VERDICT, .title = "BOTTLENECK" });
	return table;
}

static bool keys_agree(const struct sort_key *a, const struct sort_key *b)
{
	if (a->outputs.count != b->outputs.count || a->tallies.count != b->tallies.count)
		return false;
	if (a->outputs.count)
		return a->outputs.at[0] == b->outputs.at[0];
	return a->tallies.count && a->tallies.at[0] == b->tallies.at[0];
}

bool top_table_sort_by(struct arena *arena, struct top_table *table, const struct graph *graph,
		       const char *name, struct error *error)
{
	struct top_column added = { .kind = COLUMN_VALUE, .title = name };

	for (table->sort = 0; table->sort < table->columns.count; table->sort++)
		if (same_name(table->columns.at[table->sort].title, name))
			return true;
	table->sort = 0;
	if (!sort_key_find(arena, graph, name, added.keys, error))
		return false;
	for (; table->sort < table->columns.count; table->sort++) {
		const struct top_column *column = &table->columns.at[table->sort];

		if (column->kind != COLUMN_BAR && keys_agree(column->keys, added.keys))
			return true;
	}
	PUSH(arena, table->columns, added);
	return true;
}
