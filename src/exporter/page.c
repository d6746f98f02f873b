#include "exporter/page.h"

#include "base/text.h"
#include "base/wording.h"
#include "config.h"
#include "render/rows.h"

/* Names stay in labels: a table may call a metric anything, and a family's name may not be. */
enum family {
	METRIC_VALUE,
	METRIC_RATIO,
	METRIC_SECONDS,
	METRIC_BYTES,
	METRIC_BANDWIDTH,
	METRIC_HERTZ,
	METRIC_WATTS,
	METRIC_LOW,
	METRIC_HIGH,
	METRIC_THRESHOLD,
	METRIC_COVERAGE,
	COMMON,
	COMMON_LOW,
	COMMON_HIGH,
	EVENTS,
	EVENT_SECONDS,
	EVENT_BYTES,
	EVENT_JOULES,
	EVENT_LEVEL,
	EVENT_LEVEL_BYTES,
	EVENT_COVERAGE,
	EVENT_LOW,
	EVENT_HIGH,
	ABSENT,
	DOUBT,
	NOTES,
	FAMILIES
};

static const char *const families[FAMILIES][2] = {
	[METRIC_VALUE] = { "metric_value",
			   "A metric over the last window, in the unit of its label" },
	[METRIC_RATIO] = { "metric_ratio", "A metric over the last window, as a share of 1" },
	[METRIC_SECONDS] = { "metric_seconds", "A metric over the last window, in seconds" },
	[METRIC_BYTES] = { "metric_bytes", "A metric over the last window, in bytes" },
	[METRIC_BANDWIDTH] = { "metric_bytes_per_second",
			       "A metric over the last window, in bytes a second" },
	[METRIC_HERTZ] = { "metric_hertz", "A metric over the last window, in hertz" },
	[METRIC_WATTS] = { "metric_watts", "A metric over the last window, in watts" },
	[METRIC_LOW] = { "metric_low", "The lower end of an estimated metric's 95% interval" },
	[METRIC_HIGH] = { "metric_high", "The upper end of an estimated metric's 95% interval" },
	[METRIC_THRESHOLD] = { "metric_over_threshold", "1 if the metric was over its threshold" },
	[METRIC_COVERAGE] = { "metric_coverage_ratio",
			      "The share of the window for which the metric's inputs were counted" },
	[COMMON] = { "common",
		     "A metric over the last window, by its common name and in base units" },
	[COMMON_LOW] = { "common_low", "The lower end of an estimated common name's 95% interval" },
	[COMMON_HIGH] = { "common_high",
			  "The upper end of an estimated common name's 95% interval" },
	[EVENTS] = { "events_total", "Events, estimated for whole windows" },
	[EVENT_SECONDS] = { "event_seconds_total", "Time, estimated for whole windows" },
	[EVENT_BYTES] = { "event_bytes_total", "Bytes, estimated for whole windows" },
	[EVENT_JOULES] = { "event_joules_total", "Energy, estimated for whole windows" },
	[EVENT_LEVEL] = { "event_level", "An event that is a level rather than a count" },
	[EVENT_LEVEL_BYTES] = { "event_level_bytes", "An amount of memory" },
	[EVENT_COVERAGE] = { "event_coverage_ratio",
			     "The share of the window for which the event was counted" },
	[EVENT_LOW] = { "event_low_ratio",
			"The lower end of the last window's 95% interval, over its estimate" },
	[EVENT_HIGH] = { "event_high_ratio",
			 "The upper end of the last window's 95% interval, over its estimate" },
	[ABSENT] = { "absent", "A metric or event that has no value, with the reason" },
	[DOUBT] = { "doubt", "A metric or event whose value may well be wrong, with the reason" },
	[NOTES] = { "note", "What to know of a metric, of an event, or of all of them" },
};

struct base_unit {
	const char *unit;
	double factor;
	enum family metric, event;
};

static const struct base_unit base_units[] = {
	{ .unit = "s", .factor = 1, .metric = METRIC_SECONDS, .event = EVENT_SECONDS },
	{ .unit = "msec", .factor = 1e-3, .metric = METRIC_SECONDS, .event = EVENT_SECONDS },
	{ .unit = "ms", .factor = 1e-3, .metric = METRIC_SECONDS, .event = EVENT_SECONDS },
	{ .unit = "ns", .factor = 1e-9, .metric = METRIC_SECONDS, .event = EVENT_SECONDS },
	{ .unit = "bytes", .factor = 1, .metric = METRIC_BYTES, .event = EVENT_BYTES },
	{ .unit = "MB", .factor = 1e6, .metric = METRIC_BYTES, .event = EVENT_BYTES },
	{ .unit = "MiB", .factor = 1 << 20, .metric = METRIC_BYTES, .event = EVENT_BYTES },
	{ .unit = "MB/s", .factor = 1e6, .metric = METRIC_BANDWIDTH, .event = EVENTS },
	{ .unit = "GB/s", .factor = 1e9, .metric = METRIC_BANDWIDTH, .event = EVENTS },
	{ .unit = "GHz", .factor = 1e9, .metric = METRIC_HERTZ, .event = EVENTS },
	{ .unit = "MHz", .factor = 1e6, .metric = METRIC_HERTZ, .event = EVENTS },
	{ .unit = "W", .factor = 1, .metric = METRIC_WATTS, .event = EVENTS },
	{ .unit = "Watts", .factor = 1, .metric = METRIC_WATTS, .event = EVENTS },
	{ .unit = "Joules", .factor = 1, .metric = METRIC_VALUE, .event = EVENT_JOULES },
};

struct line {
	const char *labels;
	double value;
};

struct page {
	struct arena *arena;
	struct out *labels; /* where values are escaped, one after another */
	VEC(struct line) lines[FAMILIES];
	struct map seen, totals;
};

static struct base_unit base_unit_of(const char *unit)
{
	if (starts_with(unit, "%") || starts_with(unit, "percent"))
		return (struct base_unit){
			.unit = unit, .factor = 0.01, .metric = METRIC_RATIO, .event = EVENTS
		};
	for (size_t i = 0; i < LENGTH(base_units); i++)
		if (same_name(base_units[i].unit, unit + strspn(unit, " ")))
			return base_units[i];
	return (struct base_unit){
		.unit = unit, .factor = 1, .metric = METRIC_VALUE, .event = EVENTS
	};
}

static const char *with_label(struct page *p, const char *labels, const char *name,
			      const char *value)
{
	size_t start = p->labels->used + p->labels->flushed;

	if (!value)
		return labels;
	out_printf(p->labels, "%s%s=", *labels ? "," : "", name);
	out_label(p->labels, value);
	return arena_printf(p->arena, "%s%s", labels, out_gathered(p->labels) + start);
}

static const char *bucket_labels(struct page *p, const struct bucket_kind *kind,
				 const struct bucket *bucket)
{
	const char *place = bucket->label;

	if (kind->is_numbered)
		place = arena_printf(p->arena, "%d", bucket->id[0]);
	return with_label(p, with_label(p, "", kind->name, place), "cgroup", bucket->cgroup);
}

static void add(struct page *p, enum family family, const char *labels, double value)
{
	if (map_add(p->arena, &p->seen, arena_printf(p->arena, "%d %s", family, labels)))
		PUSH(p->arena, p->lines[family], { .labels = labels, .value = value });
}

/* `caveat` may be NULL. */
static void add_caveat(struct page *p, enum family family, const char *labels,
		       const struct reason *caveat)
{
	if (!caveat)
		return;
	labels = with_label(p, labels, "code", reason_code_name(caveat));
	add(p, family, with_label(p, labels, "reason", reason_text(p->arena, caveat)), 1);
}

/*
 * A family of its own, since another label would make new series of those that queries use. A name
 * has one series in a bucket, though two rows may carry it.
 */
static void add_common(struct page *p, const char *place, const struct output *output,
		       const char *labels, const struct metric_value *value)
{
	const struct metric *metric = output->metric;
	double factor = base_unit_of(metric->unit).factor;
	const char *name = output->common_name;

	if (metric->modifiers)
		name = arena_printf(p->arena, "%s:%s", name, metric->modifiers);
	if (!map_add(p->arena, &p->seen,
		     arena_printf(p->arena, "common %s %s %s", name, or_else(metric->pmu, ""),
				  place)))
		return;
	labels = with_label(p, labels, "common_name", name);
	add(p, COMMON, labels, value->value * factor);
	if (value->bounds.known) {
		add(p, COMMON_LOW, labels, value->bounds.low * factor);
		add(p, COMMON_HIGH, labels, value->bounds.high * factor);
	}
}

static void add_metric(struct page *p, const char *place, const struct output *output,
		       const struct metric_value *value)
{
	const struct metric *metric = output->metric;
	const char *labels =
		with_label(p, with_label(p, place, "metric", metric_title(p->arena, metric)), "pmu",
			   metric->pmu);
	struct base_unit unit = base_unit_of(metric->unit);

	if (value->reason) {
		add(p, ABSENT,
		    with_label(p, labels, "reason", reason_text(p->arena, value->reason)), 1);
		return;
	}
	add(p, unit.metric,
	    unit.metric == METRIC_VALUE ? with_label(p, labels, "unit", metric->unit) : labels,
	    value->value * unit.factor);
	if (output->common_name)
		add_common(p, place, output, labels, value);
	add(p, METRIC_COVERAGE, labels, value->coverage);
	if (value->bounds.known) {
		add(p, METRIC_LOW, labels, value->bounds.low * unit.factor);
		add(p, METRIC_HIGH, labels, value->bounds.high * unit.factor);
	}
	add_caveat(p, DOUBT, labels, value->doubt);
	add_caveat(p, NOTES, labels, metric->note);
	if (value->threshold)
		add(p, METRIC_THRESHOLD, labels, value->threshold == THRESHOLD_BAD);
}

struct total {
	double value;
	unsigned missed; /* windows since the last in which the event had a turn */
};

/* A window that has a count stands in for those before it that had no turn, or rates would sag. */
static struct total total_after(const struct total *before, const struct count *count, double value)
{
	struct total total = before ? *before : (struct total){ 0 };

	if (count->state == COUNT_NOT_COUNTED && count->enabled) {
		total.missed++;
		return total;
	}
	return (struct total){ .value = total.value + MAX(value, 0) * (1 + total.missed) };
}

static void add_event(struct page *p, struct totals *totals, const char *place,
		      const struct tally *tally, const struct count *count)
{
	const char *labels = with_label(p, place, "event", tally->name);
	struct base_unit unit = base_unit_of(or_else(tally->base_unit, tally->unit));
	double value = count->state == COUNT_GOOD ? count->value * tally->scale * unit.factor : 0;
	struct total total;

	if (map_get(&p->totals, labels)) /* a copy of the same event */
		return;
	total = total_after(map_get(&totals->by_series, labels), count, value);
	map_put(totals->arena[1], &p->totals, text_copy(totals->arena[1], labels),
		CLONE(totals->arena[1], &total));
	if (count->state != COUNT_GOOD && count->state != COUNT_IDLE) {
		add(p, ABSENT,
		    with_label(p, labels, "reason", reason_text(p->arena, count->reason)), 1);
		return;
	}
	if (tally->events.at[0]->use.is_level)
		add(p, unit.event == EVENT_BYTES ? EVENT_LEVEL_BYTES : EVENT_LEVEL, labels, value);
	else
		add(p, unit.event, labels, total.value);
	add(p, EVENT_COVERAGE, labels, MIN(count_coverage(count), 1));
	if (count->bounds.known && count->value > 0) {
		add(p, EVENT_LOW, labels, count->bounds.low / count->value);
		add(p, EVENT_HIGH, labels, count->bounds.high / count->value);
	}
	add_caveat(p, DOUBT, labels, count->doubt);
	add_caveat(p, NOTES, labels, tally->doubt);
}

static void add_bucket(struct page *p, struct totals *totals, const struct results *results,
		       size_t bucket)
{
	const char *place = bucket_labels(p, results->kind, &results->buckets.at[bucket]);

	EACH(output, results->graph->outputs)
		if (results_value(results, bucket, output)->present)
			add_metric(p, place, output, results_value(results, bucket, output));
	EACH(shown, results->graph->shown) {
		const struct count *count = results_count(results, bucket, shown->tally);

		if (count->readings || count->state == COUNT_NOT_SUPPORTED)
			add_event(p, totals, place, shown->tally, count);
	}
}

/* `results` may be NULL. */
static void add_results(struct page *p, struct totals *totals, const struct results *results)
{
	if (!results)
		return;
	for (size_t bucket = 0; bucket < results->buckets.count; bucket++)
		add_bucket(p, totals, results, bucket);
	EACH(note, *results->notes)
		add_caveat(p, NOTES, "", *note);
}

static void write_family(struct out *out, const char *name, const char *help,
			 const struct line *lines, size_t count)
{
	if (!count)
		return;
	out_printf(out, "# HELP hwmetric_%s %s.\n# TYPE hwmetric_%s %s\n", name, help, name,
		   name_ends_with(name, "_total") ? "counter" : "gauge");
	for (const struct line *line = lines; line < lines + count; line++) {
		out_printf(out, *line->labels ? "hwmetric_%s{" : "hwmetric_%s", name);
		out_raw(out, line->labels);
		out_raw(out, *line->labels ? "} " : " ");
		out_real(out, line->value);
		out_char(out, '\n');
	}
}

static void write_number(struct out *out, const char *name, const char *help, double value)
{
	write_family(out, name, help, &(struct line){ .labels = "", .value = value }, 1);
}

static bool are_namesakes(const struct shown *a, const struct shown *b)
{
	return a->asked && b->asked && same(a->tally->name, b->tally->name) &&
	       a->tally->events.count && b->tally->events.count &&
	       !same(a->tally->events.at[0]->key, b->tally->events.at[0]->key);
}

bool page_check_names(const struct graph *graph, struct error *error)
{
	EACH(a, graph->shown)
		for (const struct shown *b = graph->shown.at; b < a; b++)
			if (are_namesakes(a, b))
				return FAIL(error, ERROR_INVALID,
					    "two different events are called %s, and would share a "
					    "series; tell them apart with /name=NAME/",
					    a->tally->name);
	return true;
}

struct totals totals_new(struct arena *arena)
{
	return (struct totals){ .arena = { arena_child(arena), arena_child(arena) } };
}

void page_write(struct arena *scratch, struct out *out, const struct window *window,
		struct totals *totals)
{
	struct page p = { .arena = scratch, .labels = out_gathering(scratch) };
	const char *build = with_label(&p, with_label(&p, "", "version", HWMETRIC_VERSION), "cpuid",
				       window->cpuid);

	write_family(out, "info", "The exporter's version and the CPU's id",
		     &(struct line){ .labels = build, .value = 1 }, 1);
	write_number(out, "window_seconds", "The length of the last window", window->seconds);
	write_number(out, "windows_total", "Windows that have been counted",
		     (double)window->number);
	if (window->is_by_cgroup) {
		write_number(out, "cgroups", "Cgroups that were counted", (double)window->cgroups);
		write_number(out, "cgroups_left_out", "Cgroups whose counters could not be opened",
			     (double)window->cgroups_left_out);
	}
	add_results(&p, totals, window->of_tools);
	add_results(&p, totals, window->of_rest);
	for (enum family family = 0; family < FAMILIES; family++)
		write_family(out, families[family][0], families[family][1], p.lines[family].at,
			     p.lines[family].count);
	arena_reset(totals->arena[0]);
	*totals = (struct totals){ .arena = { totals->arena[1], totals->arena[0] },
				   .by_series = p.totals };
}
