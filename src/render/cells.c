#include "render/cells.h"

#include <math.h>

#include "base/text.h"
#include "render/fit.h"

int metric_decimals(const struct metric_value *value)
{
	double size = fabs(value->value);

	if (size >= 100)
		return 1;
	return size >= 0.1 || size == 0 ? 2 : 4;
}

/* Where there is no interval, the spread and the coverage are all that can be said. */
static const char *trust_text(struct arena *arena, const struct render_options *options,
			      const char *margin, double spread, double coverage)
{
	if (*margin)
		return arena_printf(arena, " %s", margin);
	if (coverage < FULL_COVERAGE)
		return arena_printf(arena, " (%s%%)",
				    fixed_text(arena, 100 * coverage, coverage > 0.99, false));
	if (options->has_repeats)
		return arena_printf(arena, " +-%s%%", fixed_text(arena, 100 * spread, 1, false));
	return "";
}

static struct cell count_cell(struct arena *arena, const struct render_options *options,
			      const struct tally *tally, const struct count *count)
{
	struct cell cell = { .number = "", .trust = "" };

	if (count->state == COUNT_IDLE) {
		cell.number = "-";
	} else if (count->state == COUNT_GOOD) {
		cell.number = fixed_text(arena, count_number(tally, count), count_decimals(tally),
					 options->grouped_digits);
		cell.trust = trust_text(arena, options, count_margin_text(arena, tally, count),
					count->spread, count_coverage(count));
		cell.mark = count->doubt ? '?' : 0;
	} else if (count->state != COUNT_ELSEWHERE) {
		cell.number = "n/a";
		cell.absence = count->reason;
	}
	return cell;
}

static char metric_mark(const struct metric_value *value)
{
	if (value->doubt)
		return '?';
	if (value->threshold == THRESHOLD_BAD)
		return '*';
	return value->undecided ? '~' : 0;
}

static struct cell metric_cell(struct arena *arena, const struct render_options *options,
			       const struct output *output, const struct metric_value *value)
{
	int decimals = is_topdown_share(output) ? 1 : metric_decimals(value);
	const char *margin = margin_text(arena, value->bounds, value->value, decimals);

	if (!value->present)
		return (struct cell){ .number = "", .trust = "" };
	if (value->reason)
		return (struct cell){ .number = "n/a", .trust = "", .absence = value->reason };
	return (struct cell){
		.number = fixed_text(arena, value->value, decimals, options->grouped_digits),
		.trust = trust_text(arena, options, margin, value->spread, value->coverage),
		.mark = metric_mark(value),
	};
}

struct cell cell_at(struct arena *arena, const struct render_options *options,
		    const struct results *results, size_t bucket, struct column column)
{
	if (column.output)
		return metric_cell(arena, options, column.output,
				   results_value(results, bucket, column.output));
	return count_cell(arena, options, column.tally,
			  results_count(results, bucket, column.tally));
}

const char *column_title(struct arena *arena, struct column column)
{
	const char *name, *unit;

	if (column.output) {
		name = metric_short_name(metric_full_name(arena, column.output->metric));
		unit = unit_in_heading(column.output->metric->unit);
	} else {
		name = column.tally->name;
		unit = unit_in_heading(column.tally->unit);
	}
	return *unit ? arena_printf(arena, "%s %s", name, unit) : name;
}

static const char *finding_text(struct arena *arena, const struct finding *finding)
{
	char *text;

	if (finding->path.count)
		return metric_short_name(
			finding->path.at[finding->path.count - 1]->output->metric->name);
	text = arena_printf(arena, "(%s)", reason_code_name(finding->reason));
	for (char *joint = strchr(text, '_'); joint; joint = strchr(joint, '_'))
		*joint = ' ';
	return text;
}

const char *verdict_cell(struct arena *arena, const struct results *results, size_t bucket)
{
	finding_list findings = topdown_findings(arena, topdown_trees(arena, results, bucket));
	strings texts = { 0 };

	EACH(finding, findings) {
		const char *text = finding_text(arena, finding);

		if (findings.count > 1 && finding->pmu)
			text = arena_printf(arena, "%s [%s]", text, finding->pmu);
		PUSH(arena, texts, text);
	}
	return text_join(arena, texts, ", ");
}
