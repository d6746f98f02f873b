#include "render/listing.h"

#include <assert.h>

#include "base/json_writer.h"
#include "base/text.h"

#define INDENT "      "

static const char *section_title(enum section section)
{
	static const char *const titles[] = { "Hardware events", "Cache events", "Software events",
					      "Tool events",	 "Events",	 "Tracepoints",
					      "Metrics",	 "Metric groups" };

	assert(section && (size_t)__builtin_ctz(section) < LENGTH(titles));
	return titles[__builtin_ctz(section)];
}

static const char *description(struct arena *arena, const struct entry *entry, enum field field)
{
	const char *text = entry->field[field];

	if (text && entry->field[FIELD_ERRATA])
		text = arena_printf(arena, "%s. Errata: %s", text, entry->field[FIELD_ERRATA]);
	if (text && (entry->field[FIELD_PRECISE] || entry->field[FIELD_DATA_ADDRESS]))
		text = arena_printf(arena, "%s (can be sampled precisely%s)", text,
				    entry->field[FIELD_DATA_ADDRESS] ? ", with addresses" : "");
	return text;
}

static void paragraph(struct out *out, const char *label, const char *text)
{
	if (text)
		out_paragraph(out, label, strlen(INDENT), text);
}

static void write_description(struct arena *arena, struct out *out, const struct item *item,
			      bool at_length)
{
	const char *const *field = item->entry->field;
	enum field which = at_length && field[FIELD_LONG] ? FIELD_LONG : FIELD_BRIEF;

	paragraph(out, INDENT, description(arena, item->entry, which));
	if (field[FIELD_GROUPS])
		paragraph(out, INDENT "groups: ",
			  text_join(arena, text_split(arena, field[FIELD_GROUPS], ";"), ", "));
	paragraph(out, INDENT "cannot be measured here: ", item->unavailable);
}

static void text_item(struct arena *arena, struct out *out, const struct item *item,
		      const struct listing_style *style)
{
	const char *const *field = item->entry->field;

	out_raw(out, "  ");
	out_text(out, item->name);
	if (field[FIELD_PMU] && item->section & (SECTION_PMU | SECTION_METRIC) &&
	    !strchr(item->name, '/')) {
		out_raw(out, "  [");
		out_text(out, field[FIELD_PMU]);
		out_char(out, ']');
	}
	if (field[FIELD_DEPRECATED])
		out_raw(out, "  (deprecated)");
	if (item->unavailable && !style->descriptions)
		out_raw(out, "  (not here)");
	out_char(out, '\n');
	if (style->descriptions)
		write_description(arena, out, item, style->long_descriptions);
	if (style->details) {
		paragraph(out, INDENT "encoding: ", field[FIELD_TERMS]);
		paragraph(out, INDENT "formula: ", field[FIELD_EXPR]);
		paragraph(out, INDENT "threshold: ", field[FIELD_THRESHOLD]);
	}
}

/* perf leaves out a member that has no value. */
static void member(struct json_writer *w, const char *key, const char *value)
{
	if (!value)
		return;
	json_wrap(w, "\n\t");
	json_put_text(w, key, value);
}

static bool is_event(const struct item *item)
{
	return item->section != SECTION_METRIC && item->section != SECTION_GROUP;
}

/* `place` is an event's PMU, or a metric's group. */
static void write_object(struct arena *arena, struct json_writer *w, const struct item *item,
			 const char *place)
{
	const char *alias = NULL;
	const char *const *field = item->entry->field;

	if (same(item->topic, "sysfs"))
		alias = arena_printf(arena, "%s/%s/", place, field[FIELD_NAME]);
	json_wrap(w, "\n");
	json_open_object(w, NULL);
	member(w, is_event(item) ? "Unit" : "MetricGroup", place);
	if (is_event(item) && field[FIELD_FILE])
		member(w, "Topic", item->topic);
	if (item->section != SECTION_GROUP)
		member(w, is_event(item) ? "EventName" : "MetricName",
		       alias && strchr(item->name, '/') ? alias : field[FIELD_NAME]);
	member(w, "EventAlias", alias);
	member(w, "MetricExpr", field[FIELD_EXPR]);
	member(w, "MetricThreshold", field[FIELD_THRESHOLD]);
	member(w, "ScaleUnit", field[FIELD_SCALE_UNIT]);
	if (item->section == SECTION_TRACEPOINT)
		member(w, "EventType", "Tracepoint event");
	else if (is_event(item))
		member(w, "EventType", "Kernel PMU event");
	member(w, "Deprecated", field[FIELD_DEPRECATED]);
	member(w, "BriefDescription", description(arena, item->entry, FIELD_BRIEF));
	member(w, "PublicDescription", description(arena, item->entry, FIELD_LONG));
	if (field[FIELD_TERMS])
		member(w, "Encoding", arena_printf(arena, "%s/%s/", place, field[FIELD_TERMS]));
	if (item->section == SECTION_METRIC)
		member(w, "Unit", or_else(field[FIELD_PMU], CORE_PMU));
	member(w, "Unavailable", item->unavailable);
	json_wrap(w, "\n");
	json_close(w);
}

/* As in perf: an event once for each PMU, and a metric once for each group. */
static strings places_of(struct arena *arena, const struct item *item)
{
	strings places = text_split(arena, item->entry->field[FIELD_GROUPS], ";");

	EACH(pmu, item->pmus)
		PUSH(arena, places, (*pmu)->name);
	if (places.count)
		return places;
	if (is_event(item))
		PUSH(arena, places, or_else(item->entry->field[FIELD_PMU], CORE_PMU));
	else
		PUSH(arena, places, item->name);
	return places;
}

static void write_json(struct arena *scratch, struct out *out, item_list items)
{
	struct json_writer w = { .out = out, .spacing = SPACING_AFTER };

	json_open_array(&w, NULL);
	EACH(item, items) {
		strings places = places_of(scratch, item);

		EACH(place, places)
			write_object(scratch, &w, item, *place);
		arena_reset(scratch);
	}
	json_wrap(&w, items.count ? "\n" : "\n\n");
	json_close(&w);
}

static void write_names(struct out *out, item_list items)
{
	EACH(item, items) {
		if (item > items.at && same(item->name, item[-1].name))
			continue;
		out_text(out, item->name);
		out_char(out, ' ');
	}
	out_char(out, '\n');
}

static bool share_heading(const struct item *a, const struct item *b)
{
	return a->section == b->section && (a->section != SECTION_PMU || same(a->topic, b->topic));
}

static void write_heading(struct out *out, const struct item *item)
{
	out_raw(out, section_title(item->section));
	if (item->section == SECTION_PMU) {
		out_raw(out, ": ");
		out_text(out, item->topic);
	}
	out_char(out, '\n');
}

static void write_text(struct arena *scratch, struct out *out, item_list items,
		       const struct listing_style *style)
{
	EACH(item, items) {
		if (item == items.at) {
			write_heading(out, item);
		} else if (!share_heading(item, item - 1)) {
			out_char(out, '\n');
			write_heading(out, item);
		}
		text_item(scratch, out, item, style);
		arena_reset(scratch);
	}
}

void render_listing(struct arena *arena, struct out *out, item_list items,
		    const struct listing_style *style)
{
	struct arena *scratch = arena_child(arena);

	if (style->json)
		write_json(scratch, out, items);
	else if (style->names_only)
		write_names(out, items);
	else
		write_text(scratch, out, items, style);
}
