#include "measure/notes.h"

#include "base/causes.h"
#include "base/text.h"
#include "measure/verdict.h"

enum {
	NAMES_LISTED = 4,
	CAUSES_LISTED = 6
};

/* With `name`, the metric is listed with the input that it lacks; without, that input alone. */
static void add_refusal(struct arena *arena, cause_list *causes, const char *name,
			const struct metric *metric)
{
	const char *input, *text = reason_split(arena, metric_refusal(metric), &input);

	if (input && !same(text, NO_COUNTERS))
		name = name ? arena_printf(arena, "%s (%s)", name, input) : input;
	causes_add(arena, causes, name, text);
}

const char *notes_without_counters(struct arena *arena)
{
	return arena_printf(
		arena,
		"Why: %s.\n  What works without counters: plain 'hwmetric stat', -M CpuTime,Footprint,\n  "
		"-a -M Network, and the software events of 'hwmetric list sw tool tracepoint'.",
		verdict_no_counters_advice());
}

static bool fail_with(struct measurement *m, cause_list causes, struct error *error)
{
	struct arena *arena = m->arena;
	bool no_counters = false;
	strings lines = { 0 };

	if (m->verdicts.denied)
		return FAIL(error, ERROR_FAILED, "nothing can be counted: %s", m->verdicts.denied);
	EACH(cause, causes) {
		no_counters |= same(cause->text, NO_COUNTERS);
		if (lines.count < CAUSES_LISTED)
			PUSH(arena, lines,
			     arena_printf(arena, "%s: %s", cause_names(arena, cause, NAMES_LISTED),
					  cause->text));
	}
	if (no_counters)
		PUSH(arena, lines, notes_without_counters(arena));
	return FAIL(error, ERROR_FAILED, "nothing that was asked for can be measured:\n  %s",
		    text_join(arena, lines, "\n  "));
}

bool notes_check_measurable(struct measurement *m, struct error *error)
{
	const struct graph *graph = m->graph;
	cause_list causes = { 0 };

	EACH(output, graph->outputs) {
		if (!metric_refusal(output->metric))
			return true;
		add_refusal(m->arena, &causes, output->metric->name, output->metric);
	}
	EACH(shown, graph->shown) {
		if (!shown->tally->refusal)
			return true;
		causes_add(m->arena, &causes, shown->tally->name, shown->tally->refusal);
	}
	EACH(metric, graph->dropped)
		if (metric_refusal(*metric))
			add_refusal(m->arena, &causes, (*metric)->name, *metric);
	return (!causes.count && m->request.may_be_empty) || fail_with(m, causes, error);
}

PRINTF(2, 3) static void note(struct measurement *m, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strings_add_once(m->arena, &m->notes, arena_vprintf(m->arena, format, args));
	va_end(args);
}

static void note_dropped(struct measurement *m)
{
	cause_list causes = { 0 };

	EACH(metric, m->graph->dropped)
		if (metric_refusal(*metric))
			add_refusal(m->arena, &causes, NULL, *metric);
	EACH(cause, causes) {
		if (same(cause->text, NO_COUNTERS))
			note(m, "no hardware metrics: " NO_COUNTERS);
		/* Every CPU lacks some of the generic events, which is worth a word only under -d.
		 */
		else if (!starts_with(cause->text, "is not supported") ||
			 m->request.selection.default_groups.count > 1)
			note(m, "left out %s: %s", cause_names(m->arena, cause, NAMES_LISTED),
			     cause->text);
	}
}

/* Whether a row will give the denial as its reason. */
static bool shows_denial(const struct measurement *m)
{
	EACH(shown, m->graph->shown)
		if (shown->tally->refusal == m->verdicts.denied)
			return true;
	EACH(output, m->graph->outputs)
		if (metric_refusal(output->metric) &&
		    strstr(metric_refusal(output->metric), m->verdicts.denied))
			return true;
	return false;
}

static bool leaves_out_guests(const struct measurement *m)
{
	if (!m->verdicts.exclude_guest || m->target.kind == TARGET_SELF)
		return false;
	EACH(event, m->graph->events)
		if ((*event)->need && (*event)->pmu->kind == PMU_CORE &&
		    (*event)->flags & EXCLUDE_GUEST)
			return true;
	return false;
}

void notes_add(struct measurement *m)
{
	cause_list fallbacks = { 0 };

	if (m->request.cpu_model)
		note(m,
		     "planned from the tables alone, for a stand-in with %zu CPUs, SMT %s and no watchdog",
		     machine_online(m->machine).count, machine_smt_on(m->machine) ? "on" : "off");
	if (m->verdicts.denied && !shows_denial(m))
		note(m, "only tool events are counted: %s", m->verdicts.denied);
	if (m->verdicts.user_only)
		note(m, "counting user mode only, as kernel.perf_event_paranoid is %ld",
		     machine_paranoia(m->machine));
	if (leaves_out_guests(m))
		note(m,
		     "what virtual machines do on this host is left out, as they have the counters to themselves");
	if (!m->verdicts.denied)
		note_dropped(m);
	EACH(output, m->graph->outputs)
		if (output->metric->note && !metric_refusal(output->metric))
			causes_add(m->arena, &fallbacks, output->metric->name,
				   output->metric->note);
	EACH(shown, m->graph->shown)
		if (shown->asked && shown->tally->doubt && !shown->tally->refusal &&
		    shown->tally->events.at[0]->rule.duty == DUTY_TOPDOWN)
			causes_add(m->arena, &fallbacks, shown->tally->name, shown->tally->doubt);
	EACH(fallback, fallbacks)
		note(m, "%s: %s", cause_names(m->arena, fallback, NAMES_LISTED), fallback->text);
	if (m->request.selection.default_groups.count && pmus_core(m->machine).count &&
	    !catalog_knows_cpu(m->catalog))
		note(m,
		     "there is no table for this CPU (%s), so only generic events are known; 'hwmetric doctor' tells how to add one",
		     m->machine->cpuid);
}
