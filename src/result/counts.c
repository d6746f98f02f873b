#include "result/counts.h"

#include "base/map.h"
#include "result/silence.h"

/* Kernels rotate groups every 1 to 10 ms. */
#define LONGEST_TURN_NS 10e6
/* Of a task's time on a hybrid CPU, this much may be on an unknown core type. */
#define MOST_UNPLACED 0.02
/* A whole phase of a program can lie in a long gap. With more of the time there, none can say. */
#define MOST_IN_GAPS 0.2

struct count_former {
	struct arena *arena, *scratch;
	const struct result_request *request;
	copy_list *copies;	   /* by event */
	bool *silent;		   /* by event: it runs, but counts nothing */
	reason_list *named;	   /* by tally: lasting reasons with its name, made once */
	const struct reason *last; /* most counts have the same reason as the one before */
	bool of_stretch;	   /* else of the run */
};

struct count_former *count_former_new(struct arena *arena, const struct result_request *request)
{
	const struct graph *graph = request->graph;
	struct count_former *f = NEW(arena, struct count_former);

	*f = (struct count_former){ .arena = arena,
				    .scratch = arena_child(arena),
				    .request = request,
				    .copies = copies_in_plan(arena, graph, request->plan),
				    .silent = NEW_ARRAY(arena, bool, graph->events.count),
				    .named = NEW_ARRAY(arena, reason_list, graph->tallies.count) };
	return f;
}

static const struct group *first_group(const struct count_former *f, const struct event *event)
{
	assert(f->copies[event->index].count);
	return &f->request->plan->groups.at[f->copies[event->index].at[0].group];
}

static const struct reason *with_number(struct count_former *f, enum reason_code code, int number)
{
	if (!f->last || f->last->code != code || f->last->number != number)
		f->last = NEW_REASON(f->scratch, code, .number = number);
	return f->last;
}

static bool is_unplaced(const struct estimate *estimate)
{
	return (double)estimate->unplaced > MOST_UNPLACED * (double)estimate->whole;
}

static const struct reason *why_never_ran(struct count_former *f, const struct event *event,
					  const struct estimate *estimate)
{
	unsigned rivals = first_group(f, event)->rivals;

	if (rivals > 1 && (double)estimate->enabled / estimate->readings < rivals * LONGEST_TURN_NS)
		return with_number(f, REASON_TOO_SHORT, (int)rivals);
	if (estimate->is_uneven)
		return reason_of(REASON_TASKS_TOO_SHORT);
	if (estimate->cause == CAUSE_NEVER_RAN)
		return with_number(f, REASON_NEVER_RAN_ON_CPU, estimate->cpu);
	return reason_of(REASON_NEVER_RAN);
}

static const struct reason *why_no_value(struct count_former *f, const struct event *event,
					 const struct estimate *estimate)
{
	switch (estimate->cause) {
	case READING_STARVED:
		if (estimate->cpu < 0)
			return reason_of(REASON_EVICTED);
		return with_number(f, REASON_EVICTED_ON_CPU, estimate->cpu);
	case READING_OFFLINE:
		return with_number(f, REASON_CPU_OFFLINE, estimate->cpu);
	case READING_REMOVED:
		return reason_of(REASON_CGROUP_REMOVED);
	case READING_PRIVILEGED:
		return reason_of(REASON_SET_UID);
	case READING_UNREADABLE:
		if (event->pmu->kind == PMU_TOOL)
			return reason_of(REASON_FILE_UNREADABLE);
		return reason_of(REASON_UNREADABLE);
	case READING_NO_SAMPLES:
		return reason_of(REASON_NO_LATENCY_SAMPLES);
	case READING_SKIPPED:
		return reason_of(REASON_PASS_SKIPPED);
	case READING_NOT_APART:
		return reason_of(REASON_NOT_APART);
	case CAUSE_STRAY_PASS:
		return reason_of(REASON_STRAY_PASS);
	case CAUSE_FEW_SAMPLES:
		return reason_of(REASON_FEW_SAMPLES);
	case CAUSE_NO_SAMPLES:
		return reason_of(REASON_NEVER_SAMPLED);
	case CAUSE_MISSED_TURNS:
		return reason_of(REASON_MISSED_TURNS);
	default:
		break;
	}
	if (estimate->doubt == READING_LATE && !estimate->enabled)
		return reason_of(REASON_THREAD_START);
	if (estimate->covered)
		return reason_of(REASON_PMU_SILENT);
	if (estimate->enabled)
		return why_never_ran(f, event, estimate);
	if (is_unplaced(estimate))
		return reason_of(REASON_NEVER_RAN);
	return reason_of(estimate->whole ? REASON_NEVER_HERE : REASON_IDLE);
}

static enum count_state state_of(const struct count_former *f, const struct event *event,
				 const struct estimate *estimate)
{
	if (cause_spoils(estimate->cause))
		return COUNT_NOT_COUNTED;
	if (estimate->covered)
		return f->silent[event->index] ? COUNT_NOT_COUNTED : COUNT_GOOD;
	if (estimate->enabled || estimate->cause || is_unplaced(estimate))
		return COUNT_NOT_COUNTED;
	return estimate->doubt == READING_LATE ? COUNT_NOT_COUNTED : COUNT_IDLE;
}

static struct observation observation_of(const struct row *row, const struct event *event,
					 bool of_stretch)
{
	const struct estimate *estimates = of_stretch ? row->stretch : row->run;
	const struct variation *variations =
		of_stretch ? row->stretch_variation : row->run_variation;

	return (struct observation){ .estimate = &estimates[event->index],
				     .variation = variations ? &variations[event->index] : NULL };
}

static void add_error(struct count_former *f, const struct event *event, const struct row *row,
		      struct count_error *error)
{
	struct observation own = observation_of(row, event, f->of_stretch), run = { 0 };
	const struct estimate *estimate = own.estimate;
	bool is_scaled = !event->use.is_level && !f->request->options.no_scale;
	double missed;

	if (f->of_stretch)
		run = observation_of(row, event, false);
	variation_add_error(f->scratch, own, run, error);
	error->is_estimate |= estimate->variance > 0;
	if (!is_scaled)
		return;
	if (estimate->is_uneven)
		NOTE(f->request->notes, REASON_UNEVEN_TURNS);
	/* What stands in for readings that never ran may be wholly wrong. */
	missed = estimate_of_missed(estimate);
	error->variance += missed * missed;
	error->is_estimate |= (double)estimate->running < FULL_COVERAGE * (double)estimate->enabled;
}

static void add_event(struct count_former *f, const struct event *event, const struct row *row,
		      struct count *count)
{
	const struct estimate *estimate = observation_of(row, event, f->of_stretch).estimate;
	const struct group *group = first_group(f, event);
	enum count_state state = state_of(f, event, estimate);

	/* The readings that ran stand in for those that did not. */
	if (state == COUNT_GOOD && (event->use.is_level || f->request->options.no_scale))
		count->value += estimate->value;
	else if (state == COUNT_GOOD)
		count->value += estimate->value + estimate_of_missed(estimate);
	if (state == COUNT_GOOD)
		add_error(f, event, row, &count->error);
	/* An idle part adds nothing to a sum, but a part that is missing spoils it. */
	if (count->state != COUNT_NOT_COUNTED && (state != COUNT_IDLE || !count->readings)) {
		count->state = state;
		count->reason = state == COUNT_GOOD ? NULL : why_no_value(f, event, estimate);
	}
	if (state == COUNT_GOOD && estimate->doubt)
		count->doubt = reason_of(estimate->doubt == READING_SHARED ? REASON_THREAD_SHARED
									   : REASON_THREAD_START);
	if (state == COUNT_GOOD &&
	    (double)estimate->gaps > MOST_IN_GAPS * (double)estimate->enabled)
		count->doubt = reason_of(REASON_LONG_GAP);
	if (state == COUNT_GOOD && is_unplaced(estimate))
		count->doubt = with_number(f, REASON_CORE_TYPE_UNKNOWN,
					   (int)(100 * estimate->unplaced / estimate->whole));
	count->readings += estimate->readings;
	count->enabled += estimate->enabled;
	count->running += estimate->running;
	count->rivals = MAX(count->rivals, group->rivals);
	if (group->part_time && estimate->whole)
		count->time_share = MIN(
			count->time_share + (double)estimate->enabled / (double)estimate->whole, 1);
	else
		count->time_share = 1;
}

static struct count count_of(struct count_former *f, const struct tally *tally,
			     const struct row *row)
{
	const struct estimate *estimates = f->of_stretch ? row->stretch : row->run;
	struct count count = { .reason = reason_of(REASON_NOT_ON_THESE_CPUS) };
	size_t planned = 0;

	if (tally->refusal)
		return (struct count){ .state = COUNT_NOT_SUPPORTED,
				       .reason = tally->refusal,
				       .time_share = 1 };
	EACH(event, tally->events) {
		planned += f->copies[(*event)->index].count > 0;
		if (estimates[(*event)->index].readings)
			add_event(f, *event, row, &count);
	}
	/* Only a threshold can come upon such a count. */
	EACH(event, tally->events)
		if ((*event)->use.need != NEED_VALUE && planned < tally->events.count)
			return (struct count){ .reason = reason_of(REASON_THRESHOLD_ONLY) };
	if (!planned)
		count.state = COUNT_NOT_COUNTED;
	if (count.reason)
		count.doubt = NULL;
	return count;
}

/* Those that recur are kept, so that a read that finds the same as the last allocates nothing. */
static const struct reason *named_reason(struct count_former *f, const struct tally *tally,
					 const struct reason *reason)
{
	reason_list *known = &f->named[tally->index];

	if (reason != tally->refusal && reason != reason_of(reason->code))
		return reason_about(f->scratch, tally->name, reason);
	EACH(named, *known)
		if (reasons_alike(*named, reason))
			return *named;
	PUSH(f->arena, *known, reason_about(f->arena, tally->name, reason));
	return known->at[known->count - 1];
}

/*
 * Formulas see it in every bucket; having no readings in the others, it is printed in one. A cgroup
 * that has its own takes that, as it may have been counted for another time than the rest.
 */
static void spread_global(struct count_former *f, row_list rows, struct count *column)
{
	size_t stride = f->request->graph->tallies.count;
	const struct count *first = NULL;
	struct id_map by_cgroup = { 0 };

	for (size_t bucket = rows.count; bucket--;) {
		if (!column[bucket * stride].readings)
			continue;
		first = &column[bucket * stride];
		if (rows.at[bucket]->bucket.cgroup)
			id_map_put(f->scratch, &by_cgroup, rows.at[bucket]->cgroup_order, first);
	}
	for (size_t bucket = 0; first && bucket < rows.count; bucket++) {
		struct count *count = &column[bucket * stride];
		const struct count *own;

		if (count->readings)
			continue;
		own = id_map_get(&by_cgroup, rows.at[bucket]->cgroup_order);
		*count = own ? *own : *first;
		count->readings = 0;
	}
}

static void form_column(struct count_former *f, const struct tally *tally, row_list rows,
			struct count *column)
{
	size_t stride = f->request->graph->tallies.count;
	const struct reason *reason = NULL, *named = NULL;

	for (size_t bucket = 0; bucket < rows.count; bucket++) {
		const struct row *row = rows.at[bucket];
		struct count *count = &column[bucket * stride];

		*count = count_of(f, tally, row);
		if (!count->reason)
			continue;
		if (count->reason != reason) {
			reason = count->reason;
			named = named_reason(f, tally, reason);
		}
		count->named_reason = named;
	}
	if (tally->global)
		spread_global(f, rows, column);
}

void counts_form(struct count_former *f, row_list rows, bool of_stretch, struct count *counts)
{
	arena_reset(f->scratch);
	f->last = NULL;
	f->of_stretch = of_stretch;
	silence_find(f->request, rows, f->silent);
	EACH(tally, f->request->graph->tallies)
		form_column(f, *tally, rows, counts + (*tally)->index);
}

static bool is_clock(const struct count_former *f, const struct copy *copy)
{
	return f->request->plan->groups.at[copy->group].clock == copy->member &&
	       !f->request->options.time_scaling;
}

/* Whether `a` is in each group of `b`, and in no other unless it is their clock. */
static bool keeps_ratio_to(const struct count_former *f, const struct event *a,
			   const struct event *b)
{
	const copy_list *of_a = &f->copies[a->index], *of_b = &f->copies[b->index];
	size_t shared = 0;

	EACH(x, *of_a)
		EACH(y, *of_b)
			shared += x->group == y->group;
	return shared && shared == of_b->count && (shared == of_a->count || is_clock(f, of_a->at));
}

static bool keeps_ratio_to_inputs(const struct count_former *f, const struct event *event,
				  const struct output *output)
{
	EACH(tally, output->inputs)
		EACH(other, (*tally)->events)
			if ((*other)->pmu == event->pmu && !keeps_ratio_to(f, event, *other) &&
			    !keeps_ratio_to(f, *other, event))
				return false;
	return true;
}

bool inputs_share_groups(const struct count_former *f, const struct output *output)
{
	EACH(tally, output->inputs) {
		EACH(event, (*tally)->events) {
			enum pmu_kind kind = (*event)->pmu->kind;

			if (kind != PMU_TOOL && kind != PMU_SOFTWARE &&
			    !keeps_ratio_to_inputs(f, *event, output))
				return false;
		}
	}
	return true;
}
