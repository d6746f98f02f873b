#include "symbols/demangle.h"

#include "base/text.h"
#include "symbols/config.h"

#if HAS_DEMANGLER
#include DEMANGLER_HEADER

enum {
	LONGEST_NAME = 4096
};

struct spelling {
	char text[LONGEST_NAME];
	size_t length;
	jmp_buf full;
};

/*
 * Back references let a short symbol stand for a name of any length, so the demangler is abandoned
 * once the buffer is full. Its callback forms keep their state on the stack.
 */
static void append(const char *piece, size_t length, void *state)
{
	struct spelling *spelling = state;
	size_t fitting = MIN(length, LONGEST_NAME - spelling->length);

	memcpy(spelling->text + spelling->length, piece, fitting);
	spelling->length += fitting;
	if (fitting < length)
		longjmp(spelling->full, 1);
}

/* Rust's legacy symbols are valid C++ ones too, so Rust goes first. */
static bool spell_into(struct spelling *spelling, const char *symbol, int options)
{
	if (setjmp(spelling->full))
		return true;
	spelling->length = 0;
	if (rust_demangle_callback(symbol, options, append, spelling))
		return true;
	spelling->length = 0;
	return cplus_demangle_v3_callback(symbol, options, append, spelling);
}

static char *spell(struct arena *arena, const char *symbol, bool with_parameters)
{
	int options = DMGL_ANSI | DMGL_RET_DROP | (with_parameters ? DMGL_PARAMS : 0);
	struct spelling spelling;

	if (!spell_into(&spelling, symbol, options))
		return NULL;
	return arena_printf(arena, "%.*s%s", (int)spelling.length, spelling.text,
			    spelling.length == LONGEST_NAME ? "..." : "");
}
#else
static char *spell(struct arena *arena, const char *symbol, bool with_parameters)
{
	(void)arena, (void)symbol, (void)with_parameters;
	return NULL;
}
#endif

/* A symbol table may give a version after the name, as in "memcpy@@GLIBC_2.14". */
static char *without_version(struct arena *arena, const char *symbol)
{
	size_t length = strcspn(symbol, "@");

	return arena_text(arena, symbol, length ? length : strlen(symbol));
}

const char *demangle(struct arena *arena, const char *symbol)
{
	const char *plain = without_version(arena, symbol);

	return or_else(spell(arena, plain, true), plain);
}

static bool ends_in(const char *text, size_t length, const char *word)
{
	return length >= strlen(word) && !memcmp(text + length - strlen(word), word, strlen(word));
}

static bool is_name_character(char c)
{
	return is_digit(c) || c == '_' || c == ']' || (lower(c) >= 'a' && lower(c) <= 'z');
}

/* Past the bracket that closes the one at `text`, or NULL. */
static const char *skip_brackets(const char *text, char closing)
{
	char opening = *text;

	for (int depth = 0; *text; text++) {
		if (*text == opening)
			depth++;
		else if (*text == closing && text[-1] != '-' && !--depth)
			return text + 1;
	}
	return NULL;
}

/* Not every '<' opens arguments: there are "operator<", and Rust's "<T as Trait>::method". */
static bool opens_arguments(const char *kept, size_t length, const char *rest)
{
	if (*rest != '<' || !length || ends_in(kept, length, "operator"))
		return false;
	if (ends_in(kept, length, "::"))
		return !starts_with(rest, "<impl ");
	return is_name_character(kept[length - 1]) || strchr("=+-*/", kept[length - 1]) ||
	       ends_in(kept, length, "()") || ends_in(kept, length, "< ");
}

static bool opens_parameters(const char *kept, size_t length, const char *rest)
{
	return *rest == '(' && length && !ends_in(kept, length, "operator") &&
	       !ends_in(kept, length, "{lambda") && !ends_in(kept, length, "::") &&
	       !ends_in(kept, length, "<") && !ends_in(kept, length, " ");
}

static const char *skip_qualifiers(const char *text)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

	for (size_t i = 0; text && i < LENGTH(qualifiers); i++)
		if (starts_with(text, qualifiers[i]))
			text += strlen(qualifiers[i]);
	return text;
}

/* Past what a short name leaves out at `rest`, or NULL if that is nothing. */
static const char *skip_detail(const char *kept, size_t length, const char *rest)
{
	if (opens_arguments(kept, length, rest))
		return skip_brackets(rest, '>');
	if (opens_parameters(kept, length, rest))
		return skip_qualifiers(skip_brackets(rest, ')'));
	return starts_with(rest, "[abi:") ? skip_brackets(rest, ']') : NULL;
}

const char *name_briefly(struct arena *arena, const char *demangled)
{
	char *name = arena_alloc(arena, 1, strlen(demangled) + 1);
	size_t length = 0;

	for (const char *rest = demangled; *rest;) {
		const char *after = skip_detail(name, length, rest);

		if (!after) {
			name[length++] = *rest++;
			continue;
		}
		if (ends_in(name, length, "::"))
			length -= 2;
		else if (ends_in(name, length, " "))
			length--;
		rest = after;
	}
	name[length] = '\0';
	return name;
}

const char *demangle_briefly(struct arena *arena, const char *symbol)
{
	const char *plain = without_version(arena, symbol);
	const char *name = spell(arena, plain, false);

	return name ? name_briefly(arena, name) : plain;
}
