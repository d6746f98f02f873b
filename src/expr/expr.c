#include "expr/expr.h"

#include <assert.h>
#include <math.h>

#include "base/text.h"
#include "grammar/scanner.h"

const struct expr *expr_parse(struct arena *arena, const char *text, struct error *error)
{
	struct scan scan = {
		.arena = arena, .text = text, .error = error, .error_kind = ERROR_INVALID
	};

	return formula_run(&scan);
}

char *expr_unescape(struct arena *arena, const char *name)
{
	char *plain = text_copy(arena, name), *out = plain;

	for (; *name; name++) {
		if (*name == '@')
			*out++ = '/';
		else if (*name != '\\')
			*out++ = *name;
	}
	*out = '\0';
	return plain;
}

static struct value number(double x)
{
	if (!isfinite(x))
		return value_absent(reason_of(REASON_TOO_LARGE));
	return (struct value){ .number = x };
}

static struct value divide(double a, double b)
{
	if (b == 0)
		return value_absent(reason_of(REASON_DIVISION_BY_ZERO));
	return number(a / b);
}

static struct value modulo(double a, double b)
{
	if (fabs(a) >= 0x1p63 || fabs(b) >= 0x1p63)
		return value_absent(reason_of(REASON_MODULO_TOO_LARGE));
	if (!(int64_t)b)
		return value_absent(reason_of(REASON_DIVISION_BY_ZERO));
	return number((double)((int64_t)a % (int64_t)b));
}

static struct value arithmetic(enum op op, double a, double b)
{
	switch (op) {
	case OP_OR:
		return number(a != 0 || b != 0);
	case OP_XOR:
		return number((a != 0) != (b != 0));
	case OP_AND:
		return number(a != 0 && b != 0);
	case OP_LESS:
		return number(a < b);
	case OP_GREATER:
		return number(a > b);
	case OP_ADD:
		return number(a + b);
	case OP_SUBTRACT:
		return number(a - b);
	case OP_MULTIPLY:
		return number(a * b);
	case OP_MODULO:
		return modulo(a, b);
	case OP_MIN:
		return number(MIN(a, b));
	case OP_MAX:
		return number(MAX(a, b));
	case OP_RATIO:
		return number(b != 0 ? a / b : 0);
	case OP_NEGATE:
		return number(0 - a);
	default:
		assert(op == OP_DIVIDE);
		return divide(a, b);
	}
}

/* Whether one operand gives the result whatever the other is: 0 & x, and 1 | x. */
static bool decides(enum op op, struct value operand)
{
	if (operand.reason)
		return false;
	if (operand.number != 0)
		return op == OP_OR;
	return op == OP_AND;
}

struct value expr_apply(enum op op, struct value a, struct value b)
{
	if (decides(op, a) || decides(op, b))
		return number(op == OP_OR);
	if (a.reason)
		return a;
	if (b.reason)
		return b;
	return arithmetic(op, a.number, b.number);
}

static bool is_constant(const struct expr *node)
{
	return node->op == OP_NUMBER || node->op == OP_ABSENT;
}

static struct value constant(const struct expr *node)
{
	assert(is_constant(node));
	if (node->op == OP_ABSENT)
		return value_absent(node->reason);
	return number(node->number);
}

static const struct expr *branch_of(const struct expr *choice, double condition)
{
	assert(choice->op == OP_IF);
	return choice->operand[condition != 0 ? 1 : 2];
}

struct value expr_evaluate(const struct expr *tree, expr_reader read, void *context)
{
	struct value first;

	if (is_constant(tree))
		return constant(tree);
	if (!tree->operand[0])
		return read(context, tree);
	first = expr_evaluate(tree->operand[0], read, context);
	if (tree->op == OP_IF && first.reason)
		return first;
	if (tree->op == OP_IF)
		return expr_evaluate(branch_of(tree, first.number), read, context);
	if (!tree->operand[1])
		return expr_apply(tree->op, first, first);
	return expr_apply(tree->op, first, expr_evaluate(tree->operand[1], read, context));
}

void expr_set_constant(struct expr *leaf, struct value value)
{
	if (value.reason)
		*leaf = (struct expr){ .op = OP_ABSENT, .reason = value.reason };
	else
		*leaf = (struct expr){ .op = OP_NUMBER, .number = value.number };
}

struct folding {
	struct arena *arena;
	expr_binder bind;
	void *context;
};

static const struct expr *leaf_of(const struct folding *f, struct value value)
{
	struct expr *leaf = NEW(f->arena, struct expr);

	expr_set_constant(leaf, value);
	return leaf;
}

/* Work out a node whose operands are folded, as far as they allow. */
static const struct expr *simplify(const struct folding *f, const struct expr *node)
{
	const struct expr *a = node->operand[0];
	const struct expr *b = node->operand[1] ? node->operand[1] : a;

	if (node->op == OP_IF) {
		bool has_no_branch = b->op == OP_ABSENT && node->operand[2]->op == OP_ABSENT;

		return has_no_branch ? b : node;
	}
	if (is_constant(a) && is_constant(b))
		return leaf_of(f, expr_apply(node->op, constant(a), constant(b)));
	if (is_constant(b) && decides(node->op, constant(b)))
		return leaf_of(f, number(node->op == OP_OR));
	if (node->op == OP_AND || node->op == OP_OR) /* the counts may decide, absence or not */
		return node;
	if (a->op == OP_ABSENT)
		return a;
	if (b->op == OP_ABSENT)
		return b;
	if (node->op == OP_DIVIDE && b->op == OP_NUMBER && b->number == 0)
		return leaf_of(f, value_absent(reason_of(REASON_DIVISION_BY_ZERO)));
	return node;
}

static const struct expr *fold(const struct folding *f, const struct expr *tree)
{
	const struct expr *first;
	struct expr *node;

	if (is_constant(tree) && constant(tree).reason) /* such as 1e999 */
		return leaf_of(f, constant(tree));
	if (is_constant(tree))
		return tree;
	node = CLONE(f->arena, tree);
	if (!tree->operand[0])
		return f->bind(f->context, node) ? node : NULL;
	first = fold(f, tree->operand[0]);
	if (!first)
		return NULL;
	node->operand[0] = first;
	/* Where the first operand settles it, the others are not bound, and so add no events. */
	if (tree->op == OP_IF && first->op == OP_ABSENT)
		return first;
	if (tree->op == OP_IF && first->op == OP_NUMBER)
		return fold(f, branch_of(tree, first->number));
	if (is_constant(first) && decides(tree->op, constant(first)))
		return leaf_of(f, number(tree->op == OP_OR));
	for (size_t i = 1; i < LENGTH(tree->operand) && tree->operand[i]; i++) {
		node->operand[i] = fold(f, tree->operand[i]);
		if (!node->operand[i])
			return NULL;
	}
	return simplify(f, node);
}

const struct expr *expr_fold(struct arena *arena, const struct expr *tree, expr_binder bind,
			     void *context)
{
	struct folding folding = { .arena = arena, .bind = bind, .context = context };

	return fold(&folding, tree);
}

void expr_visit_leaves(const struct expr *tree, void (*visit)(void *, const struct expr *),
		       void *context)
{
	if (!tree->operand[0])
		visit(context, tree);
	for (size_t i = 0; i < LENGTH(tree->operand) && tree->operand[i]; i++)
		expr_visit_leaves(tree->operand[i], visit, context);
}
