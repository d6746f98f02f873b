#include "catalog/dropin.h"

#include <errno.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "catalog/convert.h"
#include "catalog/folder.h"
#include "catalog/skim.h"

/* A file that someone may have typed is checked whole; a larger one, as its entries are used. */
enum {
	CHECKED_WHOLE_BELOW = 16384
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct object {
	struct table *table;
	const struct table_file *file;
	const struct skimmed *skimmed;
	size_t number;
	struct raw *raw;
	struct entry *converted; /* one for each kind */
};

const char *dropin_text(struct arena *arena, const char *path, size_t *size, struct error *error)
{
	const char *text = file_read(arena, path, MAX_FILE_SIZE, size);

	if (!text && errno == EFBIG) {
		error_set(error, ERROR_INVALID, "%s: the file is larger than %d MiB", path,
			  MAX_FILE_SIZE >> 20);
	} else if (!text) {
		error_set(error, ERROR_INVALID, "%s: %m", path);
	} else if (memchr(text, '\0', MIN(*size, 4))) {
		error_set(error, ERROR_INVALID, "%s:1: the text is not UTF-8; save it as UTF-8",
			  path);
		return NULL;
	} else if (starts_with(text, BYTE_ORDER_MARK)) {
		*size -= strlen(BYTE_ORDER_MARK);
		return text + strlen(BYTE_ORDER_MARK);
	}
	return text;
}

bool dropin_lines(struct arena *arena, const char *path, strings *lines, struct error *error)
{
	size_t size;
	const char *text = dropin_text(arena, path, &size, error);

	*lines = (strings){ 0 };
	if (!text)
		return false;
	if (strlen(text) < size)
		return FAIL(error, ERROR_INVALID,
			    "%s: the file holds a NUL byte, so it is not text", path);
	while (*text) {
		size_t length = strcspn(text, "\r\n");

		PUSH(arena, *lines, text_trim(arena, text, length));
		text += length;
		if (*text == '\r')
			text++;
		if (*text == '\n')
			text++;
	}
	return true;
}

static const char *object_place(const struct object *object)
{
	const struct skimmed *skimmed = object->skimmed;
	struct span name = skimmed->event_name.length ? skimmed->event_name : skimmed->metric_name;
	struct arena *arena = object->table->arena;
	const char *label = name.length	  ? arena_text(arena, name.start, MIN(name.length, 200))
			    : object->raw ? object->raw->value[KEY_ARCHSTDEVENT]
					  : NULL;

	return label ? label : arena_printf(arena, "entry %zu", object->number);
}

static bool fail_at(const struct object *object, int line, struct error *error)
{
	return FAIL_IN(error, "%s:%d: %s", object->file->path, line, object_place(object));
}

static void warn_of_typos(const struct object *object, json_t *json)
{
	struct arena *arena = object->table->arena;
	const char *name, *near;
	json_t *value;

	json_object_foreach(json, name, value)
		if (key_named(name) == KEY_COUNT && (near = key_near(name)))
			PUSH(arena, *object->table->warnings,
			     arena_printf(arena, "%s:%d: %s: unknown key '%s'; did you mean %s?",
					  object->file->path, object->skimmed->line,
					  object_place(object), name, near));
}

static bool parse(struct object *object, struct error *error)
{
	struct arena *arena = object->table->arena, *scratch;
	struct span text = object->skimmed->text;
	struct raw raw = { 0 };
	json_t *json;
	int line = 1;
	bool good;

	if (object->raw)
		return true;
	scratch = arena_child(arena);
	json = json_parse(scratch, text.start, text.length, &line, error);
	good = json && raw_read(arena, json, &raw, error);
	if (good) {
		object->raw = CLONE(arena, &raw);
		warn_of_typos(object, json);
	}
	arena_free(scratch);
	return good || fail_at(object, object->skimmed->line + line - 1, error);
}

static bool inherit(const struct object *object, struct raw *raw, struct error *error)
{
	struct table *standard = object->table->standard;
	const char *name = raw->value[KEY_ARCHSTDEVENT];
	struct object *base;
	size_t index;

	if (standard && !table_load(standard, error))
		return false;
	index = standard ? table_seek(standard, KIND_EVENT, name) : 0;
	if (!standard || index == table_size(standard, KIND_EVENT) ||
	    !same_name(table_name(standard, KIND_EVENT, index), name)) {
		error_set(error, ERROR_INVALID,
			  "the architecture has no standard entry of this name%s",
			  standard ? "" : " (they stand beside mapfile.csv, and none was found)");
		return fail_at(object, object->skimmed->line, error);
	}
	base = standard->stubs[KIND_EVENT].at[index].object;
	if (!parse(base, error))
		return false;
	raw_inherit(raw, base->raw);
	return true;
}

static bool convert(struct object *object, struct error *error)
{
	struct entry converted[KIND_COUNT] = { 0 };
	struct arena *arena = object->table->arena;
	struct raw raw;

	if (object->converted)
		return true;
	if (!parse(object, error))
		return false;
	raw = *object->raw;
	if (raw.value[KEY_ARCHSTDEVENT] && !inherit(object, &raw, error))
		return false;
	if (!raw_convert(arena, &raw, object->file->default_pmu, converted, error))
		return fail_at(object, object->skimmed->line, error);
	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		converted[kind].field[FIELD_FILE] = object->file->path;
		converted[kind].table = object->table;
		converted[kind].line = object->skimmed->line;
	}
	object->converted = arena_copy(arena, converted, sizeof(converted));
	return true;
}

bool dropin_entry(struct object *object, enum kind kind, struct entry *entry, struct error *error)
{
	if (!convert(object, error))
		return false;
	*entry = object->converted[kind];
	return true;
}

static void add_stub(struct object *object, enum kind kind, struct span name)
{
	struct arena *arena = object->table->arena;
	struct span groups = object->skimmed->groups;

	if (name.length)
		PUSH(arena, object->table->stubs[kind],
		     { text_trim(arena, name.start, name.length),
		       groups.length ? arena_text(arena, groups.start, groups.length) : NULL, NULL,
		       object });
}

static bool add_object(struct object *object, bool check, struct error *error)
{
	const struct skimmed *skimmed = object->skimmed;
	bool is_metric = skimmed->metric_name.length && skimmed->has_formula;

	if (object->table->scope == SCOPE_STANDARD) {
		add_stub(object, KIND_EVENT,
			 skimmed->event_name.length ? skimmed->event_name : skimmed->metric_name);
	} else if (check || skimmed->unusual || (!skimmed->event_name.length && !is_metric)) {
		if (!convert(object, error))
			return false;
		for (enum kind kind = 0; kind < KIND_COUNT; kind++)
			if (object->converted[kind].field[FIELD_NAME])
				table_add(object->table, kind, &object->converted[kind]);
	} else {
		add_stub(object, KIND_EVENT, skimmed->event_name);
		if (is_metric)
			add_stub(object, KIND_METRIC, skimmed->metric_name);
	}
	return true;
}

static bool load_groups(struct table *table, const char *path, json_t *json, struct error *error)
{
	struct arena *arena = table->arena;
	const char *name;
	json_t *value;

	if (!json_is_object(json))
		return FAIL(error, ERROR_INVALID,
			    "%s:1: expected an object of group names and descriptions", path);
	json_object_foreach(json, name, value) {
		struct entry group = { .table = table, .line = 1 };

		if (!json_is_string(value))
			return FAIL(error, ERROR_INVALID,
				    "%s:1: %s: the description must be a string", path, name);
		group.field[FIELD_NAME] = text_copy(arena, name);
		group.field[FIELD_FILE] = path;
		group.field[FIELD_BRIEF] =
			without_period(arena, text_trim(arena, json_string_value(value),
							json_string_length(value)));
		table_add(table, KIND_GROUP, CLONE(arena, &group));
	}
	return true;
}

static bool load_file(struct table *table, const struct table_file *file, struct error *error)
{
	bool is_groups = name_ends_with(file->path, "metricgroups.json");
	struct arena *arena = table->arena;
	skimmed_list objects = { 0 };
	struct span text;
	json_t *json;
	int line = 1;

	text.start = dropin_text(arena, file->path, &text.length, error);
	if (!text.start)
		return false;
	if (is_groups || !skim(arena, text, &objects, &line)) {
		json = json_parse(arena, text.start, text.length, &line, error);
		if (json && is_groups)
			return load_groups(table, file->path, json, error);
		if (json)
			error_set(error, ERROR_INVALID, "expected an array of objects");
		return FAIL_IN(error, "%s:%d", file->path, line);
	}
	for (size_t i = 0; i < objects.count; i++) {
		struct object object = { table, file, &objects.at[i], i + 1, NULL, NULL };

		if (!add_object(CLONE(arena, &object), text.length < CHECKED_WHOLE_BELOW, error))
			return false;
	}
	return true;
}

bool dropin_load(struct table *table, struct error *error)
{
	strings paths = { 0 };

	memset(table->stubs, 0, sizeof(table->stubs));
	if (!table->files.count && !folder_files(table->arena, table->folder, &paths, error))
		return false;
	EACH(path, paths)
		PUSH(table->arena, table->files, { .path = *path });
	EACH(file, table->files)
		if (!load_file(table, file, error))
			return false;
	return true;
}
