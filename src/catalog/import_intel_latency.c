/* Intel's *_retire_latency.json files: under "Data", the MIN, MAX and MEAN of each event. */
#include "base/text.h"
#include "catalog/piece.h"

static bool recognises(const struct import *file)
{
	const struct member *data = member_named(file->outline.keys, "Data");

	if (!file->outline.is_whole || !data)
		return false;
	return outline_has_key(&file->outline, "Platform") || file->outline.keys.count == 1;
}

static bool read_cycles(struct arena *arena, json_t *object, const char *key, const char **text,
			struct error *error)
{
	double cycles;

	if (!object_text(arena, object, key, text, error))
		return false;
	if (*text && (!is_digit(**text) || *scan_double(*text, &cycles)))
		return FAIL(error, ERROR_INVALID, "%s is '%s', which is not a number of cycles",
			    key, *text);
	return true;
}

static bool convert(const struct piece *piece, json_t *object, struct entry *entry,
		    struct error *error)
{
	struct arena *arena = piece->file->arena;
	const char **field = entry->field;

	if (!read_cycles(arena, object, "MEAN", &field[FIELD_LATENCY_MEAN], error) ||
	    !read_cycles(arena, object, "MIN", &field[FIELD_LATENCY_MIN], error) ||
	    !read_cycles(arena, object, "MAX", &field[FIELD_LATENCY_MAX], error))
		return false;
	return field[FIELD_LATENCY_MEAN] || FAIL(error, ERROR_INVALID, "MEAN is missing");
}

static bool read_file(const struct import *file, struct error *error)
{
	members events;

	if (!piece_members(file, member_named(file->outline.keys, "Data"), &events, error))
		return false;
	EACH(event, events) {
		const char *name = member_key(file->arena, event);
		struct piece piece = { .file = file,
				       .kind = KIND_LATENCY,
				       .name = text_lower(file->arena, name),
				       .label = name,
				       .text = event->value,
				       .line = event->line,
				       .convert = convert };

		if (!piece_yield(&piece, error))
			return false;
	}
	return true;
}

const struct importer intel_latency_importer = {
	.recognises = recognises,
	.read = read_file,
	.row_types = "retire latency",
};
