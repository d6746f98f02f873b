/* One JSON object to table entries. gen/entry.py does the same at build time. */
#pragma once

#include <jansson.h>

#include "catalog/table.h"

/* The known keys of an object, as text; NULL where absent. */
struct raw {
	const char *value[KEY_COUNT];
};

/* KEY_COUNT if the name is unknown. */
enum key key_named(const char *name);
/* The known key that an unknown one is probably meant to be, or NULL. */
const char *key_near(const char *name);

bool raw_read(struct arena *arena, json_t *object, struct raw *raw, struct error *error);
void raw_inherit(struct raw *raw, const struct raw *standard);
/* Fill the entry of each kind that the object defines; the others are left with no name. */
bool raw_convert(struct arena *arena, const struct raw *raw, const char *default_pmu,
		 struct entry converted[KIND_COUNT], struct error *error);
const char *without_period(struct arena *arena, const char *text);
/* The terms of an event of a fixed counter, in a form that every kernel knows. */
const char *without_pseudo_code(const char *terms);
/* Any value but an array or an object, for which it is NULL, as trimmed text. */
const char *value_text(struct arena *arena, json_t *value);
