/* Formulas as trees: parsed once, folded once for a machine, evaluated many times. */
#pragma once

#include "base/error.h"

#define MAX_NESTING 1000

enum op {
	OP_NUMBER,
	OP_ABSENT,
	/* Leaves as written, which folding replaces. */
	OP_NAME,
	OP_LITERAL,
	OP_SOURCE_COUNT,
	OP_AGGR_NR,
	OP_HAS_EVENT,
	OP_CPUID,
	/* Leaves that folding leaves; `index` says which. */
	OP_COUNT,
	OP_READINGS,
	OP_METRIC,
	/* Operators. */
	OP_NEGATE,
	OP_IF, /* the condition, then the two branches */
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_LESS,
	OP_GREATER,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_MODULO,
	OP_MIN,
	OP_MAX,
	OP_RATIO,
};

struct expr {
	enum op op : 8;
	unsigned depth : 24;
	unsigned position;
	const char *text;
	union {
		double number;
		size_t index;
		const struct reason *reason; /* of an absence */
	};
	const struct expr *operand[3];
};

/* A number, or the reason why there is none. */
struct value {
	double number;
	const struct reason *reason;
};

static inline struct value value_absent(const struct reason *reason)
{
	return (struct value){ .reason = reason };
}

const struct expr *expr_parse(struct arena *arena, const char *text, struct error *error);
/* A formula's name in event syntax: cpu@x\,inv@u becomes cpu/x,inv/u. */
char *expr_unescape(struct arena *arena, const char *name);

/* Make a leaf a number or an absence. */
void expr_set_constant(struct expr *leaf, struct value value);

/* Replaces a leaf as written with a number, an absence or a leaf that has an index. */
typedef bool (*expr_binder)(void *context, struct expr *leaf);

/*
 * A copy with its leaves bound and its constant parts worked out, or NULL if `bind` failed. The
 * leaves of a branch that a constant rules out are never bound. A formula that needs an absent
 * value whatever the counts are folds to that absence.
 */
const struct expr *expr_fold(struct arena *arena, const struct expr *tree, expr_binder bind,
			     void *context);

/* Any operator but OP_IF. One that has a single operand ignores `b`'s number. */
struct value expr_apply(enum op op, struct value a, struct value b);

typedef struct value (*expr_reader)(void *context, const struct expr *leaf);

struct value expr_evaluate(const struct expr *tree, expr_reader read, void *context);
void expr_visit_leaves(const struct expr *tree, void (*visit)(void *, const struct expr *),
		       void *context);
