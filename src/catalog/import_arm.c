/* Arm's telemetry specifications: one file has a core's id, events, metrics and decision tree. */
#include <inttypes.h>

#include "base/text.h"
#include "catalog/arm.h"
#include "catalog/piece.h"

/* Values of MIDR_EL1, the CPU id. */
enum {
	ARCHITECTURE_BITS = 0xf0000,
	VARIANT_AND_REVISION = 0xf0000f,
	NEOVERSE_N2 = 0x410fd490,
	NEOVERSE_N2_R0P3 = 0x410fd493,
};

struct metric_context {
	struct arm_place place;
	uint64_t midr;
};

static bool recognises(const struct import *file)
{
	return outline_has_key(&file->outline, "product_configuration");
}

static bool read_midr(const struct import *file, uint64_t *midr, struct error *error)
{
	static const struct {
		const char *key;
		unsigned shift;
		uint64_t most;
	} parts[] = { { "implementer", 24, 0xff },
		      { "part_num", 4, 0xfff },
		      { "major_revision", 20, 0xf },
		      { "minor_revision", 0, 0xf } };
	const struct member *product = member_named(file->outline.keys, "product_configuration");
	members keys;

	*midr = ARCHITECTURE_BITS;
	if (!piece_members(file, product, &keys, error))
		return false;
	for (size_t i = 0; i < LENGTH(parts); i++) {
		uint64_t value;

		if (!parse_u64(member_text(file->arena, keys, parts[i].key), &value) ||
		    value > parts[i].most)
			return FAIL(
				error, ERROR_INVALID,
				"%s:%d: product_configuration: %s must be a number up to %#" PRIx64
				", to say which CPU the file is for",
				file->path, product->line, parts[i].key, parts[i].most);
		*midr |= value << parts[i].shift;
	}
	return true;
}

static const char *cpuid_of(struct arena *arena, uint64_t midr)
{
	return arena_printf(arena, "0x%016" PRIx64, midr);
}

static const char *cpu_named(const struct import *file)
{
	struct error ignored; /* reading the file meets it again */
	uint64_t midr;

	if (!file->outline.is_whole || !read_midr(file, &midr, &ignored))
		return NULL;
	return cpuid_of(file->arena, midr);
}

const char *arm_first_revision(struct arena *arena, const char *cpuid)
{
	uint64_t midr = 0;

	parse_u64(cpuid, &midr);
	return cpuid_of(arena, midr & ~(uint64_t)VARIANT_AND_REVISION);
}

static bool read_descriptions(struct arena *arena, json_t *object, struct entry *entry,
			      struct error *error)
{
	return object_prose(arena, object, "title", &entry->field[FIELD_BRIEF], error) &&
	       object_prose(arena, object, "description", &entry->field[FIELD_LONG], error);
}

static bool convert_event(const struct piece *piece, json_t *object, struct entry *entry,
			  struct error *error)
{
	struct arena *arena = piece->file->arena;
	const char *text;
	uint64_t code;

	if (!object_needed_text(arena, object, "code", &text, error))
		return false;
	if (!parse_u64(text, &code))
		return FAIL(error, ERROR_INVALID,
			    "code is '%s', which is not a number (write 60 or 0x3c)", text);
	entry->field[FIELD_TERMS] =
		arena_printf(arena, code < 10 ? "event=%" PRIu64 : "event=%#" PRIx64, code);
	return read_descriptions(arena, object, entry, error);
}

/*
 * Before r0p3 the N2 counts a stalled slot too many in every cycle, and Arm has a file for each
 * side of that. The formulas of one would be 20 points out on the other.
 */
static const char *for_own_revision(struct arena *arena, const char *formula, uint64_t midr)
{
	const char *other = "absent(\"its file is for another revision of the N2\")";
	bool is_affected = false;

	for (const char *at = formula; (at = strstr(at, "STALL_SLOT")); at++)
		is_affected |= !starts_with(at, "STALL_SLOT_BACKEND");
	if (!is_affected || (midr & ~(uint64_t)VARIANT_AND_REVISION) != NEOVERSE_N2)
		return formula;
	if (midr >= NEOVERSE_N2_R0P3)
		return arena_printf(arena, "%s if strcmp_cpuid_str(%#x) else %s", formula,
				    NEOVERSE_N2_R0P3, other);
	return arena_printf(arena, "%s if strcmp_cpuid_str(%#x) else %s", other, NEOVERSE_N2_R0P3,
			    formula);
}

static bool convert_metric(const struct piece *piece, json_t *object, struct entry *entry,
			   struct error *error)
{
	const struct metric_context *context = piece->context;
	const struct arm_place *place = &context->place;
	struct arena *arena = piece->file->arena;
	const char **field = entry->field, *formula, *unit;
	strings events;

	if (!object_needed_text(arena, object, "formula", &formula, error) ||
	    !object_text(arena, object, "units", &unit, error) ||
	    !object_texts(arena, object, "sample_events", &events, error))
		return false;
	if (strlen(formula) > MAX_FORMULA_LENGTH)
		return FAIL(error, ERROR_INVALID, "formula is longer than %d bytes",
			    MAX_FORMULA_LENGTH);
	field[FIELD_EXPR] = for_own_revision(arena, formula, context->midr);
	if (unit)
		field[FIELD_SCALE_UNIT] =
			arena_printf(arena, is_digit(*unit) ? "1 %s" : "1%s", unit);
	field[FIELD_SAMPLE_EVENT] =
		or_else(place->sample_event, events.count ? events.at[0] : NULL);
	field[FIELD_THRESHOLD] = place->threshold;
	if (place->threshold)
		field[FIELD_NOTE] = "The threshold is hwmetric's own";
	if (place->level == 1)
		field[FIELD_DEFAULT_GROUP] = "TopdownL1";
	return object_prose(arena, object, "description", &field[FIELD_BRIEF], error);
}

/* A piece for each member of one of the file's objects. */
static bool read_pieces(const struct import *file, const char *key, struct piece model,
			struct piece **pieces, size_t *count, struct error *error)
{
	const struct member *part = member_named(file->outline.keys, key);
	members all;

	if (!part)
		return FAIL(error, ERROR_INVALID, "%s:1: %s is missing", file->path, key);
	if (!piece_members(file, part, &all, error))
		return false;
	*count = all.count;
	*pieces = NEW_ARRAY(file->arena, struct piece, all.count);
	for (size_t i = 0; i < all.count; i++) {
		model.file = file;
		model.name = model.label = member_key(file->arena, &all.at[i]);
		model.text = all.at[i].value;
		model.line = all.at[i].line;
		if (!*model.name)
			return FAIL(error, ERROR_INVALID, "%s:%d: one of the %s has no name",
				    file->path, model.line, key);
		(*pieces)[i] = model;
	}
	return true;
}

static bool read_events(const struct import *file, struct error *error)
{
	struct piece model = { .kind = KIND_EVENT, .convert = convert_event }, *pieces;
	size_t count;

	if (!read_pieces(file, "events", model, &pieces, &count, error))
		return false;
	for (size_t i = 0; i < count; i++) {
		pieces[i].name = text_lower(file->arena, pieces[i].name);
		if (!piece_yield(&pieces[i], error))
			return false;
	}
	return true;
}

static bool read_metrics(const struct import *file, uint64_t midr, struct error *error)
{
	struct piece model = { .kind = KIND_METRIC, .convert = convert_metric }, *pieces;
	struct metric_context *contexts;
	struct map places = { 0 };
	size_t count;

	if (!read_pieces(file, "metrics", model, &pieces, &count, error))
		return false;
	contexts = NEW_ARRAY(file->arena, struct metric_context, count);
	for (size_t i = 0; i < count; i++) {
		contexts[i].midr = midr;
		map_put(file->arena, &places, pieces[i].name, &contexts[i].place);
	}
	if (!arm_read_tree(file, &places, error))
		return false;
	for (size_t i = 0; i < count; i++) {
		pieces[i].context = &contexts[i];
		if (contexts[i].place.groups.count)
			pieces[i].groups = text_join(file->arena, contexts[i].place.groups, ";");
		if (!piece_yield(&pieces[i], error))
			return false;
	}
	return true;
}

static bool read_file(const struct import *file, struct error *error)
{
	uint64_t midr;

	/* The parser has the better account of a fault in the syntax. */
	if (!file->outline.is_whole && !piece_parse_file(file, error))
		return false;
	if (!file->outline.is_whole)
		return FAIL(error, ERROR_INVALID, "%s:%d: events and metrics must be objects",
			    file->path, file->outline.last_line);
	return read_midr(file, &midr, error) && read_events(file, error) &&
	       read_metrics(file, midr, error);
}

const struct importer arm_importer = {
	.recognises = recognises,
	.read = read_file,
	.cpu_named = cpu_named,
};
