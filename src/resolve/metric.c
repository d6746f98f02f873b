/* Metrics: which of the formulas that the tables have for one is measured here. */
#include "base/text.h"
#include "catalog/common.h"
#include "expr/spelling.h"
#include "resolve/binding.h"

static struct metric *add_metric(struct resolver *r, const struct binding *b,
				 const struct expr *expr)
{
	const struct entry *entry = b->entry;
	struct metric *metric = NEW(r->arena, struct metric);

	*metric = (struct metric){
		.name = entry->field[FIELD_NAME],
		.modifiers = b->context->modifiers,
		.index = r->graph->metrics.count,
		.entry = entry,
		.formula = b->formula,
		.pmu = b->context->core ? b->context->core->name : entry->field[FIELD_PMU],
		.expr = expr,
		.note = b->doubt ? b->doubt : b->note,
		.references = b->references,
	};
	metric->unit = scale_unit_split(entry->field[FIELD_SCALE_UNIT], &metric->scale);
	PUSH(r->arena, r->graph->metrics, metric);
	PUSH(r->arena, r->visits, 0);
	return metric;
}

/* One of the formulas that the layers have for a metric. */
struct candidate {
	struct binding binding;
	const struct expr *folded;
	bool is_fallback;
};

typedef VEC(struct candidate) candidate_list;

/* After an entry's own formula: its fallback, then the formulas of the layers below. */
static candidate_list other_formulas(const struct binding *first)
{
	static const enum field formulas[] = { FIELD_EXPR, FIELD_FALLBACK_EXPR };
	struct resolver *r = first->r;
	entries all = catalog_find(r->catalog, KIND_METRIC, first->entry->field[FIELD_NAME]);
	candidate_list others = { 0 };
	bool below = false;

	EACH(entry, all) {
		below |= *entry == first->entry;
		if (!below || !entry_replaces(first->entry, *entry))
			continue;
		for (size_t i = 0; i < LENGTH(formulas); i++) {
			struct binding binding = { .r = r,
						   .context = first->context,
						   .entry = *entry,
						   .formula = (*entry)->field[formulas[i]],
						   .error = first->error };

			if (binding.formula && !same(binding.formula, first->formula))
				PUSH(r->arena, others,
				     { .binding = binding,
				       .is_fallback = formulas[i] == FIELD_FALLBACK_EXPR });
		}
	}
	return others;
}

static bool is_measurable(const struct candidate *candidate)
{
	return candidate->folded->op != OP_ABSENT;
}

static bool is_sound(const struct candidate *candidate)
{
	return is_measurable(candidate) && !candidate->binding.doubt;
}

static struct metric *replace_refused(const struct candidate *refused, struct candidate *other)
{
	struct binding *b = &other->binding;
	struct arena *arena = b->r->arena;
	const char *note = b->entry->field[FIELD_FALLBACK_NOTE];

	/* General counters measure the same as the fractions do, which is worth no note. */
	if (refused->folded->reason->code == REASON_FRACTIONS_NOT_SAMPLED)
		return add_metric(b->r, b, other->folded);
	if (other->is_fallback && note)
		b->note = NEW_REASON(arena, REASON_FALLBACK_NOTE, .text = note);
	else if (other->is_fallback)
		b->note = reason_of(REASON_FALLBACK);
	else if (!b->note)
		b->note = NEW_REASON(arena, REASON_EARLIER_LAYER,
				     .text = entry_place(arena, b->entry),
				     .cause = refused->folded->reason);
	return add_metric(b->r, b, other->folded);
}

/* With a FallbackIf both formulas are counted, and the counts decide between them. */
static struct metric *replace_doubtful(const struct candidate *doubtful, struct candidate *other)
{
	struct binding *b = &other->binding, both = doubtful->binding;
	struct resolver *r = b->r;
	const char *condition = other->is_fallback ? b->entry->field[FIELD_FALLBACK_IF] : NULL;
	const struct expr *folded;

	if (b->entry != both.entry && !b->note)
		b->note = reason_of(REASON_SOUNDER_LAYER);
	if (!same(b->entry->field[FIELD_SCALE_UNIT], both.entry->field[FIELD_SCALE_UNIT]))
		return add_metric(r, b, other->folded);
	b->entry = both.entry;
	if (!condition || r->selection->topdown == TOPDOWN_GENERAL)
		return add_metric(r, b, other->folded);
	if (r->in_threshold) { /* which is not worth counting both for */
		struct metric *metric = add_metric(r, b, other->folded);

		metric->for_thresholds = true;
		return metric;
	}
	both.formula = arena_printf(r->arena, "(%s) if (%s) else (%s)", b->formula, condition,
				    both.formula);
	folded = binding_fold(&both);
	if (!folded)
		return NULL;
	if (folded->op == OP_ABSENT)
		return add_metric(r, b, other->folded);
	both.doubt = NULL;
	both.note = b->note;
	return add_metric(r, &both, folded);
}

/*
 * The first formula that is sound here, else the first that can be measured at all. If none can,
 * the metric is the entry's own, which says why.
 */
struct metric *metric_choose_formula(struct resolver *r, const struct context *context,
				     const struct entry *entry, struct error *error)
{
	struct candidate first = { .binding = { .r = r,
						.context = context,
						.entry = entry,
						.formula = entry->field[FIELD_EXPR],
						.error = error } };
	struct candidate *measurable = NULL;
	candidate_list others;

	first.folded = binding_fold(&first.binding);
	if (!first.folded)
		return NULL;
	if (is_sound(&first))
		return add_metric(r, &first.binding, first.folded);
	others = other_formulas(&first.binding);
	EACH(other, others) {
		other->folded = binding_fold(&other->binding);
		if (!other->folded)
			return NULL;
		if (is_sound(other) && is_measurable(&first))
			return replace_doubtful(&first, other);
		if (is_sound(other))
			return replace_refused(&first, other);
		if (!measurable && is_measurable(other))
			measurable = other;
	}
	if (measurable && !is_measurable(&first))
		return replace_refused(&first, measurable);
	return add_metric(r, &first.binding, first.folded);
}

static bool check_chain(struct resolver *r, const struct entry *entry, struct error *error)
{
	strings cycle = { 0 };

	EACH(outer, r->chain)
		if (cycle.count || *outer == entry)
			PUSH(r->arena, cycle, (*outer)->field[FIELD_NAME]);
	if (cycle.count)
		return FAIL(error, ERROR_INVALID,
			    "%s: metrics refer to each other in a cycle: %s -> %s",
			    entry_place(r->arena, entry), text_join(r->arena, cycle, " -> "),
			    entry->field[FIELD_NAME]);
	if (r->chain.count >= MAX_REFERENCE_DEPTH)
		return FAIL(error, ERROR_INVALID,
			    "%s: %s: references to metrics go more than %d deep",
			    entry_place(r->arena, r->chain.at[0]),
			    r->chain.at[0]->field[FIELD_NAME], MAX_REFERENCE_DEPTH);
	return true;
}

/* A common name's entry may have the name of a table's. */
static const char *metric_key(struct resolver *r, const struct context *context,
			      const struct entry *entry)
{
	const char *name = entry->field[FIELD_NAME];

	if (is_definition(entry))
		name = arena_printf(r->arena, "defined %s", name);
	if (entry->common)
		name = arena_printf(r->arena, "common %s", name);
	return context_key(r, context, name, entry->field[FIELD_PMU]);
}

struct metric *metric_resolve(struct resolver *r, const struct context *context,
			      const struct entry *entry, struct error *error)
{
	const char *key = metric_key(r, context, entry);
	struct metric *metric = map_get(&r->metrics, key);

	if (metric && (r->in_threshold || !metric->for_thresholds))
		return metric;
	if (!check_chain(r, entry, error))
		return NULL;
	PUSH(r->arena, r->chain, entry);
	if (entry->common)
		metric = common_resolve(r, context, entry, error);
	else
		metric = metric_choose_formula(r, context, entry, error);
	r->chain.count--;
	map_put(r->arena, &r->metrics, key, metric);
	return metric;
}

/* An event's entry, as that of the ratio that it defines by a formula or by DividedBy. */
static const struct entry *ratio_entry(struct arena *arena, const struct entry *event)
{
	struct entry *entry = CLONE(arena, event);
	const char **field = entry->field;
	const char *name = field[FIELD_NAME], *divisor = field[FIELD_DIVIDED_BY], *usual_name;

	if (field[FIELD_EXPR]) {
		usual_name = arena_printf(arena, "%s_ratio", name);
		/* Without a MetricName the entry is an event only, and so is its ScaleUnit. */
		if (!field[FIELD_RATIO_NAME])
			field[FIELD_SCALE_UNIT] = NULL;
	} else {
		usual_name = arena_printf(arena, "%s_per_%s", name, text_lower(arena, divisor));
		field[FIELD_EXPR] = arena_printf(arena, "%s / %s", spelling_escape(arena, name),
						 spelling_escape(arena, divisor));
		field[FIELD_SCALE_UNIT] = "100%";
	}
	field[FIELD_NAME] = or_else(field[FIELD_RATIO_NAME], usual_name);
	return entry;
}

struct metric *metric_of_event(struct resolver *r, const struct context *context,
			       const struct tally *self, struct error *error)
{
	const struct entry *entry = ratio_entry(r->arena, self->entry);
	struct binding b = { .r = r,
			     .context = context,
			     .entry = entry,
			     .formula = entry->field[FIELD_EXPR],
			     .self = self,
			     .error = error };
	const struct expr *folded = binding_fold(&b);

	return folded ? add_metric(r, &b, folded) : NULL;
}

const struct expr *metric_threshold(struct resolver *r, const struct context *context,
				    const struct metric *metric, struct error *error)
{
	struct binding b = { .r = r,
			     .context = context,
			     .entry = metric->entry,
			     .formula = metric->entry->field[FIELD_THRESHOLD],
			     .error = error };
	struct catalog *outer = r->catalog;
	const struct expr *folded;

	if (metric->entry->common)
		r->catalog = common_catalog(outer);
	r->in_threshold = true;
	folded = binding_fold(&b);
	r->catalog = outer;
	r->in_threshold = false;
	return folded;
}

struct metric *metric_absent(struct resolver *r, const struct entry *entry, const char *name,
			     const struct reason *reason)
{
	struct binding b = { .context = &(struct context){ 0 }, .entry = entry, .formula = "" };
	struct expr *absent = NEW(r->arena, struct expr);
	struct metric *metric = add_metric(r, &b, absent);

	expr_set_constant(absent, value_absent(reason));
	metric->name = name;
	return metric;
}
