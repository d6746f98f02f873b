/*
 * Stacks tell the calls in a function apart, and a flame graph does not. So each stack is given the
 * branch of a tree that has its names. Only the branches that are wide enough to see become frames.
 */
#include "profile/flame.h"

#include <assert.h>

#include "profile/numbering.h"

#define LEAST_FRAME_SHARE 0.0005
#define MOST_FRAMES 5000

struct branch {
	struct flame_frame frame;
	uint32_t parent;   /* an earlier branch, or NO_CALLER */
	double weight;	   /* with that of its children */
	double next_start; /* for its next child */
	size_t bucket;	   /* NO_INDEX if it is left out */
};

typedef VEC(struct branch *) branch_list;

struct call_tree {
	struct arena *arena;
	const struct profile_table *table;
	int cgroup;
	VEC(struct branch) branches;
	uint32_t *of_stack; /* the innermost branch */
	struct numbering numbers;
	struct map names;
};

/* Functions that share a name stay apart. Inlined ones, and threads, have only their names. */
static const void *identity_of(struct call_tree *tree, const struct flame_frame *frame)
{
	if (frame->function && !frame->is_inlined)
		return frame->function;
	if (!map_get(&tree->names, frame->name))
		map_put(tree->arena, &tree->names, frame->name, frame->name);
	return map_get(&tree->names, frame->name);
}

static uint32_t child_of(struct call_tree *tree, uint32_t parent, struct flame_frame frame)
{
	struct pair key = { .first = parent, .second = (uintptr_t)identity_of(tree, &frame) };
	uint32_t number = numbering_get(&tree->numbers, key);

	if (number != UNNUMBERED)
		return number;
	number = (uint32_t)tree->branches.count;
	assert(parent == NO_CALLER || (tree->branches.at && parent < number));
	if (parent != NO_CALLER)
		frame.depth = tree->branches.at[parent].frame.depth + 1;
	numbering_put(&tree->numbers, key, number);
	PUSH(tree->arena, tree->branches, { .frame = frame, .parent = parent, .bucket = NO_INDEX });
	return number;
}

static uint32_t add_stack(struct call_tree *tree, size_t index)
{
	const struct profile *profile = tree->table->profile;
	const struct profile_stack *stack = &profile->stacks.at[index];
	const struct profile_place *place = place_of_stack(profile, index);
	struct flame_frame frame = { .function = function_of_place(profile, place) };
	uint32_t branch;

	if (stack->caller == NO_CALLER)
		branch = child_of(tree, NO_CALLER, (struct flame_frame){ .name = stack->command });
	else
		branch = tree->of_stack[stack->caller];
	frame.name = frame.function->name;
	branch = child_of(tree, branch, frame);
	frame.is_inlined = true;
	for (size_t outer = place->frames.count; outer > 1; outer--) {
		frame.name = place->frames.at[outer - 2].function;
		branch = child_of(tree, branch, frame);
	}
	return branch;
}

/* Returns the weight of the whole tree. */
static double weigh(struct call_tree *tree)
{
	const struct profile_table *table = tree->table;
	double total = 0;

	EACH(count, table->profile->by_stack)
		if (count->stream.cgroup == tree->cgroup)
			tree->branches.at[tree->of_stack[count->origin]].weight +=
				weights_apply(table->weights, table->lead, count);
	for (size_t i = tree->branches.count; i--;) {
		const struct branch *branch = &tree->branches.at[i];

		if (branch->parent == NO_CALLER)
			total += branch->weight;
		else
			tree->branches.at[branch->parent].weight += branch->weight;
	}
	return total;
}

static int heaviest_first(const void *a, const void *b)
{
	return COMPARE((*(struct branch *const *)b)->weight, (*(struct branch *const *)a)->weight);
}

static int shallowest_first(const void *a, const void *b)
{
	return COMPARE((*(struct branch *const *)a)->frame.depth,
		       (*(struct branch *const *)b)->frame.depth);
}

/* A parent is no lighter than its child and comes before it, so a kept branch's parent is kept. */
static branch_list visible_branches(struct call_tree *tree, struct flame *flame)
{
	branch_list kept = { 0 };

	EACH(branch, tree->branches) {
		if (branch->weight <= 0)
			continue;
		if (branch->weight >= LEAST_FRAME_SHARE * flame->total)
			PUSH(tree->arena, kept, branch);
		else
			flame->least_share = LEAST_FRAME_SHARE;
	}
	SORT(tree->arena, kept, heaviest_first);
	if (kept.count > MOST_FRAMES) {
		flame->least_share = kept.at[MOST_FRAMES]->weight / flame->total;
		kept.count = MOST_FRAMES;
	}
	SORT(tree->arena, kept, shallowest_first);
	return kept;
}

static void place_frames(struct arena *arena, struct call_tree *tree, struct flame *flame)
{
	branch_list kept = visible_branches(tree, flame);
	double next_root = 0;

	EACH(each, kept) {
		struct branch *branch = *each;
		double *next = branch->parent == NO_CALLER
				       ? &next_root
				       : &tree->branches.at[branch->parent].next_start;

		branch->frame.start = branch->next_start = *next;
		branch->frame.share = branch->weight / flame->total;
		*next += branch->frame.share;
		branch->bucket = flame->frames.count;
		PUSH(arena, flame->frames, branch->frame);
	}
}

static const struct results *results_of(struct arena *arena, const struct call_tree *tree,
					const struct flame *flame)
{
	struct tabulator *tabulator = tabulator_new(arena, tree->table->weights);

	EACH(frame, flame->frames)
		tabulator_add_bucket(tabulator, frame->name, tree->cgroup);
	EACH(count, tree->table->profile->by_stack) {
		if (count->stream.cgroup != tree->cgroup)
			continue;
		for (uint32_t at = tree->of_stack[count->origin]; at != NO_CALLER;
		     at = tree->branches.at[at].parent)
			if (tree->branches.at[at].bucket != NO_INDEX)
				tabulator_add(tabulator, tree->branches.at[at].bucket, count);
	}
	return tabulator_results(tabulator, bucket_kind_of(BY_FUNCTION));
}

struct flame flame_of(struct arena *arena, const struct profile_table *table, int cgroup)
{
	struct arena *scratch = arena_child(arena);
	size_t stacks = table->profile->stacks.count;
	struct call_tree tree = { .arena = scratch,
				  .table = table,
				  .cgroup = cgroup,
				  .of_stack = NEW_ARRAY(scratch, uint32_t, stacks),
				  .numbers.parent = scratch };
	struct flame flame = { 0 };

	for (size_t i = 0; i < stacks; i++)
		tree.of_stack[i] = add_stack(&tree, i);
	flame.total = weigh(&tree);
	place_frames(arena, &tree, &flame);
	if (flame.frames.count)
		flame.results = results_of(arena, &tree, &flame);
	arena_free(scratch);
	return flame;
}
