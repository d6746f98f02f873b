/* perf's -x format. */
#include "base/text.h"
#include "render/rows.h"

enum {
	HEADER_EVERY = 26
};

static void next_field(struct renderer *r)
{
	for (const char *c = r->options.separator; *c; c++)
		out_char(r->out, *c);
}

static void text_field(struct renderer *r, const char *text)
{
	out_csv(r->out, text, r->options.separator);
	next_field(r);
}

static bool counts_readings(const struct results *results)
{
	return results->kind->shows_readings;
}

static void write_start(struct renderer *r, const struct results *results,
			const struct bucket *bucket, unsigned readings)
{
	if (results->is_interval) {
		out_fixed(r->out, (double)results->time * 1e-9, 9);
		next_field(r);
	} else if (r->options.has_intervals && !r->options.bare_summary) {
		text_field(r, "summary");
	}
	if (bucket->label)
		text_field(r, bucket->label);
	if (counts_readings(results)) {
		out_u64(r->out, readings);
		next_field(r);
	}
}

static void write_spread(struct renderer *r, double spread)
{
	out_fixed(r->out, 100 * spread, 2);
	out_char(r->out, '%');
}

static void write_times(struct renderer *r, const struct count *count)
{
	out_u64(r->out, count->running);
	next_field(r);
	out_fixed(r->out, 100 * count_coverage(count), 2);
	next_field(r);
}

static void write_count(struct renderer *r, const struct result_row *row)
{
	const struct count *count = row->tally ? row->count : NULL;

	if (count && count_absence(count))
		out_raw(r->out, count_absence(count));
	else if (count)
		out_fixed(r->out, count_number(row->tally, count), count_decimals(row->tally));
	next_field(r);
	text_field(r, count ? row->tally->unit : "");
	text_field(r, count ? row->tally->name : "");
	if (r->options.has_cgroups)
		text_field(r, or_else(row->bucket->cgroup, ""));
	if (r->options.has_repeats) {
		write_spread(r, count ? count->spread : row->value->spread);
		next_field(r);
	}
	if (count) {
		write_times(r, count);
	} else {
		next_field(r);
		next_field(r);
	}
}

static void write_metric(struct renderer *r, const struct output *output,
			 const struct metric_value *value)
{
	if (output && !value->reason)
		out_fixed(r->out, value->value,
			  output->metric->entry->field[FIELD_SCALE_UNIT] ? 1 : 2);
	next_field(r);
}

static void write_label(struct renderer *r, const struct output *output)
{
	const char *label = r->labels[output_index(r, output)];

	out_csv(r->out, label + strspn(label, " "), r->options.separator);
}

static void write_heading(struct renderer *r, const struct result_row *row)
{
	write_start(r, row->results, row->bucket, row->count->readings);
	next_field(r);
	write_times(r, row->count);
	for (int i = 0; i < 3 + r->options.has_cgroups + r->options.has_repeats; i++)
		next_field(r);
	out_csv(r->out, row->heading, r->options.separator);
	out_char(r->out, '\n');
}

static void write_row(struct renderer *r, const struct result_row *row)
{
	if (row->heading && row->count)
		write_heading(r, row);
	write_start(r, row->results, row->bucket, row->count ? row->count->readings : 0);
	write_count(r, row);
	write_metric(r, row->output, row->value);
	if (row->output)
		write_label(r, row->output);
	out_char(r->out, '\n');
}

static void write_column_name(struct renderer *r, const struct output *output)
{
	const char *name = column_name(r, output_index(r, output));

	text_field(r, name + strspn(name, " "));
}

static void write_header(struct renderer *r, const struct results *results)
{
	if (r->options.has_intervals)
		text_field(r, "time");
	if (results->kind->id != BY_MACHINE)
		text_field(r, results->kind->name);
	if (counts_readings(results))
		text_field(r, "ctrs");
	if (r->options.has_cgroups)
		text_field(r, "cgroup");
	EACH(output, r->graph->outputs)
		write_column_name(r, output);
	out_char(r->out, '\n');
}

void render_perf_csv(struct renderer *r, const struct results *results)
{
	if (!r->options.metric_only) {
		rows_write(r, results, write_row);
		return;
	}
	if (r->blocks % HEADER_EVERY == 0)
		write_header(r, results);
	for (size_t b = 0; b < results->buckets.count; b++) {
		if (!bucket_has_metrics(results, b))
			continue;
		write_start(r, results, &results->buckets.at[b], bucket_readings(results, b));
		if (r->options.has_cgroups)
			text_field(r, or_else(results->buckets.at[b].cgroup, ""));
		EACH(output, r->graph->outputs)
			write_metric(r, output, results_value(results, b, output));
		out_char(r->out, '\n');
	}
}
