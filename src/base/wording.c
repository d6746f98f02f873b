#include "base/wording.h"

#include "base/out.h"
#include "base/text.h"

enum {
	NAMES_LISTED = 4,
	LONGEST_TEXT = 4096
};

/* What does not fit is cut off. */
struct sentence {
	size_t length;
	bool for_library;
	char text[LONGEST_TEXT];
};

static void append_part(struct sentence *s, const char *text, size_t length)
{
	length = MIN(length, sizeof(s->text) - 1 - s->length);
	memcpy(s->text + s->length, text, length);
	s->length += length;
	s->text[s->length] = '\0';
}

static void append(struct sentence *s, const char *text)
{
	append_part(s, text, strlen(text));
}

static void append_number(struct sentence *s, double number, int decimals)
{
	char room[NUMBER_ROOM];

	append(s, format_fixed(room, number, decimals, false));
}

static void append_names(struct sentence *s, strings names, size_t most)
{
	for (size_t i = 0; i < MIN(names.count, most); i++) {
		append(s, i ? ", " : "");
		append(s, names.at[i]);
	}
	if (names.count > most) {
		append(s, " and ");
		append_number(s, (double)(names.count - most), 0);
		append(s, " more");
	}
	if (names.count)
		append(s, ": ");
}

static void append_reason(struct sentence *s, const struct reason *reason, size_t most);

/* `choice` is "FOR THE COMMAND|FOR THE LIBRARY}". */
static void append_choice(struct sentence *s, const char *choice)
{
	if (s->for_library)
		choice += strcspn(choice, "|") + 1;
	append_part(s, choice, strcspn(choice, "|}"));
}

/* `field` starts after the brace. */
static void append_argument(struct sentence *s, const struct reason *reason, const char *field)
{
	const char *end = field + strcspn(field, ":}");
	int decimals = *end == ':' ? end[1] - '0' : 0;

	if (starts_with(field, "either"))
		append_choice(s, end + 1);
	else if (starts_with(field, "text"))
		append(s, or_else(reason->text, ""));
	else if (starts_with(field, "detail"))
		append(s, or_else(reason->detail, ""));
	else if (starts_with(field, "number"))
		append_number(s, reason->number, decimals);
	else if (starts_with(field, "other"))
		append_number(s, reason->other, decimals);
	else if (reason->cause)
		append_reason(s, reason->cause, NAMES_LISTED);
}

static void append_reason(struct sentence *s, const struct reason *reason, size_t most)
{
	const char *rest = reason_wording(reason->code), *brace;

	append_names(s, reason->names, most);
	while ((brace = strchr(rest, '{'))) {
		append_part(s, rest, (size_t)(brace - rest));
		append_argument(s, reason, brace + 1);
		rest = brace + strcspn(brace, "}") + 1;
	}
	append(s, rest);
}

static void compose(struct sentence *s, const struct reason *reason, size_t most)
{
	s->length = 0;
	s->for_library = false;
	append_reason(s, reason, most);
}

static void compose_for_library(struct sentence *s, const struct reason *reason)
{
	s->length = 0;
	s->for_library = true;
	append_reason(s, reason, NAMES_LISTED);
}

const char *reason_text_for_library(struct arena *arena, const struct reason *reason)
{
	struct sentence s;

	compose_for_library(&s, reason);
	return arena_text(arena, s.text, s.length);
}

const char *reason_text_naming(struct arena *arena, const struct reason *reason, size_t most)
{
	struct sentence s;

	if (!reason)
		return NULL;
	compose(&s, reason, most);
	return arena_text(arena, s.text, s.length);
}

const char *reason_text(struct arena *arena, const struct reason *reason)
{
	return reason_text_naming(arena, reason, NAMES_LISTED);
}

strings reason_texts(struct arena *arena, reason_list reasons)
{
	strings texts = { 0 };

	EACH(reason, reasons)
		PUSH(arena, texts, reason_text(arena, *reason));
	return texts;
}

void error_from_reason(struct error *error, enum error_kind kind, const struct reason *reason)
{
	struct sentence s;

	compose(&s, reason, NAMES_LISTED);
	error_set(error, kind, "%s", s.text);
	error->code = reason->code;
}

const char *reason_text_cached(struct text_cache *cache, const struct reason *reason)
{
	struct sentence s;
	const char *kept;

	if (!reason)
		return NULL;
	compose_for_library(&s, reason);
	kept = map_get(&cache->texts, s.text);
	if (!kept) {
		kept = arena_text(cache->arena, s.text, s.length);
		map_put(cache->arena, &cache->texts, kept, kept);
	}
	return kept;
}
