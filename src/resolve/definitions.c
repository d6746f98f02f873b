/*
 * Metrics that the request defines: -M 'NAME = FORMULA'. They are in no table, so they change no
 * metric of the tables, and a recording has them with the request.
 */
#include "base/text.h"
#include "resolve/resolver.h"

static const struct table request_table = { .folder = "", .origin = ORIGIN_DROPIN };

bool is_definition(const struct entry *entry)
{
	return entry->table == &request_table;
}

const struct entry *definition_named(const struct resolver *r, const char *name)
{
	EACH(entry, r->definitions)
		if (same_name((*entry)->field[FIELD_NAME], name))
			return *entry;
	return NULL;
}

const struct entry *definition_of(const struct resolver *r, const char *text)
{
	if (!r->definitions.count)
		return NULL;
	return definition_named(r, text_trim(r->arena, text, strcspn(text, "=")));
}

static bool is_good_name(const char *name)
{
	for (const char *c = name; *c; c++)
		if ((lower(*c) < 'a' || lower(*c) > 'z') && *c != '_' &&
		    (c == name || (!is_digit(*c) && !strchr(".-", *c))))
			return false;
	return *name && !list_has_name("if;else;min;max;NaN", name);
}

/* `may_be_replaced` is for a recording's definitions, which give way to those of the report. */
static bool define(struct resolver *r, const char *text, bool may_be_replaced, struct error *error)
{
	const char *equals = strchr(text, '='), *name, *formula;
	struct entry entry = { .table = &request_table, .field[FIELD_FILE] = "-M" };
	const struct entry *earlier;

	if (!equals)
		return true;
	name = text_trim(r->arena, text, (size_t)(equals - text));
	formula = text_trim(r->arena, equals + 1, strlen(equals + 1));
	if (!is_good_name(name) || !*formula)
		return FAIL(error, ERROR_USAGE,
			    "'%.200s' is no definition: write 'NAME = FORMULA', with a name of "
			    "letters, digits and underscores",
			    text);
	if (strlen(formula) > MAX_FORMULA_LENGTH)
		return FAIL(error, ERROR_INVALID, "the formula of %.200s is longer than %d bytes",
			    name, MAX_FORMULA_LENGTH);
	earlier = definition_named(r, name);
	if (earlier && !may_be_replaced && !same(earlier->field[FIELD_EXPR], formula))
		return FAIL(error, ERROR_USAGE, "%.200s is defined twice, with different formulas",
			    name);
	entry.field[FIELD_NAME] = name;
	entry.field[FIELD_EXPR] = formula;
	if (!earlier)
		PUSH(r->arena, r->definitions, CLONE(r->arena, &entry));
	return true;
}

bool definitions_read(struct resolver *r, struct error *error)
{
	EACH(text, r->selection->metrics)
		if (!define(r, *text, false, error))
			return false;
	EACH(text, r->selection->recorded_metrics)
		if (!define(r, *text, true, error))
			return false;
	return true;
}
