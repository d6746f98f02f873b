/* perf's -j format: an object on each line, with a few keys more unless it is `as_perf`. */
#include "base/json_writer.h"
#include "base/text.h"
#include "render/rows.h"

static void open_row(struct json_writer *w, const struct results *results,
		     const struct bucket *bucket, unsigned readings)
{
	const struct bucket_kind *kind = bucket->kind ? bucket->kind : results->kind;

	json_open_object(w, NULL);
	if (results->is_interval)
		json_put_fixed(w, "interval", (double)results->time * 1e-9, 9);
	if (bucket->label)
		json_put_text(w, kind->name,
			      bucket->label + strlen(or_else(kind->label_prefix, "")));
	if (results->kind->shows_readings)
		json_put_u64(w, "counters", readings);
}

/* Where warnings would share the stream, the notes ride on a row, so that every line is JSON. */
static void close_row(struct renderer *r, struct json_writer *w)
{
	if (r->options.inline_notes && !r->options.as_perf) {
		strings notes = reason_texts(r->scratch, renderer_take_notes(r));

		EACH(line, r->doubt_lines)
			PUSH(r->scratch, notes, *line);
		r->doubt_lines.count = 0;
		if (notes.count)
			json_put_texts(w, "notes", notes);
	}
	json_close(w);
}

static void write_times(struct json_writer *w, const struct count *count, bool with_spread)
{
	if (with_spread)
		json_put_fixed(w, "variance", 100 * count->spread, 2);
	json_put_u64(w, "event-runtime", count->running);
	json_put_fixed(w, "pcnt-running", 100 * count_coverage(count), 2);
}

static void write_count(struct renderer *r, struct json_writer *w, const struct result_row *row)
{
	const struct count *count = row->count;

	if (count_absence(count))
		json_put_text(w, "counter-value", count_absence(count));
	else
		json_put_quoted_fixed(w, "counter-value", count_number(row->tally, count), 6);
	json_put_text(w, "unit", row->tally->unit);
	json_put_text(w, "event", or_else(row->name, row->tally->name));
	if (row->bucket->cgroup)
		json_put_text(w, "cgroup", row->bucket->cgroup);
	write_times(w, count, r->options.has_repeats);
	if (count->time_share < 1 && count->readings && !r->options.as_perf)
		json_put_fixed(w, "time-share", count->time_share, 6);
}

static void write_metric(struct renderer *r, struct json_writer *w, const struct result_row *row)
{
	const struct metric_value *value = row->value;
	const struct metric *metric = row->output->metric;

	if (value->reason)
		json_put_text(w, "metric-value", "nan");
	else
		json_put_quoted_fixed(w, "metric-value", value->value, 6);
	json_put_text(w, "metric-unit", r->labels[output_index(r, row->output)]);
	if (value->threshold)
		json_put_text(w, "metric-threshold", threshold_name(value->threshold));
	if (r->options.as_perf)
		return;
	json_put_text(w, "metric-name", metric_title(r->scratch, metric));
	if (r->options.has_repeats)
		json_put_fixed(w, "metric-variance", 100 * value->spread, 2);
	json_put_fixed(w, "coverage", value->coverage, 6);
	json_put_bool(w, "together", value->together);
	if (metric->note && !value->reason)
		json_put_text(w, "note", reason_text(r->scratch, metric->note));
}

/* A row has one reason: its metric's, or else its count's. */
static const struct reason *row_reason(const struct result_row *row)
{
	if (row->output && value_caveat(row->value))
		return value_caveat(row->value);
	if (row->tally && row->count)
		return count_caveat(row->count);
	return NULL;
}

/* These tell a doubt from an absence, and the count's from the metric's. */
static void write_doubts(struct json_writer *w, const struct result_row *row)
{
	if (row->tally && row->count && row->count->doubt)
		json_put_text(w, "counter-doubt", reason_code_name(row->count->doubt));
	if (row->output && row->value->doubt)
		json_put_text(w, "metric-doubt", reason_code_name(row->value->doubt));
}

static void write_own_keys(struct renderer *r, struct json_writer *w, const struct result_row *row)
{
	const struct reason *reason = row_reason(row);

	if (row->output)
		json_put_text(w, "pmu", r->pmus[output_index(r, row->output)]);
	else if (row->tally)
		json_put_text(w, "pmu", tally_pmu(r->scratch, row->tally));
	if (reason)
		json_put_text(w, "reason", reason_text(r->scratch, reason));
	write_doubts(w, row);
}

static void write_row(struct renderer *r, const struct result_row *row)
{
	struct json_writer w = { .out = r->out, .spacing = SPACING_PERF };
	unsigned readings = row->count ? row->count->readings : 0;
	bool as_perf = r->options.as_perf;

	if (row->heading && row->count) {
		open_row(&w, row->results, row->bucket, readings);
		write_times(&w, row->count, as_perf && r->options.has_repeats);
		json_put_text(&w, "metricgroup", row->heading);
		close_row(r, &w);
	}
	open_row(&w, row->results, row->bucket, readings);
	if (row->tally && row->count)
		write_count(r, &w, row);
	else if (as_perf && row->count && !row->is_further && !row->heading)
		write_times(&w, row->count, r->options.has_repeats);
	else if (!as_perf && row->bucket->cgroup)
		json_put_text(&w, "cgroup", row->bucket->cgroup);
	if (row->output)
		write_metric(r, &w, row);
	if (!as_perf)
		write_own_keys(r, &w, row);
	close_row(r, &w);
}

static void write_columns(struct renderer *r, const struct results *results, size_t bucket,
			  const char **names)
{
	struct json_writer w = { .out = r->out, .spacing = SPACING_PERF };
	column_list columns = columns_of(r, results, bucket);

	open_row(&w, results, &results->buckets.at[bucket], bucket_readings(results, bucket));
	if (results->buckets.at[bucket].cgroup)
		json_put_text(&w, "cgroup", results->buckets.at[bucket].cgroup);
	EACH(column, columns) {
		const struct metric_value *value = column->value;

		if (!value)
			continue;
		json_put_key(&w, names[output_index(r, column->output)]);
		if (value->reason)
			json_put_text(&w, NULL, "none");
		else
			json_put_quoted_fixed(&w, NULL, value->value,
					      perf_decimals(column->output));
	}
	close_row(r, &w);
}

void render_perf_json(struct renderer *r, const struct results *results)
{
	const char **names;

	if (!r->options.metric_only) {
		rows_write(r, results, write_row);
		return;
	}
	if (r->options.inline_notes)
		r->doubt_lines = renderer_doubt_lines(r, results);
	names = NEW_ARRAY(r->scratch, const char *, r->graph->outputs.count);
	for (size_t i = 0; i < r->graph->outputs.count; i++)
		names[i] = column_name(r, i);
	for (size_t b = 0; b < results->buckets.count; b++)
		if (bucket_has_metrics(results, b))
			write_columns(r, results, b, names);
}
