/* perf's text, to the column, for the programs that parse it. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "render/rows.h"

#define NANOSECONDS 1000000000u

enum {
	COUNT_WIDTH = 18,
	LEAST_UNIT_WIDTH = 4,
	EVENT_WIDTH = 32,
	CGROUP_WIDTH = 16,
	VALUE_WIDTH = 8,
	METRIC_WIDTH = 38, /* from " # " to the end of the label */
	HEADING_WIDTH = 21,
	COLUMN_WIDTH = 20, /* under --metric-only */
	TASK_NAME_WIDTH = 16,
	TASK_ID_WIDTH = 7,
	HEADER_EVERY = 26,
	PERCENT_A_MARK = 5, /* in the bars of --table */
	LONGEST_BAR = 200,
};

static const struct {
	const char *kind;
	int width;
} label_widths[] = {
	{ "cpu", 6 },	 { "core", 18 }, { "cluster", 20 }, { "cache", 22 },   { "die", 12 },
	{ "socket", 6 }, { "node", 6 },	 { "thread", 24 },  { "process", 24 },
};

static int label_width(const struct bucket_kind *kind)
{
	for (size_t i = 0; i < LENGTH(label_widths); i++)
		if (same(label_widths[i].kind, kind->name))
			return label_widths[i].width;
	return 0;
}

static int unit_width(const struct renderer *r)
{
	size_t width = LEAST_UNIT_WIDTH;

	EACH(row, r->graph->perf_rows)
		if (row->tally && *row->tally->unit)
			width = MAX(width, text_width(row->tally->unit));
	return (int)width;
}

/* The name is to the left of the last '-', and the id to its right. */
static void write_task(struct renderer *r, const char *label)
{
	const char *dash = strrchr(label, '-');

	out_column(r->out, arena_text(r->scratch, label, (size_t)(dash - label)), -TASK_NAME_WIDTH);
	out_column(r->out, dash, 1 + TASK_ID_WIDTH);
}

static void write_start(struct renderer *r, const struct results *results,
			const struct bucket *bucket, unsigned readings)
{
	const struct bucket_kind *kind = bucket->kind ? bucket->kind : results->kind;

	if (results->is_interval)
		out_printf(r->out, "%6llu.%09llu ",
			   (unsigned long long)(results->time / NANOSECONDS),
			   (unsigned long long)(results->time % NANOSECONDS));
	if (!bucket->label)
		return;
	if (kind->basis == BUCKETS_OF_THREADS && strchr(bucket->label, '-'))
		write_task(r, bucket->label);
	else
		out_column(r->out, bucket->label, label_width(kind));
	out_char(r->out, ' ');
	if (results->kind->shows_readings)
		out_printf(r->out, "%4u ", readings);
}

static void write_cgroup(struct renderer *r, const struct bucket *bucket)
{
	if (!r->options.has_cgroups)
		return;
	out_char(r->out, ' ');
	out_column(r->out, or_else(bucket->cgroup, ""), CGROUP_WIDTH);
}

static void write_count(struct renderer *r, const struct result_row *row)
{
	const struct tally *tally = row->tally;
	double number = count_number(tally, row->count);

	if (count_absence(row->count))
		out_printf(r->out, "%*s ", COUNT_WIDTH, count_absence(row->count));
	else
		out_printf(r->out, r->options.grouped_digits ? "%'*.*f " : "%*.*f ", COUNT_WIDTH,
			   count_decimals(tally), number);
	out_column(r->out, tally->unit, unit_width(r));
	out_char(r->out, ' ');
	out_column(r->out, row->name, EVENT_WIDTH);
	write_cgroup(r, row->bucket);
}

/* As far as the count and its name would have gone. */
static void write_indent(struct renderer *r, const struct result_row *row)
{
	out_spaces(r->out, COUNT_WIDTH + 1 + unit_width(r) + 1 + EVENT_WIDTH);
	if (r->options.has_cgroups)
		out_spaces(r->out, 1 + CGROUP_WIDTH);
	if (row->is_further && row->results->kind->is_one_cpu)
		out_spaces(r->out, VALUE_WIDTH);
}

static const char *value_text(struct renderer *r, const struct output *output,
			      const struct metric_value *value)
{
	if (value->reason)
		return arena_printf(r->scratch, "%*s", VALUE_WIDTH, "nan");
	return arena_printf(r->scratch, "%*.*f", VALUE_WIDTH, perf_decimals(output), value->value);
}

static void write_value(struct renderer *r, const char *text, enum threshold threshold)
{
	if (r->options.colour && threshold)
		out_printf(r->out, "\033[%dm%s\033[m", threshold == THRESHOLD_BAD ? 31 : 32, text);
	else
		out_raw(r->out, text);
}

static void write_metric(struct renderer *r, const struct result_row *row)
{
	const char *text = value_text(r, row->output, row->value);

	out_raw(r->out, " # ");
	write_value(r, text, row->value->threshold);
	out_char(r->out, ' ');
	out_column(r->out, r->labels[output_index(r, row->output)],
		   MAX(METRIC_WIDTH - (ptrdiff_t)(strlen(" # ") + strlen(text) + 1), 0));
}

static void write_spread(struct renderer *r, double spread)
{
	out_printf(r->out, "  ( +-%6.2f%% )", 100 * spread);
}

static void write_row(struct renderer *r, const struct result_row *row)
{
	const struct count *count = row->count;

	write_start(r, row->results, row->bucket, count ? count->readings : 0);
	if (row->tally)
		write_count(r, row);
	else if (row->heading)
		out_column(r->out, row->heading, -HEADING_WIDTH);
	else
		write_indent(r, row);
	if (row->output)
		write_metric(r, row);
	else
		out_spaces(r->out, METRIC_WIDTH);
	if (count && row->is_last && count->spread > 0)
		write_spread(r, count->spread);
	if (count && row->is_last && count_coverage(count) < FULL_COVERAGE)
		out_printf(r->out, "  (%.2f%%)", 100 * count_coverage(count));
	out_char(r->out, '\n');
}

static void write_column_names(struct renderer *r)
{
	column_list columns = columns_of(r, NULL, 0);

	if (r->options.has_cgroups)
		out_spaces(r->out, 1 + CGROUP_WIDTH);
	EACH(column, columns) {
		out_column(r->out, r->labels[output_index(r, column->output)], -COLUMN_WIDTH);
		out_char(r->out, ' ');
	}
	out_char(r->out, '\n');
}

static void write_columns(struct renderer *r, const struct results *results, size_t bucket)
{
	column_list columns = columns_of(r, results, bucket);

	write_start(r, results, &results->buckets.at[bucket], bucket_readings(results, bucket));
	write_cgroup(r, &results->buckets.at[bucket]);
	EACH(column, columns) {
		const char *label = r->labels[output_index(r, column->output)];
		const char *text =
			column->value ? value_text(r, column->output, column->value) : "";

		out_spaces(r->out, (ptrdiff_t)MAX(text_width(label), COLUMN_WIDTH) -
					   (ptrdiff_t)strlen(text));
		if (column->value)
			write_value(r, text, column->value->threshold);
	}
	out_char(r->out, '\n');
}

static void write_interval_header(struct renderer *r, const struct bucket_kind *kind)
{
	if (r->options.clear)
		out_raw(r->out, "\033[H\033[2J\n");
	out_raw(r->out, "#           time ");
	if (kind->basis == BUCKETS_OF_THREADS) {
		write_task(r, "comm-pid");
		out_char(r->out, ' ');
	} else if (kind->id != BY_MACHINE) {
		out_printf(r->out, "%-*s ", label_width(kind), kind->name);
	}
	if (kind->shows_readings)
		out_raw(r->out, "ctrs ");
	if (r->options.metric_only)
		write_column_names(r);
	else
		out_printf(r->out, "%*s %*s events\n", COUNT_WIDTH, "counts", unit_width(r),
			   "unit");
}

static void write_title(struct renderer *r, const struct results *results)
{
	out_raw(r->out, "\n Performance counter stats for ");
	out_text(r->out, r->options.title);
	if (r->options.has_repeats)
		out_printf(r->out, " (%u runs)", results->runs);
	out_raw(r->out, ":\n\n");
	if (!r->options.metric_only)
		return;
	out_spaces(r->out, label_width(results->kind) + 1);
	write_column_names(r);
}

static void write_runs(struct renderer *r, const struct results *results)
{
	out_raw(r->out, "       # Table of individual measurements:\n");
	EACH(elapsed, results->elapsed_by_run) {
		double distance = *elapsed - results->times.elapsed;
		double marks = *elapsed > 0 ? 100 * fabs(distance) / *elapsed / PERCENT_A_MARK : 0;

		out_printf(r->out, "%*.9f (%+.9f) ", COUNT_WIDTH, *elapsed, distance);
		for (int i = 0; i <= (int)MIN(marks, LONGEST_BAR); i++)
			out_char(r->out, '#');
		out_char(r->out, '\n');
	}
	out_raw(r->out, "\n       # Final result:\n");
}

static void write_times(struct renderer *r, const struct results *results)
{
	const struct run_times *times = &results->times;

	if (r->graph->perf_rows.count)
		out_char(r->out, '\n');
	if (r->options.table)
		write_runs(r, results);
	out_printf(r->out, "%*.9f ", COUNT_WIDTH, times->elapsed);
	if (r->options.has_repeats)
		out_printf(r->out, "+- %.9f ", results->elapsed_error);
	out_raw(r->out, "seconds time elapsed");
	if (r->options.has_repeats && results->elapsed_error > 0)
		write_spread(r, results->elapsed_error / times->elapsed);
	out_raw(r->out, "\n\n");
	if (times->has_usage && !results->usage_is_not_targets && !r->options.no_usage &&
	    !r->options.has_repeats)
		out_printf(r->out, "%*.9f seconds user\n%*.9f seconds sys\n\n\n", COUNT_WIDTH,
			   times->user, COUNT_WIDTH, times->system);
}

static bool is_crowded_out(const struct count *count)
{
	return count->state != COUNT_IDLE && count->state != COUNT_ELSEWHERE &&
	       same(count_absence(count), "<not counted>");
}

static bool lacks_counters(const struct renderer *r, const struct results *results)
{
	EACH(row, r->graph->perf_rows) {
		if (!row->tally || !row->tally->events.count ||
		    row->tally->events.at[0]->pmu->kind != PMU_CORE)
			continue;
		for (size_t bucket = 0; bucket < results->buckets.count; bucket++)
			if (is_crowded_out(results_count(results, bucket, row->tally)))
				return true;
	}
	return false;
}

static void write_block(struct renderer *r, const struct results *results)
{
	if (results->is_interval && (r->blocks % HEADER_EVERY == 0 || r->options.clear))
		write_interval_header(r, results->kind);
	if (!r->options.has_intervals)
		write_title(r, results);
	if (!r->options.metric_only)
		rows_write(r, results, write_row);
	for (size_t bucket = 0; r->options.metric_only && bucket < results->buckets.count; bucket++)
		if (bucket_has_metrics(results, bucket) || !r->graph->outputs.count)
			write_columns(r, results, bucket);
	if (results->is_interval)
		return;
	write_times(r, results);
	if (r->options.watchdog_on && lacks_counters(r, results))
		out_raw(r->out, "Some events weren't counted. Try disabling the NMI watchdog:\n"
				"\techo 0 > /proc/sys/kernel/nmi_watchdog\n"
				"\tperf stat ...\n"
				"\techo 1 > /proc/sys/kernel/nmi_watchdog\n");
}

static void leave_locale(void *locale)
{
	uselocale(LC_GLOBAL_LOCALE);
	freelocale(locale);
}

/* Alone of all the formats, it has the decimal mark and the groups of the user's locale. */
void render_perf_text(struct renderer *r, const struct results *results)
{
	locale_t users = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);

	if (users) {
		arena_defer(r->scratch, leave_locale, users);
		uselocale(users);
	}
	write_block(r, results);
}
