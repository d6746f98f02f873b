#include <math.h>

#include "base/text.h"
#include "render/html.h"
#include "render/rows.h"
#include "result/topdown.h"

enum {
	MAX_POINTS = 256,
	MAX_LINES = 8
};
enum {
	WIDTH = 420,
	HEIGHT = 130,
	LEFT = 64,
	TOP = 8,
	BOTTOM = 20,
	RIGHT = 8
};

struct point {
	double sum;
	unsigned count;
	bool in_doubt;
};

/* A line for each of the first buckets, of each output and then each shown count. */
struct timeline {
	size_t lines, buckets, points;
	unsigned stride, filled; /* intervals in a point, and in the last so far */
	uint64_t last_time;
	double times[MAX_POINTS];
	struct point (*line)[MAX_POINTS];
};

struct timeline *timeline_new(struct arena *arena, const struct results *shape)
{
	struct timeline *t = NEW(arena, struct timeline);

	t->buckets = MIN(shape->buckets.count, MAX_LINES);
	t->lines = t->buckets * (shape->graph->outputs.count + shape->graph->shown.count);
	t->line = arena_alloc(arena, t->lines, sizeof(*t->line));
	t->stride = 1;
	return t;
}

static void halve(struct timeline *t)
{
	for (size_t p = 0; p < MAX_POINTS / 2; p++) {
		t->times[p] = t->times[2 * p + 1];
		for (size_t i = 0; i < t->lines; i++) {
			const struct point *pair = &t->line[i][2 * p];

			t->line[i][p] =
				(struct point){ .sum = pair[0].sum + pair[1].sum,
						.count = pair[0].count + pair[1].count,
						.in_doubt = pair[0].in_doubt || pair[1].in_doubt };
		}
	}
	for (size_t i = 0; i < t->lines; i++)
		memset(&t->line[i][MAX_POINTS / 2], 0, sizeof(*t->line) / 2);
	t->points = MAX_POINTS / 2;
	t->stride *= 2;
}

static bool is_level(const struct tally *tally)
{
	return tally->events.count && tally->events.at[0]->use.is_level;
}

static void add_point(struct point *point, double value, bool present, bool in_doubt)
{
	if (!present)
		return;
	point->sum += value;
	point->count++;
	point->in_doubt |= in_doubt;
}

static double mean_of(const struct point *point)
{
	return point->sum / MAX(point->count, 1);
}

void timeline_add(struct timeline *t, const struct results *interval)
{
	const struct graph *graph = interval->graph;
	double seconds = (double)(interval->time - MIN(t->last_time, interval->time)) * 1e-9;
	size_t line = 0, at;

	if (!t->filled && t->points == MAX_POINTS)
		halve(t);
	if (!t->filled)
		t->points++;
	t->filled = (t->filled + 1) % t->stride;
	at = t->points - 1;
	assert(at < MAX_POINTS);
	t->last_time = interval->time;
	t->times[at] = (double)interval->time * 1e-9;
	EACH(output, graph->outputs) {
		for (size_t b = 0; b < t->buckets; b++) {
			const struct metric_value *value = results_value(interval, b, output);

			add_point(&t->line[line++][at], value->value, !value->reason, value->doubt);
		}
	}
	EACH(shown, graph->shown) { /* as rates, since the last interval is a short one */
		for (size_t b = 0; b < t->buckets; b++) {
			const struct count *count = results_count(interval, b, shown->tally);

			add_point(&t->line[line++][at],
				  count_number(shown->tally, count) /
					  (is_level(shown->tally) ? 1 : seconds),
				  seconds > 0 && (count->state == COUNT_GOOD ||
						  count->state == COUNT_IDLE),
				  count->doubt);
		}
	}
}

static double x_of(const struct timeline *t, size_t point)
{
	return LEFT + (WIDTH - LEFT - RIGHT) * t->times[point] / MAX(t->times[t->points - 1], 1e-9);
}

static double y_of(const struct point *point, double low, double high)
{
	return TOP + (HEIGHT - TOP - BOTTOM) * (high - mean_of(point)) / (high - low);
}

/* Returns whether there were any. */
static bool ring_doubts(struct out *out, const struct timeline *t, const struct point *line,
			double low, double high)
{
	bool any = false;

	for (size_t p = 0; p < t->points; p++) {
		if (line[p].in_doubt)
			out_printf(out, "<circle class=doubt cx=%.1f cy=%.1f r=4></circle>",
				   x_of(t, p), y_of(&line[p], low, high));
		any |= line[p].in_doubt;
	}
	return any;
}

static void write_line(struct out *out, const struct timeline *t, const struct point *line,
		       double low, double high)
{
	bool drawing = false;

	for (size_t p = 0; p < t->points; p++) {
		double x = x_of(t, p), y = y_of(&line[p], low, high);

		if (line[p].count)
			out_printf(out, drawing ? "L%.1f %.1f" : "M%.1f %.1fh0.1", x, y);
		drawing = line[p].count;
	}
}

/* Three digits and no exponent, such as "94k", "1.25G" or "0.0031". */
static const char *axis_text(struct arena *arena, double value)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	size_t prefix = 0, length;
	int decimals = 0;
	const char *text;

	for (; fabs(value) >= 999.5 && prefix + 1 < LENGTH(prefixes); prefix++)
		value /= 1000;
	for (double size = fabs(value); size < 100 && decimals < 9; size *= 10)
		decimals++;
	text = fixed_text(arena, value, decimals, false);
	length = strlen(text);
	while (decimals && text[length - 1] == '0')
		length--;
	length -= text[length - 1] == '.';
	return arena_printf(arena, "%.*s%s", (int)length, text, prefixes[prefix]);
}

struct charts {
	struct renderer *r;
	const struct results *total;
	const struct timeline *t;
	size_t first;		 /* the line of the next chart's first bucket */
	strings zeros, absences; /* the names of those that would show nothing */
};

struct extent {
	double low, high;
	bool has_points;
};

static struct extent extent_of(const struct timeline *t, size_t first)
{
	struct extent extent = { 0 };

	assert(first + t->buckets <= t->lines);
	for (size_t i = first; i < first + t->buckets; i++) {
		for (size_t p = 0; p < t->points; p++) {
			extent.low = MIN(extent.low, mean_of(&t->line[i][p]));
			extent.high = MAX(extent.high, mean_of(&t->line[i][p]));
			extent.has_points |= t->line[i][p].count > 0;
		}
	}
	return extent;
}

static void write_chart(const struct charts *c, struct extent extent, const char *name,
			const char *unit)
{
	const struct results *total = c->total;
	const struct timeline *t = c->t;
	struct arena *arena = c->r->scratch;
	struct out *out = c->r->out;
	double low = extent.low, high = extent.high;
	bool in_doubt = false;

	out_raw(out, "<figure><figcaption>");
	out_html(out, name);
	out_raw(out, " <span class=dim>");
	out_html(out, unit);
	out_printf(
		out,
		"</span></figcaption><svg viewBox='0 0 %d %d' role=img><path class=axis d='M%d %dV%dH%d'/>",
		WIDTH, HEIGHT, LEFT, TOP, HEIGHT - BOTTOM, WIDTH - RIGHT);
	out_printf(
		out,
		"<g text-anchor=end><text x=%d y=%d>%s</text><text x=%d y=%d>%s</text><text x=%d y=%d>%s s</text></g>",
		LEFT - 6, TOP + 8, axis_text(arena, high), LEFT - 6, HEIGHT - BOTTOM,
		axis_text(arena, low), WIDTH - RIGHT, HEIGHT - 5,
		axis_text(arena, t->times[t->points - 1]));
	for (size_t b = 0; b < t->buckets; b++) {
		out_printf(out, "<path class=line style='stroke:var(--c%zu)' d='", b);
		write_line(out, t, t->line[c->first + b], low, high);
		out_raw(out, "'><title>");
		out_html(out, or_else(total->buckets.at[b].label,
				      or_else(total->buckets.at[b].cgroup, name)));
		out_raw(out, "</title></path>");
		in_doubt |= ring_doubts(out, t, t->line[c->first + b], low, high);
	}
	out_raw(out, "</svg>");
	if (in_doubt)
		out_raw(out, "<span class=doubt>Ringed points are in doubt.</span>");
	out_raw(out, "</figure>\n");
}

static void add_chart(struct charts *c, const char *name, const char *unit, double least_top)
{
	struct extent extent = extent_of(c->t, c->first);

	if (!extent.has_points) {
		PUSH(c->r->scratch, c->absences, name);
	} else if (extent.low == extent.high) {
		PUSH(c->r->scratch, c->zeros, name);
	} else {
		extent.high = MAX(extent.high * 1.1, least_top);
		write_chart(c, extent, name, unit);
	}
}

static void write_names(struct renderer *r, const char *open, strings names)
{
	if (names.count)
		html_element(r->out, open, text_join(r->scratch, names, ", "), ".</p>\n");
}

void render_charts(struct renderer *r, const struct results *total, const struct timeline *t)
{
	struct charts c = { .r = r, .total = total, .t = t };

	if (!t || t->points < 2) {
		out_raw(r->out,
			"<p class=dim>Record with <code>-I</code> to see each number over time.</p>\n");
		return;
	}
	for (size_t b = 0; t->buckets > 1 && b < t->buckets; b++) {
		out_printf(r->out, "<span class=key style='color:var(--c%zu)'>", b);
		out_html(r->out, or_else(total->buckets.at[b].label,
					 or_else(total->buckets.at[b].cgroup, "")));
		out_raw(r->out, "</span>");
	}
	if (t->buckets < total->buckets.count)
		out_printf(r->out, "<span class=dim>(the first %zu of %zu)</span>", t->buckets,
			   total->buckets.count);
	out_raw(r->out, "<div class=charts>\n");
	EACH(output, r->graph->outputs) {
		add_chart(&c, metric_full_name(r->scratch, output->metric), output->metric->unit,
			  is_topdown_share(output) ? 100 : 0);
		c.first += t->buckets;
	}
	EACH(shown, r->graph->shown) {
		if (shown->asked)
			add_chart(&c, shown->tally->name,
				  arena_printf(r->scratch, "%s%s", shown->tally->unit,
					       is_level(shown->tally) ? "" : "/s"),
				  0);
		c.first += t->buckets;
	}
	out_raw(r->out, "</div>\n");
	write_names(r, "<p class=dim>Zero throughout: ", c.zeros);
	write_names(r, "<p class=dim>No value in any interval: ", c.absences);
}
