/* One event as written, to the events that count it on each PMU. */
#include <fnmatch.h>
#include <linux/perf_event.h>

#include "base/text.h"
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

static double table_latency(const struct resolver *r, const struct entry *entry)
{
	const char *text =
		entry ? entry->field[FIELD_LATENCY_MEAN + r->selection->latency_mode] : NULL;
	double latency = -1;

	if (text)
		scan_double(text, &latency);
	return latency;
}

/* The modifiers around an event: its group's or metric's, and the request's. */
struct outer_modifiers {
	struct modifiers modifiers;
	const char *gained; /* what the event's name gains from them */
};

static struct outer_modifiers outer_modifiers_of(const struct naming *n)
{
	const struct resolver *r = n->r;
	const char *text = or_else(n->context->modifiers, ""), *usual = r->selection->modifiers;
	struct outer_modifiers outer = { .gained = "" };

	modifiers_parse(text, &outer.modifiers);
	if (n->modifiers.names_levels) {
		outer.modifiers.flags &=
			~(unsigned)(EXCLUDE_USER | EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR);
		return outer;
	}
	if (outer.modifiers.names_levels) {
		if (!n->context->written)
			outer.gained = text;
		return outer;
	}
	if (!usual && r->refusals->user_only)
		usual = outer.gained = "u";
	if (usual)
		modifiers_parse(arena_printf(r->arena, "%s%s", text, usual), &outer.modifiers);
	return outer;
}

/* Only a core or the kernel can tell user mode from the rest. Returns what the name gains. */
static const char *apply_modifiers(const struct naming *n, struct event *event)
{
	const struct resolver *r = n->r;
	enum pmu_kind kind = event->pmu->kind;
	struct outer_modifiers outer = outer_modifiers_of(n);
	bool names_guest = n->modifiers.names_guest || outer.modifiers.names_guest;
	unsigned flags = n->modifiers.flags;

	event->use.weak = outer.modifiers.weak;
	if (kind == PMU_TOOL) {
		event->encoding.flags = 0;
		return "";
	}
	if (kind != PMU_CORE && kind != PMU_SOFTWARE) {
		flags |= outer.modifiers.flags & ~(unsigned)EXCLUDES;
		event->encoding.flags = flags & ~(unsigned)EVENT_SHARED;
		return "";
	}
	flags |= outer.modifiers.flags;
	if (kind == PMU_CORE && r->refusals->exclude_guest && !names_guest)
		flags |= EXCLUDE_GUEST;
	if (r->selection->share_counters)
		flags |= EVENT_SHARED;
	if (r->refusals->no_sharing)
		flags &= ~(unsigned)EVENT_SHARED;
	event->encoding.flags = flags;
	return outer.gained;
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

/* A latency is the same wherever its event is counted, and needs no counter. */
static void describe_latency(struct tally *tally, struct event *event)
{
	tally->scale = tally->formula_scale = 1.0 / LATENCY_UNIT;
	tally->global = true;
	event->use.is_level = true;
	event->use.scope = 0;
	event->use.written = false;
}

static bool was_counted(const struct refusals *refusals, const struct event *event)
{
	return map_get(refusals->recorded, event->identity) ||
	       map_get(&refusals->refused, event->identity);
}

/* A group stays as it was written, with a counter for each time that it names an event. */
static void claim_counter(struct resolver *r, struct event *event)
{
	event_identify(r->arena, event);
	while (!map_add(r->arena, &r->claimed, event->identity)) {
		event->use.copy++;
		event_identify(r->arena, event);
	}
	if (r->refusals->recorded && !was_counted(r->refusals, event))
		event->use.copy = 0; /* an early release used one counter for all */
}

/* The graph has each event once. */
static struct event *intern_event(struct resolver *r, struct event *event,
				  const struct entry *entry, const char *modifiers)
{
	struct event *known;

	event_identify(r->arena, event);
	take_code_of_like(r, event);
	known = map_get(&r->events, event->identity);
	if (known)
		return known;
	encode_constraints(r, entry, event);
	event->index = r->graph->events.count;
	event->use.refusal = event_refusal(r, event);
	event->use.sampled = r->selection->sampled;
	if (event->use.sampled)
		event->use.precision = sampled_precision(r, event, entry, modifiers);
	known = CLONE(r->arena, event);
	PUSH(r->arena, r->graph->events, known);
	map_put(r->arena, &r->events, known->identity, known);
	offer_code(r, known);
	return known;
}

static void add_event(struct naming *n, struct event *event, const struct definition *definition)
{
	struct resolver *r = n->r;
	struct tally *tally = &n->tally;
	const char *gained = apply_modifiers(n, event);

	if (event->name) /* from a name= term */
		tally->bare_name = NULL;
	event->name = with_modifiers(r->arena, or_else(event->name, n->spec.text), gained);
	event->use.per_pkg = definition->per_pkg;
	event->use.is_level = definition->is_level;
	event->use.latency = table_latency(r, definition->entry);
	tally->name = event->name;
	tally->modifiers = or_else(n->spec.modifiers, "");
	if (*gained)
		tally->modifiers = arena_printf(r->arena, "%s%s", tally->modifiers, gained);
	tally->per_core = event->use.per_core;
	tally->scale = definition->scale;
	tally->unit = definition->unit;
	tally->entry = definition->entry;
	if (event->pmu->kind == PMU_TOOL)
		describe_tool(tally, event);
	if (event->encoding.flags & EVENT_LATENCY)
		describe_latency(tally, event);
	if (n->context->is_member && event->use.written)
		claim_counter(r, event);
	PUSH(r->arena, tally->events, intern_event(r, event, definition->entry, tally->modifiers));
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
			tally->doubt = event_doubt(r, *event);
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

/* One whose id cannot be read is passed over. */
static bool add_tracepoint(const struct naming *all, const char *subsystem, const char *name,
			   tally_list *tallies, struct error *error)
{
	struct resolver *r = all->r;
	long id = machine_number(r->machine, -1, "%s/%s/%s/id", tracepoint_folder(r->machine),
				 subsystem, name);
	struct event event = blank_event(all, pmu_named(r->machine, "tracepoint"));
	struct definition plain = { .scale = 1, .unit = "" };
	struct naming one = *all;

	if (id < 0)
		return true;
	one.spec.text = with_modifiers(r->arena, arena_printf(r->arena, "%s:%s", subsystem, name),
				       or_else(all->spec.modifiers, ""));
	event.encoding.config[0] = (uint64_t)id;
	event.encoding.filter = all->context->filter;
	if (!encode_terms(r, &all->spec, &event, &plain, error))
		return false;
	add_event(&one, &event, &plain);
	PUSH(r->arena, *tallies, intern(r, &one.tally));
	return true;
}

/* The name is SUBSYSTEM:NAME, and each of those may be a pattern. */
static bool add_tracepoints(const struct naming *n, tally_list *tallies, struct error *error)
{
	struct resolver *r = n->r;
	const char *folder = tracepoint_folder(r->machine), *colon = strchr(n->spec.name, ':');
	const char *system = arena_text(r->arena, n->spec.name, (size_t)(colon - n->spec.name));
	size_t before = tallies->count;
	strings systems;

	if (!folder)
		return FAIL(
			error, ERROR_USAGE,
			"cannot look up the tracepoint %s: tracefs is not readable; as root, "
			"run 'mount -t tracefs nodev /sys/kernel/tracing', or if it is mounted, "
			"grant CAP_DAC_READ_SEARCH",
			n->spec.name);
	systems = machine_list(r->machine, "%s", folder);
	EACH(subsystem, systems) {
		strings names;

		if (fnmatch(system, *subsystem, 0))
			continue;
		names = machine_list(r->machine, "%s/%s", folder, *subsystem);
		EACH(name, names)
			if (!fnmatch(colon + 1, *name, 0) &&
			    !add_tracepoint(n, *subsystem, *name, tallies, error))
				return false;
	}
	if (tallies->count > before)
		return true;
	return FAIL(error, ERROR_USAGE,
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
	/* A code means one thing on one core type only. */
	if (is_raw_code(name) && r->cores.count) {
		struct pmu *core = n->context->core ? n->context->core : r->cores.at[0];

		PUSH(r->arena, n->spec.terms, { .name = name, .position = n->spec.position });
		n->bare = false;
		return add_pmus(n, (pmu_list){ .at = &core, .count = 1 }, error);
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

static struct tally *fail_for_several(struct error *error)
{
	error_set(error, ERROR_USAGE, "names more than one event");
	return NULL;
}

struct tally *tally_of_text(struct resolver *r, const struct context *context, const char *text,
			    struct error *error)
{
	struct event_spec spec = { .text = text, .name = text };
	tally_list tallies = { 0 };

	/* Most names in formulas are plain, and need not go through the parser. */
	if (strpbrk(text, "/,{") || starts_with(text, "mem:")) {
		group_specs groups;

		if (!event_list_parse(r->arena, text, &groups, error))
			return NULL;
		if (groups.count > 1 || groups.at[0].braces)
			return fail_for_several(error);
		spec = groups.at[0].events.at[0];
	}
	if (!tallies_of_spec(r, context, spec, &tallies, error))
		return NULL;
	return tallies.count == 1 ? tallies.at[0] : fail_for_several(error);
}

static bool is_shown_in_parts(const struct resolver *r, const struct tally *tally)
{
	if (!tally->events.count)
		return false;
	if (tally->events.at[0]->pmu->kind == PMU_CORE)
		return pmus_core(r->machine).count > 1 && !r->selection->hybrid_merge;
	return r->selection->split_instances && tally->events.count > 1;
}

tally_list tally_parts(struct resolver *r, struct tally *tally)
{
	tally_list parts = { 0 };

	if (!is_shown_in_parts(r, tally)) {
		PUSH(r->arena, parts, tally);
		return parts;
	}
	EACH(event, tally->events) {
		struct tally part = *tally;

		part.events = (event_list){ .at = event, .count = 1 };
		part.refusal = NULL;
		if (tally->bare_name)
			part.name = arena_printf(r->arena, "%s/%s/%s", (*event)->pmu->name,
						 tally->bare_name, tally->modifiers);
		PUSH(r->arena, parts, intern(r, &part));
	}
	return parts;
}
