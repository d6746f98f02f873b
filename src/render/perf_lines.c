/* The graph's perf_rows, as the lines or the columns of any of perf's formats. */
#include "base/text.h"
#include "render/rows.h"

struct walk {
	struct renderer *r;
	const struct results *results;
	row_writer write;
	const char *heading; /* the latest */
};

static bool has_values(const struct walk *w, const struct perf_row *row, size_t bucket)
{
	EACH(index, row->outputs)
		if (results_value(w->results, bucket, &w->r->graph->outputs.at[*index])->present)
			return true;
	return false;
}

static bool is_printed(const struct walk *w, const struct perf_row *row, size_t bucket)
{
	const struct count *count;

	if (!row->tally)
		return !row->is_optional && has_values(w, row, bucket);
	count = results_count(w->results, bucket, row->tally);
	if (row->is_optional && count->state == COUNT_NOT_SUPPORTED)
		return false;
	if (row->heading)
		return has_values(w, row, bucket);
	return count_is_printed(w->r, count, bucket);
}

static void write_lines(struct walk *w, const struct perf_row *row, size_t bucket)
{
	struct result_row line = { .results = w->results,
				   .bucket = &w->results->buckets.at[bucket],
				   .tally = row->heading ? NULL : row->tally,
				   .name = row->name,
				   .is_last = true };

	if (!is_printed(w, row, bucket))
		return;
	if (row->tally)
		line.count = results_count(w->results, bucket, row->tally);
	if (row->heading && !same(row->heading, w->heading))
		line.heading = w->heading = row->heading;
	if (!row->outputs.count)
		w->write(w->r, &line);
	EACH(index, row->outputs) {
		line.output = &w->r->graph->outputs.at[*index];
		line.value = results_value(w->results, bucket, line.output);
		line.is_last = index + 1 == row->outputs.at + row->outputs.count;
		w->write(w->r, &line);
		line.tally = NULL;
		line.heading = NULL;
		line.is_further = true;
	}
}

/* The cgroups of the buckets, each once. A target without any has one, which is NULL. */
static strings cgroups_of(struct arena *arena, const struct results *results)
{
	strings cgroups = { 0 };

	EACH(bucket, results->buckets)
		strings_add_once(arena, &cgroups, bucket->cgroup);
	return cgroups;
}

void perf_rows_write(struct renderer *r, const struct results *results, row_writer write)
{
	struct walk w = { .r = r, .results = results, .write = write };
	strings cgroups;

	if (!results->kind->rows_by_event) {
		for (size_t bucket = 0; bucket < results->buckets.count; bucket++)
			EACH(row, r->graph->perf_rows)
				write_lines(&w, row, bucket);
		return;
	}
	cgroups = cgroups_of(r->scratch, results);
	EACH(cgroup, cgroups)
		EACH(row, r->graph->perf_rows)
			for (size_t bucket = 0; bucket < results->buckets.count; bucket++)
				if (same(results->buckets.at[bucket].cgroup, *cgroup))
					write_lines(&w, row, bucket);
}

static column_list own_columns(struct renderer *r, const struct results *results, size_t bucket)
{
	column_list columns = { 0 };

	EACH(output, r->graph->outputs)
		PUSH(r->scratch, columns,
		     { .output = output,
		       .value = results ? results_value(results, bucket, output) : NULL });
	return columns;
}

/*
 * perf leaves out the values of a row that it would not print, and those after them then stand
 * under the wrong names. Here a gap is closed only if no number comes after it.
 */
static void close_last_gaps(column_list *columns)
{
	size_t kept = columns->count;

	while (kept && (!columns->at[kept - 1].value || columns->at[kept - 1].value->reason))
		kept--;
	for (size_t i = kept; i < columns->count; i++)
		if (columns->at[i].value)
			columns->at[kept++] = columns->at[i];
	columns->count = kept;
}

column_list columns_of(struct renderer *r, const struct results *results, size_t bucket)
{
	struct walk w = { .r = r, .results = results };
	column_list columns = { 0 };

	if (!r->options.as_perf)
		return own_columns(r, results, bucket);
	EACH(row, r->graph->perf_rows) {
		EACH(index, row->outputs) {
			struct metric_column column = { .output = &r->graph->outputs.at[*index] };

			if (results)
				column.value = results_value(results, bucket, column.output);
			if (results && column.value->reason && !is_printed(&w, row, bucket))
				column.value = NULL;
			PUSH(r->scratch, columns, column);
		}
	}
	if (results)
		close_last_gaps(&columns);
	return columns;
}
