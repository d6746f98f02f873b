/* What the entry points share. */
#pragma once

#include "base/wording.h"
#include "lib/hwmetric.h"
#include "lib/process.h"
#include "measure/measure.h"

#define OUT_OF_MEMORY "out of memory"

/* Fill the caller's error. Returns -1. */
int api_fail(struct hwmetric_error *error, const char *format, ...) PRINTF(2, 3);
/* A request that counts the calling thread. The options' strings are copied. */
bool api_request(struct arena *arena, const struct hwmetric_options *options,
		 struct measure_request *request, struct error *error);
/* Plan for the calling thread, and open its counters. */
struct measurement *api_measure(struct arena *arena, const struct hwmetric_options *options,
				struct error *error);

/* There is a value for each metric, then for each count that was asked for. */
size_t api_value_count(const struct graph *graph);
struct hwmetric_value api_metric_value(struct text_cache *texts, const struct output *output,
				       const struct metric_value *value);
void api_fill_values(struct text_cache *texts, const struct results *results, size_t bucket,
		     struct hwmetric_value *values);

typedef VEC(struct hwmetric_note) note_list;

/* Add to `notes` those of `all` that are new. */
void api_update_notes(struct text_cache *texts, const reason_list *all, note_list *notes);
