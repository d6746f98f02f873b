#include "result/per_core.h"

#include "base/text.h"

struct summing {
	struct arena *arena;
	const struct results *by_cpu;
	bucket_list cores;
	size_t *core_of; /* by bucket */
};

static bool has_per_core(const struct graph *graph)
{
	EACH(tally, graph->tallies)
		if ((*tally)->per_core)
			return true;
	return false;
}

static void find_cores(struct summing *s, struct machine *machine)
{
	const struct bucket_kind *kind = bucket_kind_of(BY_CORE);
	struct bucket_request request = { .arena = s->arena, .machine = machine };
	struct map known = { 0 };

	s->core_of = NEW_ARRAY(s->arena, size_t, s->by_cpu->buckets.count);
	for (size_t i = 0; i < s->by_cpu->buckets.count; i++) {
		const struct bucket *cpu = &s->by_cpu->buckets.at[i];
		struct bucket core = kind->of_site(&request, (struct site){ .cpu = cpu->id[0] });
		const char *key =
			arena_printf(s->arena, "%s %s", core.label, or_else(cpu->cgroup, ""));
		const size_t *first = map_get(&known, key);

		s->core_of[i] = first ? *first : s->cores.count;
		if (first)
			continue;
		core.cgroup = cpu->cgroup;
		core.kind = kind;
		map_put(s->arena, &known, key, &s->core_of[i]);
		PUSH(s->arena, s->cores, core);
	}
}

static struct bounds bounds_or_value(const struct count *count)
{
	if (count->bounds.known)
		return count->bounds;
	return (struct bounds){ .low = count->value, .high = count->value };
}

/* A thread that was not counted leaves its core without a value. One that idled adds nothing. */
static void add_thread(struct count *sum, const struct count *count)
{
	struct bounds a = bounds_or_value(sum), b = bounds_or_value(count);

	if (count->state == COUNT_ELSEWHERE || (count->state == COUNT_IDLE && sum->readings))
		return;
	if (sum->state == COUNT_ELSEWHERE || sum->state == COUNT_IDLE ||
	    count->state != COUNT_GOOD) {
		*sum = *count;
		return;
	}
	if (sum->state != COUNT_GOOD)
		return;
	sum->bounds = (struct bounds){ .known = a.known || b.known,
				       .low = a.low + b.low,
				       .high = a.high + b.high };
	sum->value += count->value;
	sum->readings += count->readings;
	sum->enabled += count->enabled;
	sum->running += count->running;
	sum->spread = MAX(sum->spread, count->spread);
	if (!sum->doubt)
		sum->doubt = count->doubt;
}

/* The cores' buckets come after the CPUs', and start with nothing. */
static struct results *with_cores(const struct summing *s)
{
	const struct results *old = s->by_cpu;
	size_t tallies = old->graph->tallies.count, outputs = old->graph->outputs.count;
	size_t cpus = old->buckets.count, all = cpus + s->cores.count;
	struct results *results = CLONE(s->arena, old);

	results->buckets = (bucket_list){ 0 };
	EACH(bucket, old->buckets)
		PUSH(s->arena, results->buckets, *bucket);
	EACH(bucket, s->cores)
		PUSH(s->arena, results->buckets, *bucket);
	results->counts = NEW_ARRAY(s->arena, struct count, all * tallies);
	for (size_t i = 0; i < cpus * tallies; i++)
		results->counts[i] = old->counts[i];
	results->values = NEW_ARRAY(s->arena, struct metric_value, all * outputs);
	for (size_t i = 0; i < all * outputs; i++) {
		if (i < cpus * outputs)
			results->values[i] = old->values[i];
		else
			results->values[i].reason = reason_of(REASON_NOT_ON_THESE_CPUS);
	}
	return results;
}

static void sum_tally(const struct summing *s, struct results *results, const struct tally *tally,
		      bool on_each_thread)
{
	size_t cpus = s->by_cpu->buckets.count, stride = results->graph->tallies.count;
	struct count *of_cpu = &results->counts[tally->index], *of_core = of_cpu + cpus * stride;

	for (size_t i = 0; i < cpus; i++)
		add_thread(&of_core[s->core_of[i] * stride], &of_cpu[i * stride]);
	for (size_t i = 0; i < cpus; i++) {
		if (on_each_thread)
			of_cpu[i * stride] = of_core[s->core_of[i] * stride];
		else
			of_cpu[i * stride] =
				(struct count){ .reason = reason_of(REASON_NOT_ON_THESE_CPUS) };
	}
}

const struct results *results_per_core(struct arena *arena, const struct results *results,
				       struct machine *machine, bool on_each_thread)
{
	struct summing s = { .arena = arena, .by_cpu = results };
	struct results *summed;

	if (!results->kind->is_one_cpu || !has_per_core(results->graph))
		return results;
	find_cores(&s, machine);
	summed = with_cores(&s);
	EACH(tally, results->graph->tallies)
		if ((*tally)->per_core)
			sum_tally(&s, summed, *tally, on_each_thread);
	if (on_each_thread)
		summed->buckets.count = results->buckets.count;
	return summed;
}
