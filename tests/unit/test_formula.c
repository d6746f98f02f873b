/* The formula language. In these formulas x is 2, z is 0, and `gone` has no value. */
#include "base/text.h"
#include "expr/expr.h"
#include "unit.h"

static struct value read_leaf(void *context, const struct expr *leaf)
{
	(void)context;
	if (same(leaf->text, "gone"))
		return value_absent(reason_of(REASON_NEVER_RAN));
	return (struct value){ same(leaf->text, "z") ? 0 : 2, NULL };
}

/* A leaf becomes a constant or stays a count, by chance. */
static bool bind_at_random(void *context, struct expr *leaf)
{
	struct value value = read_leaf(context, leaf);

	if (random_below(2))
		leaf->op = OP_COUNT;
	else
		expr_set_constant(leaf, value);
	return true;
}

static const struct expr *parse(const char *text)
{
	struct error error;
	const struct expr *tree = expr_parse(test_arena, text, &error);

	REQUIRE(tree, "%s: %s", text, error.message);
	return tree;
}

static const char *fault_in(const char *text)
{
	struct error error;

	REQUIRE(!expr_parse(test_arena, text, &error), "%.80s is accepted", text);
	return text_copy(test_arena, error.message);
}

TEST(values)
{
	static const struct {
		const char *text;
		double want;
	} cases[] = {
		{ "1 + 2 * 3", 7 },
		{ "(1 + 2) * 3", 9 },
		{ "8 - 3 - 2", 3 },
		{ "8 / 4 / 2", 1 },
		{ "2 * 7 % 4", 2 },
		{ "7.9 % 4.9", 3 },
		{ "-x + 5", 3 },
		{ "3 - -x", 5 },
		{ "x-1", 1 },
		{ "1 + 1 > 1", 1 },
		{ "3 > 2 > 1", 0 },
		{ "x < 2", 0 },
		{ "1 < 2 & 3 > 2", 1 },
		{ "1 | 1 & 0", 1 },
		{ "1 ^ 1 & 0", 1 },
		{ "1 | 1 ^ 1", 1 },
		{ "2 & 4", 1 },
		{ "2 | 4", 1 },
		{ "2 ^ 4", 0 },
		{ "1 + 2 if z else 3 + 4", 7 },
		{ "1 if z else 2 if x else 3", 2 },
		{ "min(x, 1)", 1 },
		{ "max(x, 1)", 2 },
		{ "max(1 if z else 5, 3)", 5 },
		{ "d_ratio(1, x)", 0.5 },
		{ "d_ratio(1, z)", 0 },
		{ "1e3 + .5 + 2.", 1002.5 },
		{ "25E-2", 0.25 },
		{ "\t1 +\r\n1", 2 },
		/* What does not need the absent value. */
		{ "1 if x else gone", 1 },
		{ "gone if z else 1", 1 },
		{ "z & gone", 0 },
		{ "gone & z", 0 },
		{ "x | gone", 1 },
		{ "gone | x", 1 },
	};

	EACH_CASE(c, cases) {
		struct value got = expr_evaluate(parse(c->text), read_leaf, NULL);

		REQUIRE(!got.reason && got.number == c->want, "%s gives %g", c->text, got.number);
	}
}

TEST(absence_has_a_reason)
{
	static const char *const cases[][2] = {
		{ "gone + 1", "never_ran" },
		{ "1 - gone", "never_ran" },
		{ "z * gone", "never_ran" },
		{ "z / gone", "never_ran" },
		{ "gone / x", "never_ran" },
		{ "gone % 2", "never_ran" },
		{ "-gone", "never_ran" },
		{ "gone < 1", "never_ran" },
		{ "1 > gone", "never_ran" },
		{ "x & gone", "never_ran" },
		{ "gone | z", "never_ran" },
		{ "x ^ gone", "never_ran" },
		{ "min(gone, 0)", "never_ran" },
		{ "min(0, gone)", "never_ran" },
		{ "max(0, gone)", "never_ran" },
		{ "max(1 - gone / x, 0)", "never_ran" },
		{ "d_ratio(gone, x)", "never_ran" },
		{ "d_ratio(z, gone)", "never_ran" },
		{ "d_ratio(gone, z)", "never_ran" },
		{ "1 if gone else 1", "never_ran" },
		{ "gone if x else 1", "never_ran" },
		{ "x / z", "division_by_zero" },
		{ "x % 0.5", "division_by_zero" },
		{ "1e308 * 10", "too_large" },
		{ "1e30 % 7", "too_large" },
		{ "NaN + 1", "not_a_number" },
	};

	EACH_CASE(c, cases) {
		struct value got = expr_evaluate(parse((*c)[0]), read_leaf, NULL);

		REQUIRE(same(reason_code_name(got.reason), (*c)[1]), "%s", (*c)[0]);
	}
}

TEST(leaves)
{
	static const struct {
		const char *text;
		enum op op;
		const char *name;
	} cases[] = {
		{ "INST_RETIRED.ANY:k", OP_NAME, "INST_RETIRED.ANY:k" },
		{ "topdown\\-fe\\-bound", OP_NAME, "topdown-fe-bound" },
		{ "cpu@x\\,cmask\\=1@u", OP_NAME, "cpu/x,cmask=1/u" },
		{ "cpu@x,cmask=1@", OP_NAME, "cpu/x,cmask=1/" },
		{ "iffy", OP_NAME, "iffy" },
		{ "#SMT_on", OP_LITERAL, "smt_on" },
		{ "source_count(a.b)", OP_SOURCE_COUNT, "a.b" },
		{ "aggr_nr(a)", OP_AGGR_NR, "a" },
		{ "has_event(a)", OP_HAS_EVENT, "a" },
		{ "strcmp_cpuid_str(0x410fd490)", OP_CPUID, "0x410fd490" },
	};

	EACH_CASE(c, cases) {
		assert_int_equal(parse(c->text)->op, c->op);
		assert_string_equal(parse(c->text)->text, c->name);
	}
}

TEST(a_caret_stands_under_the_fault)
{
	static const char *const cases[][3] = {
		{ "a + $b", "    ^", "character '$'" },
		{ "a == b", "  ^", "character '='" },
		{ "a \xc3\x97 b", "  ^", "byte 0xc3" },
		{ "a +", "   ^", "end of formula" },
		{ "", "^", "end of formula" },
		{ "(a", "  ^", "end of formula" },
		{ "a b", "  ^", "unexpected name" },
		{ "a if b", "      ^", "end of formula" },
		{ "min(a)", "     ^", "unexpected ')'" },
		{ "has_event(1)", "          ^", "number" },
	};

	EACH_CASE(c, cases) {
		const char *got = fault_in((*c)[0]);

		REQUIRE(strstr(got, (*c)[2]), "%s", got);
		assert_string_equal(strchr(got, '\n'),
				    arena_printf(test_arena, "\n  %s\n  %s", (*c)[0], (*c)[1]));
	}
}

static const char *nested(const char *before, const char *after, size_t depth)
{
	strings parts = { 0 };

	for (size_t i = 0; i <= 2 * depth; i++)
		PUSH(test_arena, parts, i < depth ? before : i == depth ? "x" : after);
	return text_join(test_arena, parts, "");
}

TEST(the_caret_follows_a_long_formula_that_is_cut)
{
	const char *got = fault_in(arena_printf(test_arena, "%s$", nested("x + ", "", 99)));
	const char *excerpt = got + strcspn(got, "\n"), *caret = strrchr(got, '\n');

	REQUIRE(caret && caret > excerpt, "%s", got);
	assert_in_range(caret - excerpt, 1, 80);
	assert_int_equal(strcspn(excerpt, "$"), strcspn(caret, "^"));
}

TEST(nesting_has_a_limit)
{
	static const char *const shapes[][2] = {
		{ "(", ")" }, { "-", "" }, { "", "+1" }, { "1 if z else ", "" }, { "min(1,", ")" },
	};

	EACH_CASE(s, shapes) {
		assert_null(expr_evaluate(parse(nested((*s)[0], (*s)[1], 500)), read_leaf, NULL)
				    .reason);
		assert_non_null(
			strstr(fault_in(nested((*s)[0], (*s)[1], MAX_NESTING + 1)), "nested"));
		assert_non_null(strstr(fault_in(nested((*s)[0], (*s)[1], 20000)), "nested"));
	}
}

static bool note_leaf(void *names, struct expr *leaf)
{
	PUSH(test_arena, *(strings *)names, leaf->text);
	leaf->op = OP_COUNT;
	return true;
}

TEST(what_a_constant_rules_out_is_not_bound)
{
	strings names = { 0 };

	expr_fold(test_arena, parse("(a if 1 < 2 else b) + (0 & c) + (d if e else f)"), note_leaf,
		  &names);
	assert_string_equal(text_join(test_arena, names, " "), "a e d f");
}

static const char *random_formula(int depth)
{
	static const char *const atoms[] = { "x", "x", "z", "0", "1", "3.5", "1e200", "never_ran" };
	static const char *const functions[] = { "min", "max", "d_ratio" };
	static const char operators[] = "+-*/%<>&|^";
	const char *a, *b;

	if (!depth || !random_below(6))
		return atoms[random_below(LENGTH(atoms))];
	a = random_formula(depth - 1);
	b = random_formula(depth - 1);
	switch (random_below(8)) {
	case 0:
		return arena_printf(test_arena, "-%s", a);
	case 1:
		return arena_printf(test_arena, "(%s if %s else %s)", a, random_formula(depth - 1),
				    b);
	case 2:
		return arena_printf(test_arena, "%s(%s, %s)", functions[random_below(3)], a, b);
	default:
		return arena_printf(test_arena, "(%s %c %s)", a,
				    operators[random_below(sizeof(operators) - 1)], b);
	}
}

TEST(folding_changes_no_value)
{
	for (int round = 0; round < 20000; round++) {
		const char *text = random_formula(4);
		const struct expr *tree = parse(text);
		struct value want = expr_evaluate(tree, read_leaf, NULL);
		struct value got = expr_evaluate(expr_fold(test_arena, tree, bind_at_random, NULL),
						 read_leaf, NULL);

		REQUIRE(!got.reason == !want.reason && got.number == want.number, "%s", text);
		arena_reset(test_arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		UNIT(values),
		UNIT(absence_has_a_reason),
		UNIT(leaves),
		UNIT(a_caret_stands_under_the_fault),
		UNIT(the_caret_follows_a_long_formula_that_is_cut),
		UNIT(nesting_has_a_limit),
		UNIT(what_a_constant_rules_out_is_not_bound),
		UNIT(folding_changes_no_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
