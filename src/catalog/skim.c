#include "catalog/skim.h"

#include "base/text.h"

struct cursor {
	const char *at;
	int line;
};

static char peek(struct cursor *c)
{
	const char *at = c->at;

	for (; *at == ' ' || is_space(*at); at++)
		if (*at == '\n')
			c->line++;
	c->at = at;
	return *at;
}

static bool take(struct cursor *c, char wanted)
{
	if (peek(c) != wanted)
		return false;
	c->at++;
	return true;
}

/* The span is the text between the quotes, with its escapes as they are. */
static bool take_string(struct cursor *c, struct span *string)
{
	if (!take(c, '"'))
		return false;
	string->start = c->at;
	for (;;) {
		c->at += strcspn(c->at, "\"\\\n");
		if (*c->at != '\\' || !c->at[1])
			break;
		c->at += 2;
	}
	string->length = (size_t)(c->at - string->start);
	if (*c->at != '"')
		return false;
	c->at++;
	return true;
}

/* Only the brackets are counted: the parser checks the rest, if the entry is ever used. */
static bool skip_value(struct cursor *c)
{
	struct span ignored;
	size_t depth = 0;

	do {
		char next = peek(c);
		size_t word = strcspn(c->at, "\"[]{},: \t\r\n");

		if (next == '"') {
			if (!take_string(c, &ignored))
				return false;
		} else if (word) {
			c->at += word;
		} else if (next == '[' || next == '{') {
			depth++;
			c->at++;
		} else if (!next || !depth) {
			return false;
		} else {
			if (next == ']' || next == '}')
				depth--;
			c->at++;
		}
	} while (depth);
	return true;
}

static inline bool is(struct span key, const char *name)
{
	return key.length == strlen(name) && name_starts_with(key.start, name);
}

/* Where the value of a key is kept, or NULL. */
static struct span *place_for(struct skimmed *object, struct span key)
{
	if (is(key, "EventName"))
		return &object->event_name;
	if (is(key, "MetricName"))
		return &object->metric_name;
	if (is(key, "MetricGroup"))
		return &object->groups;
	return NULL;
}

static inline bool take_value(struct cursor *c, struct span key, struct skimmed *object)
{
	struct span *place = place_for(object, key);
	struct span value;

	if (is(key, "MetricExpr"))
		object->has_formula = true;
	if (is(key, "ArchStdEvent"))
		object->unusual = true;
	if (peek(c) != '"') {
		if (place)
			object->unusual = true;
		return skip_value(c);
	}
	if (!take_string(c, &value))
		return false;
	if (place) {
		*place = value;
		if (memchr(value.start, '\\', value.length))
			object->unusual = true;
	}
	return true;
}

static bool open_object(struct cursor *c, struct skimmed *object)
{
	if (peek(c) != '{')
		return false;
	*object = (struct skimmed){ .text.start = c->at, .line = c->line };
	c->at++;
	return true;
}

static inline bool take_key(struct cursor *c, bool is_first, struct span *key)
{
	if (!is_first && !take(c, ','))
		return false;
	return take_string(c, key) && take(c, ':');
}

static bool take_object(struct cursor *c, struct skimmed *object)
{
	if (!open_object(c, object))
		return false;
	for (bool first = true; !take(c, '}'); first = false) {
		struct span key;

		if (!take_key(c, first, &key) || !take_value(c, key, object))
			return false;
	}
	object->text.length = (size_t)(c->at - object->text.start);
	return true;
}

static bool take_array(struct arena *arena, struct cursor *c, struct outline *outline)
{
	if (!take(c, '['))
		return false;
	for (bool first = true; !take(c, ']'); first = false) {
		struct skimmed object;

		if (!first && !take(c, ','))
			return false;
		if (!take_object(c, &object))
			return false;
		PUSH(arena, outline->objects, object);
	}
	return true;
}

/* It either holds the array of entries, or is the one entry. */
static bool take_outermost_object(struct arena *arena, struct cursor *c, struct outline *outline)
{
	struct skimmed whole;
	bool has_array = false;

	if (!open_object(c, &whole))
		return false;
	for (bool first = true; !take(c, '}'); first = false) {
		struct member *member;
		struct span key;
		bool is_object;

		if (!take_key(c, first, &key))
			return false;
		is_object = peek(c) == '{';
		PUSH(arena, outline->keys, { .key = key, .value.start = c->at, .line = c->line });
		member = &outline->keys.at[outline->keys.count - 1];
		if (!has_array && !is_object && (is(key, "Events") || is(key, "Metrics"))) {
			has_array = true;
			if (!take_array(arena, c, outline))
				return false;
		} else if (!take_value(c, key, &whole)) {
			return false;
		}
		member->value.length = (size_t)(c->at - member->value.start);
	}
	whole.text.length = (size_t)(c->at - whole.text.start);
	if (!has_array)
		PUSH(arena, outline->objects, whole);
	return true;
}

struct outline skim(struct arena *arena, struct span text)
{
	struct cursor c = { .at = text.start, .line = 1 };
	struct outline outline = { 0 };
	bool good = true; /* an empty file has no entries */

	if (peek(&c) == '{')
		good = take_outermost_object(arena, &c, &outline);
	else if (peek(&c))
		good = take_array(arena, &c, &outline);
	outline.is_whole = good && !peek(&c) && c.at == text.start + text.length;
	outline.last_line = c.line;
	return outline;
}

bool outline_has_key(const struct outline *outline, const char *key)
{
	return member_named(outline->keys, key);
}

bool skim_members(struct arena *arena, struct span object, int line, members *found)
{
	struct cursor c = { .at = object.start, .line = line };

	*found = (members){ 0 };
	if (!take(&c, '{'))
		return false;
	for (bool first = true; !take(&c, '}'); first = false) {
		struct member member;

		if (!take_key(&c, first, &member.key) || !peek(&c))
			return false;
		member.value.start = c.at;
		member.line = c.line;
		if (!skip_value(&c))
			return false;
		member.value.length = (size_t)(c.at - member.value.start);
		PUSH(arena, *found, member);
	}
	return true;
}

const struct member *member_named(members all, const char *key)
{
	EACH(member, all)
		if (is(member->key, key))
			return member;
	return NULL;
}
