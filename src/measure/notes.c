/* What the user should know about a request, before anything is counted. */
#include "base/text.h"
#include "base/wording.h"
#include "measure/access.h"
#include "measure/measurement.h"
#include "plan/fit.h"

enum {
	CAUSES_LISTED = 6
};

/* With `name`, the metric is listed with the input that it lacks; without, that input alone. */
static void add_refusal(struct arena *arena, reason_list *causes, const char *name,
			const struct metric *metric)
{
	const struct reason *reason = metric_refusal(metric);

	if (reason->names.count && reason->code != REASON_NO_COUNTERS) {
		const char *input = reason->names.at[0];

		name = name ? arena_printf(arena, "%s (%s)", name, input) : input;
	}
	causes_add(arena, causes, name, reason);
}

/* Only a program that counts itself has that target, and it has no command line of ours. */
static bool is_for_library(const struct measurement *m)
{
	return m->target.kind == TARGET_SELF;
}

const char *advice_without_counters(const struct measurement *m)
{
	const char *rest =
		"plain 'hwmetric stat', --drill, -M TopdownL0,\n  "
		"-M CpuTime,Footprint,Disk, -a -M Network, and the software events of\n  "
		"'hwmetric list sw tool tracepoint'";

	if (is_for_library(m))
		rest = "software events, such as task-clock and page-faults";
	return arena_printf(m->arena, "Why: %s.\n  What works without counters: %s.",
			    access_why_no_counters(), rest);
}

static bool fail_with(struct measurement *m, reason_list causes, struct error *error)
{
	struct arena *arena = m->arena;
	bool no_counters = false;
	strings lines = { 0 };

	if (m->refusals.denied)
		return FAIL(error, ERROR_FAILED, "nothing can be counted: %s",
			    reason_text(arena, m->refusals.denied));
	EACH(cause, causes) {
		no_counters |= (*cause)->code == REASON_NO_COUNTERS;
		if (lines.count < CAUSES_LISTED)
			PUSH(arena, lines,
			     is_for_library(m) ? reason_text_for_library(arena, *cause)
					       : reason_text(arena, *cause));
	}
	if (no_counters)
		PUSH(arena, lines, advice_without_counters(m));
	return FAIL(error, ERROR_FAILED, "nothing that was asked for can be measured:\n  %s",
		    text_join(arena, lines, "\n  "));
}

static const char *what_perf_says(const struct measurement *m)
{
	const char *first = "first";

	if (m->refusals.denied)
		return "Access to performance monitoring and observability operations is limited.";
	if (m->graph->perf_rows.count)
		first = or_else(m->graph->perf_rows.at[0].name, first);
	return arena_printf(m->arena, "No supported events found.\nThe %s event is not supported.",
			    first);
}

bool check_measurable(struct measurement *m, struct error *error)
{
	const struct graph *graph = m->graph;
	reason_list causes = { 0 };

	EACH(output, graph->outputs) {
		if (!metric_refusal(output->metric))
			return true;
		add_refusal(m->arena, &causes, output->metric->name, output->metric);
	}
	EACH(shown, graph->shown) {
		if (shown->tally == graph->time && graph->time_is_implied && !shown->tally->refusal)
			continue;
		/* Who counts the counters wants the rows, and status 0. */
		if (!shown->tally->refusal ||
		    (shown->tally->refusal->code == REASON_GROUP_NOT_WHOLE &&
		     !m->request.selection.sampled))
			return true;
		causes_add(m->arena, &causes, shown->tally->name, shown->tally->refusal);
	}
	EACH(metric, graph->dropped)
		if (metric_refusal(*metric))
			add_refusal(m->arena, &causes, (*metric)->name, *metric);
	EACH(group, graph->undefined)
		causes_add(m->arena, &causes, (*group)->names.at[0], *group);
	if (!causes.count && m->request.may_be_empty)
		return true;
	fail_with(m, causes, error);
	error->perf_says = what_perf_says(m);
	return false;
}

/* Every CPU lacks some of the generic events, which is worth a word only under -d. */
static bool is_worth_a_note(const struct measurement *m, const struct reason *cause)
{
	if (cause->code != REASON_NOT_SUPPORTED && cause->code != REASON_ENCODING_REFUSED)
		return true;
	return strings_have(m->request.selection.default_groups, "Default2");
}

/* The tree of elapsed time has other nodes for tasks than for CPUs, which is no loss. */
static bool is_for_other_targets(const struct metric *metric)
{
	return resolve_is_of_time(metric->entry) &&
	       same(reason_code_name(metric_refusal(metric)), "wrong_target");
}

static void note_dropped(struct measurement *m)
{
	reason_list causes = { 0 };

	EACH(metric, m->graph->dropped)
		if (metric_refusal(*metric) && !is_for_other_targets(*metric))
			add_refusal(m->arena, &causes, NULL, *metric);
	EACH(cause, causes) {
		if ((*cause)->code == REASON_NO_COUNTERS)
			NOTE(&m->notes, REASON_NO_HARDWARE_METRICS, .cause = *cause);
		else if (is_worth_a_note(m, *cause))
			NOTE(&m->notes, REASON_LEFT_OUT, .cause = *cause);
	}
}

/* Whether a row will give the denial as its reason. */
static bool shows_denial(const struct measurement *m)
{
	EACH(shown, m->graph->shown)
		if (reasons_alike(shown->tally->refusal, m->refusals.denied))
			return true;
	EACH(output, m->graph->outputs)
		if (reasons_alike(metric_refusal(output->metric), m->refusals.denied))
			return true;
	return false;
}

static bool leaves_out_guests(const struct measurement *m)
{
	if (!m->refusals.exclude_guest || m->target.kind == TARGET_SELF)
		return false;
	EACH(event, m->graph->events)
		if ((*event)->use.need && (*event)->pmu->kind == PMU_CORE &&
		    (*event)->encoding.flags & EXCLUDE_GUEST)
			return true;
	return false;
}

static void note_values(struct measurement *m)
{
	reason_list notes = graph_notes(m->arena, m->graph);

	EACH(note, notes)
		notes_add(&m->notes, *note);
}

static bool is_clock_of_one_mode(const struct tally *tally)
{
	const struct event *event = tally->events.count ? tally->events.at[0] : NULL;

	return event && event_is_clock(event) &&
	       event->encoding.flags & (EXCLUDE_USER | EXCLUDE_KERNEL);
}

/*
 * Where we had to add the :u ourselves, the user has asked for all modes, and gets them. A clock's
 * samples do keep to the mode.
 */
static void note_clocks(struct measurement *m)
{
	reason_list causes = { 0 };

	if (m->refusals.user_only || m->request.selection.sampled)
		return;
	EACH(shown, m->graph->shown)
		if (shown->asked && !shown->tally->refusal && is_clock_of_one_mode(shown->tally))
			causes_add(m->arena, &causes, shown->tally->name,
				   reason_of(REASON_CLOCK_OF_ALL_MODES));
	EACH(cause, causes)
		notes_add(&m->notes, *cause);
}

void measure_explain_plan(struct measurement *m)
{
	struct machine *machine = m->machine;
	struct notes *notes = &m->notes;

	if (m->request.cpu_model)
		NOTE(notes, REASON_STAND_IN, .number = (double)machine_online(machine).count,
		     .text = machine_smt_on(machine) ? "on" : "off");
	if (m->refusals.denied && !shows_denial(m))
		NOTE(notes, REASON_TOOL_EVENTS_ONLY, .cause = m->refusals.denied);
	if (m->request.user_only)
		NOTE(notes, REASON_USER_MODE_AS_RECORDED);
	else if (m->refusals.user_only)
		NOTE(notes, REASON_USER_MODE_ONLY, .number = (double)machine_paranoia(machine));
	if (m->target.every_task && m->target.inherit && m->request.target.by_process)
		NOTE(notes, REASON_ROWS_OF_START);
	if (leaves_out_guests(m))
		NOTE(notes, REASON_GUESTS_LEFT_OUT);
	if (watchdog_forces_turns(m->arena, m->plan))
		NOTE(notes, REASON_WATCHDOG);
	if (!m->refusals.denied)
		note_dropped(m);
	note_values(m);
	note_clocks(m);
	if (m->request.selection.default_groups.count && pmus_core(machine).count &&
	    !catalog_knows_cpu(m->catalog))
		NOTE(notes, REASON_NO_TABLE, .text = machine->cpuid);
}
