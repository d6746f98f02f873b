#include "catalog/objects.h"

#include "base/json.h"
#include "base/text.h"
#include "catalog/convert.h"

enum {
	LONGEST_NAME_SHOWN = 200,
};

/* An object is skimmed, then parsed, then converted, each step only when it is needed. */
struct object {
	struct lazy_entry lazy; /* first, so that a pointer to it is one to the object */
	const struct import *file;
	const struct skimmed *skimmed;
	struct raw *raw;
	struct entry *converted; /* one for each kind */
};

static struct span name_of(const struct skimmed *skimmed)
{
	return skimmed->event_name.length ? skimmed->event_name : skimmed->metric_name;
}

/* What a message calls the object. */
static const char *label_of(const struct object *object)
{
	const struct import *file = object->file;
	struct span name = name_of(object->skimmed);

	if (name.length)
		return arena_text(file->arena, name.start, MIN(name.length, LONGEST_NAME_SHOWN));
	if (object->raw && object->raw->value[KEY_ARCHSTDEVENT])
		return object->raw->value[KEY_ARCHSTDEVENT];
	return arena_printf(file->arena, "entry %td",
			    object->skimmed - file->outline.objects.at + 1);
}

static bool fail_at(const struct object *object, int line, struct error *error)
{
	return FAIL_IN(error, "%s:%d: %s", object->file->path, line, label_of(object));
}

static void warn_of_typos(const struct object *object, json_t *json)
{
	const struct import *file = object->file;
	const char *name;
	json_t *value;

	json_object_foreach(json, name, value) {
		const char *near = key_named(name) == KEY_COUNT ? key_near(name) : NULL;

		if (near)
			PUSH(file->arena, *file->table->warnings,
			     arena_printf(file->arena,
					  "%s:%d: %s: unknown key '%s'; did you mean %s?",
					  file->path, object->skimmed->line, label_of(object), name,
					  near));
	}
}

static bool parse(struct object *object, struct error *error)
{
	struct arena *arena = object->file->arena, *scratch;
	struct span text = object->skimmed->text;
	struct raw raw = { 0 };
	json_t *json;
	int line = 1;

	if (object->raw)
		return true;
	scratch = arena_child(arena);
	json = json_parse(scratch, text.start, text.length, &line, error);
	if (json && raw_read(arena, json, &raw, error)) {
		object->raw = CLONE(arena, &raw);
		warn_of_typos(object, json);
	}
	arena_free(scratch);
	if (!object->raw)
		return fail_at(object, object->skimmed->line + line - 1, error);
	return true;
}

static bool finish(struct lazy_entry *lazy, enum kind kind, struct entry *entry,
		   struct error *error);

/* The object of this name in a table of standard entries, or NULL. */
static struct object *find_standard(const struct table *standard, const char *name)
{
	size_t index = table_seek(standard, KIND_EVENT, name);
	const struct stub *stub;

	if (index == table_size(standard, KIND_EVENT))
		return NULL;
	stub = &standard->stubs[KIND_EVENT].at[index];
	if (!same_name(stub->name, name))
		return NULL;
	if (!stub->lazy || stub->lazy->finish != finish) /* it is of another format */
		return NULL;
	return (struct object *)stub->lazy;
}

static bool inherit(const struct object *object, struct raw *raw, struct error *error)
{
	struct table *standard = object->file->table->standard;
	struct object *base = NULL;

	if (standard && !table_load(standard, error))
		return false;
	if (standard)
		base = find_standard(standard, raw->value[KEY_ARCHSTDEVENT]);
	if (!base) {
		error_set(error, ERROR_INVALID,
			  "the architecture has no standard entry of this name%s",
			  standard ? "" : " (they stand beside mapfile.csv, and none was found)");
		return fail_at(object, object->skimmed->line, error);
	}
	if (!parse(base, error))
		return false;
	raw_inherit(raw, base->raw);
	return true;
}

static bool convert(struct object *object, struct error *error)
{
	const struct import *file = object->file;
	struct entry converted[KIND_COUNT] = { 0 };
	struct raw raw;

	if (object->converted)
		return true;
	if (!parse(object, error))
		return false;
	raw = *object->raw;
	if (raw.value[KEY_ARCHSTDEVENT] && !inherit(object, &raw, error))
		return false;
	if (!raw_convert(file->arena, &raw, file->default_pmu, converted, error))
		return fail_at(object, object->skimmed->line, error);
	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		converted[kind].field[FIELD_FILE] = file->path;
		converted[kind].table = file->table;
		converted[kind].line = object->skimmed->line;
	}
	object->converted = arena_copy(file->arena, converted, sizeof(converted));
	return true;
}

static bool finish(struct lazy_entry *lazy, enum kind kind, struct entry *entry,
		   struct error *error)
{
	struct object *object = (struct object *)lazy;

	if (!convert(object, error))
		return false;
	*entry = object->converted[kind];
	return true;
}

static bool yield_now(struct object *object, struct error *error)
{
	if (!convert(object, error))
		return false;
	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		if (object->converted[kind].field[FIELD_NAME])
			import_yield(object->file, kind, &object->converted[kind]);
	return true;
}

static void yield_lazily(struct object *object, enum kind kind, struct span name)
{
	if (name.length)
		import_yield_lazily(object->file, kind, name, object->skimmed->groups,
				    &object->lazy);
}

static bool yield(struct object *object, struct error *error)
{
	const struct skimmed *skimmed = object->skimmed;
	bool is_event = skimmed->event_name.length;
	bool is_metric = skimmed->metric_name.length && skimmed->has_formula;
	bool is_plain = !skimmed->unusual && (is_event || is_metric);

	/* A standard entry may be only part of one. Events and metrics share one set of names. */
	if (object->file->table->scope == SCOPE_STANDARD) {
		yield_lazily(object, KIND_EVENT, name_of(skimmed));
		return true;
	}
	if (!is_plain || object->file->text.length < CHECKED_WHOLE_BELOW)
		return yield_now(object, error);
	if (is_event)
		yield_lazily(object, KIND_EVENT, skimmed->event_name);
	if (is_metric)
		yield_lazily(object, KIND_METRIC, skimmed->metric_name);
	return true;
}

bool objects_yield(const struct import *file, struct error *error)
{
	EACH(skimmed, file->outline.objects) {
		struct object object = { .lazy.finish = finish, .file = file, .skimmed = skimmed };

		if (!yield(CLONE(file->arena, &object), error))
			return false;
	}
	return true;
}
