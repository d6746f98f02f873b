/* The names, numbers and sentences that a profile's text and its page share. */
#include <math.h>

#include "base/text.h"
#include "render/profile.h"
#include "render/rows.h"

/* The default set's page faults make way for the top-down, unless there are this many. */
#define MANY_FAULTS 10000

/* Three digits, or fewer where the margin shows that the last would be noise. */
static int decimals_for(double value, double margin)
{
	double size = MAX(MAX(value, -value), margin);
	int decimals = 0;

	for (double limit = 100; decimals < 3 && size > 0 && size < limit; limit /= 10) {
		if (margin >= limit / 20)
			break;
		decimals++;
	}
	return decimals;
}

const char *estimate_text(struct arena *arena, double value, double margin)
{
	static const char prefixes[][2] = { "", "k", "M", "G", "T", "P" };
	char room[NUMBER_ROOM], error[NUMBER_ROOM];
	const char *number;
	size_t prefix = 0;
	int decimals;

	if (margin == 0 && value >= 0 && value < 1e9 && value == (double)(uint64_t)value)
		return fixed_text(arena, value, 0, true);
	while (prefix + 1 < LENGTH(prefixes) && MAX(MAX(value, -value), margin) >= 1000) {
		value /= 1000;
		margin /= 1000;
		prefix++;
	}
	decimals = decimals_for(value, margin);
	number = format_fixed(room, value, decimals, false);
	if (margin == 0)
		return arena_printf(arena, "%s%s", number, prefixes[prefix]);
	return arena_printf(arena, "%s%s ±%s%s", number, prefixes[prefix],
			    format_fixed(error, margin, decimals, false), prefixes[prefix]);
}

struct profile_cell cell_of_count(struct arena *arena, const struct tally *tally,
				  const struct count *count)
{
	double margin = bounds_margin(count->bounds, count->value) * tally->scale;

	return (struct profile_cell){ .text = estimate_text(arena, count_number(tally, count),
							    margin),
				      .reason = count->reason,
				      .doubt = count->doubt };
}

struct profile_cell cell_of_metric(struct arena *arena, const struct metric_value *value)
{
	double margin = bounds_margin(value->bounds, value->value);

	return (struct profile_cell){ .text = estimate_text(arena, value->value, margin),
				      .reason = value->reason,
				      .doubt = value->doubt };
}

/*
 * A share varies less than its count, since the count is also part of the total. But if all of n
 * samples are in one bucket, the others may still have 3/n.
 */
double share_margin(const struct count *count, double total)
{
	double margin = total > 0 ? bounds_margin(count->bounds, count->value) / total : 0;

	if (margin == 0)
		return 0;
	return MIN(margin * sqrt(MAX(1 - count->value / total, 0) + margin * margin / 2), 1);
}

const char *share_text(struct arena *arena, double share, double margin)
{
	char room[NUMBER_ROOM], error[NUMBER_ROOM];
	const char *number = format_fixed(room, 100 * share, 1, false);

	if (margin < 0.0005)
		return arena_printf(arena, "%s%%", number);
	return arena_printf(arena, "%s%% ±%s", number,
			    format_fixed(error, 100 * margin, margin < 0.0995, false));
}

double total_of(const struct profile_table *table, const struct tally *tally)
{
	double total = 0;

	for (size_t bucket = 0; bucket < table->whole->buckets.count; bucket++)
		total += results_count(table->whole, bucket, tally)->value;
	return total;
}

const char *lead_name(const struct profile_table *table)
{
	return table->lead == table->results->graph->time ? "the time" : table->lead->name;
}

bool has_topdown(const struct graph *graph)
{
	EACH(output, graph->outputs)
		if (is_topdown_share(output) && is_useful_work(output) &&
		    !metric_refusal(output->metric))
			return true;
	return false;
}

static const char *time_title(const struct tally *time)
{
	unsigned flags = time->events.count ? time->events.at[0]->encoding.flags : 0;

	if (flags & EXCLUDE_KERNEL)
		return "of user code";
	return flags & EXCLUDE_USER ? "of kernel code" : "on a CPU";
}

const char *profile_summary(struct arena *arena, const struct profile_table *table)
{
	const struct tally *time = table->results->graph->time;
	char cpu[NUMBER_ROOM], elapsed[NUMBER_ROOM], samples[NUMBER_ROOM];
	const char *order = "";
	double seconds = 0;

	for (size_t bucket = 0; bucket < table->totals->buckets.count; bucket++)
		seconds += results_count(table->totals, bucket, time)->value * 1e-9;
	if (table->lead != time)
		order = arena_printf(arena, "; shares are of %s", table->lead->name);
	return arena_printf(arena, "%s s %s in %s s; %s sample%s%s",
			    format_fixed(cpu, seconds, 3, false), time_title(time),
			    format_fixed(elapsed, table->results->times.elapsed, 3, false),
			    format_fixed(samples, (double)table->profile->totals.taken, 0, true),
			    plural(table->profile->totals.taken), order);
}

bool shows_count(const struct renderer *r, const struct profile_table *table,
		 const struct shown *shown)
{
	const struct graph *graph = r->graph;
	bool is_default = graph->lead == graph->time && !graph->time_is_implied;

	if (r->options.verbose)
		return true;
	if (shown->tally == graph->time)
		return graph->lead != graph->time;
	if (!shown->asked)
		return false;
	if (!is_default || !has_topdown(graph) || !graph->outputs.at[0].by_default)
		return true;
	return shown->tally->events.count &&
	       shown->tally->events.at[0]->pmu->kind == PMU_SOFTWARE &&
	       total_of(table, shown->tally) >= MANY_FAULTS;
}
