#include "inspect/audit.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "base/wording.h"
#include "catalog/stand_in.h"
#include "inspect/inspector.h"
#include "result/results.h"

struct auditor {
	struct arena *arena, *scratch; /* the second is for one table */
	const struct audit_request *request;
	struct audit_totals *totals;
	layers all;
	const char *cpuid; /* for tables that hold for any CPU */
	struct map said, done;
	struct formulas *formulas;
};

enum severity {
	WARNING,
	FAULT_OF_DATA, /* which is only a warning in a vendor's tables */
	FAULT,
};

static void report(struct auditor *a, const struct table *table, enum severity severity,
		   const char *text)
{
	bool is_fault = severity == FAULT || (severity == FAULT_OF_DATA && !table->from_vendor);

	if (map_get(&a->said, text))
		return;
	map_add(a->arena, &a->said, text_copy(a->arena, text));
	if (is_fault)
		a->totals->faults++;
	else
		a->totals->warnings++;
	a->request->report(a->request->context, is_fault, text);
}

static void report_entry(struct auditor *a, const struct entry *entry, enum severity severity,
			 const char *cause)
{
	report(a, entry->table, severity,
	       arena_printf(a->scratch, "%s: %s: %s", entry_place(a->scratch, entry),
			    entry->field[FIELD_NAME], cause));
}

static void report_unknown(struct auditor *a, struct inspector *s, const struct entry *entry,
			   const char *name)
{
	const char *prefix = arena_text(a->scratch, name, strcspn(name, "/"));
	bool of_absent_pmu = strchr(name, '/') &&
			     !pmus_matching(s->catalog->machine, prefix).count &&
			     !catalog_find(s->catalog, KIND_EVENT, prefix).count;

	if (of_absent_pmu)
		report_entry(a, entry, WARNING,
			     arena_printf(a->scratch,
					  "%s cannot be checked: only sysfs describes its PMU",
					  name));
	else
		report_entry(
			a, entry, FAULT_OF_DATA,
			arena_printf(a->scratch,
				     "%s is no event, metric or literal that the tables define",
				     name));
}

static bool check_formula(struct auditor *a, struct inspector *s, const struct entry *entry,
			  enum field field)
{
	const struct expr *tree;
	struct error error;
	strings unknown;

	if (!entry->field[field])
		return true;
	tree = resolve_parse(s->resolver, entry->field[field], &error);
	if (!tree) {
		report_entry(a, entry,
			     entry->table->origin == ORIGIN_CATALOG ? FAULT_OF_DATA : FAULT,
			     error.message);
		return false;
	}
	unknown = resolve_unknown_names(s->resolver, entry, tree);
	EACH(name, unknown)
		report_unknown(a, s, entry, *name);
	return !unknown.count;
}

/* An event whose filter is in the wrong bits of config1 opens, and counts something else. */
static void check_filter(struct auditor *a, const struct entry *entry, const struct tally *tally)
{
	const struct machine *machine;
	const struct event *event;
	uint64_t filter, dropped;

	if (!tally || !tally->events.count)
		return;
	event = tally->events.at[0];
	machine = event->pmu->machine;
	filter = event->encoding.config[1];
	if (!filter || !machine->arch->dropped_filter)
		return;
	dropped = machine->arch->dropped_filter(machine->cpuid,
						pmu_family(a->scratch, event->pmu->name),
						event->encoding.config[0]);
	if (filter & dropped)
		report_entry(a, entry, WARNING,
			     arena_printf(a->scratch,
					  "the kernel drops the filter config1=%#" PRIx64
					  ", which belongs in bits 32 to 63",
					  filter));
}

static void check_event(struct auditor *a, struct inspector *s, const struct entry *entry)
{
	const char *divisor = entry->field[FIELD_DIVIDED_BY];
	struct error error;

	a->totals->events++;
	if (!resolve_check_event(s->resolver, entry, &error))
		report_entry(a, entry, FAULT_OF_DATA, error.message);
	else if (entry->field[FIELD_PMU] &&
		 strstr(or_else(entry->field[FIELD_TERMS], ""), "config1"))
		check_filter(a, entry,
			     resolve_event(s->resolver, entry->field[FIELD_NAME], &error));
	check_formula(a, s, entry, FIELD_EXPR);
	if (divisor && !resolve_event(s->resolver, expr_unescape(a->scratch, divisor), &error))
		report_entry(
			a, entry, FAULT_OF_DATA,
			arena_printf(a->scratch, "DividedBy names %s, which is no event", divisor));
}

static void check_metric(struct auditor *a, struct inspector *s, const struct entry *entry)
{
	const struct graph *graph = resolver_graph(s->resolver);
	size_t first_output = graph->outputs.count;
	bool good = check_formula(a, s, entry, FIELD_EXPR);
	struct error error;

	a->totals->metrics++;
	good &= check_formula(a, s, entry, FIELD_THRESHOLD);
	good &= check_formula(a, s, entry, FIELD_FALLBACK_EXPR);
	good &= check_formula(a, s, entry, FIELD_FALLBACK_IF);
	if (good && !resolve_metric(s->resolver, CLONE(a->scratch, entry), &error))
		report(a, entry->table, FAULT_OF_DATA, error.message);
	for (size_t i = first_output; i < graph->outputs.count; i++)
		EACH(input, graph->outputs.at[i].inputs)
			check_filter(a, entry, *input);
}

static void check_duplicate(struct auditor *a, const struct entry *entry, enum kind kind,
			    size_t index)
{
	const struct table *table = entry->table;
	struct error ignored;
	struct entry other;

	/* The table is sorted, so entries of the same name stand just before this one. */
	while (index--) {
		if (!same_name(table_name(table, kind, index), entry->field[FIELD_NAME]))
			return;
		if (table_get(table, kind, index, &other, &ignored) &&
		    entry_replaces(&other, entry))
			report_entry(a, entry, FAULT_OF_DATA,
				     arena_printf(a->scratch,
						  "is defined twice; the one in %s is used",
						  entry_place(a->scratch, &other)));
	}
}

/* With every count different and above zero, only the formula itself can leave it with no value. */
static void check_values(struct auditor *a, const struct inspector *s)
{
	const struct graph *graph = resolver_graph(s->resolver);
	struct count *counts = NEW_ARRAY(a->scratch, struct count, graph->tallies.count);
	struct metric_value *values =
		NEW_ARRAY(a->scratch, struct metric_value, graph->outputs.count);

	for (size_t i = 0; i < graph->tallies.count; i++)
		counts[i] = (struct count){ .state = COUNT_GOOD,
					    .readings = 1,
					    .value = 1e9 + 7919e3 * (double)i };
	evaluate_outputs(graph, counts, NEW_ARRAY(a->scratch, struct value, graph->metrics.count),
			 values);
	for (size_t i = 0; i < graph->outputs.count; i++) {
		const struct metric *metric = graph->outputs.at[i].metric;

		/* A reason that names an input is about the stand-in, not the formula. */
		if (values[i].reason && !values[i].reason->names.count)
			report_entry(a, metric->entry,
				     metric_refusal(metric) ? FAULT_OF_DATA : WARNING,
				     arena_printf(a->scratch, "has no value on sample counts: %s",
						  reason_text(a->scratch, values[i].reason)));
	}
}

static void check_entries(struct auditor *a, struct inspector *s, const struct table *table,
			  enum kind kind)
{
	for (size_t i = 0; i < table_size(table, kind); i++) {
		struct error error;
		struct entry entry;

		if (i &&
		    compare_names(table_name(table, kind, i - 1), table_name(table, kind, i)) > 0)
			report(a, table, FAULT,
			       arena_printf(a->scratch, "%s: %s is out of order", table->folder,
					    table_name(table, kind, i)));
		if (!table_get(table, kind, i, &entry, &error)) {
			report(a, table, FAULT, error.message);
			continue;
		}
		if (!entry.field[FIELD_NAME])
			continue;
		check_duplicate(a, &entry, kind, i);
		if (kind == KIND_EVENT)
			check_event(a, s, &entry);
		else
			check_metric(a, s, &entry);
	}
}

static void add_common_tables(struct catalog *catalog, const struct layer *layer,
			      const struct table *except)
{
	struct error ignored;

	EACH(table, layer->tables)
		if (*table != except && (*table)->scope == SCOPE_COMMON)
			catalog_add_table(catalog, (struct shelf){ .table = *table }, &ignored);
}

/* The kernel's tables must stand by themselves; others may build on the layers below. */
static struct catalog *catalog_for(struct auditor *a, const struct layer *layer,
				   struct table *table, const char *cpuid)
{
	struct catalog *catalog = catalog_new(a->scratch, machine_empty(a->scratch, cpuid));
	struct error ignored;

	catalog->formulas = a->formulas;
	for (const struct layer *below = a->all.at; below < layer; below++) {
		if (table->stands_alone)
			add_common_tables(catalog, below, table);
		else
			catalog_add_layer(catalog, below, &ignored);
	}
	add_common_tables(catalog, layer, table);
	catalog_add_table(catalog, (struct shelf){ .table = table }, &ignored);
	stand_in_build(catalog);
	return catalog;
}

static void check_table(struct auditor *a, const struct layer *layer, struct table *table,
			const char *cpuid)
{
	struct selection everything = { .sample_latency = true };
	struct inspector *inspector;
	struct error error;

	if (!map_add(a->arena, &a->done, arena_printf(a->arena, "%p", (void *)table)))
		return;
	a->totals->tables++;
	if (!table_load(table, &error)) {
		report(a, table, FAULT, error.message);
		return;
	}
	inspector =
		inspector_new(a->scratch, catalog_for(a, layer, table, cpuid), &everything, &error);
	check_entries(a, inspector, table, KIND_EVENT);
	check_entries(a, inspector, table, KIND_METRIC);
	check_values(a, inspector);
	arena_reset(a->scratch);
}

static const char *missing_part(const struct table *table)
{
	EACH(file, table->files)
		if (!file->is_optional && !file_exists(file->path))
			return file->path;
	if (!table->compiled && !file_exists(table->folder))
		return table->folder;
	return NULL;
}

static const char *row_place(struct arena *arena, const struct row *row)
{
	if (row->mapfile)
		return arena_printf(arena, "%s:%d", row->mapfile, row->line);
	return arena_printf(arena, "%s/mapfile.csv", row->table->arch);
}

static void check_row(struct auditor *a, const struct layer *layer, const struct row *row)
{
	const char *place = row_place(a->arena, row);
	const char *missing = missing_part(row->table);
	const char *cpuid = layer_example(a->arena, layer, row);

	if (!cpuid && !pattern_is_valid(row->pattern))
		report(a, row->table, FAULT_OF_DATA,
		       arena_printf(a->arena, "%s: '%s' is not a valid pattern", place,
				    row->pattern));
	if (missing) {
		report(a, row->table, FAULT_OF_DATA,
		       arena_printf(a->arena, "%s: the row points to %s, which is not there", place,
				    missing));
		return;
	}
	if (a->request->cpu_model)
		cpuid = a->cpuid;
	else if (!cpuid)
		cpuid = pattern_example(a->arena, row->pattern, 0);
	check_table(a, layer, row->table, cpuid);
}

/* A vendor's files are checked on a CPU of theirs, and a sys table on any of its architecture. */
static const char *cpuid_for(const struct auditor *a, const struct layer *layer,
			     struct table *table)
{
	struct error ignored; /* checking the table meets it again */

	if (!a->request->cpu_model && table->made_for.count)
		return pattern_example(a->arena, table->made_for.at[0], 0);
	if (!a->request->cpu_model && table_load(table, &ignored) && table->example_cpu)
		return table->example_cpu;
	EACH(row, layer->rows)
		if (table->arch && same(row->table->arch, table->arch))
			return pattern_example(a->arena, row->pattern, 0);
	return a->cpuid;
}

static void check_layer(struct auditor *a, const struct layer *layer)
{
	const char *model = a->request->cpu_model;
	const struct row *only = model ? layer_match(layer, a->cpuid) : NULL;

	if (layer->path && !layer->rows.count && !layer->tables.count)
		report(a, NULL, FAULT,
		       arena_printf(a->arena,
				    "%s: holds no tables: no JSON files and no mapfile.csv",
				    layer->path));
	EACH(row, layer->rows)
		if (!model || row == only)
			check_row(a, layer, row);
	EACH(table, layer->tables)
		if (!model || !(*table)->arch ||
		    same((*table)->arch, arch_of_cpuid(a->cpuid)->name))
			check_table(a, layer, *table, cpuid_for(a, layer, *table));
}

bool audit(struct arena *arena, const struct audit_request *request, struct audit_totals *totals,
	   struct error *error)
{
	struct auditor a = { .arena = arena,
			     .scratch = arena_child(arena),
			     .request = request,
			     .totals = totals,
			     .formulas = formulas_new(arena) };
	strings warnings = { 0 };
	struct layer_request layering = { .arena = arena, .hybrid = true, .warnings = &warnings };

	*totals = (struct audit_totals){ 0 };
	if (!catalog_layers(&layering, request->paths, &a.all, error))
		return false;
	if (request->cpu_model)
		a.cpuid = catalog_model_id(arena, a.all, request->cpu_model, error);
	else
		a.cpuid = machine_of_host(arena)->cpuid;
	if (!a.cpuid)
		return false;
	EACH(layer, a.all)
		check_layer(&a, layer);
	EACH(warning, warnings)
		report(&a, NULL, WARNING, *warning);
	return true;
}
