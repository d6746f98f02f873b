/* The doubts of a block of results, for formats that give them apart from the rows. */
#include "render/rows.h"

enum {
	MOST_NAMES = 32
};

static void add_doubt(struct arena *arena, reason_list *doubts, const char *place, const char *name,
		      const struct reason *doubt)
{
	if (*place)
		name = arena_printf(arena, "%s of %s", name, place);
	causes_add(arena, doubts, name, doubt);
}

/* Text marks each row, and shows the inputs of metrics only under -v. */
static bool shows_count(const struct renderer *r, const struct shown *shown)
{
	if (r->options.metric_only)
		return false;
	return r->options.format != FORMAT_TEXT || shown->asked || r->options.verbose;
}

reason_list doubts_of(struct arena *arena, const struct renderer *r, const struct results *results)
{
	reason_list doubts = { 0 };

	for (size_t bucket = 0; bucket < results->buckets.count; bucket++) {
		const char *place = "";

		if (r->options.format != FORMAT_TEXT)
			place = bucket_title(arena, &results->buckets.at[bucket]);
		EACH(shown, r->graph->shown) {
			const struct count *count = results_count(results, bucket, shown->tally);

			if (count->doubt && shows_count(r, shown))
				add_doubt(arena, &doubts, place, shown->tally->name, count->doubt);
		}
		EACH(output, r->graph->outputs) {
			const struct metric_value *value = results_value(results, bucket, output);

			if (value->doubt && value->present)
				add_doubt(arena, &doubts, place,
					  metric_full_name(arena, output->metric), value->doubt);
		}
	}
	return doubts;
}

const char *doubt_mark(const struct reason *doubt)
{
	return doubt->code == REASON_OUT_OF_RANGE ? "out of range" : "in doubt";
}

strings renderer_doubt_lines(struct renderer *r, const struct results *results)
{
	enum output_format format = r->options.format;
	const char *when = "";
	char room[NUMBER_ROOM];
	strings lines = { 0 };
	reason_list doubts;

	if (!r->options.as_perf && format != FORMAT_PERF_CSV &&
	    !(format == FORMAT_PERF_JSON && r->options.metric_only))
		return lines;
	if (results->is_interval)
		when = arena_printf(r->scratch, " at %s",
				    format_fixed(room, (double)results->time * 1e-9, 9, false));
	doubts = doubts_of(r->scratch, r, results);
	EACH(doubt, doubts)
		PUSH(r->scratch, lines,
		     arena_printf(r->scratch, "in doubt%s: %s", when,
				  reason_text_naming(r->scratch, *doubt, MOST_NAMES)));
	return lines;
}
