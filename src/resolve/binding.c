#include "resolve/binding.h"

#include "base/text.h"
#include "tool/tool.h"

/* Of all the formulas in one chain of references together, so that the stack is bounded. */
enum {
	MAX_CHAIN_NESTING = 10 * MAX_NESTING
};

const struct expr *resolve_parse(struct resolver *r, const char *written, struct error *error)
{
	struct formulas *known = r->catalog->formulas;
	const char *formula = resolve_table_spelling(r, written);
	const struct expr *tree = map_get(&known->trees, formula);

	if (tree)
		return tree;
	tree = expr_parse(known->arena, formula, error);
	if (tree)
		map_put(known->arena, &known->trees, text_copy(known->arena, formula), tree);
	return tree;
}

const char *context_key(struct resolver *r, const struct context *context, const char *name,
			const char *unit)
{
	if (r->catalog->whole) /* where the name may mean something else */
		name = arena_printf(r->arena, "built-in %s", name);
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
	return become(leaf, (struct value){ .number = number });
}

static const char *with_parameter(struct resolver *r, const char *name, int parameter)
{
	const char *mark;

	while ((mark = strchr(name, '?')))
		name = arena_printf(r->arena, "%.*s%d%s", (int)(mark - name), name, parameter,
				    mark + 1);
	return name;
}

static bool is_self(const struct binding *b, const char *name)
{
	return b->self && same_name(name, b->self->entry->field[FIELD_NAME]);
}

/* A name that means nothing here gives a tally with no events, and the reason. */
static const struct tally *tally_of_leaf(struct binding *b, const char *name)
{
	struct resolver *r = b->r;
	const char *key = context_key(r, b->context, name, NULL);
	const struct tally *tally = map_get(&r->leaves, key);

	if (is_self(b, name))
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
static int closeness(const char *unit, const char *own)
{
	if (same(unit, own))
		return 3;
	if (!unit)
		return 2;
	return is_core_unit(unit) ? 0 : 1;
}

static const struct entry *referenced(struct binding *b, const char *name, bool exactly)
{
	const char *own = b->context->core ? b->context->core->name : b->entry->field[FIELD_PMU];
	entries all = metrics_in_formula(b, name);
	const struct entry *best = NULL, *defined = definition_named(b->r, name);
	int best_rank = 0;

	/* In its own formula, a defined name means what it did before. */
	if (defined && defined != b->entry && is_definition(b->entry))
		return defined;
	EACH(entry, all) {
		int rank = closeness((*entry)->field[FIELD_PMU], own);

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

/* One object can be both an event and a metric, under one name. In its formula that is the event.
 */
static bool means_own_event(const struct binding *b, const char *name)
{
	if (is_self(b, name))
		return true;
	return b->r->chain.count && same_name(name, b->entry->field[FIELD_NAME]) &&
	       catalog_find(b->r->catalog, KIND_EVENT, name).count;
}

/* A metric of exactly that name comes first, then an event, then a metric in another letter case.
 */
struct meaning binding_meaning(struct binding *b, const char *name)
{
	const struct entry *entry = referenced(b, name, true);
	const struct tally *tally;

	if (entry && !means_own_event(b, name))
		return (struct meaning){ .metric = entry };
	tally = tally_of_leaf(b, name);
	entry = tally->index == NO_INDEX ? referenced(b, name, false) : NULL;
	if (entry && !same_name(name, b->entry->field[FIELD_NAME]))
		return (struct meaning){ .metric = entry };
	return (struct meaning){ .tally = tally };
}

static bool bind_name(struct binding *b, struct expr *leaf)
{
	struct meaning meaning = binding_meaning(b, leaf->text);

	if (meaning.metric)
		return bind_metric(b, leaf, meaning.metric);
	if (meaning.tally->index == NO_INDEX && !referenced(b, leaf->text, false) &&
	    metrics_in_formula(b, leaf->text).count)
		return become_absent(b, leaf, leaf->text, reason_of(REASON_OTHER_CORE_TYPE));
	return bind_tally(b, leaf, meaning.tally);
}

static bool bind_literal(struct binding *b, struct expr *leaf)
{
	struct resolver *r = b->r;
	uint64_t code = tool_literal(leaf->text);

	if (code)
		return become(leaf, tool_constant(r->machine, r->target, b->context->core, code));
	error_set(b->error, ERROR_INVALID, "unknown literal #%s%s", leaf->text,
		  suggest_names(r->arena, leaf->text, tool_literal_names(r->arena)));
	error_point(b->error, resolve_table_spelling(r, b->formula), leaf->position);
	return fail_in(b);
}

/* What the caller brings takes the place of events, and of an absent CPU's literals. */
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

	if (leaf->op == OP_HAS_EVENT)
		return become_number(leaf, value != NULL);
	if (value)
		return become_number(leaf, *value);
	if (entry)
		return bind_metric(b, leaf, entry);
	if (leaf->op == OP_LITERAL && r->machine->sysfs)
		return bind_literal(b, leaf);
	return become_absent(b, leaf, name, reason_of(REASON_NOT_GIVEN));
}

static bool bind_has_event(struct binding *b, struct expr *leaf)
{
	bool has = tally_of_leaf(b, leaf->text)->events.count;

	if (!has)
		b->lacking = leaf->text;
	return become_number(leaf, has);
}

static bool bind_cpuid(struct binding *b, struct expr *leaf)
{
	struct machine *machine = b->r->machine;
	const struct pmu *core = b->context->core;
	const char *cpuid = core ? machine_cpuid_of(machine, core->cpus.at[0]) : machine->cpuid;

	return become_number(leaf, machine->arch->matches(leaf->text, cpuid));
}

static bool bind(void *binding, struct expr *leaf)
{
	struct binding *b = binding;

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
		return bind_cpuid(b, leaf);
	default:
		return bind_tally(b, leaf, tally_of_leaf(b, leaf->text));
	}
}

const struct expr *binding_fold(struct binding *b)
{
	struct resolver *r = b->r;
	const struct expr *tree = resolve_parse(r, b->formula, b->error), *folded;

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

/* perf knows the kernel's generic events even where there is no PMU. */
static bool bind_constant(void *binding, struct expr *leaf)
{
	struct binding *b = binding;

	if (leaf->op == OP_HAS_EVENT &&
	    entries_have_legacy(catalog_find(b->r->catalog, KIND_EVENT, leaf->text)))
		return become_number(leaf, 1);
	if (leaf->op == OP_NAME || leaf->op == OP_SOURCE_COUNT || leaf->op == OP_AGGR_NR)
		return true;
	return bind(b, leaf);
}

const struct expr *binding_prune(struct binding *b)
{
	const struct expr *tree = resolve_parse(b->r, b->formula, b->error);

	return tree ? expr_fold(b->r->arena, tree, bind_constant, b) : NULL;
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
	/* A formula that tests for a missing event may also lack those that go with it. */
	for (size_t i = check.tested.count; i--;)
		if (tally_of_leaf(&check.binding, check.tested.at[i])->events.count)
			check.tested.at[i] = check.tested.at[--check.tested.count];
	expr_visit_leaves(formula, collect_unknown, &check);
	return check.unknown;
}
