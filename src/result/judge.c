#include "result/judge.h"

#include <math.h>

#include "base/text.h"
#include "result/steadiness.h"

/* Sides whose shares of time on a core type differ by less are not worth a word. */
#define LEAST_MOVE 0.02

static double risk_of_one_interval(const struct comparison *c)
{
	return COMPARISON_RISK / c->looks / (double)(c->sides.count - 1);
}

/* A run that is missing or gave no value would put the rounds out of step. */
static bool is_paired(const struct comparison *c, const struct compared *row, size_t side)
{
	const struct side *a = &c->sides.at[0], *b = &c->sides.at[side];

	if (!c->is_interleaved || a->is_recording || b->is_recording || a->runs != b->runs)
		return false;
	return row->observed[0].values.count == a->runs &&
	       row->observed[side].values.count == b->runs;
}

static double error_of_counting(const struct observed *observed)
{
	return sqrt(observed->variance) / (double)MAX(observed->values.count, 1);
}

static enum answer answer_without_change(const struct comparison *c, const struct ratio *ratio)
{
	if (ratio->low >= -c->margin && ratio->high <= c->margin)
		return ANSWER_UNCHANGED;
	return ANSWER_CANNOT_TELL;
}

/* A profile is one run, so the margin stands for how runs vary. */
static enum answer answer_of_samples(const struct comparison *c, const struct ratio *ratio)
{
	if (ratio->method == RATIO_NO_INTERVAL)
		return ANSWER_CANNOT_TELL;
	if (ratio->low > c->margin || ratio->high < -c->margin)
		return ANSWER_CHANGED;
	return answer_without_change(c, ratio);
}

/* Where every event was a sample, a function's count has no error to allow for. */
static enum answer answer_of_exact_counts(const struct comparison *c, const struct ratio *ratio)
{
	return fabs(ratio->change) > c->margin ? ANSWER_CHANGED : ANSWER_UNCHANGED;
}

static const struct reason *why_absent(const struct comparison *c, const struct compared *row,
				       size_t side)
{
	const struct observed *a = &row->observed[0], *b = &row->observed[side];

	if (!a->values.count && a->reason)
		return a->reason;
	if (!b->values.count && b->reason)
		return b->reason;
	return c->sides.at[a->values.count ? side : 0].lack;
}

static bool was_denied_kernel(const struct side *side)
{
	return reasons_have_code(side->notes.all, reason_of(REASON_USER_MODE_ONLY));
}

struct change judge_row(const struct comparison *c, const struct compared *row, size_t side)
{
	const struct observed *a = &row->observed[0], *b = &row->observed[side];
	struct ratio_request request = { .a = a->values,
					 .b = b->values,
					 .a_error = error_of_counting(a),
					 .b_error = error_of_counting(b),
					 .paired = is_paired(c, row, side),
					 .risk = risk_of_one_interval(c) };
	struct change change = { .answer = ANSWER_CHANGED };

	if (!a->values.count || !b->values.count)
		return (struct change){ .answer = ANSWER_NONE, .reason = why_absent(c, row, side) };
	if (a->lacks_kernel != b->lacks_kernel &&
	    was_denied_kernel(&c->sides.at[a->lacks_kernel ? 0 : side]))
		return (struct change){ .answer = ANSWER_NONE,
					.reason = reason_of(REASON_OTHER_MODES) };
	change.ratio = ratio_of_means(c->scratch, &request);
	arena_reset(c->scratch);
	if (isinf(change.ratio.change))
		change.reason = reason_of(REASON_ROSE_FROM_ZERO);
	if (c->sides.at[side].is_profile && row->bucket && a->variance + b->variance == 0)
		change.answer = answer_of_exact_counts(c, &change.ratio);
	else if (c->sides.at[side].is_profile)
		change.answer = answer_of_samples(c, &change.ratio);
	else if (!ratio_spans_runs(&change.ratio))
		change.answer = ANSWER_CANNOT_TELL;
	else if (ratio_is_significant(&change.ratio))
		change.ratio.p_value = MIN(change.ratio.p_value, request.risk);
	else
		change.answer = answer_without_change(c, &change.ratio);
	return change;
}

static int by_p_value(const void *a, const void *b)
{
	return COMPARE((*(struct change *const *)a)->ratio.p_value,
		       (*(struct change *const *)b)->ratio.p_value);
}

/*
 * Of a hundred rows that did not change, five are significant. Benjamini and Hochberg's rule keeps
 * such rows to a twentieth of those that are called changed. The time and the rows that a condition
 * names were chosen beforehand, so they are not held to it. A row that never varies is no test.
 */
static void discount_chance(struct comparison *c, size_t side)
{
	double risk = risk_of_one_interval(c);
	VEC(struct change *) tests = { 0 };
	size_t kept = 0;

	EACH(row, c->rows) {
		struct change *change = &(*row)->changes[side];
		bool is_sampled =
			c->sides.at[side].is_profile && change->ratio.method != RATIO_NO_INTERVAL;
		bool is_tested = ratio_spans_runs(&change->ratio) || is_sampled;

		if (row != c->rows.at && !(*row)->is_gated && is_tested &&
		    change->ratio.low < change->ratio.high)
			PUSH(c->scratch, tests, change);
	}
	SORT(c->scratch, tests, by_p_value);
	for (size_t i = 0; i < tests.count; i++)
		if (tests.at[i]->ratio.p_value * (double)tests.count <= risk * (double)(i + 1))
			kept = i + 1;
	for (size_t i = kept; i < tests.count; i++) {
		if (tests.at[i]->answer != ANSWER_CHANGED)
			continue;
		tests.at[i]->may_be_chance = true;
		tests.at[i]->answer = answer_without_change(c, &tests.at[i]->ratio);
	}
	arena_reset(c->scratch);
}

/* One note for each cause, with the names of all its rows. */
static void note_rows(struct comparison *c, size_t side)
{
	struct notes *notes = &c->sides.at[side].notes;
	struct reason multiplexed = { .code = REASON_MULTIPLEXED_ROWS, .number = 100 };
	reason_list causes = { 0 };
	struct map named = { 0 };

	EACH(row, c->rows) {
		const struct observed *observed = &(*row)->observed[side];

		if (observed->doubt)
			causes_add(c->scratch, &causes, (*row)->name, observed->doubt);
		if (observed->reason && observed->values.count)
			causes_add(c->scratch, &causes, (*row)->name,
				   NEW_REASON(c->scratch, REASON_SOME_RUNS_ONLY,
					      .cause = observed->reason));
		if (observed->coverage < FULL_COVERAGE) {
			multiplexed.number = MIN(multiplexed.number, 100 * observed->coverage);
			if (map_add(c->scratch, &named, (*row)->name))
				PUSH(c->scratch, multiplexed.names, (*row)->name);
		}
		if (row == c->rows.at || (*row)->is_gated)
			note_unsteadiness(c->scratch, observed->values,
					  compared_title(c->scratch, *row), notes);
	}
	if (multiplexed.names.count)
		notes_add(notes, &multiplexed);
	EACH(cause, causes)
		notes_add(notes, *cause);
	arena_reset(c->scratch);
}

static void note_core_types(struct comparison *c, size_t side)
{
	EACH(row, c->rows) {
		const struct observed *a = &(*row)->observed[0], *b = &(*row)->observed[side];
		double share_a, share_b;

		if (!(*row)->core_type || !a->values.count || !b->values.count)
			continue;
		share_a = a->time_shares / (double)a->values.count;
		share_b = b->time_shares / (double)b->values.count;
		if (fabs(share_a - share_b) < LEAST_MOVE)
			continue;
		NOTE(&c->sides.at[side].notes, REASON_OTHER_CORE_TYPES, .text = (*row)->core_type,
		     .number = 100 * share_b, .other = 100 * share_a);
		return;
	}
}

static void note_formulas(struct comparison *c, size_t side)
{
	struct reason other = { .code = REASON_OTHER_FORMULA };

	EACH(row, c->rows) {
		const char *a = (*row)->observed[0].formula, *b = (*row)->observed[side].formula;

		if (a && b && !same(a, b))
			strings_add_once(c->scratch, &other.names, (*row)->name);
	}
	if (other.names.count)
		notes_add(&c->sides.at[side].notes, &other);
	arena_reset(c->scratch);
}

static void note_runs(struct comparison *c, size_t index)
{
	struct side *side = &c->sides.at[index];
	bool others_have_more = false;

	if (side->failed_runs)
		NOTE(&side->notes, REASON_RUNS_FAILED, .number = side->failed_runs,
		     .other = side->runs);
	if (side->was_cut_short)
		NOTE(&side->notes, REASON_CUT_SHORT);
	if (side->is_profile)
		NOTE(&side->notes, REASON_ONE_PROFILE);
	if (side->runs != 1 || side->is_profile)
		return;
	for (size_t other = 0; other < c->sides.count; other++)
		if (!index || !other)
			others_have_more |= c->sides.at[other].runs > 1;
	NOTE(&side->notes, others_have_more ? REASON_ONE_RUN : REASON_ONE_RUN_EACH);
}

void judge_comparison(struct comparison *c)
{
	for (size_t side = 1; side < c->sides.count; side++) {
		EACH(row, c->rows)
			(*row)->changes[side] = judge_row(c, *row, side);
		discount_chance(c, side);
	}
	for (size_t side = 0; side < c->sides.count; side++) {
		note_rows(c, side);
		note_core_types(c, side);
		note_formulas(c, side);
		note_runs(c, side);
	}
}
