#include "catalog/common.h"

#include "base/text.h"
#include "machine/pmu.h"

struct commons {
	struct catalog *catalog;
	bool searched;
	entries givers;	 /* the metrics that have a CommonName */
	struct map made; /* a name to its entries */
};

static struct catalog *built_in_part(struct catalog *whole)
{
	struct catalog *part = catalog_new(whole->arena, whole->machine);
	bool knows_cpu = false;

	EACH(shelf, whole->shelves) {
		if (shelf->table->origin != ORIGIN_BUILTIN)
			continue;
		PUSH(whole->arena, part->shelves, *shelf);
		knows_cpu |= shelf->table->scope == SCOPE_MODEL;
	}
	if (!knows_cpu || part->shelves.count == whole->shelves.count)
		return whole;
	part->formulas = whole->formulas;
	part->whole = whole;
	return part;
}

static struct commons *commons_of(struct catalog *catalog)
{
	if (catalog->whole)
		catalog = catalog->whole;
	if (!catalog->commons) {
		catalog->commons = NEW(catalog->arena, struct commons);
		catalog->commons->catalog = built_in_part(catalog);
	}
	return catalog->commons;
}

struct catalog *common_catalog(struct catalog *catalog)
{
	return commons_of(catalog)->catalog;
}

static strings names_of_givers(const struct catalog *catalog)
{
	strings names = { 0 };
	struct error ignored; /* whoever uses the entry hears of its fault */
	struct entry entry;

	EACH(shelf, catalog->shelves)
		for (size_t i = 0; i < table_size(shelf->table, KIND_METRIC); i++)
			if (table_get(shelf->table, KIND_METRIC, i, &entry, &ignored) &&
			    entry.field[FIELD_COMMON_NAME])
				strings_add_once(catalog->arena, &names, entry.field[FIELD_NAME]);
	return names;
}

/* All of them are looked up, so that a recording also shows which names the CPU lacks. */
static entries givers_of(struct commons *commons)
{
	struct catalog *catalog = commons->catalog;
	strings names;

	if (commons->searched)
		return commons->givers;
	commons->searched = true;
	names = names_of_givers(catalog);
	EACH(name, names) {
		entries best = catalog_best(catalog, KIND_METRIC, *name);

		EACH(entry, best)
			if ((*entry)->field[FIELD_COMMON_NAME])
				PUSH(catalog->arena, commons->givers, *entry);
	}
	return commons->givers;
}

bool common_is_known(struct catalog *catalog)
{
	return givers_of(commons_of(catalog)).count > 0;
}

static struct entry *bare_entry(struct catalog *catalog, const struct common_name *common,
				const char *pmu)
{
	struct entry *entry = NEW(catalog->arena, struct entry);

	entry->common = common;
	entry->table = catalog->shelves.at[catalog->shelves.count - 1].table;
	entry->field[FIELD_NAME] = entry->field[FIELD_COMMON_NAME] = common->name;
	entry->field[FIELD_PMU] = pmu;
	entry->field[FIELD_GROUPS] = OVERVIEW_GROUP;
	entry->field[FIELD_SCALE_UNIT] = common->scale_unit;
	entry->field[FIELD_BRIEF] = common->meaning;
	entry->field[FIELD_EXPR] = "";
	return entry;
}

/* It refers to the giver, and so has its fallback formula too. */
static struct entry *entry_from(struct catalog *catalog, const struct common_name *common,
				const struct entry *giver)
{
	static const enum field kept[] = { FIELD_FILE, FIELD_CONSTRAINT,   FIELD_ADVICE,
					   FIELD_NOTE, FIELD_SAMPLE_EVENT, FIELD_COMMON_NOTE };
	struct entry *entry = bare_entry(catalog, common, giver->field[FIELD_PMU]);
	const char *formula = giver->field[FIELD_NAME];
	double ours, theirs;

	scale_unit_split(common->scale_unit, &ours);
	scale_unit_split(giver->field[FIELD_SCALE_UNIT], &theirs);
	if (theirs > ours)
		formula = arena_printf(catalog->arena, "%s * %.0f", formula, theirs / ours);
	else if (theirs < ours)
		formula = arena_printf(catalog->arena, "%s / %.0f", formula, ours / theirs);
	entry->field[FIELD_EXPR] = formula;
	for (size_t i = 0; i < LENGTH(kept); i++)
		entry->field[kept[i]] = giver->field[kept[i]];
	if (common->part_of) /* only some CPUs have thresholds for the others */
		entry->field[FIELD_THRESHOLD] = giver->field[FIELD_THRESHOLD];
	entry->table = giver->table;
	entry->line = giver->line;
	return entry;
}

/* Whether the tables give any name for a core type. Those of the system tell nothing of that. */
static bool knows_core(entries givers, const char *core)
{
	EACH(giver, givers) {
		const char *unit = (*giver)->field[FIELD_PMU];
		const struct common_name *common =
			common_name_find((*giver)->field[FIELD_COMMON_NAME]);

		if (common && !common->of_system && (!unit || !core || same(unit, core)))
			return true;
	}
	return false;
}

/* `core` and `pmu` may be NULL. */
static struct entry *entry_without_giver(struct commons *commons, const struct common_name *common,
					 const char *core, const char *pmu)
{
	struct entry *entry = bare_entry(commons->catalog, common, pmu);
	bool is_built_in = false;

	EACH(giver, commons->givers)
		is_built_in |= (*giver)->table->origin == ORIGIN_BUILTIN;
	if (is_built_in && knows_core(commons->givers, core))
		entry->field[FIELD_NOTE] = common->lack;
	else if (common->generic)
		entry->field[FIELD_EXPR] = common->generic;
	return entry;
}

static const struct entry *giver_for(entries givers, const struct common_name *common,
				     const char *pmu)
{
	EACH(giver, givers)
		if (same_name((*giver)->field[FIELD_COMMON_NAME], common->name) &&
		    same((*giver)->field[FIELD_PMU], pmu))
			return *giver;
	return NULL;
}

static entries make_entries(struct commons *commons, const struct common_name *common)
{
	struct catalog *catalog = commons->catalog;
	entries givers = givers_of(commons), made = { 0 };
	const struct entry *giver = giver_for(givers, common, NULL);
	pmu_list cores = pmus_core(catalog->machine);
	bool by_core = cores.count > 1 && givers.count;

	if (giver) {
		PUSH(catalog->arena, made, entry_from(catalog, common, giver));
		return made;
	}
	EACH(core, cores) {
		const char *name = (*core)->name;

		giver = giver_for(givers, common, name);
		if (giver)
			PUSH(catalog->arena, made, entry_from(catalog, common, giver));
		else if (by_core && !common->of_system)
			PUSH(catalog->arena, made,
			     entry_without_giver(commons, common, name, name));
	}
	if (!made.count)
		PUSH(catalog->arena, made,
		     entry_without_giver(commons, common,
					 cores.count == 1 ? cores.at[0]->name : NULL, NULL));
	return made;
}

entries common_entries(struct catalog *catalog, const struct common_name *common)
{
	struct commons *commons = commons_of(catalog);
	entries *made = map_get(&commons->made, common->name);

	if (!made) {
		made = NEW(catalog->arena, entries);
		*made = make_entries(commons, common);
		map_put(catalog->arena, &commons->made, common->name, made);
	}
	return *made;
}

const struct entry *common_entry_like(struct catalog *catalog, const struct common_name *common,
				      const struct entry *entry)
{
	entries all = common_entries(catalog, common);

	EACH(other, all)
		if (same((*other)->field[FIELD_PMU], entry->field[FIELD_PMU]))
			return *other;
	return NULL;
}
