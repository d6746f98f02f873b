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

/* perf's parsers expect the commas between an event's terms as they are. */
static void event_field(struct renderer *r, const struct result_row *row)
{
	if (!r->options.as_perf) {
		text_field(r, row->tally->name);
		return;
	}
	out_text(r->out, row->name);
	next_field(r);
}

static bool counts_readings(const struct results *results)
{
	return results->kind->shows_readings;
}

static void write_time(struct renderer *r, const struct results *results)
{
	if (results->is_interval) {
		out_fixed(r->out, (double)results->time * 1e-9, 9);
		next_field(r);
	} else if (r->options.has_intervals && !r->options.bare_summary) {
		text_field(r, "summary");
	}
}

static void write_bucket(struct renderer *r, const struct results *results,
			 const struct bucket *bucket, unsigned readings)
{
	if (bucket->label)
		text_field(r, bucket->label);
	if (counts_readings(results)) {
		out_u64(r->out, readings);
		next_field(r);
	}
}

static void write_start(struct renderer *r, const struct results *results,
			const struct bucket *bucket, unsigned readings)
{
	write_time(r, results);
	write_bucket(r, results, bucket, readings);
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
	if (count)
		event_field(r, row);
	else
		next_field(r);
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
		out_fixed(r->out, value->value, perf_decimals(output));
	next_field(r);
}

static void write_label(struct renderer *r, const struct output *output)
{
	const char *label = r->labels[output_index(r, output)];

	out_csv(r->out, label + strspn(label, " "), r->options.separator);
}

static void empty_fields(struct renderer *r, int count)
{
	while (count--)
		next_field(r);
}

/* Under a heading, perf prints the times of a count, and not the count. */
static void write_times_alone(struct renderer *r, const struct count *count)
{
	next_field(r);
	if (r->options.has_repeats) {
		write_spread(r, count->spread);
		next_field(r);
	}
	write_times(r, count);
	empty_fields(r, 2 + r->options.has_cgroups);
}

static void write_heading(struct renderer *r, const struct result_row *row)
{
	write_start(r, row->results, row->bucket, row->count->readings);
	if (r->options.as_perf) {
		write_times_alone(r, row->count);
		next_field(r);
	} else {
		next_field(r);
		write_times(r, row->count);
		empty_fields(r, 3 + r->options.has_cgroups + r->options.has_repeats);
	}
	out_csv(r->out, row->heading, r->options.separator);
	out_char(r->out, '\n');
}

static void write_row(struct renderer *r, const struct result_row *row)
{
	if (row->heading && row->count)
		write_heading(r, row);
	/* perf says "summary" once for each count. */
	if (row->results->is_interval || !row->is_further)
		write_time(r, row->results);
	write_bucket(r, row->results, row->bucket, row->count ? row->count->readings : 0);
	if (!r->options.as_perf || row->tally)
		write_count(r, row);
	else if (row->count && !row->is_further && !row->heading)
		write_times_alone(r, row->count);
	else
		empty_fields(r, 5 + r->options.has_cgroups);
	write_metric(r, row->output, row->value);
	if (row->output)
		write_label(r, row->output);
	out_char(r->out, '\n');
}

/* Its event is "bottleneck", its metric the share of the last node, and its label the path. */
void render_perf_csv_finding(struct renderer *r, const struct results *results,
			     const struct finding *finding)
{
	const char *event = "bottleneck", *path = "none";

	if (finding->pmu)
		event = arena_printf(r->scratch, "%s/%s/", finding->pmu, event);
	write_start(r, results, &results->buckets.at[0], 0);
	empty_fields(r, 2);
	text_field(r, event);
	empty_fields(r, 2 + r->options.has_cgroups + r->options.has_repeats);
	if (finding->path.count) {
		out_fixed(r->out, finding->path.at[finding->path.count - 1]->value->value, 1);
		path = text_join(r->scratch, path_names(r->scratch, finding->path), " > ");
	}
	next_field(r);
	out_csv(r->out, path, r->options.separator);
	out_char(r->out, '\n');
}

static void write_column_name(struct renderer *r, const struct output *output)
{
	const char *name = column_name(r, output_index(r, output));

	text_field(r, name + strspn(name, " "));
}

static void write_header(struct renderer *r, const struct results *results)
{
	column_list columns = columns_of(r, NULL, 0);

	if (r->options.has_intervals)
		text_field(r, "time");
	if (results->kind->id != BY_MACHINE)
		text_field(r, results->kind->name);
	if (counts_readings(results))
		text_field(r, "ctrs");
	if (r->options.has_cgroups)
		text_field(r, "cgroup");
	EACH(column, columns)
		write_column_name(r, column->output);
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
		column_list columns = columns_of(r, results, b);

		if (!bucket_has_metrics(results, b))
			continue;
		write_start(r, results, &results->buckets.at[b], bucket_readings(results, b));
		if (r->options.has_cgroups)
			text_field(r, or_else(results->buckets.at[b].cgroup, ""));
		EACH(column, columns)
			write_metric(r, column->value ? column->output : NULL, column->value);
		out_char(r->out, '\n');
	}
}
