/* Our own --format=json and --format=csv: the same fields, in the same order. */
#include "base/json_writer.h"
#include "base/text.h"
#include "render/profile.h"
#include "render/rows.h"

enum column {
	VERSION,
	KIND,
	TIME,
	BUCKET,
	CGROUP,
	NAME,
	PMU,
	VALUE,
	UNIT,
	COVERAGE,
	TOGETHER,
	THRESHOLD,
	SPREAD,
	RUNS,
	REASON,
	REASON_CODE,
	LOW,
	HIGH,
	PATH,
	COMMON_NAME,
	COLUMNS
};

static const char *const columns[COLUMNS] = { "version", "kind",     "time",	 "bucket",
					      "cgroup",	 "name",     "pmu",	 "value",
					      "unit",	 "coverage", "together", "threshold",
					      "spread",	 "runs",     "reason",	 "reason_code",
					      "low",	 "high",     "path",	 "common_name" };

/* All zeros is null. */
struct cell {
	enum {
		CELL_IS_TEXT,
		CELL_IS_NUMBER,
		CELL_IS_TRUTH,
		CELL_IS_LIST /* in CSV, `text` stands for it */
	} type;
	bool truth;
	const char *text;
	double number;
	strings list;
};

static struct cell text(const char *value)
{
	return (struct cell){ .type = CELL_IS_TEXT, .text = value };
}

static struct cell number(double value, bool present)
{
	if (!present)
		return text(NULL);
	return (struct cell){ .type = CELL_IS_NUMBER, .number = value };
}

static struct cell truth(bool value)
{
	return (struct cell){ .type = CELL_IS_TRUTH, .truth = value };
}

/* JSON has the version in its header instead. */
static void write_json_cells(struct out *out, const struct cell cells[COLUMNS])
{
	struct json_writer w = { .out = out };

	json_open_object(&w, NULL);
	for (enum column column = KIND; column < COLUMNS; column++) {
		const struct cell *cell = &cells[column];

		if (cell->type == CELL_IS_NUMBER)
			json_put_real(&w, columns[column], cell->number);
		else if (cell->type == CELL_IS_TRUTH)
			json_put_bool(&w, columns[column], cell->truth);
		else if (cell->type == CELL_IS_LIST)
			json_put_texts(&w, columns[column], cell->list);
		else
			json_put_text(&w, columns[column], cell->text);
	}
	json_close(&w);
}

static void write_csv_cells(struct out *out, const struct cell cells[COLUMNS])
{
	out_u64(out, SCHEMA_VERSION);
	for (enum column column = KIND; column < COLUMNS; column++) {
		const struct cell *cell = &cells[column];

		out_char(out, ',');
		if (cell->type == CELL_IS_NUMBER)
			out_real(out, cell->number);
		else if (cell->type == CELL_IS_TRUTH)
			out_raw(out, cell->truth ? "true" : "false");
		else if (cell->text)
			out_csv(out, cell->text, ",");
	}
	out_char(out, '\n');
}

static void write_cells(struct renderer *r, const struct cell cells[COLUMNS])
{
	if (r->options.format == FORMAT_CSV)
		write_csv_cells(r->out, cells);
	else
		write_json_cells(r->out, cells);
}

static void set_reason(struct renderer *r, struct cell cells[COLUMNS], const struct reason *reason)
{
	cells[REASON] = text(reason_text(r->scratch, reason));
	cells[REASON_CODE] = text(reason_code_name(reason));
}

static void set_bounds(struct cell cells[COLUMNS], struct bounds bounds)
{
	cells[LOW] = number(bounds.low, bounds.known);
	cells[HIGH] = number(bounds.high, bounds.known);
}

static void write_row_as(struct renderer *r, const struct result_row *row, const char *kind)
{
	const struct results *results = row->results;
	struct cell cells[COLUMNS] = { [TIME] = number((double)results->time * 1e-9,
						       results->is_interval),
				       [BUCKET] = text(row->bucket->label),
				       [CGROUP] = text(row->bucket->cgroup),
				       [RUNS] = number(results->runs, true) };

	if (row->tally && !r->options.metric_only) {
		cells[KIND] = text(or_else(kind, "event"));
		cells[NAME] = text(row->tally->name);
		cells[PMU] = text(tally_pmu(r->scratch, row->tally));
		cells[VALUE] = number(count_number(row->tally, row->count), !row->count->reason);
		cells[UNIT] = text(row->tally->unit);
		cells[COVERAGE] = number(count_coverage(row->count), row->count->enabled);
		cells[SPREAD] = number(row->count->spread, results->runs > 1);
		set_bounds(cells, count_bounds(row->tally, row->count));
		set_reason(r, cells, count_caveat(row->count));
		write_cells(r, cells);
	}
	if (!row->output)
		return;
	cells[KIND] = text(or_else(kind, "metric"));
	cells[NAME] = text(metric_title(r->scratch, row->output->metric));
	cells[PMU] = text(r->pmus[output_index(r, row->output)]);
	cells[VALUE] = number(row->value->value, !row->value->reason);
	cells[UNIT] = text(row->output->metric->unit);
	cells[COVERAGE] = number(row->value->coverage, true);
	cells[COMMON_NAME] = text(row->output->common_name);
	cells[TOGETHER] = truth(row->value->together);
	cells[THRESHOLD] = text(threshold_name(row->value->threshold));
	cells[SPREAD] = number(row->value->spread, results->runs > 1);
	set_bounds(cells, row->value->bounds);
	set_reason(r, cells, value_caveat(row->value));
	write_cells(r, cells);
}

static void write_row(struct renderer *r, const struct result_row *row)
{
	write_row_as(r, row, NULL);
}

static void write_total(struct renderer *r, const struct result_row *row)
{
	write_row_as(r, row, "total");
}

void render_profile_totals(struct renderer *r, const struct results *totals)
{
	if (r->options.format == FORMAT_JSON || r->options.format == FORMAT_CSV)
		rows_write(r, totals, write_total);
}

/* It has no name, so that a program which finds a metric by its name still finds one row. */
void render_finding(struct renderer *r, const struct results *results, size_t bucket,
		    const struct finding *finding)
{
	strings path = path_names(r->scratch, finding->path);
	struct cell cells[COLUMNS] = {
		[KIND] = text("bottleneck"),
		[TIME] = number((double)results->time * 1e-9, results->is_interval),
		[BUCKET] = text(results->buckets.at[bucket].label),
		[CGROUP] = text(results->buckets.at[bucket].cgroup),
		[PMU] = text(finding->pmu),
		[RUNS] = number(results->runs, true),
		[PATH] = { .type = CELL_IS_LIST,
			   .list = path,
			   .text = text_join(r->scratch, path, " > ") },
	};

	if (path.count) {
		const struct metric_value *last = finding->path.at[path.count - 1]->value;

		cells[VALUE] = number(last->value, true);
		set_bounds(cells, last->bounds);
		cells[UNIT] = text("%");
	}
	set_reason(r, cells, finding->reason);
	write_cells(r, cells);
}

static void write_findings(struct renderer *r, const struct results *results)
{
	for (size_t bucket = 0; bucket < results->buckets.count; bucket++) {
		finding_list findings =
			topdown_findings(r->scratch, topdown_trees(r->scratch, results, bucket));

		EACH(finding, findings)
			render_finding(r, results, bucket, finding);
	}
}

static void write_csv_header(struct out *out)
{
	for (enum column column = 0; column < COLUMNS; column++) {
		out_raw(out, columns[column]);
		out_char(out, column + 1 < COLUMNS ? ',' : '\n');
	}
}

static void write_json_header(struct renderer *r, const struct results *results)
{
	struct json_writer w = { .out = r->out };

	json_open_object(&w, NULL);
	json_put_text(&w, "kind", "header");
	json_put_text(&w, "schema", "hwmetric-stat");
	json_put_int(&w, "version", SCHEMA_VERSION);
	json_put_text(&w, "aggregation", results->kind->name);
	json_put_text(&w, "cpuid", r->options.cpuid);
	json_put_text(&w, "target", r->options.title);
	json_close(&w);
}

static void write_time(struct renderer *r, const struct results *results, const char *name,
		       double seconds)
{
	struct cell cells[COLUMNS] = { [KIND] = text("time"),
				       [NAME] = text(name),
				       [VALUE] = number(seconds, true),
				       [UNIT] = text("s"),
				       [RUNS] = number(results->runs, true) };

	write_cells(r, cells);
}

void render_schema(struct renderer *r, const struct results *results)
{
	reason_list notes = renderer_take_notes(r);

	if (!r->blocks && r->options.format == FORMAT_CSV)
		write_csv_header(r->out);
	else if (!r->blocks)
		write_json_header(r, results);
	rows_write(r, results, write_row);
	if (!r->options.no_verdict)
		write_findings(r, results);
	if (!results->is_interval)
		write_time(r, results, "elapsed", results->times.elapsed);
	if (!results->is_interval && results->times.has_usage) {
		write_time(r, results, "user", results->times.user);
		write_time(r, results, "system", results->times.system);
	}
	EACH(note, notes) {
		struct cell cells[COLUMNS] = { [KIND] = text("note") };

		set_reason(r, cells, *note);
		write_cells(r, cells);
	}
}
