/*
 * The *_metrics.json files of Intel's perfmon repository. A metric gets the name, the scale and the
 * groups that the kernel gives it, so that it takes the place of the kernel's in the layers.
 */
#include "base/json.h"
#include "base/text.h"
#include "catalog/intel.h"
#include "catalog/piece.h"

/* What the formulas and thresholds of other metrics need to know of one. */
struct known {
	const char *name, *legacy_name;
	struct span text;
	bool is_percent;
};

struct metrics {
	struct arena *arena;
	const char *pmu; /* may be NULL */
	VEC(struct known) known;
};

static bool recognises(const struct import *file)
{
	if (!file->outline.is_whole || !outline_has_key(&file->outline, "Metrics") ||
	    member_named(file->first, "MetricExpr"))
		return false;
	return member_named(file->first, "Formula") || member_named(file->first, "LegacyName");
}

static const char *tma_name(struct arena *arena, const char *name)
{
	const char *plain = text_lower(arena, name);

	return starts_with(plain, "tma_") ? plain : arena_printf(arena, "tma_%s", plain);
}

static bool read_aliases(struct intel_metric *metric, json_t *object, const char *key,
			 struct error *error)
{
	json_t *array = object_get(object, key), *item;
	size_t i;

	if (array && !json_is_array(array))
		return FAIL(error, ERROR_INVALID, "%s must be an array", key);
	json_array_foreach(array, i, item) {
		struct intel_alias alias = { .is_event = same(key, "Events") };
		const char *name_key = same(key, "ThresholdMetrics") ? "Value" : "Name";

		if (!object_needed_text(metric->arena, item, name_key, &alias.name, error) ||
		    !object_needed_text(metric->arena, item, "Alias", &alias.alias, error))
			return FAIL_IN(error, "item %zu of %s", i + 1, key);
		EACH(other, metric->aliases)
			if (same(other->alias, alias.alias) && !same(other->name, alias.name))
				return FAIL(error, ERROR_INVALID,
					    "the Alias '%s' stands for both %s and %s", alias.alias,
					    other->name, alias.name);
		PUSH(metric->arena, metric->aliases, alias);
	}
	return true;
}

/* Whether the bracket that opens the text closes at its end. */
static bool is_bracketed(const char *text)
{
	size_t depth = 0;

	if (*text != '(')
		return false;
	do {
		depth += *text == '(';
		depth -= *text == ')';
		text++;
	} while (*text && depth);
	return !*text && !depth;
}

/* Formulas and thresholds of other layers expect a share to be a fraction. */
static const char *as_fraction(struct arena *arena, const char *formula)
{
	const char *rest = formula + strlen("100 * ");

	if (starts_with(formula, "100 * ") && is_bracketed(rest))
		return arena_text(arena, rest + 1, strlen(rest) - 2);
	return arena_printf(arena, "(%s) / 100", formula);
}

static bool is_percent(const char *unit)
{
	return same_name(unit, "percent") || same(unit, "%");
}

static const char *scale_unit_of(struct arena *arena, const char *unit)
{
	static const char *const spellings[][2] = { { "per instruction", "per_instr" },
						    { "per second", "per_sec" },
						    { "MB/sec", "MB/s" },
						    { "GT/sec", "GT/s" } };

	if (!unit)
		return NULL;
	if (is_percent(unit))
		return "100%";
	for (size_t i = 0; i < LENGTH(spellings); i++)
		if (same_name(unit, spellings[i][0]))
			unit = spellings[i][1];
	return arena_printf(arena, is_digit(*unit) ? "1 %s" : "1%s", unit);
}

/* The Formula as Intel writes it, with those of other metrics written out in it; or NULL. */
static const char *flat_formula(struct intel_metric metric, json_t *object, struct error *error)
{
	const char *written, *unit, *category, *formula;

	if (!read_aliases(&metric, object, "Events", error) ||
	    !read_aliases(&metric, object, "Constants", error))
		return NULL;
	if (!object_needed_text(metric.arena, object, "Formula", &written, error) ||
	    !object_text(metric.arena, object, "UnitOfMeasure", &unit, error) ||
	    !object_text(metric.arena, object, "Category", &category, error))
		return NULL;
	metric.is_tma = same_name(category, "TMA");
	formula = intel_formula(&metric, written, error);
	if (formula && is_percent(unit))
		formula = as_fraction(metric.arena, formula);
	while (formula && is_bracketed(formula))
		formula = arena_text(metric.arena, formula + 1, strlen(formula) - 2);
	return formula;
}

/* Another metric, as it stands in a flat formula. */
struct part {
	const char *name, *text;
};

static int longest_first(const void *a, const void *b)
{
	const struct part *x = a, *y = b;

	return COMPARE(strlen(y->text), strlen(x->text));
}

static const char *with_name_for(struct arena *arena, const char *formula, struct part part)
{
	strings pieces = { 0 };
	const char *at;

	while ((at = strstr(formula, part.text))) {
		PUSH(arena, pieces, arena_text(arena, formula, (size_t)(at - formula)));
		formula = at + strlen(part.text);
	}
	PUSH(arena, pieces, formula);
	return text_join(arena, pieces, part.name);
}

/*
 * Name again the metrics that BaseFormula refers to, wherever their formulas stand word for word.
 * The value is the same, but the formula can be read, and each part can fall back by itself where
 * its events are missing or mislead.
 */
static const char *with_references(const struct metrics *metrics, struct intel_metric metric,
				   const char *own_name, json_t *object, const char *formula)
{
	struct arena *arena = metric.arena;
	const char *base = json_string_value(object_get(object, "BaseFormula"));
	strings words = text_split(arena, base, " (),+-*/<>");
	VEC(struct part) parts = { 0 };

	EACH(known, metrics->known) {
		struct error ignored; /* the other metric's own entry has it */
		const char *flat;
		int line;

		if (!strings_have(words, known->name) || same(known->name, own_name))
			continue;
		flat = flat_formula(
			metric,
			json_parse(arena, known->text.start, known->text.length, &line, &ignored),
			&ignored);
		if (flat)
			PUSH(arena, parts, { known->name, arena_printf(arena, "(%s)", flat) });
	}
	SORT(arena, parts, longest_first);
	EACH(part, parts)
		formula = with_name_for(arena, formula, *part);
	return formula;
}

/* NULL on a fault. */
static const char *formula_of(const struct piece *piece, json_t *object, bool without_latencies,
			      struct error *error)
{
	const struct metrics *metrics = piece->context;
	struct intel_metric metric = { .arena = arena_child(metrics->arena),
				       .pmu = metrics->pmu,
				       .without_latencies = without_latencies };
	const char *formula = flat_formula(metric, object, error);

	if (formula)
		formula = text_copy(metrics->arena,
				    with_references(metrics, metric, piece->name, object, formula));
	arena_free(metric.arena);
	return formula;
}

/* A formula that tests for its latencies has Intel's estimates for when there are none. */
static bool read_formula(const struct piece *piece, json_t *object, struct entry *entry,
			 struct error *error)
{
	const char *formula = formula_of(piece, object, false, error), *fallback = formula;

	if (!formula)
		return false;
	if (strstr(formula, ":R >= 0"))
		fallback = formula_of(piece, object, true, error);
	if (fallback && !same(fallback, formula)) {
		entry->field[FIELD_FALLBACK_EXPR] = fallback;
		entry->field[FIELD_FALLBACK_NOTE] =
			"with Intel's estimates, as no table has the retirement latencies";
	}
	entry->field[FIELD_EXPR] = formula;
	return true;
}

struct threshold {
	const struct metrics *metrics;
	struct intel_metric own; /* its aliases are of metrics */
};

/* The metric with the longest LegacyName that the text starts with, or NULL. */
static const struct known *known_at(const struct metrics *metrics, const char *text)
{
	const struct known *best = NULL;

	EACH(known, metrics->known)
		if (known->legacy_name && starts_with(text, known->legacy_name) &&
		    (!best || strlen(known->legacy_name) > strlen(best->legacy_name)))
			best = known;
	return best;
}

/* Intel's thresholds are on the value as it is shown. */
static const char *shown_value(struct arena *arena, const struct known *known)
{
	return known->is_percent ? arena_printf(arena, "(100 * %s)", known->name) : known->name;
}

static const char *metric_called(const struct metrics *metrics, const char *name)
{
	EACH(known, metrics->known)
		if (same(known->legacy_name, name) || same_name(known->name, name) ||
		    same(known->name, tma_name(metrics->arena, name)))
			return shown_value(metrics->arena, known);
	return "absent(\"its threshold names a metric that the file does not have\")";
}

/* Files from before ThresholdMetrics have the metrics' LegacyNames in the formula itself. */
static const char *read_threshold_word(const void *context, const char **text, struct error *error)
{
	const struct threshold *threshold = context;
	const struct metrics *metrics = threshold->metrics;
	const struct known *known = starts_with(*text, "metric_") ? known_at(metrics, *text) : NULL;
	const char *word;

	if (known) {
		*text += strlen(known->legacy_name);
		return shown_value(metrics->arena, known);
	}
	word = intel_take_word(metrics->arena, text);
	EACH(alias, threshold->own.aliases)
		if (same(alias->alias, word))
			return metric_called(metrics, alias->name);
	if (starts_with(word, "tma_") || list_has_name("if;else;min;max", word))
		return word;
	if (same(word, "#NA"))
		return "NaN";
	error_set(error, ERROR_INVALID,
		  "the Formula has '%.200s', which is no Alias of its ThresholdMetrics", word);
	return NULL;
}

static bool read_threshold(const struct metrics *metrics, json_t *object, struct entry *entry,
			   struct error *error)
{
	struct threshold threshold = { .metrics = metrics, .own.arena = metrics->arena };
	json_t *value = object_get(object, "Threshold");
	const char *written;

	if (!json_is_object(value)) {
		if (!object_text(metrics->arena, object, "Threshold", &written, error))
			return false;
	} else if (!read_aliases(&threshold.own, value, "ThresholdMetrics", error) ||
		   !object_text(metrics->arena, value, "Formula", &written, error)) {
		return FAIL_IN(error, "Threshold");
	}
	if (!written)
		return true;
	entry->field[FIELD_THRESHOLD] =
		intel_respell(metrics->arena, written, read_threshold_word, &threshold, error);
	return entry->field[FIELD_THRESHOLD] || FAIL_IN(error, "Threshold");
}

/* The first event of LocateWith, without its suffixes; or NULL. */
static const char *sample_event(struct arena *arena, const char *list)
{
	strings words = text_split(arena, list, ";:");
	const char *name;

	if (!words.count || *words.at[0] == '#')
		return NULL;
	name = words.at[0];
	if (name_ends_with(name, "_PS")) /* which stands for precise sampling */
		return arena_text(arena, name, strlen(name) - strlen("_PS"));
	return name;
}

static bool convert(const struct piece *piece, json_t *object, struct entry *entry,
		    struct error *error)
{
	struct arena *arena = piece->file->arena;
	const char *unit, *locate_with;

	if (!object_text(arena, object, "UnitOfMeasure", &unit, error) ||
	    !object_text(arena, object, "LocateWith", &locate_with, error) ||
	    !object_prose(arena, object, "BriefDescription", &entry->field[FIELD_BRIEF], error))
		return false;
	entry->field[FIELD_SCALE_UNIT] = scale_unit_of(arena, unit);
	entry->field[FIELD_SAMPLE_EVENT] = sample_event(arena, locate_with);
	return read_formula(piece, object, entry, error) &&
	       read_threshold(piece->context, object, entry, error);
}

/* Those that are only for information have a Level too, but are not in the tree. */
static bool add_tree_groups(const struct piece *piece, members keys, strings *groups,
			    struct error *error)
{
	struct arena *arena = piece->file->arena;
	const char *parent = member_text(arena, keys, "ParentCategory");
	uint64_t level;

	if (starts_with(piece->name, "tma_info_") || starts_with(piece->name, "tma_bottleneck_"))
		return true;
	if (!parse_u64(member_text(arena, keys, "Level"), &level) || level < 1 || level > 9)
		return FAIL(error, ERROR_INVALID, "Level must be a number from 1 to 9");
	if (level > 1 && !parent)
		return true;
	PUSH(arena, *groups,
	     arena_printf(arena, "TopdownL%d;tma_L%d_group", (int)level, (int)level));
	if (parent)
		PUSH(arena, *groups, arena_printf(arena, "%s_group", tma_name(arena, parent)));
	return true;
}

/* Give a piece its name and groups, without parsing it. */
static bool describe(struct piece *piece, struct metrics *metrics, struct error *error)
{
	struct arena *arena = piece->file->arena;
	strings groups;
	members keys;

	skim_members(arena, piece->text, piece->line, &keys);
	piece->name = member_text(arena, keys, "MetricName");
	if (!piece->name)
		return FAIL(error, ERROR_INVALID, "MetricName is missing");
	piece->label = piece->name;
	groups = text_split(arena, member_text(arena, keys, "MetricGroup"), ";");
	if (same_name(member_text(arena, keys, "Category"), "TMA")) {
		piece->name = tma_name(arena, piece->name);
		if (!add_tree_groups(piece, keys, &groups, error))
			return false;
	}
	piece->groups = groups.count ? text_join(arena, groups, ";") : NULL;
	PUSH(arena, metrics->known,
	     { .name = piece->name,
	       .legacy_name = member_text(arena, keys, "LegacyName"),
	       .text = piece->text,
	       .is_percent = is_percent(member_text(arena, keys, "UnitOfMeasure")) });
	return true;
}

static bool read_file(const struct import *file, struct error *error)
{
	struct metrics *metrics = NEW(file->arena, struct metrics);
	VEC(struct piece) pieces = { 0 };

	metrics->arena = file->arena;
	metrics->pmu = file->default_pmu;
	intel_claim(file);
	EACH(object, file->outline.objects) {
		struct piece piece = { .file = file,
				       .kind = KIND_METRIC,
				       .text = object->text,
				       .line = object->line,
				       .convert = convert,
				       .context = metrics };

		if (!describe(&piece, metrics, error)) {
			piece.label = or_else(piece.label, arena_printf(file->arena, "entry %zu",
									pieces.count + 1));
			return piece_fail(&piece, error);
		}
		PUSH(file->arena, pieces, piece);
	}
	/* Only now, as a threshold may name a metric that comes later. */
	EACH(piece, pieces)
		if (!piece_yield(piece, error))
			return false;
	return true;
}

const struct importer intel_metrics_importer = {
	.recognises = recognises,
	.read = read_file,
	.row_types = "metrics",
};
