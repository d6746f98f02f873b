#include "catalog/piece.h"

#include "base/json.h"
#include "base/text.h"
#include "catalog/convert.h"

bool piece_fail(const struct piece *piece, struct error *error)
{
	return FAIL_IN(error, "%s:%d: %.200s", piece->file->path, piece->line, piece->label);
}

static bool convert(struct piece *piece, struct error *error)
{
	const struct import *file = piece->file;
	struct arena *scratch = arena_child(file->arena);
	struct entry entry = { .table = file->table, .line = piece->line };
	struct piece at_fault = *piece;
	int line = 1;
	json_t *json = json_parse(scratch, piece->text.start, piece->text.length, &line, error);

	entry.field[FIELD_NAME] = piece->name;
	entry.field[FIELD_GROUPS] = piece->groups;
	entry.field[FIELD_PMU] = file->default_pmu;
	entry.field[FIELD_FILE] = file->path;
	if (json && !json_is_object(json))
		error_set(error, ERROR_INVALID, "expected an object");
	else if (json && piece->convert(piece, json, &entry, error))
		piece->converted = CLONE(file->arena, &entry);
	arena_free(scratch);
	at_fault.line += line - 1;
	return piece->converted || piece_fail(&at_fault, error);
}

static bool finish(struct lazy_entry *lazy, enum kind kind, struct entry *entry,
		   struct error *error)
{
	struct piece *piece = (struct piece *)lazy;

	(void)kind;
	if (!piece->converted && !convert(piece, error))
		return false;
	*entry = *piece->converted;
	return true;
}

static struct span span_of(const char *text)
{
	return (struct span){ .start = text, .length = text ? strlen(text) : 0 };
}

bool piece_yield(const struct piece *piece, struct error *error)
{
	const struct import *file = piece->file;
	struct piece *copy = CLONE(file->arena, piece);

	copy->lazy.finish = finish;
	if (file->text.length < CHECKED_WHOLE_BELOW && !convert(copy, error))
		return false;
	import_yield_lazily(file, piece->kind, span_of(piece->name), span_of(piece->groups),
			    &copy->lazy);
	return true;
}

static json_t *parse(const struct import *file, struct span text, int first_line,
		     struct error *error)
{
	int line = 1;
	json_t *json = json_parse(file->arena, text.start, text.length, &line, error);

	if (!json)
		error_prefix(error, "%s:%d", file->path, first_line + line - 1);
	return json;
}

json_t *piece_parse_file(const struct import *file, struct error *error)
{
	return parse(file, file->text, 1, error);
}

json_t *piece_parse_object(const struct import *file, const struct member *member,
			   struct error *error)
{
	json_t *json = parse(file, member->value, member->line, error);

	if (!json || json_is_object(json))
		return json;
	error_set(error, ERROR_INVALID, "%s:%d: %.200s must be an object", file->path, member->line,
		  member_key(file->arena, member));
	return NULL;
}

bool piece_members(const struct import *file, const struct member *member, members *found,
		   struct error *error)
{
	if (skim_members(file->arena, member->value, member->line, found))
		return true;
	/* The parser has the better account of the fault. */
	if (piece_parse_object(file, member, error))
		error_set(error, ERROR_INVALID, "%s:%d: expected an object", file->path,
			  member->line);
	return false;
}

/* `quoted` has its quotes. A bad escape stays as it is, for the parser to find. */
static const char *string_text(struct arena *arena, struct span quoted)
{
	struct error ignored;
	json_t *json = NULL;
	int line;

	if (memchr(quoted.start, '\\', quoted.length))
		json = json_parse(arena, quoted.start, quoted.length, &line, &ignored);
	if (json_is_string(json))
		return text_trim(arena, json_string_value(json), json_string_length(json));
	return text_trim(arena, quoted.start + 1, quoted.length - 2);
}

const char *member_text(struct arena *arena, members all, const char *key)
{
	const struct member *member = member_named(all, key);
	const char *text = "";

	if (member && member->value.length && *member->value.start == '"')
		text = string_text(arena, member->value);
	else if (member && is_digit(*member->value.start))
		text = arena_text(arena, member->value.start, member->value.length);
	return *text ? text : NULL;
}

const char *member_key(struct arena *arena, const struct member *member)
{
	return string_text(arena, (struct span){ .start = member->key.start - 1,
						 .length = member->key.length + 2 });
}

json_t *object_get(json_t *object, const char *key)
{
	const char *name;
	json_t *value;

	json_object_foreach(object, name, value)
		if (same_name(name, key) && !json_is_null(value))
			return value;
	return NULL;
}

bool object_text(struct arena *arena, json_t *object, const char *key, const char **text,
		 struct error *error)
{
	json_t *value = object_get(object, key);

	*text = value ? value_text(arena, value) : "";
	if (!*text)
		return FAIL(error, ERROR_INVALID, "%s must be a string or a number", key);
	if (!**text)
		*text = NULL;
	return true;
}

bool object_needed_text(struct arena *arena, json_t *object, const char *key, const char **text,
			struct error *error)
{
	if (!object_text(arena, object, key, text, error))
		return false;
	return *text || FAIL(error, ERROR_INVALID, "%s is missing", key);
}

bool object_prose(struct arena *arena, json_t *object, const char *key, const char **text,
		  struct error *error)
{
	if (!object_text(arena, object, key, text, error))
		return false;
	if (*text)
		*text = without_period(arena, *text);
	return true;
}

bool object_texts(struct arena *arena, json_t *object, const char *key, strings *texts,
		  struct error *error)
{
	json_t *array = object_get(object, key), *item;
	size_t i;

	*texts = (strings){ 0 };
	json_array_foreach(array, i, item)
		if (json_is_string(item))
			PUSH(arena, *texts, value_text(arena, item));
	if (array && (!json_is_array(array) || texts->count < json_array_size(array)))
		return FAIL(error, ERROR_INVALID, "%s must be an array of strings", key);
	return true;
}
