/* One event as written, to the events that count it on each PMU. */
#include <fnmatch.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "machine/uncore.h"
#include "resolve/resolver.h"
#include "tool/tool.h"

/* An event as written, and how far it has been understood. */
struct naming {
	struct resolver *r;
	const struct context *context;
	struct event_spec spec;
	struct modifiers modifiers;
	bool bare; /* the name is an event's, not a PMU's */
	struct tally tally;
};

static bool happens_only_in_kernel(const struct event *event)
{
	uint64_t code = event->encoding.config[0];

	return event->encoding.type == PERF_TYPE_SOFTWARE &&
	       (code == PERF_COUNT_SW_CONTEXT_SWITCHES || code == PERF_COUNT_SW_CPU_MIGRATIONS ||
		code == PERF_COUNT_SW_CGROUP_SWITCHES);
}

static bool counts_whole_machine(const struct target *target, const struct event *event)
{
	return target->kind == TARGET_CPUS &&
	       (!target->cgroups.count || event->use.cgroup == NO_CGROUP);
}

static const struct reason *refusal_by_kernel(const struct resolver *r, const struct event *event)
{
	if (r->refusals->denied)
		return r->refusals->denied;
	if (event->pmu->kind == PMU_UNCORE && !counts_whole_machine(r->target, event))
		return reason_of(REASON_NEEDS_MACHINE);
	if (uncore_is_elsewhere(r->arena, event->pmu, r->target->cpus))
		return reason_of(REASON_OTHER_CPUS);
	if (r->refusals->user_only &&
	    (!(event->encoding.flags & EXCLUDE_KERNEL) || happens_only_in_kernel(event)))
		return reason_of(REASON_NEEDS_KERNEL_MODE);
	return NULL;
}

static const struct reason *refusal_of(const struct resolver *r, const struct event *event)
{
	const struct refusals *refusals = r->refusals;
	const struct reason *reason = map_get(&refusals->refused, event->identity);

	if (!reason)
		reason = map_get(&refusals->refused, event->key);
	if (!reason && event->pmu->kind == PMU_TOOL)
		reason = tool_refusal(event->encoding.config[0], r->target);
	else if (!reason)
		reason = refusal_by_kernel(r, event);
	if (reason)
		return reason;
	if (event->encoding.flags & EVENT_LATENCY && !r->selection->sample_latency)
		return event->use.latency < 0 ? reason_of(REASON_NO_TABLE_LATENCY) : NULL;
	if (refusals->recorded && !map_get(refusals->recorded, event->key))
		return reason_of(REASON_NOT_RECORDED);
	return NULL;
}

const struct reason *reason_from_error(struct arena *arena, const struct error *error)
{
	if (error->code == REASON_UNKNOWN_EVENT || error->code == REASON_NO_COUNTERS)
		return reason_of(error->code);
	return NEW_REASON(arena, REASON_BAD_DEFINITION, .text = text_copy(arena, error->message));
}

/* Why an event that counts may not mean here what the formulas take it to. */
static const struct reason *doubt_of(const struct resolver *r, const struct event *event)
{
	enum topdown_way way = r->selection->topdown;
	bool follows_tasks = !target_has_cpus(r->target) ||
			     (r->target->cgroups.count && event->use.cgroup != NO_CGROUP);

	/*
	 * At each task switch the kernel saves and restores the 8-bit fractions, so a burst of less
	 * than 1/510 of the slots so far is rounded away.
	 */
	if (event->constraints.rule.quantity == QUANTITY_TOPDOWN &&
	    (way == TOPDOWN_GENERAL || (way == TOPDOWN_AUTO && follows_tasks)))
		return reason_of(REASON_FRACTIONS);
	if (event->constraints.rule.whole_core && r->selection->split_instances)
		return reason_of(REASON_WHOLE_CORE);
	return NULL;
}

static double table_latency(const struct resolver *r, const struct entry *entry)
{
	const char *text =
		entry ? entry->field[FIELD_LATENCY_MEAN + r->selection->latency_mode] : NULL;
	double latency = -1;

	if (text)
		scan_double(text, &latency);
	return latency;
}

/* Only a core or the kernel can tell user mode from the rest. Returns what the name gains. */
static const char *apply_modifiers(const struct naming *n, struct event *event)
{
	const struct resolver *r = n->r;
	bool has_levels = event->pmu->kind == PMU_CORE || event->pmu->kind == PMU_SOFTWARE;
	const char *outer = or_else(n->context->modifiers, ""), *gained = "";
	struct modifiers own = n->modifiers, more;

	modifiers_parse(outer, &more);
	if (!own.names_levels && !more.names_levels) {
		gained = r->refusals->user_only && !r->selection->modifiers ? "u" : "";
		if (*gained || r->selection->modifiers)
			modifiers_parse(arena_printf(r->arena, "%s%s", outer,
						     or_else(r->selection->modifiers, gained)),
					&more);
	} else if (!own.names_levels && !n->context->written) {
		gained = outer;
	}
	if (own.names_levels)
		more.flags &= ~(unsigned)(EXCLUDE_USER | EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR);
	event->encoding.flags =
		own.flags | (has_levels ? more.flags : more.flags & ~(unsigned)EXCLUDES);
	if (event->pmu->kind == PMU_CORE && r->refusals->exclude_guest && !own.names_guest &&
	    !more.names_guest)
		event->encoding.flags |= EXCLUDE_GUEST;
	if (r->selection->share_counters && has_levels)
		event->encoding.flags |= EVENT_SHARED;
	if (r->refusals->no_sharing || !has_levels)
		event->encoding.flags &= ~(unsigned)EVENT_SHARED;
	if (event->pmu->kind == PMU_TOOL)
		event->encoding.flags = 0;
	event->use.weak = more.weak;
	return has_levels ? gained : "";
}

static void describe_tool(struct tally *tally, struct event *event)
{
	const struct provider *provider = provider_of(event->encoding.config[0]);

	if (provider->is_time) {
		tally->base_unit = "ns";
		tally->formula_scale = 1e-9;
	}
	tally->global = provider->is_global;
	event->use.is_level = provider->is_level;
	event->use.scope = 0; /* it starts and stops with every group, and needs no counter */
	event->use.written = false;
}

static const char *with_modifiers(struct arena *arena, const char *name, const char *modifiers)
{
	const char *colon = strrchr(name, ':');
	struct modifiers ignored;
	bool joins = strchr(name, '/') || (colon && modifiers_parse(colon + 1, &ignored));

	return *modifiers ? arena_printf(arena, "%s%s%s", name, joins ? "" : ":", modifiers) : name;
}

static void add_event(struct naming *n, struct event *event, const struct definition *definition)
{
	struct resolver *r = n->r;
	struct tally *tally = &n->tally;
	const char *gained = apply_modifiers(n, event);
	struct event *known;

	tally->bare_name = event->name ? NULL : tally->bare_name;
	tally->name = event->name =
		with_modifiers(r->arena, or_else(event->name, n->spec.text), gained);
	tally->modifiers =
		*gained ? arena_printf(r->arena, "%s%s", or_else(n->spec.modifiers, ""), gained)
			: or_else(n->spec.modifiers, "");
	tally->scale = definition->scale;
	tally->unit = definition->unit;
	tally->entry = definition->entry;
	event->use.per_pkg = definition->per_pkg;
	event->use.is_level = definition->is_level;
	event->use.latency = table_latency(r, definition->entry);
	if (event->pmu->kind == PMU_TOOL)
		describe_tool(tally, event);
	if (event->encoding.flags & EVENT_LATENCY) {
		tally->scale = tally->formula_scale = 1.0 / LATENCY_UNIT;
		tally->global = event->use.is_level = true;
		event->use.scope = 0;
		event->use.written = false;
	}
	event_identify(r->arena, event);
	known = map_get(&r->events, event->identity);
	if (!known) {
		encode_constraints(r, definition->entry, event);
		event->index = r->graph->events.count;
		event->use.refusal = refusal_of(r, event);
		known = CLONE(r->arena, event);
		PUSH(r->arena, r->graph->events, known);
		map_put(r->arena, &r->events, known->identity, known);
	}
	PUSH(r->arena, tally->events, known);
}

static struct event blank_event(const struct naming *n, struct pmu *pmu)
{
	const struct context *context = n->context;

	return (struct event){ .pmu = pmu,
			       .encoding.type = pmu->type,
			       .use.cgroup = context->cgroup,
			       .use.scope = context->scope,
			       .use.written = context->written };
}

static struct tally *intern(struct resolver *r, struct tally *tally)
{
	strings parts = { 0 };
	struct tally *known;
	const char *key;

	PUSH(r->arena, parts, tally->name);
	EACH(event, tally->events) {
		PUSH(r->arena, parts, (*event)->identity);
		if (!tally->refusal)
			tally->refusal = (*event)->use.refusal;
		if (!tally->doubt)
			tally->doubt = doubt_of(r, *event);
	}
	key = text_join(r->arena, parts, " ");
	known = map_get(&r->tallies, key);
	if (known)
		return known;
	tally->index = r->graph->tallies.count;
	known = CLONE(r->arena, tally);
	PUSH(r->arena, r->graph->tallies, known);
	map_put(r->arena, &r->tallies, key, known);
	return known;
}

/* Of the PMUs that a prefix stands for, those that cannot take the terms are passed over. */
static bool add_pmus(struct naming *n, pmu_list pmus, struct error *error)
{
	EACH(pmu, pmus) {
		struct definition definition = { .scale = 1, .unit = "" };
		struct event event = blank_event(n, *pmu);

		if (n->bare)
			lookup_on(n->r, *pmu, n->spec.name, &definition);
		if (encode_terms(n->r, &n->spec, &event, &definition, error))
			add_event(n, &event, &definition);
		else if (n->bare && definition.terms && !n->spec.terms.count)
			n->tally.refusal = reason_from_error(n->r->arena, error);
	}
	return n->tally.events.count || n->tally.refusal;
}

static bool add_tracepoints(struct naming *n, tally_list *tallies, struct error *error)
{
	struct resolver *r = n->r;
	const char *folder = tracepoint_folder(r->machine),
		   *pattern = strchr(n->spec.name, ':') + 1;
	const char *system =
		arena_text(r->arena, n->spec.name, (size_t)(pattern - 1 - n->spec.name));
	strings systems = folder ? machine_list(r->machine, "%s", folder) : (strings){ 0 };
	struct definition plain = { .scale = 1, .unit = "" };
	size_t before = tallies->count;

	if (!folder)
		return FAIL(error, ERROR_USAGE,
			    "cannot look up the tracepoint %s: tracefs is not readable; as root, "
			    "run 'mount -t tracefs nodev /sys/kernel/tracing'",
			    n->spec.name);
	EACH(subsystem, systems) {
		strings names = fnmatch(system, *subsystem, 0)
					? (strings){ 0 }
					: machine_list(r->machine, "%s/%s", folder, *subsystem);

		EACH(name, names) {
			long id = fnmatch(pattern, *name, 0)
					  ? -1
					  : machine_number(r->machine, -1, "%s/%s/%s/id", folder,
							   *subsystem, *name);
			struct naming one = *n;
			struct event event = blank_event(n, pmu_named(r->machine, "tracepoint"));

			if (id < 0)
				continue;
			one.spec.text = with_modifiers(
				r->arena, arena_printf(r->arena, "%s:%s", *subsystem, *name),
				or_else(n->spec.modifiers, ""));
			event.encoding.config[0] = (uint64_t)id;
			event.encoding.filter = n->context->filter;
			if (!encode_terms(r, &n->spec, &event, &plain, error))
				return false;
			add_event(&one, &event, &plain);
			PUSH(r->arena, *tallies, intern(r, &one.tally));
		}
	}
	return tallies->count > before ||
	       FAIL(error, ERROR_USAGE,
		    "there is no tracepoint %s in %s (or only root may read it)", n->spec.name,
		    folder + strlen("sys/"));
}

static bool add_breakpoint(struct naming *n, struct error *error)
{
	struct event event = blank_event(n, pmu_named(n->r->machine, "breakpoint"));
	struct definition plain = { .scale = 1, .unit = "" };

	if (!encode_breakpoint(&n->spec, &event, error) ||
	    !encode_terms(n->r, &n->spec, &event, &plain, error))
		return false;
	add_event(n, &event, &plain);
	return true;
}

static bool is_raw_code(const char *name)
{
	const char *digits = name + (name_starts_with(name, "r0x") ? 3 : 1);

	return *name == 'r' && *digits && !digits[strspn(digits, "0123456789abcdefABCDEF")];
}

static const char *terms_text(struct arena *arena, const char *first, terms list)
{
	strings parts = { 0 };

	if (first)
		PUSH(arena, parts, first);
	EACH(term, list)
		PUSH(arena, parts,
		     term->value ? arena_printf(arena, "%s=%s", term->name, term->value)
				 : term->name);
	return text_join(arena, parts, ",");
}

static bool add_named(struct naming *n, struct error *error)
{
	struct resolver *r = n->r;
	const char *name = n->spec.name;
	pmu_list pmus = n->spec.has_terms ? lookup_prefix(r, name) : (pmu_list){ 0 };

	n->bare = !pmus.count;
	n->tally.bare_name = terms_text(r->arena, n->bare ? name : NULL, n->spec.terms);
	if (n->bare)
		pmus = lookup_bare(r, n->context, name);
	if (pmus.count)
		return add_pmus(n, pmus, error);
	if (is_raw_code(name) &&
	    r->cores.count) { /* a code means one thing on one core type only */
		struct pmu *core = n->context->core ? n->context->core : r->cores.at[0];

		PUSH(r->arena, n->spec.terms, { name, NULL, n->spec.position });
		n->bare = false;
		return add_pmus(n, (pmu_list){ &core, 1, 1 }, error);
	}
	n->tally.refusal =
		is_raw_code(name) ? reason_of(REASON_NO_COUNTERS) : lookup_why_absent(r, name);
	if (n->tally.refusal)
		return true;
	if (n->spec.has_terms)
		return FAIL_FOR(error, ERROR_USAGE, resolve_why_no_pmu(r, name));
	return FAIL_FOR(error, ERROR_USAGE, reason_of(REASON_UNKNOWN_EVENT));
}

/* name:u has modifiers; sched:sched_switch is a tracepoint. */
static void split_modifiers(struct resolver *r, struct event_spec *spec)
{
	const char *colon = strrchr(spec->name, ':');
	struct modifiers ignored;

	if (!colon || spec->has_terms)
		return;
	if (modifiers_parse(colon + 1, &ignored) || colon != strchr(spec->name, ':') ||
	    catalog_find(r->catalog, KIND_EVENT,
			 arena_text(r->arena, spec->name, (size_t)(colon - spec->name)))
		    .count) {
		spec->modifiers = colon + 1;
		spec->name = arena_text(r->arena, spec->name, (size_t)(colon - spec->name));
	}
}

bool tallies_of_spec(struct resolver *r, const struct context *context, struct event_spec spec,
		     tally_list *tallies, struct error *error)
{
	struct naming n = { .r = r, .context = context };

	split_modifiers(r, &spec);
	n.spec = spec;
	n.tally = (struct tally){
		.name = spec.text, .scale = 1, .unit = "", .formula_scale = 1, .modifiers = ""
	};
	if (!modifiers_parse(spec.modifiers, &n.modifiers))
		return FAIL(error, ERROR_USAGE,
			    "'%s' are not modifiers, which are of u k h G H I p P S D e W b R X",
			    spec.modifiers);
	if (!spec.address && strchr(spec.name, ':'))
		return add_tracepoints(&n, tallies, error);
	if (!(spec.address ? add_breakpoint(&n, error) : add_named(&n, error)))
		return false;
	PUSH(r->arena, *tallies, intern(r, &n.tally));
	return true;
}

struct tally *tally_of_text(struct resolver *r, const struct context *context, const char *text,
			    struct error *error)
{
	struct event_spec spec = { .text = text, .name = text };
	tally_list tallies = { 0 };
	group_specs groups;

	if (strpbrk(text, "/,{") || starts_with(text, "mem:")) {
		if (!event_list_parse(r->arena, text, &groups, error))
			return NULL;
		spec = groups.at[0].events.at[0];
		tallies.count = groups.count - 1 + groups.at[0].braces;
	}
	if (!tallies.count && !tallies_of_spec(r, context, spec, &tallies, error))
		return NULL;
	if (tallies.at && tallies.count == 1)
		return tallies.at[0];
	error_set(error, ERROR_USAGE, "names more than one event");
	return NULL;
}

tally_list tally_parts(struct resolver *r, struct tally *tally)
{
	const struct pmu *first = tally->events.count ? tally->events.at[0]->pmu : NULL;
	bool by_core = first && first->kind == PMU_CORE && pmus_core(r->machine).count > 1 &&
		       !r->selection->hybrid_merge;
	bool by_instance = first && first->kind != PMU_CORE && r->selection->split_instances &&
			   tally->events.count > 1;
	tally_list parts = { 0 };

	if (!by_core && !by_instance)
		PUSH(r->arena, parts, tally);
	for (size_t i = 0; (by_core || by_instance) && i < tally->events.count; i++) {
		struct tally part = *tally;

		part.events = (event_list){ &tally->events.at[i], 1, 1 };
		part.refusal = NULL;
		if (tally->bare_name)
			part.name =
				arena_printf(r->arena, "%s/%s/%s", tally->events.at[i]->pmu->name,
					     tally->bare_name, tally->modifiers);
		PUSH(r->arena, parts, intern(r, &part));
	}
	return parts;
}
