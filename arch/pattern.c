/*
 * Matching of CPU ids. Every run tries the rows of a mapfile, and regcomp on each would make a
 * short run over a third slower (docs/speed.md). So the usual patterns, of letters, [sets] and
 * (choices), are matched directly, and only the others are compiled.
 */
#include <assert.h>
#include <regex.h>

#include "arch/arch.h"
#include "base/text.h"

#define SPECIAL "\\.*+?{^$|([)"
#define HEX_CLASS "[[:xdigit:]]"
#define HEX_DIGITS "0123456789abcdefABCDEF"

/* `set` to `end` is what stands between the brackets, such as "0-9AB". */
static bool in_set(const char *set, const char *end, char c)
{
	while (set < end) {
		bool is_range = set + 2 < end && set[1] == '-';
		const char *last = is_range ? set + 2 : set;

		if (lower(c) >= lower(*set) && lower(c) <= lower(*last))
			return true;
		set = last + 1;
	}
	return false;
}

/* Letters, [sets], the class of hexadecimal digits with a + at the very end, and one level of
 * (a|b). */
static bool is_simple(const char *pattern)
{
	bool in_choice = false;

	for (;;) {
		pattern += strcspn(pattern, SPECIAL);
		if (!*pattern || same(pattern, HEX_CLASS "+"))
			return !in_choice;
		if (starts_with(pattern, HEX_CLASS)) {
			pattern += strlen(HEX_CLASS);
			continue;
		}
		if (*pattern == '[') {
			pattern += 1 + strcspn(pattern + 1, SPECIAL "]");
			if (*pattern != ']')
				return false;
		} else if (*pattern == '(' && !in_choice) {
			in_choice = true;
		} else if (*pattern == ')' && in_choice) {
			in_choice = false;
		} else if (*pattern != '|' || !in_choice) {
			return false;
		}
		pattern++;
	}
}

/* If the pattern's first letter, set or class takes `c`, returns what follows it; else NULL. */
static const char *match_one(const char *pattern, char c)
{
	const char *end;

	if (!c)
		return NULL;
	if (*pattern != '[')
		return lower(*pattern) == lower(c) ? pattern + 1 : NULL;
	if (starts_with(pattern, HEX_CLASS))
		return strchr(HEX_DIGITS, c) ? pattern + strlen(HEX_CLASS) : NULL;
	end = strchr(pattern, ']');
	assert(end);
	return in_set(pattern + 1, end, c) ? end + 1 : NULL;
}

static bool match_simple(const char *pattern, const char *text);

/* Try each branch of the choice that `pattern` opens, with all that follows the choice. */
static bool match_choice(const char *pattern, const char *text)
{
	while (*pattern != ')') {
		if (match_simple(pattern + 1, text))
			return true;
		pattern = strpbrk(pattern + 1, "|)");
		assert(pattern);
	}
	return false;
}

static bool match_simple(const char *pattern, const char *text)
{
	while (*pattern) {
		if (*pattern == '(')
			return match_choice(pattern, text);
		if (*pattern == '|' || *pattern == ')') { /* a branch has matched */
			pattern = strchr(pattern, ')') + 1;
			continue;
		}
		if (*pattern == '[' && same(pattern, HEX_CLASS "+"))
			return *text && !text[strspn(text, HEX_DIGITS)];
		pattern = match_one(pattern, *text++);
		if (!pattern)
			return false;
	}
	return !*text;
}

/* Whether the letters that every match starts with are missing from `text`. */
static bool prefix_differs(const char *pattern, const char *text)
{
	size_t length = strcspn(pattern, SPECIAL);
	int depth = 0;

	for (const char *c = pattern; *c; c++) {
		if (*c == '(')
			depth++;
		else if (*c == ')')
			depth--;
		else if (*c == '|' && !depth)
			return false;
	}
	/* The last of the letters may be followed by * or ?, and so need not be there. */
	for (size_t i = 0; i + 1 < length; i++)
		if (lower(pattern[i]) != lower(text[i]))
			return true;
	return false;
}

/* regcomp copies what is repeated, so repeats of repeats would take all memory. */
static bool compile(regex_t *compiled, const char *pattern)
{
	enum {
		MAX_COPIES = 4096
	};
	uint64_t copies = 1, bound;

	for (const char *c = pattern; *c && copies <= MAX_COPIES; c++) {
		if (*c == '\\' && is_digit(c[1]))
			return false; /* a back-reference can take for ever to match */
		if (*c == '+')
			copies *= 2;
		else if ((*c == '{' || *c == ',') && scan_u64(c + 1, &bound) && strchr(c, '}'))
			copies *= MIN(bound, MAX_COPIES) + 1;
	}
	if (copies > MAX_COPIES)
		return false;
	return !regcomp(compiled, pattern, REG_EXTENDED | REG_ICASE);
}

bool pattern_matches(const char *pattern, const char *text)
{
	regmatch_t match;
	regex_t compiled;
	bool whole;

	if (is_simple(pattern))
		return match_simple(pattern, text);
	if (prefix_differs(pattern, text) || !compile(&compiled, pattern))
		return false;
	whole = !regexec(&compiled, text, 1, &match, 0) && !match.rm_so && !text[match.rm_eo];
	regfree(&compiled);
	return whole;
}

bool pattern_is_valid(const char *pattern)
{
	regex_t compiled;

	if (!compile(&compiled, pattern))
		return false;
	regfree(&compiled);
	return true;
}

/* Choose a member of the set at the front of `pattern`. Returns what follows the set. */
static const char *example_of_set(const char *pattern, unsigned pick, char *chosen)
{
	const char *members = pattern + 1, *end = strchr(members, ']');

	if (!end)
		return pattern + strlen(pattern);
	if (*members == '[') { /* a class, such as [[:xdigit:]] */
		*chosen = (char)('0' + pick % 10);
		return end[1] == ']' ? end + 2 : end + 1;
	}
	*chosen = members[pick % MAX((size_t)(end - members), 1)];
	if (*chosen == '-')
		*chosen = *members;
	return end + 1;
}

/* Such as {4}. */
static bool is_bound(const char *pattern)
{
	return pattern[0] == '{' && is_digit(pattern[1]) && pattern[2] == '}';
}

/* The variant's lowest bit says whether + repeats, and the rest which member a set gives. */
const char *pattern_example(struct arena *arena, const char *pattern, unsigned variant)
{
	/* At worst, the three characters of {9} give eight. */
	char *example = arena_alloc(arena, 3, strlen(pattern) + 1);
	size_t length = 0;

	while (*pattern) {
		int repeats = 0;

		if (*pattern == '|') { /* the first branch has been taken */
			pattern += strcspn(pattern, ")");
		} else if (*pattern == '[') {
			pattern = example_of_set(pattern, variant / 2, &example[length++]);
		} else if (*pattern == '\\' && pattern[1]) {
			example[length++] = pattern[1];
			pattern += 2;
		} else if (is_bound(pattern) && length) {
			repeats = pattern[1] - '1';
			pattern += strlen("{4}");
		} else {
			if (*pattern == '+')
				repeats = (int)(variant % 2);
			else if (*pattern == '.') /* s390's patterns have it for the comma */
				example[length++] = ',';
			else if (!strchr(SPECIAL, *pattern))
				example[length++] = *pattern;
			pattern++;
		}
		for (; repeats > 0 && length; repeats--, length++)
			example[length] = example[length - 1];
	}
	return example;
}
