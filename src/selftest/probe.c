#include "selftest/probe.h"

#include <assert.h>
#include <math.h>

#include "base/text.h"
#include "base/wording.h"
#include "measure/measure.h"

/* Always measurable. With it a request never fails as a whole, and each name has its own reason. */
#define ANCHOR_EVENT "duration_time"

struct probe {
	struct arena *arena, *own; /* the second holds the measurement */
	struct probe_request request;
	struct measurement *m; /* NULL after the error */
	struct error error;
	bool read_in_user_space; /* the last time */
};

static void list_tables(struct arena *arena, struct tables *tables)
{
	static const char origins[][sizeof("built in")] = {
		[ORIGIN_BUILTIN] = "built in",
		[ORIGIN_CATALOG] = "catalog",
		[ORIGIN_DROPIN] = "drop-in",
	};

	EACH(shelf, tables->catalog->shelves) {
		const struct table *table = shelf->table;

		if (table->scope == SCOPE_MODEL || table->origin == ORIGIN_DROPIN)
			strings_add_once(arena, &tables->in_use,
					 arena_printf(arena, "%s (%s)", table->folder,
						      origins[table->origin]));
	}
}

bool tables_open(struct arena *arena, const char *events_path, strings *warnings,
		 struct tables *tables, struct error *error)
{
	struct catalog *catalog = catalog_open(arena, events_path, NULL, warnings, error);

	if (!catalog)
		return false;
	*tables = (struct tables){ .machine = catalog->machine,
				   .events_path = events_path,
				   .catalog = catalog };
	list_tables(arena, tables);
	return true;
}

bool tables_have(const struct tables *tables, enum name_kind kind, const char *name,
		 const struct pmu *core)
{
	entries found =
		catalog_find(tables->catalog, kind == NAME_EVENT ? KIND_EVENT : KIND_METRIC, name);

	EACH(entry, found) {
		const char *pmu = (*entry)->field[FIELD_PMU];

		if (!core || !pmu || same(pmu, CORE_PMU) || pmu_name_matches(pmu, core->name))
			return true;
	}
	return false;
}

static struct measure_request translate(struct arena *arena, const struct tables *tables,
					const struct probe_request *asked)
{
	static const enum topdown_way ways[] = {
		[WAY_USUAL] = TOPDOWN_AUTO,
		[WAY_SLOTS] = TOPDOWN_SLOTS,
		[WAY_GENERAL] = TOPDOWN_GENERAL,
	};
	struct measure_request request = {
		.no_user_read = asked->no_user_read,
		.events_path = tables->events_path,
		.selection = { .metrics = asked->metrics,
			       .core_type = asked->core ? asked->core->name : NULL,
			       .modifiers = asked->scope == SCOPE_USER_MODE ? "u" : NULL,
			       .topdown = ways[asked->way],
			       .no_threshold = true },
		.target = { .self = asked->scope != SCOPE_ALL_CPUS,
			    .all_cpus = asked->scope == SCOPE_ALL_CPUS },
	};

	EACH(event, asked->events)
		PUSH(arena, request.selection.events, { .list = *event });
	PUSH(arena, request.selection.events, { .list = ANCHOR_EVENT });
	return request;
}

struct probe *probe_open(struct arena *arena, const struct tables *tables,
			 const struct probe_request *request)
{
	struct probe *probe = NEW(arena, struct probe);
	struct measure_request translated = translate(arena, tables, request);

	probe->arena = arena;
	probe->own = arena_child(arena);
	probe->request = *request;
	probe->m = measure_new(probe->own, &translated, &probe->error);
	if (probe->m && !measure_open(probe->m, &probe->error))
		probe->m = NULL;
	return probe;
}

bool probe_is_open(const struct probe *probe)
{
	return probe->m;
}

/* Both readings are taken while the counters run, as only then can user space read them. */
void probe_start(struct probe *probe)
{
	if (!probe->m)
		return;
	measure_enable(probe->m, true);
	measure_restart(probe->m);
}

static const struct results *stop(struct probe *probe)
{
	measure_read(probe->m);
	probe->read_in_user_space = measure_read_in_user_space(probe->m);
	measure_enable(probe->m, false);
	return measure_total(probe->m);
}

static struct figure absent(struct probe *probe, const char *name, const char *reason)
{
	return (struct figure){ .name = name,
				.value = NAN,
				.reason = text_copy(probe->arena, reason) };
}

static struct figure unopened(struct probe *probe, const char *name)
{
	struct figure figure = absent(probe, name, probe->error.message);

	figure.is_fault = probe->error.kind != ERROR_FAILED;
	return figure;
}

/* Events are shown in the order in which they were asked for. */
static struct figure event_figure(struct probe *probe, const struct results *results, size_t index)
{
	const char *name = probe->request.events.at[index];
	const struct tally *tally;
	const struct count *count;

	if (!results)
		return unopened(probe, name);
	assert(index < results->graph->shown.count && results->graph->shown.at[index].asked);
	tally = results->graph->shown.at[index].tally;
	count = results_count(results, 0, tally);
	if (count->reason)
		return absent(probe, name, reason_text(probe->arena, count->reason));
	return (struct figure){ .name = name,
				.value = count->value,
				.coverage = count_coverage(count),
				.read_in_user_space = probe->read_in_user_space };
}

static struct figure output_figure(struct probe *probe, const struct results *results,
				   const struct output *output, const char *name)
{
	const struct metric_value *value = results_value(results, 0, output);
	struct figure figure = { .name = name, .value = value->value, .coverage = value->coverage };
	bool all_counted = !metric_refusal(output->metric);

	if (value->reason)
		figure = absent(probe, name, reason_text(probe->arena, value->reason));
	figure.unit = text_copy(probe->arena, or_else(output->metric->unit, ""));
	EACH(input, output->inputs) {
		strings_add_once(probe->arena, &figure.events,
				 text_copy(probe->arena, (*input)->name));
		if (results_count(results, 0, *input)->reason)
			all_counted = false;
	}
	/* Such as a division by a count that should not be zero. */
	figure.is_fault = figure.reason && all_counted;
	return figure;
}

static struct figure metric_figure(struct probe *probe, const struct results *results,
				   const char *name)
{
	if (!results)
		return unopened(probe, name);
	EACH(output, results->graph->outputs)
		if (same_name(output->metric->name, name))
			return output_figure(probe, results, output, name);
	return absent(probe, name, "it is not defined for this core type");
}

figures probe_finish(struct probe *probe)
{
	const struct results *results = probe->m ? stop(probe) : NULL;
	figures all = { 0 };

	for (size_t i = 0; i < probe->request.events.count; i++)
		PUSH(probe->arena, all, event_figure(probe, results, i));
	EACH(name, probe->request.metrics)
		PUSH(probe->arena, all, metric_figure(probe, results, *name));
	arena_free(probe->own);
	probe->m = NULL;
	return all;
}

struct figure figure_named(figures all, const char *name)
{
	size_t i = 0;

	while (i < all.count && !same(all.at[i].name, name))
		i++;
	assert(i < all.count);
	return all.at[i];
}

double figure_percent(struct figure figure)
{
	const char *unit = or_else(figure.unit, "");

	if (starts_with(unit, "%") || starts_with(unit, "percent"))
		return figure.value;
	return 100 * figure.value;
}
