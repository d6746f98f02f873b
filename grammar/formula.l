/* The tokens of a metric's formula. */
%option reentrant bison-bridge bison-locations prefix="formula_" extra-type="struct scan *"
%option noyywrap nounput noinput noyyalloc noyyrealloc noyyfree never-interactive nodefault 8bit

%top{
#include "base/text.h"
#include "formula.tab.h"
#define YYSTYPE FORMULA_STYPE
#define YYLTYPE FORMULA_LTYPE
}

NUMBER ([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?
LETTER [A-Za-z0-9_.:?]|\\[-,=]
/* Between its two @ signs an event's terms need no escapes. */
TERMS @([A-Za-z0-9_.:?,=-]|\\[-,=])*@

%%

[ \t\r\n]+	;
"if"		return T_IF;
"else"		return T_ELSE;
"min"		return T_MIN;
"max"		return T_MAX;
"d_ratio"	return T_RATIO;
"source_count"	return T_SOURCE_COUNT;
"aggr_nr"	return T_AGGR_NR;
"has_event"	return T_HAS_EVENT;
"strcmp_cpuid_str"	return T_CPUID;
"NaN"		return T_NAN;
">="		return T_AT_LEAST;
"<="		return T_AT_MOST;
"absent(\""[^"]*"\")" {
	size_t start = strlen("absent(\"");

	yylval->name = arena_text(yyextra->arena, yytext + start, (size_t)yyleng - start - 2);
	return T_ABSENT;
}
{NUMBER}	{ scan_double(yytext, &yylval->number); return T_NUMBER; }
#[A-Za-z0-9_.]+	{ yylval->name = text_lower(yyextra->arena, yytext + 1); return T_LITERAL; }
{LETTER}+({TERMS}{LETTER}*)? {
	yylval->name = expr_unescape(yyextra->arena, yytext);
	return T_NAME;
}
[-+*/%<>&|^(),]	return yytext[0];
.		{ scan_fail_character(yyextra, *yylloc); return FORMULA_error; }
<<EOF>>		{ *yylloc = yyextra->position; return 0; }

%%

SCANNER_MEMORY(formula_)
