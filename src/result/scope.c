#include "result/scope.h"

#include "base/text.h"
#include "machine/uncore.h"
#include "tool/tool.h"

/* A task that spent this much of its time on one core type was, in effect, nowhere else. */
#define WHOLE_TIME 0.98

/* Two inputs of a metric: one counts on one core type, the other on any CPU. */
struct mismatch {
	const struct tally *narrow, *wide;
	const struct reason *doubt; /* NULL if the metric has no such pair */
};

struct scopes {
	bool of_cpus;
	const struct reason **of_counts; /* by tally */
	struct mismatch *mismatches;	 /* by output */
};

static struct bucket bucket_of_cpu(struct arena *scratch, const struct result_request *request,
				   int cpu)
{
	struct bucket_request asked = { .arena = scratch,
					.machine = request->machine,
					.target = request->target,
					.cache_level = request->options.cache_level };

	return bucket_of_site(bucket_kind_of(request->options.bucket_kind), &asked,
			      (struct site){ .cpu = cpu, .thread = -1, .cgroup = -1 });
}

/* Whether a PMU counts for CPUs of another bucket than that of the CPU on which it is read. */
static bool spans_buckets(struct arena *arena, const struct result_request *request,
			  const struct pmu *pmu)
{
	struct arena *scratch = arena_child(arena);
	cpuset served = uncore_served(scratch, pmu);
	bool spans = false;

	for (size_t i = 0; i < served.count && !spans; i++) {
		int cpu = served.at[i], reader = uncore_reader(pmu, cpu);

		spans = reader >= 0 && !same(bucket_of_cpu(scratch, request, cpu).label,
					     bucket_of_cpu(scratch, request, reader).label);
	}
	arena_free(scratch);
	return spans;
}

/* By CPU, an uncore count is plainly that of its PMU, which the row then names. */
static void find_wide_counts(struct arena *arena, const struct result_request *request,
			     struct scopes *scopes)
{
	const struct bucket_kind *kind = bucket_kind_of(request->options.bucket_kind);
	const struct reason *doubt = NULL;
	const struct pmu *last = NULL;

	if (kind->basis != BUCKETS_OF_CPUS || kind->is_one_cpu)
		return;
	EACH(tally, request->graph->tallies) {
		const struct pmu *pmu = (*tally)->events.count ? (*tally)->events.at[0]->pmu : NULL;

		if (!pmu || pmu->kind != PMU_UNCORE)
			continue;
		if (pmu != last && spans_buckets(arena, request, pmu))
			doubt = NEW_REASON(arena, REASON_WHOLE_SOCKET, .text = kind->name);
		else if (pmu != last)
			doubt = NULL;
		last = pmu;
		scopes->of_counts[(*tally)->index] = doubt;
	}
}

static bool has_several_buckets(struct arena *arena, const struct result_request *request)
{
	cpuset cpus = request->target->cpus;

	EACH(cpu, cpus)
		if (!same(bucket_of_cpu(arena, request, *cpu).label,
			  bucket_of_cpu(arena, request, cpus.at[0]).label))
			return true;
	return false;
}

static bool is_undivided(const struct tally *tally, const struct target *target)
{
	const struct event *event = tally->events.count ? tally->events.at[0] : NULL;
	const struct provider *provider;

	if (!event || event->pmu->kind != PMU_TOOL)
		return false;
	provider = provider_of(event->encoding.config[0]);
	if (provider->places == TOOL_EACH_THREAD_OR_CPU)
		return target->cgroups.count > 0;
	return provider->is_undivided;
}

/* What the kernel keeps for all the CPUs together stands in the row of the first. */
static void find_undivided_counts(struct arena *arena, const struct result_request *request,
				  struct scopes *scopes)
{
	const struct reason *doubt = NULL;

	if (!scopes->of_cpus ||
	    bucket_kind_of(request->options.bucket_kind)->basis != BUCKETS_OF_CPUS)
		return;
	EACH(tally, request->graph->tallies) {
		if (!is_undivided(*tally, request->target))
			continue;
		if (!doubt && !has_several_buckets(arena, request))
			return;
		doubt = reason_of(REASON_ALL_CPUS);
		scopes->of_counts[(*tally)->index] = doubt;
	}
}

static struct mismatch mismatch_of(struct arena *arena, struct machine *machine,
				   const struct output *output)
{
	struct mismatch found = { 0 };
	const struct pmu *core = NULL;

	EACH(input, output->inputs) {
		EACH(each, (*input)->events) {
			const struct event *event = *each;
			enum pmu_kind kind = event->pmu->kind;

			if (kind == PMU_CORE && core && core != event->pmu)
				return (struct mismatch){ 0 };
			if (kind == PMU_CORE) {
				core = event->pmu;
				found.narrow = *input;
			}
			if ((kind == PMU_OTHER || kind == PMU_SOFTWARE) && !event->use.cpus.count)
				found.wide = *input;
		}
	}
	if (core && found.wide && pmus_core(machine).count > 1)
		found.doubt = NEW_REASON(arena, REASON_DIFFERENT_CPUS, .text = core->name,
					 .detail = found.wide->name);
	return found;
}

struct scopes *scopes_new(struct arena *arena, const struct result_request *request)
{
	const struct graph *graph = request->graph;
	struct scopes *scopes = NEW(arena, struct scopes);

	scopes->of_cpus = target_has_cpus(request->target);
	scopes->of_counts = NEW_ARRAY(arena, const struct reason *, graph->tallies.count);
	scopes->mismatches = NEW_ARRAY(arena, struct mismatch, graph->outputs.count);
	find_wide_counts(arena, request, scopes);
	find_undivided_counts(arena, request, scopes);
	for (size_t i = 0; i < graph->outputs.count; i++)
		scopes->mismatches[i] = mismatch_of(arena, request->machine, &graph->outputs.at[i]);
	return scopes;
}

const struct reason *scope_of_count(const struct scopes *scopes, const struct tally *tally)
{
	return scopes->of_counts[tally->index];
}

/* In a bucket of one core type, or for a task that kept to one, the two do cover the same. */
const struct reason *scope_of_value(const struct scopes *scopes, size_t output,
				    const struct count *counts)
{
	const struct mismatch *mismatch = &scopes->mismatches[output];
	const struct count *narrow;

	if (!mismatch->doubt)
		return NULL;
	narrow = &counts[mismatch->narrow->index];
	if (scopes->of_cpus && counts[mismatch->wide->index].readings > narrow->readings)
		return mismatch->doubt;
	return narrow->time_share < WHOLE_TIME ? mismatch->doubt : NULL;
}
