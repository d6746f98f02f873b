/* The top-down hierarchy, as tables spell it: a child is in the group "<parent>_group". */
#include "base/text.h"
#include "resolve/resolve.h"

enum {
	MAX_LEVEL = 9
};

static const struct entry *parent_entry(struct catalog *catalog, const struct entry *entry)
{
	strings groups = text_split(catalog->arena, entry->field[FIELD_GROUPS], ";");

	EACH(group, groups) {
		const char *name;
		entries parents;

		if (!name_ends_with(*group, "_group"))
			continue;
		name = arena_text(catalog->arena, *group, strlen(*group) - strlen("_group"));
		if (same_name(name, entry->field[FIELD_NAME]))
			continue;
		parents = catalog_find(catalog, KIND_METRIC, name);
		EACH(parent, parents)
			if (same((*parent)->field[FIELD_PMU], entry->field[FIELD_PMU]))
				return *parent;
	}
	return NULL;
}

const char *resolve_parent(struct catalog *catalog, const struct entry *entry)
{
	const struct entry *parent = parent_entry(catalog, entry);

	return parent ? parent->field[FIELD_NAME] : NULL;
}

strings resolve_path(struct catalog *catalog, const struct entry *entry)
{
	strings upwards = { 0 }, path = { 0 };

	/* A table's groups can form a cycle. */
	while (entry && !strings_have(upwards, entry->field[FIELD_NAME])) {
		PUSH(catalog->arena, upwards, entry->field[FIELD_NAME]);
		entry = parent_entry(catalog, entry);
	}
	for (size_t i = upwards.count; i > 0; i--)
		PUSH(catalog->arena, path, upwards.at[i - 1]);
	return path;
}

bool resolve_is_of_time(const struct entry *entry)
{
	return list_has_name(entry->field[FIELD_GROUPS], TIME_GROUP);
}

entries resolve_in_tree_order(struct arena *arena, struct catalog *catalog, entries all)
{
	const char **parents = NEW_ARRAY(arena, const char *, all.count);
	bool *is_placed = NEW_ARRAY(arena, bool, all.count);
	entries ordered = { 0 };

	for (size_t i = 0; i < all.count; i++)
		parents[i] = resolve_parent(catalog, all.at[i]);
	for (size_t top = 0; top < all.count; top++) {
		for (size_t i = 0; !parents[top] && i < all.count; i++) {
			if (is_placed[i] || !same_name(parents[i], all.at[top]->field[FIELD_NAME]))
				continue;
			if (!is_placed[top])
				PUSH(arena, ordered, all.at[top]);
			PUSH(arena, ordered, all.at[i]);
			is_placed[top] = is_placed[i] = true;
		}
	}
	for (size_t i = 0; i < all.count; i++)
		if (!is_placed[i])
			PUSH(arena, ordered, all.at[i]);
	return ordered;
}

int resolve_level(struct catalog *catalog, const struct entry *entry)
{
	char topdown[] = "TopdownL0", pipeline[] = "PipelineL0";

	if (resolve_is_of_time(entry))
		return (int)resolve_path(catalog, entry).count;
	for (int level = 1; level <= MAX_LEVEL; level++) {
		topdown[sizeof(topdown) - 2] = pipeline[sizeof(pipeline) - 2] = (char)('0' + level);
		if (list_has_name(entry->field[FIELD_GROUPS], topdown) ||
		    list_has_name(entry->field[FIELD_GROUPS], pipeline))
			return level == 1 || resolve_parent(catalog, entry) ? level : 0;
	}
	return 0;
}

strings resolve_next_steps(struct catalog *catalog, const struct entry *entry)
{
	strings names = text_split(catalog->arena, entry->field[FIELD_NEXT_STEPS], ";");
	strings steps = { 0 };

	/* Arm's files put the steps in a group that is named for the node. */
	PUSH(catalog->arena, names,
	     arena_printf(catalog->arena, "%s" NEXT_STEP_SUFFIX, entry->field[FIELD_NAME]));
	EACH(name, names) {
		entries found = catalog_best(catalog, KIND_METRIC, *name);

		if (!found.count)
			found = catalog_group(catalog, *name);
		EACH(step, found)
			if (!resolve_level(catalog, *step))
				strings_add_once(catalog->arena, &steps,
						 (*step)->field[FIELD_NAME]);
	}
	return steps;
}

static bool is_top_node(const struct output *output)
{
	return output->level == 1 && !output->of_time;
}

static bool has_sibling(const struct graph *graph, const struct output *node,
			const struct entry *sibling)
{
	EACH(other, graph->outputs)
		if (same_name(other->metric->name, sibling->field[FIELD_NAME]) &&
		    same(other->metric->pmu, node->metric->pmu) &&
		    same(other->metric->modifiers, node->metric->modifiers))
			return true;
	return false;
}

void resolve_mark_lacking_siblings(struct catalog *catalog, struct graph *graph)
{
	entries level = { 0 };

	EACH(output, graph->outputs) {
		const char *unit = output->metric->entry->field[FIELD_PMU];

		if (!is_top_node(output) || output->by_default)
			continue;
		if (!level.count)
			level = catalog_group(catalog, "TopdownL1");
		EACH(entry, level)
			if (same((*entry)->field[FIELD_PMU], unit) &&
			    !has_sibling(graph, output, *entry))
				output->lacks_siblings = true;
	}
}
