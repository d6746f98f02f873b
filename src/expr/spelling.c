#include "expr/spelling.h"

#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARACTERS LETTERS "0123456789_.:?"
#define TERM_CHARACTERS NAME_CHARACTERS ",=-"
#define MODIFIERS "ukhGHIpPSDeWbRX"

static size_t number_length(const char *text)
{
	double number;

	return is_digit(*text) || *text == '.' ? (size_t)(scan_double(text, &number) - text) : 0;
}

/* One of NAME_CHARACTERS. For so many, strspn() would make a table at each call. */
static bool is_name_character(char c)
{
	if (is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z'))
		return true;
	return c == '_' || c == '.' || c == ':' || c == '?';
}

size_t spelling_name_length(const char *text)
{
	const char *at = text + (*text == '#');

	for (;;) {
		while (is_name_character(*at))
			at++;
		if (*at == '\\' && at[1])
			at += 2;
		else if (*at == '@' && at > text && strchr(at + 1, '@'))
			at = strchr(at + 1, '@') + 1;
		else
			return MAX((size_t)(at - text), number_length(text));
	}
}

static bool is_keyword_at(const char *text, const char *keyword)
{
	return starts_with(text, keyword) && strspn(text, NAME_CHARACTERS) == strlen(keyword);
}

size_t spelling_event_length(const char *text)
{
	const char *terms = text + strspn(text, NAME_CHARACTERS "-"), *end, *next;

	if (*terms != '/' || terms == text || number_length(text))
		return 0;
	end = terms + 1 + strspn(terms + 1, TERM_CHARACTERS);
	if (*end != '/' || end == terms + 1)
		return 0;
	end++;
	if (strspn(end, MODIFIERS) != strspn(end, NAME_CHARACTERS))
		return 0;
	end += strspn(end, MODIFIERS);
	next = end + strspn(end, " \t\r\n");
	if (*next && !strchr(")+-*/%,<>&|^", *next) && !is_keyword_at(next, "if") &&
	    !is_keyword_at(next, "else"))
		return 0;
	return (size_t)(end - text);
}

char *spelling_escape(struct arena *arena, const char *name)
{
	char *text = arena_alloc(arena, 2, strlen(name) + 1), *out = text;

	for (const char *c = name; *c; c++) {
		if (strchr("-,=", *c) && (c == name || c[-1] != '\\'))
			*out++ = '\\';
		*out++ = (char)(*c == '/' ? '@' : *c);
	}
	return text;
}

static size_t item_length(const char *text)
{
	const char *at = text + strcspn(text, ",=");
	size_t depth = 0;

	while (*at && (*at != ',' || depth)) {
		size_t length = spelling_event_length(at);

		if (!length)
			length = spelling_name_length(at);
		if (*at == '(')
			depth++;
		if (*at == ')' && depth)
			depth--;
		at += MAX(length, 1);
	}
	return (size_t)(at - text);
}

strings spelling_split_list(struct arena *arena, const char *text)
{
	strings items = { 0 };

	while (text && *text) {
		size_t length = item_length(text);
		const char *item = text_trim(arena, text, length);

		if (*item)
			PUSH(arena, items, item);
		text += length + (text[length] == ',');
	}
	return items;
}
