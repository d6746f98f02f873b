/*
 * The events that perf prints for a metric: those of the table's own formula and threshold, even
 * where the value comes from a sounder formula.
 */
#include "base/text.h"
#include "resolve/binding.h"
#include "resolve/perf_layout.h"

/* A metric is taken in as often as it is referred to, which a table can make without end. */
enum {
	MAX_REFERENCES = 2000
};

struct search {
	struct resolver *r;
	struct perf_metric *metric;
	struct map entries; /* of the names that are metrics */
	unsigned references;
	bool is_complete;
};

/* The kernel's tables name the core type with each event of a hybrid CPU. */
static const char *table_spelling(const struct binding *b, const char *name,
				  const struct tally *tally)
{
	const char *unit = b->entry->field[FIELD_PMU];
	char *spelled = text_copy(b->r->arena, name);

	if (unit && b->context->core && pmus_core(b->r->machine).count > 1 &&
	    tally_is_of(tally, PMU_CORE) && !strpbrk(name, "/:"))
		return arena_printf(b->r->arena, "%s@%s@", unit, name);
	for (char *slash = spelled; (slash = strchr(slash, '/'));)
		*slash = '@';
	return spelled;
}

static struct name_set names_in(struct search *s, struct binding *b, const struct expr *tree)
{
	struct arena *arena = s->r->arena;
	struct name_set names = { 0 };
	struct meaning meaning;

	for (size_t i = 0; i < LENGTH(tree->operand) && tree->operand[i]; i++)
		names = name_set_join(arena, names, names_in(s, b, tree->operand[i]));
	if (tree->op != OP_NAME && tree->op != OP_SOURCE_COUNT && tree->op != OP_AGGR_NR)
		return names;
	meaning = binding_meaning(b, tree->text);
	if (meaning.metric) {
		name_set_add(arena, &names, tree->text);
		map_put(arena, &s->entries, tree->text, meaning.metric);
		return names;
	}
	name_set_add(arena, &names, table_spelling(b, tree->text, meaning.tally));
	map_put(arena, &s->metric->tallies, names.names.at[0], meaning.tally);
	return names;
}

static void take_in(struct search *s, const struct entry *entry, enum field formula)
{
	struct perf_metric *metric = s->metric;
	struct arena *arena = s->r->arena;
	struct error ignored; /* the metric's own inputs then stand in */
	struct binding b = { .r = s->r,
			     .context = &metric->context,
			     .entry = entry,
			     .formula = entry->field[formula],
			     .error = &ignored };
	const struct expr *tree = NULL;
	strings references = { 0 };

	if (b.formula && s->references++ < MAX_REFERENCES)
		tree = binding_prune(&b);
	if (!tree) {
		s->is_complete = false;
		return;
	}
	if (formula == FIELD_EXPR)
		strings_add_once(arena, &metric->references, entry->field[FIELD_NAME]);
	if (formula == FIELD_EXPR) /* where its own name can only be an event's */
		PUSH(arena, s->r->chain, entry);
	metric->events = name_set_join(arena, names_in(s, &b, tree), metric->events);
	s->r->chain.count = 0;
	EACH(name, metric->events.names)
		if (!map_get(&metric->tallies, *name))
			PUSH(arena, references, *name);
	EACH(name, references)
		name_set_remove(&metric->events, *name);
	EACH(name, references)
		take_in(s, map_get(&s->entries, *name), FIELD_EXPR);
}

/* A table's latency is no count, and an event that a metric does without is not worth a row. */
static bool has_row(const struct resolver *r, const struct output *output,
		    const struct tally *tally)
{
	if (tally->index == NO_INDEX)
		return false;
	if (tally->refusal)
		return metric_refusal(output->metric) || output->by_default;
	return r->selection->sample_latency ||
	       !(tally->events.at[0]->encoding.flags & EVENT_LATENCY);
}

/* Returns whether one was dropped because it cannot be counted. */
static bool drop_rowless(struct resolver *r, struct perf_metric *metric,
			 const struct output *output)
{
	bool lacks_one = false;

	for (size_t i = metric->events.names.count; i--;) {
		const char *name = metric->events.names.at[i];
		const struct tally *tally = map_get(&metric->tallies, name);

		if (has_row(r, output, tally))
			continue;
		lacks_one |= tally->refusal != NULL;
		name_set_remove(&metric->events, name);
	}
	return lacks_one;
}

static void add_inputs(struct resolver *r, struct perf_metric *metric, const struct output *output)
{
	EACH(input, output->inputs) {
		bool is_there = false;

		EACH(name, metric->events.names)
			is_there |= map_get(&metric->tallies, *name) == *input;
		if (is_there)
			continue;
		name_set_add(r->arena, &metric->events, (*input)->name);
		map_put(r->arena, &metric->tallies, (*input)->name, *input);
	}
}

void perf_metric_find_events(struct resolver *r, struct perf_metric *metric)
{
	const struct output *output = &r->graph->outputs.at[metric->outputs.at[0]];
	const struct entry *entry = output->metric->entry;
	struct search s = { .r = r, .metric = metric, .is_complete = !entry->common };

	if (s.is_complete && has_threshold(r, entry) && !r->selection->no_threshold)
		take_in(&s, entry, FIELD_THRESHOLD);
	if (s.is_complete && !strings_have(metric->references, entry->field[FIELD_NAME]))
		take_in(&s, entry, FIELD_EXPR);
	if (drop_rowless(r, metric, output) || !s.is_complete)
		add_inputs(r, metric, output);
	EACH(name, metric->events.names)
		metric->counted += !tally_is_of(map_get(&metric->tallies, *name), PMU_TOOL);
}

struct masking {
	const struct graph *graph;
	strings known;
};

static bool mask_metric(void *masking, struct expr *leaf)
{
	const struct masking *m = masking;

	if (leaf->op == OP_METRIC &&
	    !strings_have(m->known, m->graph->metrics.at[leaf->index]->entry->field[FIELD_NAME]))
		expr_set_constant(leaf, value_absent(reason_of(REASON_THRESHOLD_ONLY)));
	return true;
}

const struct expr *perf_metric_threshold(struct resolver *r, const struct perf_metric *metric,
					 const struct output *output)
{
	struct masking masking = { .graph = r->graph, .known = metric->references };

	if (!output->threshold || !metric->references.count)
		return output->threshold;
	return expr_fold(r->arena, output->threshold, mask_metric, &masking);
}
