#include "render/layout.h"

#include <assert.h>

#include "base/text.h"

static const char *heading_of(struct arena *arena, const struct output *output)
{
	const char *group = output->metric->entry->field[FIELD_DEFAULT_GROUP];

	if (!output->by_default || !group)
		return NULL;
	if (!output->core)
		return group;
	return arena_printf(arena, "%s (%s)", group, output->core->name);
}

/* By tally: how many outputs use it. One that holds in every bucket counts as used by all. */
static size_t *count_users(struct arena *arena, const struct graph *graph)
{
	size_t *users = NEW_ARRAY(arena, size_t, graph->tallies.count);

	EACH(output, graph->outputs)
		EACH(input, output->inputs)
			users[(*input)->index] += (*input)->global ? graph->outputs.count : 1;
	return users;
}

/* By tally: the first row that shows it, or NO_INDEX. */
static size_t *find_rows(struct arena *arena, const struct graph *graph)
{
	size_t *rows = NEW_ARRAY(arena, size_t, graph->tallies.count);

	for (size_t i = 0; i < graph->tallies.count; i++)
		rows[i] = NO_INDEX;
	for (size_t row = 0; row < graph->shown.count; row++) {
		size_t tally = graph->shown.at[row].tally->index;

		assert(tally < graph->tallies.count);
		rows[tally] = MIN(rows[tally], row);
	}
	return rows;
}

/* The shown input that fewest others use says most about the metric. NULL if none is shown. */
static const struct tally *rarest_input(const struct output *output, const size_t *users,
					const size_t *rows)
{
	const struct tally *rarest = NULL;

	EACH(input, output->inputs) {
		if (rows[(*input)->index] == NO_INDEX)
			continue;
		if (!rarest || users[(*input)->index] < users[rarest->index])
			rarest = *input;
	}
	return rarest;
}

struct layout layout_of(struct arena *arena, const struct graph *graph)
{
	struct layout layout = { .outputs =
					 NEW_ARRAY(arena, struct placement, graph->outputs.count),
				 .beside = NEW_ARRAY(arena, indexes, graph->shown.count) };
	const size_t *users = count_users(arena, graph), *rows = find_rows(arena, graph);

	for (size_t i = 0; i < graph->outputs.count; i++) {
		const struct output *output = &graph->outputs.at[i];
		struct placement *place = &layout.outputs[i];

		place->heading = heading_of(arena, output);
		place->beside = output->of_event;
		if (!place->beside && !place->heading)
			place->beside = rarest_input(output, users, rows);
		if (!place->beside)
			continue;
		assert(rows[place->beside->index] < graph->shown.count);
		PUSH(arena, layout.beside[rows[place->beside->index]], i);
	}
	return layout;
}

/* A node and all below it. The tree has siblings in order already. */
static void add_branch(struct arena *arena, tree_rows *rows, const struct topdown *tree,
		       struct tree_row row)
{
	PUSH(arena, *rows, row);
	EACH(child, tree->nodes)
		if ((*child)->parent == row.node)
			add_branch(arena, rows, tree,
				   (struct tree_row){ .node = *child, .depth = row.depth + 1 });
}

/* The nodes that stand apart for lack of `parent`, under one heading. */
static void add_part(struct arena *arena, tree_rows *rows, const struct topdown *tree,
		     const char *parent)
{
	const char *heading = arena_printf(arena, "Under %s, which was not measured", parent);

	EACH(node, tree->nodes) {
		if (!(*node)->apart || !same((*node)->output->parent, parent))
			continue;
		add_branch(arena, rows, tree,
			   (struct tree_row){ .node = *node, .heading = heading });
		heading = NULL;
	}
}

tree_rows layout_tree(struct arena *arena, const struct topdown *tree)
{
	strings missing = { 0 };
	tree_rows rows = { 0 };

	EACH(node, tree->nodes) {
		if ((*node)->apart)
			strings_add_once(arena, &missing, (*node)->output->parent);
		else if (!(*node)->parent)
			add_branch(arena, &rows, tree, (struct tree_row){ .node = *node });
	}
	EACH(parent, missing)
		add_part(arena, &rows, tree, *parent);
	assert(rows.count == tree->nodes.count);
	return rows;
}

const char *tree_title(struct arena *arena, topdown_list trees, const struct topdown *tree)
{
	const char *title = "Top-down";
	bool modifiers_differ = false;

	if (tree->of_time)
		return "Where the time went";
	EACH(other, trees)
		modifiers_differ |= !other->of_time && !same(other->modifiers, tree->modifiers);
	if (modifiers_differ && tree->modifiers)
		title = arena_printf(arena, "%s with :%s", title, tree->modifiers);
	if (tree->pmu)
		title = arena_printf(arena, "%s on %s", title, tree->pmu);
	return title;
}
