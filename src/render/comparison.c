#include "render/comparison.h"

#include <math.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/wording.h"
#include "render/render.h"

static const char *mean_text(struct arena *arena, const struct series *series)
{
	char room[NUMBER_ROOM];
	int decimals = 5;

	if (!series->count)
		return "n/a";
	if (fabs(series->mean) >= 1000)
		decimals = 0;
	else if (fabs(series->mean) >= 1)
		decimals = 2;
	return text_copy(arena, format_fixed(room, series->mean, decimals, false));
}

static const char *change_text(struct arena *arena, const struct compared *row)
{
	struct change change = comparison_change(row);

	if (change.reason)
		return reason_text(arena, change.reason);
	if (!change.has_interval)
		return arena_printf(arena, "%+.1f%% (one run gives no interval)",
				    100 * change.share);
	if (!change.significant)
		return "no significant change";
	return arena_printf(arena, "%+.1f%% [%+.1f%%, %+.1f%%]", 100 * change.share,
			    100 * change.low, 100 * change.high);
}

static const char *row_title(struct arena *arena, const struct compared *row)
{
	return *row->unit ? arena_printf(arena, "%s (%s)", row->name, row->unit) : row->name;
}

static void write_text(struct out *out, const struct comparison *c, const char *const titles[2])
{
	ptrdiff_t width = 0;

	for (int side = 0; side < 2; side++) {
		out_printf(out, "%c: ", 'A' + side);
		out_text(out, titles[side]);
		out_printf(out, " (%u run%s)\n", c->runs[side], plural(c->runs[side]));
	}
	EACH(row, c->rows)
		width = MAX(width, (ptrdiff_t)text_width(row_title(c->arena, *row)));
	out_char(out, '\n');
	out_spaces(out, width);
	out_printf(out, " %12s %12s  change [95%% interval]\n", "A", "B");
	EACH(row, c->rows) {
		out_column(out, row_title(c->arena, *row), width);
		out_printf(out, " %12s %12s  ", mean_text(c->arena, &(*row)->side[0]),
			   mean_text(c->arena, &(*row)->side[1]));
		out_text(out, change_text(c->arena, *row));
		out_char(out, '\n');
	}
}

static void write_markdown(struct out *out, const struct comparison *c, const char *const titles[2])
{
	for (int side = 0; side < 2; side++) {
		out_printf(out, "- **%c**: ", 'A' + side);
		out_markdown(out, titles[side]);
		out_printf(out, " (%u run%s)\n", c->runs[side], plural(c->runs[side]));
	}
	out_raw(out, "\n| Name | A | B | Change [95% interval] |\n|---|--:|--:|---|\n");
	EACH(row, c->rows) {
		out_raw(out, "| ");
		out_markdown(out, row_title(c->arena, *row));
		out_printf(out, " | %s | %s | ", mean_text(c->arena, &(*row)->side[0]),
			   mean_text(c->arena, &(*row)->side[1]));
		if (comparison_change(*row).reason)
			out_markdown(out, change_text(c->arena, *row));
		else
			out_raw(out, change_text(c->arena, *row));
		out_raw(out, " |\n");
	}
}

static void put_number(struct json_writer *w, const char *key, double value, bool present)
{
	if (present)
		json_put_real(w, key, value);
	else
		json_put_null(w, key);
}

static void write_json_row(struct arena *arena, struct json_writer *w, const struct compared *row)
{
	struct change change = comparison_change(row);

	json_open_object(w, NULL);
	json_put_text(w, "name", row->name);
	json_put_text(w, "unit", row->unit);
	put_number(w, "a", row->side[0].mean, row->side[0].count);
	put_number(w, "b", row->side[1].mean, row->side[1].count);
	put_number(w, "change_percent", 100 * change.share, !change.reason);
	put_number(w, "low_percent", 100 * change.low, change.has_interval);
	put_number(w, "high_percent", 100 * change.high, change.has_interval);
	if (change.has_interval)
		json_put_bool(w, "significant", change.significant);
	else
		json_put_null(w, "significant");
	json_put_text(w, "reason", reason_text(arena, change.reason));
	json_put_text(w, "reason_code", reason_code_name(change.reason));
	json_close(w);
}

static void write_json(struct out *out, const struct comparison *c, const char *const titles[2])
{
	struct json_writer w = { .out = out, .spacing = SPACING_AFTER };

	json_open_object(&w, NULL);
	json_put_text(&w, "schema", "hwmetric-compare");
	json_put_int(&w, "version", SCHEMA_VERSION);
	for (int side = 0; side < 2; side++) {
		json_wrap(&w, "\n ");
		json_open_object(&w, side ? "b" : "a");
		json_put_u64(&w, "runs", c->runs[side]);
		json_put_text(&w, "title", titles[side]);
		json_close(&w);
	}
	json_wrap(&w, "\n ");
	json_open_array(&w, "results");
	EACH(row, c->rows) {
		json_wrap(&w, "\n  ");
		write_json_row(c->arena, &w, *row);
	}
	json_close(&w);
	json_close(&w);
}

void render_comparison(struct out *out, const struct comparison *c, const char *const titles[2],
		       enum comparison_format format)
{
	if (format == COMPARISON_JSON)
		write_json(out, c, titles);
	else if (format == COMPARISON_MARKDOWN)
		write_markdown(out, c, titles);
	else
		write_text(out, c, titles);
}
