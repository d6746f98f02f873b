/* Which PMUs know a name: tables first, then sysfs, then the kernel's legacy events. */
#include "base/text.h"
#include "machine/uncore.h"
#include "resolve/resolver.h"

static bool is_legacy(const struct entry *entry)
{
	return starts_with(or_else(entry->field[FIELD_TERMS], ""), "legacy-");
}

bool entries_have_legacy(entries all)
{
	EACH(entry, all)
		if (is_legacy(*entry))
			return true;
	return false;
}

static entries entries_named(struct resolver *r, const char *name)
{
	entries found = catalog_find(r->catalog, KIND_EVENT, name);
	const char *canonical;

	/* No spelling of a legacy cache event has a dot or an underscore. */
	if (found.count || strpbrk(name, "._") || starts_with(name, "topdown-"))
		return found;
	canonical = cache_event_name(r->arena, name);
	if (!canonical)
		return found;
	return catalog_find(r->catalog, KIND_EVENT, canonical);
}

static bool entry_is_for(struct resolver *r, const struct entry *entry, const struct pmu *pmu)
{
	const char *unit = entry->field[FIELD_PMU];

	if (unit && !pmu_name_matches(unit, pmu->name))
		return false;
	if (!unit && pmu->kind != PMU_CORE)
		return false;
	return pmu_is_compatible(r->machine, pmu, entry->field[FIELD_COMPAT]);
}

/* A legacy event gives way to one that sysfs names. */
static const struct entry *best_entry(struct resolver *r, const struct pmu *pmu, const char *name,
				      bool in_sysfs)
{
	entries all = entries_named(r, name);

	EACH(entry, all) {
		if (in_sysfs && is_legacy(*entry))
			continue;
		if (entry_is_for(r, *entry, pmu))
			return *entry;
	}
	return NULL;
}

bool lookup_on(struct resolver *r, struct pmu *pmu, const char *name, struct definition *found)
{
	struct alias alias;
	bool in_sysfs = pmu_alias(pmu, name, &alias);
	const struct entry *entry = best_entry(r, pmu, name, in_sysfs);

	*found = (struct definition){ .entry = entry, .scale = 1, .unit = "" };
	if (entry) {
		found->terms = entry->field[FIELD_TERMS];
		found->unit = scale_unit_split(entry->field[FIELD_SCALE_UNIT], &found->scale);
		found->per_pkg = entry->field[FIELD_PER_PKG];
	}
	if (!in_sysfs)
		return entry;
	found->terms = or_else(found->terms, alias.terms);
	found->unit = or_else(alias.unit, found->unit);
	if (alias.scale)
		scale_unit_split(alias.scale, &found->scale);
	found->per_pkg |= alias.per_pkg;
	found->is_level = alias.snapshot;
	return true;
}

static void add_if_known(struct resolver *r, pmu_list *found, pmu_list pmus, const char *name)
{
	struct definition ignored;

	EACH(pmu, pmus) {
		bool listed = false;

		EACH(other, *found)
			listed |= *other == *pmu;
		if (!listed && lookup_on(r, *pmu, name, &ignored))
			PUSH(r->arena, *found, *pmu);
	}
}

static pmu_list without_cores(struct resolver *r, pmu_list pmus)
{
	pmu_list others = { 0 };

	EACH(pmu, pmus)
		if ((*pmu)->kind != PMU_CORE && (*pmu)->kind != PMU_TOOL)
			PUSH(r->arena, others, *pmu);
	return others;
}

/*
 * Without the instances that belong to other CPUs than those that are counted. If that is all of
 * them they stay, so that their events can be refused with that reason.
 */
static pmu_list without_remote(struct resolver *r, pmu_list pmus)
{
	pmu_list near = { 0 };

	if (pmus.count < 2 || !target_has_cpus(r->target))
		return pmus;
	EACH(pmu, pmus)
		if (!uncore_is_elsewhere(r->arena, *pmu, r->target->cpus))
			PUSH(r->arena, near, *pmu);
	return near.count ? near : pmus;
}

/* Whether the name is a software or tool event's, which needs no look at sysfs. */
static bool needs_no_hardware(struct resolver *r, entries all, const char *name)
{
	const char *unit = all.count ? all.at[0]->field[FIELD_PMU] : NULL;

	if (!same_name(unit, "software") && !same_name(unit, "tool"))
		return false;
	/* "slots" is a constant on arm64, and a core event on Intel. */
	return !same_name(name, "slots") || r->machine->arch == &arch_arm64;
}

/* Those that the tables name for the event; or, unless it is a core's, those that sysfs does. */
static pmu_list other_pmus(struct resolver *r, entries all, const char *name)
{
	pmu_list found = { 0 };
	bool for_cores = false;

	EACH(entry, all) {
		const char *unit = (*entry)->field[FIELD_PMU];

		if (!unit) {
			for_cores = true;
			continue;
		}
		add_if_known(r, &found, without_cores(r, pmus_matching(r->machine, unit)), name);
	}
	if (!found.count && !for_cores)
		add_if_known(r, &found, without_cores(r, pmus_matching(r->machine, "*")), name);
	return without_remote(r, found);
}

pmu_list lookup_bare(struct resolver *r, const struct context *context, const char *name)
{
	entries all = entries_named(r, name);
	struct pmu *core = context->core;
	pmu_list cores = r->cores, found = { 0 };

	if (needs_no_hardware(r, all, name)) {
		PUSH(r->arena, found, pmu_named(r->machine, all.at[0]->field[FIELD_PMU]));
		return found;
	}
	if (core)
		cores = (pmu_list){ .at = &core, .count = 1 };
	add_if_known(r, &found, cores, name);
	if (found.count) /* so an uncore PMU's "cycles" is never added to the cores' */
		return found;
	return other_pmus(r, all, name);
}

pmu_list lookup_prefix(struct resolver *r, const char *prefix)
{
	pmu_list found = pmus_matching(r->machine, prefix);

	if (!found.count && list_has_name("cpu;" CORE_PMU, prefix))
		return r->cores;
	return without_remote(r, found);
}

bool is_core_unit(const char *unit)
{
	return !unit || same(unit, "cpu") || starts_with(unit, "cpu_") || starts_with(unit, "armv");
}

const struct reason *resolve_why_no_pmu(struct resolver *r, const char *unit)
{
	const char *module;

	if (is_core_unit(unit) && !pmus_core(r->machine).count)
		return reason_of(REASON_NO_COUNTERS);
	if (!unit || (is_core_unit(unit) && pmus_matching(r->machine, unit).count))
		return reason_of(REASON_CORE_TYPE_LEFT_OUT);
	if (r->refusals->alike) /* a recording knows only the PMUs that its run looked at */
		return reason_of(REASON_NOT_RECORDED);
	module = uncore_missing_module(r->arena, r->machine, unit);
	if (module)
		return NEW_REASON(r->arena, REASON_NO_DRIVER, .text = unit, .detail = module);
	return NEW_REASON(r->arena, REASON_NO_PMU, .text = unit);
}

const struct reason *lookup_why_absent(struct resolver *r, const char *name)
{
	entries all = entries_named(r, name);
	bool only_in_sysfs = name_starts_with(name, "topdown-") || same_name(name, "slots");

	if (only_in_sysfs && !pmus_core(r->machine).count)
		return reason_of(REASON_NO_COUNTERS);
	if (only_in_sysfs)
		return reason_of(REASON_PMU_LACKS_EVENT);
	if (!all.count)
		return NULL;
	return resolve_why_no_pmu(r, all.at[0]->field[FIELD_PMU]);
}

const char *lookup_suggestions(struct resolver *r, const char *name)
{
	strings known = catalog_names(r->catalog, KIND_EVENT);
	pmu_list pmus = pmus_matching(r->machine, "*");

	EACH(pmu, pmus) {
		strings aliases = pmu_alias_names(r->arena, *pmu);

		EACH(alias, aliases)
			PUSH(r->arena, known, *alias);
	}
	return suggest_names(r->arena, name, known);
}

const char *lookup_catalog_hint(struct resolver *r, const char *name)
{
	if (!strpbrk(name, "._") && lower(*name) == *name) /* vendors have few such names */
		return "";
	return arena_printf(r->arena, "\nIf it is a vendor's name: %s.",
			    catalog_advice(r->catalog));
}
