/* What a comparison comes to, in words. */
#include <math.h>

#include "base/text.h"
#include "base/wording.h"
#include "render/comparison_forms.h"

void render_comparison(struct arena *arena, struct out *out, const struct comparison_view *view)
{
	if (view->format == COMPARISON_JSON)
		write_comparison_json(arena, out, view);
	else if (view->format == COMPARISON_CSV)
		write_comparison_csv(arena, out, view);
	else if (view->format == COMPARISON_MARKDOWN)
		write_comparison_markdown(arena, out, view);
	else
		write_comparison_text(arena, out, view);
}

const char *amount_text(struct arena *arena, double amount)
{
	double size = fabs(amount);

	if (size >= 1e15 || (size > 0 && size < 1e-4))
		return arena_printf(arena, "%.3g", amount);
	if (size >= 1000)
		return arena_printf(arena, "%.0f", amount);
	return arena_printf(arena, size < 1 ? "%.3g" : "%.4g", amount);
}

const char *percent_text(struct arena *arena, double share)
{
	double percent = 100 * share, size = fabs(percent);

	if (isinf(share))
		return share > 0 ? "+inf" : "-inf";
	if (share == 0)
		return "0%";
	if (size >= 1e6 || size < 0.095)
		return arena_printf(arena, "%+.1g%%", percent);
	/* A fall to a thousandth is not a fall to nothing. */
	if (percent > -100 && percent < -99.9)
		return arena_printf(arena, "%+.3f%%", percent);
	return arena_printf(arena, size >= 100 ? "%+.0f%%" : "%+.1f%%", percent);
}

const char *interval_text(struct arena *arena, const struct ratio *ratio)
{
	if (ratio->method == RATIO_NO_INTERVAL)
		return "";
	return arena_printf(arena, "[%s, %s]", percent_text(arena, ratio->low),
			    percent_text(arena, ratio->high));
}

struct time_unit time_unit_for(double seconds)
{
	if (seconds < 1)
		return (struct time_unit){ "ms", 1e3 };
	return (struct time_unit){ "s", 1 };
}

const char *time_summary(struct arena *arena, const struct comparison *c, size_t index)
{
	const struct side *side = &c->sides.at[index];
	struct summary time = observed_summary(arena, &c->rows.at[0]->observed[index]);
	struct time_unit unit = time_unit_for(time.mean);
	const char *kind = side->is_recording ? "recorded " : "";
	const char *mean = amount_text(arena, time.mean * unit.per_second);

	if (side->runs == 1)
		return arena_printf(arena, "1 %srun: %s %s", kind, mean, unit.name);
	return arena_printf(arena, "%u %sruns: mean %s %s, median %s, range %s to %s", side->runs,
			    kind, mean, unit.name,
			    amount_text(arena, time.median * unit.per_second),
			    amount_text(arena, time.least * unit.per_second),
			    amount_text(arena, time.most * unit.per_second));
}

/* Two digits or so of what it is above 1. */
static const char *factor_text(struct arena *arena, double factor)
{
	static const double least_factors[] = { 10, 3, 1.1, 1.001, 1.0001 };
	size_t decimals = 0;

	while (decimals < LENGTH(least_factors) && factor < least_factors[decimals])
		decimals++;
	return arena_printf(arena, "%.*f", (int)decimals, factor);
}

static const char *changed_time(struct arena *arena, const struct comparison *c, size_t side)
{
	const struct ratio *ratio = &c->rows.at[0]->changes[side].ratio;
	double factor = 1 + ratio->change, least = 1 + ratio->low, most = 1 + ratio->high;
	const char *range;

	if (ratio->change < 0) {
		factor = 1 / factor;
		least = 1 / (1 + ratio->high);
		most = 1 / (1 + ratio->low);
	}
	if (isinf(most))
		range = arena_printf(arena, "at least %s", factor_text(arena, least));
	else
		range = arena_printf(arena, "%s to %s", factor_text(arena, least),
				     factor_text(arena, most));
	return arena_printf(arena, "%s is %s times %s than A (%s).", c->sides.at[side].label,
			    factor_text(arena, factor), ratio->change < 0 ? "faster" : "slower",
			    range);
}

const char *time_verdict(struct arena *arena, const struct comparison *c, size_t side)
{
	const struct change *change = &c->rows.at[0]->changes[side];
	const char *label = c->sides.at[side].label;
	const char *estimate = percent_text(arena, change->ratio.change);

	if (change->answer == ANSWER_CHANGED)
		return changed_time(arena, c, side);
	if (change->answer == ANSWER_UNCHANGED)
		return arena_printf(arena, "%s is as fast as A, to within %g%%.", label,
				    100 * c->margin);
	if (change->ratio.method == RATIO_NO_INTERVAL)
		return arena_printf(arena,
				    "Cannot tell from one run whether %s differs in time: %s.",
				    label, estimate);
	return arena_printf(arena, "Cannot tell whether %s differs in time: %s %s.", label,
			    estimate, interval_text(arena, &change->ratio));
}

/* By their words, as a recording keeps nothing else of a note. */
labelled_notes comparison_notes(struct arena *arena, const struct comparison *c)
{
	labelled_notes notes = { 0 };
	struct map places = { 0 };

	EACH(side, c->sides) {
		EACH(note, side->notes.all) {
			const char *text = reason_text(arena, *note);
			size_t *place = map_get(&places, text);

			if (!place) {
				place = CLONE(arena, &notes.count);
				map_put(arena, &places, text, place);
				PUSH(arena, notes, { .note = *note });
			}
			strings_add_once(arena, &notes.at[*place].labels, side->label);
		}
	}
	EACH(note, c->notes.all)
		PUSH(arena, notes, { .note = *note });
	return notes;
}

const char *labelled_note_text(struct arena *arena, const struct labelled_note *note)
{
	const char *text = reason_text(arena, note->note);

	if (!note->labels.count)
		return text;
	return arena_printf(arena, "%s: %s", text_join(arena, note->labels, ", "), text);
}

static const char *what_happened(struct arena *arena, const struct ratio *ratio)
{
	if (isinf(ratio->change))
		return ratio->change > 0 ? "rose from zero" : "fell from zero";
	return arena_printf(arena, "changed by %s %s", percent_text(arena, ratio->change),
			    interval_text(arena, ratio));
}

const char *ruling_text(struct arena *arena, const struct comparison *c, const struct ruling *r)
{
	const char *name = r->row ? compared_title(arena, r->row) : r->condition->name;
	const char *condition = r->condition->text, *change;

	if (c->sides.count > 2)
		name = arena_printf(arena, "%s of %s", name, c->sides.at[r->side].label);
	if (!r->row || r->outcome == OUTCOME_CANNOT_BE_JUDGED)
		return arena_printf(arena, "--fail-if '%s' cannot be judged: %s: %s", condition,
				    name, reason_text(arena, r->reason));
	change = what_happened(arena, &r->row->changes[r->side].ratio);
	switch (r->outcome) {
	case OUTCOME_FAILED:
		return arena_printf(arena, "failed: %s %s, and --fail-if is '%s'", name, change,
				    condition);
	case OUTCOME_FAILED_UNSURE:
		return arena_printf(
			arena,
			"failed: %s %s; cannot tell that from noise, but it is past --fail-if '%s'",
			name, change, condition);
	case OUTCOME_PASSED_UNSURE:
		return arena_printf(arena, "passed, but cannot rule out '%s': %s %s", condition,
				    name, change);
	default:
		return arena_printf(arena, "passed '%s': %s %s", condition, name, change);
	}
}
