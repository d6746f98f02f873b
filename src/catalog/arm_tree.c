/*
 * Arm's groups and decision tree, as groups. A metric that the tree leads to is a child of its
 * node. A group that it leads to explains the node without dividing it, so its metrics are the
 * node's next step.
 */
#include "base/text.h"
#include "catalog/arm.h"
#include "catalog/piece.h"

enum {
	DEEPEST_LEVEL = 9,
	/* Below level 1 a node is a share of its parent, and stands out if it has more than this.
	 */
	SHARE_OF_TWO = 40,
	SHARE_OF_MORE = 30,
};

struct reader {
	const struct import *file;
	struct arena *arena;
	const struct map *places;
	struct map groups; /* a name to the names of its metrics */
	struct map nodes;  /* a name to its object in the tree */
	struct error *error;
};

static bool read_group(struct reader *r, const char *name, json_t *object, int line)
{
	strings *names = NEW(r->arena, strings);
	struct entry group = { .field[FIELD_NAME] = name, .line = line };

	if (!object_texts(r->arena, object, "metrics", names, r->error) ||
	    !object_prose(r->arena, object, "description", &group.field[FIELD_BRIEF], r->error))
		return false;
	EACH(metric, *names) {
		struct arm_place *place = map_get(r->places, *metric);

		if (!place)
			return FAIL(r->error, ERROR_INVALID, "the file has no metric '%.200s'",
				    *metric);
		strings_add_once(r->arena, &place->groups, name);
	}
	map_put(r->arena, &r->groups, name, names);
	import_yield(r->file, KIND_GROUP, &group);
	return true;
}

static bool read_groups(struct reader *r)
{
	const struct member *part = member_named(r->file->outline.keys, "groups");
	members kinds = { 0 }, groups = { 0 };

	if (part && !piece_members(r->file, part, &kinds, r->error))
		return false;
	part = member_named(kinds, "metrics");
	if (part && !piece_members(r->file, part, &groups, r->error))
		return false;
	EACH(group, groups) {
		const char *name = member_key(r->arena, group);
		json_t *object = piece_parse_object(r->file, group, r->error);

		if (!object)
			return false;
		if (!read_group(r, name, object, group->line))
			return FAIL_IN(r->error, "%s:%d: %.200s", r->file->path, group->line, name);
	}
	return true;
}

/* Arm gives no thresholds. These are those of the built-in tables. */
static int level_1_threshold(const char *name)
{
	if (same(name, "retiring"))
		return 70;
	if (starts_with(name, "backend"))
		return 20;
	return same(name, "frontend_stalled_cycles") ? 10 : 15;
}

static void add_next_step(struct reader *r, const char *node, const strings *group)
{
	EACH(name, *group) {
		struct arm_place *place = map_get(r->places, *name);

		strings_add_once(r->arena, &place->groups,
				 arena_printf(r->arena, "%s" NEXT_STEP_SUFFIX, node));
	}
}

static bool place_node(struct reader *r, const char *name, int level, const char *threshold);

static bool place_items(struct reader *r, const char *name, strings items)
{
	const struct arm_place *parent = map_get(r->places, name);
	size_t children = 0;

	EACH(item, items)
		children += map_get(r->places, *item) != NULL;
	EACH(item, items) {
		struct arm_place *child = map_get(r->places, *item);
		const strings *group = map_get(&r->groups, *item);

		if (!child && !group)
			return FAIL(
				r->error, ERROR_INVALID,
				"%.200s leads to '%.200s', which is no metric or group of the file",
				name, *item);
		if (!child)
			add_next_step(r, name, group);
		if (!child || child->level || parent->level == DEEPEST_LEVEL)
			continue; /* a node with two parents stands under the first */
		PUSH(r->arena, child->groups, arena_printf(r->arena, "%s_group", name));
		if (!place_node(r, *item, parent->level + 1,
				arena_printf(r->arena, "%s > %d & %s", *item,
					     children > 2 ? SHARE_OF_MORE : SHARE_OF_TWO,
					     parent->threshold)))
			return false;
	}
	return true;
}

static bool place_node(struct reader *r, const char *name, int level, const char *threshold)
{
	struct arm_place *place = map_get(r->places, name);
	json_t *node = map_get(&r->nodes, name);
	strings items, events;

	place->level = level;
	place->threshold = threshold;
	PUSH(r->arena, place->groups, arena_printf(r->arena, "TopdownL%d", level));
	if (!object_texts(r->arena, node, "next_items", &items, r->error) ||
	    !object_texts(r->arena, node, "sample_events", &events, r->error))
		return FAIL_IN(r->error, "%.200s", name);
	if (events.count)
		place->sample_event = events.at[0];
	return place_items(r, name, items);
}

static bool read_decision_tree(struct reader *r, json_t *tree)
{
	json_t *nodes = object_get(tree, "metrics"), *node;
	strings roots;
	size_t i;

	if (nodes && !json_is_array(nodes))
		return FAIL(r->error, ERROR_INVALID, "metrics must be an array");
	json_array_foreach(nodes, i, node) {
		const char *name;

		if (!object_needed_text(r->arena, node, "name", &name, r->error))
			return FAIL_IN(r->error, "node %zu", i + 1);
		map_put(r->arena, &r->nodes, name, node);
	}
	if (!object_texts(r->arena, tree, "root_nodes", &roots, r->error))
		return false;
	EACH(root, roots) {
		struct arm_place *place = map_get(r->places, *root);

		if (!place)
			return FAIL(r->error, ERROR_INVALID,
				    "the root '%.200s' is no metric of the file", *root);
		if (place->level)
			continue;
		PUSH(r->arena, place->groups, "Default");
		if (!place_node(r, *root, 1,
				arena_printf(r->arena, "%s > %d", *root, level_1_threshold(*root))))
			return false;
	}
	return true;
}

bool arm_read_tree(const struct import *file, const struct map *places, struct error *error)
{
	const struct member *part = member_named(file->outline.keys, "methodologies");
	struct reader r = { .file = file, .arena = file->arena, .places = places, .error = error };
	json_t *methods;

	if (!read_groups(&r))
		return false;
	if (!part)
		return true;
	methods = piece_parse_object(file, part, error);
	if (!methods)
		return false;
	if (read_decision_tree(
		    &r, object_get(object_get(methods, "topdown_methodology"), "decision_tree")))
		return true;
	return FAIL_IN(error, "%s:%d: decision_tree", file->path, part->line);
}
