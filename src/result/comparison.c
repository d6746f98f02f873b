#include "result/comparison.h"

#include <math.h>

#include "base/text.h"

static void add_value(struct comparison *c, int side, const char *name, const char *unit,
		      struct value value)
{
	struct compared *row = map_get(&c->by_name, name);

	if (!row) {
		row = NEW(c->arena, struct compared);
		*row = (struct compared){ .name = name, .unit = unit };
		map_put(c->arena, &c->by_name, name, row);
		PUSH(c->arena, c->rows, row);
	}
	if (value.reason)
		row->reason = reason_copy(c->arena, value.reason);
	else if (row->side[side].count < c->runs[side]) /* once, if it was asked for twice */
		series_add(&row->side[side], value.number);
}

static void note_doubt(struct comparison *c, const char *name, const struct reason *doubt)
{
	if (!doubt)
		return;
	/* Once for each name and kind of doubt, though its numbers differ from run to run. */
	EACH(note, c->notes.all)
		if ((*note)->code == doubt->code && strings_have((*note)->names, name))
			return;
	notes_add(&c->notes, reason_about(c->arena, name, doubt));
}

/* A run that never came to a core type counted nothing there, which is a count of 0. */
static void add_count(struct comparison *c, int side, const struct tally *tally,
		      const struct count *count)
{
	struct value value = { .number = count->value * tally->scale, .reason = count->reason };

	if (count->reason && count->reason->code == REASON_NEVER_HERE)
		value.reason = NULL;
	add_value(c, side, tally->name, tally->unit, value);
	note_doubt(c, tally->name, count->doubt);
}

void comparison_add(struct comparison *c, int side, const struct results *run, double elapsed)
{
	c->runs[side]++;
	add_value(c, side, "elapsed", "s", (struct value){ .number = elapsed });
	EACH(shown, run->graph->shown)
		if (shown->asked)
			add_count(c, side, shown->tally, results_count(run, 0, shown->tally));
	EACH(output, run->graph->outputs) {
		const struct metric_value *value = results_value(run, 0, output);
		const char *name = metric_full_name(c->arena, output->metric);

		add_value(c, side, name, output->metric->unit,
			  (struct value){ .number = value->value, .reason = value->reason });
		note_doubt(c, name, value->doubt);
	}
	EACH(note, *run->notes)
		notes_add(&c->notes, *note);
}

struct change comparison_change(const struct compared *row)
{
	const struct series *a = &row->side[0], *b = &row->side[1];
	double base = fabs(a->mean);
	struct difference difference;

	if (!a->count || !b->count)
		return (struct change){ .reason = row->reason ? row->reason
							      : reason_of(REASON_ONE_SIDE_ONLY) };
	if (base == 0 && b->mean != 0)
		return (struct change){ .reason = reason_of(REASON_ROSE_FROM_ZERO) };
	base = base == 0 ? 1 : base;
	if (a->count < 2 || b->count < 2)
		return (struct change){ .share = (b->mean - a->mean) / base };
	difference = series_compare(a, b);
	return (struct change){ .share = difference.value / base,
				.low = difference.low / base,
				.high = difference.high / base,
				.has_interval = true,
				.significant = difference.significant };
}
