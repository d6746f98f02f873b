/* A metric's formula, to a tree. */
%define api.pure full
%define api.prefix {formula_}
%define api.location.type {size_t}
%define parse.error detailed
%locations
%param {void *scanner}
%parse-param {struct scan *scan}

%code requires {
#include "expr/expr.h"
#include "grammar/scanner.h"
}

%code provides {
int formula_lex(FORMULA_STYPE *value, FORMULA_LTYPE *position, void *scanner);
}

%code {
/* The parser's stack never grows, so it never allocates. */
#define YYINITDEPTH (3 * MAX_NESTING)
#define YYMAXDEPTH YYINITDEPTH

static void formula_error(const size_t *position, void *scanner, struct scan *scan,
			  const char *message)
{
	(void)scanner;
	scan_fail(scan, *position, "%s", message);
}

static struct expr *checked(struct scan *scan, struct expr node, size_t position)
{
	node.position = (unsigned)position;
	for (size_t i = 0; i < LENGTH(node.operand) && node.operand[i]; i++)
		node.depth = MAX((unsigned)node.depth, node.operand[i]->depth + 1U);
	if (node.depth > MAX_NESTING)
		scan_fail(scan, position, "nested more than %d deep", MAX_NESTING);
	return CLONE(scan->arena, &node);
}

#define NODE(at, ...) checked(scan, (struct expr){ __VA_ARGS__ }, at)
#define BINARY(at, op_, a, b) NODE(at, .op = op_, .operand = { a, b })
#define NOT(at, a) BINARY(at, OP_XOR, a, NODE(at, .op = OP_NUMBER, .number = 1))
}

%union {
	struct expr *node;
	const char *name;
	double number;
}

%token FORMULA_EOF 0 "end of formula"
%token <number> T_NUMBER "number"
%token <name> T_NAME "name" T_LITERAL "#literal" T_ABSENT "absent"
%token T_AT_LEAST "'>='" T_AT_MOST "'<='"
%token T_IF "'if'" T_ELSE "'else'" T_MIN "min" T_MAX "max" T_RATIO "d_ratio" T_NAN "NaN"
%token T_SOURCE_COUNT "source_count" T_AGGR_NR "aggr_nr" T_HAS_EVENT "has_event"
%token T_CPUID "strcmp_cpuid_str"
%type <node> choice term

%left '|'
%left '^'
%left '&'
%left '<' '>' T_AT_LEAST T_AT_MOST
%left '+' '-'
%left '*' '/' '%'
%precedence NEGATE

%%

formula	: choice { scan->result = $1; (void)yynerrs; }
	;

choice	: term
	| term T_IF term T_ELSE choice { $$ = NODE(@2, .op = OP_IF, .operand = { $3, $1, $5 }); }
	;

term	: T_NUMBER { $$ = NODE(@1, .op = OP_NUMBER, .number = $1); }
	| T_NAN { $$ = NODE(@1, .op = OP_ABSENT, .reason = reason_of(REASON_NOT_A_NUMBER)); }
	| T_ABSENT {
		$$ = NODE(@1, .op = OP_ABSENT,
			  .reason = NEW_REASON(scan->arena, REASON_TABLE_SAYS, .text = $1));
	}
	| T_NAME { $$ = NODE(@1, .op = OP_NAME, .text = $1); }
	| T_LITERAL { $$ = NODE(@1, .op = OP_LITERAL, .text = $1); }
	| '(' choice ')' {
		$2->depth++; /* brackets make no node, but count towards the limit */
		$$ = checked(scan, *$2, $2->position);
	}
	| '-' term %prec NEGATE { $$ = NODE(@1, .op = OP_NEGATE, .operand = { $2 }); }
	| term '|' term { $$ = BINARY(@2, OP_OR, $1, $3); }
	| term '^' term { $$ = BINARY(@2, OP_XOR, $1, $3); }
	| term '&' term { $$ = BINARY(@2, OP_AND, $1, $3); }
	| term '<' term { $$ = BINARY(@2, OP_LESS, $1, $3); }
	| term '>' term { $$ = BINARY(@2, OP_GREATER, $1, $3); }
	| term T_AT_LEAST term { $$ = NOT(@2, BINARY(@2, OP_LESS, $1, $3)); }
	| term T_AT_MOST term { $$ = NOT(@2, BINARY(@2, OP_GREATER, $1, $3)); }
	| term '+' term { $$ = BINARY(@2, OP_ADD, $1, $3); }
	| term '-' term { $$ = BINARY(@2, OP_SUBTRACT, $1, $3); }
	| term '*' term { $$ = BINARY(@2, OP_MULTIPLY, $1, $3); }
	| term '/' term { $$ = BINARY(@2, OP_DIVIDE, $1, $3); }
	| term '%' term { $$ = BINARY(@2, OP_MODULO, $1, $3); }
	| T_MIN '(' choice ',' choice ')' { $$ = BINARY(@1, OP_MIN, $3, $5); }
	| T_MAX '(' choice ',' choice ')' { $$ = BINARY(@1, OP_MAX, $3, $5); }
	| T_RATIO '(' choice ',' choice ')' { $$ = BINARY(@1, OP_RATIO, $3, $5); }
	| T_SOURCE_COUNT '(' T_NAME ')' { $$ = NODE(@3, .op = OP_SOURCE_COUNT, .text = $3); }
	| T_AGGR_NR '(' T_NAME ')' { $$ = NODE(@3, .op = OP_AGGR_NR, .text = $3); }
	| T_HAS_EVENT '(' T_NAME ')' { $$ = NODE(@3, .op = OP_HAS_EVENT, .text = $3); }
	| T_CPUID '(' T_NAME ')' { $$ = NODE(@3, .op = OP_CPUID, .text = $3); }
	;
