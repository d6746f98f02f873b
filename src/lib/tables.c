/* The entry points that read the tables and count nothing. */
#include <math.h>

#include "base/text.h"
#include "inspect/listing.h"
#include "lib/api.h"
#include "result/invariants.h"

struct job {
	const struct hwmetric_options *options;
	bool (*run)(const struct job *, struct catalog *, const struct selection *, struct error *);
	hwmetric_definition_fn *visit_definition;
	hwmetric_value_fn *visit_value;
	void *context;
	const struct hwmetric_count *counts;
	size_t count;
};

static bool run_guarded(const struct job *job, struct arena *arena, jmp_buf *guard,
			struct error *error)
{
	struct measure_request request;
	struct catalog *catalog;

	if (setjmp(*guard))
		return FAIL(error, ERROR_FAILED, OUT_OF_MEMORY);
	if (!api_request(arena, job->options, &request, error))
		return false;
	catalog = catalog_open(arena, request.events_path, request.cpu_model, NEW(arena, strings),
			       error);
	return catalog && job->run(job, catalog, &request.selection, error);
}

static int run_job(const struct job *job, struct hwmetric_error *error)
{
	struct error cause = { ERROR_FAILED, OUT_OF_MEMORY };
	jmp_buf guard;
	struct arena *arena = arena_new(&guard);
	bool good = arena && run_guarded(job, arena, &guard, &cause);

	arena_free(arena);
	return good ? 0 : api_fail(error, "%s", cause.message);
}

static enum hwmetric_kind kind_of(const struct item *item)
{
	if (item->section == SECTION_GROUP)
		return HWMETRIC_GROUP;
	return item->section == SECTION_METRIC ? HWMETRIC_METRIC : HWMETRIC_EVENT;
}

static bool list(const struct job *job, struct catalog *catalog, const struct selection *selection,
		 struct error *error)
{
	struct inspector *inspector = inspector_new(catalog->arena, catalog, selection, error);
	item_list items = listing_make(
		inspector,
		&(struct listing_request){ .sections = SECTION_ALL & ~SECTION_TRACEPOINT });

	if (!catalog_check(catalog, error))
		return false;
	EACH(item, items) {
		const char *const *field = item->entry->field;
		struct hwmetric_definition definition = {
			.kind = kind_of(item),
			.name = item->name,
			.pmu = field[FIELD_PMU],
			.description = field[FIELD_BRIEF],
			.groups = field[FIELD_GROUPS],
			.formula = field[FIELD_EXPR],
			.unavailable = item->unavailable,
		};

		job->visit_definition(job->context, &definition);
	}
	return true;
}

int hwmetric_list(const struct hwmetric_options *options, hwmetric_definition_fn *visit,
		  void *context, struct hwmetric_error *error)
{
	struct job job = {
		.options = options, .run = list, .visit_definition = visit, .context = context
	};

	return visit ? run_job(&job, error) : api_fail(error, "the function is NULL");
}

static bool evaluate(const struct job *job, struct catalog *catalog,
		     const struct selection *selection, struct error *error)
{
	struct arena *arena = catalog->arena;
	struct text_cache texts = { .arena = arena };
	struct map given = { 0 };
	struct target self = { .kind = TARGET_SELF };
	struct metric_value *values;
	const struct graph *graph;

	if (!selection->metrics.count || selection->events.count)
		return FAIL(error, ERROR_USAGE,
			    "to evaluate, the options name metrics and no events");
	for (size_t i = 0; i < job->count; i++) {
		if (!job->counts[i].name || !isfinite(job->counts[i].value))
			return FAIL(error, ERROR_USAGE,
				    "count %zu has no name, or a value that is not finite", i);
		map_put(arena, &given, text_lower(arena, expr_unescape(arena, job->counts[i].name)),
			&job->counts[i].value);
	}
	graph = resolve(arena,
			&(struct resolve_request){ catalog, &self, selection,
						   &(struct refusals){ .given = &given } },
			error);
	if (!graph)
		return false;
	values = NEW_ARRAY(arena, struct metric_value, graph->outputs.count);
	evaluate_outputs(graph, NULL, NEW_ARRAY(arena, struct value, graph->metrics.count), values);
	invariants_check_values(invariants_new(arena, &(struct result_request){ .graph = graph }),
				NULL, values);
	EACH(output, graph->outputs) {
		struct hwmetric_value value = api_metric_value(&texts, output, values++);

		job->visit_value(job->context, &value);
	}
	return true;
}

int hwmetric_evaluate(const struct hwmetric_options *options, const struct hwmetric_count *counts,
		      size_t count, hwmetric_value_fn *visit, void *context,
		      struct hwmetric_error *error)
{
	struct job job = { .options = options,
			   .run = evaluate,
			   .visit_value = visit,
			   .context = context,
			   .counts = counts,
			   .count = count };

	return visit && (counts || !count) ? run_job(&job, error)
					   : api_fail(error, "the function or the counts are NULL");
}
