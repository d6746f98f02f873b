/* Terms and modifiers to the numbers that perf_event_open takes. */
#include <assert.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "machine/core_pmu.h"
#include "resolve/resolver.h"

/* These say how to sample, and mean nothing to a count. */
#define SAMPLING_TERMS                                                                      \
	"period;freq;time;call-graph;stack-size;max-stack;nr;inherit;no-inherit;overwrite;" \
	"no-overwrite;branch_type;aux-output;aux-action;aux-sample-size;metric-id"

struct letter {
	char letter;
	unsigned flag;
};

/* Naming one of a set, such as the privilege levels, excludes those that are not named. */
static unsigned exclude_unnamed(const char *text, const struct letter *set, size_t count)
{
	unsigned flags = 0;

	for (size_t i = 0; i < count; i++)
		if (!strchr(text, set[i].letter))
			flags |= set[i].flag;
	return flags;
}

bool modifiers_parse(const char *text, struct modifiers *modifiers)
{
	static const struct letter levels[] = { { 'u', EXCLUDE_USER },
						{ 'k', EXCLUDE_KERNEL },
						{ 'h', EXCLUDE_HYPERVISOR } };
	static const struct letter sides[] = { { 'G', EXCLUDE_GUEST }, { 'H', EXCLUDE_HOST } };
	static const struct letter switches[] = { { 'I', EXCLUDE_IDLE },
						  { 'D', EVENT_PINNED },
						  { 'e', EVENT_EXCLUSIVE },
						  { 'b', EVENT_SHARED },
						  { 'R', EVENT_LATENCY } };

	*modifiers = (struct modifiers){ 0 };
	if (!text || !*text)
		return true;
	modifiers->weak = strchr(text, 'W');
	modifiers->names_levels = strpbrk(text, "ukh");
	modifiers->names_guest = strpbrk(text, "GH");
	if (modifiers->names_levels)
		modifiers->flags |= exclude_unnamed(text, levels, LENGTH(levels));
	if (modifiers->names_guest)
		modifiers->flags |= exclude_unnamed(text, sides, LENGTH(sides));
	for (size_t i = 0; i < LENGTH(switches); i++)
		if (strchr(text, switches[i].letter))
			modifiers->flags |= switches[i].flag;
	/* p, P and S say how to sample, and X how perf may regroup: a count ignores them. */
	return !text[strspn(text, "ukhGHIpPSDeWbRX")];
}

/* "config", "config1" and so on are terms of every PMU. */
static bool whole_word_format(const char *name, struct format *format)
{
	const char *digit;

	if (!starts_with(name, "config"))
		return false;
	digit = name + strlen("config");
	*format = (struct format){ .bits = UINT64_MAX };
	if (!*digit)
		return true;
	format->word = (unsigned)(*digit - '0');
	return !digit[1] && format->word < CONFIG_WORDS;
}

/* A later term replaces an earlier one. Fails if the value is too wide. */
static bool deposit(struct event *event, struct format format, uint64_t value)
{
	uint64_t *word = &event->encoding.config[format.word];
	uint64_t unfilled = format.bits;

	assert(format.word < CONFIG_WORDS);
	*word &= ~format.bits;
	while (unfilled && value) {
		uint64_t lowest = unfilled & -unfilled;

		if (value & 1)
			*word |= lowest;
		unfilled ^= lowest;
		value >>= 1;
	}
	return !value;
}

static bool set_cpus(struct resolver *r, const char *value, struct event *event,
		     struct error *error)
{
	const struct pmu *pmu = pmu_named(r->machine, value);
	cpuset cpus;

	if (pmu)
		cpus = pmu->cpus;
	else if (!cpuset_parse(r->arena, value, &cpus))
		return FAIL(error, ERROR_USAGE,
			    "cpu=%s names neither CPUs nor a PMU of this machine", value);
	event->use.cpus = cpuset_intersect(r->arena, cpus, machine_online(r->machine));
	if (!event->use.cpus.count)
		return FAIL(error, ERROR_USAGE, "cpu=%s names no online CPU", value);
	return true;
}

static bool set_per_core(const struct resolver *r, const char *value, struct event *event,
			 struct error *error)
{
	if (value && !same(value, "0") && !same(value, "1"))
		return FAIL(error, ERROR_USAGE, "the term 'percore' takes 0 or 1, not '%s'", value);
	event->use.per_core = !same(value, "0");
	if (event->use.per_core && r->chain.count && r->selection->split_instances)
		return FAIL(error, ERROR_USAGE,
			    "a formula cannot have the term 'percore' with -A; use --per-core");
	return true;
}

static bool set_field(struct resolver *r, struct event *event, struct term term, uint64_t value,
		      struct error *error)
{
	struct pmu *pmu = event->pmu;
	struct format format;

	if (!whole_word_format(term.name, &format) && !pmu_format(pmu, term.name, &format)) {
		if (pmu->kind != PMU_CORE && machine_read(r->machine, "host/stand_in")) {
			/* A stand-in cannot know every field; it only keeps encodings apart. */
			event->encoding.config[2] =
				event->encoding.config[2] * 31 + value * (uint64_t)*term.name;
			return true;
		}
		return FAIL(error, ERROR_USAGE, "the PMU %s has no term '%s' (it has: %s)",
			    pmu->name, term.name, text_join(r->arena, pmu_format_names(pmu), ", "));
	}
	if (!term.value && __builtin_popcountll(format.bits) > 1)
		return FAIL(error, ERROR_USAGE, "the term '%s' needs a value", term.name);
	if (!deposit(event, format, value))
		return FAIL(error, ERROR_USAGE, "%s=%s is too large: on %s the field has %d bits",
			    term.name, term.value, pmu->name, __builtin_popcountll(format.bits));
	return true;
}

/* Such as r1a8 or r0x1a8. */
static bool raw_code(const char *name, uint64_t *code)
{
	char hex[24] = "0x";
	const char *digits;

	if (!name || *name != 'r')
		return false;
	digits = name + 1;
	if (strlen(digits) > sizeof(hex) - sizeof("0x"))
		return false;
	if (name_starts_with(digits, "0x"))
		digits += strlen("0x");
	strncat(hex, digits, sizeof(hex) - sizeof("0x"));
	return parse_u64(hex, code);
}

static void set_legacy(struct event *event, uint32_t type, uint64_t code)
{
	struct pmu *pmu = event->pmu;
	uint64_t raw = type == PERF_TYPE_HARDWARE ? core_code_for_legacy(pmu, code) : 0;

	if (raw) {
		event->encoding.type = pmu->type;
		event->encoding.config[0] = raw;
		return;
	}
	event->encoding.type = type;
	event->encoding.config[0] = code;
	if (pmus_core(pmu->machine).count > 1) /* the upper half names the core type */
		event->encoding.config[0] |= (uint64_t)pmu->type << 32;
}

static bool apply(struct resolver *r, struct event *event, struct term term, struct error *error)
{
	struct format format;
	uint64_t value = 1;

	/* A PMU's own field comes before a general term of the same name. */
	if (parse_u64(term.value, &value) && !same(term.name, "cpu") &&
	    pmu_format(event->pmu, term.name, &format))
		return set_field(r, event, term, value, error);
	if (same(term.name, "name") && term.value) {
		event->name = term.value;
		return true;
	}
	if (same(term.name, "cpu") && term.value)
		return set_cpus(r, term.value, event, error);
	if (same(term.name, "percore"))
		return set_per_core(r, term.value, event, error);
	if (r->selection->sampled && list_has_name("period;freq", term.name))
		return FAIL(error, ERROR_USAGE, "a profile takes no '%s' term; use -c or -F",
			    term.name);
	if (list_has_name(SAMPLING_TERMS, term.name))
		return true;
	if (!term.value && raw_code(term.name, &event->encoding.config[0]))
		return true;
	if (term.value && !parse_u64(term.value, &value))
		return FAIL(error, ERROR_USAGE, "%s=%s is not a number", term.name, term.value);
	if (same(term.name, "legacy-cache-config"))
		set_legacy(event, PERF_TYPE_HW_CACHE, value);
	else if (same(term.name, "legacy-hardware-config"))
		set_legacy(event, PERF_TYPE_HARDWARE, value);
	else
		return set_field(r, event, term, value, error);
	return true;
}

static bool is_given(const struct event_spec *spec, const char *name)
{
	EACH(term, spec->terms)
		if (same(term->name, name))
			return true;
	return false;
}

/* Apply the terms that a table or sysfs gives. A value of "?" is left for `spec` to give. */
static bool apply_definition(struct resolver *r, const struct event_spec *spec, struct event *event,
			     const char *text, struct error *error)
{
	char *rest = text_copy(r->arena, text);

	while (rest) {
		char *value = strsep(&rest, ", \n");
		const char *name = strsep(&value, "=");

		if (same(value, "?") && !is_given(spec, name))
			return FAIL(error, ERROR_USAGE, "the term '%s' needs a value from you",
				    name);
		if (!*name || same(value, "?"))
			continue;
		if (!apply(r, event, (struct term){ .name = name, .value = value }, error))
			return false;
	}
	if (event->pmu->kind == PMU_CORE && event->encoding.type == event->pmu->type)
		event->encoding.config[0] =
			core_code_for_kernel(event->pmu, event->encoding.config[0]);
	return true;
}

/* The term that names an event, as in cpu/cycles/ or cpu/event=cycles/; or NULL. */
static const struct term *named_event(struct resolver *r, const struct event_spec *spec,
				      struct pmu *pmu, struct definition *definition)
{
	EACH(term, spec->terms) {
		const char *name = term->value ? term->value : term->name;

		if (term->value && !same(term->name, "event"))
			continue;
		if (!is_digit(*name) && lookup_on(r, pmu, name, definition))
			return term;
	}
	return NULL;
}

bool encode_terms(struct resolver *r, const struct event_spec *spec, struct event *event,
		  struct definition *definition, struct error *error)
{
	const struct term *named = NULL;
	struct format format;
	uint64_t code;

	if (!definition->terms)
		named = named_event(r, spec, event->pmu, definition);
	if (definition->terms && !apply_definition(r, spec, event, definition->terms, error))
		return false;
	EACH(term, spec->terms) {
		bool may_be_event =
			!definition->terms && !term->value && !raw_code(term->name, &code);

		if (term == named || apply(r, event, *term, error))
			continue;
		if (may_be_event && !pmu_format(event->pmu, term->name, &format))
			error_set(error, ERROR_USAGE, "the PMU %s has no event or term '%s'",
				  event->pmu->name, term->name);
		return false;
	}
	return true;
}

bool encode_breakpoint(const struct event_spec *spec, struct event *event, struct error *error)
{
	const char *access = or_else(spec->access, "rw");
	uint64_t default_length = HW_BREAKPOINT_LEN_4;

	event->encoding.breakpoint_access = 0;
	if (strchr(access, 'r'))
		event->encoding.breakpoint_access |= HW_BREAKPOINT_R;
	if (strchr(access, 'w'))
		event->encoding.breakpoint_access |= HW_BREAKPOINT_W;
	if (strchr(access, 'x'))
		event->encoding.breakpoint_access |= HW_BREAKPOINT_X;
	/* x86 wants the size of a long for an instruction. */
	if (strchr(access, 'x') && event->pmu->machine->arch == &arch_x86)
		default_length = sizeof(long);
	event->encoding.config[2] = default_length;
	if (!parse_u64(spec->address, &event->encoding.config[1]) ||
	    (spec->length && !parse_u64(spec->length, &event->encoding.config[2])))
		return FAIL(error, ERROR_USAGE, "the breakpoint's address or length is too large");
	return true;
}

/* What counter.json says of a Unit, or 0. */
static unsigned counters_of_unit(struct resolver *r, const char *unit)
{
	entries found = catalog_find(r->catalog, KIND_COUNTERS, unit);
	uint64_t count;

	if (!found.count || !parse_u64(found.at[0]->field[FIELD_GENERAL], &count))
		return 0;
	return (unsigned)MIN(count, 64);
}

/* How many general counters the tables give a PMU, or 0. */
static unsigned general_counters(struct resolver *r, struct pmu *pmu)
{
	const char *unit = CORE_PMU;

	if (pmu->general_known)
		return pmu->general;
	if (pmu->kind != PMU_CORE)
		unit = arena_printf(r->arena, "uncore_%s", pmu_family(r->arena, pmu->name));
	pmu->general = counters_of_unit(r, pmu->name);
	if (!pmu->general)
		pmu->general = counters_of_unit(r, unit);
	pmu->general_known = true;
	return pmu->general;
}

/* Of a list such as "0,1,2,3". Tables number the fixed counters in several ways: rules decide. */
static uint64_t counter_mask(const char *list)
{
	uint64_t mask = 0, counter;

	while ((list = scan_u64(list, &counter))) {
		if (counter < 64)
			mask |= 1ULL << counter;
		list += strspn(list, ", ");
	}
	return mask;
}

static unsigned list_length(const char *list)
{
	unsigned length = 1;

	for (; *list; list++)
		length += *list == ',';
	return length;
}

void encode_constraints(struct resolver *r, const struct entry *entry, struct event *event)
{
	const char *counters = entry ? entry->field[FIELD_COUNTERS] : NULL;
	const char *registers = entry ? entry->field[FIELD_REGISTERS] : NULL;
	enum pmu_kind kind = event->pmu->kind;

	event->constraints.rule = (struct counter_rule){ .fixed = NO_FIXED };
	if (kind != PMU_CORE && kind != PMU_UNCORE)
		return;
	event->constraints.general = general_counters(r, event->pmu);
	if (kind == PMU_CORE && !event->encoding.config[1] && !event->encoding.config[2])
		event->constraints.rule =
			core_rule(event->pmu, event->encoding.type, event->encoding.config[0]);
	if (counters)
		event->constraints.counters = counter_mask(counters);
	if (registers && scan_u64(registers, &event->constraints.shared_register))
		event->constraints.shared_capacity = list_length(registers);
}

bool resolve_check_event(struct resolver *r, const struct entry *entry, struct error *error)
{
	const char *unit = entry->field[FIELD_PMU];
	pmu_list pmus = unit ? pmus_matching(r->machine, unit) : r->cores;
	struct event event = { 0 };

	if (!pmus.count)
		return FAIL_FOR(error, ERROR_INVALID, resolve_why_no_pmu(r, unit));
	event.pmu = pmus.at[0];
	return apply_definition(r, &(struct event_spec){ 0 }, &event,
				or_else(entry->field[FIELD_TERMS], ""), error);
}
