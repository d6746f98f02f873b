/* `perf list`, to the column. */
#include "base/json_writer.h"
#include "base/text.h"
#include "render/listing.h"

enum {
	TYPE_COLUMN = 53,
	INDENT = 8,
};

struct page {
	struct arena *scratch;
	struct out *out;
	const struct listing_style *style;
	const char *topic, *group; /* the latest */
};

/* A line may also break after a comma, which loses the space that follows it. */
static void write_wrapped(struct page *p, const char *text)
{
	size_t column = INDENT;
	bool after_comma = false, after_line = false;

	while (*text) {
		size_t length = strcspn(text, " \t\n,");
		bool has_comma = text[length] == ',';
		const char *word = arena_text(p->scratch, text, length + has_comma);

		if (column > INDENT &&
		    (after_line || column + !after_comma + length > p->style->width)) {
			out_char(p->out, '\n');
			out_spaces(p->out, INDENT);
			column = INDENT;
		} else if (column > INDENT && !after_comma) {
			out_char(p->out, ' ');
			column++;
		}
		out_text(p->out, word);
		column += strlen(word);
		text += strlen(word);
		after_comma = has_comma;
		after_line = *text == '\n';
		text += strspn(text, " \t\n");
	}
}

static void write_bracketed(struct page *p, const char *text)
{
	if (!text)
		return;
	out_spaces(p->out, INDENT - 1);
	out_char(p->out, '[');
	write_wrapped(p, text);
	out_raw(p->out, "]\n");
}

static const char *description_of(const struct page *p, const struct perf_item *item)
{
	if (p->style->long_descriptions && item->at_length)
		return item->at_length;
	return p->style->descriptions ? item->brief : NULL;
}

static void write_event(struct page *p, const struct perf_item *item)
{
	const char *name = item->name, *description = description_of(p, item);

	if (item->heading && !same(item->heading, p->topic)) {
		out_char(p->out, '\n');
		out_text(p->out, p->topic = item->heading);
		out_raw(p->out, ":\n");
	}
	if (item->alias)
		name = arena_printf(p->scratch, "%s OR %s", name, item->alias);
	out_raw(p->out, "  ");
	out_column(p->out, name, item->heading ? 0 : TYPE_COLUMN - 2);
	if (!item->heading)
		out_printf(p->out, "[%s]", item->type);
	out_char(p->out, '\n');
	if (description && item->pmu)
		description = arena_printf(p->scratch, "%s%s Unit: %s", description,
					   name_ends_with(description, ".") ? "" : ".", item->pmu);
	write_bracketed(p, description);
	if (p->style->details && item->encoding) {
		out_spaces(p->out, INDENT);
		write_wrapped(p, item->encoding);
		out_char(p->out, '\n');
	}
}

static void write_group(struct page *p, const struct perf_item *item)
{
	if (item->shows_name)
		out_char(p->out, '\n');
	out_text(p->out, item->heading);
	if (item->shows_name)
		out_char(p->out, ':');
	if (item->group_description && p->style->descriptions) {
		out_raw(p->out, " [");
		out_text(p->out, item->group_description);
		out_char(p->out, ']');
	}
	out_char(p->out, '\n');
}

static void write_metric(struct page *p, const struct perf_item *item)
{
	if (!p->group && item->shows_group)
		out_raw(p->out, item->shows_name ? "\nMetric Groups:\n" : "\nMetric Groups:\n\n");
	else if (!p->group)
		out_raw(p->out, "\nMetrics:\n\n");
	if (item->shows_group && !same(item->heading, p->group))
		write_group(p, item);
	p->group = item->heading;
	if (!item->shows_name)
		return;
	out_raw(p->out, "  ");
	out_text(p->out, item->name);
	out_char(p->out, '\n');
	write_bracketed(p, description_of(p, item));
	if (p->style->details) {
		write_bracketed(p, item->entry->field[FIELD_EXPR]);
		write_bracketed(p, item->entry->field[FIELD_THRESHOLD]);
	}
}

/* A hybrid CPU has a metric for each core type, and one name for both. The last is shown. */
static bool is_same_metric(const struct perf_item *a, const struct perf_item *b)
{
	return !b->type && same(a->name, b->name) && same(a->heading, b->heading);
}

static void write_text(struct page *p, perf_items items)
{
	EACH(item, items) {
		if (item->type)
			write_event(p, item);
		else if (item + 1 == items.at + items.count || !is_same_metric(item, item + 1))
			write_metric(p, item);
		arena_reset(p->scratch);
	}
}

static void write_word(struct out *out, const char *word)
{
	out_text(out, word);
	out_char(out, ' ');
}

static void write_names(struct arena *arena, struct page *p, perf_items items)
{
	struct map metrics = { 0 };

	EACH(item, items) {
		if (item->type) {
			write_word(p->out, item->name);
			continue;
		}
		if (item->shows_group && !same(item->heading, p->group))
			write_word(p->out, p->group = item->heading);
		if (item->shows_name && map_add(arena, &metrics, item->name))
			write_word(p->out, item->name);
	}
	out_char(p->out, '\n');
}

static void member(struct json_writer *w, const char *key, const char *value)
{
	if (!value)
		return;
	json_wrap(w, "\n\t");
	json_put_text(w, key, value);
}

static void write_event_members(struct json_writer *w, const struct perf_item *item)
{
	const struct entry *entry = item->heading ? item->entry : NULL;

	member(w, "Unit", item->pmu);
	member(w, "Topic", item->heading);
	member(w, "EventName", item->name);
	member(w, "EventAlias", item->alias);
	member(w, "ScaleUnit", entry ? entry->field[FIELD_SCALE_UNIT] : NULL);
	member(w, "EventType", item->type);
	member(w, "Deprecated", entry ? entry->field[FIELD_DEPRECATED] : NULL);
	member(w, "BriefDescription", item->brief);
	member(w, "PublicDescription", item->at_length);
	member(w, "Encoding", item->encoding);
}

static void write_metric_members(struct json_writer *w, const struct perf_item *item)
{
	const char *const *field = item->entry->field;

	member(w, "MetricGroup", item->heading);
	member(w, "MetricName", item->name);
	member(w, "MetricExpr", field[FIELD_EXPR]);
	member(w, "MetricThreshold", field[FIELD_THRESHOLD]);
	member(w, "ScaleUnit", field[FIELD_SCALE_UNIT]);
	member(w, "BriefDescription", item->brief);
	member(w, "PublicDescription", item->at_length);
	member(w, "Unit", or_else(field[FIELD_PMU], CORE_PMU));
}

static void write_json(struct out *out, perf_items items)
{
	struct json_writer w = { .out = out, .spacing = SPACING_AFTER };

	json_open_array(&w, NULL);
	EACH(item, items) {
		json_wrap(&w, "\n");
		json_open_object(&w, NULL);
		if (item->type)
			write_event_members(&w, item);
		else
			write_metric_members(&w, item);
		json_wrap(&w, "\n");
		json_close(&w);
	}
	json_wrap(&w, "\n");
	json_close(&w);
}

void render_perf_listing(struct arena *arena, struct out *out, perf_items items,
			 const struct listing_style *style)
{
	struct page page = { .scratch = arena_child(arena), .out = out, .style = style };

	if (style->json)
		write_json(out, items);
	else if (style->names_only)
		write_names(arena, &page, items);
	else
		write_text(&page, items);
}
