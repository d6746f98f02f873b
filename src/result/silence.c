#include "result/silence.h"

/* A task can be in the kernel for this long without a cycle in user mode. */
#define LONGEST_KERNEL_STRETCH_NS 100000

struct total {
	uint64_t running;
	double value;
};

/* What the events of one core PMU show. */
struct evidence {
	bool should_count, counts;
	bool slots_should_count, slots_count;
};

static struct total total_of(row_list rows, const struct event *event)
{
	struct total total = { 0 };

	EACH(row, rows) {
		total.running += (*row)->run[event->index].running;
		total.value += (*row)->run[event->index].value;
	}
	return total;
}

/* Whether some work must have been done in the modes that the event counts. */
static bool saw_work(const struct target *target, const struct event *event, uint64_t running)
{
	if (!running || event->encoding.flags & (EXCLUDE_USER | EXCLUDE_HOST))
		return false;
	if (!(event->encoding.flags & EXCLUDE_KERNEL))
		return true;
	return !target_has_cpus(target) && running > LONGEST_KERNEL_STRETCH_NS;
}

static bool always_counts(const struct event *event)
{
	return event->constraints.rule.quantity != QUANTITY_NONE &&
	       event->constraints.rule.quantity != QUANTITY_TOPDOWN;
}

static struct evidence evidence_of(const struct result_request *request, row_list rows,
				   const struct pmu *pmu)
{
	struct evidence evidence = { 0 };

	EACH(each, request->graph->events) {
		const struct event *event = *each;
		struct total total;
		bool worked;

		if (event->pmu != pmu || event->encoding.flags & EVENT_LATENCY)
			continue;
		total = total_of(rows, event);
		worked = saw_work(request->target, event, total.running);
		evidence.counts |= total.value > 0;
		evidence.should_count |=
			worked && (always_counts(event) || event->constraints.rule.counts_slots);
		evidence.slots_count |= event->constraints.rule.counts_slots && total.value > 0;
		evidence.slots_should_count |= event->constraints.rule.counts_slots && worked;
	}
	return evidence;
}

/* A profile may have no sample at all from a core type on which the work hardly ran. */
static bool is_sampled_elsewhere(const struct result_request *request, row_list rows)
{
	const struct pmu *first = NULL;
	bool is_hybrid = false, counts = false;

	if (bucket_kind_of(request->options.bucket_kind)->basis != BUCKETS_OF_SAMPLES)
		return false;
	EACH(event, request->graph->events) {
		if ((*event)->pmu->kind != PMU_CORE)
			continue;
		first = first ? first : (*event)->pmu;
		is_hybrid |= (*event)->pmu != first;
		counts |= total_of(rows, *event).value > 0;
	}
	return is_hybrid && counts;
}

void silence_find(const struct result_request *request, row_list rows, bool *silent)
{
	const struct pmu *pmu = NULL;
	struct evidence evidence = { 0 };

	if (is_sampled_elsewhere(request, rows))
		return;
	EACH(each, request->graph->events) {
		const struct event *event = *each;
		struct total total;

		if (event->pmu->kind != PMU_CORE)
			continue;
		if (event->pmu != pmu) {
			pmu = event->pmu;
			evidence = evidence_of(request, rows, pmu);
		}
		total = total_of(rows, event);
		if (evidence.should_count && !evidence.counts)
			silent[event->index] = true;
		else if (event->constraints.rule.counts_slots)
			silent[event->index] = evidence.slots_should_count && !evidence.slots_count;
		else
			silent[event->index] = always_counts(event) && total.value == 0 &&
					       saw_work(request->target, event, total.running);
	}
}
