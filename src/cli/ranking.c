#include "cli/ranking.h"

#include "base/text.h"
#include "render/rows.h"

static bool set_top(const struct option_spec *spec, const char *argument, struct error *error)
{
	struct ranking *ranking = spec->value;
	uint64_t number;

	if (!parse_u64(argument, &number) || !number || number > INT32_MAX)
		return FAIL(error, ERROR_USAGE, "--top takes a number from 1 up, not '%s'",
			    argument);
	ranking->top = (unsigned)number;
	return true;
}

void ranking_add_options(struct ranking *ranking, struct arena *arena, option_list *options)
{
	const struct option_spec specs[] = {
		{ "sort", 0, OPTION_TEXT, &ranking->sort, "NAME",
		  "put the buckets with the most of this metric or event first" },
		{ "reverse", 0, OPTION_FLAG, &ranking->reverse, NULL, "those with the least" },
		{ "top", 0, OPTION_CALL, ranking, "N", "only the first N buckets",
		  .call = set_top },
	};

	OPTIONS_ADD(arena, options, specs);
}

bool ranking_is_asked(const struct ranking *ranking)
{
	return ranking->sort || ranking->top || ranking->reverse;
}

bool ranking_start(struct ranking *ranking, struct arena *arena, const struct graph *graph,
		   struct error *error)
{
	if (!ranking_is_asked(ranking))
		return true;
	ranking->arena = arena_child(arena);
	return sort_key_find(arena, graph, ranking->sort, &ranking->key, error);
}

const struct results *ranking_apply(struct ranking *ranking, struct renderer *renderer,
				    const struct results *results)
{
	indexes buckets = { 0 };

	if (!ranking_is_asked(ranking))
		return results;
	arena_reset(ranking->arena);
	for (size_t bucket = 0; bucket < results->buckets.count; bucket++)
		if (bucket_has_values(renderer, results, bucket))
			PUSH(ranking->arena, buckets, bucket);
	renderer->left_out = 0;
	if (!buckets.count) /* the first still answers for what cannot be counted */
		return results;
	buckets_rank(ranking->arena, results, &ranking->key, ranking->reverse, &buckets);
	if (ranking->top && buckets.count > ranking->top) {
		renderer->left_out = buckets.count - ranking->top;
		buckets.count = ranking->top;
	}
	return results_of_buckets(ranking->arena, results, buckets);
}
