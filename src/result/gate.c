#include "result/gate.h"

#include <math.h>

#include "base/text.h"
#include "base/wording.h"
#include "result/judge.h"

bool condition_parse(struct arena *arena, const char *text, struct condition *condition)
{
	const char *sign = strpbrk(text, "<>"), *number, *end;
	double percent;

	if (!sign || sign == text)
		return false;
	/* "<-2%" is a fall by 2% too, but ">-2%" is no rise. */
	number = sign + 1 + strspn(sign + 1, *sign == '>' ? " +" : " -");
	end = scan_double(number, &percent);
	if (end == number || *number == '-' || *number == '+' || !isfinite(percent) ||
	    !same(text_trim(arena, end, strlen(end)), "%"))
		return false;
	*condition = (struct condition){ .text = text,
					 .name = text_trim(arena, text, (size_t)(sign - text)),
					 .sign = *sign == '>' ? 1 : -1,
					 .limit = percent / 100 };
	return true;
}

/* With any modifiers, and on any core type. */
static bool names(const struct condition *condition, const char *name)
{
	return name_starts_with(name, condition->name) &&
	       strchr(" :", name[strlen(condition->name)]);
}

/* By its common name, or by the name that it has on any side. */
static bool names_row(const struct comparison *c, const struct condition *condition,
		      const struct compared *row)
{
	for (size_t side = 0; side < c->sides.count; side++)
		if (row->names[side] && names(condition, row->names[side]))
			return true;
	return row->common_title && names(condition, row->common_title);
}

struct offer {
	const char *name;
	const struct reason *refusal;
};

static const char *hint_for(struct arena *arena, const char *wanted, strings known)
{
	EACH(name, known)
		if (strstr(*name, arena_printf(arena, "/%s/", wanted)))
			return "; --hybrid-merge adds up its core types";
	return suggest_names(arena, wanted, known);
}

/* Why a default set left out the name; NULL if it did not. */
static const struct reason *why_left_out(const struct condition *condition,
					 const struct graph *graph)
{
	EACH(metric, graph->dropped)
		if (names(condition, (*metric)->name))
			return metric_refusal(*metric);
	EACH(tally, graph->tallies)
		if (names(condition, (*tally)->name))
			return (*tally)->refusal;
	return NULL;
}

bool condition_check(struct arena *arena, const struct condition *condition,
		     const struct graph *graph, struct error *error)
{
	const struct reason *refusal = NULL;
	VEC(struct offer) offers = { 0 };
	strings known = { 0 };

	PUSH(arena, offers, { .name = ELAPSED });
	EACH(shown, graph->shown)
		if (shown->asked)
			PUSH(arena, offers, { shown->tally->name, shown->tally->refusal });
	EACH(output, graph->outputs)
		PUSH(arena, offers,
		     { metric_full_name(arena, output->metric), metric_refusal(output->metric) });
	EACH(output, graph->outputs)
		if (output->common_name)
			PUSH(arena, offers,
			     { output->common_name, metric_refusal(output->metric) });
	EACH(offer, offers) {
		PUSH(arena, known, offer->name);
		if (!names(condition, offer->name))
			continue;
		if (!offer->refusal)
			return true;
		refusal = offer->refusal;
	}
	if (refusal)
		return FAIL(error, ERROR_INVALID, "--fail-if '%s' cannot be judged: %s",
			    condition->text, reason_text(arena, refusal));
	refusal = why_left_out(condition, graph);
	if (refusal)
		return FAIL(error, ERROR_UNKNOWN_METRIC,
			    "--fail-if names %s, which is not measured: %s", condition->name,
			    reason_text(arena, refusal));
	return FAIL(error, ERROR_UNKNOWN_METRIC, "--fail-if names %s, which is not measured%s",
		    condition->name, hint_for(arena, condition->name, known));
}

/* Turned so that past the limit is above it. */
static struct ratio facing(const struct condition *condition, struct ratio ratio)
{
	double low = ratio.low;

	if (condition->sign > 0)
		return ratio;
	ratio.change = -ratio.change;
	ratio.low = -ratio.high;
	ratio.high = -low;
	return ratio;
}

static enum evidence evidence_on_time(const struct comparison *c, size_t side)
{
	enum answer answer = judge_row(c, c->rows.at[0], side).answer;

	if (answer == ANSWER_CHANGED)
		return EVIDENCE_CHANGE;
	return answer == ANSWER_UNCHANGED ? EVIDENCE_NO_CHANGE : EVIDENCE_OPEN;
}

static enum evidence evidence_on_conditions(const struct comparison *c, condition_list conditions,
					    size_t side)
{
	enum evidence evidence = EVIDENCE_NO_CHANGE;

	EACH(condition, conditions) {
		EACH(row, c->rows) {
			struct ratio ratio;

			if (!names_row(c, condition, *row))
				continue;
			ratio = facing(condition, judge_row(c, *row, side).ratio);
			if (!ratio_spans_runs(&ratio)) /* more runs would not give it a value */
				continue;
			if (ratio.low > condition->limit)
				evidence = EVIDENCE_CHANGE;
			else if (ratio.high > condition->limit)
				return EVIDENCE_OPEN;
		}
	}
	return evidence;
}

enum evidence gate_evidence(const struct comparison *c, condition_list conditions)
{
	enum evidence least = EVIDENCE_CHANGE;

	for (size_t side = 1; side < c->sides.count && least != EVIDENCE_OPEN; side++) {
		enum evidence evidence;

		if (c->sides.at[0].is_recording && c->sides.at[side].is_recording)
			continue;
		if (conditions.count)
			evidence = evidence_on_conditions(c, conditions, side);
		else
			evidence = evidence_on_time(c, side);
		least = MIN(least, evidence);
	}
	return least;
}

/* Counts that miss much of the work would pass any limit. Recordings give only the code's name. */
static const struct reason *lost_work(const struct side *side)
{
	const char *code = reason_code_name(reason_of(REASON_SET_UID_DESCENDANT));

	EACH(note, side->notes.all)
		if (same(reason_code_name(*note), code))
			return *note;
	return NULL;
}

static const struct reason *why_no_ruling(const struct comparison *c, const struct ruling *ruling)
{
	const struct change *change = &ruling->row->changes[ruling->side];
	const struct reason *loss = lost_work(&c->sides.at[0]);

	if (change->answer == ANSWER_NONE)
		return change->reason;
	if (!ratio_spans_runs(&change->ratio) && !isinf(change->ratio.change))
		return reason_of(REASON_NO_INTERVAL);
	if (c->sides.at[0].was_cut_short != c->sides.at[ruling->side].was_cut_short)
		return reason_of(REASON_ONE_CUT_SHORT);
	if (ruling->row == c->rows.at[0])
		return NULL;
	return loss ? loss : lost_work(&c->sides.at[ruling->side]);
}

static enum outcome outcome_of(const struct ruling *ruling)
{
	struct ratio ratio = facing(ruling->condition, ruling->row->changes[ruling->side].ratio);

	if (ruling->reason)
		return OUTCOME_CANNOT_BE_JUDGED;
	if (ratio.change > ruling->condition->limit)
		return ratio.low > 0 ? OUTCOME_FAILED : OUTCOME_FAILED_UNSURE;
	return ratio.high > ruling->condition->limit ? OUTCOME_PASSED_UNSURE : OUTCOME_PASSED;
}

static bool had_no_work(const struct observed *observed)
{
	if (observed->values.count)
		return false;
	return !observed->reason || observed->reason->code == REASON_NEVER_HERE ||
	       observed->reason->code == REASON_IDLE;
}

/* A core type or a bucket in which neither side ran is passed over, unless there is no other. */
static void rule_on_side(struct comparison *c, const struct condition *condition, size_t side,
			 ruling_list *rulings)
{
	struct ruling unused = { 0 };
	size_t before = rulings->count;

	EACH(row, c->rows) {
		struct ruling ruling = { .condition = condition, .row = *row, .side = side };

		if (!names_row(c, condition, *row))
			continue;
		ruling.reason = why_no_ruling(c, &ruling);
		ruling.outcome = outcome_of(&ruling);
		if (had_no_work(&(*row)->observed[0]) && had_no_work(&(*row)->observed[side]))
			unused = ruling;
		else
			PUSH(c->arena, *rulings, ruling);
	}
	if (rulings->count > before)
		return;
	if (!unused.row)
		unused = (struct ruling){ .condition = condition,
					  .side = side,
					  .outcome = OUTCOME_CANNOT_BE_JUDGED,
					  .reason = reason_of(REASON_NOT_ON_THESE_CPUS) };
	PUSH(c->arena, *rulings, unused);
}

static int worst_first(const void *a, const void *b)
{
	return COMPARE(((const struct ruling *)b)->outcome, ((const struct ruling *)a)->outcome);
}

ruling_list gate_rule(struct comparison *c, condition_list conditions)
{
	ruling_list rulings = { 0 };

	EACH(condition, conditions)
		EACH(row, c->rows)
			(*row)->is_gated |= names_row(c, condition, *row);
	judge_comparison(c);
	EACH(condition, conditions)
		for (size_t side = 1; side < c->sides.count; side++)
			rule_on_side(c, condition, side, &rulings);
	SORT(c->arena, rulings, worst_first);
	return rulings;
}
