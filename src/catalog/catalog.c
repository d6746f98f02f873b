#include "catalog/catalog.h"

#include <assert.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/stand_in.h"
#include "machine/pmu.h"

const char *catalog_model_id(struct arena *arena, layers all, const char *model,
			     struct error *error)
{
	strings known = { 0 };

	for (size_t i = all.count; i--;) {
		EACH(row, all.at[i].rows) {
			const char *name = file_name(row->table->folder);
			const char *cpuid = NULL;

			if (same_name(name, model) || same_name(row->table->folder, model))
				cpuid = layer_example(arena, &all.at[i], row);
			if (cpuid)
				return cpuid;
			PUSH(arena, known, name);
		}
	}
	EACH(layer, all)
		if (layer_match(layer, model))
			return model;
	error_set(error, ERROR_INVALID, "no table has the name or matches the CPU id '%s'%s", model,
		  suggest_names(arena, model, known));
	return NULL;
}

struct formulas *formulas_new(struct arena *arena)
{
	struct formulas *formulas = NEW(arena, struct formulas);

	formulas->arena = arena;
	return formulas;
}

struct catalog *catalog_new(struct arena *arena, struct machine *machine)
{
	struct catalog *catalog = NEW(arena, struct catalog);

	catalog->arena = arena;
	catalog->machine = machine;
	catalog->formulas = formulas_new(arena);
	return catalog;
}

/* A later table goes first, but what is common to all CPUs gives way to any table for this one. */
static size_t position_for(const struct catalog *catalog, const struct table *table)
{
	size_t position = catalog->shelves.count;

	if (table->scope != SCOPE_COMMON)
		return 0;
	while (position && catalog->shelves.at[position - 1].table->scope == SCOPE_COMMON)
		position--;
	return position;
}

bool catalog_add_table(struct catalog *catalog, struct shelf shelf, struct error *error)
{
	size_t position = position_for(catalog, shelf.table);

	if (!table_load(shelf.table, error))
		return false;
	PUSH(catalog->arena, catalog->shelves, shelf);
	for (size_t i = catalog->shelves.count - 1; i > position; i--)
		catalog->shelves.at[i] = catalog->shelves.at[i - 1];
	catalog->shelves.at[position] = shelf;
	return true;
}

static void warn_of_cpu(const struct table *table, const char *pattern, const char *cpuid,
			const char *outcome)
{
	strings_add_once(table->arena, table->warnings,
			 arena_printf(table->arena, "%s is for the CPU %s, and this is %s: %s",
				      table->folder, pattern, cpuid, outcome));
}

static void check_made_for(const struct machine *machine, const struct table *table)
{
	EACH(pattern, table->made_for)
		if (machine->arch->matches(*pattern, machine->cpuid))
			return;
	if (table->made_for.count)
		warn_of_cpu(table, table->made_for.at[0], machine->cpuid,
			    "its codes may count something else here");
}

static bool add_model(struct catalog *catalog, const struct layer *layer, const char *cpuid,
		      const char *core_pmu, struct error *error)
{
	const struct row *row = layer_match(layer, cpuid);

	if (!row && layer->rows.count == 1 && same(layer->rows.at[0].table->folder, layer->path))
		warn_of_cpu(layer->rows.at[0].table, layer->rows.at[0].pattern, cpuid,
			    "it is not used");
	if (!row)
		return true;
	if (row->mapfile && !file_exists(row->table->folder))
		return FAIL(error, ERROR_INVALID, "%s:%d: there is no folder %s", row->mapfile,
			    row->line, row->table->folder);
	return catalog_add_table(
		catalog, (struct shelf){ .table = row->table, .core_pmu = core_pmu }, error);
}

static bool add_models(struct catalog *catalog, const struct layer *layer, struct error *error)
{
	struct machine *machine = catalog->machine;
	pmu_list cores = { 0 };

	/* Only Arm gives each core type an id, and so a table, of its own. */
	if (machine->arch == &arch_arm64 && layer->rows.count)
		cores = pmus_core(machine);
	if (cores.count < 2)
		return add_model(catalog, layer, machine->cpuid, NULL, error);
	EACH(core, cores) {
		const char *cpuid = machine_cpuid_of(machine, (*core)->cpus.at[0]);

		if (!add_model(catalog, layer, cpuid, (*core)->name, error))
			return false;
	}
	return true;
}

bool catalog_add_layer(struct catalog *catalog, const struct layer *layer, struct error *error)
{
	if (!add_models(catalog, layer, error))
		return false;
	EACH(table, layer->tables) {
		if ((*table)->arch && !same((*table)->arch, catalog->machine->arch->name))
			continue;
		check_made_for(catalog->machine, *table);
		if (!catalog_add_table(catalog, (struct shelf){ .table = *table }, error))
			return false;
	}
	return true;
}

static struct catalog *catalog_of_layers(struct arena *arena, struct machine *machine, layers all,
					 struct error *error)
{
	struct catalog *catalog = catalog_new(arena, machine);

	EACH(layer, all)
		if (!catalog_add_layer(catalog, layer, error))
			return NULL;
	return catalog;
}

static struct catalog *open_for_host(struct layer_request request, strings paths,
				     struct error *error)
{
	struct machine *host = machine_of_host(request.arena);
	layers all;

	request.arch = host->arch;
	request.hybrid = paths.count && pmus_core(host).count > 1; /* only drop-ins ask */
	if (!catalog_layers(&request, paths, &all, error))
		return NULL;
	return catalog_of_layers(request.arena, host, all, error);
}

static struct catalog *open_for_model(struct layer_request request, strings paths,
				      const char *model, struct error *error)
{
	struct arena *arena = request.arena;
	struct catalog *catalog;
	const char *cpuid;
	layers all;

	if (!catalog_layers(&request, paths, &all, error))
		return NULL;
	cpuid = catalog_model_id(arena, all, model, error);
	if (!cpuid)
		return NULL;
	catalog = catalog_of_layers(arena, machine_empty(arena, cpuid), all, error);
	if (catalog)
		stand_in_build(catalog);
	return catalog;
}

struct catalog *catalog_open(struct arena *arena, const char *events_path, const char *cpu_model,
			     strings *warnings, struct error *error)
{
	struct layer_request request = { .arena = arena, .warnings = warnings };
	strings paths = catalog_paths(arena, events_path);

	if (cpu_model)
		return open_for_model(request, paths, cpu_model, error);
	return open_for_host(request, paths, error);
}

bool catalog_check(const struct catalog *catalog, struct error *error)
{
	if (catalog->faulty)
		*error = catalog->fault;
	return !catalog->faulty;
}

bool catalog_knows_cpu(const struct catalog *catalog)
{
	EACH(shelf, catalog->shelves)
		if (shelf->table->scope == SCOPE_MODEL)
			return true;
	return false;
}

bool entry_replaces(const struct entry *a, const struct entry *b)
{
	if (!same(a->field[FIELD_PMU], b->field[FIELD_PMU]) ||
	    !same(a->field[FIELD_COMPAT], b->field[FIELD_COMPAT]))
		return false;
	/* In one table, names that differ only in case are different metrics. */
	return a->table != b->table || same(a->field[FIELD_NAME], b->field[FIELD_NAME]);
}

static void keep_fields(struct entry *later, const struct entry *earlier, const enum field *fields,
			size_t count)
{
	for (size_t i = 0; i < count; i++)
		later->field[fields[i]] =
			or_else(later->field[fields[i]], earlier->field[fields[i]]);
}

static const enum field latencies[] = { FIELD_LATENCY_MEAN, FIELD_LATENCY_MIN, FIELD_LATENCY_MAX };

static void merge_events(struct entry *later, const struct entry *earlier)
{
	static const enum field of_encoding[] = { FIELD_COUNTERS, FIELD_REGISTERS, FIELD_PER_PKG,
						  FIELD_PRECISE, FIELD_DATA_ADDRESS };

	keep_fields(later, earlier, latencies, LENGTH(latencies));
	if (same(later->field[FIELD_TERMS], earlier->field[FIELD_TERMS]))
		keep_fields(later, earlier, of_encoding, LENGTH(of_encoding));
}

/* Adding a layer takes nothing away: the later entry keeps what only the earlier one says. */
static void merge(struct arena *arena, struct entry *later, struct entry *earlier)
{
	static const enum field kept[] = { FIELD_BRIEF,	       FIELD_ADVICE,
					   FIELD_SAMPLE_EVENT, FIELD_DEFAULT_GROUP,
					   FIELD_COMMON_NAME,  FIELD_COMMON_NOTE,
					   FIELD_NEXT_STEPS };
	strings groups = text_split(arena, later->field[FIELD_GROUPS], ";");
	strings more = text_split(arena, earlier->field[FIELD_GROUPS], ";");

	EACH(group, more)
		if (!list_has_name(later->field[FIELD_GROUPS], *group))
			PUSH(arena, groups, *group);
	if (groups.count) {
		later->field[FIELD_GROUPS] = text_join(arena, groups, ";");
		earlier->field[FIELD_GROUPS] = later->field[FIELD_GROUPS];
	}
	keep_fields(later, earlier, kept, LENGTH(kept));
	if (later->field[FIELD_TERMS])
		merge_events(later, earlier);
	/* A threshold sees the unscaled value, so it carries over only with the scale. */
	if (!later->field[FIELD_THRESHOLD] &&
	    same(later->field[FIELD_SCALE_UNIT], earlier->field[FIELD_SCALE_UNIT]))
		later->field[FIELD_THRESHOLD] = earlier->field[FIELD_THRESHOLD];
}

static void add_found(struct catalog *catalog, enum kind kind, entries *found, struct entry *entry)
{
	if (!entry->field[FIELD_NAME])
		return;
	if (kind == KIND_METRIC &&
	    !pmu_is_compatible(catalog->machine, NULL, entry->field[FIELD_COMPAT]))
		return;
	EACH(better, *found)
		if ((*better)->table == entry->table && entry_replaces(*better, entry))
			return; /* a duplicate: the first wins */
	entry = CLONE(catalog->arena, entry);
	EACH(better, *found)
		if (entry_replaces(*better, entry))
			merge(catalog->arena, *better, entry);
	PUSH(catalog->arena, *found, entry);
}

/* What a shelf's file of latencies says of an event. False if it says nothing. */
static bool find_latency(struct catalog *catalog, const struct shelf *shelf,
			 const struct entry *event, struct entry *latency)
{
	const struct table *table = shelf->table;
	const char *name = event->field[FIELD_NAME], *pmu;
	size_t index = table_seek(table, KIND_LATENCY, name);

	if (index == table_size(table, KIND_LATENCY) ||
	    !same_name(table_name(table, KIND_LATENCY, index), name))
		return false;
	if (!table_get(table, KIND_LATENCY, index, latency, &catalog->fault)) {
		catalog->faulty = true;
		return false;
	}
	pmu = latency->field[FIELD_PMU];
	return !pmu || same(pmu, event->field[FIELD_PMU]);
}

/* Intel gives latencies in files of their own, which hold for the events of any layer. */
static void add_latency(struct catalog *catalog, const struct shelf *own, struct entry *event)
{
	EACH(shelf, catalog->shelves) {
		struct entry latency;

		if (!find_latency(catalog, shelf, event, &latency))
			continue;
		if (shelf <= own)
			keep_fields(&latency, event, latencies, LENGTH(latencies));
		else if (event->field[FIELD_LATENCY_MEAN])
			return;
		for (size_t i = 0; i < LENGTH(latencies); i++)
			event->field[latencies[i]] = latency.field[latencies[i]];
		return;
	}
}

/* Add a shelf's entries of one name, from `index` on. Returns the index after them. */
static size_t add_run(struct catalog *catalog, const struct shelf *shelf, enum kind kind,
		      size_t index, const char *name, entries *found)
{
	const struct table *table = shelf->table;

	for (; index < table_size(table, kind); index++) {
		const char *next = table_name(table, kind, index);
		struct entry entry;

		if (next != name && !same_name(next, name))
			break;
		if (catalog->faulty)
			continue;
		if (!table_get(table, kind, index, &entry, &catalog->fault)) {
			catalog->faulty = true;
			continue;
		}
		entry.field[FIELD_PMU] = or_else(entry.field[FIELD_PMU], shelf->core_pmu);
		if (kind == KIND_EVENT && entry.field[FIELD_NAME])
			add_latency(catalog, shelf, &entry);
		add_found(catalog, kind, found, &entry);
	}
	return index;
}

static entries *search(struct catalog *catalog, enum kind kind, const char *name)
{
	entries *found = NEW(catalog->arena, entries);

	EACH(shelf, catalog->shelves)
		add_run(catalog, shelf, kind, table_seek(shelf->table, kind, name), name, found);
	EACH(entry, *found)
		PUSH(catalog->arena, catalog->used[kind], *entry);
	return found;
}

entries catalog_find(struct catalog *catalog, enum kind kind, const char *name)
{
	struct map *known = &catalog->found[kind];
	entries *found;
	const char *key;

	assert(kind < KIND_COUNT);
	found = map_get(known, name);
	if (found)
		return *found;
	if (catalog->whole) /* a recording keeps what that one has used */
		catalog_find(catalog->whole, kind, name);
	key = text_lower(catalog->arena, name);
	found = map_get(known, key);
	if (!found) {
		found = search(catalog, kind, key);
		map_put(catalog->arena, known, key, found);
	}
	if (!same(key, name))
		map_put(catalog->arena, known, text_copy(catalog->arena, name), found);
	return *found;
}

static void add_best(struct arena *arena, entries all, entries *best)
{
	EACH(entry, all) {
		bool replaced = false;

		for (struct entry **better = all.at; better < entry; better++)
			replaced |= entry_replaces(*better, *entry);
		if (!replaced)
			PUSH(arena, *best, *entry);
	}
}

entries catalog_best(struct catalog *catalog, enum kind kind, const char *name)
{
	entries all = catalog_find(catalog, kind, name), best = { 0 };

	if (all.count < 2)
		return all;
	add_best(catalog->arena, all, &best);
	return best;
}

/* The least of the names that each shelf has at its index in `next`; NULL if all are at the end. */
static const char *least_name(const struct catalog *catalog, enum kind kind, const size_t *next)
{
	const char *least = NULL;

	for (size_t i = 0; i < catalog->shelves.count; i++) {
		const struct table *table = catalog->shelves.at[i].table;
		const char *name;

		if (next[i] == table_size(table, kind))
			continue;
		name = table_name(table, kind, next[i]);
		if (!least || compare_names(name, least) < 0)
			least = name;
	}
	return least;
}

/* The tables are sorted, so they are merged rather than searched for each name. */
entries catalog_all(struct catalog *catalog, enum kind kind)
{
	size_t *next = NEW_ARRAY(catalog->arena, size_t, catalog->shelves.count);
	entries all = { 0 }, found = { 0 };
	const char *name;

	while ((name = least_name(catalog, kind, next))) {
		found.count = 0;
		for (size_t i = 0; i < catalog->shelves.count; i++)
			next[i] = add_run(catalog, &catalog->shelves.at[i], kind, next[i], name,
					  &found);
		add_best(catalog->arena, found, &all);
	}
	return all;
}

static int by_name(const void *a, const void *b)
{
	return compare_names(*(const char *const *)a, *(const char *const *)b);
}

static strings sorted_once(struct arena *arena, strings names)
{
	size_t kept = 0;

	SORT(arena, names, by_name);
	EACH(name, names)
		if (!kept || !same_name(names.at[kept - 1], *name))
			names.at[kept++] = *name;
	names.count = kept;
	return names;
}

strings catalog_names(struct catalog *catalog, enum kind kind)
{
	strings names = { 0 };

	EACH(shelf, catalog->shelves)
		for (size_t i = 0; i < table_size(shelf->table, kind); i++)
			PUSH(catalog->arena, names, table_name(shelf->table, kind, i));
	return sorted_once(catalog->arena, names);
}

static bool in_group(const char *groups, const char *group)
{
	return groups ? list_has_name(groups, group) : same_name(group, "No_group");
}

static size_t shelf_number(const struct catalog *catalog, const struct entry *entry)
{
	size_t number = 0;

	while (catalog->shelves.at[number].table != entry->table)
		number++;
	return number;
}

/*
 * Intel has renamed one node of its tree. Under both names it would count twice, so in a group the
 * later layer's name stands for both.
 */
static bool is_renamed(struct catalog *catalog, const struct entry *entry, const char *group)
{
	static const char *const names[] = { "tma_dram_bound", "tma_l3_miss_bound" };
	entries others = { 0 };

	for (size_t i = 0; i < LENGTH(names); i++)
		if (same(entry->field[FIELD_NAME], names[i]))
			others = catalog_best(catalog, KIND_METRIC, names[1 - i]);
	EACH(other, others)
		if (same((*other)->field[FIELD_PMU], entry->field[FIELD_PMU]) &&
		    in_group((*other)->field[FIELD_GROUPS], group) &&
		    shelf_number(catalog, *other) < shelf_number(catalog, entry))
			return true;
	return false;
}

entries catalog_group(struct catalog *catalog, const char *group)
{
	entries members = { 0 };
	strings names = { 0 };

	EACH(shelf, catalog->shelves)
		for (size_t i = 0; i < table_size(shelf->table, KIND_METRIC); i++)
			if (in_group(table_groups(shelf->table, i), group))
				PUSH(catalog->arena, names,
				     table_name(shelf->table, KIND_METRIC, i));
	names = sorted_once(catalog->arena, names);
	EACH(name, names) {
		entries best = catalog_best(catalog, KIND_METRIC, *name);

		EACH(entry, best)
			if (in_group((*entry)->field[FIELD_GROUPS], group) &&
			    !is_renamed(catalog, *entry, group))
				PUSH(catalog->arena, members, *entry);
	}
	return members;
}

strings catalog_group_names(struct catalog *catalog)
{
	struct map seen = { 0 };
	strings names = { 0 };

	EACH(shelf, catalog->shelves) {
		for (size_t i = 0; i < table_size(shelf->table, KIND_METRIC); i++) {
			strings groups =
				text_split(catalog->arena, table_groups(shelf->table, i), ";");

			EACH(group, groups)
				if (map_add(catalog->arena, &seen, *group))
					PUSH(catalog->arena, names, *group);
		}
	}
	return sorted_once(catalog->arena, names);
}

bool catalog_has_vendors(const struct catalog *catalog)
{
	EACH(shelf, catalog->shelves)
		if (shelf->table->scope == SCOPE_MODEL && shelf->table->from_vendor)
			return true;
	return false;
}

const char *catalog_advice(const struct catalog *catalog)
{
	if (catalog_has_vendors(catalog))
		return "get-catalog installs newer tables, from the kernel, perf, Intel or Arm";
	return "the built-in tables are a selection, and get-catalog installs the full ones";
}
