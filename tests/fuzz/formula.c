/* The input is a formula. Folding it must not change its value. */
#include <math.h>

#include "base/text.h"
#include "fuzz.h"

struct leaves {
	struct arena *arena;
	VEC(struct value) counts;
};

/* A leaf's spelling decides its value, and whether that is known before counting. */
static uint64_t hash_of(const struct expr *leaf)
{
	return text_hash(or_else(leaf->text, "")) + leaf->op;
}

static struct value value_of(const struct expr *leaf)
{
	static const double numbers[] = { 0, 1, 2, -3, 0.5, 1e9, 1e300 };
	size_t choice = hash_of(leaf) / 2 % (LENGTH(numbers) + 1);

	return choice < LENGTH(numbers) ? (struct value){ numbers[choice], NULL }
					: value_absent(reason_of(REASON_NEVER_RAN));
}

static bool bind(void *context, struct expr *leaf)
{
	struct leaves *leaves = context;
	struct value value = value_of(leaf);

	if (hash_of(leaf) % 2) {
		*leaf = (struct expr){ .op = OP_COUNT, .index = leaves->counts.count };
		PUSH(leaves->arena, leaves->counts, value);
	} else {
		expr_set_constant(leaf, value);
	}
	return true;
}

static struct value read_written(void *context, const struct expr *leaf)
{
	(void)context;
	return value_of(leaf);
}

static struct value read_bound(void *context, const struct expr *leaf)
{
	const struct leaves *leaves = context;

	require(leaf->op == OP_COUNT, "folding binds every leaf");
	return leaves->counts.at[leaf->index];
}

void fuzz_input(struct arena *arena, const char *text, size_t size)
{
	struct leaves leaves = { arena };
	struct error error = { 0 };
	const struct expr *tree = expr_parse(arena, text, &error);
	struct value written, folded;

	require(strlen(expr_unescape(arena, text)) <= size, "unescaping adds nothing");
	if (!succeeded(tree, &error))
		return;
	written = expr_evaluate(tree, read_written, NULL);
	folded = expr_evaluate(expr_fold(arena, tree, bind, &leaves), read_bound, &leaves);
	require(!written.reason == !folded.reason, "folding keeps a value present or absent");
	require(written.reason || written.number == folded.number, "folding keeps the value");
	require(written.reason || isfinite(written.number), "a value is finite");
}
