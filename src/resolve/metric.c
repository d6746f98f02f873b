/* Formulas to folded trees over tallies and other metrics. */
#include "base/text.h"
#include "resolve/resolver.h"
#include "tool/tool.h"

/* Of all the formulas in one chain of references together, so that the stack is bounded. */
enum {
	MAX_CHAIN_NESTING = 10 * MAX_NESTING
};

struct binding {
	struct resolver *r;
	const struct context *context;
	const struct entry *entry;
	const char *formula;
	const struct tally *self;
	const struct reason *note;
	struct error *error;
	const struct reason *doubt; /* about an event that the formula itself names */
	const char *lacking;	    /* an event that has_event() did not find */
	reference_list references;
};

const struct expr *resolve_parse(struct catalog *catalog, const char *formula, struct error *error)
{
	struct formulas *known = catalog->formulas;
	const struct expr *tree = map_get(&known->trees, formula);

	if (!tree && (tree = expr_parse(known->arena, formula, error)))
		map_put(known->arena, &known->trees, text_copy(known->arena, formula), tree);
	return tree;
}

static const char *context_key(struct resolver *r, const struct context *context, const char *name,
			       const char *unit)
{
	if (!context->core && !context->modifiers && !context->parameter && !context->scope &&
	    !unit && context->cgroup == EACH_CGROUP)
		return name;
	return arena_printf(r->arena, "%s %s %s %s %d %u %d", name, or_else(unit, ""),
			    context->core ? context->core->name : "",
			    or_else(context->modifiers, ""), context->parameter, context->scope,
			    context->cgroup);
}

static bool fail_in(const struct binding *b)
{
	b->error->kind = ERROR_INVALID;
	return FAIL_IN(b->error, "%s: %s", entry_place(b->r->arena, b->entry),
		       b->entry->field[FIELD_NAME]);
}

static bool become(struct expr *leaf, struct value value)
{
	expr_set_constant(leaf, value);
	return true;
}

static bool become_absent(const struct binding *b, struct expr *leaf, const char *name,
			  const struct reason *reason)
{
	return become(leaf, value_absent(reason_about(b->r->arena, name, reason)));
}

static bool become_number(struct expr *leaf, double number)
{
	return become(leaf, (struct value){ number, NULL });
}

static const char *with_parameter(struct resolver *r, const char *name, int parameter)
{
	const char *mark;

	while ((mark = strchr(name, '?')))
		name = arena_printf(r->arena, "%.*s%d%s", (int)(mark - name), name, parameter,
				    mark + 1);
	return name;
}

/* A name that means nothing here gives a tally with no events, and the reason. */
static const struct tally *tally_of_leaf(struct binding *b, const char *name)
{
	struct resolver *r = b->r;
	const char *key = context_key(r, b->context, name, NULL);
	const struct tally *tally = map_get(&r->leaves, key);

	if (b->self && same_name(name, b->self->entry->field[FIELD_NAME]))
		return b->self;
	if (tally)
		return tally;
	tally = tally_of_text(r, b->context, with_parameter(r, name, b->context->parameter),
			      b->error);
	if (!tally) {
		struct tally unknown = { .name = name,
					 .index = NO_INDEX,
					 .refusal = reason_from_error(r->arena, b->error) };

		tally = CLONE(r->arena, &unknown);
	}
	map_put(r->arena, &r->leaves, key, tally);
	return tally;
}

/* A reference means a metric of the same PMU, else one of none, else of a PMU that is no core. */
static const struct entry *referenced(const struct binding *b, const char *name, bool exactly)
{
	const char *own = b->context->core ? b->context->core->name : b->entry->field[FIELD_PMU];
	entries all = catalog_find(b->r->catalog, KIND_METRIC, name);
	const struct entry *best = NULL;
	int best_rank = 0;

	EACH(entry, all) {
		const char *unit = (*entry)->field[FIELD_PMU];
		int rank = same(unit, own) ? 3 : !unit ? 2 : !is_core_unit(unit);

		if (rank > best_rank && (!exactly || same((*entry)->field[FIELD_NAME], name))) {
			best = *entry;
			best_rank = rank;
		}
	}
	return best;
}

static void keep_reference(struct binding *b, const char *name, const struct metric *metric)
{
	if (b->r->selection->keep_references)
		PUSH(b->r->arena, b->references, { .name = name, .metric = metric });
}

static bool bind_metric(struct binding *b, struct expr *leaf, const struct entry *entry)
{
	const struct metric *metric = metric_resolve(b->r, b->context, entry, b->error);

	if (!metric)
		return false;
	keep_reference(b, leaf->text, metric);
	if (!b->note)
		b->note = metric->note;
	if (metric_refusal(metric))
		return become(leaf, value_absent(metric_refusal(metric)));
	leaf->op = OP_METRIC;
	leaf->index = metric->index;
	return true;
}

static bool bind_tally(struct binding *b, struct expr *leaf, const struct tally *tally)
{
	if (leaf->op == OP_NAME)
		keep_reference(b, leaf->text, NULL);
	if (tally->refusal)
		return become_absent(b, leaf, tally->name, tally->refusal);
	if (leaf->op == OP_SOURCE_COUNT)
		return become_number(leaf, (double)tally->events.count);
	if (tally->events.at[0]->encoding.flags & EVENT_LATENCY && !b->r->selection->sample_latency)
		return become_number(leaf, tally->events.at[0]->use.latency);
	if (!b->doubt)
		b->doubt = tally->doubt;
	leaf->op = leaf->op == OP_AGGR_NR ? OP_READINGS : OP_COUNT;
	leaf->index = tally->index;
	return true;
}

static bool bind_name(struct binding *b, struct expr *leaf)
{
	struct resolver *r = b->r;
	const struct entry *entry = referenced(b, leaf->text, true);
	/* One object can be both an event and a metric, under one name. */
	bool is_own = entry && r->chain.count && same_name(leaf->text, b->entry->field[FIELD_NAME]);
	const struct tally *tally;

	if (entry && !(b->self && same_name(leaf->text, b->self->entry->field[FIELD_NAME])) &&
	    !(is_own && catalog_find(r->catalog, KIND_EVENT, leaf->text).count))
		return bind_metric(b, leaf, entry);
	tally = tally_of_leaf(b, leaf->text);
	if (tally->index != NO_INDEX)
		return bind_tally(b, leaf, tally);
	entry = referenced(b, leaf->text, false);
	if (entry && !same_name(leaf->text, b->entry->field[FIELD_NAME]))
		return bind_metric(b, leaf, entry);
	if (!entry && catalog_find(r->catalog, KIND_METRIC, leaf->text).count)
		return become_absent(b, leaf, leaf->text, reason_of(REASON_OTHER_CORE_TYPE));
	return bind_tally(b, leaf, tally);
}

static bool bind_literal(struct binding *b, struct expr *leaf)
{
	struct resolver *r = b->r;
	uint64_t code = tool_literal(leaf->text);

	if (code)
		return become(leaf, tool_constant(r->machine, r->target, b->context->core, code));
	error_set(b->error, ERROR_INVALID, "unknown literal #%s%s", leaf->text,
		  suggest_names(r->arena, leaf->text, tool_literal_names(r->arena)));
	error_point(b->error, b->formula, leaf->position);
	return fail_in(b);
}

/* What the caller brings takes the place of events, and of the literals of a CPU that is not here.
 */
static bool bind_given(struct binding *b, struct expr *leaf)
{
	static const char *const forms[] = { [OP_NAME] = "",
					     [OP_LITERAL] = "#",
					     [OP_SOURCE_COUNT] = "source_count:",
					     [OP_AGGR_NR] = "aggr_nr:",
					     [OP_HAS_EVENT] = "" };
	struct resolver *r = b->r;
	const char *name = arena_printf(r->arena, "%s%s", forms[leaf->op], leaf->text);
	const double *value = map_get(r->refusals->given, text_lower(r->arena, name));
	const struct entry *entry = leaf->op == OP_NAME ? referenced(b, name, true) : NULL;

	if (value || leaf->op == OP_HAS_EVENT)
		return become_number(leaf, leaf->op == OP_HAS_EVENT ? value != NULL : *value);
	if (entry)
		return bind_metric(b, leaf, entry);
	if (leaf->op == OP_LITERAL && r->machine->sysfs)
		return bind_literal(b, leaf);
	return become_absent(b, leaf, name, reason_of(REASON_NOT_GIVEN));
}

static bool bind_has_event(struct binding *b, struct expr *leaf)
{
	bool has = tally_of_leaf(b, leaf->text)->events.count;

	b->lacking = has ? b->lacking : leaf->text;
	return become_number(leaf, has);
}

static bool bind(void *binding, struct expr *leaf)
{
	struct binding *b = binding;
	struct machine *machine = b->r->machine;
	const struct pmu *core = b->context->core;

	if (b->r->refusals->given && leaf->op != OP_CPUID)
		return bind_given(b, leaf);
	switch (leaf->op) {
	case OP_NAME:
		return bind_name(b, leaf);
	case OP_LITERAL:
		return bind_literal(b, leaf);
	case OP_HAS_EVENT:
		return bind_has_event(b, leaf);
	case OP_CPUID:
		return become_number(
			leaf, machine->arch->matches(
				      leaf->text, core ? machine_cpuid_of(machine, core->cpus.at[0])
						       : machine->cpuid));
	default:
		return bind_tally(b, leaf, tally_of_leaf(b, leaf->text));
	}
}

static const struct expr *fold(struct binding *b)
{
	struct resolver *r = b->r;
	const struct expr *tree = resolve_parse(r->catalog, b->formula, b->error), *folded;

	if (tree && r->chain_nesting + tree->depth > MAX_CHAIN_NESTING) {
		error_set(b->error, ERROR_INVALID,
			  "with its references the formula is nested more than %d deep",
			  MAX_CHAIN_NESTING);
		tree = NULL;
	}
	if (!tree) {
		fail_in(b);
		return NULL;
	}
	r->chain_nesting += tree->depth;
	folded = expr_fold(r->arena, tree, bind, b);
	r->chain_nesting -= tree->depth;
	if (folded && folded->op == OP_NUMBER && b->lacking)
		b->note = NEW_REASON(r->arena, REASON_CONSTANT_FORMULA, .text = b->lacking);
	return folded;
}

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
	both.formula = arena_printf(r->arena, "(%s) if (%s) else (%s)", b->formula, condition,
				    both.formula);
	folded = fold(&both);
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
static struct metric *choose_formula(struct resolver *r, const struct context *context,
				     const struct entry *entry, struct error *error)
{
	struct candidate first = { .binding = { .r = r,
						.context = context,
						.entry = entry,
						.formula = entry->field[FIELD_EXPR],
						.error = error } };
	struct candidate *measurable = NULL;
	candidate_list others;

	first.folded = fold(&first.binding);
	if (!first.folded)
		return NULL;
	if (is_sound(&first))
		return add_metric(r, &first.binding, first.folded);
	others = other_formulas(&first.binding);
	EACH(other, others) {
		other->folded = fold(&other->binding);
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

struct metric *metric_resolve(struct resolver *r, const struct context *context,
			      const struct entry *entry, struct error *error)
{
	const char *key =
		context_key(r, context, entry->field[FIELD_NAME], entry->field[FIELD_PMU]);
	struct metric *metric = map_get(&r->metrics, key);

	if (metric || !check_chain(r, entry, error))
		return metric;
	PUSH(r->arena, r->chain, entry);
	metric = choose_formula(r, context, entry, error);
	r->chain.count--;
	map_put(r->arena, &r->metrics, key, metric);
	return metric;
}

/* DividedBy names an event, whose hyphens need no escape there. */
static const char *escaped(struct arena *arena, const char *name)
{
	char *text = arena_alloc(arena, 2, strlen(name) + 1), *out = text;

	for (const char *c = name; *c; c++) {
		if (strchr("-,=", *c) && (c == name || c[-1] != '\\'))
			*out++ = '\\';
		*out++ = (char)(*c == '/' ? '@' : *c);
	}
	return text;
}

struct metric *metric_of_event(struct resolver *r, const struct context *context,
			       const struct tally *self, struct error *error)
{
	struct entry *entry = CLONE(r->arena, self->entry);
	const char **field = entry->field, *name = field[FIELD_NAME],
		   *divisor = field[FIELD_DIVIDED_BY];
	struct binding b = { r, context, entry, field[FIELD_EXPR], self, NULL, error };
	const struct expr *folded;

	if (b.formula) {
		field[FIELD_NAME] =
			or_else(field[FIELD_RATIO_NAME], arena_printf(r->arena, "%s_ratio", name));
		/* Without a MetricName the entry is an event only, and so is its ScaleUnit. */
		field[FIELD_SCALE_UNIT] = field[FIELD_RATIO_NAME] ? field[FIELD_SCALE_UNIT] : NULL;
	} else {
		b.formula = arena_printf(r->arena, "%s / %s", escaped(r->arena, name),
					 escaped(r->arena, divisor));
		field[FIELD_NAME] = or_else(
			field[FIELD_RATIO_NAME],
			arena_printf(r->arena, "%s_per_%s", name, text_lower(r->arena, divisor)));
		field[FIELD_SCALE_UNIT] = "100%";
	}
	folded = fold(&b);
	return folded ? add_metric(r, &b, folded) : NULL;
}

const struct expr *metric_threshold(struct resolver *r, const struct context *context,
				    const struct metric *metric, struct error *error)
{
	struct binding b = { r,	   context, metric->entry, metric->entry->field[FIELD_THRESHOLD],
			     NULL, NULL,    error };

	return fold(&b);
}

struct metric *metric_absent(struct resolver *r, const struct entry *entry, const char *name,
			     const struct reason *reason)
{
	struct binding b = { .context = &(struct context){ 0 }, .entry = entry, .formula = "" };
	struct expr *absent = NEW(r->arena, struct expr);
	struct metric *metric = add_metric(r, &b, absent);

	become(absent, value_absent(reason));
	metric->name = name;
	return metric;
}

struct name_check {
	struct binding binding;
	strings tested, unknown;
};

static void collect_tested(void *check, const struct expr *leaf)
{
	struct name_check *c = check;

	if (leaf->op == OP_HAS_EVENT)
		PUSH(c->binding.r->arena, c->tested, leaf->text);
}

static void collect_unknown(void *check, const struct expr *leaf)
{
	struct name_check *c = check;
	struct binding *b = &c->binding;

	if (leaf->op == OP_LITERAL && !tool_literal(leaf->text))
		strings_add_once(b->r->arena, &c->unknown,
				 arena_printf(b->r->arena, "#%s", leaf->text));
	if ((leaf->op != OP_NAME && leaf->op != OP_SOURCE_COUNT && leaf->op != OP_AGGR_NR) ||
	    c->tested.count)
		return;
	if (!referenced(b, leaf->text, false) && !tally_of_leaf(b, leaf->text)->events.count)
		strings_add_once(b->r->arena, &c->unknown, leaf->text);
}

strings resolve_unknown_names(struct resolver *r, const struct entry *entry,
			      const struct expr *formula)
{
	struct context context = { .cgroup = EACH_CGROUP };
	struct error ignored;
	struct name_check check = {
		.binding = { .r = r, .context = &context, .entry = entry, .error = &ignored }
	};

	choose_core(r, entry, &context);
	expr_visit_leaves(formula, collect_tested, &check);
	/* A formula that tests for an event which is missing may also lack those that go with it.
	 */
	for (size_t i = check.tested.count; i--;)
		if (tally_of_leaf(&check.binding, check.tested.at[i])->events.count)
			check.tested.at[i] = check.tested.at[--check.tested.count];
	expr_visit_leaves(formula, collect_unknown, &check);
	return check.unknown;
}
