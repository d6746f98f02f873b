/*
 * The files of the kernel's pmu-events tree: an array of events and metrics, or, in
 * metricgroups.json, an object of descriptions. One object may stand for an array of one, and the
 * array may be an object's "Metrics", as in the *_perf.json files that Intel makes for the kernel.
 */
#include "base/text.h"
#include "catalog/convert.h"
#include "catalog/importer.h"
#include "catalog/objects.h"
#include "catalog/piece.h"

static bool recognises(const struct import *file)
{
	(void)file;
	return true;
}

static bool read_groups(const struct import *file, struct error *error)
{
	json_t *json = piece_parse_file(file, error), *value;
	const char *name;

	if (!json)
		return false;
	if (!json_is_object(json))
		return FAIL(error, ERROR_INVALID,
			    "%s:1: expected an object of group names and descriptions", file->path);
	json_object_foreach(json, name, value) {
		struct entry group = { .line = 1 };
		const char *brief;

		if (!json_is_string(value))
			return FAIL(error, ERROR_INVALID,
				    "%s:1: %s: the description must be a string", file->path, name);
		brief = text_trim(file->arena, json_string_value(value), json_string_length(value));
		group.field[FIELD_NAME] = text_copy(file->arena, name);
		group.field[FIELD_BRIEF] = without_period(file->arena, brief);
		import_yield(file, KIND_GROUP, &group);
	}
	return true;
}

static bool read_file(const struct import *file, struct error *error)
{
	if (name_ends_with(file->path, "metricgroups.json"))
		return read_groups(file, error);
	if (file->outline.is_whole)
		return objects_yield(file, error);
	/* The parser has the better account of a fault in the syntax. */
	if (!piece_parse_file(file, error))
		return false;
	return FAIL(error, ERROR_INVALID, "%s:%d: expected an array of objects", file->path,
		    file->outline.last_line);
}

const struct importer kernel_importer = {
	.recognises = recognises,
	.read = read_file,
};
