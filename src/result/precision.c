#include "result/precision.h"

#include <math.h>

#include "base/text.h"
#include "result/statistics.h"

struct shown_value {
	const char *name;
	double value, spread;
	struct bounds bounds;
	bool is_percentage;
};

static void consider(struct precision *worst, struct shown_value shown, double t)
{
	double margin = t * shown.spread * fabs(shown.value);
	double size = shown.is_percentage ? 100 : fabs(shown.value);

	worst->values++;
	if (shown.bounds.known)
		margin = bounds_margin(shown.bounds, shown.value);
	if (size > 0 && margin / size > worst->margin) {
		worst->margin = margin / size;
		worst->name = shown.name;
	}
}

static bool awaits_turn(const struct count *count)
{
	return count->state == COUNT_NOT_COUNTED && count->enabled && !count->running;
}

static void consider_bucket(struct precision *worst, const struct results *results, size_t bucket,
			    double t)
{
	EACH(output, results->graph->outputs) {
		const struct metric_value *value = results_value(results, bucket, output);

		if (value->present && !value->reason)
			consider(worst,
				 (struct shown_value){
					 .name = output->metric->name,
					 .value = value->value,
					 .spread = value->spread,
					 .bounds = value->bounds,
					 .is_percentage = starts_with(output->metric->unit, "%") },
				 t);
	}
	EACH(shown, results->graph->shown) {
		const struct count *count = results_count(results, bucket, shown->tally);

		if (awaits_turn(count))
			*worst = (struct precision){ .margin = INFINITY,
						     .name = shown->tally->name,
						     .values = 1 };
		if (shown->asked && count->state == COUNT_GOOD)
			consider(worst,
				 (struct shown_value){ .name = shown->tally->name,
						       .value = count->value,
						       .spread = count->spread,
						       .bounds = count->bounds },
				 t);
	}
}

struct precision precision_of(const struct results *results)
{
	double t = results->runs > 1 ? student_critical(0.05, results->runs - 1) : 0;
	struct precision worst = { 0 };

	for (size_t bucket = 0; bucket < results->buckets.count; bucket++)
		consider_bucket(&worst, results, bucket, t);
	if (!worst.values && results->runs > 1 && results->times.elapsed > 0)
		consider(&worst,
			 (struct shown_value){ .name = "elapsed",
					       .value = results->times.elapsed,
					       .spread = results->elapsed_error /
							 results->times.elapsed },
			 t);
	if (!worst.values)
		worst.margin = INFINITY;
	return worst;
}
