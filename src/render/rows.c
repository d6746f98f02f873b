#include "render/rows.h"

#include "base/text.h"

/* From here up, a double has no fraction. */
#define WHOLE_FROM 0x1p53

double count_number(const struct tally *tally, const struct count *count)
{
	double whole = count->value;

	if (whole < WHOLE_FROM)
		whole = (double)(uint64_t)(whole + 0.5);
	return whole * tally->scale;
}

struct bounds count_bounds(const struct tally *tally, const struct count *count)
{
	double number = count_number(tally, count);

	return (struct bounds){ .known = count->bounds.known,
				.low = MIN(count->bounds.low * tally->scale, number),
				.high = MAX(count->bounds.high * tally->scale, number) };
}

const char *margin_text(struct arena *arena, struct bounds bounds, double value, int decimals)
{
	char room[NUMBER_ROOM];

	if (!bounds.known)
		return "";
	return arena_printf(arena, "±%s",
			    format_fixed(room, bounds_margin(bounds, value), decimals, false));
}

const char *count_margin_text(struct arena *arena, const struct tally *tally,
			      const struct count *count)
{
	double margin = bounds_margin(count->bounds, count->value);
	char room[NUMBER_ROOM];

	if (!count->bounds.known)
		return "";
	if (count->value == 0)
		return margin_text(arena, count_bounds(tally, count), 0, count_decimals(tally));
	return arena_printf(arena, "±%s%%",
			    format_fixed(room, 100 * margin / count->value, 1, false));
}

int count_decimals(const struct tally *tally)
{
	if (tally->scale < 1 || tally->scale >= WHOLE_FROM)
		return 2;
	return (double)(uint64_t)tally->scale == tally->scale ? 0 : 2;
}

int perf_decimals(const struct output *output)
{
	return output->metric->entry->field[FIELD_SCALE_UNIT] ? 1 : 2;
}

const char *count_absence(const struct count *count)
{
	if (count->state == COUNT_GOOD)
		return NULL;
	if (count->state == COUNT_NOT_SUPPORTED && count->reason->code != REASON_GROUP_NOT_WHOLE)
		return "<not supported>";
	return "<not counted>";
}

const char *threshold_name(enum threshold threshold)
{
	if (threshold == THRESHOLD_UNKNOWN)
		return NULL;
	return threshold == THRESHOLD_BAD ? "bad" : "good";
}

bool count_is_printed(const struct renderer *r, const struct count *count, size_t bucket)
{
	if (count->state == COUNT_NOT_SUPPORTED)
		return !bucket || !r->options.hide_idle;
	if (!count->readings) /* an event with no place at all is still answered for, once */
		return count->state == COUNT_NOT_COUNTED && !count->enabled && !bucket;
	if (count->state == COUNT_IDLE)
		return !r->options.hide_idle && !r->options.hide_zero;
	return count->state != COUNT_GOOD || count->value != 0 ||
	       !(r->options.hide_zero || r->options.hide_idle);
}

bool bucket_has_metrics(const struct results *results, size_t bucket)
{
	EACH(output, results->graph->outputs)
		if (results_value(results, bucket, output)->present)
			return true;
	return false;
}

bool bucket_is_empty(const struct renderer *r, const struct results *results, size_t bucket)
{
	EACH(shown, r->graph->shown)
		if (count_is_printed(r, results_count(results, bucket, shown->tally), bucket))
			return false;
	return r->options.hide_idle || !bucket_has_metrics(results, bucket);
}

bool bucket_has_values(const struct renderer *r, const struct results *results, size_t bucket)
{
	EACH(shown, r->graph->shown) {
		const struct count *count = results_count(results, bucket, shown->tally);

		if (count->readings && count->state != COUNT_NOT_SUPPORTED &&
		    count_is_printed(r, count, bucket))
			return true;
	}
	return !r->options.hide_idle && bucket_has_metrics(results, bucket);
}

unsigned bucket_readings(const struct results *results, size_t bucket)
{
	unsigned most = 0;

	EACH(tally, results->graph->tallies)
		most = MAX(most, results_count(results, bucket, *tally)->readings);
	return most;
}

static void write_count(struct renderer *r, const struct results *results, size_t bucket,
			size_t shown, row_writer write)
{
	struct result_row row = { .results = results,
				  .bucket = &results->buckets.at[bucket],
				  .tally = r->graph->shown.at[shown].tally };
	bool written = false;

	row.count = results_count(results, bucket, row.tally);
	if (!count_is_printed(r, row.count, bucket))
		return;
	EACH(index, r->layout.beside[shown]) {
		row.output = &r->graph->outputs.at[*index];
		row.value = results_value(results, bucket, row.output);
		write(r, &row);
		row.tally = NULL;
		written = true;
	}
	if (!written)
		write(r, &row);
}

/* The metrics that have no count to stand beside. */
static void write_others(struct renderer *r, const struct results *results, size_t bucket,
			 row_writer write)
{
	const char *heading = NULL;

	EACH(output, r->graph->outputs) {
		const struct placement *place = &r->layout.outputs[output_index(r, output)];
		struct result_row row = { .results = results,
					  .bucket = &results->buckets.at[bucket],
					  .output = output,
					  .value = results_value(results, bucket, output) };

		if (!row.value->present || (r->options.hide_idle && row.value->reason))
			continue;
		if (place->beside &&
		    count_is_printed(r, results_count(results, bucket, place->beside), bucket))
			continue;
		if (output->inputs.count)
			row.count = results_count(results, bucket, output->inputs.at[0]);
		if (!same(heading, place->heading))
			row.heading = place->heading;
		heading = place->heading;
		write(r, &row);
	}
}

void rows_write(struct renderer *r, const struct results *results, row_writer write)
{
	size_t counts = r->graph->shown.count, buckets = results->buckets.count;
	bool by_event = results->kind->rows_by_event;

	if (r->options.as_perf) {
		perf_rows_write(r, results, write);
		return;
	}
	if (by_event)
		for (size_t shown = 0; shown < counts; shown++)
			for (size_t bucket = 0; bucket < buckets; bucket++)
				write_count(r, results, bucket, shown, write);
	for (size_t bucket = 0; bucket < buckets; bucket++) {
		if (!by_event)
			for (size_t shown = 0; shown < counts; shown++)
				write_count(r, results, bucket, shown, write);
		write_others(r, results, bucket, write);
	}
}

bool is_ratio(const struct output *output)
{
	return output->metric->entry->field[FIELD_TERMS];
}

const char *bucket_title(struct arena *arena, const struct bucket *bucket)
{
	if (bucket->label && bucket->cgroup)
		return arena_printf(arena, "%s %s", bucket->label, bucket->cgroup);
	return or_else(bucket->label, or_else(bucket->cgroup, ""));
}

const char *column_name(struct renderer *r, size_t index)
{
	const char *modifiers = r->graph->outputs.at[index].metric->modifiers;

	/* Only keys must differ. */
	if (r->options.as_perf && r->options.format != FORMAT_PERF_JSON)
		return r->labels[index];
	if (r->options.as_perf)
		modifiers = NULL; /* the label has them */
	for (size_t i = 0; i < r->graph->outputs.count; i++)
		if (i != index && same(r->labels[i], r->labels[index]))
			return arena_printf(r->scratch, "%s%s%s [%s]", r->labels[index],
					    modifiers ? ":" : "", or_else(modifiers, ""),
					    r->pmus[index]);
	return r->labels[index];
}
