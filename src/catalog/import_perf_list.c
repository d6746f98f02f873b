/*
 * What `perf list -j` prints: an array with an event for each PMU that has it, and a metric for
 * each group that it is in. It is the one source of the metrics that perf's build generates.
 */
#include "base/map.h"
#include "base/text.h"
#include "catalog/convert.h"
#include "catalog/piece.h"

/* The groups of the metrics that perf has for every CPU, as the built-in tables do. */
#define COMMON_GROUPS "Default;Default2;Default3;Default4"

struct listed_metric {
	struct piece piece;
	strings groups;
};

struct listing {
	const struct import *file;
	struct map events, metrics; /* by name and Unit */
	VEC(struct listed_metric *) in_order;
	bool has_events;
};

static bool recognises(const struct import *file)
{
	const struct member *unit = member_named(file->first, "Unit");

	if (!file->outline.is_whole || file->outline.keys.count ||
	    member_named(file->first, "EventCode") || member_named(file->first, "ConfigCode"))
		return false;
	if (member_named(file->first, "EventType") || member_named(file->first, "Encoding"))
		return true;
	/* A list of metrics alone has the kernel's keys, but in an order of its own. */
	return unit && member_named(file->first, "MetricGroup") == file->first.at &&
	       unit == &file->first.at[file->first.count - 1];
}

/* The one core PMU goes by several names. */
static const char *pmu_of(const char *unit)
{
	if (!unit || list_has_name("cpu;" CORE_PMU, unit) || starts_with(unit, "armv8_pmuv3"))
		return NULL;
	return unit;
}

/* What stands between the slashes of pmu/text/; all of it if it has none. */
static const char *between_slashes(struct arena *arena, const char *text)
{
	const char *start = strchr(text, '/');

	return start ? arena_text(arena, start + 1, strcspn(start + 1, "/")) : text;
}

/* Without the sampling period, which some versions of perf print with no name. */
static const char *counting_terms(struct arena *arena, const char *encoding)
{
	strings all = text_split(arena, between_slashes(arena, encoding), ","), kept = { 0 };

	EACH(term, all)
		if (!starts_with(*term, "period=") && !starts_with(*term, "(null)="))
			PUSH(arena, kept, *term);
	return text_join(arena, kept, ",");
}

static bool convert_event(const struct piece *piece, json_t *object, struct entry *entry,
			  struct error *error)
{
	struct arena *arena = piece->file->arena;
	const char **field = entry->field;
	const char *encoding, *unit, *deprecated;

	if (!object_needed_text(arena, object, "Encoding", &encoding, error) ||
	    !object_text(arena, object, "Unit", &unit, error) ||
	    !object_text(arena, object, "Deprecated", &deprecated, error) ||
	    !object_text(arena, object, "ScaleUnit", &field[FIELD_SCALE_UNIT], error))
		return false;
	field[FIELD_PMU] = pmu_of(unit);
	field[FIELD_DEPRECATED] = same(deprecated, "1") ? "1" : NULL;
	field[FIELD_TERMS] = counting_terms(arena, encoding);
	if (!strchr(encoding, '/') || !strchr(field[FIELD_TERMS], '='))
		return FAIL(error, ERROR_INVALID, "Encoding is '%s', and not PMU/TERMS/", encoding);
	if (!field[FIELD_PMU] || starts_with(unit, "cpu_"))
		field[FIELD_TERMS] = without_pseudo_code(field[FIELD_TERMS]);
	return object_prose(arena, object, "BriefDescription", &field[FIELD_BRIEF], error) &&
	       object_prose(arena, object, "PublicDescription", &field[FIELD_LONG], error);
}

static bool convert_metric(const struct piece *piece, json_t *object, struct entry *entry,
			   struct error *error)
{
	struct arena *arena = piece->file->arena;
	struct entry converted[KIND_COUNT] = { 0 };
	struct raw raw = { 0 };

	if (!raw_read(arena, object, &raw, error))
		return false;
	raw.value[KEY_UNIT] = pmu_of(raw.value[KEY_UNIT]);
	raw.value[KEY_EVENTNAME] = NULL;
	if (!raw_convert(arena, &raw, NULL, converted, error))
		return false;
	if (!converted[KIND_METRIC].field[FIELD_NAME])
		return FAIL(error, ERROR_INVALID, "a metric needs a MetricExpr");
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (field != FIELD_GROUPS && converted[KIND_METRIC].field[field])
			entry->field[field] = converted[KIND_METRIC].field[field];
	return true;
}

static const char *key_of(struct arena *arena, const char *name, members keys)
{
	return arena_printf(arena, "%s %s", name, or_else(member_text(arena, keys, "Unit"), ""));
}

/* An event with no Topic is from sysfs. That, and the built-in tables, know all but the CPU's. */
static bool add_event(struct listing *listing, struct piece piece, members keys,
		      struct error *error)
{
	struct arena *arena = listing->file->arena;
	const char *topic = member_text(arena, keys, "Topic");

	listing->has_events = true;
	if (!topic || list_has_name("software;tool", topic) || starts_with(topic, "legacy"))
		return true;
	piece.kind = KIND_EVENT;
	piece.name = text_lower(arena, between_slashes(arena, piece.label));
	piece.convert = convert_event;
	if (!map_add(arena, &listing->events, key_of(arena, piece.name, keys)))
		return true;
	return piece_yield(&piece, error);
}

static void add_metric(struct listing *listing, struct piece piece, members keys)
{
	struct arena *arena = listing->file->arena;
	const char *key = key_of(arena, piece.label, keys);
	strings groups = text_split(arena, member_text(arena, keys, "MetricGroup"), ";");
	struct listed_metric *metric = map_get(&listing->metrics, key);

	if (!metric) {
		piece.kind = KIND_METRIC;
		piece.name = piece.label;
		piece.convert = convert_metric;
		metric = NEW(arena, struct listed_metric);
		metric->piece = piece;
		map_put(arena, &listing->metrics, key, metric);
		PUSH(arena, listing->in_order, metric);
	}
	EACH(group, groups)
		if (!same(*group, piece.label)) /* which is how perf lists one of no group */
			strings_add_once(arena, &metric->groups, *group);
}

static bool add_object(struct listing *listing, const struct skimmed *object, struct error *error)
{
	const struct import *file = listing->file;
	struct piece piece = { .file = file, .text = object->text, .line = object->line };
	members keys;

	skim_members(file->arena, object->text, object->line, &keys);
	piece.label = member_text(file->arena, keys, "MetricName");
	if (piece.label) {
		add_metric(listing, piece, keys);
		return true;
	}
	piece.label = member_text(file->arena, keys, "EventName");
	if (piece.label)
		return add_event(listing, piece, keys, error);
	return FAIL(error, ERROR_INVALID, "%s:%d: an entry needs an EventName or a MetricName",
		    file->path, object->line);
}

static bool is_common(const struct listed_metric *metric)
{
	EACH(group, metric->groups)
		if (!list_has_name(COMMON_GROUPS, *group))
			return false;
	return metric->groups.count;
}

static bool read_file(const struct import *file, struct error *error)
{
	struct listing listing = { .file = file };

	EACH(object, file->outline.objects)
		if (!add_object(&listing, object, error))
			return false;
	file->table->from_vendor |= listing.has_events;
	EACH(each, listing.in_order) {
		struct listed_metric *metric = *each;

		if (listing.has_events && is_common(metric))
			continue;
		if (metric->groups.count)
			metric->piece.groups = text_join(file->arena, metric->groups, ";");
		if (!piece_yield(&metric->piece, error))
			return false;
	}
	return true;
}

const struct importer perf_list_importer = {
	.recognises = recognises,
	.read = read_file,
};
