#include "catalog/convert.h"

#include <inttypes.h>

#include "base/text.h"

static const struct key_rule {
	const char *name;
	enum role role;
	enum field field;
	const char *term;
	unsigned kinds;
} keys[KEY_COUNT] = { SCHEMA_KEYS };

struct pair {
	const char *from, *to;
};

static const struct pair units[] = { SCHEMA_UNITS };
static const struct pair fixed_encodings[] = { SCHEMA_FIXED_ENCODINGS };
static const struct pair pseudo_codes[] = { SCHEMA_PSEUDO_CODES };

static const struct {
	uint64_t index;
	const char *term;
} registers[] = { SCHEMA_REGISTERS };

static const struct special_counter {
	const char *key, *pmu, *terms;
} special_counters[] = { SCHEMA_SPECIAL_COUNTERS };

/* The first fault is kept and the rest of the conversion is harmless, so steps need no checks. */
struct conversion {
	struct arena *arena;
	const struct raw *raw;
	const char *pmu;
	struct error *error;
	bool failed;
};

PRINTF(2, 3) static void fault(struct conversion *c, const char *format, ...)
{
	va_list args;

	if (c->failed)
		return;
	va_start(args, format);
	error_set(c->error, ERROR_INVALID, "%s", arena_vprintf(c->arena, format, args));
	va_end(args);
	c->failed = true;
}

enum key key_named(const char *name)
{
	char initial = lower(*name);

	for (enum key key = 0; key < KEY_COUNT; key++)
		if (initial == lower(*keys[key].name) && same_name(keys[key].name, name))
			return key;
	return KEY_COUNT;
}

const char *key_near(const char *name)
{
	unsigned limit = strlen(name) < 10 ? 1 : 2;

	for (enum key key = 0; key < KEY_COUNT; key++)
		if (keys[key].role != ROLE_IGNORED &&
		    name_distance(name, keys[key].name, limit) <= limit)
			return keys[key].name;
	return NULL;
}

const char *value_text(struct arena *arena, json_t *value)
{
	const char *real;

	switch (json_typeof(value)) {
	case JSON_STRING:
		return text_trim(arena, json_string_value(value), json_string_length(value));
	case JSON_INTEGER:
		return arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	case JSON_REAL:
		real = arena_printf(arena, "%.15g", json_real_value(value));
		return text_join(arena, text_split(arena, real, ","), "."); /* in any locale */
	case JSON_TRUE:
		return "1";
	case JSON_FALSE:
		return "0";
	case JSON_NULL:
		return "";
	default:
		return NULL;
	}
}

bool raw_read(struct arena *arena, json_t *object, struct raw *raw, struct error *error)
{
	const char *name;
	json_t *value;

	json_object_foreach(object, name, value) {
		enum key key = key_named(name);
		const char *text;

		if (key == KEY_COUNT || keys[key].role == ROLE_IGNORED)
			continue;
		text = value_text(arena, value);
		if (!text)
			return FAIL(error, ERROR_INVALID, "%s must be a string or a number",
				    keys[key].name);
		if (raw->value[key])
			return FAIL(error, ERROR_INVALID, "%s is given twice", keys[key].name);
		if (*text && !same(text, "null"))
			raw->value[key] = text;
	}
	return true;
}

static enum key code_key(const struct raw *raw)
{
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (keys[key].role == ROLE_CODE && raw->value[key])
			return key;
	return KEY_EVENTCODE;
}

static bool is_part_of_encoding(enum key key)
{
	enum role role = keys[key].role;

	return role == ROLE_CODE || role == ROLE_HEX || role == ROLE_DECIMAL || role == ROLE_PART;
}

/* The standard entry's encoding wins, if it has one; in all else, `raw` does. */
void raw_inherit(struct raw *raw, const struct raw *standard)
{
	bool has_encoding = standard->value[code_key(standard)];

	for (enum key key = 0; key < KEY_COUNT; key++) {
		if (key == KEY_UNIT)
			continue;
		if (!raw->value[key] || (has_encoding && is_part_of_encoding(key)))
			raw->value[key] = standard->value[key];
	}
}

/* A key's number, or the first of its list. */
static uint64_t number(struct conversion *c, enum key key)
{
	const char *text = c->raw->value[key], *end;
	uint64_t value = 0;

	if (!text)
		return 0;
	end = scan_u64(text, &value);
	if (end)
		end += strspn(end, " \t");
	if (!end || (*end && *end != ','))
		fault(c, "%s is '%s', which is not a number (write 60 or 0x3c)", keys[key].name,
		      text);
	return value;
}

static const char *term(struct conversion *c, const char *name, uint64_t value, enum role role)
{
	if (value < 10 || role == ROLE_DECIMAL)
		return arena_printf(c->arena, "%s=%" PRIu64, name, value);
	return arena_printf(c->arena, "%s=%#" PRIx64, name, value);
}

/* The kernel's Filter holds terms. Intel's names a register, whose value is FILTER_VALUE. */
static const char *filter_terms(struct conversion *c)
{
	const char *text = or_else(c->raw->value[KEY_FILTER], "");
	uint64_t value;

	if (strchr(text, '='))
		return text;
	value = number(c, KEY_FILTER_VALUE);
	if (value && same_name(text, "filter0"))
		return term(c, "config1", value, ROLE_HEX);
	if (value && same_name(text, "filter1"))
		return term(c, "config1", value << 32, ROLE_HEX);
	return NULL;
}

static const char *register_term(struct conversion *c)
{
	uint64_t index = number(c, KEY_MSRINDEX);

	for (size_t i = 0; i < LENGTH(registers); i++)
		if (registers[i].index == index)
			return term(c, registers[i].term, number(c, KEY_MSRVALUE), ROLE_HEX);
	if (index)
		fault(c, "MSRIndex %#" PRIx64 " is not a register that Linux can set", index);
	return NULL;
}

static const char *encoding(struct conversion *c)
{
	enum key code = code_key(c->raw);
	const char *filter = filter_terms(c), *shared = register_term(c);
	strings terms = { 0 };

	PUSH(c->arena, terms,
	     term(c, keys[code].term, number(c, code) | number(c, KEY_EXTSEL) << 8, ROLE_HEX));
	for (enum key key = 0; key < KEY_COUNT; key++) {
		bool optional = keys[key].role == ROLE_HEX || keys[key].role == ROLE_DECIMAL;
		uint64_t value = optional ? number(c, key) : 0;

		/* On IIO the extension only repeats PortMask and FCMask. */
		if (key == KEY_UMASK && value <= 0xff && !same(c->pmu, "uncore_iio"))
			value |= number(c, KEY_UMASKEXT) << 8;
		if (value)
			PUSH(c->arena, terms, term(c, keys[key].term, value, keys[key].role));
	}
	if (filter)
		PUSH(c->arena, terms, filter);
	if (shared)
		PUSH(c->arena, terms, shared);
	return text_join(c->arena, terms, ",");
}

const char *without_period(struct arena *arena, const char *text)
{
	if (name_ends_with(text, "."))
		text = arena_text(arena, text, strlen(text) - 1);
	return *text ? text : NULL;
}

static const char *stored(struct conversion *c, const struct key_rule *key, const char *text)
{
	double real;

	if (key->role == ROLE_PROSE)
		return without_period(c->arena, text);
	if (key->role == ROLE_FLAG)
		return list_has_name("0;false;no", text) ? NULL : "1";
	if (key->role == ROLE_REAL && (*text == '-' || *scan_double(text, &real)))
		fault(c, "%s is '%s', which is not a number", key->name, text);
	if (key->role == ROLE_FORMULA && strlen(text) > MAX_FORMULA_LENGTH)
		fault(c, "%s is longer than %d bytes", key->name, MAX_FORMULA_LENGTH);
	return text;
}

static void fill(struct conversion *c, enum kind kind, const char *name, const char *pmu,
		 struct entry *entry)
{
	entry->field[FIELD_NAME] = name;
	entry->field[FIELD_PMU] = same(pmu, CORE_PMU) ? NULL : pmu;
	for (enum key key = 0; key < KEY_COUNT; key++) {
		const struct key_rule *rule = &keys[key];
		const char *text = c->raw->value[key];

		if (text && rule->field != FIELD_COUNT && rule->kinds & 1U << kind)
			entry->field[rule->field] = stored(c, rule, text);
	}
	if (same(entry->field[FIELD_LONG], entry->field[FIELD_BRIEF]))
		entry->field[FIELD_LONG] = NULL;
}

static const char *look_up(const struct pair *pairs, size_t count, const char *from)
{
	for (size_t i = 0; i < count; i++)
		if (same(pairs[i].from, from))
			return pairs[i].to;
	return NULL;
}

const char *without_pseudo_code(const char *terms)
{
	return or_else(look_up(pseudo_codes, LENGTH(pseudo_codes), terms), terms);
}

static const char *event_terms(struct conversion *c, const char *name)
{
	const char *terms = look_up(fixed_encodings, LENGTH(fixed_encodings), name);

	if (!terms)
		terms = encoding(c);
	if (name_starts_with(or_else(c->raw->value[KEY_COUNTER], ""), "Fixed counter"))
		return without_pseudo_code(terms);
	return terms;
}

static const struct special_counter *special_counter_of(struct conversion *c)
{
	const char *const *value = c->raw->value;
	const char *key;

	if (!value[KEY_COUNTERTYPE])
		return NULL;
	key = arena_printf(c->arena, "%s %s %s", c->pmu, value[KEY_COUNTERTYPE],
			   or_else(value[KEY_COUNTER], ""));
	for (size_t i = 0; i < LENGTH(special_counters); i++)
		if (same_name(special_counters[i].key, key))
			return &special_counters[i];
	return NULL;
}

static void convert_event(struct conversion *c, struct entry *entry)
{
	const char *const *value = c->raw->value;
	const char *name = text_lower(c->arena, value[KEY_EVENTNAME]);
	const char *terms = event_terms(c, name);
	const char *pmu = c->pmu;
	const struct special_counter *special = special_counter_of(c);

	if (special) {
		pmu = special->pmu;
		terms = special->terms;
	} else if (same_name(value[KEY_COUNTERTYPE], "fixed") && starts_with(pmu, "uncore_")) {
		terms = "event=0xff";
	} else if (same_name(value[KEY_COUNTERTYPE], "freerun")) {
		return; /* Linux has no name for this counter */
	}
	fill(c, KIND_EVENT, name, pmu, entry);
	entry->field[FIELD_TERMS] = terms;
	entry->field[FIELD_RATIO_NAME] = value[KEY_METRICNAME];
	if (number(c, KEY_MSRINDEX))
		entry->field[FIELD_REGISTERS] = value[KEY_MSRINDEX];
}

static const char *pmu_of(struct arena *arena, const char *unit)
{
	const char *name = text_lower(arena, unit);
	const char *known = look_up(units, LENGTH(units), name);

	if (known)
		return known;
	if (starts_with(name, "uncore_"))
		return name;
	return arena_printf(arena, "uncore_%s", name);
}

bool raw_convert(struct arena *arena, const struct raw *raw, const char *default_pmu,
		 struct entry converted[KIND_COUNT], struct error *error)
{
	const char *const *value = raw->value;
	struct conversion c = {
		.arena = arena, .raw = raw, .pmu = or_else(default_pmu, CORE_PMU), .error = error
	};
	bool is_event = value[KEY_EVENTNAME];
	bool is_metric = value[KEY_METRICNAME] && value[KEY_METRICEXPR];

	if (value[KEY_UNIT])
		c.pmu = pmu_of(arena, value[KEY_UNIT]);
	if (is_event)
		convert_event(&c, &converted[KIND_EVENT]);
	if (is_metric)
		fill(&c, KIND_METRIC, value[KEY_METRICNAME], c.pmu, &converted[KIND_METRIC]);
	if (is_event || is_metric)
		return !c.failed;
	if (value[KEY_COUNTERSNUMGENERIC])
		fill(&c, KIND_COUNTERS, c.pmu, c.pmu, &converted[KIND_COUNTERS]);
	else if (value[KEY_METRICNAME])
		fault(&c, "a metric needs a MetricExpr");
	else
		fault(&c, "an entry needs an EventName or a MetricName");
	return !c.failed;
}
