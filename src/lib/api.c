#include "lib/api.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "config.h"
#include "expr/spelling.h"

const char *hwmetric_version(void)
{
	return HWMETRIC_VERSION;
}

int api_fail(struct hwmetric_error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (error)
		vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	return -1;
}

static const char *copy_if_set(struct arena *arena, const char *text)
{
	return text ? text_copy(arena, text) : NULL;
}

/* A caller built with a later header may pass more, as long as it leaves that unset. */
static bool read_options(const struct hwmetric_options *given, struct hwmetric_options *options,
			 struct error *error)
{
	*options = (struct hwmetric_options){ 0 };
	if (!given)
		return true;
	if (given->size < offsetof(struct hwmetric_options, cpu_model) + sizeof(given->cpu_model))
		return FAIL(error, ERROR_USAGE,
			    "the options' size must be set to sizeof(struct hwmetric_options)");
	for (size_t i = sizeof(*options); i < given->size; i++)
		if (((const char *)given)[i])
			return FAIL(error, ERROR_USAGE,
				    "an option is set that libhwmetric " HWMETRIC_VERSION
				    " does not have");
	memcpy(options, given, MIN(given->size, sizeof(*options)));
	return true;
}

bool api_request(struct arena *arena, const struct hwmetric_options *given,
		 struct measure_request *request, struct error *error)
{
	struct hwmetric_options options;

	if (!read_options(given, &options, error))
		return false;
	*request = (struct measure_request){ .events_path = copy_if_set(arena, options.events_path),
					     .cpu_model = copy_if_set(arena, options.cpu_model),
					     .selection.metrics =
						     spelling_split_list(arena, options.metrics),
					     .target.self = true };
	if (options.events && *options.events)
		PUSH(arena, request->selection.events,
		     { .list = text_copy(arena, options.events) });
	if (!request->selection.events.count && !request->selection.metrics.count)
		PUSH(arena, request->selection.default_groups, "Default");
	return true;
}

struct measurement *api_measure(struct arena *arena, const struct hwmetric_options *options,
				struct error *error)
{
	struct measure_request request;
	struct measurement *m;

	if (!api_request(arena, options, &request, error))
		return NULL;
	if (request.cpu_model) {
		error_set(
			error, ERROR_INVALID,
			"cpu_model is only to list and to evaluate: a CPU that is not here cannot be counted");
		return NULL;
	}
	m = measure_new(arena, &request, error);
	if (!m || !measure_open(m, error))
		return NULL;
	return m;
}

size_t api_value_count(const struct graph *graph)
{
	size_t count = graph->outputs.count;

	EACH(shown, graph->shown)
		count += shown->asked;
	return count;
}

static void add_caveats(struct text_cache *texts, struct hwmetric_value *value,
			const struct reason *reason, const struct reason *doubt,
			const struct reason *note)
{
	if (reason) {
		value->value = NAN;
		value->reason = reason_text_cached(texts, reason);
		value->reason_code = reason_code_name(reason);
		return;
	}
	if (doubt) /* what it displaces is among the measurement's notes too */
		note = doubt;
	value->in_doubt = doubt != NULL;
	value->note = reason_text_cached(texts, note);
	value->note_code = reason_code_name(note);
}

static void add_bounds(struct hwmetric_value *value, struct bounds bounds, double scale)
{
	value->low = bounds.known ? bounds.low * scale : NAN;
	value->high = bounds.known ? bounds.high * scale : NAN;
}

struct hwmetric_value api_metric_value(struct text_cache *texts, const struct output *output,
				       const struct metric_value *value)
{
	const struct metric *metric = output->metric;
	struct hwmetric_value given = { .name = metric->name,
					.unit = metric->unit,
					.pmu = metric->pmu,
					.value = value->value,
					.coverage = value->coverage,
					.is_metric = true,
					.common_name = output->common_name,
					.over_threshold = -1 };

	if (value->threshold != THRESHOLD_UNKNOWN)
		given.over_threshold = value->threshold == THRESHOLD_BAD;
	add_bounds(&given, value->bounds, 1);
	add_caveats(texts, &given, value->reason, value->doubt, metric->note);
	return given;
}

static struct hwmetric_value count_value(struct text_cache *texts, const struct tally *tally,
					 const struct count *count)
{
	struct hwmetric_value given = { .name = tally->name,
					.unit = tally->unit,
					.value = count->value * tally->scale,
					.coverage = count->enabled ? count_coverage(count) : 0,
					.over_threshold = -1 };

	add_bounds(&given, count->bounds, tally->scale);
	add_caveats(texts, &given, count->reason, count->doubt, tally->doubt);
	return given;
}

void api_fill_values(struct text_cache *texts, const struct results *results, size_t bucket,
		     struct hwmetric_value *values)
{
	EACH(output, results->graph->outputs)
		*values++ = api_metric_value(texts, output, results_value(results, bucket, output));
	EACH(shown, results->graph->shown)
		if (shown->asked)
			*values++ = count_value(texts, shown->tally,
						results_count(results, bucket, shown->tally));
}

void api_update_notes(struct text_cache *texts, const reason_list *all, note_list *notes)
{
	while (notes->count < all->count) {
		const struct reason *note = all->at[notes->count];

		PUSH(texts->arena, *notes,
		     { .code = reason_code_name(note), .text = reason_text_cached(texts, note) });
	}
}
