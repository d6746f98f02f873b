/* The functions of a profile that lose the most, each with its hot lines and what to try. */
#include "base/file.h"
#include "base/text.h"
#include "render/profile.h"
#include "render/rows.h"
#include "symbols/demangle.h"

enum {
	PAGE_WIDTH = 80,
	LINE_INDENT = 3,
	LINE_SHARE_WIDTH = 4,
	MOST_PLACE_WIDTH = 44,
};

static const char *percent(struct arena *arena, double share)
{
	char room[NUMBER_ROOM];

	return arena_printf(arena, "%s%%", format_fixed(room, 100 * share, 0, false));
}

const char *hotspot_text(struct arena *arena, const struct profile_table *table,
			 const struct hotspot *hotspot)
{
	const struct profile_row *row = &table->rows[hotspot->bucket];
	const char *cgroup = table->results->buckets.at[hotspot->bucket].cgroup;
	const char *text = arena_printf(arena, "(%s%s%s) has %s of %s", row->function->module,
					cgroup ? ", in " : "", or_else(cgroup, ""),
					percent(arena, row->share), lead_name(table));

	if (!hotspot->tree)
		return text;
	return arena_printf(arena, "%s, and loses %s of all the time%s%s", text,
			    percent(arena, hotspot->lost), hotspot->is_focused ? " to " : "",
			    hotspot->is_focused ? table->focus : "");
}

static void write_heading(struct renderer *r, const struct profile_table *table,
			  const struct hotspot *hotspot)
{
	const char *name = text_to_fit(r->scratch, table->rows[hotspot->bucket].function->name,
				       PAGE_WIDTH - 2, false);

	out_char(r->out, '\n');
	text_colour(r, COLOUR_BOLD);
	out_paragraph(
		r->out, " ", LINE_INDENT,
		arena_printf(r->scratch, "%s %s", name, hotspot_text(r->scratch, table, hotspot)));
	text_colour(r, COLOUR_OFF);
}

const struct node *node_to_name(const struct topdown *tree)
{
	if (tree->bottleneck)
		return tree->bottleneck;
	if (!tree->verdict || tree->verdict->code != REASON_NO_STALL)
		return NULL;
	EACH(node, tree->nodes)
		if (is_useful_work((*node)->output) && (*node)->value->threshold == THRESHOLD_BAD)
			return *node;
	return NULL;
}

const char *verdict_text(struct arena *arena, const struct topdown *tree)
{
	const struct node *node = node_to_name(tree);
	const char *path;

	if (!node && !tree->verdict)
		return NULL;
	if (!node)
		return arena_printf(arena, "No bottleneck is named: %s",
				    reason_text(arena, tree->verdict));
	path = arena_printf(arena, "%s, %s%% of its slots", node->output->metric->name,
			    cell_of_metric(arena, node->value).text);
	for (const struct node *above = node->parent; above; above = above->parent)
		path = arena_printf(arena, "%s > %s", above->output->metric->name, path);
	return arena_printf(arena, "%s%s%s: %s", tree->bottleneck ? "Bottleneck" : "No stall",
			    tree->pmu ? " on " : "", or_else(tree->pmu, ""), path);
}

static void write_verdict(struct renderer *r, const struct topdown *tree)
{
	const char *text = verdict_text(r->scratch, tree);

	if (text)
		out_paragraph(r->out, "   ", LINE_INDENT, text);
}

static const char *place_text(struct renderer *r, const struct profile_place *place)
{
	const struct source_frame *frame = &place->frames.at[0];
	const char *text = arena_printf(r->scratch, "%s:%u", file_name(frame->file), frame->line);

	text = text_to_fit(r->scratch, text, MOST_PLACE_WIDTH, true);
	if (place->frames.count > 1)
		text = arena_printf(r->scratch, "%s in %s", text,
				    name_briefly(r->scratch, frame->function));
	return text_to_fit(r->scratch, text, MOST_PLACE_WIDTH, false);
}

static const char *without_tabs(struct arena *arena, const char *text)
{
	char *copy = text_copy(arena, text);

	for (char *c = strchr(copy, '\t'); c; c = strchr(c, '\t'))
		*c = ' ';
	return copy;
}

static void write_lines(struct renderer *r, hot_line_list lines)
{
	size_t width = 0, room;

	EACH(line, lines)
		width = MAX(width, text_width(place_text(r, line->place)));
	room = PAGE_WIDTH - LINE_INDENT - LINE_SHARE_WIDTH - 2 - width - 2;
	EACH(line, lines) {
		const char *source = line->place->text;

		out_spaces(r->out, LINE_INDENT);
		out_column(r->out, percent(r->scratch, line->share), -LINE_SHARE_WIDTH);
		out_spaces(r->out, 2);
		out_column(r->out, place_text(r, line->place), source ? (ptrdiff_t)width + 2 : 0);
		if (source) {
			text_colour(r, COLOUR_DIM);
			out_text(r->out, text_to_fit(r->scratch, without_tabs(r->scratch, source),
						     room, false));
			text_colour(r, COLOUR_OFF);
		}
		out_char(r->out, '\n');
	}
}

void render_hotspots(struct renderer *r, const struct profile_table *table, hotspot_list hotspots)
{
	struct map advised = { 0 };

	EACH(hotspot, hotspots) {
		const struct node *node = hotspot->tree ? node_to_name(hotspot->tree) : NULL;
		hot_line_list lines =
			profile_hot_lines(r->scratch, table, table->rows[hotspot->bucket].function);
		const char *advice = node ? node->output->metric->entry->field[FIELD_ADVICE] : NULL;

		if (!hotspot->tree && !lines.count) /* the table has said all there is */
			continue;
		write_heading(r, table, hotspot);
		if (hotspot->tree)
			write_verdict(r, hotspot->tree);
		write_lines(r, lines);
		if (advice && map_add(r->scratch, &advised, advice))
			out_paragraph(r->out, "   Try: ", LINE_INDENT,
				      arena_printf(r->scratch, "%s.", advice));
	}
}
