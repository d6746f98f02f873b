/* A list of events, to plain data. What a name means is for src/resolve to say. */
%define api.pure full
%define api.prefix {events_}
%define api.location.type {size_t}
%define parse.error detailed
%locations
%param {void *scanner}
%parse-param {struct scan *scan}

%code requires {
#include "grammar/events.h"
#include "grammar/scanner.h"
}

%code provides {
int events_lex(EVENTS_STYPE *value, EVENTS_LTYPE *position, void *scanner);
}

%code {
#include "base/text.h"

static void events_error(const size_t *position, void *scanner, struct scan *scan,
			 const char *message)
{
	(void)scanner;
	scan_fail(scan, *position, "%s", message);
}

/* `text` is ADDRESS[/LENGTH][:ACCESS][:MODIFIERS]. */
static struct event_spec breakpoint(struct scan *scan, const char *text)
{
	strings parts = text_split(scan->arena, text, ":");
	strings place = text_split(scan->arena, parts.at[0], "/");
	struct event_spec spec = { .name = "mem", .address = place.at[0] };

	if (place.count > 1)
		spec.length = place.at[1];
	for (size_t i = 1; i < parts.count; i++) {
		bool is_access = !parts.at[i][strspn(parts.at[i], "rwx")];

		if (i == 1 && is_access)
			spec.access = parts.at[i];
		else
			spec.modifiers = parts.at[i];
	}
	return spec;
}

static const char *without_colon(const char *word)
{
	return *word == ':' ? word + 1 : word;
}
}

%union {
	const char *text;
	struct term term;
	terms terms;
	struct event_spec event;
	struct group_spec group;
	group_specs *groups;
}

%token EVENTS_EOF 0 "end of the list"
%token <text> T_WORD "name" T_BREAKPOINT "breakpoint"
%type <text> modifiers
%type <term> term
%type <terms> terms some_terms
%type <event> event head
%type <group> group members
%type <groups> groups

%%

list	: groups { scan->result = $1; (void)yynerrs; }
	;

groups	: group { $$ = NEW(scan->arena, group_specs); PUSH(scan->arena, *$$, $1); }
	| groups ',' group { PUSH(scan->arena, *$$, $3); }
	;

group	: event { $$ = (struct group_spec){ 0 }; PUSH(scan->arena, $$.events, $1); }
	| '{' members '}' modifiers { $$ = $2; $$.modifiers = $4; }
	| T_WORD '{' members '}' modifiers { $$ = $3; $$.modifiers = $5; }
	;

members	: event { $$ = (struct group_spec){ .braces = true }; PUSH(scan->arena, $$.events, $1); }
	| members ',' event { PUSH(scan->arena, $$.events, $3); }
	;

/* An event ends where the parser's next token starts, if it has read one. */
event	: head {
		size_t end = yychar == EVENTS_EMPTY ? scan->position : yylloc;

		$$.position = @1;
		$$.text = text_trim(scan->arena, scan->text + @1, end - @1);
	}
	;

head	: T_WORD { $$ = (struct event_spec){ .name = $1 }; }
	| T_WORD '/' terms '/' modifiers {
		$$ = (struct event_spec){ .name = $1, .terms = $3, .has_terms = true, .modifiers = $5 };
	}
	| T_BREAKPOINT { $$ = breakpoint(scan, $1); }
	| T_BREAKPOINT '/' terms '/' { $$ = breakpoint(scan, $1); $$.terms = $3; }
	;

modifiers
	: %empty { $$ = NULL; }
	| T_WORD { $$ = without_colon($1); }
	;

terms	: %empty { $$ = (terms){ 0 }; }
	| some_terms
	;

some_terms
	: term { $$ = (terms){ 0 }; PUSH(scan->arena, $$, $1); }
	| some_terms ',' term { PUSH(scan->arena, $$, $3); }
	;

term	: T_WORD { $$ = (struct term){ .name = $1, .position = @1 }; }
	| T_WORD '=' T_WORD { $$ = (struct term){ .name = $1, .value = $3, .position = @1 }; }
	;

%%

/* Scripts for perf put quotes round a group or a list, and it passes over them. A value keeps its. */
static const char *without_outer_quotes(struct arena *arena, const char *text)
{
	char *copy, *open;

	if (!strpbrk(text, "'\""))
		return text;
	copy = text_copy(arena, text);
	for (open = strpbrk(copy, "'\""); open; open = strpbrk(open + 1, "'\"")) {
		char *close = strchr(open + 1, *open), *mark = strpbrk(open, "{,/");

		if (!close)
			break;
		if ((open > copy && open[-1] == '=') || !mark || mark > close)
			open = close;
		else
			*open = *close = ' ';
	}
	return copy;
}

bool event_list_parse(struct arena *arena, const char *text, group_specs *groups, struct error *error)
{
	struct scan scan = { .arena = arena, .text = without_outer_quotes(arena, text), .error = error,
			     .error_kind = ERROR_USAGE };
	const group_specs *parsed = events_run(&scan);

	if (parsed)
		*groups = *parsed;
	return parsed;
}
