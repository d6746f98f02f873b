/*
 * Common names in a request. A later layer may replace any metric or event, so a common name is
 * resolved in the built-in tables alone, and a layer's metric carries one only if it is the same
 * function of the same counts.
 */
#include <math.h>

#include "base/text.h"
#include "catalog/common.h"
#include "resolve/binding.h"

#define COMMON_PREFIX "common_"

/* Formulas clamp and branch, so one set of counts would not show that two differ. */
enum {
	TRIALS = 16
};

static const struct reason *why_lacking(struct resolver *r, const struct entry *entry)
{
	if (!pmus_core(r->machine).count && !entry->common->of_system)
		return reason_of(REASON_NO_COUNTERS);
	if (entry->field[FIELD_NOTE])
		return NEW_REASON(r->arena, REASON_CPU_LACKS, .text = entry->field[FIELD_NOTE]);
	return reason_of(REASON_NO_COMMON_FORMULA);
}

/* The clocks run on while a CPU idles, and in a mode that the counters leave out. */
static bool clock_outruns_counters(const struct resolver *r, const struct metric *metric)
{
	struct modifiers own, usual;

	modifiers_parse(or_else(metric->modifiers, ""), &own);
	modifiers_parse(or_else(r->selection->modifiers, ""), &usual);
	if (r->refusals->user_only || (own.flags | usual.flags) & (EXCLUDE_USER | EXCLUDE_KERNEL))
		return true;
	return target_has_cpus(r->target) && !r->target->cgroups.count;
}

void common_add_note(struct resolver *r, struct metric *metric)
{
	const char *const *field = metric->entry->field;
	const struct common_name *common = common_name_find(field[FIELD_COMMON_NAME]);

	if (common && field[FIELD_COMMON_NOTE] && !metric->note &&
	    (!common->is_over_time || clock_outruns_counters(r, metric)))
		metric->note = NEW_REASON(r->arena, REASON_COUNTED_OTHERWISE,
					  .text = field[FIELD_COMMON_NOTE]);
}

struct metric *common_resolve(struct resolver *r, const struct context *context,
			      const struct entry *entry, struct error *error)
{
	struct catalog *outer = r->catalog;
	struct metric *metric;

	if (!*entry->field[FIELD_EXPR]) {
		metric = metric_absent(r, entry, entry->field[FIELD_NAME], why_lacking(r, entry));
		metric->modifiers = context->modifiers;
		return metric;
	}
	r->catalog = common_catalog(outer);
	metric = metric_choose_formula(r, context, entry, error);
	r->catalog = outer;
	if (metric)
		common_add_note(r, metric);
	return metric;
}

/* A file for every CPU may not expect Arm's shares, which run from 0 to 100. */
static void note_other_scale(struct binding *b, const struct common_name *common,
			     const struct entry *found)
{
	const struct table *table = b->entry->table;
	double ours, theirs;

	if (b->note || !table || table->arch || found->table->origin == ORIGIN_DROPIN)
		return;
	scale_unit_split(common->scale_unit, &ours);
	scale_unit_split(found->field[FIELD_SCALE_UNIT], &theirs);
	if (ours == 100 && theirs == 1)
		b->note = NEW_REASON(b->r->arena, REASON_COMMON_SCALE, .text = common->name);
}

/* In a table's formula, what the tables call by a name comes first: stored files rely on that. */
entries metrics_in_formula(struct binding *b, const char *name)
{
	struct catalog *catalog = b->r->catalog;
	bool has_prefix = !strncasecmp(name, COMMON_PREFIX, strlen(COMMON_PREFIX));
	const struct common_name *common =
		common_name_find(has_prefix ? name + strlen(COMMON_PREFIX) : name);
	entries found = catalog_find(catalog, KIND_METRIC, name);

	if (!common)
		return found;
	if (!found.count)
		return catalog_find(catalog, KIND_EVENT, name).count
			       ? found
			       : common_entries(catalog, common);
	if (is_definition(b->entry) && !has_prefix && common_is_known(catalog))
		return common_entries(catalog, common);
	note_other_scale(b, common, found.at[0]);
	return found;
}

struct trial {
	const struct graph *graph;
	uint64_t number;
	struct value *values; /* by metric */
	bool *known;
};

/* From 1e8 to 1e10, and the same for the same event however it is spelled. */
static double made_up_count(const struct event *event, uint64_t trial)
{
	uint64_t hash = 0xcbf29ce484222325 + trial;

	for (const char *c = event->key; *c; c++)
		hash = (hash ^ (unsigned char)*c ^ hash >> 29) * 0x100000001b3;
	return 1e8 * (double)(1 + (hash >> 20) % 10) * (double)(1 + (hash >> 40) % 1000) / 100 +
	       1e8;
}

static struct value read_made_up(void *context, const struct expr *leaf)
{
	struct trial *t = context;
	struct value sum = { 0 };

	if (leaf->op == OP_READINGS)
		return (struct value){ .number = 1 };
	if (leaf->op == OP_COUNT) {
		const struct tally *tally = t->graph->tallies.at[leaf->index];

		EACH(event, tally->events)
			sum.number += made_up_count(*event, t->number) * tally->formula_scale;
		return sum;
	}
	if (!t->known[leaf->index]) {
		t->values[leaf->index] =
			expr_evaluate(t->graph->metrics.at[leaf->index]->expr, read_made_up, t);
		t->known[leaf->index] = true;
	}
	return t->values[leaf->index];
}

static bool same_function(struct resolver *r, const struct metric *a, const struct metric *b)
{
	size_t count = r->graph->metrics.count;
	struct trial t = { .graph = r->graph,
			   .values = NEW_ARRAY(r->arena, struct value, count),
			   .known = NEW_ARRAY(r->arena, bool, count) };

	for (; t.number < TRIALS; t.number++) {
		struct value x, y;

		memset(t.known, 0, count * sizeof(*t.known));
		x = expr_evaluate(a->expr, read_made_up, &t);
		y = expr_evaluate(b->expr, read_made_up, &t);
		if (!x.reason != !y.reason)
			return false;
		x.number *= a->scale;
		y.number *= b->scale;
		if (!x.reason && fabs(x.number - y.number) > 1e-9 * (1 + fabs(y.number)))
			return false;
	}
	return true;
}

const char *common_name_of(struct resolver *r, const struct context *context,
			   const struct metric *metric)
{
	const struct entry *entry = metric->entry, *standard;
	const struct common_name *common =
		common_name_find(or_else(entry->field[FIELD_COMMON_NAME], metric->name));
	const struct metric *meant;
	struct error ignored; /* the built-in tables have no faults */

	if (!common)
		return NULL;
	if (entry->common || common_catalog(r->catalog) == r->catalog)
		return entry->field[FIELD_COMMON_NAME] ? common->name : NULL;
	standard = common_entry_like(r->catalog, common, entry);
	if (!standard || !*standard->field[FIELD_EXPR] || !common_is_known(r->catalog))
		return NULL;
	meant = metric_resolve(r, context, standard, &ignored);
	return meant && same_function(r, metric, meant) ? common->name : NULL;
}

static bool is_namesake(const struct output *a, const struct output *b)
{
	return same_name(a->metric->name, b->metric->name) &&
	       same(a->metric->modifiers, b->metric->modifiers) &&
	       (same(a->metric->pmu, b->metric->pmu) || !a->metric->pmu || !b->metric->pmu);
}

/* The table's own metric of that name, if it was asked for too. */
static const struct output *namesake_of(const struct graph *graph, const struct output *output)
{
	EACH(other, graph->outputs)
		if (!other->metric->entry->common && is_namesake(other, output))
			return other;
	return NULL;
}

void common_settle(struct resolver *r)
{
	struct graph *graph = r->graph;
	bool *repeats = NEW_ARRAY(r->arena, bool, graph->outputs.count);
	size_t kept = 0;

	for (size_t i = 0; i < graph->outputs.count; i++) {
		struct output *output = &graph->outputs.at[i];
		struct metric *metric = output->metric;
		const struct output *other = NULL;

		if (metric->entry->common)
			other = namesake_of(graph, output);
		else if (!output->common_name && common_name_find(metric->name) &&
			 metric->entry->table->origin != ORIGIN_BUILTIN &&
			 common_is_known(r->catalog))
			output->redefines_common = true;
		repeats[i] = other && same(other->common_name, output->common_name);
		if (other && !repeats[i])
			metric->name =
				arena_printf(r->arena, COMMON_PREFIX "%s", output->common_name);
	}
	for (size_t i = 0; i < graph->outputs.count; i++)
		if (!repeats[i])
			graph->outputs.at[kept++] = graph->outputs.at[i];
	graph->outputs.count = kept;
}
