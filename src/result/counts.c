#include "result/counts.h"

#include "base/text.h"

/* Kernels rotate groups every 1 to 10 ms. */
#define LONGEST_TURN_NS 10e6

/* Only a threshold can come upon such a count, so no user sees this. */
static const char left_out[] = "an input was left out";

struct former {
	struct arena *scratch;
	const struct estimator *e;
	unsigned rivals; /* that `too_short` was written for */
	const char *too_short;
};

/* Short intervals give this for most counts of every bucket, so it is written once. */
static const char *too_short(struct former *f, unsigned rivals)
{
	if (f->rivals != rivals)
		f->too_short = arena_printf(
			f->scratch,
			"the run was too short for %u groups to take turns; use --passes, or run for longer",
			rivals);
	f->rivals = rivals;
	return f->too_short;
}

static const char *why_never_ran(struct former *f, const struct event *event,
				 const struct estimate *estimate)
{
	unsigned rivals =
		f->e->request->plan->groups.at[f->e->copies[event->index].at[0].group].rivals;

	if (rivals > 1 && (double)estimate->enabled / estimate->readings < rivals * LONGEST_TURN_NS)
		return too_short(f, rivals);
	if (estimate->cause == CAUSE_NEVER_RAN)
		return arena_printf(
			f->scratch,
			"its group never ran on CPU %d: other users hold the counters it needs",
			estimate->cpu);
	return "its group never ran: other users hold the counters it needs";
}

static const char *why_no_value(struct former *f, const struct event *event,
				const struct estimate *estimate)
{
	switch (estimate->cause) {
	case READING_STARVED:
		return estimate->cpu < 0
			       ? "its pinned group lost its counters to another user"
			       : arena_printf(
					 f->scratch,
					 "its pinned group lost its counters on CPU %d to another user",
					 estimate->cpu);
	case READING_OFFLINE:
		return arena_printf(f->scratch, "CPU %d went offline", estimate->cpu);
	case READING_REMOVED:
		return "the cgroup was removed";
	case READING_PRIVILEGED:
		return "the program is set-uid or set-gid, so the kernel stopped counting when it started; "
		       "run hwmetric itself as that user (sudo hwmetric ...), or use -a";
	case READING_UNREADABLE:
		return event->pmu->kind == PMU_TOOL
			       ? "its file could not be read, or the process ended first"
			       : "the kernel would not give its count";
	case READING_NO_SAMPLES:
		return "there are no samples of its retirement latency, and the table gives none";
	case READING_SKIPPED:
		return "its pass was not run";
	case CAUSE_STRAY_PASS:
		return "its pass ran on other core types than the rest; keep the command to one type with taskset";
	default:
		break;
	}
	if (f->e->silent[event->index])
		return "this PMU does not count it, as happens under some hypervisors: it read zero while the workload ran";
	if (estimate->enabled)
		return why_never_ran(f, event, estimate);
	return estimate->whole ? "did not run here: the task was never on this core type"
			       : "idle: nothing that is counted ran, or counting was off";
}

/* How many groups share the time with each that has the event. */
static unsigned rivals_of(const struct estimator *e, const struct event *event)
{
	return e->request->plan->groups.at[e->copies[event->index].at[0].group].rivals;
}

static void add_event(struct former *f, const struct event *event, const struct estimate *estimate,
		      struct count *count)
{
	bool good =
		estimate->covered && !cause_spoils(estimate->cause) && !f->e->silent[event->index];
	bool idle = !estimate->enabled && !cause_spoils(estimate->cause);
	enum count_state state = good			    ? COUNT_GOOD
				 : idle && !estimate->cause ? COUNT_IDLE
							    : COUNT_NOT_COUNTED;
	bool as_read = event->is_level || f->e->request->options.no_scale;

	if (good)
		count->value +=
			estimate->value *
			(as_read ? 1 : (double)estimate->enabled / (double)estimate->covered);
	/* An idle part adds nothing to a sum, but a part that is missing spoils it. */
	if (count->state != COUNT_NOT_COUNTED && (state != COUNT_IDLE || !count->readings)) {
		count->state = state;
		count->reason = good ? NULL : why_no_value(f, event, estimate);
	}
	count->readings += estimate->readings;
	count->enabled += estimate->enabled;
	count->running += estimate->running;
	count->rivals = MAX(count->rivals, rivals_of(f->e, event));
	if (f->e->request->plan->groups.at[f->e->copies[event->index].at[0].group].part_time &&
	    estimate->whole)
		count->time_share = MIN(
			count->time_share + (double)estimate->enabled / (double)estimate->whole, 1);
	else
		count->time_share = 1;
}

static struct count count_of(struct former *f, const struct tally *tally,
			     const struct estimate *estimates)
{
	struct count count = { .reason = "is not counted on these CPUs" };
	size_t planned = 0;

	if (tally->refusal)
		return (struct count){ .state = COUNT_NOT_SUPPORTED,
				       .reason = tally->refusal,
				       .time_share = 1 };
	EACH(event, tally->events) {
		planned += f->e->copies[(*event)->index].count > 0;
		if (estimates[(*event)->index].readings)
			add_event(f, *event, &estimates[(*event)->index], &count);
	}
	EACH(event, tally->events)
		if ((*event)->need < NEED_VALUE && planned < tally->events.count)
			return (struct count){ .reason = left_out };
	if (!planned)
		count.state = COUNT_NOT_COUNTED;
	return count;
}

/* Kept, so that a read that finds the same as the last allocates nothing. */
static const char *named_reason(const struct estimator *e, const struct tally *tally,
				const char *reason)
{
	struct map *known = &e->named_reasons[tally->index];
	const char *named = map_get(known, reason);

	if (!named) {
		named = arena_printf(e->arena, "%s: %s", tally->name, reason);
		map_put(e->arena, known, named + strlen(named) - strlen(reason), named);
	}
	return named;
}

void counts_form(struct arena *scratch, const struct estimator *e, const struct estimate *estimates,
		 struct count *counts)
{
	const struct graph *graph = e->request->graph;
	size_t buckets = e->map->buckets.count;
	struct former former = { .scratch = scratch, .e = e }, *f = &former;

	EACH(tally, graph->tallies) {
		struct count *column = counts + (*tally)->index;
		const struct count *home = NULL;
		const char *reason = NULL, *named = NULL;

		for (size_t b = 0; b < buckets; b++) {
			struct count *count = column + b * graph->tallies.count;

			*count = count_of(f, *tally, estimates + b * graph->events.count);
			home = home || !count->readings ? home : count;
			if (count->reason && count->reason != reason && count->reason != left_out)
				named = named_reason(e, *tally, reason = count->reason);
			count->named_reason = count->reason == left_out ? left_out : named;
		}
		/* Formulas see it in every bucket; having no readings there, it is printed in one.
		 */
		for (size_t b = 0; (*tally)->global && home && b < buckets; b++) {
			struct count *count = column + b * graph->tallies.count;

			if (!count->readings) {
				*count = *home;
				count->readings = 0;
			}
		}
	}
}

static bool is_clock(const struct estimator *e, const struct copy *copy)
{
	return e->request->plan->groups.at[copy->group].clock == copy->member &&
	       !e->request->options.time_scaling;
}

/* Whether `a` is in each group of `b`, and in no other unless it is their clock. */
static bool keeps_ratio_to(const struct estimator *e, const struct event *a, const struct event *b)
{
	const copy_list *of_a = &e->copies[a->index], *of_b = &e->copies[b->index];
	size_t shared = 0;

	EACH(x, *of_a)
		EACH(y, *of_b)
			shared += x->group == y->group;
	return shared && shared == of_b->count && (shared == of_a->count || is_clock(e, of_a->at));
}

static bool keeps_ratio_to_inputs(const struct estimator *e, const struct event *event,
				  const struct output *output)
{
	EACH(tally, output->inputs)
		EACH(other, (*tally)->events)
			if ((*other)->pmu == event->pmu && !keeps_ratio_to(e, event, *other) &&
			    !keeps_ratio_to(e, *other, event))
				return false;
	return true;
}

bool inputs_share_groups(const struct estimator *e, const struct output *output)
{
	EACH(tally, output->inputs) {
		EACH(event, (*tally)->events) {
			enum pmu_kind kind = (*event)->pmu->kind;

			if (kind != PMU_TOOL && kind != PMU_SOFTWARE &&
			    !keeps_ratio_to_inputs(e, *event, output))
				return false;
		}
	}
	return true;
}
